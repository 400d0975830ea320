"""Streams the XML files inside a workbook."""

import re
from collections.abc import Iterator
from typing import IO
from xml.parsers import expat

from guardrails.engine.errors import InputError, _
from guardrails.engine.limits import MAX_DEPTH, MAX_ITEM_CHARS

_BLOCK = 2**16
_MOST_TAGS = 100_000
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")


def damaged() -> InputError:
    return InputError(_("The file is not a workbook that can be read. Save it again as XLSX or CSV."))


class Part:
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
        raise damaged()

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
                    raise damaged()
                yield
        parser.Parse(b"", True)
        yield

    def read(self, source: IO[bytes]) -> None:
        for _pause in self.parse(source):
            pass


class Tags(Part):
    def __init__(self, source: IO[bytes], wanted: str) -> None:
        super().__init__()
        self._wanted = wanted
        self.found: list[dict[str, str]] = []
        self.read(source)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == self._wanted and len(self.found) < _MOST_TAGS:
            self.found.append({name.rpartition(":")[2]: value for name, value in attributes.items()})
