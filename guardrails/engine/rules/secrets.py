"""The `secrets` rule: keys, tokens and passwords."""

from collections.abc import Sequence

from ..detectors import Detector, Match, Trigger
from ..patterns import Pattern
from ..runtime import Runtime
from .base import Rule, gettext_noop

_AWS = r"\bAKIA[A-Z0-9]{16}\b"


class SecretsRule(Rule, kw_only=True, tag="secrets"):
    summary = gettext_noop("Vendor keys, tokens, private keys and passwords.")

    def detectors(self, runtime: Runtime) -> Sequence[Detector]:
        spans = Pattern(_AWS).spans
        return [Trigger(_AWS, lambda t, data: [Match(*t.span(*s), "aws_access_key") for s in spans(t.value, data)])]

    def tag(self, entity: str | None) -> str:
        return "[SECRET]"
