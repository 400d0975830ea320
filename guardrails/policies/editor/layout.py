"""Lays rules out as cards of fields, each problem beside the field that has it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
from django.forms.utils import flatatt
from django.utils.translation import gettext as _
from msgspec import UNSET

from forge_engine.errors import Problem
from forge_engine.rules import RULE_TYPES
from forge_engine.rules.base import Rule

from .controls import Entries, Pairs
from .labels import field_label, type_label, value_label
from .specs import Spec, specs_of

_FIRST = ("code", "action", "stage")
_RARE = {
    *("roles", "allow", "mask_tag", "message", "on_error"),
    *("entity_actions", "regions", "numbered", "model", "kinds"),
    *("turns", "mask_scope", "group", "case_sensitive", "reversible", "restore_to"),
}
_LONG = ("pattern", "message", "description", "turns", "mask_scope")
_MOST_ERRORS_A_FIELD = 5


class Option(NamedTuple):
    value: str
    label: str
    chosen: bool


@dataclass
class Field:
    spec: Spec
    path: str
    widget: str
    choices: Sequence[str]
    raw: list[str] = field(default_factory=list)
    was: str = ""
    is_set: bool = False
    #: What a select that is left blank stands for.
    blank: str = ""
    entries: list["Group"] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def label(self) -> str:
        return field_label(self.spec.name)

    @property
    def is_rare(self) -> bool:
        return self.spec.name in _RARE and self.spec.default is not UNSET

    @property
    def may_be_blank(self) -> bool:
        return not self.text or self.spec.default is None

    @property
    def help(self) -> str:
        return _(self.spec.description) if self.spec.description else ""

    @property
    def attributes(self) -> str:
        named = {"id": self.path, "name": self.path, "aria-describedby": f"{self.path}:help"}
        return flatatt(named | ({"aria-invalid": "true"} if self.errors else {}))

    @property
    def is_wide(self) -> bool:
        return self.widget in ("area", "lines", "check") or self.spec.name in _LONG

    @property
    def text(self) -> str:
        return "".join(self.raw)

    @property
    def rows(self) -> int:
        return min(self.text.count("\n") + 2, 12)

    def _option(self, name: str, prefix: str = "") -> Option:
        return Option(prefix + name, value_label(self.spec.name, name), prefix + name in self.raw)

    @property
    def options(self) -> list[Option]:
        """A value that is not a valid choice is offered too, so that it is seen and not lost."""
        options = list(map(self._option, dict.fromkeys([*self.choices, *filter(None, self.raw)])))
        return sorted(options, key=lambda one: one.label.lower()) if self.spec.name == "entities" else options

    @property
    def pairs(self) -> list[tuple[str, list[Option]]]:
        values = self.spec.control.values if isinstance(self.spec.control, Pairs) else ()
        pairs = [
            (self._option(key).label, [self._option(v, f"{key}=") for v in values]) for key in self.choices
        ]
        return sorted(pairs, key=lambda pair: pair[0].lower())


@dataclass
class Group:
    path: str
    fields: list[Field]
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass
class Card:
    group: Group
    values: dict[str, Any]
    is_open: bool
    has_errors: bool = False
    has_warnings: bool = False
    #: The code that traces know the rule by, also when none was typed.
    code: str | None = None
    #: Whether a streamed reply has to end before the rule can decide.
    holds_reply: bool = False

    @property
    def label(self) -> str:
        return type_label(self.values["type"])

    @property
    def summary(self) -> str:
        return _(RULE_TYPES[self.values["type"]].summary)

    @property
    def usual(self) -> list[Field]:
        fields = {one.spec.name: one for one in self.group.fields if not one.is_rare}
        return [fields.pop(name) for name in _FIRST] + list(fields.values())

    @property
    def rare(self) -> list[Field]:
        return [one for one in self.group.fields if one.is_rare]

    @property
    def rare_in_use(self) -> bool:
        return any(one.is_set or one.errors or one.warnings for one in self.rare)


class Layout:
    def __init__(self, rules: list[Any], stages: Sequence[str], opened: Collection[int]) -> None:
        self._stages = stages
        self._by_path: dict[str, Field | Group] = {}
        self.cards = [
            Card(self._group(f"rules[{index}]", rule, RULE_TYPES[rule["type"]]), rule, index in opened)
            for index, rule in enumerate(rules)
        ]

    def _group(self, path: str, values: dict[str, Any], struct: type[msgspec.Struct]) -> Group:
        fields = [
            self._field(f"{path}.{name}", values.get(name, UNSET), spec)
            for name, spec in specs_of(struct).items()
        ]
        if issubclass(struct, Rule):
            named = {one.spec.name: one for one in fields}
            named["action"].choices = struct.allowed_actions
            usual = value_label("mask_scope", struct.default_mask_scope)
            named["mask_scope"].blank = _("%(value)s (default)") % {"value": usual}
        self._by_path[path] = group = Group(path, fields)
        return group

    def _field(self, path: str, value: Any, spec: Spec) -> Field:
        control = spec.control
        self._by_path[path] = one = Field(spec, path, control.widget, control.choices)
        one.is_set = value is not UNSET and value != spec.default
        if isinstance(control, Entries):
            one.entries = [self._group(f"{path}[{i}]", v, control.struct) for i, v in enumerate(value or ())]
            return one
        one.raw, one.was = spec.shown(value), spec.was(value)
        if one.widget in ("text", "number") and "\n" in one.text:
            one.widget = "area"
        elif spec.name == "stage":
            one.widget, one.choices = "select", ["both", *self._stages]
        return one

    def place(self, problem: Problem, *, is_warning: bool = False) -> bool:
        """Puts the problem on the nearest field or group that holds its path, if there is one."""
        parts = re.split(r"(?=[.\[])", problem.path)
        for length in range(len(parts), 1, -1):
            if owner := self._by_path.get("".join(parts[:length])):
                card = self.cards[int(parts[1].strip("[]"))]
                card.is_open = True
                card.has_errors |= not is_warning
                card.has_warnings |= is_warning
                notes = owner.warnings if is_warning else owner.errors
                if len(notes) < _MOST_ERRORS_A_FIELD:
                    notes.append(_worded(problem, owner, "".join(parts[length:])))
                return True
        return False


def _worded(problem: Problem, owner: Field | Group, rest: str) -> str:
    if isinstance(owner, Field) and owner.widget == "lines" and rest.strip("[]").isdecimal():
        return _("Line %(line)s: %(problem)s") % {
            "line": int(rest.strip("[]")) + 1,
            "problem": problem.message,
        }
    return f"{rest.lstrip('.')}: {problem.message}" if rest.startswith(".") else problem.message
