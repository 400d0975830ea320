"""What the engine answers. Fields that have a default are left out of the JSON while they hold it."""

import re
from collections.abc import Sequence
from typing import Any, Literal, get_args

from msgspec import UNSET, Struct, UnsetType, structs

from .conversation import System, read_conversation

RuleAction = Literal["flag", "mask", "block"]
Action = Literal["pass", "flag", "mask", "block"]
ACTIONS: tuple[Action, ...] = get_args(Action)
STRENGTH: dict[str, int] = {action: strength for strength, action in enumerate(ACTIONS)}
#: Ends a path that was cut short, in a decision without text.
CUT_PATH = "/…"
_API_PATH = re.compile(
    r"(?:/(?:[0-9]{1,3}|system|content|text|tool_calls|function|function_call|custom|arguments|input|output"
    r"|refusal|source|data|title|summary|thinking|reasoning_content)(?=/|$))*"
)


class Violation(Struct, omit_defaults=True, gc=False):
    policy: str
    code: str
    type: str
    action: RuleAction
    entity: str | None
    message_index: int
    start: int
    end: int
    score: float | None
    #: The rule's code, where `code` is a topic's.
    rule: str | None = None
    #: The rule's own `message`.
    message: str | None = None
    #: A name from the rule's own vocabulary: a signal, a label, a category. Never sample text.
    detail: str | None = None
    #: A model's explanation. It may quote the sample.
    reason: str | None = None
    #: What another guardrail put in the span's place. It may quote the sample.
    replacement: str | None = None
    #: A JSON Pointer within the message, unless the match is in a plain `content` string.
    path: str | None = None

    @property
    def rule_code(self) -> str:
        return self.rule or self.code


def place_of(violation: Violation) -> tuple[int, int, int]:
    """Sorts violations in the order of the text, the longer first."""
    return violation.message_index, violation.start, -violation.end


class RuleError(Struct, omit_defaults=True, gc=False):
    """A rule that could not answer. `message` holds neither sample text nor a key."""

    policy: str
    code: str
    type: str
    message: str
    #: The service has failed for so long that a run should stop.
    down: bool = False


class Score(Struct, gc=False):
    """The highest score that a scored rule gave a sample, whether or not it fired."""

    policy: str
    code: str
    score: float


class Usage(Struct, omit_defaults=True, gc=False):
    """What a model or service spent on one sample."""

    ms: float = 0.0
    calls: int = 0
    reused: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    policy: str = ""
    code: str = ""


def _without_own_keys(path: str) -> str:
    """Past the chat APIs' own fields, a path is made of the sample's keys, which are text too."""
    known = _API_PATH.match(path)
    assert known
    return path if known[0] == path else known[0] + CUT_PATH


class Decision(Struct, omit_defaults=True, gc=False):
    action: Action
    blocked: bool
    mutated: bool
    sanitized: str | None
    violations: Sequence[Violation]
    errors: Sequence[RuleError]
    #: In the shape that was sent.
    sanitized_messages: list[Any] | UnsetType | None = UNSET
    scores: Sequence[Score] = ()
    usage: Sequence[Usage] = ()
    sanitized_system: System | UnsetType = UNSET
    #: How many images, recordings and files were passed on unread.
    unchecked: int = 0
    #: How many violations there are, if they were too many to list. All of them are masked.
    violation_count: int | None = None
    #: The caller's vault, with this check's values added.
    vault: dict[str, str] | None = None

    def texts(self) -> list[str]:
        """Every text that would be passed on."""
        if not self.sanitized_messages:
            return [] if self.sanitized is None else [self.sanitized]
        conversation = read_conversation(self.sanitized_messages, self.sanitized_system or None)
        return [part.content for part in conversation.parts]

    def as_blocked(self) -> "Decision":
        """For a caller that cannot apply the masks, and so must pass nothing on."""
        blocked = structs.replace(self, action="block", blocked=True, mutated=False, sanitized=None)
        blocked.sanitized_messages = UNSET if self.sanitized_messages is UNSET else None
        blocked.sanitized_system = UNSET if self.sanitized_system is UNSET else None
        return blocked

    def without_text(self) -> "Decision":
        """With nothing that could quote the sample."""
        violations = [
            structs.replace(one, reason=None, replacement=None, path=one.path and _without_own_keys(one.path))
            for one in self.violations
        ]
        texts = {"sanitized": None, "sanitized_messages": UNSET, "sanitized_system": UNSET, "vault": None}
        return structs.replace(self, violations=violations, **texts)
