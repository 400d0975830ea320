"""Writes a dataset's next version.

A version is written in many short transactions, so that an import never holds the database, and becomes
readable in the last one. The unfinished version's row is also the lock against a second writer.
"""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cached_property
from typing import TypeVar

import msgspec
from django.contrib.auth.models import User
from django.db import Error, IntegrityError, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from experiments.models import Dataset, DatasetItem, DatasetVersion
from forge.web.bulk import insert_rows
from forge.web.errors import Conflict
from forge_engine.harness.corpus.identity import is_held_out
from forge_engine.harness.corpus.items import Item
from forge_engine.harness.corpus.limits import MAX_ITEMS, too_many

from . import items as stored
from . import notes, oversight
from .changes import DatasetChanges
from .matching import Matcher

T = TypeVar("T")
#: Told how many items have been read so far.
Progress = Callable[[int], None]

_ABANDONED_AFTER = timedelta(minutes=2)
_MOST_CATEGORIES = 200
_RETRY_SECONDS = 3


class Busy(Conflict):
    """Another writer has taken the next version's number."""


def _lock(dataset_id: int) -> bool:
    """Every write takes this first, as a deletion does, so that the two never overlap."""
    return Dataset.objects.select_for_update(no_key=True).filter(pk=dataset_id).exists()


#: What a version takes over from the one before it.
_CARRIED = ("end", "chars", "longest", "held_out", "waived", "skipped", "skipped_rows", "unlabelled")


class VersionWriter:
    """Starts as a copy of the latest version. Set any other field of `version` before the block ends.

    Every change of items passes through here, so this is where a required dataset is guarded.
    """

    def __init__(self, version: DatasetVersion, base: DatasetVersion | None) -> None:
        self.version = version
        self.base = base
        self.changes = DatasetChanges()
        self.finished = False
        #: Once a version has had its identifiers replaced, that is the dataset's default.
        self.replaced_identifiers = False
        self._labels: Counter[str] = Counter(base.labels if base else {})
        known = base.categories if base else {}
        self._categories: Counter[str] | None = None if known is None else Counter(known)
        self._uploaded = False
        self._only_adds = True
        version.longest = 0
        for name in _CARRIED if base else ():
            setattr(version, name, getattr(base, name))

    @cached_property
    def _by_admin(self) -> bool:
        return oversight.is_admin(self.version.author, self.version.dataset)

    @contextmanager
    def _step(self) -> Iterator[None]:
        with transaction.atomic():
            _lock(self.version.dataset_id)
            if not DatasetVersion.objects.filter(pk=self.version.pk).update(written=Now()):
                raise Conflict(_("The dataset was deleted while it was being written."))
            # Asked at every step, since the dataset may become required during a long import.
            required = Dataset.objects.filter(pk=self.version.dataset_id, required=True)
            if not self._only_adds and not self._by_admin and required.exists():
                raise oversight.needs_admin()
            yield

    def _count(self, items: Sequence[Item], sign: int) -> None:
        change = Counter.update if sign > 0 else Counter.subtract
        change(self._labels, [item.expected_action for item in items])
        self.version.chars += sign * sum(map(Item.size, items))
        self.version.held_out += sign * [item.split for item in items].count("holdout")
        self.version.waived += sign * sum(1 for item in items if item.waiver)
        if self._categories is not None:
            change(self._categories, [item.category for item in items if item.category])
            if len(self._categories) > 2 * _MOST_CATEGORIES:
                self._categories = None

    def _put(self, positions: Iterable[int], items: Sequence[Item]) -> None:
        head = (self.version.dataset_id, self.version.number)
        values = list(map(stored.columns_of, items))
        rows = [(*head, at, *columns) for at, columns in zip(positions, values, strict=True)]
        self._count(items, 1)
        if self.version.longest is not None:
            self.version.longest = max([self.version.longest, *map(stored.length_of, values)])
        with self._step():
            insert_rows(DatasetItem, ("dataset_id", "added", "position", *stored.COLUMNS), rows)

    def _take_out(self, rows: Sequence[stored.StoredRow]) -> None:
        self._only_adds = False
        self._count([row.item for row in rows], -1)
        with self._step():
            DatasetItem.objects.filter(pk__in=[row.pk for row in rows]).update(removed=self.version.number)

    def append(self, items: Sequence[Item]) -> None:
        """An item that names no split is held out if its content falls in the dataset's share."""
        if share := self.version.dataset.holdout:
            items = [
                msgspec.structs.replace(item, split="holdout")
                if not item.split and is_held_out(item, share)
                else item
                for item in items
            ]
        self.changes.add_new(items)
        self._only_adds = self._only_adds and not self.changes.waived.count
        start, self.version.end = self.version.end, self.version.end + len(items)
        self._put(range(start, self.version.end), items)

    def change(self, edits: Iterable[stored.Edit]) -> None:
        """Each item keeps its position."""
        real = [(row, new) for row, new in edits if stored.columns_of(row.item) != stored.columns_of(new)]
        for row, new in real:
            self.changes.add_edit(row.item, new)
        if real:
            self._take_out([row for row, _new in real])
            self._put([row.position for row, _new in real], [new for _row, new in real])

    def remove(self, rows: Sequence[stored.StoredRow]) -> None:
        if rows:
            self.changes.removed.add([row.item.id for row in rows])
            self._take_out(rows)

    def restore(self, row: stored.StoredRow) -> None:
        self._only_adds = False
        self.changes.add_new([row.item])
        self._put([row.position], [row.item])

    def forget_skipped(self) -> None:
        # Rows that an import left out fail a gate, so to forget them is to weaken the dataset.
        self._only_adds = self._only_adds and not self.version.skipped
        self.version.skipped, self.version.skipped_rows = 0, []

    def forget_unread_sheets(self, places: Collection[str]) -> None:
        """These sheets were tried again. In a required dataset, only an admin's try counts."""
        version = self.version
        kept = [row for row in version.skipped_rows if row.get("sheet") not in places]
        forgotten = len(version.skipped_rows) - len(kept)
        if forgotten and (not version.dataset.required or self._by_admin):
            self._only_adds = False
            version.skipped, version.skipped_rows = version.skipped - forgotten, kept

    def replace_all(self, batches: Iterable[list[Item]], progress: Progress | None = None) -> None:
        """Makes the version hold just these items. One that the base has too keeps its id and its place."""
        self.forget_skipped()
        self.version.unlabelled = 0
        self._merge(batches, progress, adding=False)

    def add_all(self, batches: Iterable[list[Item]], progress: Progress | None = None) -> None:
        """Appends the items that the base lacks, and takes the labels and notes of those that it has."""
        self._merge(batches, progress, adding=True)

    def _merge(self, batches: Iterable[list[Item]], progress: Progress | None, *, adding: bool) -> None:
        self._uploaded = True
        matcher = Matcher(self.base, adding=adding) if self.base and self.base.total else None
        count = 0
        for batch in batches:
            edits, new = matcher.sort(batch) if matcher else ([], batch)
            self.change(edits)
            self.append(new)
            count += len(batch)
            if progress:
                progress(count)
        for rows in matcher.unpaired() if matcher and not adding else ():
            self.remove(rows)

    def finish(self) -> None:
        """Makes the version readable. Call it to commit something else with it; otherwise it is called."""
        version = self.version
        version.total, version.labels = self._labels.total(), dict(+self._labels)
        version.unlabelled = min(version.unlabelled, self._labels["pass"])
        if version.total > MAX_ITEMS:
            raise too_many()
        if self._categories is not None and len(+self._categories) <= _MOST_CATEGORIES:
            version.categories = dict(+self._categories)
        values = dict.fromkeys(["latest", "approved"] if self._by_admin else ["latest"], version.number)
        if self.replaced_identifiers:
            values["replace_identifiers"] = True
        with self._step():
            version.save()
            Dataset.objects.filter(pk=version.dataset_id).update(**values)
            oversight.record_version(version, self.changes, uploaded=self._uploaded)
        version.refresh_from_db(fields=["written"])
        for name, value in values.items():
            setattr(version.dataset, name, value)
        self.finished = True


