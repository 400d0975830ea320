"""A text file of any size, as UTF-8 blocks and lines."""

import codecs
from collections.abc import Iterator
from typing import BinaryIO

from guardrails.engine.errors import InputError, _

from ..limits import MAX_ROW_BYTES

_BLOCK = 2**18
_SAMPLE = 2**16
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "cp949", "cp1252"]

# An undecodable byte becomes a lone surrogate, which gets its row skipped and leaves the others alone.
codecs.register_error("forge.mark", lambda error: ("\udcff", getattr(error, "end", 0)))


def not_text() -> InputError:
    return InputError(_("The row is not valid text in the file's encoding. Save the file as UTF-8."))


def _is_utf8(line: bytes) -> bool:
    return "\udcff" not in codecs.utf_8_decode(line, "forge.mark", False)[0]


def _sample(file: BinaryIO) -> bytes:
    """The bytes that tell the encoding: none if the file is UTF-8, give or take some damaged lines."""
    file.seek(0)
    head = file.read(1024)
    if head.startswith(codecs.BOM_UTF8):
        return b""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or head.count(0) > len(head) // 8:
        return head[:16]
    file.seek(0)
    lines: list[bytes] = []
    size = 0
    while size < _SAMPLE and (block := file.read(_SAMPLE) + file.readline(MAX_ROW_BYTES)):
        if not block.isascii():
            telling = [line for line in block.splitlines() if not line.isascii()]
            lines += telling
            size += sum(map(len, telling))
    others = [line for line in lines if not _is_utf8(line)]
    return b"\n".join(others) if 2 * len(others) > len(lines) else b""


class TextFile:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._encoding = "utf_8"
        if sample := _sample(file):
            from charset_normalizer import from_bytes

            if best := from_bytes(sample, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best():
                self._encoding = best.encoding
        self.head = next(self.blocks(), b"")
        self.marked = next(self._raw_blocks(), b"").startswith(codecs.BOM_UTF8)

    def _raw_blocks(self) -> Iterator[bytes]:
        position = 0
        while True:
            self._file.seek(position)
            if not (block := self._file.read(_BLOCK)):
                return
            position += len(block)
            yield block

    def blocks(self) -> Iterator[bytes]:
        """The file from its start, without a byte order mark."""
        blocks = self._raw_blocks()
        if self._encoding != "utf_8":
            texts = codecs.iterdecode(blocks, self._encoding, "forge.mark")
            blocks = (text.encode(errors="surrogatepass") for text in texts)
        yield next(blocks, b"").removeprefix(codecs.BOM_UTF8)
        yield from blocks

    def lines(self, longest: int = MAX_ROW_BYTES) -> Iterator[bytes]:
        """Lines with their ends. One of more than `longest` bytes is cut short soon after that many."""
        pieces: list[bytes] = []
        size = 0
        for block in self.blocks():
            lines = block.splitlines(keepends=True)
            if pieces and pieces[-1].endswith((b"\n", b"\r")):
                if pieces[-1].endswith(b"\r") and block.startswith(b"\n"):
                    pieces.append(lines.pop(0))
                yield b"".join(pieces)
                pieces, size = [], 0
            if len(lines) > 1:
                lines[0] = b"".join([*pieces, lines[0]])
                pieces, size = [], 0
                yield from lines[:-1]
            if lines:
                pieces.append(lines[-1] if size <= longest else lines[-1][-1:])
                size += len(lines[-1])
        if pieces:
            yield b"".join(pieces)
