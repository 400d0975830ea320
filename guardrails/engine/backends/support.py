"""Scores each sentence of an answer by how little its context entails it."""

import re
from collections import Counter, defaultdict
from itertools import islice
from typing import TYPE_CHECKING

from ..detectors import Match
from ..errors import InputError, _
from ..text import normalise
from .local import Passage
from .spans import sentences

if TYPE_CHECKING:
    from .network import Network

_WINDOW = 480
#: A sentence is tried against this many windows of a long context, which keeps the work linear.
_CANDIDATES = 3
_COMMON = 50
_SUPPORTING = ("entailment", "entailed", "supported", "consistent")
# Korean, Chinese and Japanese words carry endings or have no spaces, so their characters count in pairs.
_TERM = re.compile(r"(?=([\u3040-\u9fff가-힣]{2}))|([^\W\u3040-\u9fff가-힣]+)")


def _terms(text: str) -> set[str]:
    return {pair or word for pair, word in _TERM.findall(text.casefold())}


class _Context:
    def __init__(self, windows: list[str]) -> None:
        self._windows = windows
        self._holding: dict[str, list[int]] = defaultdict(list)
        for index, window in enumerate(windows):
            for term in _terms(window):
                self._holding[term].append(index)

    def nearest(self, claim: str) -> list[str]:
        """The windows that share the most, and the rarest, words with the claim."""
        if len(self._windows) <= _CANDIDATES:
            return self._windows
        votes = Counter[int]()
        for term in sorted(_terms(claim)):
            holding = self._holding.get(term, [])
            votes.update(dict.fromkeys(holding[:_COMMON], 1_000_000 // max(1, len(holding))))
        chosen = [index for index, _votes in votes.most_common(_CANDIDATES)] or range(_CANDIDATES)
        return [self._windows[index] for index in chosen]


def _supporting_label(network: "Network") -> int:
    for index, label in enumerate(network.labels):
        if label.casefold() in _SUPPORTING:
            return index
    raise InputError(_("A grounding model needs a label named entailment, supported or consistent."))


def unsupported(network: "Network", passages: list[Passage]) -> list[list[Match]]:
    label = _supporting_label(network)
    claim_size = network.window(_WINDOW) // 4
    pairs: list[tuple[str, str]] = []
    plans = []
    for text, source in passages:
        source = normalise(source or "").value
        context = _Context([source[start:end] for start, end in network.cut(source, claim_size * 3)])
        plan = []
        for start, end in (span for part in sentences(text) for span in network.cut(text, claim_size, part)):
            premises = context.nearest(text[start:end])
            pairs += [(premise, text[start:end]) for premise in premises]
            plan.append((start, end, len(premises)))
        plans.append(plan)
    support = (chances[label] for chances in network.classify(pairs))
    return [
        [Match(start, end, score=round(1 - max(islice(support, n), default=0), 4)) for start, end, n in plan]
        for plan in plans
    ]
