"""Scores a draft against its policy's latest version, on the tuning split and without storing anything."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache, lru_cache
from itertools import filterfalse
from typing import Any

import msgspec
from django.utils.translation import gettext as _

from experiments.datasets import sampling
from experiments.models import DatasetVersion, Experiment
from experiments.runs import services as runs
from experiments.runs.engines import runtime_for
from forge.projects.models import Membership
from forge_engine import policy as schema
from forge_engine.engine import Engine, merged
from forge_engine.errors import InputError
from forge_engine.harness.corpus.items import Item, Label
from forge_engine.harness.scoring.compare import Change, compare
from forge_engine.harness.scoring.outcomes import Actual, Outcome
from forge_engine.harness.scoring.running import require_services
from forge_engine.harness.scoring.tally import Tally
from forge_engine.matching.findings import Findings
from forge_engine.rules.base import Rule, ScoredRule
from forge_engine.runtime import Backend
from forge_engine.stages import STAGES, Direction
from guardrails.guardians import selection
from guardrails.models import Guardian, Policy, Snapshot

#: Scores rules that are too slow for a request.
JOB_KIND = "draft-score"
_MOST_ITEMS = 20_000
_MOST_MODEL_ITEMS = 200
_EXAMPLES = 10


class ScoreSetting(msgspec.Struct, frozen=True):
    """All that a score depends on but the rules, in a form that can be a cache's key."""

    project_id: int
    version_id: int
    written: datetime
    stage: str
    stages: tuple[tuple[str, Direction], ...]
    #: JSON of the model config.
    config: str
    uses_model: bool

    @property
    def most(self) -> int:
        return _MOST_MODEL_ITEMS if self.uses_model else _MOST_ITEMS


class DraftToScore(msgspec.Struct, frozen=True):
    """`before` and `after` are JSON of the snapshots on each side of the edit."""

    setting: ScoreSetting
    before: str
    after: str


class ChangedItem(msgspec.Struct):
    id: str
    fixed: bool
    excerpt: str
    expected_action: Label
    before: Actual
    after: Actual


class DraftScore(msgspec.Struct):
    """`shared` items of the dataset's `total` were scored. Held-out and unreviewed ones never are."""

    shared: int
    total: int
    held_out: int
    errors: int
    fixed: list[str]
    broken: list[str]
    p_value: float
    metrics: dict[str, Change]
    #: The first fixed and the first broken items.
    examples: list[ChangedItem]


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _surroundings(policy: Policy, version: DatasetVersion) -> tuple[Guardian | None, list[Snapshot]]:
    """A Guardian's dataset is scored as its runs are, together with the Guardian's other policies."""
    if owner := version.dataset.guardian:
        return owner, [one.snapshot() for one in selection.latest_versions(owner) if one.policy != policy]
    return policy.project.guardians.filter(pins__policy=policy).order_by("pk").first(), []


def keep(membership: Membership, policy: Policy, rules: list[Any], version: DatasetVersion) -> Experiment:
    """Makes a stored run of the unsaved rules, which others can open."""
    guardian, others = _surroundings(policy, version)
    if guardian is None:
        raise InputError(_("A run belongs to a Guardian. Choose one of a Guardian's datasets."))
    snapshots = [policy.draft_snapshot(rules), *others]
    return runs.start(runs.prepare(membership=membership, guardian=guardian, snapshots=snapshots), version)


def plan(policy: Policy, rules: list[Any], version: DatasetVersion) -> tuple[DraftToScore, list[Backend]]:
    guardian, others = _surroundings(policy, version)
    stages = guardian.stages if guardian else STAGES
    config = selection.model_config(guardian.model_config if guardian else {})
    latest = [one.snapshot() for one in policy.versions.filter(number=policy.latest)]
    edited: Sequence[Snapshot] = [policy.draft_snapshot(rules), *others]
    policies = selection.parsed(latest) + selection.runnable(edited, stages, config, policy.project_id)
    setting = ScoreSetting(
        project_id=policy.project_id,
        version_id=version.pk,
        written=version.written,
        stage=version.dataset.stage or next(iter(stages)),
        stages=tuple(stages.items()),
        config=_json(config),
        uses_model=selection.uses_model(policies, policy.project_id),
    )
    edit = DraftToScore(setting, _json([*latest, *others]), _json(edited))
    return edit, selection.backends(policies, config, policy.project_id)


