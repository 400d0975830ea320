"""Faults that befall `forge serve` on SQLite."""

import errno
import os
import resource
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.faults.rig import ROWS, Rig, children, family, job_process, ok
from tests.support.cast import jsonl
from tests.support.processes import Site, eventually

ONE_EACH = ("--web-workers", "1", "--workers", "1")


@pytest.fixture(scope="module")
def rig(tmp_path_factory, migrated, judge):
    """Its data folder is a small disk of its own, where the tests may mount one."""
    site = Site(tmp_path_factory.mktemp("site"))
    data = site.folder / "data"
    data.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=32m", "forge-test", data]
    mounted = subprocess.run(mount, stderr=subprocess.DEVNULL).returncode == 0
    try:
        judge.configure(data)
        yield Rig(migrated(site).serve(*ONE_EACH), judge)
    finally:
        site.kill()
        if mounted:
            subprocess.run(["umount", "--lazy", data], check=True)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_a_killed_job_process_is_replaced_and_its_slice_is_done_again(rig):
    with rig.mid_run() as run:
        os.kill(job_process(rig.site.server), signal.SIGKILL)
    rig.assert_unharmed(run)
    assert "ended with code -9" in rig.site.log.read_text()


def test_a_run_goes_on_after_the_whole_server_is_killed_and_started_again(rig):
    with rig.mid_run() as run:
        rig.site.kill()
    assert rig.leases() == 1
    rig.let_leases_lapse()
    rig.follow(rig.site.serve(*ONE_EACH))
    rig.assert_unharmed(run)


def test_killing_only_the_first_process_leaves_no_other_behind(rig):
    with rig.mid_run() as run:
        everyone = family(rig.site.server.pid)
        rig.site.server.kill()
        rig.judge.allow()
        eventually(lambda: not any(map(is_running, everyone)))
    rig.let_leases_lapse()
    rig.follow(rig.site.serve(*ONE_EACH))
    rig.assert_unharmed(run)


def test_a_killed_web_server_is_replaced_while_the_run_goes_on(rig):
    with rig.mid_run() as run:
        [web] = [child for child in children(rig.site.server.pid) if children(child)]
        for pid in family(web):
            os.kill(pid, signal.SIGKILL)
        eventually(lambda: not is_running(web))
    rig.assert_unharmed(run)


def test_a_cancelled_run_keeps_its_results_and_resumes_to_the_same_report(rig):
    with rig.mid_run() as run:
        done = ok(rig.api.post(f"{run}/cancel"))["done"]
    state = rig.ended(run)
    assert (state["status"], state["report"]["total"], state["report"]["verdict"]) == (
        "cancelled",
        done,
        None,
    )
    ok(rig.api.post(f"{run}/resume"))
    rig.assert_unharmed(run)


def test_a_judge_that_goes_down_stops_the_run_early_and_leaves_no_error_once_resumed(rig):
    rig.judge.allow(40, down=True)
    run = rig.start()
    state = rig.ended(run)
    assert state["status"] == "error"
    assert "RUDE" in state["error"] and "is down. It could not be reached." in state["error"]
    assert state["done"] < len(ROWS) and state["report"]["errors"] > 0

    rig.judge.allow()

    def resumes():
        """The worker tries a service that it has given up on again only after a pause."""
        ok(rig.api.post(f"{run}/resume"))
        return rig.ended(run)["status"] == "complete"

    eventually(resumes)
    rig.assert_unharmed(run)


@contextmanager
def full_disk(rig):
    data = rig.site.folder / "data"
    # Otherwise SQLite has room left in its own log.
    eventually(lambda: rig.sql("PRAGMA wal_checkpoint(TRUNCATE)") == 0)
    if data.is_mount():
        with (data / "ballast").open("wb", 0) as ballast, pytest.raises(OSError) as refusal:
            while True:
                ballast.write(bytes(2**16))
        assert refusal.value.errno == errno.ENOSPC
        yield
        (data / "ballast").unlink()
        return
    everyone, before = family(rig.site.server.pid), resource.getrlimit(resource.RLIMIT_FSIZE)
    rig.site.log.write_text("")
    for pid in everyone:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (4000, before[1]))
    yield
    for pid in everyone:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, before)


def test_on_a_full_disk_reading_works_writing_is_refused_and_the_run_goes_on_later(rig):
    with rig.mid_run() as run:
        rig.sql("UPDATE accounts_apitoken SET last_used = NULL")
        with full_disk(rig):
            rig.judge.allow()
            eventually(lambda: "at a slice job" in rig.site.log.read_text())
            assert rig.state(run)["done"] < len(ROWS)
            upload = {"data": {"name": "more"}, "files": {"file": ("rows.jsonl", jsonl(*ROWS))}}
            refused = rig.api.post(f"{rig.base}/datasets", **upload)
            assert refused.status_code == 503 and "full" in refused.json()["error"]["message"]
    if rig.ended(run)["status"] == "error":
        ok(rig.api.post(f"{run}/resume"))
    rig.assert_unharmed(run)
    assert ok(rig.api.get(f"{rig.base}/datasets"))["count"] == 1
    assert rig.sql("PRAGMA integrity_check") == "ok"


def test_a_worker_needs_no_redis(new_site, migrated):
    site = migrated(new_site()).serve("--web-workers", "1", "--workers", "0")
    site.start("worker")
    with site.api() as api:
        assert eventually(lambda: api.get("/guardrail/1/eval/runs/1").json()["report"])["total"] > 0
