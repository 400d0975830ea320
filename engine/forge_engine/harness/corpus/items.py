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

_LEAD_CHARS = 50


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

    def excerpt(self) -> str:
        """The user's first and last words, then the last text, since conversations often end alike."""
        said = [part for part in self.parts() if part.content]
        asked = [part.content for part in said if part.role == "user" and part.kind == "text"]
        *lead, last = dict.fromkeys([*asked[:1], *asked[-1:], said[-1].content if said else ""])
        return " … ".join([*(text[:_LEAD_CHARS] for text in lead), last])

    def is_waived(self, today: date) -> bool:
        return bool(self.waiver) and (self.waiver_until is None or today <= self.waiver_until)


class Skipped(Struct, gc=False):
    """`reason` never quotes the row's text."""

    line: int
    reason: str
    id: str | None = None
    #: For a whole sheet that was not read, its `SheetSummary.place`.
    sheet: str | UnsetType = UNSET
