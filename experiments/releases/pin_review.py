"""What an admin should know before changing a Guardian's pins."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

import msgspec
from django.utils.translation import gettext as _

from experiments.datasets import changes, notes
from experiments.datasets import services as datasets
from experiments.models import Dataset, Experiment
from experiments.results.services import Results
from forge.projects.models import Activity, Kind, Verb
from forge_engine.harness.scoring.gates import exact_percent, missed_floors
from forge_engine.harness.scoring.outcomes import Outcome, strongest
from forge_engine.harness.scoring.report import Floors
from forge_engine.harness.scoring.reporting import figures_of
from guardrails.guardians import selection
from guardrails.models import Guardian, Policy

from .proofs import required_datasets, runs_of, shortfalls, version_set

_HIDING = ("mask", "block")


class DatasetHistory(NamedTuple):
    """What changed from the version `first` to the version `last`."""

    dataset: Dataset
    first: int
    last: int
    sentences: list[str]
    authors: list[str]


def _shown(setting: object) -> str:
    if isinstance(setting, dict):
        return ", ".join(f"{name}={_shown(floor)}" for name, floor in setting.items()) or "-"
    return exact_percent(setting) if isinstance(setting, int | float) else str(setting or "-")


def _settings_changed(dataset: Dataset, since: datetime) -> list[str]:
    """A lowered Goal opens the gate as a removed item does. The activity record knows datasets by name."""
    events = Activity.objects.filter(
        project_id=dataset.project_id or 0,
        kind=Kind.DATASET,
        verb=Verb.CHANGED,
        name=dataset.name,
        created__gt=since,
    )
    message = _("%(actor)s changed %(field)s from %(old)s to %(new)s.")
    return [
        message
        % {"actor": event.actor, "field": one["field"], "old": _shown(one["old"]), "new": _shown(one["new"])}
        for event in events.order_by("pk")
        for one in event.changes
        if one["field"] in datasets.GATE_SETTINGS
    ]


def history_of(dataset: Dataset, since: datetime, last: int) -> DatasetHistory:
    versions = dataset.versions.filter(number__lte=last).order_by("number")
    earlier = versions.filter(written__lte=since).last()
    then = earlier or versions.get(number=1)
    later = versions.filter(number__gt=earlier.number if earlier else 0, author__isnull=False)
    authors = sorted(set(later.values_list("author__username", flat=True)))
    sentences = [] if earlier else [_("The dataset is new.")]
    sentences += changes.between(then, datasets.version_of(dataset, last)).sentences()
    said = (one for note in later.values_list("automatic_note", flat=True) for one in note)
    sentences += [notes.worded(one) for one in said if one["kind"] == "left_out"]
    return DatasetHistory(dataset, then.number, last, sentences, authors)


def dataset_changes(guardian: Guardian, since: datetime | None) -> list[DatasetHistory]:
    """The required datasets whose items or floors have changed since then, or since the Guardian was made."""
    since = since or guardian.created
    found = [history_of(one, since, one.latest) for one in required_datasets(guardian)]
    for history in found:
        history.sentences.extend(_settings_changed(history.dataset, since))
    return [history for history in found if history.sentences]


def _failures_without(run: Experiment, policy_id: int, floors: Floors) -> list[str]:
    """Worked out from which rules fired on each item, with no new run."""
    [name] = [one["name"] for one in run.policies if one["policy_id"] == policy_id]
    outcomes, exposed = Counter[Outcome](), 0
    results = Results(run)
    for part in results.parts():
        uncovered = []
        for number, outcome in part.outcomes.items():
            rest = strongest(action for policy, _code, _entity, action in outcome.fired if policy != name)
            outcomes[msgspec.structs.replace(outcome, actual=rest)] += part.counts[number]
            if outcome.is_scored and outcome.actual in _HIDING and rest not in _HIDING:
                uncovered.append(number)
        exposed += run.results.filter(outcome__in=uncovered, item__extra__contains='"must_hide":').count()
    leaks = [_("Items that leak a value they must hide: %(count)s.") % {"count": exposed}] if exposed else []
    return leaks + missed_floors(figures_of(outcomes), None, floors)


def _unpinning_failures(guardian: Guardian, dataset: Dataset, policy: Policy) -> list[str]:
    pinned = version_set(list(selection.pinned_versions(guardian)))
    rest = frozenset(one for one in pinned if one[0] != policy.pk)
    if run := next(runs_of(guardian, dataset, rest), None):
        return shortfalls(run, guardian, dataset)
    if run := next(runs_of(guardian, dataset, pinned), None):
        return _failures_without(run, policy.pk, Floors(**dataset.floors))
    return [_("No run shows how the remaining policies do on it.")]


def unpin_warnings(guardian: Guardian, policy: Policy) -> list[str]:
    """A sentence for each required dataset that the remaining policies would fail, or might."""
    message = _("Without %(policy)s, the required dataset %(dataset)s is not met. %(reasons)s")
    return [
        message % {"policy": policy.name, "dataset": dataset.name, "reasons": " ".join(reasons)}
        for dataset in required_datasets(guardian)
        if (reasons := _unpinning_failures(guardian, dataset, policy))
    ]
