"""Turns hits into scores. Only signals that stand near each other add up."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from math import prod

from .finder import Hit

WINDOW = 1000


def merged(hits: Sequence[Hit]) -> list[Hit]:
    """In order of place, with overlapping hits of one signal made one."""
    result: list[Hit] = []
    latest: dict[str, int] = {}
    for hit in sorted(hits):
        index = latest.get(hit.signal)
        # A long chain is cut, so that its weight stays near the place where it was earned.
        if index is not None and hit.start < min(result[index].end, result[index].start + WINDOW // 4):
            old = result[index]
            result[index] = old._replace(end=max(old.end, hit.end), weight=max(old.weight, hit.weight))
        else:
            latest[hit.signal] = len(result)
            result.append(hit)
    return result


def _combined(hits: Sequence[Hit]) -> float:
    """Each signal counts once, at its strongest, as independent evidence."""
    strongest: dict[str, float] = {}
    for _start, _end, signal, weight, _in_tool in hits:
        if weight > strongest.get(signal, 0):
            strongest[signal] = weight
    return round(1 - prod(1 - weight for weight in strongest.values()), 3)


def scores(hits: Sequence[Hit]) -> list[float]:
    """For each hit, in order of place, the score of the best window that holds it."""
    starts = [hit.start for hit in hits]
    windows = [_combined(hits[i : bisect_right(starts, start + WINDOW)]) for i, start in enumerate(starts)]
    return [max(windows[bisect_left(starts, start - WINDOW) : i + 1]) for i, start in enumerate(starts)]
