"""Adds, changes and removes items. Each call makes at most one version of the dataset.

`seen` is the version that the editor was looking at. An item that has changed since is not overwritten.
"""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any, NamedTuple

import msgspec
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from experiments.models import Dataset, DatasetItem, DatasetVersion
from forge.web.errors import Conflict
from forge_engine.errors import InputError
from forge_engine.harness.corpus.identity import content_id, is_held_out
from forge_engine.harness.corpus.items import UNREVIEWED, Item, Label, Labeller
from forge_engine.harness.corpus.rows import item_from
from forge_engine.sample import UNSTORABLE, Sample, stage_problem

from . import items, notes, oversight
from .services import next_version, stages_of, stand_ins, usual_stage, version_of
from .versions import retrying_if_busy

_KEYS_AT_ONCE = 10_000


def find(version: DatasetVersion | None, key: str, start: int = 0) -> DatasetItem | None:
    """Ids have no index, so it reads on from the position `start` until it meets the item."""
    if version is None or UNSTORABLE.search(key):
        return None
    return version.items().filter(key=key, position__gte=start).first()


def with_content(rows: QuerySet[DatasetItem], sample: Sample) -> Iterator[DatasetItem]:
    """An item that names no stage also matches a sample of the stage that it is checked at."""
    name = content_id(sample)
    alike = rows.filter(Q(stage=sample.stage) | Q(stage=None), text=sample.text or None)
    for row in alike.iterator(chunk_size=100):
        item = items.as_item(row)
        if sample.stage and not item.stage:
            item = msgspec.structs.replace(item, stage=usual_stage(row.dataset))
        if content_id(item) == name:
            yield row


def find_same(version: DatasetVersion, sample: Sample, key: str = "") -> DatasetItem | None:
    """An item with this content; of several, the one whose id is `key`."""
    return max(with_content(version.items(), sample), key=lambda row: row.key == key, default=None)


def successor(dataset: Dataset, row: DatasetItem | None) -> DatasetItem | None:
    """The latest version's item with the content of `row`, whatever its id is now."""
    if row is None or row.removed is None or row.removed > dataset.latest:
        return row
    latest, item = version_of(dataset), items.as_item(row)
    # An edited item keeps its place, which spares a search of the whole dataset.
    in_place = with_content(latest.items().filter(position=row.position, key=row.key), item)
    return next(in_place, None) or find_same(latest, item, row.key)


def _checked(dataset: Dataset, values: Mapping[str, Any]) -> Item:
    item = item_from(values)
    if dataset.guardian and (problem := stage_problem(item, *stages_of(dataset))):
        raise InputError(problem)
    return item


def _labelled(item: Item, label: Label, by: Labeller | None) -> Item:
    return msgspec.structs.replace(
        item, expected_action=label, labelled_by=None if label == UNREVIEWED else by
    )


def _require_free(version: DatasetVersion | None, key: str) -> None:
    if find(version, key):
        raise Conflict(_("The dataset already has an item with this id."))


def _gone() -> Conflict:
    return Conflict(_("The dataset's latest version no longer has this item."))


def _current(dataset: Dataset, key: str, seen: int | None) -> DatasetItem:
    row = find(version_of(dataset), key)
    if row is None:
        raise _gone()
    if seen is not None and row.added > seen:
        message = _(
            "Someone changed this item in version %(number)s, after you opened it. Nothing was saved."
        )
        raise Conflict(message % {"number": row.added})
    return row


def add_item(*, actor: User, dataset: Dataset, values: Mapping[str, Any], note: str = "") -> DatasetItem:
    """An item without an id is given one. An unsaved dataset is created."""

    def write() -> DatasetItem:
        base = version_of(dataset) if dataset.pk else None
        end = base.end if base else 0
        free = (key for number in count(end + 1) if not find(base, key := f"item-{number}"))
        given = values.get("id") not in (None, "")
        item = _checked(dataset, values if given else {**values, "id": next(free)})
        if given:
            _require_free(base, item.id)
        summary = note or notes.automatic("added_one", id=item.id)
        with next_version(dataset, author=actor, note=summary) as writer:
            writer.append([_labelled(item, item.expected_action, item.labelled_by or "person")])
        return writer.version.items().get(position=end)

    return retrying_if_busy(dataset, write)


def add_sample(*, actor: User, dataset: Dataset, values: Mapping[str, Any]) -> DatasetItem:
    """A sample that the dataset already has is relabelled, and keeps whatever `values` leaves empty.

    Any other gets made-up identifiers, if the dataset is set to.
    """
    sample = _checked(dataset, {**values, "id": "-"})
    latest = version_of(dataset) if dataset.pk else None
    row = find_same(latest, sample) if latest else None
    if dataset.replace_identifiers and not row:
        sample = stand_ins(dataset).rewrite(sample)
        values = {name: value for name, value in msgspec.to_builtins(sample).items() if name in values}
        row = find_same(latest, sample) if latest else None
    if row:
        given = {name: value for name, value in values.items() if value and name != "stage"}
        if not sample.is_reviewed:
            del given["expected_action"]
        return edit_item(actor=actor, dataset=dataset, key=row.key, changes=given)
    key = content_id(sample)
    return add_item(actor=actor, dataset=dataset, values={**values, "id": None if find(latest, key) else key})


