import pytest

from experiments.models import Dataset
from forge.demo import first_start
from guardrails.models import Guardian
from tests.support.cast import run_jobs, signed_in


@pytest.fixture
def demo_admin(db):
    return first_start()


def page_for(user):
    return signed_in(user).get("/console/guardrails").text


def test_the_demo_shows_what_is_live_proven_and_waiting(demo_admin):
    assert "not proven" in page_for(demo_admin)
    run_jobs()
    page = page_for(demo_admin)
    assert "not proven" not in page
    for words in (
        ">proven<",
        "Cap refunds",
        "support-bot still uses v1",
        "Chat logs need a label",
        "sample traffic",
    ):
        assert words in page


def test_nothing_waits_for_a_member(demo_admin, outsider):
    Guardian.objects.first().project.memberships.create(user=outsider, role="member")
    page = page_for(outsider)
    assert "shop-agent" in page and "Waiting for you" not in page


def test_a_required_dataset_waits_for_admins_alone(demo_admin, outsider):
    Guardian.objects.first().project.memberships.create(user=outsider, role="developer")
    assert "Chat logs need a label" in page_for(outsider)
    Dataset.objects.filter(name="Chat logs").update(required=True)
    assert "Chat logs need a label" not in page_for(outsider)
    assert "Chat logs need a label" in page_for(demo_admin)
