"""Creates datasets, a Guardian's or shared ones, imports files into them, and deletes them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import Any, BinaryIO

import msgspec
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.functions import Now
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from experiments.locks import lock, withdraw_runs
from experiments.models import Dataset, DatasetVersion, Experiment
from forge.projects.activity import record
from forge.projects.models import Membership, Verb
from forge.web.errors import Conflict, unique
from forge_engine.errors import InputError, unknown_name
from forge_engine.harness.corpus import catalog
from forge_engine.harness.corpus.fields.labels import LABELS
from forge_engine.harness.corpus.identity import is_held_out
from forge_engine.harness.corpus.limits import MOST_SKIPPED_ROWS
from forge_engine.harness.corpus.options import ReadOptions
from forge_engine.harness.corpus.reading import Corpus, batched
from forge_engine.harness.corpus.stand_ins import StandIns
from forge_engine.sample import UNSTORABLE
from forge_engine.stages import STAGES, Stages, first_stage
from guardrails.guardians import grants
from guardrails.guardians.hooks import Holdings

from . import items, notes, oversight
from .versions import VersionWriter, discard, discard_abandoned, new_version, retrying_if_busy, unfinished

_CORPUS_NAME = re.compile(r"[a-z][a-z0-9_]{0,99}")
#: What decides whether a run of the dataset passes. While the dataset is required, these are an admin's.
GATE_SETTINGS = ("goal", "min_f1", "min_recall", "max_fpr", "category_floors", "stage", "holdout")
SETTINGS = ("name", "description", "actions", "replace_identifiers", *GATE_SETTINGS)


def visible() -> QuerySet[Dataset]:
    """Datasets that are ready and not deleted."""
    kinds = (Dataset.Kind.GUARDIAN, Dataset.Kind.SAVED)
    return Dataset.objects.filter(kind__in=kinds, hidden=False, latest__gt=0)


def may_edit(membership: Membership, dataset: Dataset) -> bool:
    """Whether someone may change a dataset, or create an unsaved one. No one changes a built-in one."""
    if dataset.project_id != membership.project_id or dataset.hidden:
        return False
    if dataset.kind == Dataset.Kind.GUARDIAN and dataset.guardian:
        return grants.may_execute(membership, dataset.guardian)
    return dataset.kind == Dataset.Kind.SAVED and membership.is_developer


def may_change_items(membership: Membership, dataset: Dataset) -> bool:
    """Whether someone may do more than add to its items."""
    return may_edit(membership, dataset) and (membership.is_admin or not dataset.required)


def require_edit(membership: Membership, dataset: Dataset) -> None:
    if dataset.guardian:
        grants.require_execute(membership, dataset.guardian)
    elif not may_edit(membership, dataset):
        raise PermissionDenied(_("Changing shared datasets needs the role Developer."))


def may_delete(membership: Membership, dataset: Dataset) -> bool:
    return membership.is_developer if dataset.kind == Dataset.Kind.SAVED else membership.is_admin


def require_delete(membership: Membership, dataset: Dataset) -> None:
    if dataset.kind == Dataset.Kind.SAVED:
        require_edit(membership, dataset)
    elif not may_delete(membership, dataset):
        raise PermissionDenied(_("Deleting a Guardian's dataset needs the role Admin."))


def version_of(dataset: Dataset, number: int | None = None) -> DatasetVersion:
    """A finished version; the latest by default."""
    number = dataset.latest if number is None else number
    if not 1 <= number <= dataset.latest:
        raise InputError(_("The dataset has no version %(number)s.") % {"number": number})
    return dataset.versions.get(number=number)


def action_list(words: Iterable[str]) -> list[str]:
    """Actions as people write them, in the form that reports use."""
    given = [word.strip().lower() for word in words if word.strip()]
    if not LABELS.keys() >= set(given):
        raise InputError(_("An action list is made of pass, flag, mask and block."))
    return list(dict.fromkeys(LABELS[word] for word in given))


def check_storable(*texts: str) -> None:
    if any(map(UNSTORABLE.search, texts)):
        raise InputError(_("A name or a note cannot hold a NUL character or a lone surrogate."))


def check_settings(dataset: Dataset) -> None:
    """Refuses what `save_dataset` would, so that an upload need not be read first."""
    check_storable(dataset.name, dataset.description, dataset.stage, *dataset.category_floors)
    if dataset.required and dataset.goal is None:
        raise InputError(_("A dataset that pinning depends on needs a Goal."))
    if dataset.guardian and dataset.stage and dataset.stage not in dataset.guardian.process_types:
        problem = unknown_name(dataset.stage, dataset.guardian.process_types)
        raise InputError(_("The stage %(problem)s") % {"problem": problem})
    if dataset.kind == Dataset.Kind.SAVED:
        if dataset.floors or dataset.actions or dataset.stage:
            raise InputError(_("Only a Guardian's dataset has a Goal, floors, a stage or an action list."))
        if not _CORPUS_NAME.fullmatch(dataset.name):
            raise InputError(
                _("A shared dataset's name is lower-case letters, digits and _, and starts with a letter.")
            )
        if dataset.name in catalog.entries():
            raise InputError(_("A built-in corpus already has that name."))
    siblings = visible().filter(kind=dataset.kind, project=dataset.project_id, guardian=dataset.guardian_id)
    if siblings.filter(name=dataset.name).exclude(pk=dataset.pk).exists():
        raise Conflict(_("That name is already taken."))


def save_dataset(dataset: Dataset) -> Dataset:
    """Saves a new dataset, or an existing one's settings."""
    check_settings(dataset)
    discard_abandoned()
    with unique(_("That name is already taken.")):
        dataset.save(update_fields=[*SETTINGS, "required", "approved"] if dataset.pk else None)
    return dataset


