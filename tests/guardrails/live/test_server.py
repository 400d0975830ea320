import sqlite3
from contextlib import closing

import httpx

from tests.support.live import EMAIL, listening, received_spans


def test_a_real_server_traces_every_call_by_the_time_it_stops_and_keeps_no_text(new_site):
    with listening() as receiver:
        site = new_site(OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=f"{receiver.url}/v1/traces")
        api = site.serve("--web-workers", "2", "--workers", "0").api()
        rules = [{"type": "pii", "action": "mask"}]
        policy = api.post("/policies", json={"name": "live", "rules": rules}).json()["id"]
        pins = [{"policy_id": policy, "version": 1}]
        guardian = api.post("/guardrail/", json={"name": "live", "policies": pins}).json()["id"]
        kept, revoked = (api.post(f"/guardrail/{guardian}/keys", json={"name": name}).json() for name in "ab")

        with httpx.Client(base_url=api.base_url, headers={"Connection": "close"}, timeout=60) as client:

            def statuses(key):
                body, headers = {"text": f"walrus {EMAIL}"}, {"x-api-key": key["key"]}
                path = f"/guardrail/{guardian}/check"
                return {client.post(path, json=body, headers=headers).status_code for _call in range(20)}

            assert statuses(revoked) == {200}
            assert api.get("/guardrail/match", params={"guardrail_id": guardian}).json()["count"] == 20
            assert statuses(revoked) == {200}
            api.delete(f"/guardrail/{guardian}/keys/{revoked['id']}")
            api.close()
            assert statuses(revoked) == {401}
            assert statuses(kept) == {200}
        site.server.terminate()
        site.server.wait()

    files = [path.read_bytes() for path in site.folder.rglob("*") if path.is_file()]
    assert not [
        word for word in ("walrus", kept["key"]) if word.encode() in b"".join(files + receiver.bodies)
    ]
    with closing(sqlite3.connect(site.folder / "data" / "forge.sqlite3")) as database:
        query = "SELECT COUNT(*) FROM guardrails_livetrace WHERE guardian_id = ?"
        assert database.execute(query, [guardian]).fetchone() == (60,)
    assert len(received_spans(receiver)) == 60
