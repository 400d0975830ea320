"""What the engine is asked about: one text or one conversation."""

import re
from collections.abc import Sequence
from typing import Any, Self

import msgspec
from msgspec import Struct, structs

from .conversation import Conversation, Part, System, read_conversation, rewritten, speaker
from .errors import InputError, _, unknown_name
from .limits import MAX_ITEM_CHARS
from .stages import Direction, Stages

# PostgreSQL refuses NUL, and a lone surrogate has no UTF-8 form.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_LEAD_CHARS = 50


class Sample(Struct, kw_only=True, gc=False):
    """Holds `text`, or `messages` as they were sent. With no `stage`, the caller's default applies."""

    text: str | None = None
    messages: list[Any] | None = None
    system: System = None
    stage: str | None = None
    context: str | None = None

    def read(self, direction: Direction = "to_model") -> Conversation:
        if self.messages is None:
            return Conversation([Part(speaker(direction), self.text or "")])
        return read_conversation(self.messages, self.system)

    def parts(self, direction: Direction = "to_model") -> list[Part]:
        return self.read(direction).parts

    def excerpt(self) -> str:
        """The user's first and last words, then the last text, since conversations often end alike."""
        said = [part for part in self.parts() if part.content]
        asked = [part.content for part in said if part.role == "user" and part.kind == "text"]
        *lead, last = dict.fromkeys([*asked[:1], *asked[-1:], said[-1].content if said else ""])
        return " … ".join([*(text[:_LEAD_CHARS] for text in lead), last])

    def with_texts(self, texts: Sequence[str]) -> Self:
        """The same sample with another content in each of its parts. That of a structured part is JSON."""
        if self.messages is None:
            return structs.replace(self, text=texts[0])
        changes = [
            (part, text) for part, text in zip(self.parts(), texts, strict=True) if text != part.content
        ]
        messages, system = rewritten(self.messages, self.system, changes)
        return structs.replace(self, messages=messages, system=system)

    def size(self) -> int:
        """The characters that count towards the limit on one item."""
        body = len(self.text) if self.text else sum(len(part.content) for part in self.parts())
        return body + len(self.context) if self.context else body


def stage_problem(sample: Sample, default: str, stages: Stages) -> str | None:
    """Why running `sample` would check nothing, if it would."""
    stage = sample.stage or default
    if stage not in stages:
        return _("The stage %(problem)s") % {"problem": unknown_name(stage, stages)}
    if sample.messages and stages[stage] == "from_model" and not sample.read().replies:
        return _("A stage that comes from the model reads assistant messages, and there is none.")
    return None


def check_sample(sample: Sample, default: str, stages: Stages, *, allow_nul: bool = False) -> None:
    """Refuses a sample from a form, a request or the command line that cannot be checked.

    Rules can read a NUL character, so a caller that will not store the text as it is may allow it.
    """
    if (sample.text is None) == (sample.messages is None) or sample.messages == []:
        raise InputError(_("Give either a text or a list of messages."))
    if sample.system is not None and sample.messages is None:
        raise InputError(_("The field system goes with messages, not with a text."))
    texts = [sample.text] if sample.text else [part.content for part in sample.parts()]
    texts.append(sample.context or "")
    if sum(map(len, texts)) > MAX_ITEM_CHARS:
        raise InputError(_("The sample is past the limit of 1,000,000 characters."))
    try:
        msgspec.json.encode(sample)
    except UnicodeError as error:
        raise _unstorable() from error
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(_("The sample cannot be written as JSON.")) from error
    if not allow_nul and "\0" in "".join(texts):
        raise _unstorable()
    if problem := stage_problem(sample, default, stages):
        raise InputError(problem)


def _unstorable() -> InputError:
    return InputError(_("The sample holds a NUL character or a lone surrogate."))