def _resplit(writer: VersionWriter, before: float, share: float) -> None:
    """Moves the items that the old and the new share place differently. One marked `tune` stays."""
    assert writer.base
    for batch in items.batches(writer.base):
        writer.change(
            (row, msgspec.structs.replace(row.item, split="holdout" if held else None))
            for row in batch.rows()
            if row.item.split != "tune"
            and (held := is_held_out(row.item, share)) != is_held_out(row.item, before)
        )


def _checked_changes(membership: Membership, dataset: Dataset, changes: Mapping[str, Any]) -> dict[str, Any]:
    """Sets the values on `dataset`, and gives the old and the new value of each that differs."""
    old = {name: getattr(dataset, name) for name, value in changes.items() if getattr(dataset, name) != value}
    if not membership.is_admin and ("required" in old or (dataset.required and old.keys() & GATE_SETTINGS)):
        raise PermissionDenied(
            _("Only an admin can require a dataset, or change a required one's Goal, floors, stage or split.")
        )
    for name in old:
        setattr(dataset, name, changes[name])
    check_settings(dataset)
    return {name: (value, changes[name]) for name, value in old.items()}


def change_settings(*, membership: Membership, dataset: Dataset, changes: Mapping[str, Any]) -> Dataset:
    """A new hold-out share moves items, and so makes a version, which is committed with the settings."""

    def fresh() -> Dataset:
        if current := Dataset.objects.select_for_update().filter(pk=dataset.pk).first():
            return current
        raise Conflict(_("The dataset was deleted while it was being written."))

    with transaction.atomic():
        planned = _checked_changes(membership, current := fresh(), changes)
    with ExitStack() as stack:
        writer = None
        if "holdout" in planned:
            note = notes.automatic("held_out", share=f"{current.holdout:.0%}")
            writer = stack.enter_context(new_version(current, author=membership.user, note=note))
            _resplit(writer, *planned["holdout"])
        with transaction.atomic():
            if writer:
                writer.finish()
            changed = _checked_changes(membership, current := fresh(), changes)
            if membership.is_admin:
                current.approved = current.latest
            save_dataset(current)
            if changed:
                kind = oversight.kind_of(current)
                record(
                    membership.project_id, membership.user, Verb.CHANGED, kind, current.name, changes=changed
                )
    return current


@contextmanager
def next_version(
    dataset: Dataset, *, author: User | None, note: notes.VersionNote = ""
) -> Iterator[VersionWriter]:
    """`new_version`, which also creates an unsaved dataset, unless the block fails."""
    if isinstance(note, str):
        check_storable(note)
    with ExitStack() as stack:
        with unique(_("The dataset was deleted while it was being written.")):
            if dataset.pk is None:
                lock(dataset.guardian_id)
                save_dataset(dataset)
            writer = stack.enter_context(new_version(dataset, author=author, note=note))
        yield writer


def create_dataset(*, actor: User, dataset: Dataset, copy_of: str | None = None) -> DatasetVersion:
    """An empty dataset, or a copy of a built-in corpus."""
    check_settings(dataset)
    copied = catalog.builtin_items(copy_of) if copy_of else []
    if copy_of and catalog.entries()[copy_of].kind == "bundled":
        copied = [msgspec.structs.replace(item, labelled_by="model") for item in copied]
    note = notes.automatic("copied", name=copy_of) if copy_of else ""
    if copy_of and not dataset.description:
        # A copy is still someone's work, under their licence.
        entry = catalog.entries()[copy_of]
        dataset.description = f"{entry.credit} ({entry.licence})"
    with next_version(dataset, author=actor, note=note) as writer:
        writer.replace_all(batched(copied))
    return writer.version


