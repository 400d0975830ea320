import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.support.cast", "tests.support.processes"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def _uses_the_database(test):
    return bool({"db", "transactional_db"} & set(test.fixturenames) or test.get_closest_marker("django_db"))


def pytest_collection_modifyitems(items):
    """The pass on PostgreSQL repeats only the tests that use the test database."""
    if os.environ.get("FORGE_TEST_DATABASE_URL"):
        items[:] = filter(_uses_the_database, items)


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "corpora").is_dir():
        pytest.skip("the public corpora are not in ../shared")
    return folder
