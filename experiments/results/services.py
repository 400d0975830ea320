"""Filters and pages a run's results.

Each slice lists its distinct outcomes with their counts. A filter is applied to those lists, which gives the
number of matches and the few slices that a page lies in without reading any other result.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import msgspec
from django.db.models import QuerySet

from experiments.datasets import items
from experiments.models import Experiment, Result
from forge.web.paging import Page, covering
from forge_engine.decision import STRENGTH, Decision
from forge_engine.harness.corpus.items import Item
from forge_engine.harness.scoring.metrics import UNCATEGORISED
from forge_engine.harness.scoring.outcomes import Outcome

from . import findings

KINDS: dict[str, Callable[[Outcome], bool]] = {
    "failed": lambda one: one.failed,
    "right": lambda one: one.is_scored and not one.failed,
    "fp": lambda one: one.cell == "fp",
    "fn": lambda one: one.cell == "fn",
    "tp": lambda one: one.cell == "tp",
    "tn": lambda one: one.cell == "tn",
    "too_strong": lambda one: one.cell == "tp" and STRENGTH[one.actual] > STRENGTH[one.expected],
    "error": lambda one: one.actual == "error",
    "leak": lambda one: one.leak,
    "damaged": lambda one: one.damaged,
    "wrong_code": lambda one: one.wrong_code,
    "unreviewed": lambda one: not one.is_scored,
}
_FEW_RESULTS = 100
_ITEM_COLUMNS = tuple(f"item__{name}" for name in items.COLUMNS)
read_outcomes = msgspec.json.Decoder(list[tuple[Outcome, int]]).decode


SUBSETS: dict[str, Callable[[Outcome], bool]] = {
    "tune": lambda one: not one.held_out,
    "holdout": lambda one: one.held_out,
    "unseen": lambda one: not one.seen,
}


def _matches(wanted: str, name: str | None) -> bool:
    return not wanted or wanted.casefold() == (name or "").casefold()


@dataclass(frozen=True)
class Filter:
    """An empty field matches everything, and case is ignored. `q` is text to look for in the item."""

    outcome: str = ""
    expected: str = ""
    actual: str = ""
    split: str = ""
    category: str = ""
    policy: str = ""
    rule: str = ""
    entity: str = ""
    q: str = ""

    def accepts(self, one: Outcome) -> bool:
        return (
            (not self.outcome or KINDS[self.outcome](one))
            and self.expected in ("", one.expected)
            and self.actual in ("", one.actual)
            and (not self.split or SUBSETS[self.split](one))
            and _matches(self.category, one.category or UNCATEGORISED)
            and (not (self.policy or self.rule or self.entity) or any(map(self._fired, one.fired)))
        )

    def _fired(self, fired: Sequence[str | None]) -> bool:
        policy, rule, entity, _action = fired
        return _matches(self.policy, policy) and _matches(self.rule, rule) and _matches(self.entity, entity)


class Trace(NamedTuple):
    position: int
    item: Item
    outcome: Outcome
    decision: Decision


class SliceMatches(NamedTuple):
    """The matching outcomes of one slice, by their numbers, and how many results have each."""

    start: int
    outcomes: dict[int, Outcome]
    counts: dict[int, int]

    @property
    def size(self) -> int:
        return sum(self.counts.values())


class Results:
    def __init__(self, run: Experiment, chosen: Filter | None = None) -> None:
        self.run = run
        self.chosen = chosen or Filter()

    def parts(self, **lookup: Any) -> list[SliceMatches]:
        """In corpus order. `lookup` narrows the slices."""
        parts = []
        for start, stored in (
            self.run.slices.filter(**lookup).order_by("start").values_list("start", "outcomes")
        ):
            outcomes, counts = {}, {}
            for number, (outcome, count) in enumerate(read_outcomes(stored), start):
                if self.chosen.accepts(outcome):
                    outcomes[number], counts[number] = outcome, count
            parts.append(SliceMatches(start, outcomes, counts))
        return parts

    def rows(self, part: SliceMatches) -> QuerySet[Result]:
        rows = Result.objects.filter(experiment_id=self.run.pk, outcome__in=list(part.outcomes))
        return rows.filter(items.holding(self.chosen.q, "item__")) if self.chosen.q else rows

    def _traces(self, rows: QuerySet[Result], outcomes: dict[int, Outcome]) -> list[Trace]:
        traces = []
        values = rows.order_by("position").values_list("position", "outcome", "findings", *_ITEM_COLUMNS)
        for position, number, stored, *columns in values:
            item, outcome = items.item_of(columns), outcomes[number]
            traces.append(Trace(position, item, outcome, findings.unpack(stored, item, outcome)))
        return traces

    def each(self, parts: Iterable[SliceMatches] | None = None) -> Iterator[Trace]:
        """Every match in corpus order, with no more in memory than one slice or a few results."""
        for part in _gathered(self.parts() if parts is None else parts):
            yield from self._traces(self.rows(part), part.outcomes)

    def at(self, positions: Iterable[int]) -> dict[int, Trace]:
        wanted = list(positions)
        spans = self.run.slices.values_list("start", "end")
        starts = [start for start, end in spans if any(start <= one < end for one in wanted)]
        whole = _joined(self.parts(start__in=starts))
        traces = self._traces(self.rows(whole).filter(position__in=wanted), whole.outcomes)
        return {trace.position: trace for trace in traces}

    def page(self, offset: int, limit: int, *, counted: bool = True) -> Page[Trace]:
        """Without `counted`, a search for text stops when the page is full."""
        parts = [part for part in self.parts() if part.size]
        if self.chosen.q:
            found = self._search(parts)
            ids = list(found if counted else islice(found, offset + limit + 1))
            count = len(ids) if counted or len(ids) <= offset + limit else None
            ids = ids[offset : offset + limit]
        else:
            count = sum(part.size for part in parts)
            before, parts = covering(parts, offset, limit)
            rows = self.rows(_joined(parts)).order_by("position").values_list("pk", flat=True)
            ids = list(rows[offset - before : offset - before + limit])
        return Page(self._traces(Result.objects.filter(pk__in=ids), _joined(parts).outcomes), offset, count)

    def following(self, position: int) -> int | None:
        """The position of the next match."""
        parts = [part for part in self.parts(end__gt=position) if part.size]
        later = self.rows(_joined(parts[:2])).filter(position__gt=position)
        return later.order_by("position").values_list("position", flat=True).first()

    def outcomes(self) -> dict[int, Outcome]:
        """The matching outcomes, by the numbers that results know them by."""
        return _joined(self.parts()).outcomes

    def _search(self, parts: list[SliceMatches]) -> Iterator[int]:
        for first in range(0, len(parts), 10):
            rows = self.rows(_joined(parts[first : first + 10]))
            yield from rows.order_by("position").values_list("pk", flat=True)


def _gathered(parts: Iterable[SliceMatches]) -> Iterator[SliceMatches]:
    """Joins neighbours that have few matches, so that a rare kind does not cost a query for each slice."""
    group: list[SliceMatches] = []
    size = 0
    for part in parts:
        if size and size + part.size > _FEW_RESULTS:
            yield _joined(group)
            group, size = [], 0
        group.append(part)
        size += part.size
    if size:
        yield _joined(group)


def _joined(parts: Sequence[SliceMatches]) -> SliceMatches:
    outcomes = {number: outcome for part in parts for number, outcome in part.outcomes.items()}
    return SliceMatches(
        0, outcomes, {number: count for part in parts for number, count in part.counts.items()}
    )
