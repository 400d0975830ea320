"""Shows and changes one item, addressed by its position, which never changes; and accepts skipped rows."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST

from experiments.datasets import editing, items
from experiments.datasets import services as datasets
from experiments.datasets.access import fetch_dataset, fetch_editable
from experiments.models import Dataset, DatasetItem, DatasetVersion
from forge.web.errors import Conflict
from forge.web.forms import errors_on, posted, status_of
from forge.web.http import Request
from forge.web.paging import PAGE_SIZE
from forge_engine.errors import InputError

from .common import chosen_version, dataset_page, number_in
from .item_form import ItemForm


def _saved(request: Request, dataset: Dataset, position: int, before: int, query: str = "") -> HttpResponse:
    if dataset.latest > before:
        messages.success(request, _("Saved as version %(number)s.") % {"number": dataset.latest})
    start = position - position % PAGE_SIZE
    return redirect(f"{dataset.get_absolute_url()}?start={start}{query or f'#at-{position}'}")


def _seen(request: Request, dataset: Dataset) -> DatasetVersion:
    """The version that the posted page was drawn from."""
    if (number := number_in(request.POST, "version")) is None:
        raise InputError(_("This page is out of date. Reload it and try again."))
    return datasets.version_of(dataset, number)


def _save(request: Request, dataset: Dataset, row: DatasetItem, changes: dict[str, Any]) -> None:
    """Lays the user's changes over someone else's. A field that both changed is saved once that was shown."""
    current = datasets.version_of(dataset).items().filter(position=row.position).first()
    if current is None:
        raise Conflict(_("The dataset's latest version no longer has this item."))
    was, now = items.as_item(row), items.as_item(current)
    clash = any(getattr(now, name) not in (getattr(was, name), value) for name, value in changes.items())
    seen = (number_in(request.POST, "shown") or row.added) if clash else current.added
    editing.edit_item(actor=request.user, dataset=dataset, key=current.key, changes=changes, seen=seen)


def _newer(dataset: Dataset, row: DatasetItem) -> dict[str, Any]:
    current = datasets.version_of(dataset).items().filter(position=row.position).first()
    if current is None or current.pk == row.pk:
        return {}
    return {"theirs": items.as_item(current), "shown": dataset.latest}


@require_http_methods(["GET", "POST"])
def add(request: Request, dataset_id: int) -> HttpResponse:
    dataset = fetch_editable(request, dataset_id)
    form, before = ItemForm(dataset, posted(request)), dataset.latest
    if form.is_valid():
        with errors_on(form):
            row = editing.add_item(actor=request.user, dataset=dataset, values=form.changes())
            response = _saved(request, dataset, row.position, before)
            return redirect(request.path) if "another" in request.POST else response
    return dataset_page(request, "item", datasets.version_of(dataset), {"form": form}, status_of(form))


@require_http_methods(["GET", "POST"])
def show(request: Request, dataset_id: int, position: int) -> HttpResponse:
    posting = request.method == "POST"
    dataset = (fetch_editable if posting else fetch_dataset)(request, dataset_id)
    version = _seen(request, dataset) if posting else chosen_version(request, dataset)
    row = get_object_or_404(version.items(), position=position)
    item, before = items.as_item(row), dataset.latest
    form = ItemForm(dataset, posted(request), item)
    if form.is_valid():
        with errors_on(form):
            _save(request, dataset, row, form.changes())
            return _saved(request, dataset, position, before)
    context = {"form": form, "row": row, "item": item, "seen": version.number}
    if posting:
        context |= _newer(dataset, row)
        version = datasets.version_of(dataset)
    return dataset_page(request, "item", version, context, status_of(form))


@require_POST
def remove(request: Request, dataset_id: int, position: int) -> HttpResponse:
    dataset = fetch_editable(request, dataset_id)
    version, before = _seen(request, dataset), dataset.latest
    row = get_object_or_404(version.items(), position=position)
    editing.remove_item(actor=request.user, dataset=dataset, key=row.key, seen=version.number)
    return _saved(request, dataset, position, before, f"&removed={position}")


@require_POST
def restore(request: Request, dataset_id: int, position: int) -> HttpResponse:
    dataset = fetch_editable(request, dataset_id)
    before = dataset.latest
    editing.restore_item(actor=request.user, dataset=dataset, position=position)
    return _saved(request, dataset, position, before)


@require_POST
def accept_skipped(request: Request, dataset_id: int) -> HttpResponse:
    dataset = fetch_editable(request, dataset_id)
    version = editing.accept_skipped(actor=request.user, dataset=dataset, seen=_seen(request, dataset).number)
    message = _("Version %(number)s has no skipped rows. Earlier runs keep theirs, so run it again.")
    messages.success(request, message % {"number": version.number})
    return redirect(dataset)
