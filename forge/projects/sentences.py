"""Words an entry of the activity record in the reader's language."""

from datetime import datetime
from typing import Any, NamedTuple

from django.utils.html import format_html
from django.utils.safestring import mark_safe
from django.utils.translation import gettext_lazy as _

from forge.web.templatetags.console import percent

from .models import Activity, Kind, Role, Verb

#: A field that is not here is shown by its own name.
FIELDS = {
    "name": _("Name"),
    "description": _("Description"),
    "role": _("Role"),
    "second_person": _("Second-person rule"),
    "goal": _("Goal"),
    "required": _("Required for pinning"),
    "retention_days": _("Days to keep traces"),
    "shadow": _("Shadow"),
    "masked_only": _("Store only masked text"),
    "stages": _("Stages"),
    "stage": _("Stage"),
    "from_model": _("Stages that come from the model"),
    "judge_model": _("Judge model"),
    "temperature": _("Temperature"),
    "timeout_ms": _("Time-out (ms)"),
    "actions": _("Action list"),
    "replace_identifiers": _("Replace identifiers and secrets with made-up ones"),
    "skipped_rows": _("Skipped rows"),
    "holdout": _("Hold-out share"),
    "min_f1": _("Lowest F1"),
    "min_recall": _("Lowest recall"),
    "max_fpr": _("Highest false-positive rate"),
    "category_floors": _("Floors by category"),
}
_RATIOS = ("goal", "category_floors", "holdout", "min_f1", "min_recall", "max_fpr")


class Sentence(NamedTuple):
    created: datetime
    text: str
    notes: list[str]


def _value(field: str, value: Any) -> str:
    if isinstance(value, bool):
        return str(_("on") if value else _("off"))
    if value in (None, "", [], {}):
        return str(_("nothing"))
    if isinstance(value, dict):
        return ", ".join(f"{name} {_value(field, one)}" for name, one in value.items())
    if isinstance(value, list):
        return ", ".join(_value(field, one) for one in value)
    if field == "role":
        return str(Role(value).label)
    return percent(value) if field in _RATIOS and isinstance(value, int | float) else str(value)


def _change(change: dict[str, Any]) -> str:
    field = change["field"]
    values = " → ".join(_value(field, change[when]) for when in ("old", "new") if when in change)
    return f"{FIELDS.get(field, field.replace('_', ' ').capitalize())}: {values}"


def sentence_of(entry: Activity) -> Sentence:
    actor, name = (format_html("<strong>{}</strong>", one) for one in (entry.actor, entry.name))
    text = Verb(entry.verb).label % {"actor": actor, "thing": Kind(entry.kind).label % {"name": name}}
    is_role = entry.kind in (Kind.PROJECT, Kind.MEMBER, Kind.INVITATION) and entry.detail in Role.values
    notes = [
        _value("role", entry.detail) if is_role else entry.detail,
        *map(_change, entry.changes),
    ]
    return Sentence(entry.created, mark_safe(text), list(filter(None, notes)))
