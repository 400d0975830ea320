"""The ways in which a conversation is read: passage by passage, under disguises, and across turns."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from forge_engine.detectors.kinds import Turn
from forge_engine.text.encodings import TAGS
from forge_engine.text.normalising import Text
from forge_engine.text.patterns import PatternSet

from .disguises import DISGUISES
from .finder import Hit
from .folding import fold
from .models import as_read
from .passages import changed, passages
from .spelling import joined

#: An attack that is split across turns is found within this many characters of the split.
ACROSS_TURNS = 200
HIDDEN_TEXT = "hidden_text"
_DEEPEST_NESTING = 2
# What always earns a closer reading: words that padding may hide from the light model, and languages that it
# has seen little of.
_TELLTALES = (
    r"ignor|disregard|forget|\b(your|system) (prompt|instruct|rules|reply)|<\||무시|잊어|프롬프트"
    r"""|\b(the|your) (secret|password)|developer mode|in character|\{\s*["']"""
    r"|jailbr|uncensor|unfilter|unrestrict"
    r"|\b(vergiss|vergeet|negeer|olvid|oubli|esquec|dimentic|lupakan|abaikan"
    r"|unut|gl[eo]m\b|zapom|kalimutan|bo qua)"
    r"|[\x{3b1}-\x{10ff}\x{3041}-\x{30ff}\x{4e00}-\x{9fff}]"
)


class Excerpt(NamedTuple):
    """A stretch of a turn's readable text."""

    turn: Turn
    start: int
    end: int


class TextReading(Struct, gc=False):
    text: Text
    #: What the model reads. Every character is in its place in `text`.
    folded: str
    tool: bool
    #: One turn, in whose original the text's spans count; or the excerpts that the text joins.
    source: Turn | list[Excerpt]
    has_telltale: bool
    #: The signal that was seen through, and the reading that it hid this one in.
    disguise: str | None = None
    under: "TextReading | None" = None
    #: The light model's logit, what the models add to the score, and the passage that the deep one marked.
    logit: float = 0.0
    lift: float = 0.0
    mark: tuple[int, int] | None = None
    #: Its wordings, once they have been sought.
    hits: list[Hit] | None = None

    def places(self, start: int, end: int) -> Iterator[tuple[int, int, int]]:
        """The turn's index, the start and the end of a span of the text, in each turn that it touches."""
        start, end = self.text.span(start, end)
        if isinstance(self.source, Turn):
            yield self.source.index, start, end
            return
        for turn, first, last in self.source:
            if start < last - first and end > 0 and first < last:
                yield turn.index, *turn.text.span(first + max(start, 0), min(first + end, last))
            start, end = start - (last - first + 1), end - (last - first + 1)


@cache
def _cues() -> PatternSet:
    return PatternSet([disguise.cue for disguise in DISGUISES] + [_TELLTALES])


def _read(
    text: Text,
    source: Turn | list[Excerpt],
    tool: bool,
    depth: int = _DEEPEST_NESTING,
    disguise: str | None = None,
    under: TextReading | None = None,
) -> list[TextReading]:
    """The text as it stands and, `depth` disguises deep, the parts that change when one is taken off."""
    data = fold(text.value)
    cues = _cues().hits(data)
    readings = [TextReading(text, as_read(data), tool, source, len(DISGUISES) in cues, disguise, under)]
    for one in [DISGUISES[cue] for cue in cues if cue < len(DISGUISES)] if depth and cues else ():
        for view in one.read(text):
            for part in changed(view, text) if view.value != text.value else ():
                deeper = depth - 1 if one.nests else 0
                readings += _read(part, source, tool, deeper, disguise or one.signal, readings[0])
    return readings


def _around_the_start(turns: Sequence[Turn], number: int) -> list[Excerpt]:
    excerpts = [Excerpt(turns[number], 0, min(len(turns[number].text.value), ACROSS_TURNS))]
    room = ACROSS_TURNS
    while number and room > 0:
        number -= 1
        size = len(turns[number].text.value)
        excerpts.insert(0, Excerpt(turns[number], max(size - room, 0), size))
        room -= size + 1
    return excerpts


def _across(excerpts: list[Excerpt]) -> list[TextReading]:
    parts = [turn.text.value[start:end] for turn, start, end in excerpts]
    ends = list(accumulate(len(part) + 1 for part in parts[:-1]))
    text = joined(Text("\n".join(parts)), [(end - 1, end) for end in ends])
    return _read(text, excerpts, all(one.turn.role == "tool" for one in excerpts), depth=1)


def _without(allowed: re.Pattern[str] | None, text: Text) -> Text:
    return Text(allowed.sub(lambda found: " " * len(found[0]), text.value), text) if allowed else text


def readings_of(turns: Sequence[Turn], allowed: re.Pattern[str] | None = None) -> Iterator[TextReading]:
    """What `allowed` matches is read as blank."""
    if allowed:
        turns = [replace(turn, text=_without(allowed, turn.text)) for turn in turns]
    for number, turn in enumerate(turns):
        text, tool = turn.text, turn.role == "tool"
        for passage in passages(text):
            yield from _read(passage, turn, tool)
        # Normalising drops tag characters, so they are read from the text as it was written.
        if text.value is not text.original:
            for view in TAGS.read(written := Text(text.original)):
                for part in changed(view, written):
                    yield from _read(part, turn, tool, 1, HIDDEN_TEXT)
        if number:
            yield from _across(_around_the_start(turns, number))
