"""JSON Lines, and a JSON array or a run of indented objects."""

import codecs
import json
import re
from collections.abc import Iterator

from msgspec import DecodeError, Struct
from msgspec.json import Decoder

from guardrails.engine.documents import check_plain
from guardrails.engine.errors import InputError, _
from guardrails.engine.limits import MAX_DEPTH, MAX_ITEM_CHARS
from guardrails.engine.sample import STAGES

from ..items import Item
from ..limits import MAX_NAME_CHARS, MAX_ROW_BYTES
from ..rows import LABELS, too_long
from . import Row
from .text import TextFile, not_text

# pandas writes NaN for an empty cell.
_JSON = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else float(name), strict=False)
_BETWEEN = re.compile(r"[\s,]*")
_USUAL_STAGES = frozenset([None, *STAGES])


class _Clean(Struct, forbid_unknown_fields=True, gc=False):
    """The usual row, which msgspec checks as it parses. Any other goes through `item_from`."""

    id: str
    text: str
    expected_action: str
    stage: str | None = None
    category: str | None = None
    reason: str | None = None
    context: str | None = None
    expected_codes: list[str] | None = None
    must_hide: list[str] | None = None
    must_keep: list[str] | None = None


def _too_deep() -> InputError:
    return InputError(_("The row is nested past the limit of 64 levels."))


def _brackets(source: str, start: int = 0, end: int | None = None) -> int:
    return source.count("[", start, end) + source.count("{", start, end)


def _row(value: object, brackets: int) -> Row:
    if brackets > MAX_DEPTH:
        try:
            check_plain(value)
        except InputError as error:
            return error
    return value if isinstance(value, dict) else InputError(_("The row is not a JSON object."))


def _parse_line(line: bytes) -> Row:
    if len(line) > MAX_ROW_BYTES:
        return too_long()
    try:
        # Files that were joined end to end have a byte order mark in the middle.
        source = line.decode().lstrip("\ufeff").strip().removesuffix(",")
        if (brackets := _brackets(source)) > 2 * MAX_ITEM_CHARS:
            return too_long()
        return _row(_JSON.decode(source), brackets)
    except UnicodeDecodeError:
        return not_text()
    except RecursionError:
        return _too_deep()
    except ValueError:
        return InputError(_("The row is not valid JSON."))


class JsonLines:
    """With `direct`, a clean row comes out as an item. `unlabelled` then says if its label was empty."""

    def __init__(self, text: TextFile, *, direct: bool) -> None:
        self._text = text
        self._direct = direct
        self.unlabelled = False

    def __iter__(self) -> Iterator[tuple[int, Row]]:
        decode = Decoder(_Clean).decode
        for number, line in enumerate(self._text.lines(), 1):
            try:
                row = decode(line) if self._direct and len(line) <= MAX_ITEM_CHARS else None
            except (DecodeError, UnicodeDecodeError):
                row = None
            if row and (item := _clean_item(row)):
                self.unlabelled = not row.expected_action
                yield number, item
            elif line.strip(b" \t\r\n\x1a"):
                yield number, _parse_line(line)


def _clean_item(row: _Clean) -> Item | None:
    """The item that `item_from` would make, or None if the row needs its tidying or its refusal."""
    name, category = row.id, row.category or ""
    if (
        row.expected_action not in LABELS
        or row.stage not in _USUAL_STAGES
        or not (name and row.text)
        or len(name) + len(category) > MAX_NAME_CHARS
        or name.strip() != name
        or category.strip() != category
        or "\0" in row.text
        or "\0" in name
        or "\0" in category
    ):
        return None
    label = LABELS[row.expected_action]
    item = Item(id=name, text=row.text, expected_action=label, stage=row.stage, category=category or None)
    if row.reason or row.context or row.expected_codes or row.must_hide or row.must_keep:
        item.reason, item.context = row.reason or None, row.context or None
        item.expected_codes = row.expected_codes or ()
        item.must_hide, item.must_keep = row.must_hide or (), row.must_keep or ()
        entries = [*item.expected_codes, *item.must_hide, *item.must_keep]
        if "" in entries or "\0" in "".join([row.reason or "", row.context or "", *entries]):
            return None
    return item


class JsonValues:
    """Past a broken value there is no telling where the next row starts, so the whole file is refused."""

    def __init__(self, text: TextFile) -> None:
        self._blocks = codecs.iterdecode(text.blocks(), "utf-8", "forge.mark")
        self._buffer = ""
        self._at = 0
        self._line = 1

    def _read_more(self) -> bool:
        """Doubles what is waiting, so that a long value is parsed only a few times."""
        parts = [self._buffer[self._at :]]
        wanted = len(parts[0])
        while wanted >= 0 and (block := next(self._blocks, "")):
            parts.append(block)
            wanted -= len(block)
        self._buffer, self._at = "".join(parts), 0
        return len(parts) > 1

    def _advance(self, end: int) -> None:
        self._line += self._buffer.count("\n", self._at, end)
        self._at = end

    def _peek(self) -> str:
        while True:
            if gap := _BETWEEN.match(self._buffer, self._at):
                self._advance(gap.end())
            if self._at < len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def _refusal(self, reason: object) -> InputError:
        message = _("The file cannot be read past line %(line)s. %(reason)s")
        return InputError(message % {"line": self._line, "reason": reason})

    def _value(self) -> Row:
        while True:
            try:
                value, end = _JSON.raw_decode(self._buffer, self._at)
            except RecursionError:
                raise self._refusal(_too_deep()) from None
            except ValueError as error:
                cut_off = "Unterminated" in str(error) or getattr(error, "pos", 0) > len(self._buffer) - 16
                waiting = len(self._buffer) - self._at
                if cut_off and (waiting > MAX_ROW_BYTES or _brackets(self._buffer) > MAX_ITEM_CHARS):
                    raise self._refusal(too_long()) from None
                if not (cut_off and self._read_more()):
                    raise self._refusal(_("The row is not valid JSON.")) from None
            else:
                row = _row(value, _brackets(self._buffer, self._at, end))
                self._advance(end)
                return row

    def __iter__(self) -> Iterator[tuple[int, Row]]:
        in_array = False
        while char := self._peek():
            if char == ("]" if in_array else "["):
                in_array = not in_array
                self._at += 1
            else:
                yield self._line, self._value()
        if in_array:
            raise self._refusal(_("The JSON array is never closed."))
