"""Twenty people at once, on the default set-up."""

import json
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.faults.rig import ROWS, ok
from tests.support.cast import jsonl
from tests.support.processes import eventually

SIGN_UP = """
import json
from forge.accounts.credentials import ensure_user, issue_token
from forge.projects.models import Project
from tests.support.cast import signed_in

users = [ensure_user(f"user{n}") for n in range(20)]
for user in users:
    Project.objects.get().memberships.create(user=user, role="developer")
sessions = [signed_in(user).cookies["forge_session"].value for user in users]
print(json.dumps([[issue_token(user=user, name="crowd") for user in users], sessions]))
"""


def test_twenty_users_who_upload_run_and_browse_on_sqlite_all_get_their_report(new_site, migrated, request):
    site = migrated(new_site(PYTHONPATH=str(request.config.rootpath)))
    site.serve("--web-workers", "2", "--workers", "2")
    tokens, sessions = json.loads(site.run("manage", "shell", "--verbosity=0", "--command", SIGN_UP))
    corpus = jsonl(*(row | {"id": f"{copy}-{row['id']}"} for copy in range(5) for row in ROWS))

    def work(number, token, session):
        headers = {"Authorization": f"Bearer {token}", "Cookie": f"forge_session={session}"}
        with httpx.Client(base_url=site.url, headers=headers, timeout=120) as client:
            upload = {"data": {"name": f"rows {number}"}, "files": {"file": ("rows.jsonl", corpus)}}
            if number % 2:
                later = ok(
                    client.post("/api/guardrail/1/datasets", headers={"Prefer": "respond-async"}, **upload)
                )
                dataset = eventually(lambda: ok(client.get(later["url"]))["dataset"], 120, 0.5)["id"]
            else:
                dataset = ok(client.post("/api/guardrail/1/datasets", **upload))["id"]
            run = ok(client.post("/api/guardrail/1/eval", json={"corpus_id": dataset}))["id"]

            def browse():
                for page in ("guardrails", "guardrails/1/eval", f"runs/{run}", f"runs/{run}/results"):
                    assert client.get(f"/console/{page}").status_code == 200, page
                return ok(client.get(f"/api/guardrail/1/eval/runs/{run}"))["report"]

            return eventually(browse, 120, 2)

    with ThreadPoolExecutor(20) as pool:
        reports = list(pool.map(work, range(20), tokens, sessions))
    assert reports == reports[:1] * 20 and reports[0]["total"] == 5 * len(ROWS)
    assert "ERROR" not in site.log.read_text()
