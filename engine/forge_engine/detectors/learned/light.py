"""The light model: a weight for each hashed feature, summed over a passage and scaled by its length."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from .features import NO_SLOT, SLOTS, Chunk, chunks
from .passages import Scan, passages_of, pieces_of, starts_of

#: Added to a passage's mass, so that one known feature in an unknown text is not taken for certainty.
MASS_FLOOR = 10.0
ROW = np.dtype([("slot", "<u4"), ("weight", "<f2"), ("mass", "<f2")])


class LightModel(Struct, dict=True):
    """A passage's logit is `bias` + the sum of its features' weights / √(the sum of their masses)."""

    #: One `ROW` for each slot in use.
    rows: bytes
    bias: float

    def __post_init__(self) -> None:
        rows = np.frombuffer(self.rows, ROW)
        numbers = (
            np.isfinite(self.bias) and np.isfinite(rows["weight"]).all() and np.isfinite(rows["mass"]).all()
        )
        if not numbers or np.signbit(rows["mass"]).any() or (rows["slot"] >= SLOTS).any():
            raise ValueError("A weight is out of range.")

    @cached_property
    def _table(self) -> NDArray[np.complex64]:
        """Weight and mass as the two parts of one number, so that one look-up fetches both."""
        rows, table = np.frombuffer(self.rows, ROW), np.zeros(NO_SLOT + 1, np.complex64)
        slots = rows["slot"].astype(np.intp)
        table.real[slots], table.imag[slots] = rows["weight"], rows["mass"]
        return table

    def _sums(self, chunk: Chunk) -> NDArray[np.complex64]:
        by_place = np.add.reduce(self._table.take(chunk.letter_runs(), mode="clip"))
        places, slots = chunk.words()
        by_place[places] += np.add.reduce(self._table.take(slots, mode="clip"))
        return np.add.reduceat(by_place, chunk.starts)

    def scan(self, texts: Sequence[str]) -> Scan:
        cut = list(map(pieces_of, texts))
        passages = passages_of(list(map(len, cut)))
        sums = passages.totals(*map(self._sums, chunks([piece for pieces in cut for piece in pieces])))
        return Scan(texts, passages, sums.real / np.sqrt(sums.imag + MASS_FLOOR) + self.bias)

    def item_logits(self, items: Sequence[Sequence[str]]) -> NDArray[np.float64]:
        """For items of one or more texts, the logit of each one's highest passage."""
        highest = self.scan([text for texts in items for text in texts]).highest()
        return np.maximum.reduceat(highest, starts_of(list(map(len, items)))[:-1])
