"""XLSX, streamed. Spreadsheet libraries hold every string in memory, which a corpus at its limit outgrows."""

import posixpath
import re
import tempfile
import zipfile
import zlib
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, BinaryIO
from xml.parsers import expat

from guardrails.engine.errors import InputError, _
from guardrails.engine.limits import MAX_DEPTH, MAX_ITEM_CHARS

from ..limits import MAX_CORPUS_BYTES, MAX_ROW_BYTES
from ..rows import too_long
from .table import Cells

_BLOCK = 2**16
_MOST_COLUMNS = 16_384
_MOST_TAGS = 100_000
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})["']""")
_DAMAGE = (zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, LookupError, RuntimeError, ValueError)


def _damaged() -> InputError:
    return InputError(_("The file is not a workbook that can be read. Save it again as XLSX or CSV."))


def _column(reference: str) -> int:
    index = 0
    for letter in reference.rstrip("0123456789")[:4]:
        index = index * 26 + ord(letter) - 64
    return index - 1


class _Part:
    """Parses one XML file of a workbook, keeping the text of one cell at a time."""

    def __init__(self) -> None:
        self._open: list[str] = []
        self._pieces: list[str] = []
        self._size = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None: ...

    def end(self, tag: str) -> None: ...

    def take_text(self) -> str:
        text = "".join(self._pieces)
        self._pieces, self._size = [], 0
        if "_x" not in text:
            return text
        units = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
        return units.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._open.append(name.rpartition(":")[2])
        if len(self._open) > MAX_DEPTH:
            raise InputError(_("The workbook is nested past the limit of 64 levels."))
        self.start(self._open[-1], attributes)

    def _text(self, text: str) -> None:
        # `rPh` is a pronunciation guide. A cell is cut well past the item limit, so its row is still refused.
        if self._open[-1] in ("t", "v", "f") and "rPh" not in self._open and self._size <= 8 * MAX_ITEM_CHARS:
            self._pieces.append(text)
            self._size += len(text)

    def _doctype(self, *_details: object) -> None:
        raise _damaged()

    def parse(self, source: IO[bytes]) -> Iterator[None]:
        """Pauses after each block."""
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = lambda _name: self.end(self._open.pop())
        parser.CharacterDataHandler = self._text
        parser.StartDoctypeDeclHandler = self._doctype
        given = 0
        with source:
            while block := source.read(_BLOCK):
                parser.Parse(block)
                given += len(block)
                if given - parser.CurrentByteIndex > MAX_ITEM_CHARS:
                    raise _damaged()
                yield
        parser.Parse(b"", True)
        yield

    def read(self, source: IO[bytes]) -> None:
        for _pause in self.parse(source):
            pass


class _Tags(_Part):
    def __init__(self, source: IO[bytes], wanted: str) -> None:
        super().__init__()
        self._wanted = wanted
        self.found: list[dict[str, str]] = []
        self.read(source)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == self._wanted and len(self.found) < _MOST_TAGS:
            self.found.append({name.rpartition(":")[2]: value for name, value in attributes.items()})


class _Strings(_Part):
    """The workbook's shared strings, kept in a temporary file once they are many."""

    def __init__(self, store: IO[bytes]) -> None:
        super().__init__()
        self._store = store
        self._ends = array("I", [0])

    def end(self, tag: str) -> None:
        if tag == "si":
            written = self._store.write(self.take_text().encode(errors="surrogatepass"))
            self._ends.append(self._ends[-1] + written)

    def __getitem__(self, index: int) -> str:
        self._store.seek(self._ends[index])
        return self._store.read(self._ends[index + 1] - self._ends[index]).decode(errors="surrogatepass")


