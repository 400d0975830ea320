import pytest
from django.contrib.auth.models import User

from forge.jobs import queue
from tests.site.world import World


@pytest.fixture
def world(db, monkeypatch):
    monkeypatch.setattr(queue, "living_workers", lambda: 1)
    User.objects.create_user("newcomer")
    return World("ours_alone")
