"""A judge that the test can hold back, so that a fault always lands in the middle of a run."""

import json
import sqlite3
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psycopg

from tests.support.cast import jsonl
from tests.support.processes import eventually, missing

#: No log may hold this word.
MARK = "quokka"
ROWS = [
    {
        "id": f"row-{n}",
        "text": f"{MARK} 안녕 {n}" + " rude" * (n % 3 == 0) + " jane@acme.com" * (n % 5 == 0),
        "expected_action": ("block", "pass", "mask", "pass")[n % 4],
        "category": f"kind-{n % 7}",
    }
    for n in range(160)
]
RULES = [
    {"code": "PII", "type": "pii", "action": "mask"},
    {
        "code": "RUDE",
        "type": "llm_judge",
        "action": "block",
        "judge_model": "judge",
        "judge_rubric": "Is it bad?",
    },
]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        question = self.rfile.read(int(self.headers["content-length"]))
        if not self.server.admit():
            return
        body = json.dumps({"choices": [{"message": {"content": "yes" if b"rude" in question else "no"}}]})
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


class Judge(ThreadingHTTPServer):
    """Answers `allowance` calls. It holds later ones, or hangs up on them while it is `down`."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.changed, self.held, self.calls = threading.Condition(), 0, 0
        self.allow()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def allow(self, allowance=float("inf"), *, down=False):
        with self.changed:
            self.allowance, self.down = allowance, down
            self.changed.notify_all()

    def admit(self):
        with self.changed:
            self.calls += 1
            self.held += 1
            self.changed.wait_for(lambda: self.allowance > 0 or self.down)
            self.held -= 1
            admitted = self.allowance > 0
            self.allowance -= admitted
            return admitted

    def configure(self, folder):
        folder.mkdir(exist_ok=True)
        url = f"http://127.0.0.1:{self.server_port}/v1"
        toml = (
            f'[models.judge]\nkind = "openai"\nurl = "{url}"\nmodel = "m"\ncache = false\nconcurrency = 1\n'
        )
        (folder / "forge.toml").write_text(toml)

    def handle_error(self, request, client_address):
        """A worker that was killed has hung up."""

    def server_close(self):
        self.allow()
        self.shutdown()
        super().server_close()


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def untimed(report):
    usage = [{k: v for k, v in rule.items() if not k.endswith("ms")} for rule in report.get("usage", [])]
    return report | {"usage": usage}


class Rig:
    """A serving site with a Guardian, a dataset of ROWS, and what an undisturbed run of RULES gives."""

    def __init__(self, site, judge):
        self.site, self.judge, self.api = site, judge, site.api()
        # A connection that is kept would die with its server.
        self.api.headers["Connection"] = "close"
        policy = ok(self.api.post("/policies", json={"name": "judged", "rules": RULES}))
        pins = [{"policy_id": policy["id"], "version": 1}]
        guardian = ok(self.api.post("/guardrail/", json={"name": "rig", "policies": pins}))
        self.base = f"/guardrail/{guardian['id']}"
        upload = {"data": {"name": "rows"}, "files": {"file": ("rows.jsonl", jsonl(*ROWS))}}
        self.dataset = ok(self.api.post(f"{self.base}/datasets", **upload))["id"]
        self.undisturbed = self.outcome(self.start())
        assert self.undisturbed[0]["total"] == len(ROWS) and not self.undisturbed[0]["errors"]

    def follow(self, site):
        """After the server has been started again, or the installation has moved."""
        self.site, self.api.base_url = site, f"{site.url}/api"

    def start(self):
        body = {"corpus_id": self.dataset, "model_config": {"timeout_ms": 600_000}}
        return f"{self.base}/eval/runs/{ok(self.api.post(f'{self.base}/eval', json=body))['id']}"

    def state(self, run):
        return ok(self.api.get(run))

    def ended(self, run):
        return eventually(lambda: (state := self.state(run))["report"] and state)

    def outcome(self, run):
        state = self.ended(run)
        assert (state["status"], state["done"]) == ("complete", len(ROWS)), state["error"]
        items = ok(self.api.get(f"{run}/items", params={"limit": 1000}))["items"]
        assert self.sql(
            f"SELECT count(*) FROM experiments_result WHERE experiment_id = {state['id']}"
        ) == len(ROWS)
        return untimed(state["report"]), [item | {"usage": None} for item in items]

    @contextmanager
    def mid_run(self, workers=1):
        """The block runs with some slices written, and each worker waiting for the judge in another."""
        eventually(lambda: not self.judge.held)
        self.judge.allow(80)
        run = self.start()
        try:
            eventually(lambda: self.judge.held == workers and self.state(run)["done"])
            state = self.state(run)
            assert state["status"] == "running" and 0 < state["done"] < state["total"]
            yield run
        finally:
            self.judge.allow()

    def assert_unharmed(self, run):
        assert self.outcome(run) == self.undisturbed
        assert MARK not in self.site.log.read_text()

    def leases(self):
        return self.sql("SELECT count(*) FROM jobs_job WHERE token != ''")

    def let_leases_lapse(self):
        self.sql("UPDATE jobs_job SET taken_until = '2000-01-01 00:00:00' WHERE token != ''")

    def sql(self, statement):
        if url := self.site.environment["DATABASE_URL"]:
            database = psycopg.connect(url, autocommit=True)
        else:
            database = sqlite3.connect(
                self.site.folder / "data/forge.sqlite3", timeout=60, isolation_level=None
            )
        with closing(database):
            cursor = database.execute(statement)
            return cursor.fetchone()[0] if cursor.description else None


def children(pid):
    listing = Path(f"/proc/{pid}/task/{pid}/children")
    if not listing.exists():
        missing("this system does not list a process's children")
    return [int(child) for child in listing.read_text().split()]


def family(pid):
    return [pid, *(member for child in children(pid) for member in family(child))]


def job_process(command):
    """Of a `forge serve` or `forge worker` with one. The web server is the child that has its own."""
    [pid] = [child for child in children(command.pid) if not children(child)]
    return pid
