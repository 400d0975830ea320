"""Runs the triggers and terms of all rules over messages, with one pass for each of the two."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from itertools import chain, islice
from typing import NamedTuple

from forge_engine.decision import STRENGTH, RuleAction
from forge_engine.detectors.kinds import Match, Terms, Trigger
from forge_engine.errors import InputError
from forge_engine.text.escapes import NEEDS_READING, has_escapes, readable
from forge_engine.text.normalising import Text, normalise
from forge_engine.text.patterns import PatternSet

from .binding import Binding
from .findings import Findings
from .term_scanner import TermScanner

# Matches are handed on in lots, since a text can have many times more of them than it has characters.
_LOT = 2000

_Triggers = Sequence[tuple[Binding, Trigger]]
#: A text's place in its queue, and the text as rules read it.
_Placed = tuple[int, Text]


class Queue(NamedTuple):
    """For each text: its sample's place in the batch, the number of its part, and the text itself."""

    numbers: Sequence[int]
    indexes: Sequence[int]
    contents: Sequence[str]
    #: The texts that are bare values, as `named_by_question` reads them.
    answers: Sequence[_Placed] = ()


class Scanner:
    """Holds only the rules that read one role at one stage."""

    def __init__(self, triggers: _Triggers, terms: Sequence[tuple[Binding, Terms]]) -> None:
        self._triggers = triggers
        self._terms = TermScanner(terms) if any(term.words for _, term in terms) else None
        # The scan for the triggers also tells whether a text needs decoding, and whether it may hold a term.
        cues = [self._terms.cue] if self._terms and self._terms.cue else []
        self._patterns = PatternSet([*(trigger.pattern for _, trigger in triggers), NEEDS_READING, *cues])
        self._needs_reading = len(triggers)

    def scan(self, queue: Queue, findings: Findings) -> None:
        contents = queue.contents
        views: dict[int, Text] = {}
        cued: list[int] = []
        # Texts that hit the same patterns run the same code, which is much faster back to back.
        for found, places in self._patterns.screen(map(str.encode, contents)):
            hits, unchanged = self._of_triggers(found), places
            if len(hits) < len(found):
                cued += places
            if self._needs_reading in found:
                read = zip(places, [readable(contents[at]) for at in places], strict=True)
                changed = {at: view for at, view in read if view.value is not view.original}
                unchanged = [at for at in places if at not in changed]
                self._scan_changed(changed, hits, queue, findings)
                views |= changed
            if hits:
                texts = [(at, Text(contents[at])) for at in unchanged]
                _run([self._triggers[number] for number in hits], texts, queue, findings)
        for at, named in queue.answers:
            self._scan_answer(at, named, queue, findings)
        if self._terms:
            _scan_terms(
                self._terms, cued if self._terms.cue else range(len(contents)), views, queue, findings
            )

    def _scan_answer(self, at: int, named: Text, queue: Queue, findings: Findings) -> None:
        """Only Forge's own detectors read the name, and only for a rule that finds nothing without it."""

        def detectors_for(text: Text) -> _Triggers:
            hits = [self._triggers[n] for n in self._of_triggers(self._patterns.hits(text.value.encode()))]
            return [(binding, trigger) for binding, trigger in hits if trigger.exclusive]

        plain = readable(named.original)
        served = {binding for binding, trigger in detectors_for(plain) if any(trigger.find(plain))}
        _run([one for one in detectors_for(named) if one[0] not in served], [(at, named)], queue, findings)

    def _of_triggers(self, hits: Iterable[int]) -> list[int]:
        return [number for number in hits if number < self._needs_reading]

    def _scan_changed(
        self, views: dict[int, Text], hits: list[int], queue: Queue, findings: Findings
    ) -> None:
        """For texts that reading has changed. `hits` are those of the texts as they were written."""
        twice = [number for number in hits if self._triggers[number][1].as_written]
        both_ways = [(self._triggers[n][0], _also_as_written(self._triggers[n][1])) for n in twice]
        groups: defaultdict[tuple[int, ...], list[_Placed]] = defaultdict(list)
        for at, view in views.items():
            groups[tuple(self._patterns.hits(view.value.encode()))].append((at, view))
        for group, texts in groups.items():
            once = [self._triggers[n] for n in self._of_triggers(group) if n not in twice]
            _run(once + both_ways, texts, queue, findings)


