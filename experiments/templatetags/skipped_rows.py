"""Sums up a list of skipped rows."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec
from django import template

from forge_engine.harness.corpus.items import Skipped

register = template.Library()


@register.simple_tag
def commonest_reason(rows: Sequence[Skipped | dict[str, Any]]) -> dict[str, Any]:
    reasons = Counter(row["reason"] for row in msgspec.to_builtins(rows))
    return next(({"reason": reason, "count": count} for reason, count in reasons.most_common(1)), {})
