"""Creates datasets and saved corpora, imports files into them, and deletes them."""

import re
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any, BinaryIO

import msgspec
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from experiments.harness import catalog
from experiments.harness.reading import Corpus
from experiments.models import Dataset, DatasetVersion, Experiment
from forge.projects.activity import record
from forge.projects.models import Kind, Verb
from forge.web.errors import unique
from guardrails.engine.errors import InputError
from guardrails.services.guardians import Holdings

from . import lifecycle
from .versions import discard_abandoned, new_version

_CORPUS_NAME = re.compile(r"[a-z][a-z0-9_]{0,99}")


def visible() -> QuerySet[Dataset]:
    """Datasets and saved corpora that are ready and not deleted."""
    kinds = (Dataset.Kind.GUARDIAN, Dataset.Kind.SAVED)
    return Dataset.objects.filter(kind__in=kinds, hidden=False, latest__gt=0)


def version_of(dataset: Dataset, number: int | None = None) -> DatasetVersion:
    """A finished version; the latest by default."""
    number = dataset.latest if number is None else number
    if not 1 <= number <= dataset.latest:
        raise InputError(_("The dataset has no version %(number)s.") % {"number": number})
    return dataset.versions.get(number=number)


def save_dataset(dataset: Dataset) -> Dataset:
    """Saves a new dataset, or an existing one's settings."""
    if dataset.kind == Dataset.Kind.SAVED:
        if not _CORPUS_NAME.fullmatch(dataset.name):
            raise InputError(
                _("A corpus name is lower-case letters, digits and _, and starts with a letter.")
            )
        if dataset.name in catalog.entries():
            raise InputError(_("A built-in corpus already has that name."))
    discard_abandoned()
    with unique(_("That name is already taken.")):
        settings = ["name", "description", "goal", "actions", "required"]
        dataset.save(update_fields=settings if dataset.pk else None)
    return dataset


def open_corpus(
    dataset: Dataset, file: BinaryIO, filename: str, mapping: Mapping[str, str] | None = None
) -> Corpus:
    """A saved corpus may meet any Guardian, so its stages are checked when it is run."""
    if dataset.guardian is None:
        return Corpus(file, filename, mapping=mapping)
    stages = dataset.guardian.process_types
    # A row with no stage is held to the most lenient one. Each run checks it again.
    lenient = min(stages, key=lambda stage: stage == "output")
    return Corpus(file, filename, mapping=mapping, stages=stages, default_stage=lenient)


def import_corpus(
    *,
    actor: User | None,
    dataset: Dataset,
    corpus: Corpus,
    note: str = "",
    progress: Callable[[int], None] | None = None,
) -> DatasetVersion:
    """Makes the corpus the dataset's next version. An unsaved dataset is created, unless the import fails."""
    if dataset.pk is None:
        save_dataset(dataset)
    with new_version(dataset, author=actor, note=note) as writer:
        writer.replace_all(corpus.batches(), progress)
        summary: dict[str, Any] = msgspec.to_builtins(corpus.summary)
        for name in ("skipped", "skipped_rows", "unlabelled"):
            setattr(writer.version, name, summary[name])
    return writer.version


def holdings(datasets: int, experiments: QuerySet[Experiment]) -> Holdings:
    counts = experiments.aggregate(runs=Count("pk"), results=Sum("done", default=0))
    return Holdings(datasets, counts["runs"], counts["results"])


def experiments_on(dataset: Dataset) -> QuerySet[Experiment]:
    return Experiment.objects.filter(version__dataset=dataset)


def delete_dataset(*, actor: User, dataset: Dataset) -> None:
    """A Guardian's dataset takes its experiments with it. A saved corpus that has any is only hidden."""
    assert dataset.project_id
    saved = dataset.kind == Dataset.Kind.SAVED
    if not saved:
        lifecycle.cancel_all(experiments_on(dataset))
    with transaction.atomic():
        record(dataset.project_id, actor, Verb.DELETED, Kind.CORPUS if saved else Kind.DATASET, dataset.name)
        # The update takes the row's lock, so no run can start between the look and the deletion.
        Dataset.objects.filter(pk=dataset.pk).update(hidden=True)
        if not saved or not experiments_on(dataset).exists():
            dataset.delete()


def discard_unused() -> None:
    """Deletes hidden corpora whose last run has gone, and inline ones whose run was refused."""
    refused = Q(kind=Dataset.Kind.INLINE, latest__gt=0, created__lt=Now() - timedelta(hours=1))
    used = Experiment.objects.values("version__dataset")
    Dataset.objects.filter(Q(hidden=True) | refused).exclude(pk__in=used).delete()
