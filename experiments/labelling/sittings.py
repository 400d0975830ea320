"""Keeps each label as it is given, and saves a sitting's labels as one version of the dataset."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from msgspec import structs

from experiments.datasets import items, notes, oversight
from experiments.datasets import services as datasets
from experiments.datasets.versions import VersionWriter, retrying_if_busy
from experiments.models import Dataset, DatasetVersion
from experiments.models.reviews import PendingLabel, ReviewStep, Sitting
from forge.projects.models import Membership
from forge.web.bulk import insert_rows
from forge.web.errors import Conflict
from forge_engine.harness.corpus.identity import content_id
from forge_engine.harness.corpus.items import Item, Label, Labeller

#: A sitting that is left for this long is saved for its reviewer.
IDLE = timedelta(minutes=30)
_CLOSED_STEPS_KEPT = timedelta(days=30)


def may_review(membership: Membership, dataset: Dataset) -> bool:
    return datasets.may_edit(membership, dataset) and (membership.is_admin or not dataset.required)


def require_review(membership: Membership, dataset: Dataset) -> None:
    datasets.require_edit(membership, dataset)
    if not may_review(membership, dataset):
        raise oversight.needs_admin()


def sit_down(reviewer: User, dataset: Dataset, **values: Any) -> Sitting:
    return Sitting.objects.update_or_create({"touched": Now(), **values}, dataset=dataset, reviewer=reviewer)[
        0
    ]


def open_steps(reviewer: User, dataset: Dataset) -> QuerySet[ReviewStep]:
    return ReviewStep.objects.filter(sitting__dataset=dataset, sitting__reviewer=reviewer, is_open=True)


def pending(reviewer: User, dataset: Dataset) -> QuerySet[PendingLabel]:
    """The reviewer's own, and those of other sittings that are likely to be saved."""
    current = dataset.sittings.filter(Q(reviewer=reviewer) | Q(touched__gt=Now() - 2 * IDLE))
    return PendingLabel.objects.filter(step__sitting__in=current)


@transaction.atomic
def add_step(
    sitting: Sitting,
    token: str,
    seen: DatasetVersion,
    labels: Mapping[int, str],
    *,
    label: str,
    excerpt: str = "",
) -> None:
    """`labels` is by position. A token that is known already adds nothing."""
    values = {"seen": seen.number, "label": label, "count": len(labels), "excerpt": excerpt}
    step, is_new = sitting.steps.get_or_create(token=token, defaults=values)
    if is_new:
        insert_rows(
            PendingLabel, ("step_id", "position", "label"), [(step.pk, *one) for one in labels.items()]
        )


def _close(steps: QuerySet[ReviewStep]) -> None:
    PendingLabel.objects.filter(step__in=steps).delete()
    steps.update(is_open=False, excerpt="")


@transaction.atomic
def undo(sitting: Sitting, token: str) -> None:
    """Also of a step that is still on its way here."""
    _close(sitting.steps.filter(pk=sitting.steps.get_or_create(token=token)[0].pk))


class SavedSitting(NamedTuple):
    #: None if no label changed.
    version: DatasetVersion | None
    labelled: int
    #: Items that someone else has meanwhile edited, removed or given another label. Theirs stands.
    overtaken: int


class _Given(NamedTuple):
    label: Label
    by: Labeller
    seen: int


class _NothingNew(Exception):
    """Takes back a version that would be the same as the last."""


def _given(steps: QuerySet[ReviewStep]) -> dict[int, _Given]:
    """Of two labels for one position, the later."""
    rows = PendingLabel.objects.filter(step__in=steps).order_by("step")
    values: Any = rows.values_list("position", "label", "step__label", "step__seen")
    return {at: _Given(label, "person" if chosen else "model", seen) for at, label, chosen, seen in values}


def _contents_seen(base: DatasetVersion, given: Mapping[int, _Given]) -> dict[int, str]:
    """What stood at the positions that were labelled in an older version than `base`."""
    positions = defaultdict(list)
    for position, one in given.items():
        positions[one.seen].append(position)
    return {
        row.position: content_id(row.item)
        for seen in positions.keys() - {base.number}
        for batch in items.at_positions(datasets.version_of(base.dataset, seen), positions[seen])
        for row in batch.rows()
    }


def _gives_way(item: Item, to: _Given) -> bool:
    return not item.is_reviewed or (item.labelled_by, to.by) == ("model", "person")


def _write(writer: VersionWriter, given: Mapping[int, _Given]) -> tuple[int, int]:
    """How many items were labelled, and how many had that label already."""
    assert writer.base
    contents, labelled, agreeing = _contents_seen(writer.base, given), 0, 0
    for batch in items.at_positions(writer.base, given):
        edits = []
        for row in batch.rows():
            mine = given[row.position]
            if row.position in contents and contents[row.position] != content_id(row.item):
                continue
            if _gives_way(row.item, mine):
                edits.append(
                    (row, structs.replace(row.item, expected_action=mine.label, labelled_by=mine.by))
                )
            else:
                agreeing += row.item.expected_action == mine.label
        writer.change(edits)
        labelled += len(edits)
    return labelled, agreeing


def save(reviewer: User, dataset: Dataset) -> SavedSitting:
    """The labels stop being pending in the transaction that makes their version readable."""

    def write() -> SavedSitting:
        steps = ReviewStep.objects.filter(
            pk__in=list(open_steps(reviewer, dataset).values_list("pk", flat=True))
        )
        given, agreeing = _given(steps), 0
        if given:
            with suppress(_NothingNew), datasets.next_version(dataset, author=reviewer) as writer:
                labelled, agreeing = _write(writer, given)
                if not labelled:
                    raise _NothingNew
                notes.write(writer.version, writer.changes.note())
                with transaction.atomic():
                    writer.finish()
                    _close(steps)
                return SavedSitting(writer.version, labelled, len(given) - labelled - agreeing)
        with transaction.atomic():
            _close(steps)
        return SavedSitting(None, 0, len(given) - agreeing)

    return retrying_if_busy(dataset, write)


def save_abandoned() -> None:
    """One that is refused, since its dataset has become required or is busy, keeps its labels."""
    unsaved = ReviewStep.objects.filter(is_open=True).values("sitting")
    idle = Sitting.objects.filter(pk__in=unsaved, touched__lt=Now() - IDLE, dataset__in=datasets.visible())
    for sitting in idle.select_related("reviewer", "dataset"):
        if not sitting.dataset.required or oversight.is_admin(sitting.reviewer, sitting.dataset):
            with suppress(Conflict, PermissionDenied):
                save(sitting.reviewer, sitting.dataset)
    ReviewStep.objects.filter(is_open=False, created__lt=Now() - _CLOSED_STEPS_KEPT).delete()
