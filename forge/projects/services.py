"""Creates projects and changes who is in them."""

from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from forge.accounts.credentials import issue_link, user_named, withdraw_admins_links
from forge.web.errors import Conflict
from forge_engine.errors import InputError

from .activity import record
from .models import Kind, Membership, Project, Role, Verb


def admit(*, project: Project, user: User, role: str, added: datetime | None = None) -> Membership:
    withdraw_admins_links(user)
    return project.memberships.create(user=user, role=role, added=added)


@transaction.atomic
def create_project(*, actor: User, name: str) -> Project:
    project = Project.objects.create(name=name)
    admit(project=project, user=actor, role=Role.ADMIN)
    record(project.pk, actor, Verb.CREATED, Kind.PROJECT, name)
    return project


@transaction.atomic
def change_project(*, actor: User, project: Project, **values: Any) -> None:
    changes = {name: (getattr(project, name), new) for name, new in values.items()}
    if changes := {name: (old, new) for name, (old, new) in changes.items() if old != new}:
        Project.objects.filter(pk=project.pk).update(**{name: values[name] for name in changes})
        project.refresh_from_db()
        record(project.pk, actor, Verb.CHANGED, Kind.PROJECT, project.name, changes=changes)


@transaction.atomic
def delete_project(*, project: Project) -> None:
    """Each Guardian goes first and by itself, with its own count of what is lost."""
    if project.guardians.exists():
        raise Conflict(_("Delete the project's Guardians first."))
    project.delete()


def _lock(project: Project) -> None:
    """Stops two admins from each demoting the other, or adding the same person."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)


def _give_up_admin_rights(membership: Membership) -> None:
    others = membership.project.memberships.exclude(pk=membership.pk)
    if not others.filter(role=Role.ADMIN).exists():
        raise Conflict(_("A project needs an admin. Make someone else one first."))
    membership.invitations.all().delete()
    withdraw_admins_links(membership.user)


def active_user(username: str) -> User:
    user = user_named(username)
    if user is None or not user.is_active:
        raise InputError(_("Nobody has that user name. Send them an invitation link instead."))
    return user


@transaction.atomic
def add_member(*, actor: User, project: Project, user: User, role: Role) -> Membership:
    _lock(project)
    if present := project.memberships.filter(user=user).first():
        message = _("%(name)s is in the project already, with the role %(role)s.")
        raise Conflict(message % {"name": user.username, "role": present.get_role_display()})
    record(project.pk, actor, Verb.ADDED, Kind.MEMBER, user.username, role)
    return admit(project=project, user=user, role=role, added=timezone.now())


@transaction.atomic
def set_role(*, actor: User, membership: Membership, role: Role) -> Membership:
    _lock(membership.project)
    membership.refresh_from_db(fields=["role"])
    if membership.role != role:
        if role != Role.ADMIN:
            _give_up_admin_rights(membership)
        membership.role = role
        membership.save(update_fields=["role"])
        record(membership.project_id, actor, Verb.ROLE_SET, Kind.MEMBER, membership.user.username, role)
    return membership


@transaction.atomic
def remove_member(*, actor: User, membership: Membership) -> None:
    _lock(membership.project)
    _give_up_admin_rights(membership)
    membership.delete()
    record(membership.project_id, actor, Verb.REMOVED, Kind.MEMBER, membership.user.username)


@transaction.atomic
def issue_sign_in_link(*, actor: User, membership: Membership) -> str:
    """The path of a link for someone who forgot their password. It must open nothing that `actor` cannot."""
    user = membership.user
    administered = actor.memberships.filter(role=Role.ADMIN).values("project")
    if user.memberships.exclude(project__in=administered).exists():
        raise Conflict(
            _("They are in a project of which you are no admin, so the operator must make the link.")
        )
    # Anyone can add such an account to a project of their own, and would then own it before its owner does.
    if membership.added and (user.last_login is None or user.identities.exists()):
        raise Conflict(_("They have no password to replace. The operator can make them a link."))
    record(membership.project_id, actor, Verb.LINK_MADE, Kind.MEMBER, user.username)
    return issue_link(user=user, issuer=actor)
