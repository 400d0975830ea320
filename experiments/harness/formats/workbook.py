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

from ..limits import MAX_CORPUS_BYTES, MAX_ROW_BYTES
from ..rows import too_long
from .table import Cells
from .xml_parts import Part, Tags, damaged

_BLOCK = 2**20
_MOST_COLUMNS = 16_384
_MOST_MERGED = 1_000_000
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})["']""")
_DAMAGE = (zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, LookupError, RuntimeError, ValueError)


def _column(reference: str) -> int:
    index = 0
    for letter in reference.rstrip("0123456789")[:4]:
        index = index * 26 + ord(letter) - 64
    return index - 1


class _Strings(Part):
    """The workbook's shared strings, kept in a temporary file once they are many."""

    def __init__(self, store: IO[bytes]) -> None:
        super().__init__()
        self._store = store
        self._ends = array("I", [0])

    def end(self, tag: str) -> None:
        if tag == "si":
            written = self._store.write(self.take_text().encode(errors="surrogatepass"))
            self._ends.append(self._ends[-1] + written)

    def size(self, index: int) -> int:
        if index < 0:
            raise damaged()
        return self._ends[index + 1] - self._ends[index]

    def __getitem__(self, index: int) -> str:
        self._store.seek(self._ends[index])
        return self._store.read(self.size(index)).decode(errors="surrogatepass")


class _Sheet(Part):
    def __init__(self, strings: _Strings) -> None:
        super().__init__()
        self._strings = strings
        #: By column, a text or the number of a shared string, which is looked up only as its row is used.
        self._cells: dict[int, str | int] = {}
        self._line = self._index = self._row_size = 0
        self._kind = self._formula = ""
        self._done: list[tuple[int, dict[int, str | int], int]] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "c":
            self._index = _column(attributes["r"]) if "r" in attributes else self._index + 1
            self._kind, self._formula = attributes.get("t", "n"), ""
        elif tag == "row":
            self._line = int(attributes.get("r", self._line + 1))
            self._cells, self._index, self._row_size = {}, -1, 0

    def end(self, tag: str) -> None:
        if tag == "c":
            value = self._value(self.take_text())
            self._row_size += len(value) if isinstance(value, str) else self._strings.size(value)
            if value != "" and self._row_size <= MAX_ROW_BYTES and 0 <= self._index < _MOST_COLUMNS:
                self._cells[self._index] = value
        elif tag == "f":
            self._formula = "=" + self.take_text()
        elif tag == "row":
            self._done.append((self._line, self._cells, self._row_size))

    def _value(self, stored: str) -> str | int:
        if not stored:
            # A formula that was never calculated must not look like an empty cell.
            return "" if self._kind == "str" else self._formula
        if self._kind == "s":
            return int(stored)
        if self._kind == "b":
            return "TRUE" if stored == "1" else "FALSE"
        if self._kind == "n" and not stored.isdigit():
            number = float(stored)
            return str(int(number)) if number.is_integer() else f"{number:.15g}"
        return stored

    def rows(self, source: IO[bytes]) -> Iterator[Cells]:
        for _pause in self.parse(source):
            for line, values, size in self._done:
                cells = [""] * (max(values, default=-1) + 1)
                for index, value in values.items():
                    cells[index] = value if isinstance(value, str) else self._strings[value]
                yield line, cells if size <= MAX_ROW_BYTES else too_long()
            self._done.clear()


def _merged_cells(source: IO[bytes]) -> dict[int, list[tuple[int, int]]]:
    """By first row, the column and last row of each merged range. They are listed after the cells."""
    merged: dict[int, list[tuple[int, int]]] = {}
    tail = b""
    with source:
        while block := source.read(_BLOCK):
            for column, first, last in _MERGED.findall(tail + block):
                if first != last and len(merged) < _MOST_MERGED:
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
        raise damaged() from error


def _too_large() -> InputError:
    return InputError(_("The workbook is past the limit of 1 GiB once it is unpacked."))


class _Sheets:
    """Shared strings and merged cells repeat text at no cost, so what comes out is counted too."""

    def __init__(self, archive: zipfile.ZipFile, strings: _Strings) -> None:
        self._archive = archive
        self._strings = strings
        self._size = 0

    def rows(self, path: str) -> Iterator[Cells]:
        with _refusing_damage():
            merged = _merged_cells(self._archive.open(path))
            for line, cells in _filled_down(_Sheet(self._strings).rows(self._archive.open(path)), merged):
                self._size += sum(map(len, cells), len(cells)) if isinstance(cells, list) else MAX_ROW_BYTES
                if self._size > MAX_CORPUS_BYTES:
                    raise _too_large()
                yield line, cells


def read_sheets(file: BinaryIO) -> Iterator[Iterator[Cells]]:
    """The rows of each visible worksheet."""
    with _refusing_damage(), zipfile.ZipFile(file) as archive, tempfile.SpooledTemporaryFile(2**24) as store:
        # zipfile stops at each member's stated size, so the statement can be trusted.
        if sum(member.file_size for member in archive.infolist()) > MAX_CORPUS_BYTES:
            raise _too_large()
        links = Tags(archive.open("xl/_rels/workbook.xml.rels"), "Relationship").found
        paths = {link["Id"]: posixpath.normpath(posixpath.join("/xl", link["Target"]))[1:] for link in links}
        strings = _Strings(store)
        for link in links:
            if link["Type"].endswith("/sharedStrings"):
                strings.read(archive.open(paths.pop(link["Id"])))
                break
        sheets = Tags(archive.open("xl/workbook.xml"), "sheet").found
        visible = (paths[sheet["id"]] for sheet in sheets if sheet.get("state", "visible") == "visible")
        yield from map(_Sheets(archive, strings).rows, dict.fromkeys(visible))
