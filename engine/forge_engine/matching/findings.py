"""What rules have found in a batch of samples, in memory that grows with the text and not the matches.

Here a violation's `message_index` is the number of its part. The decision names the message instead.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from itertools import compress, count

from msgspec import Struct

from forge_engine.decision import RuleError, Score, Usage, Violation, place_of
from forge_engine.limits import MAX_COUNTED_VIOLATIONS, MAX_LISTED_VIOLATIONS

#: A stretch to mask, and a violation of the rule that gives it its tag.
Mask = tuple[int, int, Violation]
_Kind = tuple[str, str, str | None, str]


class Unlisted:
    """The violations of one sample that are too many to list: their number, and what they mask."""

    def __init__(self) -> None:
        self.count = 0
        #: By part, for each offset: the end of the longest mask that starts there, and its example.
        self._masks: dict[int, tuple[array[int], list[Violation]]] = {}

    def add(self, violation: Violation, example: Violation) -> None:
        self.count += 1
        if violation.action != "mask":
            return
        if violation.message_index not in self._masks:
            self._masks[violation.message_index] = (array("I"), [])
        ends, examples = self._masks[violation.message_index]
        start = violation.start
        if start >= len(ends):
            missing = start + 1 + start // 8 - len(ends)
            ends.frombytes(bytes(ends.itemsize * missing))
            examples += [example] * missing
        if violation.end > ends[start]:
            ends[start], examples[start] = violation.end, example

    def parts(self) -> list[int]:
        return list(self._masks)

    def masks(self, part: int) -> Iterator[Mask]:
        ends, examples = self._masks.get(part, ((), ()))
        return compress(zip(count(), ends, examples), ends)


class _AllMasks(Struct):
    """One part's listed and unlisted masks, which are made as they are needed."""

    part: int
    listed: list[Mask]
    unlisted: Sequence[Unlisted]

    def __iter__(self) -> Iterator[Mask]:
        more = (one.masks(self.part) for one in self.unlisted)
        return iter(merge(self.listed, *more, key=lambda mask: (mask[0], -mask[1])))


class Findings:
    """Each mapping is by a sample's place in the batch. Most samples never get an entry."""

    def __init__(self) -> None:
        self.violations: dict[int, list[Violation]] = {}
        self.unlisted: defaultdict[int, list[Unlisted]] = defaultdict(list)
        self.errors: defaultdict[int, list[RuleError]] = defaultdict(list)
        self.scores: defaultdict[int, list[Score]] = defaultdict(list)
        self.usage: defaultdict[int, list[Usage]] = defaultdict(list)
        self._own_unlisted: dict[int, Unlisted] = {}

    def add(self, number: int, violations: list[Violation]) -> None:
        if number in self.violations:
            self.violations[number] += violations
            if len(self.violations[number]) > 10 * MAX_LISTED_VIOLATIONS:
                self._shorten(number)
        elif violations:
            self.violations[number] = violations

    def is_flooded(self, number: int) -> bool:
        """Whether a sample has more violations than are worth finding one by one."""
        return number in self._own_unlisted and self._own_unlisted[number].count > MAX_COUNTED_VIOLATIONS

    def include(self, other: "Findings") -> None:
        """Adds what other rules found in the same samples. `other` stays as it is."""
        for number, violations in other.violations.items():
            self.add(number, violations.copy())
        for name in ("unlisted", "errors", "scores", "usage"):
            for number, entries in getattr(other, name).items():
                getattr(self, name)[number] += entries

    def settle(self) -> None:
        """Puts each sample's violations in the order of the text, and cuts the lists that are too long."""
        for number, violations in self.violations.items():
            if len(violations) > MAX_LISTED_VIOLATIONS:
                self._shorten(number)
            elif len(violations) > 1:
                violations.sort(key=place_of)

    def _shorten(self, number: int) -> None:
        """Keeps the first ones, and the first of each kind, so that every rule that fired is still listed."""
        if number not in self._own_unlisted:
            self._own_unlisted[number] = Unlisted()
            self.unlisted[number].append(self._own_unlisted[number])
        unlisted, kept = self._own_unlisted[number], list[Violation]()
        examples: dict[_Kind, Violation] = {}
        for one in sorted(self.violations[number], key=place_of):
            example = examples.setdefault((one.policy, one.code, one.entity, one.action), one)
            if example is one or len(kept) < MAX_LISTED_VIOLATIONS:
                kept.append(one)
            else:
                unlisted.add(one, example)
        self.violations[number] = kept


def masks_by_part(violations: Sequence[Violation], unlisted: Sequence[Unlisted]) -> dict[int, Iterable[Mask]]:
    """Each part's masks, in the order of the text."""
    listed: defaultdict[int, list[Mask]] = defaultdict(list)
    for one in violations:
        if one.action == "mask":
            listed[one.message_index].append((one.start, one.end, one))
    crowded = {part: _AllMasks(part, listed[part], unlisted) for one in unlisted for part in one.parts()}
    return {**listed, **crowded}
