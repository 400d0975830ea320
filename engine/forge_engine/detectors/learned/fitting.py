"""Fits a light model: logistic regression in which an item is as positive as its highest passage."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from .features import FIRST_WORD_SLOT, NO_SLOT, SLOTS, Chunk, chunks
from .light import MASS_FLOOR, ROW, LightModel
from .passages import Indexes, Passages, pieces_of, starts_of

Labels = NDArray[np.bool_]
Floats = NDArray[np.float64]

#: While fitting, an item's logit is a softmax-weighted mean of its passages', at this temperature.
_SOFTNESS = 0.3


class Recipe(NamedTuple):
    """The defaults suit a model that will meet texts like those that it was fitted to."""

    #: The inverse of the penalty on weights.
    freedom: float = 100
    #: How often a feature must occur to get a weight.
    rarest: int = 1
    #: The power of a feature's inverse frequency that scales it.
    rarity: float = 0.25
    #: How much more a word counts than a run of letters.
    word_scale: float = 1.5
    #: Whether only a lean to the positive class makes a feature count for more.
    one_sided: bool = False
    #: The optimiser stops after this many. More take longer, and make the weights depend less on chance.
    most_steps: int = 25


USUAL = Recipe()


def _occurrences(chunk: Chunk) -> tuple[NDArray[np.int32], Indexes]:
    """The slot of every occurrence of a feature, in the order of the text, and how many each piece has."""
    runs, (places, words) = chunk.letter_runs(), chunk.words()
    width = len(runs) + len(words)
    by_place = np.full((chunk.size, width), NO_SLOT, np.int32)
    by_place[:, : len(runs)], by_place[places, len(runs) :] = runs.T, words.T
    present = by_place != NO_SLOT
    return by_place[present], np.add.reduceat(present.ravel(), chunk.starts * width, dtype=np.intp)


class Counts(NamedTuple):
    """How often each feature occurs in each piece of some items."""

    #: A row for each piece, and a column for each of `slots`.
    matrix: Any
    slots: Indexes
    #: How many texts each item has, and how many pieces each text.
    texts: Indexes
    pieces: Indexes

    @classmethod
    def of(cls, items: Sequence[Sequence[str]]) -> "Counts":
        cut = [pieces_of(text) for texts in items for text in texts]
        blocks = map(_occurrences, chunks([piece for pieces in cut for piece in pieces]))
        slots, sizes = map(np.concatenate, zip(*blocks, strict=True))
        used = np.zeros(SLOTS, bool)
        used[slots] = True
        columns = (np.cumsum(used, dtype=np.int32) - 1)[slots]
        matrix = sparse.csr_array(
            (np.ones(len(slots), np.float32), columns, starts_of(sizes).astype(np.int32))
        )
        matrix.sum_duplicates()
        return cls(
            matrix, np.flatnonzero(used), np.array(list(map(len, items))), np.array(list(map(len, cut)))
        )

    def only(self, chosen: Labels) -> "Counts":
        texts = np.repeat(chosen, self.texts)
        matrix = self.matrix if chosen.all() else self.matrix[np.repeat(texts, self.pieces)]
        return Counts(matrix, self.slots, self.texts[chosen], self.pieces[texts])


def balanced(labels: Labels) -> Floats:
    """Weights under which both classes count alike, however rare one is."""
    return np.asarray(np.where(labels, 0.5 / labels.mean(), 0.5 / (1 - labels.mean())), float)


def _scales(positive: Floats, total: Floats, pieces: int, recipe: Recipe) -> Floats:
    """A feature counts for more if it is rare, and if it leans to one class (as in naive Bayes)."""
    share = np.clip(positive.sum() / total.sum(), 0.001, 0.999)
    lean = np.log(positive / share + 2) - np.log((total - positive) / (1 - share) + 2)
    lean = np.maximum(lean, 0) if recipe.one_sided else np.abs(lean)
    scales: Floats = (1 + np.log(1 + pieces / total)) ** recipe.rarity * (1 + lean)
    return scales


def fit_light(
    counts: Counts, labels: Labels, weights: Floats | None = None, recipe: Recipe = USUAL
) -> LightModel:
    weights = balanced(labels) if weights is None else weights
    passages = Passages(counts.pieces)
    starts = passages.starts[np.cumsum(counts.texts) - counts.texts]
    sizes = np.diff(starts, append=len(passages.first))

    def by_feature(by_piece: NDArray[Any]) -> Floats:
        return np.asarray(by_piece.astype(np.float32) @ counts.matrix, float)

    in_positive = np.repeat(np.repeat(labels, counts.texts), counts.pieces)
    total = by_feature(np.ones(len(in_positive)))
    used = np.flatnonzero(total >= recipe.rarest)
    scales = _scales(by_feature(in_positive)[used], total[used], len(in_positive), recipe)
    scales[counts.slots[used] >= FIRST_WORD_SLOT] *= recipe.word_scale
    scales /= np.sqrt(np.average(scales**2, weights=total[used]))

    def by_passage(values: Floats) -> Floats:
        column = np.zeros(len(counts.slots), np.float32)
        column[used] = values
        return passages.totals(counts.matrix @ column)

    lengths = np.sqrt(by_passage(scales**2) + MASS_FLOOR)

    def loss_and_gradient(guess: Floats) -> tuple[float, Floats]:
        bias, free = guess[0], guess[1:]
        own = by_passage(free * scales) / lengths + bias
        shares = np.exp((own - np.repeat(np.maximum.reduceat(own, starts), sizes)) / _SOFTNESS)
        shares /= np.repeat(np.add.reduceat(shares, starts), sizes)
        logits = np.add.reduceat(shares * own, starts)
        loss = np.sum(weights * (np.logaddexp(0, logits) - labels * logits)) + np.sum(free**2) / (
            2 * recipe.freedom
        )
        errors = np.repeat(weights * (special.expit(logits) - labels), sizes)
        errors *= shares * (1 + (own - np.repeat(logits, sizes)) / _SOFTNESS)
        slopes = by_feature(passages.spread(errors / lengths))[used] * scales + free / recipe.freedom
        return float(loss), np.concatenate(([errors.sum()], slopes))

    options = {"maxiter": recipe.most_steps, "maxcor": 5, "ftol": 1e-4}
    best = optimize.minimize(
        loss_and_gradient, np.zeros(len(used) + 1), method="L-BFGS-B", jac=True, options=options
    ).x
    rows = np.rec.fromarrays([counts.slots[used], best[1:] * scales, scales**2], dtype=ROW)
    return LightModel(rows.tobytes(), float(best[0]))
