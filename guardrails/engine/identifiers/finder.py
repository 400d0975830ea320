"""A recogniser, and how it becomes one of a rule's triggers."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from ..decision import RuleAction
from ..detectors import Match, Trigger
from ..patterns import Pattern
from ..text import Text

_compiled = cache(Pattern)

Spans = Iterable[tuple[int, int]]


class Recogniser(NamedTuple):
    """`confirm` gets the normalised text and the spans of the RE2 `pattern`, and answers in its offsets."""

    pattern: str
    confirm: Callable[[str, Spans], Iterable[Match]]
    #: A narrower pattern that a text must also hold.
    gate: str | None = None


def checked(entity: str, pattern: str, check: Callable[[str, int, int], object]) -> Recogniser:
    """A recogniser that takes or leaves each span as it is."""

    def confirm(value: str, spans: Spans) -> Iterator[Match]:
        return (Match(start, end, entity) for start, end in spans if check(value, start, end))

    return Recogniser(pattern, confirm)


def is_alnum(char: str) -> bool:
    """ASCII only: Korean, Japanese and Chinese words touch the values they speak of."""
    return char.isascii() and char.isalnum()


def trigger(recogniser: Recogniser, actions: Mapping[str, RuleAction]) -> Trigger:
    """The pattern is compiled when a text first needs it."""
    source, confirm, gate = recogniser

    def find(text: Text, data: bytes) -> Iterable[Match]:
        matches = confirm(text.value, _compiled(source).spans(text.value, data))
        if not actions and text.value is text.original:
            return matches
        return [
            Match(*text.span(match.start, match.end), match.entity, action=actions.get(match.entity or ""))
            for match in matches
        ]

    return Trigger(gate or source, find, exclusive=True)
