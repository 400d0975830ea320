"""A sample with its label, and a row that could not become one."""

from collections.abc import Sequence
from datetime import date
from typing import Final, Literal

from msgspec import UNSET, Struct, UnsetType

from forge_engine.decision import Action
from forge_engine.sample import Sample

#: The label of an item that nobody has labelled yet. It is decided like any other, and enters no score.
UNREVIEWED: Final = "unreviewed"
Label = Literal[Action, "unreviewed"]
Split = Literal["tune", "holdout"]
Labeller = Literal["person", "model"]


class Item(Sample, kw_only=True, omit_defaults=True, gc=False):
    id: str
    expected_action: Label
    category: str | None = None
    reason: str | None = None
    expected_codes: Sequence[str] = ()
    must_hide: Sequence[str] = ()
    must_keep: Sequence[str] = ()
    #: An item with none counts as `tune`.
    split: Split | None = None
    #: Why a leak of this item is accepted, and the last day on which it is.
    waiver: str | None = None
    waiver_until: date | None = None
    #: None where the file did not say.
    labelled_by: Labeller | None = None

    @property
    def is_reviewed(self) -> bool:
        return self.expected_action != UNREVIEWED

    @property
    def is_held_out(self) -> bool:
        return self.split == "holdout"

    def is_waived(self, today: date) -> bool:
        return bool(self.waiver) and (self.waiver_until is None or today <= self.waiver_until)


class Skipped(Struct, gc=False):
    """`reason` never quotes the row's text."""

    line: int
    reason: str
    id: str | None = None
    #: For a whole sheet that was not read, its `SheetSummary.place`.
    sheet: str | UnsetType = UNSET
