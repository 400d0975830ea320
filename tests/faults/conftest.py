import pytest

from tests.faults.rig import Judge


@pytest.fixture(scope="module")
def judge():
    with Judge() as server:
        yield server
