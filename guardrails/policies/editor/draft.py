"""A draft as it stands in the browser. The server keeps none of it between requests."""

import re
from dataclasses import dataclass, field
from typing import Any

import msgspec
from django.http import QueryDict
from django.utils.translation import gettext as _
from msgspec import UNSET

from forge_engine.documents import dump_document
from forge_engine.errors import InputError, PolicyError, Problem
from forge_engine.limits import MAX_RULES
from forge_engine.policy import parse_policy
from forge_engine.rules import RULE_TYPES

from . import source
from .controls import Entries
from .labels import type_label
from .specs import out_of_date, read_rules, rule_fits, specs_of

_USUALLY_MASKED = ("pii", "secrets")
_MOST_OPEN_AT_FIRST, _MOST_IN_FORM_AT_FIRST = 3, 100
_STEP = re.compile(r"(\w+)(?:\[(\d{1,6})\])?")


def _opened_at_first(rules: list[Any]) -> set[int]:
    return set(range(len(rules))) if len(rules) <= _MOST_OPEN_AT_FIRST else set()


def _new_rule(kind: str) -> dict[str, Any]:
    rule: dict[str, Any] = {"type": kind, "action": "mask" if kind in _USUALLY_MASKED else "block"}
    for name, spec in specs_of(RULE_TYPES[kind]).items():
        if isinstance(spec.control, Entries) and spec.default is UNSET:
            rule[name] = [{}]
    return rule


def _first_to_fill(struct: type[msgspec.Struct]) -> str:
    """The path to the first required field that a new rule leaves empty, or else to its code."""
    for name, spec in specs_of(struct).items():
        if spec.default is UNSET and name != "action":
            control = spec.control
            return f"{name}[0].{_first_to_fill(control.struct)}" if isinstance(control, Entries) else name
    return "code"


def _removed_in(post: QueryDict) -> list[tuple[int, dict[str, Any]]]:
    try:
        removed = msgspec.json.decode(post.get("removed") or "[]", type=list[tuple[int, dict[str, Any]]])
    except (msgspec.DecodeError, RecursionError) as error:
        raise out_of_date() from error
    if not all(rule_fits(rule) for _place, rule in removed):
        raise out_of_date()
    return removed


@dataclass
class Editor:
    """`view` is `form`, which shows `items`, or `json` or `yaml`, which read them from `text`."""

    view: str = "form"
    items: list[Any] = field(default_factory=list)
    text: str = ""
    opened: set[int] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    #: The rules that were removed, each with the place that it had, the newest last.
    removed: list[tuple[int, dict[str, Any]]] = field(default_factory=list)
    #: The id of the element that the keyboard should go to.
    focus: str = ""

    @classmethod
    def of(cls, rules: list[Any], view: str = "") -> "Editor":
        """Unless `view` says otherwise, a long policy opens as JSON, which is quicker to draw and search."""
        editor = cls(items=rules, opened=_opened_at_first(rules))
        if view in source.FORMATS:
            editor.switch(view)
        elif (not view and len(rules) > _MOST_IN_FORM_AT_FIRST) or not all(map(rule_fits, rules)):
            editor.switch("json")
        return editor

    @classmethod
    def posted(cls, post: QueryDict) -> "Editor":
        if (view := post.get("view", "")) in source.FORMATS:
            return cls(view, text=post.get("source", "").replace("\r\n", "\n"))
        rules, opened = read_rules(post), set(post.getlist("open"))
        places = {index for index in range(len(rules)) if str(index) in opened}
        return cls(items=rules, opened=places, removed=_removed_in(post))

    def rules(self) -> list[Any]:
        """As typed, valid or not."""
        if self.view != "form" and not self.items:
            self.items = source.load(self.text)["rules"]
        return self.items

    def valid_rules(self) -> list[Any]:
        rules = self.rules()
        parse_policy({"rules": rules})
        return rules

    def replace(self, rules: list[Any]) -> None:
        """Shows other rules in the same view. Text that already says them stays as it was typed."""
        if rules != self.rules():
            fresh = self.of(rules, self.view)
            self.view, self.items, self.text, self.opened = fresh.view, fresh.items, fresh.text, fresh.opened

    @property
    def removed_json(self) -> str:
        return msgspec.json.encode(self.removed).decode()

    @property
    def last_removed(self) -> str:
        rule = self.removed[-1][1]
        return f"{type_label(rule['type'])} {rule.get('code') or ''}".strip()

    def undo_removal(self) -> None:
        if self.removed:
            place, rule = self.removed.pop()
            place = min(max(place, 0), len(self.items))
            self.items.insert(place, rule)
            self.opened = {place, *(index + (index >= place) for index in self.opened)}
            self.focus = f"rules[{place}]"

    def split_at_commas(self, path: str) -> None:
        """`path` is a rule's."""
        rules, index = self._find(path)
        if index is None or "keywords" not in rules[index]:
            raise out_of_date()
        pieces = (piece.strip() for keyword in rules[index]["keywords"] for piece in keyword.split(","))
        rules[index]["keywords"] = list(dict.fromkeys(filter(None, pieces)))
        self.focus = f"{path}.keywords"

    def report(self, error: InputError) -> None:
        self.problems = error.problems if isinstance(error, PolicyError) else [Problem("", str(error))]
        self.focus = "editor-problems"

    def switch(self, view: str) -> None:
        """Stays where it is if the other view could not hold everything."""
        if view == self.view:
            return
        rules = self.rules()
        if view in source.FORMATS:
            self.view, self.text = view, dump_document({"rules": rules}, view)
            return
        if len(rules) > MAX_RULES or not all(map(rule_fits, rules)):
            self.valid_rules()
            raise InputError(_("The form cannot show these rules. Edit them here."))
        self.view, self.opened = "form", _opened_at_first(rules)

    def add_rule(self, kind: str) -> None:
        if kind not in RULE_TYPES:
            raise out_of_date()
        self.opened.add(len(self.items))
        self.focus = f"rules[{len(self.items)}].{_first_to_fill(RULE_TYPES[kind])}"
        self.items.append(_new_rule(kind))

    def rearrange(self, command: str, path: str) -> None:
        """`up` and `down` move a rule, `remove` drops a rule or an entry, and `append` adds an entry."""
        entries, index = self._find(path)
        if command == "append" and index is None:
            self.focus = f"{path}[{len(entries)}].code"
            entries.append({})
            return
        if index is None or command == "append":
            raise out_of_date()
        order = list(range(len(entries)))
        order.pop(index)
        self.focus = "undo" if entries is self.items else f"append:{path.rpartition('[')[0]}"
        if command != "remove":
            place = max(index - 1, 0) if command == "up" else min(index + 1, len(order))
            order.insert(place, index)
            self.focus = f"rules[{place}]"
        elif entries is self.items:
            self.removed.append((index, entries[index]))
        entries[:] = [entries[old] for old in order]
        if entries is self.items:
            self.opened = {new for new, old in enumerate(order) if old in self.opened}

    def _find(self, path: str) -> tuple[list[Any], int | None]:
        """The list of mappings that `path` leads to, and the place in it if the path names one."""
        node: Any = {"rules": self.items}
        entries, index = None, None
        try:
            for name, number in _STEP.findall(path):
                entries, index = node[name], int(number) if number else None
                node = entries if index is None else entries[index]
        except (LookupError, TypeError) as error:
            raise out_of_date() from error
        if path == "rules" or not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
            raise out_of_date()
        return entries, index


def rules_from(post: QueryDict) -> list[Any]:
    """The checked rules in the editor's form, whichever view it shows. Raises InputError."""
    return Editor.posted(post).valid_rules()
