"""Creates projects and changes who is in them."""

from django.contrib.auth.models import User
from django.db import transaction

from .activity import record
from .models import Kind, Membership, Project, Role, Verb


@transaction.atomic
def create_project(*, actor: User, name: str) -> Project:
    project = Project.objects.create(name=name)
    Membership.objects.create(project=project, user=actor, role=Role.ADMIN)
    record(project.pk, actor, Verb.CREATED, Kind.PROJECT, name)
    return project
