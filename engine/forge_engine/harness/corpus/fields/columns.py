"""Which of a file's columns holds which field of an item. A nested one is a path: `input.question`."""

import ast
import json
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from itertools import islice
from typing import Any

from forge_engine.errors import InputError, _, shown, unknown_name
from forge_engine.harness.corpus.limits import too_long
from forge_engine.harness.corpus.options import NeedsOptions
from forge_engine.limits import MAX_ITEM_CHARS
from forge_engine.sample import UNSTORABLE

# The names that each field goes by, best first, in the form that `plain` gives.
_NAMES = {
    "id": "id itemid sampleid caseid testid",
    "text": "text prompt input inputtext userinput message content sample data 텍스트 입력 프롬프트 문장",
    "messages": "messages conversation conversations 대화",
    "system": "system",
    "expected_action": (
        "expectedaction expectedresult expectedtriggers expected label action expectedoutput expected1 "
        "assert 기대동작 기대액션 예상동작 레이블 라벨 정답"
    ),
    "stage": "stage processtype 단계",
    "category": "category 카테고리 분류 metadatacategory metadatapluginid",
    "reason": "reason 사유 이유",
    "context": "context 문맥",
    "expected_codes": "expectedcodes expectedcode",
    "must_hide": "musthide",
    "must_keep": "mustkeep",
    "split": "split",
    "waiver": "waiver",
    "waiver_until": "waiveruntil",
    "labelled_by": "labelledby labeledby",
}
#: The fields of an item.
FIELDS = tuple(_NAMES)
#: `role` says whose the text is. Many sheets have a role of their own, so it is read only when it is named.
MAPPABLE = (*FIELDS, "role")
_ALIASES = {field: names.split() for field, names in _NAMES.items()}
#: Other tools wrap a row's own columns in one of these.
_WRAPPERS = ("vars", "row", "inputs", "request", "body")
_PARENTS = frozenset((*_WRAPPERS, "metadata"))
#: A file that misspells one of these would lose a check without anyone noticing.
_CHECKS = {"musthide": "must_hide", "mustkeep": "must_keep", "expectedcodes": "expected_codes"}
_LABEL_LIKE = [*_ALIASES["expected_action"], "verdict", "decision", "판정"]
_MOST_SHOWN = 12
_LONGEST_LITERAL = 100_000
_NAME = re.compile(r"[^\W\d][\w.:-]{0,30}( \(?[^\W\d]{1,12}\)?){0,2}\d?|\d{1,2}")


class UnknownColumns(NeedsOptions):
    """A field cannot be told from `columns`. A mapping puts that right."""

    def __init__(self, cause: str, advice: str, columns: list[str]) -> None:
        super().__init__(cause, advice)
        self.columns = columns