@contextmanager
def new_version(
    dataset: Dataset, *, author: User | None, note: notes.VersionNote = ""
) -> Iterator[VersionWriter]:
    """Follows the `latest` that `dataset` was read with, or raises Conflict. An error undoes everything."""
    discard_abandoned()
    try:
        with transaction.atomic():
            if not _lock(dataset.pk):
                raise Conflict(_("The dataset was deleted while it was being written."))
            version = DatasetVersion(dataset=dataset, number=dataset.latest + 1, author=author, written=Now())
            notes.write(version, note)
            version.save()
    except IntegrityError as error:
        raise Busy(_("Someone else is changing this dataset. Try again when they have finished.")) from error
    try:
        writer = VersionWriter(version, dataset.versions.filter(number=dataset.latest).first())
        yield writer
        if not writer.finished:
            writer.finish()
    except BaseException:
        # If the database is the trouble, discard_abandoned does this later.
        with suppress(Error):
            discard(version)
        raise


def retrying_if_busy(dataset: Dataset, write: Callable[[], T]) -> T:
    """Calls `write`, and again on the newer version if another writer came first. Not in a transaction."""
    deadline = time.monotonic() + _RETRY_SECONDS
    while True:
        try:
            return write()
        except Busy:
            latest = Dataset.objects.filter(pk=dataset.pk).values_list("latest", flat=True).first()
            if latest is None or time.monotonic() > deadline:
                raise
            if latest == dataset.latest:
                time.sleep(0.03)
            dataset.latest = latest


def unfinished() -> QuerySet[DatasetVersion]:
    return DatasetVersion.objects.filter(number__gt=F("dataset__latest"))


@transaction.atomic
def discard(version: DatasetVersion) -> None:
    """Undoes an unfinished version. A dataset that never had another goes with it."""
    _lock(version.dataset_id)
    if not unfinished().filter(pk=version.pk).delete()[0]:
        return
    rows = DatasetItem.objects.filter(dataset_id=version.dataset_id)
    rows.filter(added=version.number).delete()
    rows.filter(removed=version.number).update(removed=None)
    Dataset.objects.filter(pk=version.dataset_id, latest=0).delete()


def discard_abandoned() -> None:
    for version in unfinished().filter(written__lt=Now() - _ABANDONED_AFTER):
        discard(version)
