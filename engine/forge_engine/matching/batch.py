"""A batch of samples, sorted for the rules: who said what, and at which stage."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec import structs

from forge_engine.conversation import Conversation, Part, Role, speaker
from forge_engine.detectors.answers import named_by_question
from forge_engine.detectors.kinds import Case, Turn
from forge_engine.rules.base import Rule
from forge_engine.sample import Sample
from forge_engine.stages import Direction, Stages
from forge_engine.text.escapes import readable

from .scanner import Queue


class Audience(NamedTuple):
    """Texts that the same rules read."""

    stage: str
    direction: Direction
    role: Role
    new: bool

    def includes(self, rule: Rule) -> bool:
        return rule.reads(self.stage, self.direction, self.role) and (self.new or rule.turns == "all")


class Reading:
    """One sample at its stage, as the parts that rules read."""

    __slots__ = ("_turns", "context", "conversation", "direction", "new", "stage")

    def __init__(
        self, conversation: Conversation, stage: str, direction: Direction, context: str | None
    ) -> None:
        self.conversation, self.stage, self.direction, self.context = conversation, stage, direction, context
        self.new = conversation.new_parts(direction)
        self._turns: dict[int, Turn] = {}

    @classmethod
    def of(cls, sample: Sample, default: str, stages: Stages) -> "Reading":
        stage = sample.stage or default
        direction = stages[stage]
        return cls(sample.read(direction), stage, direction, sample.context)

    def audiences(self, first: int = 0) -> Iterator[tuple[int, Audience]]:
        """Of each part from the number `first` on."""
        for at, part in enumerate(self.conversation.parts[first:], first):
            yield at, Audience(self.stage, self.direction, part.role, at in self.new)

    def reads(self, rule: Rule, at: int) -> bool:
        role = self.conversation.parts[at].role
        return rule.reads(self.stage, self.direction, role) and (rule.turns == "all" or at in self.new)

    def turn(self, at: int) -> Turn:
        if at not in self._turns:
            part = self.conversation.parts[at]
            self._turns[at] = Turn(at, part.role, readable(part.content), part.kind, part.tool)
        return self._turns[at]

    def case(self, rule: Rule, first: int = 0) -> Case:
        """What the rule reads from the part number `first` on. It may be nothing."""
        parts = self.conversation.parts
        turns = [self.turn(at) for at in range(first, len(parts)) if self.reads(rule, at)]
        return Case(turns, self.stage, self.context, self.direction, parts)


class Batch:
    """`stage` applies to the samples that name none."""

    def __init__(self, samples: Sequence[Sample], stage: str, stages: Stages) -> None:
        self.samples = samples
        #: By their place. Single texts, which most samples are, take a shorter way.
        self.conversations = {
            number: Reading.of(one, stage, stages) for number, one in enumerate(samples) if one.messages
        }
        self.texts = [one.text or "" for one in samples]
        #: Of single texts, by the stage that their samples name.
        self._audiences = {
            own: Audience(own or stage, direction := stages[own or stage], speaker(direction), True)
            for own in {one.stage for one in samples}
        }

    def cases(self, rule: Rule) -> list[Case]:
        """What the rule reads of each sample. It may be nothing."""
        cases = self._whole_texts.copy()
        skipped = {stage for stage, audience in self._audiences.items() if not audience.includes(rule)}
        for number, sample in enumerate(self.samples) if skipped else ():
            if sample.stage in skipped:
                cases[number] = structs.replace(cases[number], turns=[])
        for number, reading in self.conversations.items():
            cases[number] = reading.case(rule)
        return cases

    @cached_property
    def _whole_texts(self) -> list[Case]:
        """The case of each single text, for a rule that reads it."""
        cases = []
        for sample, text in zip(self.samples, self.texts, strict=True):
            stage, direction, role, _new = self._audiences[sample.stage]
            turn = Turn(0, role, readable(text))
            cases.append(Case([turn], stage, sample.context, direction, [Part(role, text)]))
        return cases

    def queues(self) -> Iterator[tuple[Audience, Queue]]:
        samples = self.samples
        for own, audience in self._audiences.items():
            numbers: Sequence[int] = range(len(samples))
            texts = self.texts
            if self.conversations or len(self._audiences) > 1:
                numbers = [n for n in numbers if samples[n].stage == own and n not in self.conversations]
                texts = [texts[n] for n in numbers]
            if numbers:
                yield audience, Queue(numbers, [0] * len(numbers), texts)
        if self.conversations:
            yield from queued(self.conversations)


def queued(readings: dict[int, Reading], first: int = 0) -> Iterator[tuple[Audience, Queue]]:
    """The parts of the samples at these places, from the part number `first` on."""
    rows = defaultdict[Audience, list[tuple[int, int, str]]](list)
    answers = defaultdict(list)
    for number, reading in readings.items():
        parts = reading.conversation.parts
        for at, audience in reading.audiences(first):
            if named := named_by_question(parts, at):
                answers[audience].append((len(rows[audience]), named))
            rows[audience].append((number, at, parts[at].content))
    for audience, found in rows.items():
        numbers, indexes, contents = zip(*found, strict=True)
        yield audience, Queue(numbers, indexes, contents, answers[audience])