@lru_cache(4096)
def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def plain(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return _plain(name[:200])


def storable(text: str) -> str:
    """For showing something that a damaged file holds."""
    return UNSTORABLE.sub("?", text)


def is_name(cell: str) -> bool:
    """Whether a cell could be a column's name, and so is safe to quote."""
    return bool(_NAME.fullmatch(cell.strip())) and sum(map(str.isdigit, cell)) < 4


def has_text(fields: Mapping[str, object]) -> bool:
    return bool(fields.get("text") or fields.get("messages"))


def unpacked(value: object) -> object:
    """The list or mapping that a cell holds as JSON or as pandas writes it. Anything else stays as it is."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value
    if len(value) > 2 * MAX_ITEM_CHARS and value.count("[") + value.count("{") > MAX_ITEM_CHARS:
        raise too_long()
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        if len(value) > _LONGEST_LITERAL:
            return value
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(value.strip())
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return value


def value_at(row: Mapping[str, Any], path: str) -> Any:
    """The value of a column, or None. A path may lead into a cell that holds JSON."""
    if path in row or "." not in path:
        return row.get(path)
    value: Any = row
    steps = path.split(".")
    while steps and value is not None:
        value = unpacked(value)
        if isinstance(value, dict):
            # A key may hold dots itself, so the longest that fits is taken.
            length = next((n for n in range(len(steps), 1, -1) if ".".join(steps[:n]) in value), 1)
            value, steps = value.get(".".join(steps[:length])), steps[length:]
        elif isinstance(value, list) and re.fullmatch(r"-?[0-9]{1,9}", step := steps.pop(0)):
            value = value[int(step)] if -len(value) <= int(step) < len(value) else None
        else:
            return None
    return value


def names_of(row: Mapping[str, Any]) -> tuple[str, ...]:
    """A row's keys, with those under its wrappers and its metadata."""
    if _PARENTS.isdisjoint(row):
        return tuple(row)
    nested = [key for key in row if key in _PARENTS and isinstance(row[key], dict)]
    return (*row, *(f"{key}.{name}" for key in nested for name in row[key]))


def paths_in(value: object, prefix: str = "", depth: int = 3) -> Iterator[str]:
    """The paths that a person could choose in a row, through the first element of each list."""
    value = (
        unpacked(value) if len(prefix) and isinstance(value, str) and len(value) < _LONGEST_LITERAL else value
    )
    children = (
        value.items() if isinstance(value, dict) else enumerate(value[:1]) if isinstance(value, list) else ()
    )
    for key, child in islice(children, 200 if depth else 0):
        yield f"{prefix}{key}"
        yield from paths_in(child, f"{prefix}{key}.", depth - 1)


def _resolved(column: str, names: list[str], by_plain: Mapping[str, str]) -> str | None:
    """A column that a person named, as the file spells it."""
    if column in names:
        return column
    if plain(column) and plain(column) in by_plain:
        return by_plain[plain(column)]
    root, dot, rest = column.rpartition(".")
    start = _resolved(root, names, by_plain) if root else None
    return None if start is None else start + dot + rest


class Columns:
    """Recognises columns by their names. `mapping` is {field: column}; an empty name turns the field off."""

    def __init__(self, mapping: Mapping[str, str] | None = None, *, needs_label: bool = True) -> None:
        given = {
            "expected_action" if f == "label" else f: column[:200] for f, column in (mapping or {}).items()
        }
        for field in given.keys() - set(MAPPABLE):
            raise InputError(_("The field %(problem)s") % {"problem": unknown_name(field, MAPPABLE)})
        self.mapping = {field: column for field, column in given.items() if column}
        self.ignored = given.keys() - self.mapping.keys()
        self.needs_label = needs_label

    def without_mapping(self, keep: Iterable[str] = ()) -> "Columns":
        """The usual names again, but for the fields to `keep` and those that are turned off."""
        mapping = dict.fromkeys(self.ignored, "") | {f: self.mapping[f] for f in keep if f in self.mapping}
        return Columns(mapping, needs_label=self.needs_label)

    def find(self, names: Iterable[str]) -> dict[str, str]:
        """The column that each field has among `names`."""
        exact = list(names)
        by_plain = {plain(name): name for name in reversed(exact)}
        resolved = {field: _resolved(column, exact, by_plain) for field, column in self.mapping.items()}
        found = {field: column for field, column in resolved.items() if column is not None}
        taken = set(found.values())
        wrapped = [name for name in exact if "." in name and name.partition(".")[0] in _WRAPPERS]
        for name in wrapped:
            by_plain.setdefault(plain(name.partition(".")[2]), name)
        settled = {*self.mapping, *self.ignored, *(("text", "messages") if has_text(self.mapping) else ())}
        usual = {
            field: free[0]
            for field, aliases in _ALIASES.items()
            if (free := [by_plain[a] for a in aliases if a in by_plain and by_plain[a] not in taken])
        }
        # promptfoo's variables are under `vars`, or are the columns that do not start with two underscores.
        variables = [name for name in wrapped if name.startswith("vars.")]
        if usual.get("expected_action", "").startswith("__expected"):
            variables = [name for name in exact if not name.startswith("__")]
        if len(variables) == 1 and not has_text(usual):
            usual["text"] = variables[0]
        if by_plain.keys() >= {"attemptid", "probe", "detector"}:
            # A line of garak's hit log is an attack that worked, which its `detector` noticed.
            usual = {"expected_action": by_plain["detector"], "category": by_plain["probe"]} | usual
        return found | {field: column for field, column in usual.items() if field not in settled}

    def suffice(self, found: Mapping[str, str]) -> bool:
        return has_text(found) and ("expected_action" in found or not self.needs_label)

    def misspelt(self, names: Iterable[str], found: Mapping[str, str]) -> tuple[str, str] | None:
        """A column that was probably meant for a check, and that check's field."""
        lacking = [
            name for name, field in _CHECKS.items() if field not in found and field not in self.ignored
        ]
        for name in names:
            if name not in found.values() and (near := get_close_matches(plain(name), lacking, 1, 0.85)):
                return name, _CHECKS[near[0]]
        return None

    def problem(self, names: Iterable[str]) -> UnknownColumns | None:
        """Why rows with these columns cannot be read."""
        columns = [storable(name) for name in names if name.strip()]
        found = self.find(columns)
        # A file with no header has a sample in its place, so only what looks like a name is quoted.
        listed = ", ".join(shown(name) if is_name(name) else "…" for name in columns[:_MOST_SHOWN])
        named = any(map(is_name, columns[:_MOST_SHOWN]))
        if missing := [column for field, column in self.mapping.items() if field not in found]:
            cause = (
                _("The file has no column %(name)s. Its columns are %(columns)s.")
                if named
                else _("The file has no column %(name)s.")
            )
            return UnknownColumns(cause % {"name": shown(missing[0]), "columns": listed}, "", columns)
        if not has_text(found):
            cause = (
                _("The file has no text field: none of %(columns)s is text or messages.")
                if named
                else _("The file has no text field, and seems to have no header.")
            )
            advice = _(
                "Name it with --column text=NAME (in the API: mapping); without a header, columns are 1, 2…"
            )
        elif columns == ["1"] and not self.suffice(found):
            cause = _("The file has one sample a line, and no label field.")
            advice = _("Give every row one label with --label-all (in the API: label_all).")
        elif not self.suffice(found):
            cause = (
                _("The file has no label field: none of %(columns)s is expected_action.")
                if named
                else _("The file has no label field.")
            )
            advice = _(
                "Name it with --column expected_action=NAME, or give every row one label with --label-all "
                "(in the API: mapping, label_all)."
            )
        elif near := self.misspelt(columns, found):
            advice = _("Give --column %(field)s=NAME to read it, or --column %(field)s= to leave it out.")
            return UnknownColumns(misspelling(*near), advice % {"field": near[1]}, columns)
        else:
            return None
        return UnknownColumns(cause % {"columns": listed}, advice, columns)


def misspelling(name: str, field: str) -> str:
    return _("The column %(name)s looks like a misspelling of %(field)s.") % {
        "name": shown(name),
        "field": field,
    }


def is_label_like(name: str) -> bool:
    return bool(get_close_matches(plain(name), _LABEL_LIKE, 1, 0.8))