def edit_item(
    *,
    actor: User,
    dataset: Dataset,
    key: str,
    changes: Mapping[str, Any],
    seen: int | None = None,
    note: str = "",
) -> DatasetItem:
    """Fields that `changes` lacks are kept. An edit that changes nothing makes no version."""

    def write() -> DatasetItem:
        row = _current(dataset, key, seen)
        old = items.as_item(row)
        item = _checked(dataset, {**msgspec.to_builtins(old), **changes})
        if item.expected_action != old.expected_action:
            item = _labelled(
                item, item.expected_action, item.labelled_by if changes.get("labelled_by") else "person"
            )
        if "split" in changes and not item.split and is_held_out(item, dataset.holdout):
            item.split = "holdout"
        if items.columns_of(item) == items.columns_of(old):
            return row
        if item.id != key:
            _require_free(version_of(dataset), item.id)
        with next_version(dataset, author=actor, note=note or _summary(old, item)) as writer:
            writer.change([(items.as_row(row), item)])
        return writer.version.items().get(position=row.position)

    return retrying_if_busy(dataset, write)


def _summary(old: Item, new: Item) -> notes.VersionNote:
    if items.columns_of(_labelled(old, new.expected_action, new.labelled_by)) != items.columns_of(new):
        return notes.automatic("edited_one", id=new.id)
    return notes.automatic("relabelled_one", id=new.id, old=old.expected_action, new=new.expected_action)


class Relabelling(NamedTuple):
    #: The new version, or None if no label changed.
    version: DatasetVersion | None
    changed: int
    #: Ids that were left alone: their item is gone, or someone changed it after `seen`.
    stale: list[str]


def relabel_many(
    *,
    actor: User,
    dataset: Dataset,
    labels: Mapping[str, Label],
    by: Labeller = "person",
    seen: int | None = None,
    note: notes.VersionNote = "",
) -> Relabelling:
    """Gives each id its label, in one version. A model's label never replaces a person's."""

    def write() -> Relabelling:
        base, keys = version_of(dataset), [key for key in labels if not UNSTORABLE.search(key)]
        wanted: dict[int, Label] = {}
        stale = dict.fromkeys(labels)
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            rows = base.items().filter(key__in=keys[start : start + _KEYS_AT_ONCE])
            for key, position, label, added in rows.values_list("key", "position", "expected", "added"):
                if seen is None or added <= seen or label == labels[key]:
                    wanted[position] = labels[key]
                    del stale[key]

        def edits() -> Iterator[list[items.Edit]]:
            for batch in items.at_positions(base, wanted):
                allowed = (row for row in batch.rows() if by == "person" or row.item.labelled_by != "person")
                pairs = ((row, _labelled(row.item, wanted[row.position], by)) for row in allowed)
                yield [(row, item) for row, item in pairs if item != row.item]

        if not any(edits()):
            return Relabelling(None, 0, list(stale))
        with next_version(dataset, author=actor) as writer:
            for batch in edits():
                writer.change(batch)
            notes.write(writer.version, note or writer.changes.note())
        return Relabelling(writer.version, writer.changes.relabelled.count, list(stale))

    return retrying_if_busy(dataset, write)


def relabel(*, actor: User, seen: DatasetVersion, key: str, label: Label) -> DatasetItem:
    """Relabels the sample that `key` named in the version `seen`, whatever has moved since."""
    was = find(seen, key)
    row = successor(seen.dataset, was)
    if was is None or row is None:
        raise _gone()
    # Only another label that was given meanwhile stands in the way.
    clash = row.expected not in (was.expected, label)
    dataset = seen.dataset
    _current(dataset, row.key, seen.number if clash else None)
    note = notes.automatic("relabelled_one", id=row.key, old=row.expected, new=label)
    if relabel_many(
        actor=actor, dataset=dataset, labels={row.key: label}, seen=dataset.latest, note=note
    ).stale:
        raise Conflict(_("Someone else is changing this dataset. Try again when they have finished."))
    return _current(dataset, row.key, None)


def remove_item(*, actor: User, dataset: Dataset, key: str, seen: int | None = None) -> DatasetVersion:
    def write() -> DatasetVersion:
        row = _current(dataset, key, seen)
        with next_version(dataset, author=actor, note=notes.automatic("removed_one", id=key)) as writer:
            writer.remove([items.as_row(row)])
        return writer.version

    return retrying_if_busy(dataset, write)


def restore_item(*, actor: User, dataset: Dataset, position: int) -> DatasetItem:
    """Puts a removed item back in its place, as it last was. One that is already there stays as it is."""

    def write() -> DatasetItem:
        rows = DatasetItem.objects.filter(dataset=dataset, position=position, added__lte=dataset.latest)
        if (row := rows.order_by("added").last()) is None:
            raise _gone()
        if row.removed is None or row.removed > dataset.latest:
            return row
        _require_free(version_of(dataset), row.key)
        with next_version(dataset, author=actor, note=notes.automatic("restored_one", id=row.key)) as writer:
            writer.restore(items.as_row(row))
        return writer.version.items().get(position=position)

    return retrying_if_busy(dataset, write)


def accept_skipped(*, actor: User, dataset: Dataset, seen: int | None = None) -> DatasetVersion:
    """Makes a version with the same items and no skipped rows, unless the latest has none."""

    def write() -> DatasetVersion:
        base, shown = version_of(dataset), version_of(dataset, seen)
        if not base.skipped:
            return base
        if (base.skipped, base.skipped_rows) != (shown.skipped, shown.skipped_rows):
            raise Conflict(_("The skipped rows have changed since you opened them. Reload and look again."))
        note = notes.automatic("left_out", count=f"{base.skipped:,}")
        with next_version(dataset, author=actor, note=note) as writer, transaction.atomic():
            writer.forget_skipped()
            writer.finish()
            oversight.record_left_out(actor, writer.version, base.skipped)
        return writer.version

    return retrying_if_busy(dataset, write)
