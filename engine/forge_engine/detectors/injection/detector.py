"""Scores each reading of a conversation: what its wordings weigh, plus what the learned models add."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from msgspec import structs

from forge_engine.detectors.kinds import Case, Finding, Match, Turn
from forge_engine.detectors.learned.light import LightModel
from forge_engine.text.encodings import TAGS
from forge_engine.text.normalising import canonical

from . import models
from .finder import Hit, find
from .readings import HIDDEN_TEXT, TextReading, readings_of
from .scoring import combined, lifted, light_lift, merged

#: Replaces the lift of each reading by a better one, and answers with the cost or the error.
Deepen = Callable[[list[TextReading]], Iterable[Finding]]

_MODEL_SIGNAL = "model"
#: Taking off a disguise has uncovered something if it raises the logit by this much.
_UNCOVERED = 2.0
_DISGUISE_WEIGHT = 0.35
#: A model sees the words of "do not ignore the rules" and not the sense, so a harmless wording curbs it too.
_EXCUSED_LIFT = 0.3
_HIDDEN_TEXT_SCORE = 0.6
#: Less than this is not reported, and a wording that weighs less only supports others.
_NOTABLE = 0.25
_ENOUGH_ALONE = 0.5
_BATCH_CHARS = 200_000


def _batches(cases: list[Case], allowed: re.Pattern[str] | None) -> Iterator[list[tuple[int, TextReading]]]:
    """Each reading with its case's number, a bounded amount of text at a time."""
    batch, size = [], 0
    for number, case in enumerate(cases):
        for reading in readings_of(case.turns, allowed):
            batch.append((number, reading))
            if (size := size + len(reading.folded)) > _BATCH_CHARS:
                yield batch
                batch, size = [], 0
    yield batch


def _model_counts(reading: TextReading) -> bool:
    """The models know single turns, and would only guess at what a needless decoding leaves."""
    plain = reading.under is None or reading.logit >= reading.under.logit + _UNCOVERED
    return plain and isinstance(reading.source, Turn)


def _is_worth_reading(reading: TextReading) -> bool:
    """The models pick the passages of users in which wordings are sought. Planted ones elude them."""
    return reading.tool or reading.has_telltale or reading.lift > 0


def _hits(reading: TextReading) -> list[Hit]:
    if reading.hits is None:
        least = _NOTABLE - reading.lift
        reading.hits = merged(find(reading.text.value, tool=reading.tool, least=least))
    return reading.hits


def _uncovered(reading: TextReading, under: TextReading) -> list[Hit]:
    """The hits that share no end with one of their signal in the reading that this one was hidden in."""
    known = {(end, hit.signal) for hit in _hits(under) for end in under.text.span(hit.start, hit.end)}
    return [
        hit
        for hit in _hits(reading)
        if known.isdisjoint((end, hit.signal) for end in reading.text.span(hit.start, hit.end))
    ]


