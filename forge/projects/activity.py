"""Writes the activity record."""

from django.contrib.auth.models import User

from .models import Activity, Kind, Verb


def record(project_id: int, actor: User, verb: Verb, kind: Kind, name: str, detail: str = "") -> None:
    """`detail` is made of names and numbers, never of words that would need translating."""
    Activity.objects.create(
        project_id=project_id, actor=actor.username, verb=verb, kind=kind, name=name, detail=detail
    )
