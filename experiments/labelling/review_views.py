"""The review page: its cards, its labels, its bulk actions, and where its items come from."""

from typing import Annotated, Any

import msgspec
from django import forms
from django.contrib import messages
from django.db.models import Count, Sum
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from experiments.datasets.access import fetch_dataset, fetch_editable
from experiments.datasets.browsing import Selection, categories_of
from experiments.datasets.services import may_change_items, version_of
from experiments.datasets.views.common import dataset_page, number_in
from experiments.models import Dataset, DatasetVersion
from forge.projects.access import require
from forge.projects.models import Role
from forge.web.forms import errors_on, posted, status_of
from forge.web.http import Request
from forge.web.templatetags.console import WORDS
from forge_engine.errors import InputError
from guardrails.live.monitor.filters import LiveTraceFilter
from guardrails.testing.highlight import highlight

from . import dealing, giving, sittings, traces

#: Each label with its key, from the weakest to the strongest.
_KEYS = [(label, WORDS[label], label[0].upper()) for label in ("pass", "flag", "mask", "block")]
_RECENT_STEPS = 5
_Steps = Annotated[list[giving.SentStep], msgspec.Meta(max_length=100)]
_Positions = Annotated[list[giving.Position], msgspec.Meta(max_length=10_000)]


def _fetch_reviewable(request: Request, dataset_id: int) -> Dataset:
    dataset = fetch_dataset(request, dataset_id)
    sittings.require_review(request.membership, dataset)
    return dataset


def _chosen(version: DatasetVersion, query: QueryDict) -> Selection:
    filters = {name: query.get(name, "").strip()[:1000] for name in ("category", "q", "only")}
    return Selection(version, **filters)


def _back(request: Request, dataset: Dataset) -> HttpResponse:
    """To the review page, with the same filter."""
    return redirect(f"{reverse('dataset-review', args=[dataset.pk])}?{request.GET.urlencode()}".rstrip("?"))


def _sent(request: Request, name: str, shape: Any) -> Any:
    try:
        return msgspec.json.decode(request.POST.get(name, "[]"), type=shape)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(gettext("This page is out of date. Reload it and try again.")) from error


def _sitting(request: Request, version: DatasetVersion) -> dict[str, Any]:
    dataset = version.dataset
    steps = sittings.open_steps(request.user, dataset)
    given = sittings.pending(request.user, dataset).aggregate(items=Count("position", distinct=True))["items"]
    return {
        "dataset": dataset,
        "unsaved": steps.aggregate(labels=Sum("count", default=0))["labels"],
        "steps": steps.order_by("-pk")[:_RECENT_STEPS],
        "left": max(version.unreviewed - given, 0),
    }


@require_GET
def review(request: Request, dataset_id: int) -> HttpResponse:
    version = version_of(fetch_editable(request, dataset_id))
    chosen = _chosen(version, request.GET)
    context = _sitting(request, version) | {
        "chosen": chosen,
        "is_filtered": bool(chosen.q or chosen.category or chosen.only),
        "matching": dealing.waiting(request.user, chosen).count() if version.unreviewed else 0,
        "categories": categories_of(version),
        "keys": _KEYS,
        "most_decided": giving.MOST_DECIDED,
    }
    return dataset_page(request, "review", version, context)


@require_POST
def next_cards(request: Request, dataset_id: int) -> HttpResponse:
    """A POST, since it notes what was dealt, so that others are given other items."""
    version = version_of(_fetch_reviewable(request, dataset_id))
    held = {name: _sent(request, name, _Positions) for name in ("holding", "skipped")}
    cards = [
        (card, highlight(card.row.item.parts(), card.decision.violations if card.decision else ()))
        for card in dealing.deal(request.user, _chosen(version, request.GET), **held)
    ]
    return render(request, "experiments/labelling/_cards.html", {"cards": cards, "version": version})


