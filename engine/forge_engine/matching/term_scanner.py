"""Finds the terms of all rules in one pass over a text."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

import re2
from ahocorasick_rs import AhoCorasick, Implementation

from forge_engine.detectors.kinds import Match, Terms
from forge_engine.text.normalising import Text

from .binding import Binding

# A DFA searches twice as fast, but takes up to a kilobyte for each character of the keywords.
_MOST_DFA_CHARS = 30_000
# Nested terms can occur many times more often than a text has characters, so a long one is read in windows.
_MOST_PLACES = 50_000
# Words are first sought in the scan that the triggers share. With more, its DFA would take long to build.
_MOST_CUE_CHARS = 15_000
# Of the letters that normalising leaves alone, RE2 folds all but these as Python does.
_FOLDED_OTHERWISE = "[ßİ]"
_START, _END = itemgetter(0), itemgetter(2)


def _automaton(words: Collection[str]) -> AhoCorasick:
    small = sum(map(len, words)) <= _MOST_DFA_CHARS
    return AhoCorasick(words, implementation=Implementation.DFA if small else Implementation.ContiguousNFA)


class TermScanner:
    def __init__(self, terms: Sequence[tuple[Binding, Terms]]) -> None:
        owners = defaultdict(list)
        for binding, term in terms:
            for word in term.words:
                owners[word].append((binding, term))
        self._owners = list(owners.values())
        self._rule_count = len({binding for binding, _term in terms})
        automaton = _automaton(owners)
        self._find = automaton.find_matches_as_indexes
        self._phrases = any(" " in word for word in owners)
        # A phrase's longest word is there however the text spaces it.
        cues = sorted({max(one.split(" "), key=len) for one in owners})
        self._find_cues = (_automaton(cues) if self._phrases else automaton).find_matches_as_strings
        #: An RE2 pattern that occurs in each text that holds a term as it stands, or None for any text.
        self.cue = None
        if sum(map(len, cues)) <= _MOST_CUE_CHARS:
            self.cue = f"{_FOLDED_OTHERWISE}|(?i:{'|'.join(map(re2.escape, cues))})"
        lengths = set(map(len, owners))
        # Only words of different lengths can start at one place, and each gives a span to all of its rules.
        most_at_one_place = max(len(lengths), *map(len, self._owners))
        self._window, self._overlap = max(_MOST_PLACES // most_at_one_place, *lengths), max(lengths)

    def screen(self, texts: Iterable[tuple[int, str]]) -> set[int]:
        """The numbers of the texts in which a term may occur."""
        find, window = self._find_cues, self._window
        # `Text.casefolded` may differ from this where folding changes the length.
        return {
            number
            for number, text in texts
            if len(folded := text.casefold()) != len(text) or len(text) > window or find(folded)
        }

    def matches(self, text: Text) -> Iterator[tuple[Binding, Match]]:
        """Those that count and lie in no other of their rule."""
        folded = text.casefolded().single_spaced() if self._phrases else text.casefolded()
        for first in range(0, len(folded.value), self._window):
            spans = self._ending_after(first, folded).items()
            for start, end, binding in sorted(
                ((*span, one) for one, found in spans for span in found), key=_START
            ):
                yield binding, Match(*folded.span(start, end))

    def _ending_after(self, first: int, folded: Text) -> dict[Binding, list[tuple[int, int]]]:
        """The spans of each rule that end in the window that starts at `first`."""
        spans: defaultdict[Binding, list[tuple[int, int]]] = defaultdict(list)
        offset = max(first - self._overlap, 0)
        # They come in the order of their ends, and of those with one end the longest first.
        for last, ending in groupby(self._find(folded.value[offset : first + self._window], True), _END):
            end = last + offset
            served: set[Binding] = set()
            for word, begin, _last in ending if end > first else ():
                start = begin + offset
                for binding, term in self._owners[word]:
                    if binding not in served and _counts(binding, term, folded, start, end):
                        served.add(binding)
                        found = spans[binding]
                        while found and found[-1][0] >= start:
                            found.pop()
                        found.append((start, end))
                if len(served) == self._rule_count:
                    break
        return spans


def _counts(binding: Binding, term: Terms, folded: Text, start: int, end: int) -> bool:
    if not term.accept(folded.value, start, end):
        return False
    if term.as_typed is None and not binding.rule.allow:
        return True
    start, end = folded.span(start, end)
    typed = folded.original[start:end]
    return (term.as_typed is None or term.as_typed(typed)) and not binding.allows(typed)
