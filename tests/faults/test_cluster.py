"""Faults that befall PostgreSQL, Redis and two `forge worker` processes."""

import os
import shutil
import signal
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import pytest
from redis import Redis as RedisClient
from rq import Worker

from scripts.services import Postgres, Redis, postgres_folder
from tests.faults.rig import Rig, job_process
from tests.support.processes import Site, eventually, missing


@pytest.fixture(scope="module")
def started(tmp_path_factory, judge):
    if not (postgres_folder() and shutil.which("redis-server")):
        missing("PostgreSQL or Redis is not installed")
    with Postgres() as postgres, Redis() as redis, RedisClient.from_url(redis.url) as client:
        site = Site(
            tmp_path_factory.mktemp("site"), DATABASE_URL=postgres.new_database("site"), REDIS_URL=redis.url
        )
        try:
            judge.configure(site.folder / "data")
            workers = [site.start("worker"), site.start("worker")]
            rig = Rig(site.serve("--web-workers", "1"), judge)
            yield SimpleNamespace(rig=rig, postgres=postgres, redis=redis, client=client, workers=workers)
        finally:
            site.kill()


@pytest.fixture
def cluster(started):
    """With both workers listening to Redis."""
    eventually(lambda: started.client.info("clients")["blocked_clients"] == 2)
    return started


def health(rig, path="/healthz/all"):
    response = httpx.get(rig.site.url + path, timeout=60)
    return response.status_code, {part for part, state in response.json().items() if state is False}


@contextmanager
def stopped(service):
    service.stop()
    try:
        yield
    finally:
        service.start()


def test_two_workers_share_a_run_that_redis_delivers(cluster):
    rig = cluster.rig
    with rig.mid_run(workers=2) as run:
        assert rig.sql("SELECT count(DISTINCT left(token, 16)) FROM jobs_job WHERE token != ''") == 2
        jobs = [worker.get_current_job_id() for worker in Worker.all(cluster.client)]
        assert len(set(filter(None, jobs))) >= 2
        assert health(rig) == (200, set())
    rig.assert_unharmed(run)


def test_a_killed_job_process_is_replaced(cluster):
    with cluster.rig.mid_run(workers=2) as run:
        os.kill(job_process(cluster.workers[0]), signal.SIGKILL)
    cluster.rig.assert_unharmed(run)


def test_the_other_worker_takes_over_from_one_that_is_killed(cluster):
    rig = cluster.rig
    with rig.mid_run(workers=2) as run:
        os.killpg(cluster.workers.pop().pid, signal.SIGKILL)
        rig.let_leases_lapse()
    rig.assert_unharmed(run)
    cluster.workers.append(rig.site.start("worker"))


def test_a_frozen_worker_that_wakes_after_its_lease_was_taken_over_writes_nothing(cluster):
    rig = cluster.rig
    with rig.mid_run(workers=2) as run:
        frozen = job_process(cluster.workers[0])
        os.kill(frozen, signal.SIGSTOP)
    try:
        eventually(lambda: rig.let_leases_lapse() or rig.state(run)["report"])
    finally:
        os.kill(frozen, signal.SIGCONT)
    eventually(lambda: cluster.client.info("clients")["blocked_clients"] == 2)
    rig.assert_unharmed(run)


def test_flushing_redis_loses_nothing(cluster):
    with cluster.rig.mid_run(workers=2) as run:
        assert cluster.client.dbsize() > 0
        cluster.client.flushall()
    cluster.rig.assert_unharmed(run)
    cluster.rig.assert_unharmed(cluster.rig.start())


def test_runs_go_on_and_start_while_redis_is_down_and_the_workers_return_to_it(cluster):
    rig = cluster.rig
    with rig.mid_run(workers=2) as run, stopped(cluster.redis):
        rig.judge.allow()
        rig.assert_unharmed(run)
        rig.assert_unharmed(rig.start())
        assert health(rig)[0] == 503 and "queue" in health(rig)[1]
        assert health(rig, "/healthz") == (200, set())
    eventually(lambda: cluster.client.info("clients")["blocked_clients"] == 2)
    assert health(rig) == (200, set())


def test_a_run_goes_on_after_postgresql_crashes_and_comes_back(cluster):
    rig = cluster.rig
    with rig.mid_run(workers=2) as run, stopped(cluster.postgres):
        rig.judge.allow()
        eventually(lambda: "at a slice job" in rig.site.log.read_text())
        assert health(rig, "/healthz") == (503, {"database"})
        refused = rig.api.get(run)
        assert refused.status_code == 503 and "database" in refused.json()["error"]["message"]
    rig.assert_unharmed(run)
    assert health(rig, "/healthz") == (200, set())
