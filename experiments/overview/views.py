"""What is live, whether it is proven, what traffic is doing, and what waits for the user."""

from collections import defaultdict
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db.models import F, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from experiments.datasets import services as datasets
from experiments.models import DatasetVersion
from experiments.releases.proofs import Standing, standing
from forge.projects.context import was_last_in
from forge.projects.models import Role
from forge.web.http import Request
from guardrails.guardians import selection
from guardrails.guardians.pins import rolled_back
from guardrails.live.traffic import RecentTraffic, recent_traffic
from guardrails.models import Guardian, Pin
from guardrails.proposals import services as proposals

_MOST_LISTED = 8
_BAR_HEIGHT = 28


class GuardianCard(NamedTuple):
    guardian: Guardian
    #: None where no dataset is required.
    standing: Standing | None
    traffic: RecentTraffic

    @property
    def bars(self) -> list[tuple[int, int, int]]:
        """For each hour, the x, y and height of its bar."""
        most = max(self.traffic.hourly) or 1
        heights = (max(round(calls / most * _BAR_HEIGHT), 1) for calls in self.traffic.hourly)
        return [(hour * 8, _BAR_HEIGHT - height, height) for hour, height in enumerate(heights)]


def _cards(user: User) -> list[GuardianCard]:
    mine = Guardian.objects.filter(project__memberships__user=user)
    guardians = list(selection.with_pins(mine.order_by("name")))
    gated = set(
        datasets.visible().filter(guardian__in=mine, required=True).values_list("guardian", flat=True)
    )
    traffic = recent_traffic([one.pk for one in guardians])
    return [
        GuardianCard(one, standing(one) if one.pk in gated else None, traffic[one.pk]) for one in guardians
    ]


def _to_review(user: User) -> QuerySet[DatasetVersion]:
    """Only an admin reviews a required dataset."""
    edited = user.memberships.exclude(role=Role.MEMBER).values("project")
    own = datasets.visible().filter(
        Q(project__in=edited) | Q(guardian__grants__membership__user=user),
        Q(project__in=edited.filter(role=Role.ADMIN)) | Q(required=False),
    )
    latest = DatasetVersion.objects.filter(dataset__in=own, number=F("dataset__latest"))
    return (
        latest.filter(labels__unreviewed__gt=0).select_related("dataset").defer("skipped_rows", "categories")
    )


def _waiting(user: User, cards: list[GuardianCard], led: set[int], undone: set[Pin]) -> dict[str, Any]:
    pins = (pin for card in cards if card.guardian.project_id in led for pin in card.guardian.pins.all())
    behind = [pin for pin in pins if pin.version.number < pin.policy.latest and pin not in undone]
    return {
        "alerts": [(card.guardian, alert) for card in cards for alert in card.traffic.firing],
        "proposals": list(proposals.waiting_for(user)[:_MOST_LISTED]),
        "pins": behind[:_MOST_LISTED],
        "reviews": list(_to_review(user).order_by("-pk")[:_MOST_LISTED]),
    }


@require_GET
def overview(request: Request) -> HttpResponse:
    """The project that the user was last in comes first."""
    cards, by_project = _cards(request.user), defaultdict(list)
    for card in cards:
        by_project[card.guardian.project_id].append(card)
    memberships = request.user.memberships.select_related("project").order_by("project__name")
    ordered = sorted(memberships, key=lambda one: not was_last_in(request, one))
    undone = rolled_back([pin for card in cards for pin in card.guardian.pins.all()])
    waiting = _waiting(request.user, cards, {one.project_id for one in ordered if one.is_admin}, undone)
    context = {
        "rolled_back": undone,
        "groups": [(one, by_project[one.project_id]) for one in ordered],
        "waiting": waiting if any(waiting.values()) else None,
    }
    return render(request, "experiments/overview.html", context)
