"""One `forge serve` for all of these tests. A test that changes something makes its own Guardian."""

import sqlite3
from contextlib import closing, contextmanager

import pytest

from forge.jobs.models import Job
from tests.support.processes import Site, eventually


@pytest.fixture(scope="session")
def site(tmp_path_factory, migrated):
    site = migrated(Site(tmp_path_factory.mktemp("site")))
    try:
        yield site.serve("--web-workers", "1", "--workers", "1")
    finally:
        site.kill()


@pytest.fixture(scope="session")
def api(site):
    """The admin's, once the demo's two runs have finished."""
    with site.api() as client:
        client.event_hooks["response"] = [lambda response: response.raise_for_status()]
        eventually(lambda: all(client.get(f"/guardrail/1/eval/runs/{n}").json()["report"] for n in (1, 2)))
        yield client


@pytest.fixture(scope="session")
def cookies(site):
    with closing(site.browser()) as client:
        return [{"name": name, "value": value, "url": site.url} for name, value in client.cookies.items()]


@pytest.fixture
def visit(site, api, page, cookies):
    """Opens a path as the admin."""
    page.context.add_cookies(cookies)
    return lambda path: page.goto(site.url + path)


@pytest.fixture
def new_guardian(api):
    """Makes a Guardian and a policy of the same name, and returns the Guardian's id."""

    def make(name, rules):
        policy = api.post("/policies", json={"name": name, "rules": rules}).json()
        return api.post("/guardrail/", json={"name": name, "policies": [{"policy_id": policy["id"]}]}).json()[
            "id"
        ]

    return make


@pytest.fixture
def jobs_held(site):
    """Keeps new jobs from the worker for a while, since a small run would end before it is seen."""
    table, later = Job._meta.db_table, "'9999-01-01 00:00:00'"

    @contextmanager
    def held():
        with closing(sqlite3.connect(site.folder / "data/forge.sqlite3", timeout=30)) as database:
            hold = f"UPDATE {table} SET taken_until = {later} WHERE id = new.id"
            database.executescript(f"CREATE TRIGGER hold AFTER INSERT ON {table} BEGIN {hold}; END")
            try:
                yield
            finally:
                free = f"UPDATE {table} SET taken_until = NULL WHERE taken_until = {later}"
                database.executescript(f"DROP TRIGGER hold; {free}")

    return held