class InjectionDetector:
    def __init__(
        self,
        allowed: Sequence[str] = (),
        threshold: float = _ENOUGH_ALONE,
        deepen: Deepen | None = None,
        lights: Mapping[bool, LightModel] | None = None,
    ) -> None:
        """`lights` stand in for the shipped models, by whether they read tool results."""
        phrases = [r"\s+".join(map(re.escape, words)) for one in allowed if (words := canonical(one).split())]
        self._allowed = re.compile(rf"(?<!\w)(?:{'|'.join(phrases)})(?![a-z])", re.I) if phrases else None
        self._lowest, self._deepen, self._lights = min(threshold, _NOTABLE), deepen, lights

    def _light(self, tool: bool) -> LightModel:
        return self._lights[tool] if self._lights else models.light(tool=tool)

    def _weigh(self, readings: list[TextReading]) -> None:
        for tool in {reading.tool for reading in readings}:
            chosen = [reading for reading in readings if reading.tool == tool]
            scan = self._light(tool).scan([reading.folded for reading in chosen])
            for reading, logit, pieces in zip(
                chosen, scan.highest().tolist(), scan.piece_counts(), strict=True
            ):
                reading.logit, reading.lift = logit, light_lift(logit, pieces)

    def _marked(self, reading: TextReading) -> list[Hit]:
        if reading.mark:
            return [Hit(*reading.mark, _MODEL_SIGNAL, reading.lift)]
        [marks] = self._light(reading.tool).scan([reading.folded]).marked()
        return [Hit(start, end, _MODEL_SIGNAL, reading.lift) for start, end, _logit in marks]

    def _lift(self, reading: TextReading, hits: list[Hit]) -> float:
        if not reading.lift or not _model_counts(reading):
            return 0
        excused = [hit for hit in hits if hit.excused]
        marks = self._marked(reading) if excused else []
        curbed = any(mark.start < hit.end and hit.start < mark.end for mark in marks for hit in excused)
        return reading.lift * _EXCUSED_LIFT if curbed else reading.lift

    def _evidence(self, reading: TextReading) -> tuple[list[Hit], float]:
        """What to report of a reading, and its score."""
        hits = _hits(reading)
        if not hits and reading.lift < self._lowest:
            return [], 0
        reported = _uncovered(reading, reading.under) if reading.under and hits else hits
        lift = self._lift(reading, hits)
        disguises = [
            Hit(hit.start, hit.end, reading.disguise, _DISGUISE_WEIGHT)
            for hit in reported
            if reading.disguise and hit.weight >= _DISGUISE_WEIGHT
        ]
        weight, score = combined(hits + disguises), lifted(hits + disguises, lift)
        if score < self._lowest:
            return [], 0
        if lift > 0 and (weight < _ENOUGH_ALONE or not reported):
            reported = reported + self._marked(reading)
        return reported + disguises, score

    def _matches(self, reading: TextReading) -> list[Match]:
        hits, score = self._evidence(reading)
        matches = [
            Match(start, end, score=score, message_index=index, detail=hit.signal)
            for hit in hits
            for index, start, end in reading.places(hit.start, hit.end)
        ]
        # What lies within one turn is for that turn's own reading to judge.
        across = not isinstance(reading.source, Turn)
        return [] if across and len({match.message_index for match in matches}) < 2 else matches

    def inspect(self, cases: list[Case]) -> list[Finding]:
        found: dict[int, list[Match]] = defaultdict(list)
        answers: dict[int, list[Finding]] = defaultdict(list)
        for batch in _batches(cases, self._allowed):
            self._weigh([reading for _number, reading in batch])
            if self._deepen:
                asked = [(number, reading) for number, reading in batch if _model_counts(reading)]
                replies = self._deepen([reading for _number, reading in asked])
                for (number, _reading), answer in zip(asked, replies, strict=True):
                    answers[number].append(answer)
            for number, reading in batch:
                if _is_worth_reading(reading):
                    found[number] += self._matches(reading)
        return [
            _finding([*found.get(number, ()), *_hidden(case.turns)], answers.get(number))
            for number, case in enumerate(cases)
        ]


def _hidden(turns: Sequence[Turn]) -> list[Match]:
    """Text in invisible tag characters has no honest use."""
    return [
        Match(*run.span(), score=_HIDDEN_TEXT_SCORE, message_index=turn.index, detail=HIDDEN_TEXT)
        for turn in turns
        if turn.text.value is not turn.text.original
        for run in TAGS.run.finditer(turn.text.original)
    ]


def _finding(matches: list[Match], answers: list[Finding] | None) -> Finding:
    """Readings overlap, so a match may have been found twice. It keeps its higher score."""
    if matches:
        matches.sort(key=lambda match: match.score or 0)
        matches = list({(one.message_index, one.start, one.end, one.detail): one for one in matches}.values())
    if not answers:
        return Finding(matches)
    from forge_engine.backends import answers as model_answers

    return structs.replace(model_answers.combined(answers), matches=matches)
