"""Creates a dataset or its next version: the upload, its preview and mapping, and the import's progress."""

from contextlib import suppress
from copy import copy
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST

from experiments.datasets import services as datasets
from experiments.datasets.access import fetch_editable, fetch_upload
from experiments.datasets.views.common import ITEM_LABELS, fetch_owner, list_url
from experiments.datasets.views.forms import BlankForm, UploadForm, VersionForm
from experiments.models import Dataset, DatasetVersion, Upload
from forge.jobs import queue
from forge.web.forms import errors_on, posted, status_of
from forge.web.http import Request, go, is_htmx
from forge_engine.errors import InputError
from forge_engine.harness.corpus.options import NeedsOptions, ReadOptions

from . import services as imports
from . import uploads
from .preview import cause_of, preview_of
from .questions import answers_in, questions_on


def _announce(request: Request, filename: str, version: DatasetVersion) -> HttpResponse:
    message = _("%(file)s was imported as version %(number)s.")
    messages.success(request, message % {"file": filename, "number": version.number})
    return go(request, version.dataset)


def receive(request: Request, dataset: Dataset, given: dict[str, Any]) -> HttpResponse:
    """Imports a form's file, or leads to its preview: on request, or if the file raises questions."""
    file, at_once = given["file"], "preview" not in request.POST
    order = uploads.ImportOrder(
        reading=ReadOptions(label_all=given["label_all"] or None),
        add=given.get("mode") == "add",
        note=given.get("note", ""),
        replace_identifiers=given["replace_identifiers"],
    )
    small = uploads.is_small(file, replaces_identifiers=order.replace_identifiers)
    if at_once and small:
        with suppress(NeedsOptions):
            # A failed import leaves the id of the row that it undid on an unsaved dataset.
            version = imports.import_now(
                actor=request.user, dataset=copy(dataset), file=file, order=order, may_ask=True
            )
            return _announce(request, file.name, version)
    upload = uploads.hold(actor=request.user, dataset=dataset, file=file, order=order)
    if at_once and not small:
        preview = preview_of(upload)
        if not (preview.error or preview.summary.raises_questions):
            imports.enqueue(upload)
    return go(request, upload)


def _form_page(request: Request, form: forms.Form, dataset: Dataset) -> HttpResponse:
    back = dataset.get_absolute_url() if dataset.pk else list_url(dataset)
    context = {"form": form, "dataset": dataset, "guardian": dataset.guardian, "back": back}
    return render(request, "experiments/datasets/new.html", context, status=status_of(form))


@require_http_methods(["GET", "POST"])
def upload(request: Request, guardian_id: int | None = None, project_id: int | None = None) -> HttpResponse:
    owner = fetch_owner(request, guardian_id, project_id)
    form = UploadForm(Dataset.owned_by(owner), posted(request), request.FILES or None)
    if form.is_valid():
        with errors_on(form):
            return receive(request, Dataset.owned_by(owner, **form.settings()), form.cleaned_data)
    return _form_page(request, form, Dataset.owned_by(owner))


@require_http_methods(["GET", "POST"])
def blank(request: Request, guardian_id: int | None = None, project_id: int | None = None) -> HttpResponse:
    owner = fetch_owner(request, guardian_id, project_id)
    initial = {"copy_of": request.GET.get("copy_of")}
    form = BlankForm(Dataset.owned_by(owner), posted(request), initial=initial)
    if form.is_valid():
        with errors_on(form):
            dataset = Dataset.owned_by(owner, **form.settings())
            datasets.create_dataset(actor=request.user, dataset=dataset, copy_of=form.cleaned_data["copy_of"])
            return redirect(dataset)
    return _form_page(request, form, Dataset.owned_by(owner))


@require_http_methods(["GET", "POST"])
def upload_version(request: Request, dataset_id: int) -> HttpResponse:
    dataset = fetch_editable(request, dataset_id)
    form = VersionForm(dataset, request.membership, posted(request), request.FILES or None)
    if form.is_valid():
        with errors_on(form):
            return receive(request, dataset, form.cleaned_data)
    return _form_page(request, form, dataset)


def _preview_page(request: Request, upload: Upload, context: dict[str, Any]) -> HttpResponse:
    """A POST carries the answers. With `refresh` it only shows what they would do."""
    if upload.replaces_identifiers and upload.author_id != request.user.pk:
        raise PermissionDenied(
            _("This file still holds its real identifiers, so only the person who uploaded it can open it.")
        )
    error = ""
    if request.method == "POST":
        reading = answers_in(request.POST)
        uploads.check_reading(reading)
        upload.reading = reading
        if "refresh" not in request.POST:
            try:
                imports.start(upload, request.user)
                return go(request, upload)
            except InputError as refusal:
                error = cause_of(refusal)
    preview = preview_of(upload)
    context |= questions_on(preview.summary, upload.reading)
    context |= {"preview": preview, "refusal": error, "labels": ITEM_LABELS}
    return render(request, "experiments/datasets/preview.html", context, status=422 if error else 200)


@require_http_methods(["GET", "POST"])
def show_import(request: Request, import_id: int) -> HttpResponse:
    """The preview while the file is held, and then the progress, which polls this address."""
    upload = fetch_upload(request, import_id)
    target = upload.target()
    context: dict[str, Any] = {
        "upload": upload,
        "dataset": target,
        "guardian": upload.guardian,
        "back": list_url(target),
    }
    if upload.state == Upload.State.HELD:
        return _preview_page(request, upload, context)
    if upload.state == Upload.State.COMPLETE and upload.version:
        return _announce(request, upload.filename, upload.version)
    context["has_workers"] = queue.living_workers()
    template = "_progress" if is_htmx(request) else "progress"
    return render(request, f"experiments/datasets/{template}.html", context)


@require_POST
def cancel_import(request: Request, import_id: int) -> HttpResponse:
    upload = fetch_upload(request, import_id)
    imports.cancel(upload)
    return go(request, upload.dataset or list_url(upload.target()))
