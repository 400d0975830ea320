"""One dataset: its items, versions, settings, export and deletion."""

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_http_methods

from experiments.datasets import browsing, exports, items, notes
from experiments.datasets import services as datasets
from experiments.datasets.access import fetch_dataset, fetch_editable
from experiments.models import Dataset
from forge.web.forms import errors_on, posted, status_of
from forge.web.http import Request, confirm
from forge.web.paging import PAGE_SIZE, page_of
from forge_engine.decision import ACTIONS

from .common import chosen_version, dataset_page, list_url, number_in
from .forms import DatasetSettingsForm


@require_GET
def show(request: Request, dataset_id: int) -> HttpResponse:
    version = chosen_version(request, fetch_dataset(request, dataset_id))
    filters = {name: request.GET.get(name, "")[:1000].strip() for name in ("label", "category", "q", "only")}
    chosen = browsing.Selection(version, **filters)
    stretch = chosen.stretch(
        PAGE_SIZE, start=number_in(request.GET, "start") or 0, before=number_in(request.GET, "before")
    )
    context = {
        "chosen": chosen,
        "filtered": any(filters.values()),
        "stretch": stretch,
        "rows": [(row.position, items.as_item(row)) for row in stretch.rows],
        "labels": [(action, version.labels.get(action, 0)) for action in ACTIONS]
        + ([("unreviewed", version.unreviewed)] if version.unreviewed else []),
        "removed": number_in(request.GET, "removed"),
        "categories": browsing.categories_of(version),
    }
    return dataset_page(request, "items", version, context)


@require_GET
def versions(request: Request, dataset_id: int) -> HttpResponse:
    dataset = fetch_dataset(request, dataset_id)
    page = page_of(request, browsing.history(dataset))
    context = {"page": page, "rows": [(version, notes.read(version)) for version in page.rows]}
    return dataset_page(request, "versions", datasets.version_of(dataset), context)


@require_GET
def export(request: Request, dataset_id: int) -> HttpResponseBase:
    version = chosen_version(request, fetch_dataset(request, dataset_id))
    return exports.version_file(version, request.GET.get("format", "jsonl"))


@require_http_methods(["GET", "POST"])
def settings(request: Request, dataset_id: int) -> HttpResponse:
    dataset = fetch_editable(request, dataset_id)
    form = DatasetSettingsForm(dataset, request.membership, posted(request))
    if form.is_valid():
        with errors_on(form):
            datasets.change_settings(membership=request.membership, dataset=dataset, changes=form.changes)
            messages.success(request, _("The settings were saved."))
            return redirect(dataset)
    context = {"form": form, "may_delete": datasets.may_delete(request.membership, dataset)}
    return dataset_page(request, "settings", datasets.version_of(dataset), context, status_of(form))


def _consequence(dataset: Dataset) -> str:
    held = datasets.holdings(1, datasets.runs_on(dataset))
    counts = {
        "items": datasets.version_of(dataset).total,
        "versions": dataset.latest,
        "runs": held.experiments,
        "results": held.results,
    }
    if dataset.kind == Dataset.Kind.GUARDIAN:
        message = _(
            "This cannot be undone. Deleted with it: items: %(items)s; versions: %(versions)s; "
            "runs: %(runs)s; results: %(results)s."
        )
    elif held.experiments:
        message = _(
            "The dataset leaves every list, and its name becomes free. Its items are kept for the runs "
            "that used it, which do not change. Items: %(items)s; runs: %(runs)s."
        )
    else:
        message = _("This cannot be undone. Deleted with it: items: %(items)s; versions: %(versions)s.")
    return message % {name: f"{count:,}" for name, count in counts.items()}


@require_http_methods(["GET", "POST"])
def delete(request: Request, dataset_id: int) -> HttpResponse:
    dataset = fetch_dataset(request, dataset_id)
    datasets.require_delete(request.membership, dataset)
    if request.method == "POST":
        datasets.delete_dataset(actor=request.user, dataset=dataset)
        messages.success(request, _("%(name)s was deleted.") % {"name": dataset.name})
        return redirect(list_url(dataset))
    return confirm(
        request,
        title=_("Delete %(name)s?") % {"name": dataset.name},
        consequence=_consequence(dataset),
        button=_("Delete"),
        back=dataset.get_absolute_url(),
    )