@lru_cache(maxsize=4)
def _sample(setting: ScoreSetting) -> tuple[list[Item], DatasetVersion]:
    version = DatasetVersion.objects.filter(pk=setting.version_id).first()
    if version is None or not version.total:
        raise InputError(_("The dataset has no items yet."))
    tuning = sampling.spread(version, setting.most, split="tune")
    if not (items := sampling.usable(tuning, setting.stage, dict(setting.stages))):
        raise InputError(_("The dataset has no labelled item that is not held out."))
    return items, version


def _find(setting: ScoreSetting, policies: Sequence[schema.ParsedPolicy]) -> Findings:
    runtime = runtime_for(setting.project_id, msgspec.json.decode(setting.config))
    return Engine(policies, runtime, dict(setting.stages)).find(_sample(setting)[0], setting.stage)


def _find_alone(setting: ScoreSetting, policy: str, rule: str) -> Findings:
    return _find(setting, [schema.parse_policy({"name": policy, "rules": [msgspec.json.decode(rule)]})])


_remembered = lru_cache(maxsize=8)(_find_alone)


def _is_costly(rule: Rule) -> bool:
    return isinstance(rule, ScoredRule) or rule.uses_model


def _outcomes(
    setting: ScoreSetting, snapshots: str, find_alone: Callable[[ScoreSetting, str, str], Findings]
) -> list[Outcome]:
    """A costly rule is seldom the edit, so it runs alone, and `find_alone` remembers what it found."""
    # A policy that was never published is compared with having no rules.
    policies = selection.parsed(msgspec.json.decode(snapshots)) or [schema.ParsedPolicy("", [])]
    rest = [schema.ParsedPolicy(one.name, list(filterfalse(_is_costly, one.rules))) for one in policies]
    found = [_find(setting, rest)]
    for policy in policies:
        found += (find_alone(setting, policy.name, _json(rule)) for rule in filter(_is_costly, policy.rules))
    items = _sample(setting)[0]
    decisions = merged(policies, items, found, setting.stage, dict(setting.stages))
    require_services(decisions)
    return Tally().add(items, decisions)


_published_outcomes = lru_cache(maxsize=4)(_outcomes)


def score(edit: DraftToScore) -> DraftScore:
    setting = edit.setting
    items, version = _sample(setting)
    if setting.uses_model:
        # Both sides share a model's answers. They may be errors, or quote a sample, so they are not kept.
        find_alone = cache(_find_alone)
        before = _outcomes(setting, edit.before, find_alone)
    else:
        find_alone = _remembered
        before = _published_outcomes(setting, edit.before, find_alone)
    after = before if edit.after == edit.before else _outcomes(setting, edit.after, find_alone)
    found = compare(enumerate(before), enumerate(after))
    examples = [
        ChangedItem(item.id, old.failed, item.excerpt()[:160], item.expected_action, old.actual, new.actual)
        for index in sorted(found.fixed[:_EXAMPLES] + found.broken[:_EXAMPLES])
        for item, old, new in [(items[index], before[index], after[index])]
    ]
    return DraftScore(
        shared=found.shared,
        total=version.total,
        held_out=version.held_out,
        errors=sum(outcome.actual == "error" for outcome in after),
        fixed=[items[index].id for index in found.fixed],
        broken=[items[index].id for index in found.broken],
        p_value=found.p_value,
        metrics=found.metrics,
        examples=examples,
    )


def read_answer(answer: dict[str, Any]) -> DraftScore:
    if "error" in answer:
        raise InputError(answer["error"])
    return msgspec.convert(answer, DraftScore)
