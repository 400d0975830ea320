"""Filters and tags that every template has."""

import math
from datetime import datetime
from typing import Any

from django import template
from django.template.defaultfilters import date
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import mark_safe
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from forge_engine.harness.scoring.metrics import UNCATEGORISED

register = template.Library()

DASH = "–"
WORDS = {
    "pass": pgettext_lazy("action", "pass"),
    "flag": pgettext_lazy("action", "flag"),
    "mask": pgettext_lazy("action", "mask"),
    "block": pgettext_lazy("action", "block"),
    "error": _("error"),
    "unreviewed": _("unreviewed"),
    "queued": _("queued"),
    "running": _("running"),
    "complete": _("complete"),
    "cancelled": _("cancelled"),
    "PASS": pgettext_lazy("verdict", "PASS"),
    "FAIL": pgettext_lazy("verdict", "FAIL"),
}
#: The roles of a conversation's messages.
SPEAKERS = {
    "user": pgettext_lazy("speaker", "user"),
    "assistant": pgettext_lazy("speaker", "assistant"),
    "system": pgettext_lazy("speaker", "system"),
    "tool": pgettext_lazy("speaker", "tool"),
}


@register.filter
def percent(ratio: float | str | None) -> str:
    """One decimal. Only a perfect score shows as 100%, and only nothing as 0%."""
    if not isinstance(ratio, int | float):
        return DASH
    return f"{min(max(ratio * 100, 0.1), 99.9) if 0 < ratio < 1 else ratio * 100:.1f}%"


@register.filter
def points(change: float | str | None) -> str:
    """The difference between two ratios, with its sign."""
    if not isinstance(change, int | float):
        return DASH
    return f"{math.copysign(max(abs(change) * 100, 0.1), change):+.1f}" if change else "±0"


@register.filter
def badge(word: str | None) -> str:
    """An action, a status or a verdict, in its colour and with its word."""
    if word not in WORDS:
        return DASH
    return format_html('<span class="badge is-{}">{}</span>', word, WORDS[word])


@register.filter
def speaker(role: str) -> str:
    return str(SPEAKERS.get(role, role))


@register.filter
def category(name: str) -> str:
    """Every other name is the dataset's own word."""
    return str(_("uncategorised")) if name == UNCATEGORISED else name


@register.filter
def dotted(path: str) -> str:
    """A path such as `schemas.refund.type`, which wraps after a dot and not inside a word."""
    return format_html_join(mark_safe(".<wbr>"), "{}", zip(path.split(".")))


@register.filter
def by_action(counts: dict[str, int]) -> list[tuple[str, int]]:
    """From the weakest action to the strongest, as everywhere else."""
    return [(word, counts[word]) for word in WORDS if word in counts]


@register.filter
def when(moment: datetime | None) -> str:
    """In the viewer's zone. Where that is not known, the server's is named."""
    if not moment:
        return DASH
    local = timezone.localtime(moment)
    is_viewers = timezone.get_current_timezone() != timezone.get_default_timezone()
    shown, exact = date(local, "Y-m-d H:i" if is_viewers else "Y-m-d H:i T"), date(local, "Y-m-d H:i:s T")
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, shown)


@register.simple_tag(takes_context=True)
def nav_link(context: Any, label: str, name: str, *args: Any, current: bool | None = None) -> str:
    """A link that is marked as the current page at its own address, or when `current` says so."""
    url = reverse(name, args=args)
    marked = context["request"].path == url if current is None else current
    pattern = '<a href="{}" aria-current="page">{}</a>' if marked else '<a href="{}">{}</a>'
    return format_html(pattern, url, label)


@register.filter
def equals(value: object, other: object) -> bool:
    return value == other
