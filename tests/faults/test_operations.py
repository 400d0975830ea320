"""What docs/operations.md promises an operator."""

import logging
import re
import socket
from pathlib import Path

import httpx
import pytest
from django.db import DatabaseError, OperationalError, connection

from experiments.runs.jobs import slices
from forge.jobs import queue
from forge.jobs.worker import run_next
from forge.logs import DiscreetFormatter
from tests.faults.rig import MARK, ok
from tests.support.cast import Api
from tests.support.processes import eventually
from tests.support.runs import import_rows, row, start_run

ROOT = Path(__file__).resolve().parents[2]
BROKEN_EXPORT = """
from forge.settings import *

MIDDLEWARE = [*MIDDLEWARE, "broken.streams"]

def streams(get_response):
    def answer(request):
        response = get_response(request)
        if response.streaming:
            response.streaming_content = (int(part) for part in response.streaming_content)
        return response
    return answer
"""


def test_the_production_settings_pass_djangos_deployment_check(new_site):
    site = new_site(FORGE_URL="https://forge.example.com")
    assert "no issues (0 silenced)" in site.run("manage", "check", "--deploy", "--fail-level", "WARNING")


def test_the_manual_names_every_variable_that_the_code_reads():
    files = [
        file for package in ("forge", "guardrails", "experiments") for file in (ROOT / package).rglob("*.py")
    ]
    reading = re.compile(r'(?:environ(?:\.get\(|\[)|getenv\(|envvar=)"([A-Z_]+)"')
    names = {name for file in files for name in reading.findall(file.read_text(encoding="utf-8"))}
    manual = (ROOT / "docs/operations.md").read_text(encoding="utf-8")
    assert "REDIS_URL" in names and {name for name in names if f"`{name}`" not in manual} == set()


def test_without_a_worker_the_site_is_ready_but_not_whole(client, db):
    assert client.get("/healthz").status_code == 200
    response = client.get("/healthz/all")
    assert response.status_code == 503
    assert response.json() == {"status": "down", "database": True, "workers": False, "queue": True}
    queue.check_in("one")
    assert client.get("/healthz/all").status_code == 200


def quoting_database_error(*_arguments, **_options):
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {MARK}")


def quoting_crash(*_arguments, **_options):
    raise KeyError(MARK)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("fault", [quoting_database_error, quoting_crash])
def test_an_error_that_quotes_a_sample_is_logged_without_it(admin, guardian, caplog, monkeypatch, fault):
    with pytest.raises((DatabaseError, KeyError), match=MARK):
        fault()
    start_run(guardian, import_rows(guardian, [row(1, MARK)]))
    monkeypatch.setattr(slices, "insert_rows", fault)
    monkeypatch.setattr("forge_engine.engine.Engine.decide", fault)
    run_next()
    api = Api(admin)
    api.raise_request_exception = False
    response = api.send(f"/api/guardrail/test?q={MARK}", {"guardrail_id": guardian.pk, "text": MARK})
    assert response.status_code in (500, 503) and MARK not in response.text

    [handler] = [one for one in logging.getLogger().handlers if isinstance(one.formatter, DiscreetFormatter)]
    lines = "\n".join(map(handler.format, caplog.records))
    assert lines.count(f"in {fault.__name__}") >= 2 and MARK not in lines


def test_a_full_disk_and_a_dead_database_are_told_apart_from_a_crash(admin, guardian, monkeypatch):
    for fault, cause in [(OSError(28, "No space"), "disk is full"), (OperationalError(), "database")]:

        def fail(*_arguments, fault=fault):
            raise fault

        monkeypatch.setattr("forge_engine.engine.Engine.decide", fail)
        response = Api(admin).send("/api/guardrail/test", {"guardrail_id": guardian.pk, "text": "hello"})
        assert response.status_code == 503 and cause in response.json()["error"]["message"]


def test_the_web_server_logs_no_sample_of_a_broken_stream_or_a_malformed_request(new_site, migrated):
    site = migrated(new_site())
    (site.folder / "broken.py").write_text(BROKEN_EXPORT)
    site.environment |= {"DJANGO_SETTINGS_MODULE": "broken", "PYTHONPATH": str(site.folder)}
    api = site.serve("--web-workers", "1", "--workers", "0").api()
    upload = {"data": {"name": "rows"}, "files": {"file": ("rows.csv", f"text,expected_action\n{MARK},pass")}}
    dataset = ok(api.post("/guardrail/1/datasets", **upload))["id"]
    assert api.get(f"/guardrail/1/datasets/{dataset}/export", params={"q": MARK}).status_code == 500
    with socket.create_connection(("127.0.0.1", httpx.URL(site.url).port)) as caller:
        caller.sendall(f"GET /?q={MARK} {MARK} HTTP/1.1\r\n\r\n".encode())
        assert b" 400 " in caller.recv(100)
    eventually(lambda: "builtins.ValueError" in site.log.read_text() and "Invalid" in site.log.read_text())
    assert MARK not in site.log.read_text()
