"""What changed between two versions of a dataset."""

from collections.abc import Sequence
from typing import Literal

from django.db.models import QuerySet
from msgspec import Struct, field, structs

from experiments.models import DatasetItem, DatasetVersion
from forge_engine.harness.corpus.items import Item

from . import items, notes

ChangeKind = Literal["added", "removed", "relabelled", "edited", "waived", "moved"]

_MOST_IDS = 20
#: The fields whose change has a name of its own. A change of any other is `edited`.
_KINDS: dict[str, ChangeKind] = {
    "expected_action": "relabelled",
    "labelled_by": "relabelled",
    "waiver": "waived",
    "waiver_until": "waived",
    "split": "moved",
}


class ChangedItems(Struct):
    count: int = 0
    #: The first 20.
    ids: list[str] = []

    def add(self, ids: Sequence[str]) -> None:
        self.count += len(ids)
        self.ids += ids[: _MOST_IDS - len(self.ids)]


class DatasetChanges(Struct):
    """An item counts under each way in which it changed."""

    added: ChangedItems = field(default_factory=ChangedItems)
    removed: ChangedItems = field(default_factory=ChangedItems)
    relabelled: ChangedItems = field(default_factory=ChangedItems)
    edited: ChangedItems = field(default_factory=ChangedItems)
    waived: ChangedItems = field(default_factory=ChangedItems)
    moved: ChangedItems = field(default_factory=ChangedItems)

    def __bool__(self) -> bool:
        return bool(self.groups())

    def groups(self) -> dict[str, ChangedItems]:
        """Those that are not empty."""
        return {kind: group for kind, group in structs.asdict(self).items() if group.count}

    def note(self) -> list[notes.NoteSentence]:
        return [{"kind": kind, "count": f"{group.count:,}"} for kind, group in self.groups().items()]

    def sentences(self) -> list[str]:
        return [notes.worded(sentence) for sentence in self.note()]

    def add_new(self, new: Sequence[Item]) -> None:
        self.added.add([item.id for item in new])
        self.waived.add([item.id for item in new if item.waiver])

    def add_edit(self, old: Item, new: Item) -> None:
        pairs = zip(old.__struct_fields__, structs.astuple(old), structs.astuple(new), strict=True)
        for kind in {
            _KINDS.get(name, "edited") for name, was, now in pairs if (was or None) != (now or None)
        }:
            getattr(self, kind).add([new.id])


def _by_position(rows: QuerySet[DatasetItem], start: int, end: int) -> dict[int, Item]:
    stored = items.read(rows.filter(position__gte=start, position__lt=end))
    return dict(zip(stored.positions, stored.items, strict=True))


def between(old: DatasetVersion, new: DatasetVersion) -> DatasetChanges:
    """`old` is the earlier of two versions of one dataset. What was changed and changed back is no change."""
    changes = DatasetChanges()
    gone = old.items().filter(removed__lte=new.number)
    come = new.items().filter(added__gt=old.number)
    start = 0 if old.number < new.number else new.end
    while start < new.end:
        end = min(items.bounded_end(version, start, start + items.BATCH_ITEMS) for version in (old, new))
        before, after = _by_position(gone, start, end), _by_position(come, start, end)
        changes.removed.add([item.id for position, item in before.items() if position not in after])
        changes.add_new([item for position, item in after.items() if position not in before])
        for position in sorted(before.keys() & after.keys()):
            changes.add_edit(before[position], after[position])
        start = end
    return changes
