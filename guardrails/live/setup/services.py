"""Issues and revokes Guardian keys, and changes a Guardian's live settings."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from forge.accounts.credentials import new_secret
from forge.projects.activity import record
from forge.projects.models import Kind, Verb
from forge_engine.errors import InputError
from forge_engine.runtime import Backend
from guardrails.guardians import changes, selection
from guardrails.live.deployments import with_candidate
from guardrails.live.recording import retention
from guardrails.locks import lock
from guardrails.models import Guardian, GuardianKey, LiveSettings, PolicyVersion

MOST_RETENTION_DAYS = 3650


@transaction.atomic
def issue_key(*, actor: User, guardian: Guardian, name: str) -> tuple[GuardianKey, str]:
    secret = new_secret("forge_live_")
    key = guardian.keys.create(name=name, digest=secret.digest, hint=secret.hint)
    record(guardian.project_id, actor, Verb.CREATED, Kind.KEY, name, guardian.name)
    return key, secret.value


@transaction.atomic
def revoke_key(*, actor: User, key: GuardianKey) -> None:
    changes.hold_from_next_call(key.guardian)
    key.delete()
    record(key.guardian.project_id, actor, Verb.REVOKED, Kind.KEY, key.name, key.guardian.name)


def shadow_backends(guardian: Guardian, candidate: PolicyVersion) -> list[Backend]:
    """The models and services that the shadow would ask. Refuses a candidate that cannot run."""
    config = selection.model_config(guardian.model_config)
    versions = with_candidate(list(selection.pinned_versions(guardian)), candidate)
    policies = selection.runnable(
        [one.snapshot() for one in versions], guardian.stages, config, guardian.project_id
    )
    return selection.backends(policies, config, guardian.project_id)


@transaction.atomic
def change_settings(*, actor: User, guardian: Guardian, **values: Any) -> None:
    """Changes only the fields that are given."""
    lock(guardian)
    settings = LiveSettings.objects.get_or_create(guardian=guardian)[0]
    changed = {
        name: (getattr(settings, name), new) for name, new in values.items() if getattr(settings, name) != new
    }
    if not changed:
        return
    if "shadow" in changed and (candidate := values["shadow"]):
        lock(candidate.policy)
        if guardian.pins.filter(version=candidate).exists():
            raise InputError(_("That version is pinned already. Choose another to compare with it."))
        shadow_backends(guardian, candidate)
    for name, value in values.items():
        setattr(settings, name, value)
    settings.save()
    changes.hold_from_next_call(guardian)
    if changed.pop("store_text", None):
        verb = Verb.TEXT_ON if settings.store_text else Verb.TEXT_OFF
        record(guardian.project_id, actor, verb, Kind.GUARDIAN, guardian.name)
    if changed:
        record(guardian.project_id, actor, Verb.CHANGED, Kind.GUARDIAN, guardian.name, changes=changed)


def erase_text(*, actor: User, guardian: Guardian) -> None:
    """The traces stay, with their findings."""
    record(guardian.project_id, actor, Verb.TEXT_ERASED, Kind.GUARDIAN, guardian.name)
    retention.erase_text(guardian)
