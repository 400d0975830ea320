"""What the dataset routes take and give."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

import msgspec
from django.utils.translation import gettext as _
from ninja import Field, Schema
from pydantic import BaseModel, BeforeValidator

from experiments.datasets import notes
from experiments.datasets.services import SETTINGS, action_list
from experiments.importing.uploads import ImportOrder
from experiments.models import Dataset, DatasetVersion, Upload
from forge.jobs import queue
from forge.web.api import Body, Name, Note, Ratio
from forge.web.openapi import Described
from forge_engine.errors import InputError
from forge_engine.harness.corpus.items import Skipped
from forge_engine.harness.corpus.options import ReadOptions

Share = Annotated[float, Field(ge=0, lt=1, description="The share of the items to hold out.")]
#: A form sends a number that is not given as an empty string.
FormRatio = Annotated[Ratio | None, BeforeValidator(lambda value: None if value == "" else value)]
_FLOORS = "The lowest accuracy by category; `*` stands for every category."


def _decoded(name: str, text: str, kind: Any, example: str) -> Any:
    try:
        return msgspec.json.decode(text, type=kind) if text else kind()
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        message = _("%(field)s must be JSON such as %(example)s.")
        raise InputError(message % {"field": name, "example": example}) from error


class UploadFields(Schema):
    mapping: str = Field(
        "",
        description='JSON that names columns, as in `{"text": "input.question"}`. `null` turns a field off.',
    )
    labels: str = Field("", description='JSON that explains labels, as in `{"1": "block", "0": "pass"}`.')
    label_all: str = Field("", description="One label for every row, or `unreviewed` to label later.")
    sheets: str = Field("", description="A JSON list of the sheets to read. Default: all.")
    replace_identifiers: bool | None = Field(
        None,
        description="Store made-up identifiers and secrets in their place. Default: the dataset's setting.",
    )
    note: Note = ""

    def order(self, dataset: Dataset, *, add: bool = False) -> ImportOrder:
        mapping = _decoded("mapping", self.mapping, dict[str, str | int | None], '{"text": "question"}')
        reading = ReadOptions(
            mapping={field: "" if column is None else str(column) for field, column in mapping.items()},
            labels=_decoded("labels", self.labels, dict[str, str], '{"1": "block"}'),
            label_all=self.label_all or None,
            sheets=_decoded("sheets", self.sheets, list[str], '["Sheet1"]'),
        )
        replace = (
            dataset.replace_identifiers if self.replace_identifiers is None else self.replace_identifiers
        )
        return ImportOrder(reading, add, self.note, replace)


class NewVersionFields(UploadFields):
    mode: Literal["replace", "add"] = "replace"


class NewDatasetFields(UploadFields):
    name: Name
    description: Note = ""
    goal: FormRatio = None
    min_f1: FormRatio = None
    min_recall: FormRatio = None
    max_fpr: FormRatio = None
    category_floors: str = Field("", description=f"JSON. {_FLOORS}")
    stage: str = Field("", max_length=100, description="For the items that name none.")
    holdout: Share = 0
    actions: list[str] = Field([], description="Repeated, separated by commas, or a JSON list.")
    copy_of: str = Field("", description="A built-in corpus to copy, instead of a file.")
    empty: bool = Field(False, description="Start with no items, instead of a file.")

    def settings(self) -> dict[str, Any]:
        words = [word.strip("[]\"' \t\r\n") for value in self.actions for word in value.split(",")]
        kind = dict[str, Annotated[float, msgspec.Meta(ge=0, le=1)]]
        floors = _decoded("category_floors", self.category_floors, kind, '{"jailbreak": 0.9}')
        return self.model_dump(include=set(SETTINGS)) | {
            "actions": action_list(words),
            "category_floors": floors,
            "replace_identifiers": bool(self.replace_identifiers),
        }


class DatasetSettings(Body):
    """Only the fields that are given change. While a dataset is required, most are an admin's."""

    name: Name = ""
    description: Note = ""
    goal: Ratio | None = None
    min_f1: Ratio | None = None
    min_recall: Ratio | None = None
    max_fpr: Ratio | None = None
    category_floors: dict[str, Ratio] = Field({}, description=_FLOORS, max_length=1000)
    stage: str = Field("", max_length=100, description="For the items that name none.")
    holdout: Share = 0
    actions: list[str] = []
    replace_identifiers: bool = Field(False, description="For saved samples, and the default for uploads.")
    required: bool = Field(False, description="Whether pinning needs a passing run on this dataset.")


class VersionFigures(BaseModel):
    """One version of a dataset."""

    version: int
    total: int
    labels: dict[str, int]
    skipped: int
    unlabelled: int = Field(description="Rows that were read as `pass` for having no label.")
    unreviewed: int
    held_out: int
    waived: int
    note: str
    written: datetime

    @classmethod
    def of(cls, version: DatasetVersion) -> Self:
        dataset = version.dataset
        renamed = {
            "version": version.number,
            "id": dataset.pk,
            "guardrail_id": dataset.guardian_id,
            "latest_version": dataset.latest,
            "note": notes.read(version),
        }
        names = cls.model_fields.keys() - renamed.keys()
        values = {
            name: getattr(version if hasattr(DatasetVersion, name) else dataset, name) for name in names
        }
        return cls.model_validate(values | renamed)


class DatasetSummary(VersionFigures):
    """A dataset, with the figures of one version."""

    id: int
    name: str
    description: str
    guardrail_id: int | None
    goal: float | None
    min_f1: float | None
    min_recall: float | None
    max_fpr: float | None
    category_floors: dict[str, float]
    stage: str
    holdout: float
    actions: list[str]
    replace_identifiers: bool
    required: bool
    latest_version: int
    created: datetime


class DatasetDetail(DatasetSummary):
    categories: dict[str, int] | None
    skipped_rows: list[Described[Skipped]] = Field(description="The first 1,000.")


class ImportState(BaseModel):
    id: int
    status: Literal["held", "queued", "running", "complete", "error"]
    url: str
    done: int = Field(description="Items read so far.")
    bytes_read: int
    size: int
    waiting_for_worker: bool
    error: str | None
    dataset: DatasetDetail | None

    @classmethod
    def of(cls, upload: Upload) -> Self:
        version = upload.version if upload.state == Upload.State.COMPLETE else None
        return cls(
            id=upload.pk,
            status=upload.state,  # type: ignore[arg-type]
            url=f"/api/guardrail/eval/imports/{upload.pk}",
            done=upload.items_read,
            bytes_read=upload.bytes_read,
            size=upload.size,
            waiting_for_worker=upload.is_active and not queue.living_workers(),
            error=upload.error or None,
            dataset=DatasetDetail.of(version) if version else None,
        )
