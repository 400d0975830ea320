"""A backup of a running installation, restored on the other database and back."""

import json
import stat
from zipfile import ZipFile

from tests.faults.rig import ROWS, Rig, ok
from tests.support.processes import eventually

ONE_EACH = ("--web-workers", "1", "--workers", "1")


def test_a_running_installation_moves_whole_to_postgresql_and_finishes_its_run(
    new_site, migrated, judge, postgres
):
    old, new = migrated(new_site()), new_site(DATABASE_URL=postgres.new_database("moved"))
    for site in (old, new):
        judge.configure(site.folder / "data")
    rig = Rig(old.serve(*ONE_EACH), judge)
    member = old.api("mina")
    ok(rig.api.post("/projects/1/members", json={"username": "mina", "role": "member"}))
    ok(rig.api.post(f"{rig.base}/grants", json={"username": "mina"}))
    key = {"Authorization": f"Bearer {ok(rig.api.post('/guardrail/1/keys', json={'name': 'app'}))['key']}"}
    ok(rig.api.post("/guardrail/1/check", json={"text": "jane@acme.com"}, headers=key))
    eventually(lambda: ok(rig.api.get("/guardrail/match"))["count"])
    paths = ["/guardrail/1/eval/runs", "/guardrail/1/eval/runs/2/items", "/guardrail/1/live/traces"]
    paths += ["/guardrail/match", "/policies/1/versions", "/projects/1/activity", f"{rig.base}/grants"]
    before = [ok(rig.api.get(path)) for path in paths]

    file = old.folder / "forge.backup"
    with rig.mid_run() as run:
        old.run("backup", str(file))
        old.kill()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    with ZipFile(file) as archive:
        tables = json.loads(archive.read("manifest.json"))["tables"]
    assert tables["jobs_job"]["rows"] == len(ROWS) / 32 - 2

    new.run("restore", str(file))
    rig.follow(new.serve(*ONE_EACH))
    assert [ok(rig.api.get(path)) for path in paths] == before
    rig.assert_unharmed(run)
    member.base_url = rig.api.base_url
    assert (
        ok(member.post(f"{rig.base}/eval", json={"corpus_id": rig.dataset}))["id"] == rig.state(run)["id"] + 1
    )
    assert member.post("/guardrail/1/eval", json={"corpus_id": 1}).status_code == 403
    assert ok(rig.api.post("/guardrail/1/check", json={"text": "jane@acme.com"}, headers=key))["mutated"]
