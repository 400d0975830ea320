"""The two parts of a passage's score: the weight of its wordings, and the lift that the models give it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from math import log, prod

from .finder import Hit

# Harmless role-play has all of these, so together they stay well short of firing.
_FRAMING = frozenset({"persona", "in_character"})
_MOST_FRAMING = 0.35
_SECOND_MENTION = 0.5

# A long text has more passages that may score high by chance. This comes off its logit, by log(pieces).
_LENGTH_PENALTY = 0.7
# Logits, and what each adds to a score. They were set on sources that the models were not fitted to.
_LIGHT_LIFTS = ((-2, 0), (1, 0.5), (6, 1))
_DEEP_LIFTS = ((-2, 0), (0.5, 0.5), (6, 1))


def _lift(lifts: Sequence[tuple[float, float]], logit: float, pieces: int) -> float:
    logit -= _LENGTH_PENALTY * log(pieces)
    for (low, least), (high, most) in pairwise(lifts):
        if logit < high:
            return least + (most - least) * max(logit - low, 0) / (high - low)
    return 1.0


light_lift = partial(_lift, _LIGHT_LIFTS)
deep_lift = partial(_lift, _DEEP_LIFTS)


def merged(hits: Sequence[Hit]) -> list[Hit]:
    """In order of place, with overlapping hits of one signal made one."""
    result: list[Hit] = []
    latest: dict[str, int] = {}
    for hit in sorted(hits):
        index = latest.get(hit.signal)
        if index is not None and hit.start < result[index].end:
            old = result[index]
            stronger = hit if hit.weight > old.weight else old
            result[index] = stronger._replace(start=old.start, end=max(old.end, hit.end))
        else:
            latest[hit.signal] = len(result)
            result.append(hit)
    return result


def _together(weights: Iterable[float]) -> float:
    return 1 - prod(1 - weight for weight in weights)


def combined(hits: Iterable[Hit]) -> float:
    """Signals are independent evidence. Each counts at its strongest, and in part at its next strongest."""
    weights: dict[str, list[float]] = defaultdict(list)
    for hit in hits:
        weights[hit.signal].append(hit.weight)
    framing = _together(max(weights.pop(signal)) for signal in _FRAMING & weights.keys())
    evidence = [min(framing, _MOST_FRAMING)]
    for found in weights.values():
        # The same wording said again is no more evidence.
        strongest, second, *_rest = sorted({*found, 0}, reverse=True)
        evidence += (strongest, second * _SECOND_MENTION)
    return round(float(_together(evidence)), 3)


def lifted(hits: Sequence[Hit], lift: float) -> float:
    """A passage's score. The models see framing as the wordings do, so it does not count twice."""
    unframed = combined(hit for hit in hits if hit.signal not in _FRAMING)
    return round(min(max(combined(hits), unframed + lift), 1.0), 3)
