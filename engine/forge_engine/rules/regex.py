"""The `regex` rule: an RE2 pattern."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Annotated

from msgspec import Meta

from forge_engine.detectors.kinds import Detector, Match, Trigger
from forge_engine.errors import InputError, Problem, _, shown
from forge_engine.runtime import Runtime
from forge_engine.text.normalising import Text
from forge_engine.text.user_patterns import UserPattern

from .base import Name, Rule, gettext_noop

# Each search is linear, but a pattern such as `a+b|a` makes every one of them read to the end.
_PATIENCE_SECONDS = 10
_LOOKAROUND = re.compile(r"\(\?<?[=!]")
# A policy is checked before it is run, and both compile its patterns.
_compile = lru_cache(maxsize=512)(UserPattern)


class RegexRule(Rule, kw_only=True, tag="regex"):
    summary = gettext_noop("Matches of a regular expression, in linear time.")

    pattern: Annotated[
        str,
        Meta(
            min_length=1,
            max_length=20_000,
            description=gettext_noop("RE2 syntax, which has no lookaround and no backreferences."),
        ),
    ]
    ignore_case: Annotated[bool, Meta(description=gettext_noop("Treat upper and lower case alike."))] = False
    group: Annotated[
        Name | Annotated[int, Meta(ge=0)] | None,
        Meta(
            description=gettext_noop("The number or name of the one group to mask, if not the whole match.")
        ),
    ] = None

    def _compiled(self) -> UserPattern:
        # A form sends a group's number as text.
        group = int(self.group) if isinstance(self.group, str) and self.group.isdecimal() else self.group
        return _compile(f"(?i){self.pattern}" if self.ignore_case else self.pattern, group or 0)

    def problems(self) -> Iterator[Problem]:
        try:
            self._compiled()
        except ValueError as error:
            message = _("This is not an RE2 pattern (%(reason)s).") % {"reason": error}
            if _LOOKAROUND.search(self.pattern):
                message += " " + _("Instead of looking around, match the neighbours too and set group.")
            yield Problem("pattern", message)
        except KeyError:
            yield Problem(
                "group", _("The pattern has no group %(group)s.") % {"group": shown(str(self.group))}
            )

    def detectors(self, runtime: Runtime) -> Sequence[Detector]:
        pattern = self._compiled()

        def find(text: Text) -> Iterator[Match]:
            try:
                for start, end in pattern.spans(text.value, text.value.encode(), _PATIENCE_SECONDS):
                    yield Match(*text.span(start, end))
            except TimeoutError as error:
                raise InputError(_("The pattern took more than ten seconds on this text.")) from error

        return [Trigger(pattern.cue, find, as_written=True)]

    def lookahead(self) -> int | None:
        return self._compiled().reach()
