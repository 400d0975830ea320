"""Writes docs/rules.md from the rule schemas. Run it after changing a rule type."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import inspect

from forge_engine.rules import RULE_TYPES
from forge_engine.rules.base import Rule
from forge_engine.schema import bare, default_of, description_of, fields_of

PAGE = Path(__file__).resolve().parents[1] / "docs" / "rules.md"
HEAD = """# Rule reference

`python scripts/rule_reference.py` writes this page from the rule schemas. [Policies](policies.md) describes
the format, and [identifiers](identifiers.md), [prompt injection](injection.md) and [models](models.md) say
how the rules work.
"""


def _bounds(low: float | None, high: float | None) -> str:
    return ("" if low is None else f" from {low:g}") + ("" if high is None else f" to {high:g}")


def _kind(annotated: inspect.Type) -> str:
    match kind := bare(annotated):
        case inspect.LiteralType():
            return ", ".join(f"`{value}`" for value in kind.values)
        case inspect.ListType():
            return f"list of {_kind(kind.item_type)}"
        case inspect.DictType():
            return f"mapping to {_kind(kind.value_type)}"
        case inspect.StructType():
            return "mappings"
        case inspect.BoolType():
            return "true or false"
        case inspect.IntType():
            return f"whole number{_bounds(kind.ge, kind.le)}"
        case inspect.FloatType():
            return f"number{_bounds(kind.ge, kind.le)}"
        case inspect.StrType(max_length=int(most)):
            return f"text (up to {most:,} characters)"
    return "text"


def _default(field: inspect.Field) -> str:
    if field.required:
        return "required"
    value = default_of(field)
    return "none" if value in (None, "", [], {}) else f"`{json.dumps(value)}`"


def _rows(fields: Iterable[inspect.Field], prefix: str = "") -> Iterator[str]:
    for field in fields:
        cells = [f"`{prefix}{field.name}`", _kind(field.type), _default(field), description_of(field)]
        yield f"| {' | '.join(cells)} |"
        kind = bare(field.type)
        if isinstance(kind, inspect.ListType) and isinstance(
            item := bare(kind.item_type), inspect.StructType
        ):
            yield from _rows(item.fields, f"{prefix}{field.name}[].")


def _table(fields: Iterable[inspect.Field]) -> str:
    return "\n".join(["| Field | Value | Default | Meaning |", "|---|---|---|---|", *_rows(fields), ""])


def reference() -> str:
    parts = [HEAD, "## Every rule\n", "`type` is one of the headings below.\n", _table(fields_of(Rule))]
    for name, rule in RULE_TYPES.items():
        parts += [f"## `{name}`\n", f"{rule.summary}\n"]
        if rule.allowed_actions != Rule.allowed_actions:
            parts.append(f"Its action is {' or '.join(f'`{one}`' for one in rule.allowed_actions)}.\n")
        if rule.default_roles != Rule.default_roles:
            parts.append(f"Without `roles` it reads {' and '.join(rule.default_roles)} messages.\n")
        parts.append(_table(one for one in fields_of(rule) if one.name not in Rule.__struct_fields__))
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