@require_POST
def give_labels(request: Request, dataset_id: int) -> HttpResponse:
    dataset = _fetch_reviewable(request, dataset_id)
    giving.take(request.user, dataset, _sent(request, "steps", _Steps))
    return render(request, "experiments/labelling/_sitting.html", _sitting(request, version_of(dataset)))


@require_POST
def label_all(request: Request, dataset_id: int) -> HttpResponse:
    """Only items of the version that the page counted are labelled."""
    dataset, label = _fetch_reviewable(request, dataset_id), request.POST.get("label")
    if label not in ("policy", *(key[0] for key in _KEYS)):
        raise InputError(gettext("The label is unknown: use block, mask, flag or pass."))
    chosen = _chosen(version_of(dataset, number_in(request.POST, "version")), request.GET)
    count = giving.label_all(request.user, chosen, None if label == "policy" else label)
    message = ngettext("%(count)s item was labelled.", "%(count)s items were labelled.", count)
    messages.success(request, message % {"count": f"{count:,}"})
    return _back(request, dataset)


def save_and_tell(request: Request, dataset: Dataset) -> None:
    saved = sittings.save(request.user, dataset)
    if saved.version:
        message = ngettext(
            "%(count)s label is saved in version %(number)s.",
            "%(count)s labels are saved in version %(number)s.",
            saved.labelled,
        )
        messages.success(request, message % {"count": f"{saved.labelled:,}", "number": saved.version.number})
    if saved.overtaken:
        message = ngettext(
            "Someone else had labelled or changed %(count)s item meanwhile, so it was left as it is.",
            "Someone else had labelled or changed %(count)s items meanwhile, so they were left as they are.",
            saved.overtaken,
        )
        messages.warning(request, message % {"count": f"{saved.overtaken:,}"})


@require_POST
def save(request: Request, dataset_id: int) -> HttpResponse:
    dataset = _fetch_reviewable(request, dataset_id)
    save_and_tell(request, dataset)
    return redirect("dataset-train", dataset.pk) if "train" in request.POST else _back(request, dataset)


class TakeTracesForm(forms.Form):
    range = forms.ChoiceField(
        label=_("Time"),
        required=False,
        choices=[
            ("", _("Any")),
            ("24h", _("Last 24 hours")),
            ("7d", _("Last 7 days")),
            ("30d", _("Last 30 days")),
        ],
    )
    action = forms.ChoiceField(
        label=_("Action"), required=False, choices=[("", _("Any")), *(key[:2] for key in _KEYS)]
    )
    most = forms.IntegerField(
        label=_("At most"),
        min_value=1,
        max_value=traces.MOST_TRACES,
        initial=1000,
        help_text=_("The newest are taken."),
    )
    replace_identifiers = forms.BooleanField(
        label=_("Replace identifiers and secrets with made-up ones"),
        required=False,
        initial=True,
        help_text=_("For real logs, since every member can read a dataset. Most people's names stay."),
    )


@require_http_methods(["GET", "POST"])
def take_traces(request: Request, dataset_id: int) -> HttpResponse:
    dataset = fetch_dataset(request, dataset_id, kind=Dataset.Kind.GUARDIAN)
    require(request, Role.DEVELOPER)
    form = TakeTracesForm(posted(request))
    if form.is_valid():
        with errors_on(form):
            given = form.cleaned_data
            chosen = LiveTraceFilter(range=given.pop("range"), action=given.pop("action"))
            taken = traces.take_traces(request.membership, dataset, chosen, **given)
            if not taken.read:
                raise InputError(
                    gettext(
                        "No such trace has stored text. An admin can turn that on in the Live tab's settings."
                    )
                )
            message = gettext("Traces read: %(read)s. New items: %(added)s. Unusable: %(unusable)s.")
            messages.success(request, message % taken._asdict())
            may_label = may_change_items(request.membership, dataset)
            return redirect("dataset-review" if may_label else "dataset", dataset.pk)
    return dataset_page(request, "take_traces", version_of(dataset), {"form": form}, status_of(form))
