"""The `person` and `location` entities of the `pii` rule, from a token-classification model."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..detectors import Inspector, Match
from ..errors import InputError, _
from ..runtime import Backend, Runtime
from .local import LocalModel, Passage
from .spans import Span

if TYPE_CHECKING:
    from .network import Network

_WINDOW = 128
_LABELS = {
    "person": re.compile(r"(?:[BIESLU]-)?(?:PER|PERSON|PS)(?:-[BI])?", re.IGNORECASE),
    "location": re.compile(r"(?:[BIESLU]-)?(?:LOC|LOCATION|GPE|LC)(?:-[BI])?", re.IGNORECASE),
}
#: The least probability at which a word counts.
_LEAST = {"person": 0.5, "location": 0.5}
# Letters of the scripts that put spaces between words. In the others, each token stands for itself.
_SPACED_LETTERS = re.compile(r"[^\W\d_\u0e00-\u0eff\u1100-\u11ff\u3040-\u9fff가-힣]{2}")
_INSIDE_A_NAME = re.compile(r" ?|[-']|(?<=\b\w)\. ?")


def backends(model: str | None, runtime: Runtime) -> list[Backend]:
    return LocalModel(model, "names").backends()


def inspector(entities: list[str], model: str | None, runtime: Runtime) -> Inspector:
    wanted = sorted(set(entities))

    def task(network: "Network", passages: list[Passage]) -> list[list[Match]]:
        return _find(wanted, network, passages)

    return LocalModel(model, "names").inspector(task, wanted, runtime)


def _columns(entity: str, network: "Network") -> list[int]:
    columns = [index for index, label in enumerate(network.labels) if _LABELS[entity].fullmatch(label)]
    if not columns:
        raise InputError(_("The model has no label for the entity %(entity)s.") % {"entity": entity})
    return columns


def _words(text: str, tokens: list[tuple[Span, list[float]]]) -> list[tuple[int, int, list[float]]]:
    """Joins the pieces of each word. Models are trained to label the first piece."""
    words: list[tuple[int, int, list[float]]] = []
    for (start, end), chances in tokens:
        start = end - len(text[start:end].lstrip())
        if words and words[-1][1] >= start > 0 and _SPACED_LETTERS.match(text, start - 1):
            words[-1] = words[-1][0], end, words[-1][2]
        elif start < end:
            words.append((start, end, chances))
    return words


def _joined(text: str, found: list[Match]) -> Iterator[Match]:
    """One match for each run of words, also where two windows saw it."""
    last = None
    for match in sorted(found, key=lambda match: match.start):
        if last and (match.start < last.end or _INSIDE_A_NAME.fullmatch(text, last.end, match.start)):
            last.end, last.score = max(last.end, match.end), max(last.score or 0, match.score or 0)
            continue
        if last:
            yield last
        last = match
    if last:
        yield last


def _find(entities: list[str], network: "Network", passages: list[Passage]) -> list[list[Match]]:
    columns = {entity: _columns(entity, network) for entity in entities}
    size = network.window(_WINDOW)
    plans = [network.cut(passage.text, size) for passage in passages]
    pieces = [one.text[start:end] for one, plan in zip(passages, plans, strict=True) for start, end in plan]
    tagged = iter(network.tag(pieces))
    results = []
    for (text, _context), plan in zip(passages, plans, strict=True):
        words = [
            (left + start, left + end, chances)
            for left, right in plan
            for start, end, chances in _words(text[left:right], next(tagged))
        ]
        matches: list[Match] = []
        for entity, indexes in columns.items():
            scored = (
                Match(start, end, entity, round(sum(p[i] for i in indexes), 4)) for start, end, p in words
            )
            matches += _joined(text, [one for one in scored if (one.score or 0) >= _LEAST[entity]])
        results.append(matches)
    return results