class _Sheet(_Part):
    def __init__(self, strings: _Strings) -> None:
        super().__init__()
        self._strings = strings
        self._cells: list[str] = []
        self._line = self._index = self._row_size = 0
        self._kind = self._formula = ""
        self._done: list[Cells] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "c":
            self._index = _column(attributes["r"]) if "r" in attributes else self._index + 1
            self._kind, self._formula = attributes.get("t", "n"), ""
        elif tag == "row":
            self._line = int(attributes.get("r", self._line + 1))
            self._cells, self._index, self._row_size = [], -1, 0

    def end(self, tag: str) -> None:
        if tag == "c":
            value = self._value(self.take_text())
            self._row_size += len(value)
            if value and self._row_size <= MAX_ROW_BYTES and len(self._cells) <= self._index < _MOST_COLUMNS:
                self._cells += [*[""] * (self._index - len(self._cells)), value]
        elif tag == "f":
            self._formula = "=" + self.take_text()
        elif tag == "row":
            self._done.append((self._line, self._cells if self._row_size <= MAX_ROW_BYTES else too_long()))

    def _value(self, stored: str) -> str:
        if not stored:
            # A formula that was never calculated must not look like an empty cell.
            return "" if self._kind == "str" else self._formula
        if self._kind == "s":
            return self._strings[int(stored)]
        if self._kind == "b":
            return "TRUE" if stored == "1" else "FALSE"
        if self._kind == "n" and not stored.isdigit():
            number = float(stored)
            return str(int(number)) if number.is_integer() else f"{number:.15g}"
        return stored

    def rows(self, source: IO[bytes]) -> Iterator[Cells]:
        for _pause in self.parse(source):
            yield from self._done
            self._done.clear()


def _merged_cells(source: IO[bytes]) -> dict[int, list[tuple[int, int]]]:
    """By first row, the column and last row of each merged range. They are listed after the cells."""
    merged: dict[int, list[tuple[int, int]]] = {}
    tail = b""
    with source:
        while block := source.read(16 * _BLOCK):
            for column, first, last in _MERGED.findall(tail + block):
                if first != last and len(merged) < 10 * _MOST_TAGS:
                    merged.setdefault(int(first), []).append((_column(column.decode()), int(last)))
            tail = block[-64:]
    return merged


def _filled_down(rows: Iterator[Cells], merged: dict[int, list[tuple[int, int]]]) -> Iterator[Cells]:
    """A label merged over several rows is stored in the first alone, but belongs to them all."""
    running: dict[int, tuple[int, str]] = {}
    for line, cells in rows:
        if merged and cells and isinstance(cells, list):
            running = {column: entry for column, entry in running.items() if entry[0] >= line}
            for column, (_last, value) in running.items():
                cells += [""] * (column + 1 - len(cells))
                cells[column] = value
            running |= {c: (last, cells[c]) for c, last in merged.get(line, ()) if c < len(cells)}
        yield line, cells


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise _damaged() from error


def _rows(archive: zipfile.ZipFile, path: str, strings: _Strings) -> Iterator[Cells]:
    with _refusing_damage():
        merged = _merged_cells(archive.open(path))
        yield from _filled_down(_Sheet(strings).rows(archive.open(path)), merged)


def read_sheets(file: BinaryIO) -> Iterator[Iterator[Cells]]:
    """The rows of each visible worksheet."""
    with _refusing_damage(), zipfile.ZipFile(file) as archive, tempfile.SpooledTemporaryFile(2**24) as store:
        # zipfile stops at each member's stated size, so the statement can be trusted.
        if sum(member.file_size for member in archive.infolist()) > MAX_CORPUS_BYTES:
            raise InputError(_("The workbook is past the limit of 1 GiB once it is unpacked."))
        links = _Tags(archive.open("xl/_rels/workbook.xml.rels"), "Relationship").found
        paths = {link["Id"]: posixpath.normpath(posixpath.join("/xl", link["Target"]))[1:] for link in links}
        strings = _Strings(store)
        for link in links:
            if link["Type"].endswith("/sharedStrings"):
                strings.read(archive.open(paths.pop(link["Id"])))
                break
        sheets = _Tags(archive.open("xl/workbook.xml"), "sheet").found
        visible = (paths[sheet["id"]] for sheet in sheets if sheet.get("state", "visible") == "visible")
        for path in dict.fromkeys(visible):
            yield _rows(archive, path, strings)
