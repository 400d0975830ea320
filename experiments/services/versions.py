"""Writes a dataset's next version.

A version is written in many short transactions, so that an import never holds the database, and becomes
readable in the last one. The unfinished version's row is also the lock against a second writer.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import Error, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from experiments.harness.items import Item
from experiments.models import Dataset, DatasetItem, DatasetVersion
from forge.web.bulk import insert_rows
from forge.web.errors import Conflict, unique
from guardrails.engine.errors import InputError

from . import items as stored

_ABANDONED_AFTER = timedelta(minutes=2)
_MOST_ITEMS = 2_000_000


def _chars(item: Item) -> int:
    body = len(item.text) if item.text is not None else sum(len(m.content) for m in item.messages or ())
    return body + len(item.context) if item.context else body


class VersionWriter:
    """Starts as a copy of the latest version. Set any other field of `version` before the block ends."""

    def __init__(self, version: DatasetVersion, base: DatasetVersion | None) -> None:
        self.version = version
        self.base = base
        self._labels: Counter[str] = Counter(base.labels if base else {})
        version.end, version.chars = (base.end, base.chars) if base else (0, 0)

    @contextmanager
    def _step(self) -> Iterator[None]:
        with transaction.atomic():
            if not DatasetVersion.objects.filter(pk=self.version.pk).update(written=Now()):
                raise Conflict(_("The dataset was deleted while it was being written."))
            yield

    def put(self, positions: Iterable[int], items: Sequence[Item]) -> None:
        """Places items at positions that are free: past the end, or just removed."""
        head = (self.version.dataset_id, self.version.number)
        rows = [(*head, at, *stored.columns_of(item)) for at, item in zip(positions, items, strict=True)]
        self._labels.update([item.expected_action for item in items])
        self.version.chars += sum(map(_chars, items))
        if self._labels.total() > _MOST_ITEMS:
            raise InputError(_("The corpus is past the limit of 2,000,000 items."))
        with self._step():
            insert_rows(DatasetItem, ("dataset_id", "added", "position", *stored.COLUMNS), rows)

    def append(self, items: Sequence[Item]) -> None:
        start, self.version.end = self.version.end, self.version.end + len(items)
        self.put(range(start, self.version.end), items)

    def remove(self, rows: stored.Stored) -> None:
        self._labels.subtract(item.expected_action for item in rows.items)
        self.version.chars -= sum(map(_chars, rows.items))
        with self._step():
            DatasetItem.objects.filter(pk__in=rows.ids).update(removed=self.version.number)

    def replace_all(
        self, batches: Iterable[list[Item]], progress: Callable[[int], None] | None = None
    ) -> None:
        """Makes the version hold just these items. One that the base has too keeps its row and its place."""
        before = self._base_rows()
        count = 0
        for batch in batches:
            known = [(before.pop(item.id), item) for item in batch if item.id in before] if before else []
            keys = {item.id for _row, item in known}
            self._update(known)
            self.append([item for item in batch if item.id not in keys] if keys else batch)
            count += len(batch)
            if progress:
                progress(count)
        gone = list(before.values())
        size = stored.batch_size(self.base) if self.base else 1
        for start in range(0, len(gone), size):
            self.remove(stored.read(DatasetItem.objects.filter(pk__in=gone[start : start + size])))

    def _base_rows(self) -> dict[str, int]:
        return dict(self.base.items().values_list("key", "pk").iterator()) if self.base else {}

    def _update(self, known: list[tuple[int, Item]]) -> None:
        new = dict(known)
        old = stored.read(DatasetItem.objects.filter(pk__in=new))
        changed = [
            row
            for row in zip(*old, strict=True)
            if stored.columns_of(row[2]) != stored.columns_of(new[row[0]])
        ]
        if changed:
            ids, positions, items = map(list, zip(*changed, strict=True))
            self.remove(stored.Stored(ids, positions, items))
            self.put(positions, [new[row_id] for row_id in ids])

    def finish(self) -> None:
        version = self.version
        version.total, version.labels = self._labels.total(), dict(+self._labels)
        with self._step():
            version.save()
            Dataset.objects.filter(pk=version.dataset_id).update(latest=version.number)
        version.refresh_from_db(fields=["written"])
        version.dataset.latest = version.number


@contextmanager
def new_version(dataset: Dataset, *, author: User | None, note: str = "") -> Iterator[VersionWriter]:
    """Follows the `latest` that `dataset` was read with, or raises Conflict. An error undoes everything."""
    discard_abandoned()
    with unique(_("Someone else has changed this dataset meanwhile. Reload it and try again.")):
        version = dataset.versions.create(number=dataset.latest + 1, note=note, author=author, written=Now())
    try:
        writer = VersionWriter(version, dataset.versions.filter(number=dataset.latest).first())
        yield writer
        writer.finish()
    except BaseException:
        # If the database is the trouble, discard_abandoned does this later.
        with suppress(Error):
            discard(version)
        raise


def unfinished() -> QuerySet[DatasetVersion]:
    return DatasetVersion.objects.filter(number__gt=F("dataset__latest"))


@transaction.atomic
def discard(version: DatasetVersion) -> None:
    """Undoes an unfinished version. A dataset that never had another goes with it."""
    if not unfinished().filter(pk=version.pk).delete()[0]:
        return
    rows = DatasetItem.objects.filter(dataset_id=version.dataset_id)
    rows.filter(added=version.number).delete()
    rows.filter(removed=version.number).update(removed=None)
    Dataset.objects.filter(pk=version.dataset_id, latest=0).delete()


def discard_abandoned() -> None:
    for version in unfinished().filter(written__lt=Now() - _ABANDONED_AFTER):
        discard(version)
