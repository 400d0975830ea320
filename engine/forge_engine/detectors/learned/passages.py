"""Cuts texts into pieces of about a sentence, and lists the runs of pieces that a model scores.

A text scores as its highest passage, so padding cannot drown one sentence and a violation has a place.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Indexes = NDArray[np.intp]
#: A passage's start, end and logit.
Mark = tuple[int, int, float]

# At least 16 characters, on to a sentence's end or for 200 more, and then to the end of that word.
_PIECE = re.compile(r"\S.{0,15}[^.!?\n。]{0,200}[^\s\u3003-\u9fff]{0,40}", re.DOTALL)
_WINDOW_CHARS = 320
_RUNS = np.array([1, 2, 4, 8])
_ZERO = np.zeros(1)
_USUAL_PIECES = 100


def pieces_of(text: str) -> list[str]:
    """A blank text has one empty piece."""
    return _PIECE.findall(text) or [""]


def piece_spans(text: str) -> list[tuple[int, int]]:
    return [(found.start(), found.start() + len(found[0].rstrip())) for found in _PIECE.finditer(text)]


def window_spans(text: str) -> list[tuple[int, int]]:
    """For an encoder: runs of whole pieces that cover the text, and overlap by a piece where one fits."""
    windows: list[tuple[int, int]] = []
    previous = 0
    for start, end in piece_spans(text):
        if windows and end - windows[-1][0] <= _WINDOW_CHARS:
            windows[-1] = (windows[-1][0], end)
        else:
            windows.append((previous if windows and end - previous <= _WINDOW_CHARS * 2 // 3 else start, end))
        previous = start
    return windows


def starts_of(counts: Sequence[int] | Indexes) -> Indexes:
    """Where each of several groups starts when they are laid end to end, and where the last one ends."""
    return np.concatenate(([0], np.cumsum(counts, dtype=np.intp)))


class Passages:
    """For texts with `counts` pieces: each passage's `first` piece and `end`, counted through all texts."""

    def __init__(self, counts: Sequence[int] | Indexes) -> None:
        self.piece_starts = starts_of(counts)
        pieces = np.arange(self.piece_starts[-1])
        left = np.repeat(self.piece_starts[1:], counts) - pieces
        # A run that its text cuts to half or less is the next shorter run.
        self.first, run = np.nonzero(left[:, None] > _RUNS // 2)
        self.end = self.first + np.minimum(_RUNS[run], left[self.first])
        #: Each text's first passage, and the number of passages.
        self.starts = np.searchsorted(self.first, self.piece_starts)

    def totals(self, *by_piece: NDArray[np.inexact]) -> NDArray[Any]:
        """Each passage's sum of the values of its pieces, in double precision. They may come in stretches."""
        running = np.concatenate((_ZERO, *by_piece)).cumsum()
        totals: NDArray[Any] = running[self.end] - running[self.first]
        return totals

    def spread(self, by_passage: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each piece, the sum over the passages that hold it."""
        size = self.piece_starts[-1] + 1
        steps = np.bincount(self.first, by_passage, size) - np.bincount(self.end, by_passage, size)
        return np.cumsum(steps)[:-1]


@cache
def _of_one_text(pieces: int) -> Passages:
    return Passages([pieces])


def passages_of(counts: Sequence[int]) -> Passages:
    """Those of one short text are remembered, since a live check would spend much of its time on them."""
    return _of_one_text(counts[0]) if len(counts) == 1 and counts[0] <= _USUAL_PIECES else Passages(counts)


class Scan(NamedTuple):
    """A model's logit for each passage of some texts."""

    texts: Sequence[str]
    passages: Passages
    logits: NDArray[np.float64]

    def highest(self) -> NDArray[np.float64]:
        """Each text's logit."""
        return np.maximum.reduceat(self.logits, self.passages.starts[:-1])

    def piece_counts(self) -> list[int]:
        return [end - start for start, end in pairwise(self.passages.piece_starts.tolist())]

    def marked(self, least: float = inf) -> Iterator[list[Mark]]:
        """For each text its highest passage, and then those apart from it whose logits reach `least`."""
        offsets = np.repeat(self.passages.piece_starts[:-1], np.diff(self.passages.starts))
        firsts, ends = (self.passages.first - offsets).tolist(), (self.passages.end - offsets).tolist()
        logits = self.logits.tolist()
        for text, (low, high) in zip(self.texts, pairwise(self.passages.starts.tolist()), strict=True):
            spans, marks = piece_spans(text), list[Mark]()
            taken = bytearray(len(spans))
            for at in sorted(range(low, high), key=logits.__getitem__, reverse=True) if spans else ():
                if marks and logits[at] < least:
                    break
                if not any(taken[firsts[at] : ends[at]]):
                    taken[firsts[at] : ends[at]] = b"\1" * (ends[at] - firsts[at])
                    marks.append((spans[firsts[at]][0], spans[ends[at] - 1][1], logits[at]))
            yield marks
