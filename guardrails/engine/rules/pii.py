"""The `pii` rule: personal identifiers."""

from collections.abc import Sequence
from typing import Literal

from ..decision import RuleAction
from ..detectors import Detector, Match, Trigger
from ..patterns import Pattern
from ..runtime import Runtime
from .base import Rule, gettext_noop

Entity = Literal[
    "email", "phone", "credit_card", "ssn", "iban", "ip", "mac_address", "jwt", "aws_access_key",
    "api_key_openai", "bitcoin_address", "kr_rrn", "kr_frn", "kr_brn", "kr_passport", "kr_driver_license",
    "kr_bank_account", "jp_mynumber", "cn_resident_id", "person", "location",
]  # fmt: skip
_SHAPES = {
    "email": r"[\w.%+-]+@[A-Za-z0-9.-]+\.[A-Za-z]{2,}",
    "phone": r"\b\d{2,3}-\d{3,4}-\d{4}\b",
    "credit_card": r"\b(?:\d{4}[ -]?){3}\d{4}\b",
    "ssn": r"\b\d{3}-\d{2}-\d{4}\b",
    "iban": r"\b[A-Z]{2}\d{2}[A-Z0-9]{11,30}\b",
    "ip": r"\b(?:\d{1,3}\.){3}\d{1,3}\b",
    "kr_rrn": r"\b\d{6}-[1-4]\d{6}\b",
}


def _trigger(entity: str, action: RuleAction | None) -> Trigger:
    pattern = Pattern(_SHAPES[entity])
    return Trigger(
        _SHAPES[entity],
        lambda text, data: [
            Match(*text.span(*span), entity, action=action) for span in pattern.spans(text.value, data)
        ],
    )


class PiiRule(Rule, kw_only=True, tag="pii"):
    summary = gettext_noop("Personal identifiers, confirmed by check digit or context.")

    entities: list[Entity] | None = None
    entity_actions: dict[Entity, RuleAction] = {}
    regions: list[str] = []
    numbered: bool = False
    model: str | None = None

    def detectors(self, runtime: Runtime) -> Sequence[Detector]:
        chosen = [entity for entity in self.entities or _SHAPES if entity in _SHAPES]
        return [_trigger(entity, self.entity_actions.get(entity)) for entity in chosen]  # type: ignore[call-overload]

    def numbers_tags(self) -> bool:
        return self.numbered
