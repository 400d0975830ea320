"""Creates, reads, changes and deletes datasets, and lists the built-in corpora."""

from typing import Any, Literal

from django.http import HttpResponse, HttpResponseBase
from django.utils.translation import gettext as _
from ninja import File, Form, Query, Router, Status, UploadedFile

from experiments.datasets import browsing, changes, editing, exports
from experiments.datasets import services as datasets
from experiments.datasets.access import fetch_dataset, fetch_editable, fetch_upload
from experiments.importing import services as imports
from experiments.importing import uploads
from experiments.models import Dataset
from forge.projects.access import fetch, workspace
from forge.projects.models import Project
from forge.web.api import Listing, Window, listing
from forge.web.http import Request
from forge.web.openapi import Described
from forge_engine.errors import InputError, unknown_name
from forge_engine.harness.corpus import catalog
from guardrails.models import Guardian

from . import schemas
from .both_kinds import both
from .schemas import DatasetDetail, ImportState, UploadFields

router = Router(tags=["corpora"])
_IMPORTED = {201: DatasetDetail, 202: ImportState}
_FILE = {"schema": {"type": "string"}}
_DOWNLOAD = {"responses": {200: {"content": {"application/x-ndjson": _FILE, "text/csv": _FILE}}}}


def _owner(request: Request, guardian_id: int | None) -> Guardian | Project:
    return workspace(request) if guardian_id is None else fetch(request, Guardian, pk=guardian_id)


def _refuse_unknown_fields(request: Request, form: UploadFields) -> None:
    """Ignoring a misspelt `goal` would turn a gate off, and a misspelt `mode` would replace every item."""
    known = [*type(form).model_fields, "file"]
    for name in request.POST.keys() - known:
        raise InputError(_("The field %(problem)s") % {"problem": unknown_name(name, known)})


def _import(
    request: Request, response: HttpResponse, dataset: Dataset, file: UploadedFile, order: uploads.ImportOrder
) -> Status[DatasetDetail | ImportState]:
    if "respond-async" in request.headers.get("Prefer", "").lower():
        upload = uploads.hold(actor=request.user, dataset=dataset, file=file, order=order)
        imports.enqueue(upload)
        state = ImportState.of(upload)
        response["Location"], response["Preference-Applied"] = state.url, "respond-async"
        return Status(202, state)
    version = imports.import_now(actor=request.user, dataset=dataset, file=file, order=order)
    return Status(201, DatasetDetail.of(version))


@both(router, "GET", "", response=Listing[schemas.DatasetSummary])
def list_all(request: Request, guardian_id: int | None, window: Query[Window]) -> dict[str, Any]:
    _owner(request, guardian_id)
    rows = browsing.latest_versions(project=request.membership.project_id, guardian=guardian_id)
    return listing(rows.defer("skipped_rows", "categories"), window, schemas.DatasetSummary.of)


@both(router, "POST", "", response=_IMPORTED)
def create(
    request: Request,
    guardian_id: int | None,
    response: HttpResponse,
    form: Form[schemas.NewDatasetFields],
    file: File[UploadedFile | None] = None,
) -> Status[DatasetDetail | ImportState]:
    """Answers when the file is stored; with `Prefer: respond-async`, at once, with an import to poll."""
    owner = _owner(request, guardian_id)
    datasets.require_edit(request.membership, Dataset.owned_by(owner))
    _refuse_unknown_fields(request, form)
    dataset = Dataset.owned_by(owner, **form.settings())
    if (file is not None) + bool(form.copy_of) + form.empty != 1:
        raise InputError(_("Give one of file, copy_of and empty."))
    if file is not None:
        return _import(request, response, dataset, file, form.order(dataset))
    version = datasets.create_dataset(actor=request.user, dataset=dataset, copy_of=form.copy_of)
    return Status(201, DatasetDetail.of(version))


@both(router, "GET", "/{int:dataset_id}", response=DatasetDetail)
def read(
    request: Request, guardian_id: int | None, dataset_id: int, version: int | None = None
) -> DatasetDetail:
    return DatasetDetail.of(
        datasets.version_of(fetch_dataset(request, dataset_id, guardian=guardian_id), version)
    )