def _also_as_written(trigger: Trigger) -> Trigger:
    def find(text: Text) -> Iterator[Match]:
        known: set[int] = set()
        as_written = trigger.find(Text(text.original))
        for match in chain(trigger.find(text), as_written):
            if (span := match.start << 32 | match.end) not in known:
                known.add(span)
                yield match

    return trigger._replace(find=find)


def _record(binding: Binding, matches: Iterator[Match], at: int, queue: Queue, findings: Findings) -> None:
    number, index, content = queue.numbers[at], queue.indexes[at], queue.contents[at]
    while not findings.is_flooded(number):
        lot = list(islice(matches, _LOT))
        findings.add(number, binding.violations(binding.not_allowed(lot, content), index))
        if len(lot) < _LOT:
            return
    if any(binding.not_allowed([match], content) for match in matches):
        findings.add(number, binding.violations([Match(0, len(content))], index))


def _run(triggers: _Triggers, texts: Sequence[_Placed], queue: Queue, findings: Findings) -> None:
    numbers, indexes, contents, _answers = queue
    exclusive: defaultdict[Binding, list[Trigger]] = defaultdict(list)
    for binding, trigger in triggers:
        if trigger.exclusive:
            exclusive[binding].append(trigger)
            continue
        for at, text in texts:
            try:
                _record(binding, iter(trigger.find(text)), at, queue, findings)
            except InputError as error:
                findings.errors[numbers[at]].append(binding.error(str(error)))
    for binding, rivals in exclusive.items():
        finders = [trigger.find for trigger in rivals]
        for at, text in texts:
            lot: list[Match] = []
            for find in finders:
                lot += find(text)
            if lot:
                outermost = _outermost(lot, binding.rule.action) if len(lot) > 1 else lot
                kept = binding.not_allowed(outermost, contents[at])
                findings.add(numbers[at], binding.violations(kept, indexes[at]))


def _scan_terms(
    terms: TermScanner, places: Iterable[int], views: dict[int, Text], queue: Queue, findings: Findings
) -> None:
    numbers, indexes, contents, _answers = queue
    # A term may itself look like an escape, as `%2e%2e` does, so a text is also read with its escapes.
    escaped = {at: normalise(view.original) for at, view in views.items() if has_escapes(view.original)}
    read = {at: views[at].value if at in views else contents[at] for at in places}
    for at in terms.screen(read.items()) | terms.screen((at, text.value) for at, text in escaped.items()):
        found = terms.matches(views.get(at) or Text(contents[at]))
        if at in escaped and escaped[at].value != read[at]:
            found = _without_repeats(merge(found, terms.matches(escaped[at]), key=lambda one: one[1].start))
        for binding, match in found:
            findings.add(numbers[at], binding.violations([match], indexes[at]))


def _without_repeats(found: Iterable[tuple[Binding, Match]]) -> Iterator[tuple[Binding, Match]]:
    last: dict[Binding, Match] = {}
    for binding, match in found:
        if binding not in last or match.start < last[binding].start or match.end > last[binding].end:
            last[binding] = match
            yield binding, match


def _outermost(matches: list[Match], usual: RuleAction) -> list[Match]:
    """Drops each match that lies inside another, unless its action is stronger."""
    matches.sort(key=lambda match: (match.start, -match.end))
    kept = []
    # For each strength, how far the matches reach that are at least as strong.
    reach = [0] * len(STRENGTH)
    for match in matches:
        strength = STRENGTH[match.action or usual]
        if match.end > reach[strength]:
            kept.append(match)
            reach[: strength + 1] = [max(end, match.end) for end in reach[: strength + 1]]
    return kept
