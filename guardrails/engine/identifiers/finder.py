"""Runs several recognisers as one trigger, so that a value which two of them claim is reported once."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from ..decision import RuleAction
from ..detectors import Match, Trigger
from ..patterns import Pattern, PatternSet
from ..text import Text

Spans = Iterable[tuple[int, int]]


class Recogniser(NamedTuple):
    """`confirm` gets the normalised text and the spans of the RE2 `pattern`, and answers in its offsets."""

    pattern: str
    confirm: Callable[[str, Spans], Iterable[Match]]


def checked(entity: str, pattern: str, check: Callable[[str, int, int], object]) -> Recogniser:
    """A recogniser that takes or leaves each span as it is."""

    def confirm(value: str, spans: Spans) -> Iterator[Match]:
        return (Match(start, end, entity) for start, end in spans if check(value, start, end))

    return Recogniser(pattern, confirm)


def is_alnum(char: str) -> bool:
    """ASCII only: Korean, Japanese and Chinese words touch the values they speak of."""
    return char.isascii() and char.isalnum()


def _outermost(matches: list[Match]) -> list[Match]:
    """Drops a match that lies inside another. Of two with one span, the first stays."""
    matches.sort(key=attrgetter("end"), reverse=True)
    matches.sort(key=attrgetter("start"))
    kept = matches[:1]
    for match in matches:
        if match.end > kept[-1].end:
            kept.append(match)
    return kept


_compiled = cache(Pattern)


def trigger(recognisers: Sequence[Recogniser], actions: Mapping[str, RuleAction]) -> Trigger:
    """The recognisers come in order of precedence. Each is compiled when a text first needs it."""
    sources = [recogniser.pattern for recogniser in recognisers]
    screen = cache(lambda: PatternSet(sources))

    def find(text: Text, data: bytes) -> list[Match]:
        value = text.value
        matches: list[Match] = []
        for hit in screen().hits(data):
            pattern, confirm = recognisers[hit]
            matches += confirm(value, _compiled(pattern).spans(value, data))
        if len(matches) > 1:
            matches = _outermost(matches)
        for match in matches:
            match.start, match.end = text.span(match.start, match.end)
            match.action = actions.get(match.entity or "")
        return matches

    return Trigger("|".join(f"(?:{source})" for source in sources), find)
