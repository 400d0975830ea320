"""The three ways in which a rule can look at a sample.

Triggers of all rules share one RE2 scan, and terms share one automaton, so a text that hits nothing costs
two passes however many rules there are. An inspector sees whole samples, a batch at a time.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from forge_engine.conversation import Part, PartKind, Role
from forge_engine.decision import RuleAction, Usage
from forge_engine.stages import Direction
from forge_engine.text.normalising import Text


class Match(Struct, gc=False):
    """A span of the original text. The optional fields are those of a Violation."""

    start: int
    end: int
    entity: str | None = None
    #: From 0 to 1. The engine drops a match that scores under the rule's threshold.
    score: float | None = None
    #: Set by inspectors only.
    message_index: int = 0
    action: RuleAction | None = None
    code: str | None = None
    detail: str | None = None
    reason: str | None = None
    replacement: str | None = None


class Trigger(NamedTuple):
    """When the RE2 `pattern` occurs in the normalised text, `find` gets that text."""

    pattern: str
    find: Callable[[Text], Iterable[Match]]
    #: Also look at the text as it was written, where normalising changed it.
    as_written: bool = False
    #: Drop a match inside another of the same rule. Of two with one span, the earlier trigger's stays.
    exclusive: bool = False


class Terms(NamedTuple):
    """Words in canonical form. `accept` gets the folded text and the span of an occurrence in it."""

    words: Sequence[str]
    accept: Callable[[str, int, int], bool]
    #: If given, it must also accept the occurrence as it stands in the original.
    as_typed: Callable[[str], bool] | None = None


class Turn(Struct, gc=False):
    """A part of a conversation, decoded and normalised. A call's text is its arguments."""

    #: The part's number, which a match in it gives as its `message_index`.
    index: int
    role: Role
    text: Text
    kind: PartKind = "text"
    tool: str | None = None


class Case(Struct, gc=False):
    """The parts of one sample that a rule reads (at least one)."""

    turns: list[Turn]
    stage: str
    context: str | None
    direction: Direction = "to_model"
    #: The whole conversation, also what the rule does not read.
    parts: Sequence[Part] = ()


class Finding(Struct, gc=False):
    """An inspector's answer for one case. A scored rule also returns matches under its threshold."""

    matches: Sequence[Match] = ()
    #: Why there is no answer, free of sample text and keys.
    error: str | None = None
    down: bool = False
    usage: Usage | None = None


class Inspector(NamedTuple):
    """`inspect` returns one finding per case, in order."""

    inspect: Callable[[list[Case]], Iterable[Finding]]
    #: Only this many characters of earlier turns bear on a turn, and later turns add to what was found.
    #: A session then skips the rest of its history. None: any part of the conversation may matter.
    lookbehind: int | None = None


Detector = Trigger | Terms | Inspector
