"""Finds the signals in one reading of a text: a set scan for gates, then only the clues that can match."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ..patterns import PatternSet
from .folding import fold
from .lexicon import HARMLESS, Clue, Language, scripts

#: A clue that weighs less than this only supports others, and is not looked for on its own.
_NOTABLE = 0.25


class Hit(NamedTuple):
    start: int
    end: int
    signal: str
    weight: float
    tool_weight: float


class _Group:
    """The clues of some languages behind one set, which also reports which of `cues` occur."""

    def __init__(self, languages: Sequence[str], cues: Sequence[str] = ()) -> None:
        clues = {clue: clue.gates for name in languages for clue in Language(name).clues()}
        uses = Counter(gate for gates in clues.values() for gate in gates)
        sources = [*cues, *uses]
        index = {source: number for number, source in enumerate(sources)}
        self._set = PatternSet(sources)
        self.cues = frozenset(range(len(cues)))
        self._behind: list[list[tuple[frozenset[int], Clue]]] = [[] for _source in sources]
        for clue, gates in clues.items():
            rarest = min(gates, key=uses.__getitem__)
            self._behind[index[rarest]].append((frozenset(index[gate] for gate in gates), clue))

    def scan(self, data: bytes) -> tuple[list[Clue], frozenset[int]]:
        hits = frozenset(self._set.hits(data))
        behind = self._behind
        return [clue for hit in hits for gates, clue in behind[hit] if gates <= hits], hits & self.cues


@cache
def _script_group(script: str) -> _Group:
    return _Group(scripts()[script])


def _excused(hits: list[Hit], excuses: list[Hit], size: int) -> list[Hit]:
    """Scales down each hit that starts or ends inside a harmless wording, by that wording's weight."""
    factors: list[float] = [1] * size
    for excuse in sorted(excuses, key=lambda excuse: -excuse.weight):
        factors[excuse.start : excuse.end] = [excuse.weight] * (excuse.end - excuse.start)
    scaled = ((hit, min(factors[hit.start], factors[hit.end - 1])) for hit in hits)
    return [hit._replace(weight=hit.weight * by, tool_weight=hit.tool_weight * by) for hit, by in scaled]


def _confirmed(clues: list[Clue], text: str, data: bytes, *, tool: bool) -> list[Hit]:
    folded = data.decode()

    def locate(chosen: list[Clue]) -> list[Hit]:
        return [
            Hit(*span, clue.signal, clue.weight, clue.tool_weight)
            for clue in chosen
            for span in clue.spans(text, folded, data)
        ]

    signals = [clue for clue in clues if clue.signal != HARMLESS]
    notable = [clue for clue in signals if (clue.tool_weight if tool else clue.weight) >= _NOTABLE]
    hits = locate(notable)
    if not hits:
        return hits
    hits += locate([clue for clue in signals if clue not in notable])
    excuses = locate([clue for clue in clues if clue.signal == HARMLESS])
    return _excused(hits, excuses, len(text)) if excuses else hits


class Finder:
    def __init__(self, cues: Sequence[str]) -> None:
        self._scripts = dict(enumerate(filter(None, scripts()), start=len(cues)))
        self._latin = _Group(scripts()[""], [*cues, *self._scripts.values()])

    def find(self, text: str, *, tool: bool) -> tuple[list[Hit], list[int]]:
        """The hits in `text`, which may hold tool output, and the indexes of the cues that occur."""
        data = fold(text)
        clues, found = self._latin.scan(data)
        cues = []
        for cue in sorted(found):
            if cue in self._scripts:
                clues += _script_group(self._scripts[cue]).scan(data)[0]
            else:
                cues.append(cue)
        return _confirmed(clues, text, data, tool=tool) if clues else [], cues