def usual_stage(dataset: Dataset) -> str:
    """The stage that a run gives the items which name none."""
    return dataset.stage or next(iter(dataset.guardian.stages if dataset.guardian else STAGES))


def stages_of(dataset: Dataset) -> tuple[str, Stages]:
    """The stage that an item without one is checked for, and the stages of the dataset's Guardian.

    If the dataset names none, it is the most lenient. Each run checks its items again.
    """
    assert dataset.guardian
    stages = dataset.guardian.stages
    return dataset.stage or first_stage(stages, "to_model") or next(iter(stages)), stages


def stand_ins(dataset: Dataset) -> StandIns:
    return StandIns(salted_hmac("stand-ins", str(dataset.project_id), algorithm="sha256").digest())


def open_corpus(
    dataset: Dataset,
    file: BinaryIO,
    filename: str,
    options: ReadOptions | None = None,
    *,
    replace_identifiers: bool = False,
    most_rows: int | None = None,
) -> Corpus:
    """A shared dataset may meet any Guardian, so its stages are checked when it is run."""
    stage, stages = stages_of(dataset) if dataset.guardian else ("input", None)
    rewrite = stand_ins(dataset).rewrite if replace_identifiers else None
    return Corpus(
        file,
        filename,
        options=options,
        stages=stages,
        default_stage=stage,
        rewrite=rewrite,
        most_rows=most_rows,
    )


def fill(
    writer: VersionWriter, corpus: Corpus, add: bool = False, progress: Callable[[int], None] | None = None
) -> None:
    (writer.add_all if add else writer.replace_all)(corpus.batches(), progress)
    writer.replaced_identifiers = corpus.is_rewritten
    version, summary = writer.version, corpus.summary
    writer.forget_unread_sheets({sheet.place for sheet in summary.sheets if sheet.wanted})
    version.skipped += summary.skipped
    version.unlabelled += summary.unlabelled
    version.skipped_rows = [*version.skipped_rows, *msgspec.to_builtins(summary.skipped_rows)][
        :MOST_SKIPPED_ROWS
    ]


def import_corpus(
    *,
    actor: User | None,
    dataset: Dataset,
    corpus: Corpus,
    note: str = "",
    progress: Callable[[int], None] | None = None,
    add: bool = False,
) -> DatasetVersion:
    """Makes the corpus the dataset's next version. An unsaved dataset is created, unless the import fails."""

    def write() -> DatasetVersion:
        with next_version(dataset, author=actor, note=note) as writer:
            fill(writer, corpus, add, progress)
        return writer.version

    return retrying_if_busy(dataset, write)


def holdings(datasets: int, experiments: QuerySet[Experiment]) -> Holdings:
    counts = experiments.aggregate(runs=Count("pk"), results=Sum("done", default=0))
    return Holdings(datasets, counts["runs"], counts["results"])


def runs_on(dataset: Dataset) -> QuerySet[Experiment]:
    return Experiment.objects.filter(version__dataset=dataset)


def delete_dataset(*, actor: User, dataset: Dataset) -> None:
    """A Guardian's dataset takes its runs with it. A shared one that has any is only hidden."""
    assert dataset.project_id
    saved = dataset.kind == Dataset.Kind.SAVED
    with transaction.atomic():
        lock(dataset.guardian_id, dataset.pk)
        record(dataset.project_id, actor, Verb.DELETED, oversight.kind_of(dataset), dataset.name)
        # An import in progress stops here, so that it adds no item behind the deletion.
        for version in unfinished().filter(dataset=dataset):
            discard(version)
        Dataset.objects.filter(pk=dataset.pk).update(hidden=True)
        if not saved or not runs_on(dataset).exists():
            withdraw_runs(runs_on(dataset))
            dataset.delete()


def discard_unused() -> None:
    """Deletes hidden datasets whose last run has gone, and inline ones whose run was refused."""
    refused = Q(kind=Dataset.Kind.INLINE, latest__gt=0, created__lt=Now() - timedelta(hours=1))
    used = Experiment.objects.values("version__dataset")
    Dataset.objects.filter(Q(hidden=True) | refused).exclude(pk__in=used).delete()
