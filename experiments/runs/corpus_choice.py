"""Chooses what a run or a draft score reads. The pages and the API both come through here."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from django.db.models import F, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from experiments.datasets import sampling
from experiments.datasets import services as datasets
from experiments.models import Dataset, DatasetVersion
from experiments.models.experiments import RunPart
from forge.projects.models import Membership
from forge_engine.errors import InputError, unknown_name
from forge_engine.harness.corpus import catalog
from forge_engine.harness.corpus.items import UNREVIEWED, Item
from guardrails.models import Guardian

from . import corpora, rights

_OWN_GROUPS = {"guardian": gettext_lazy("Datasets"), "saved": gettext_lazy("The project's datasets")}


def own_datasets(guardian: Guardian) -> QuerySet[Dataset]:
    """The Guardian's datasets, and its project's."""
    saved = Q(kind=Dataset.Kind.SAVED, project_id=guardian.project_id)
    return datasets.visible().filter(Q(guardian=guardian) | saved)


class CorpusOption(NamedTuple):
    """Has either a `dataset` or a built-in `entry`. `value` is such as `dataset:3` or `builtin:pii_smoke`."""

    value: str
    label: str
    group: str
    dataset: Dataset | None = None
    entry: catalog.BuiltInCorpus | None = None

    @property
    def needs(self) -> str:
        """What a policy must have to do well on a built-in corpus."""
        return _(catalog.GROUPS[self.group].needs) if self.group in catalog.GROUPS else ""

    def version(self, number: int | None = None) -> DatasetVersion:
        if self.dataset:
            return datasets.version_of(self.dataset, number)
        return corpora.builtin_version([self.label])

    def size(self, number: int | None = None) -> int:
        return self.entry.rows if self.entry else self.version(number).total

    def sample(self, most: int, number: int | None = None) -> list[Item]:
        """Items from all over the corpus; none if it would first have to be downloaded."""
        if self.dataset:
            return sampling.spread(self.version(number), most)
        every = catalog.builtin_items(self.label) if catalog.is_available(self.label) else []
        return every[:: max(len(every) // most, 1)][:most]


def _of_dataset(dataset: Dataset) -> CorpusOption:
    return CorpusOption(f"dataset:{dataset.pk}", dataset.name, dataset.kind, dataset)


def _of_builtin(name: str) -> CorpusOption:
    if (entry := catalog.entries().get(name)) is None:
        raise InputError(_("The corpus %(problem)s") % {"problem": unknown_name(name, catalog.entries())})
    return CorpusOption(f"builtin:{name}", name, entry.category, entry=entry)


def options(own: QuerySet[Dataset]) -> dict[str, CorpusOption]:
    """All that a form can offer, by value: `own` first, then the built-in corpora by category."""
    listed = [*map(_of_dataset, own.order_by("name")), *map(_of_builtin, catalog.entries())]
    order = list(dict.fromkeys([*_OWN_GROUPS, *catalog.GROUPS, *(option.group for option in listed)]))
    return {option.value: option for option in sorted(listed, key=lambda option: order.index(option.group))}


def usual(offered: dict[str, CorpusOption]) -> str:
    """The first option that would give a score: an empty or wholly unreviewed dataset gives none."""
    own = [option.dataset for option in offered.values() if option.dataset]
    latest = DatasetVersion.objects.filter(dataset__in=own, number=F("dataset__latest"))
    counts = latest.values_list("dataset", "total", "labels")
    labelled = {pk for pk, total, labels in counts if total > labels.get(UNREVIEWED, 0)}
    return next(value for value, one in offered.items() if not one.dataset or one.dataset.pk in labelled)


def _title(group: str) -> str:
    return _(catalog.GROUPS[group].title) if group in catalog.GROUPS else str(_OWN_GROUPS.get(group, group))


def grouped(offered: dict[str, CorpusOption]) -> list[tuple[str, list[tuple[str, str]]]]:
    """As a select field's choices."""
    return [
        (_title(group), [(option.value, option.label) for option in members])
        for group, members in groupby(offered.values(), lambda option: option.group)
    ]


def named(own: QuerySet[Dataset], names: Sequence[int | str]) -> list[CorpusOption]:
    """As the API names them: a dataset by its id, and a built-in corpus by its name."""
    return [
        _of_dataset(get_object_or_404(own, pk=name)) if isinstance(name, int) else _of_builtin(name)
        for name in dict.fromkeys(names)
    ]


def version_for(
    membership: Membership, guardian: Guardian, chosen: Sequence[CorpusOption], number: int | None
) -> tuple[DatasetVersion, list[RunPart]]:
    """The stored version that stands for all that was chosen, and its parts. `number` is for the first."""
    rights.require_runnable(
        membership, guardian, [option.dataset.kind for option in chosen if option.dataset]
    )
    if number is not None and not chosen[0].dataset:
        raise InputError(_("A built-in corpus has no versions to choose from."))
    if all(option.entry for option in chosen):
        return corpora.builtin_version([option.label for option in chosen]), []
    versions = [chosen[0].version(number), *(option.version() for option in chosen[1:])]
    if len(versions) == 1:
        return versions[0], []
    return corpora.combined(actor=membership.user, guardian=guardian, versions=versions)
