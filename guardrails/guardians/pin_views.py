"""A Guardian's Policies tab: which version of each policy is live, changing that, and going back."""

import re
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from forge.projects.access import fetch
from forge.projects.models import Role
from forge.web.errors import Conflict
from forge.web.http import Request
from forge.web.paging import page_of
from forge_engine.errors import InputError
from guardrails.models import Guardian, PolicyVersion
from guardrails.policies.diff import diff_rules

from . import pins, selection
from .hooks import hooks

_CHOICE = re.compile(r"(\d{1,18}):(\d{1,9})")


def _wanted(guardian: Guardian, form: QueryDict) -> list[PolicyVersion]:
    """Each `pin` is `policy id:version`. A row that was left as `shown` must not undo someone else's pin."""
    shown = set(form.getlist("shown"))
    matches = filter(None, (_CHOICE.fullmatch(value) for value in form.getlist("pin") if value not in shown))
    choices = [selection.Choice(int(match[1]), int(match[2])) for match in matches]
    return selection.chosen_versions(guardian.project_id, choices)


def _change_seen(request: Request) -> int | None:
    text = request.POST.get("change", "")
    return int(text) if text.isdecimal() and len(text) < 19 else None


@require_GET
def tab(request: Request, guardian_id: int) -> HttpResponse:
    guardian = fetch(request, Guardian, pk=guardian_id)
    others = guardian.project.policies.filter(latest__gt=0).exclude(pins__guardian=guardian)
    rows = selection.light_pins().filter(guardian=guardian)
    context = {
        "guardian": guardian,
        "pins": [(pin, range(pin.policy.latest, 0, -1)) for pin in rows],
        "rolled_back": pins.rolled_back(list(rows)),
        "others": others.defer("draft").order_by("name"),
        "required": hooks().required_datasets(guardian),
        "page": page_of(request, guardian.pin_changes.select_related("author")),
        "live_before": pins.label(pins.live_before(guardian)),
        "change": pins.last_change(guardian),
    }
    return render(request, "guardrails/guardians/pins.html", context)


def _review(request: Request, guardian: Guardian, versions: list[PolicyVersion]) -> dict[str, Any]:
    live = {one.policy_id: one for one in selection.pinned_versions(guardian)}
    steps = [(live.get(new.policy_id), new) for new in versions if live.get(new.policy_id) != new]
    proofs = hooks().proofs(guardian, pins.together_with(list(live.values()), versions))
    context = {
        "guardian": guardian,
        "steps": [(old, new, diff_rules(old.rules if old else [], new.rules)) for old, new in steps],
        "proofs": proofs,
        "proven": all(proof.passed for proof in proofs),
        "dataset_changes": hooks().dataset_changes(guardian, pins.last_pinned(guardian)),
        "change": pins.last_change(guardian),
        "obstacle": "",
    }
    try:
        pins.check_second_person(request.user, guardian, [new for _old, new in steps])
        selection.check_runnable(guardian, versions)
    except (PermissionDenied, InputError) as error:
        context["obstacle"] = str(error)
    return context


@require_http_methods(["GET", "POST"])
def pin(request: Request, guardian_id: int) -> HttpResponse:
    """Shows what pinning would change, and then pins all of the versions or none."""
    guardian = fetch(request, Guardian, Role.ADMIN, pk=guardian_id)
    versions = _wanted(guardian, request.POST if request.method == "POST" else request.GET)
    refusal, status = "", 200
    if request.method == "POST" and versions:
        try:
            pins.pin(
                actor=request.user, guardian=guardian, versions=versions, change_id=_change_seen(request)
            )
        except InputError as error:
            refusal, status = str(error), 409 if isinstance(error, Conflict) else 422
        else:
            _say_live(request, versions)
            return redirect(guardian)
    context = {"refusal": refusal} | _review(request, guardian, versions)
    return render(request, "guardrails/guardians/pin.html", context, status=status)


def _say_live(request: Request, versions: list[PolicyVersion]) -> None:
    names = ", ".join(map(str, versions))
    messages.success(request, _("Live calls now use %(policies)s.") % {"policies": names})


@require_http_methods(["GET", "POST"])
def unpin(request: Request, guardian_id: int, policy_id: int) -> HttpResponse:
    guardian = fetch(request, Guardian, Role.ADMIN, pk=guardian_id)
    policy = get_object_or_404(guardian.project.policies, pk=policy_id, pins__guardian=guardian)
    if request.method == "POST":
        pins.unpin(actor=request.user, guardian=guardian, policy=policy)
        return redirect(guardian)
    context = {
        "guardian": guardian,
        "name": policy.name,
        "is_last": guardian.pins.count() == 1,
        "warnings": hooks().unpin_warnings(guardian, policy),
        "live_before": pins.label(pins.live_before(guardian)),
    }
    return render(request, "guardrails/guardians/unpin.html", context)


@require_POST
def roll_back(request: Request, guardian_id: int) -> HttpResponse:
    guardian = fetch(request, Guardian, Role.ADMIN, pk=guardian_id)
    _say_live(request, pins.roll_back(actor=request.user, guardian=guardian, change_id=_change_seen(request)))
    return redirect(guardian)
