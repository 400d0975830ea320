"""Turns pieces of text into hashed features: runs of letters, word stems, and pairs of nearby stems.

Stored models depend on every detail here. A change needs a new format number in `model.py`.
"""

import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from .passages import Indexes

_SLOT_BITS = 19
#: Runs of letters fill the slots before this one, and words as many from here on.
FIRST_WORD_SLOT = 1 << _SLOT_BITS
SLOTS = 2 * FIRST_WORD_SLOT
#: Stands for a pair of words that is not there.
NO_SLOT = SLOTS

_LONGEST_RUN = 5
_STEM_LETTERS = 6
_FARTHEST_PAIR = 3
_GAP = "\0" * (_LONGEST_RUN - 1)
_CHUNK_CHARS = 30_000
# For one short text, each call into NumPy costs more than its work. So features of one kind are rows of one
# array, and constants are arrays too.
_MIX, _SHIFT = np.array(0x9E3779B1, np.uint32), np.array(32 - _SLOT_BITS, np.uint32)
_RUN_SEED, _STEM_SEED, _SPACE_CODE = (np.array(value, np.uint32) for value in (1, 2, 32))
_STEM_OFFSETS = np.arange(_STEM_LETTERS)[:, None]
_DISTANCES = np.arange(1, _FARTHEST_PAIR + 1)[:, None]
_PAIR_SEEDS = np.minimum(_DISTANCES, 2).astype(np.uint32)

_SPACE, _MARK, _LETTER, _ACCENT = range(4)
# Every character past the table's end is a letter.
_KINDS = np.full(0x3041, _LETTER, np.uint8)
_KINDS[:0xC0] = [_LETTER if chr(code).isalnum() else _MARK for code in range(0xC0)]
_KINDS[0x2000:0x3040] = _MARK
_KINDS[1:33] = _SPACE
_KINDS[0x300:0x370] = _ACCENT

Hashes = NDArray[np.uint32]


def _slots(hashes: Hashes) -> Indexes:
    return (hashes >> _SHIFT).astype(np.intp)


def _plain(piece: str) -> str:
    # Decomposing spells a Korean syllable as its letters, so a changed ending leaves the rest alike.
    return unicodedata.normalize("NFKD", piece).lower().replace("\0", " ")


class Chunk:
    """Some pieces as one array of characters, with a gap before each that no feature reaches across."""

    def __init__(self, pieces: Sequence[str]) -> None:
        plain = _GAP.join(["", *map(_plain, pieces), _GAP])
        codes = np.frombuffer(plain.encode("utf-32-le", "replace"), np.uint32)
        kinds = _KINDS.take(codes, mode="clip")
        spaces = kinds == _SPACE
        kept = kinds != _ACCENT
        kept[1:] &= ~(spaces[1:] & spaces[:-1])
        self._codes = np.maximum(codes, spaces * _SPACE_CODE)[kept]
        self._letters = (kinds == _LETTER)[kept]
        #: The places where a feature can start, and the first place of each piece.
        self.size = len(self._codes) - 2 * len(_GAP)
        self.starts = (self._codes[: self.size] == 0).nonzero()[0][:: len(_GAP)]

    def letter_runs(self) -> Indexes:
        """A row for each length from two: the slot of the run that starts at each place."""
        runs = np.empty((_LONGEST_RUN, self.size), np.uint32)
        shorter = _RUN_SEED
        for offset, row in enumerate(runs):
            np.bitwise_xor(shorter, self._codes[offset : offset + self.size], row)
            shorter = np.multiply(row, _MIX, row)
        return _slots(runs[1:])

    def words(self) -> tuple[Indexes, Indexes]:
        """Each word's place, and rows of slots: of its stem, and of its pair with each nearby earlier one."""
        edges = (self._letters[1:] != self._letters[:-1]).nonzero()[0]
        starts, last = edges[::2] + 1, edges[1::2]
        hashes = np.empty((1 + _FARTHEST_PAIR, len(starts)), np.uint32)
        stems, shorter = hashes[0], _STEM_SEED
        for letters in self._codes.take(np.minimum(starts + _STEM_OFFSETS, last)):
            shorter = np.multiply(np.bitwise_xor(shorter, letters, stems), _MIX, stems)
        earlier = np.arange(len(starts)) - _DISTANCES
        hashes[1:] = ((stems.take(earlier, mode="clip") + _PAIR_SEEDS) * _MIX ^ stems) * _MIX
        slots = _slots(hashes) + FIRST_WORD_SLOT
        first_of_piece = starts.searchsorted(self.starts).take(self.starts[1:].searchsorted(starts))
        slots[1:][earlier < first_of_piece] = NO_SLOT
        return starts, slots


def chunks(pieces: Sequence[str]) -> Iterator[Chunk]:
    """Small enough to stay in the processor's cache, and to bound memory on a long text."""
    start = size = 0
    for end, piece in enumerate(pieces, 1):
        size += len(piece) + len(_GAP)
        if size >= _CHUNK_CHARS or end == len(pieces):
            yield Chunk(pieces[start:end])
            start, size = end, 0
