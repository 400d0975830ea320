"""Runs the triggers and terms of all rules over one message, with one pass for each of the two."""

from collections import defaultdict
from collections.abc import Sequence

from ahocorasick_rs import AhoCorasick

from .binding import Binding
from .decision import RuleError, Violation
from .detectors import Match, Terms, Trigger
from .errors import InputError
from .patterns import PatternSet
from .text import Text


class Scanner:
    """Holds only the rules that read one role at one stage."""

    def __init__(
        self, triggers: Sequence[tuple[Binding, Trigger]], terms: Sequence[tuple[Binding, Terms]]
    ) -> None:
        self._triggers = triggers
        self._hits = PatternSet([trigger.pattern for _, trigger in triggers]).hits if triggers else None
        self._as_written = any(trigger.as_written for _, trigger in triggers)
        owners = defaultdict(list)
        for binding, term in terms:
            for word in term.words:
                owners[word].append((binding, term.accept))
        self._owners = list(owners.values())
        self._find_words = AhoCorasick(list(owners)).find_matches_as_indexes if owners else None
        self._phrases = any(" " in word for word in owners)

    def scan(self, text: Text, index: int, violations: list[Violation], errors: list[RuleError]) -> None:
        """Adds what the rules find in message number `index`."""
        if self._hits:
            data = text.value.encode()
            if hits := self._hits(data):
                violations += self._triggered(hits, text, data, index, errors)
            if self._as_written and text.value is not text.original:
                violations += self._triggered_as_written(text, index, violations, errors)
        if self._find_words:
            folded = text.casefolded().single_spaced() if self._phrases else text.casefolded()
            if places := self._find_words(folded.value, True):
                violations += self._worded(places, folded, index)

    def _triggered(
        self, hits: list[int], text: Text, data: bytes, index: int, errors: list[RuleError]
    ) -> list[Violation]:
        violations = []
        for hit in sorted(hits):
            binding, trigger = self._triggers[hit]
            try:
                if matches := list(trigger.find(text, data)):
                    violations += binding.violations(binding.not_allowed(matches, text.original), index)
            except InputError as error:
                errors.append(binding.error(str(error)))
        return violations

    def _triggered_as_written(
        self, text: Text, index: int, found: list[Violation], errors: list[RuleError]
    ) -> list[Violation]:
        assert self._hits
        data = text.original.encode()
        hits = [hit for hit in self._hits(data) if self._triggers[hit][1].as_written]
        if not hits:
            return []
        known = {(v.policy, v.code, v.start, v.end) for v in found if v.message_index == index}
        written = self._triggered(hits, Text(text.original), data, index, errors)
        return [v for v in written if (v.policy, v.code, v.start, v.end) not in known]

    def _worded(self, places: list[tuple[int, int, int]], folded: Text, index: int) -> list[Violation]:
        violations = []
        for word, start, end in places:
            for binding, accept in self._owners[word]:
                if accept(folded.value, start, end):
                    matches = binding.not_allowed([Match(*folded.span(start, end))], folded.original)
                    violations += binding.violations(matches, index)
        return violations