@both(router, "PATCH", "/{int:dataset_id}", response=DatasetDetail)
def change(
    request: Request, guardian_id: int | None, dataset_id: int, body: schemas.DatasetSettings
) -> DatasetDetail:
    dataset = fetch_editable(request, dataset_id, guardian=guardian_id)
    given = body.model_dump(exclude_unset=True)
    if "actions" in given:
        given["actions"] = datasets.action_list(body.actions)
    dataset = datasets.change_settings(membership=request.membership, dataset=dataset, changes=given)
    return DatasetDetail.of(datasets.version_of(dataset))


@both(router, "DELETE", "/{int:dataset_id}", response={204: None})
def delete(request: Request, guardian_id: int | None, dataset_id: int) -> Status[None]:
    """A Guardian's dataset takes its runs with it. The runs of a shared one stay."""
    dataset = fetch_dataset(request, dataset_id, guardian=guardian_id)
    datasets.require_delete(request.membership, dataset)
    datasets.delete_dataset(actor=request.user, dataset=dataset)
    return Status(204, None)


@both(router, "GET", "/{int:dataset_id}/versions", response=Listing[schemas.VersionFigures])
def list_versions(
    request: Request, guardian_id: int | None, dataset_id: int, window: Query[Window]
) -> dict[str, Any]:
    """Newest first."""
    dataset = fetch_dataset(request, dataset_id, guardian=guardian_id)
    return listing(browsing.history(dataset), window, schemas.VersionFigures.of)


@both(router, "GET", "/{int:dataset_id}/changes", response=Described[changes.DatasetChanges])
def list_changes(
    request: Request, guardian_id: int | None, dataset_id: int, since: int, version: int | None = None
) -> changes.DatasetChanges:
    """What differs between the version `since` and a later one, by default the latest."""
    dataset = fetch_dataset(request, dataset_id, guardian=guardian_id)
    old, new = datasets.version_of(dataset, since), datasets.version_of(dataset, version)
    if old.number > new.number:
        raise InputError(_("since must not be later than version."))
    return changes.between(old, new)


@both(router, "POST", "/{int:dataset_id}/versions", response=_IMPORTED)
def upload_version(
    request: Request,
    guardian_id: int | None,
    dataset_id: int,
    response: HttpResponse,
    form: Form[schemas.NewVersionFields],
    file: File[UploadedFile],
) -> Status[DatasetDetail | ImportState]:
    """The file's items replace the latest version's, or are added to them."""
    dataset = fetch_editable(request, dataset_id, guardian=guardian_id)
    _refuse_unknown_fields(request, form)
    return _import(request, response, dataset, file, form.order(dataset, add=form.mode == "add"))


@both(router, "DELETE", "/{int:dataset_id}/skipped", response=DatasetDetail)
def accept_skipped(
    request: Request, guardian_id: int | None, dataset_id: int, version: int | None = None
) -> DatasetDetail:
    """Accepts the skipped rows as left out. With `version`, refused (409) if they have changed since."""
    dataset = fetch_editable(request, dataset_id, guardian=guardian_id)
    return DatasetDetail.of(editing.accept_skipped(actor=request.user, dataset=dataset, seen=version))


@both(router, "GET", "/{int:dataset_id}/export", openapi_extra=_DOWNLOAD)
def export(
    request: Request,
    guardian_id: int | None,
    dataset_id: int,
    version: int | None = None,
    format: Literal["jsonl", "csv"] = "jsonl",
) -> HttpResponseBase:
    """Every item of a version, streamed."""
    dataset = fetch_dataset(request, dataset_id, guardian=guardian_id)
    return exports.version_file(datasets.version_of(dataset, version), format)


@router.get("/guardrail/eval/imports/{int:import_id}", response=ImportState)
def read_import(request: Request, import_id: int) -> ImportState:
    """Kept for two hours after it ends."""
    return ImportState.of(fetch_upload(request, import_id))


@router.delete("/guardrail/eval/imports/{int:import_id}", response={204: None})
def cancel_import(request: Request, import_id: int) -> Status[None]:
    imports.cancel(fetch_upload(request, import_id))
    return Status(204, None)


@router.get("/guardrail/eval/catalog", response=Listing[Described[catalog.BuiltInCorpus]])
def list_built_in(request: Request, window: Query[Window]) -> dict[str, Any]:
    """The built-in corpora, which a run names with `corpus_name`."""
    entries = list(catalog.entries().values())
    chosen = entries[window.offset : window.offset + window.limit]
    return {"items": chosen, "count": len(entries)}
