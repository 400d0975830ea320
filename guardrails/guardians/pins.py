"""Changes which policy versions are live in a Guardian, and keeps the history of that."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Max, Q
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from forge.projects.activity import record
from forge.projects.models import Kind, Verb
from forge.web.errors import Conflict
from forge_engine.errors import InputError
from guardrails.locks import lock
from guardrails.models import Guardian, Pin, Policy, PolicyVersion
from guardrails.models.guardians import PinChange, PinEntry

from . import changes, selection
from .hooks import hooks


class Provenance(NamedTuple):
    """Who made a version live. A name is empty where there was nobody, or where it is not known."""

    version: PolicyVersion
    proposed_by: str
    #: Who accepted the proposal, or published without one.
    accepted_by: str
    pinned_by: str
    pinned_at: datetime | None


def _name(user: User | None) -> str:
    return user.username if user else ""


def provenance(guardian: Guardian) -> list[Provenance]:
    related = ("version__policy", "version__author", "version__proposal__author", "pinned_by")
    return [
        Provenance(
            one.version,
            _name(one.version.proposal.author) if hasattr(one.version, "proposal") else "",
            _name(one.version.author),
            _name(one.pinned_by),
            one.pinned_at,
        )
        for one in guardian.pins.select_related(*related)
    ]


def _entries(versions: Sequence[PolicyVersion]) -> list[PinEntry]:
    return [{"policy_id": one.policy_id, "name": one.policy.name, "version": one.number} for one in versions]


def _choices(entries: Sequence[PinEntry]) -> list[selection.Choice]:
    return [selection.Choice(one["policy_id"], one["version"]) for one in entries]


def label(entries: Sequence[PinEntry]) -> str:
    return " + ".join(f"{one['name']} v{one['version']}" for one in entries)


def together_with(live: Sequence[PolicyVersion], versions: Sequence[PolicyVersion]) -> list[PolicyVersion]:
    """What is live once `versions` are pinned."""
    return list({version.policy_id: version for version in (*live, *versions)}.values())


def _require_unchanged(guardian: Guardian, change_id: int | None) -> None:
    """`change_id` is the newest step that the actor has seen, if they say."""
    if change_id not in (None, last_change(guardian)):
        raise Conflict(_("The pins have changed since you last saw them. Look at them again first."))


def _lock_policies(versions: Sequence[PolicyVersion]) -> None:
    for version in sorted(versions, key=lambda one: one.policy_id):
        lock(version.policy)


def _make_live(
    actor: User, guardian: Guardian, versions: Sequence[PolicyVersion], *, is_rollback: bool = False
) -> None:
    """Makes exactly these versions live. The caller holds the locks."""
    before = list(selection.pinned_versions(guardian))
    guardian.pins.exclude(policy_id__in=[version.policy_id for version in versions]).delete()
    for version in versions:
        if version not in before:
            values = {"version": version, "pinned_by": actor, "pinned_at": timezone.now()}
            guardian.pins.update_or_create(policy_id=version.policy_id, defaults=values)
    guardian.pin_changes.create(
        author=actor, is_rollback=is_rollback, before=_entries(before), after=_entries(versions)
    )
    changes.hold_from_next_call(guardian)


def check_second_person(actor: User, guardian: Guardian, versions: Sequence[PolicyVersion]) -> None:
    """Refuses a version that the actor wrote, or that builds on one of theirs which nobody has reviewed."""
    if not guardian.project.second_person:
        return
    for version in versions:
        policy = version.policy
        live = policy.pins.filter(version__number__lte=version.number).aggregate(n=Max("version__number"))
        unreviewed = Q(author=actor, proposal=None, number__gt=live["n"] or 0, number__lte=version.number)
        written = Q(author=actor, proposal=None) | Q(proposal__author=actor)
        if own := policy.versions.filter(unreviewed | Q(written, pk=version.pk)).defer("rules").first():
            message = _("%(version)s is your own work, and this project needs another admin to pin it.")
            raise PermissionDenied(message % {"version": own})


@transaction.atomic
def pin(
    *, actor: User, guardian: Guardian, versions: Sequence[PolicyVersion], change_id: int | None = None
) -> None:
    """Pins these versions together. The Guardian's other policies stay as they are."""
    lock(guardian)
    live = list(selection.pinned_versions(guardian))
    changed = [version for version in versions if version not in live]
    if not changed:
        return
    _require_unchanged(guardian, change_id)
    _lock_policies(changed)
    check_second_person(actor, guardian, changed)
    selection.check_runnable(guardian, changed)
    wanted = together_with(live, changed)
    hooks().check_pins(guardian, wanted)
    _make_live(actor, guardian, wanted)
    for version in changed:
        detail = f"v{version.number} · {guardian.name}"
        record(guardian.project_id, actor, Verb.PINNED, Kind.POLICY, version.policy.name, detail)


@transaction.atomic
def unpin(*, actor: User, guardian: Guardian, policy: Policy) -> None:
    lock(guardian)
    lock(policy)
    if guardian.pins.filter(policy=policy).exists():
        _make_live(actor, guardian, list(selection.pinned_versions(guardian).exclude(policy=policy)))
        record(guardian.project_id, actor, Verb.UNPINNED, Kind.POLICY, policy.name, guardian.name)


def last_change(guardian: Guardian) -> int:
    """The id of the newest step in the history of pins, or 0."""
    return guardian.pin_changes.values_list("pk", flat=True).first() or 0


def last_pinned(guardian: Guardian) -> datetime | None:
    moment: datetime | None = guardian.pins.aggregate(last=Max("pinned_at"))["last"]
    return moment


def rolled_back(pins: Collection[Pin]) -> set[Pin]:
    """Those that are behind their policy's latest version, which a rollback took out of their Guardian."""
    rollbacks = PinChange.objects.filter(is_rollback=True, guardian__in={pin.guardian_id for pin in pins})
    taken_out = {
        (step.guardian_id, one["policy_id"], one["version"])
        for step in rollbacks
        for one in step.before
        if one not in step.after
    }
    behind = (pin for pin in pins if pin.version.number < pin.policy.latest)
    return {pin for pin in behind if (pin.guardian_id, pin.policy_id, pin.policy.latest) in taken_out}


def live_before(guardian: Guardian) -> list[PinEntry]:
    """The last set of pins that answered calls and is not the present one. Empty if there was none."""
    present = set(guardian.pins.values_list("policy_id", "version__number"))
    earlier = guardian.pin_changes.values_list("before", flat=True).iterator(chunk_size=10)
    return next((one for one in earlier if one and set(_choices(one)) != present), [])


@transaction.atomic
def roll_back(*, actor: User, guardian: Guardian, change_id: int | None = None) -> list[PolicyVersion]:
    """No gate and no second person stand in its way."""
    lock(guardian)
    _require_unchanged(guardian, change_id)
    if not (entries := live_before(guardian)):
        raise Conflict(_("Nothing else has been live in this Guardian, so there is nothing to go back to."))
    try:
        versions = selection.chosen_versions(guardian.project_id, _choices(entries))
        _lock_policies(versions)
    except (InputError, Http404) as error:
        message = _("%(policies)s was live before, but one of those policies has been deleted.")
        raise Conflict(message % {"policies": label(entries)}) from error
    selection.check_runnable(guardian, versions)
    _make_live(actor, guardian, versions, is_rollback=True)
    record(guardian.project_id, actor, Verb.ROLLED_BACK, Kind.GUARDIAN, guardian.name, label(entries))
    return versions
