"""A text file of any size, as UTF-8 blocks and lines."""

import codecs
import re
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

from guardrails.engine.errors import InputError, _

from ..limits import MAX_ROW_BYTES

_BLOCK = 2**18
_SAMPLE = 2**16
# What any real text in the encoding holds. Without it, the ’s of an English file passes for a rare syllable.
_SIGNS = {
    "cp949": re.compile(rb"(?<![A-Za-z\x80-\xff])[\xa4\xb0-\xc8][\xa1-\xfe]|[\xa1-\xfe]{4}"),
    "cp1252": re.compile(rb"[\x80-\xfd]"),
}
# The ASCII around such words says nothing, and makes a wrong reading look less strange than it is.
_TELLING_WORD = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][A-Za-z\x80-\xff]*")

# An undecodable byte becomes a lone surrogate, which gets its row skipped and leaves the others alone.
codecs.register_error("forge.mark", lambda error: ("\udcff", getattr(error, "end", 0)))


def not_text() -> InputError:
    return InputError(_("The row is not valid text in the file's encoding. Save the file as UTF-8."))


def _is_utf8(line: bytes) -> bool:
    """Give or take a damaged character among sound ones."""
    text = line.decode(errors="replace")
    return 3 * text.count("\ufffd") < len(text) - len(text.encode("ascii", "ignore"))


def _sample(file: BinaryIO) -> tuple[bytes, list[str]]:
    """The bytes that tell the encoding, however far down they are, and the encodings to choose from."""
    file.seek(0)
    head = file.read(1024)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return b"", ["utf_16"]
    if head[:64].count(0) > 12 and head[:4].strip(b"\0"):
        return head[:64], ["utf_16_le", "utf_16_be"]
    file.seek(0)
    lines: list[bytes] = []
    size = _SAMPLE if head.startswith(codecs.BOM_UTF8) else 0
    while size < _SAMPLE and (block := file.read(_SAMPLE) + file.readline(_SAMPLE)):
        if not block.isascii():
            telling = [line for line in block.splitlines() if not line.isascii()]
            lines += telling
            size += sum(min(len(line), 1024) for line in telling)
    others = [line for line in lines if not _is_utf8(line)]
    # A few damaged lines in a UTF-8 file are skipped as rows, and are no reason to reread the rest.
    if 2 * len(others) <= len(lines):
        return b"", []
    words = (word[0] for line in others for word in _TELLING_WORD.finditer(line))
    sample = b" ".join(islice(words, 2000))
    return sample, [name for name, sign in _SIGNS.items() if sign.search(sample)]


def _encoding(sample: bytes, choices: list[str]) -> str:
    if len(choices) < 2:
        return choices[0] if choices else "utf_8"
    from charset_normalizer import from_bytes

    # Words out of their sentences look messy in any encoding, so none is ruled out for that.
    best = from_bytes(sample, cp_isolation=choices, threshold=100, preemptive_behaviour=False).best()
    return best.encoding if best else "utf_8"


class TextFile:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._encoding = _encoding(*_sample(file))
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

    def chunks(self, longest: int = MAX_ROW_BYTES) -> Iterator[bytes]:
        """Runs of whole lines. A line of more than `longest` bytes loses its middle, and stays too long."""
        waiting = bytearray()
        for block in self.blocks():
            # A carriage return at the very end may be the first half of a line end.
            if cut := (block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1):
                yield b"".join([waiting, memoryview(block)[:cut]])
                waiting = bytearray(block[cut:])
            elif len(waiting) <= longest:
                waiting += block
        if waiting:
            yield bytes(waiting)

    def lines(self, longest: int = MAX_ROW_BYTES) -> Iterator[bytes]:
        for chunk in self.chunks(longest):
            yield from chunk.splitlines(keepends=True)
