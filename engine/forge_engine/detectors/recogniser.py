"""A recogniser, and how it becomes one of a rule's triggers."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from forge_engine.decision import RuleAction
from forge_engine.text.normalising import Text
from forge_engine.text.patterns import Pattern

from .kinds import Match, Trigger

Spans = Iterable[tuple[int, int]]


class Recogniser(NamedTuple):
    """`find` runs on a normalised text in which the RE2 `pattern` occurs, and answers in its offsets."""

    pattern: str
    find: Callable[[str], Iterable[Match]]
    #: It also runs on the text as it was written, where that differs.
    as_written: bool = False


# Compiled when a text first needs it.
_compiled = cache(Pattern)


@cache
def stdnum(module: str) -> Any:
    """A module of python-stdnum, which is slow to import and seldom needed."""
    return import_module(f"stdnum.{module}")


def proposed(pattern: str, confirm: Callable[[str, Spans], Iterable[Match]], cue: str = "") -> Recogniser:
    """A recogniser that starts from the spans of its pattern. A `cue` is a cheaper pattern to wait for."""
    return Recogniser(
        cue or pattern, lambda value: confirm(value, _compiled(pattern).spans(value, value.encode()))
    )


def deferred(module: str, function: str) -> Callable[..., Iterable[Match]]:
    """A finder whose module is imported, and its patterns compiled, only once a text has its cue."""
    load = cache(lambda: getattr(import_module(module), function))
    return lambda *arguments: load()(*arguments)


def checked(entity: str, pattern: str, check: Callable[[str, int, int], object]) -> Recogniser:
    """A recogniser that takes or leaves each span as it is."""

    def confirm(value: str, spans: Spans) -> Iterator[Match]:
        return (Match(start, end, entity) for start, end in spans if check(value, start, end))

    return proposed(pattern, confirm)


def is_alnum(char: str) -> bool:
    """ASCII only: Korean, Japanese and Chinese words touch the values they speak of."""
    return char.isascii() and char.isalnum()


def trigger(recogniser: Recogniser, actions: Mapping[str, RuleAction]) -> Trigger:
    def find(text: Text) -> Iterable[Match]:
        matches = recogniser.find(text.value)
        if not actions and text.value is text.original:
            return matches
        return [
            Match(*text.span(match.start, match.end), match.entity, action=actions.get(match.entity or ""))
            for match in matches
        ]

    return Trigger(recogniser.pattern, find, recogniser.as_written, exclusive=True)
