"""Whether a set of policy versions has been proven on a Guardian's required datasets."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec
from django.db.models import Count
from django.utils.translation import gettext as _

from experiments.datasets import services as datasets
from experiments.models import Dataset, DatasetVersion, Experiment, Status
from experiments.results.services import Results
from forge_engine.harness.scoring.gates import gate, missed_floors
from forge_engine.harness.scoring.outcomes import Outcome
from forge_engine.harness.scoring.report import Floors
from forge_engine.harness.scoring.reporting import figures_of, unseen_figures
from forge_engine.runtime import ModelConfig
from guardrails.guardians import selection
from guardrails.models import Guardian, PolicyVersion

#: A policy's id and a version's number, for each policy of a set.
VersionSet = frozenset[tuple[int | None, int | None]]


class Proof(NamedTuple):
    dataset: Dataset
    #: The run that proves the versions or, failing that, the newest that tried.
    run: Experiment | None
    reasons: list[str]
    versions: VersionSet

    @property
    def query(self) -> str:
        """Has the Eval tab's form choose these versions."""
        return "".join(sorted(f"&policy={pk}:{number}" for pk, number in self.versions))

    @property
    def has_skipped_rows(self) -> bool:
        """While the dataset has any, no run can prove anything."""
        return self.dataset.versions.filter(number=self.dataset.latest, skipped__gt=0).exists()

    @property
    def passed(self) -> bool:
        return not self.reasons


class Standing(NamedTuple):
    state: Literal["unpinned", "unrequired", "proven", "unproven"]
    proofs: list[Proof]


def required_datasets(guardian: Guardian) -> list[Dataset]:
    return list(datasets.visible().filter(guardian=guardian, required=True).order_by("name"))


def version_set(versions: Sequence[PolicyVersion]) -> VersionSet:
    return frozenset((version.policy_id, version.number) for version in versions)


def versions_run(run: Experiment) -> VersionSet:
    return frozenset((one["policy_id"], one["version"]) for one in run.policies)


def runs_of(guardian: Guardian, dataset: Dataset, versions: VersionSet) -> Iterator[Experiment]:
    """The complete runs of exactly these versions on the dataset's latest version, newest first."""
    runs = guardian.experiments.filter(
        status=Status.COMPLETE, draft=False, version__dataset=dataset, version__number=dataset.latest
    )
    light = runs.select_related("version").defer(
        "report", "tally", "evasion", "skipped_rows", "version__skipped_rows"
    )
    return (run for run in light.order_by("-pk") if versions_run(run) == versions)


def _config(values: dict[str, object]) -> ModelConfig:
    """Release 0.1 wrote a temperature of 0 where none was set."""
    config = selection.model_config(values)
    return msgspec.structs.replace(config, temperature=config.temperature or 0.0)


def _other_conditions(run: Experiment, guardian: Guardian, dataset: Dataset) -> Iterator[str]:
    """How the run differs from what live traffic will meet."""
    stage = dataset.stage or guardian.process_types[0]
    if run.process_type != stage and run.version.items().filter(stage__isnull=True).exists():
        message = _("It ran at the stage %(used)s, and the dataset's stage is %(stage)s.")
        yield message % {"used": run.process_type, "stage": stage}
    then = run.stages
    if any(then.get(name, direction) != direction for name, direction in guardian.stages.items()):
        yield _("A stage has changed its direction since the run.")
    if _config(run.model_config) != _config(guardian.model_config):
        yield _("It ran under another model config than the Guardian's.")


def _missed_as_approved(run: Experiment, approved: DatasetVersion, floors: Floors) -> list[str]:
    """Others can only append to a required dataset, and easy items must not lift a score over its floor."""
    known, outcomes = Results(run).outcomes(), Counter[Outcome]()
    counts = run.results.filter(position__lt=approved.end).values_list("outcome").annotate(Count("pk"))
    for number, count in counts.order_by():
        outcomes[known[number]] += count
    missed = missed_floors(figures_of(outcomes), unseen_figures(outcomes), floors)
    message = _("On version %(number)s, as an admin last left the dataset: %(reason)s")
    return [message % {"number": approved.number, "reason": reason} for reason in missed]


def shortfalls(run: Experiment, guardian: Guardian, dataset: Dataset) -> list[str]:
    """Why a complete run on the dataset's latest version does not prove its policies today."""
    report, floors = run.typed_report, Floors(**dataset.floors)
    assert report
    reasons = list(_other_conditions(run, guardian, dataset))
    approved = (
        datasets.version_of(dataset, dataset.approved) if 0 < dataset.approved < dataset.latest else None
    )
    if skipped := report.skipped or (approved and approved.skipped):
        reasons.append(
            _("Rows were skipped (%(count)s), and a proof must check every one.") % {"count": skipped}
        )
    strictest = msgspec.structs.replace(run.typed_floors.raised_to(floors), allow_skipped=True)
    reasons += gate(report, strictest).reasons
    return reasons or (_missed_as_approved(run, approved, floors) if approved else [])


def _proof(guardian: Guardian, dataset: Dataset, versions: VersionSet) -> Proof:
    failed = []
    for run in runs_of(guardian, dataset, versions):
        proof = Proof(dataset, run, shortfalls(run, guardian, dataset), versions)
        if proof.passed:
            return proof
        failed.append(proof)
    untried = _("Exactly these versions have not been run on its latest version.")
    return failed[0] if failed else Proof(dataset, None, [untried], versions)


def proofs(guardian: Guardian, versions: Sequence[PolicyVersion]) -> list[Proof]:
    """One for each required dataset."""
    return [_proof(guardian, dataset, version_set(versions)) for dataset in required_datasets(guardian)]


def standing(guardian: Guardian) -> Standing:
    """Whether what is live is proven. It reads stored reports, and decides no item again."""
    pinned = frozenset(guardian.pins.values_list("policy_id", "version__number"))
    if not pinned:
        return Standing("unpinned", [])
    found = [_proof(guardian, dataset, pinned) for dataset in required_datasets(guardian)]
    if not found:
        return Standing("unrequired", [])
    return Standing("proven" if all(proof.passed for proof in found) else "unproven", found)


class PinOffer(NamedTuple):
    #: The run's versions that are not live, as the pinning form names them.
    choices: list[str]
    #: The required datasets that would still refuse the pin.
    lacking: list[Proof]


def pin_offer(run: Experiment) -> PinOffer | None:
    """None for a draft, and for a run whose versions are all live or deleted."""
    guardian, present = run.guardian, set(run.project.policies.values_list("pk", flat=True))
    live = dict(guardian.pins.values_list("policy_id", "version__number"))
    own = {one["policy_id"]: one["version"] for one in run.policies if one["policy_id"] in present}
    choices = [f"{pk}:{number}" for pk, number in own.items() if live.get(pk) != number]
    if run.draft or not choices:
        return None
    found = (_proof(guardian, one, frozenset((live | own).items())) for one in required_datasets(guardian))
    return PinOffer(choices, [proof for proof in found if not proof.passed])
