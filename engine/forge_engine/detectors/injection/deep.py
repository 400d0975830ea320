"""`deep: true`: Forge's adapter on the multilingual encoder reads every passage, beside the light model."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from forge_engine.backends.answers import combined
from forge_engine.backends.local.models import ModelInput
from forge_engine.detectors.kinds import Case, Finding, Match, Turn
from forge_engine.detectors.learned.encoder import encoder
from forge_engine.detectors.learned.model import Model, load_model
from forge_engine.detectors.learned.passages import window_spans
from forge_engine.runtime import Runtime
from forge_engine.text.normalising import Text

from .models import DEEP_PATH, with_role
from .readings import TextReading
from .scoring import deep_lift

if TYPE_CHECKING:
    from forge_engine.backends.local.transformer import Network

_LIGHT_SHARE = 0.4


@cache
def deep_model() -> Model:
    return load_model(DEEP_PATH.read_bytes())


def _logits(network: "Network", windows: list[ModelInput]) -> list[list[Match]]:
    """Each window gets one match, whose score is a logit."""
    from forge_engine.detectors.learned.deep import adapted

    logits = adapted(network, deep_model().adapter).logits([window.text for window in windows])
    return [[Match(0, 1, score=logit)] for logit in logits.tolist()]


class DeepReader:
    def __init__(self, runtime: Runtime) -> None:
        self._inspect = encoder().inspector(_logits, ["injection", deep_model().digest], runtime).inspect

    def deepen(self, readings: list[TextReading]) -> Iterator[Finding]:
        plans = [window_spans(reading.text.value) for reading in readings]
        windows = [
            with_role(reading.text.value[start:end], tool=reading.tool)
            for reading, plan in zip(readings, plans, strict=True)
            for start, end in plan
        ]
        answers = iter(self._inspect([Case([Turn(0, "user", Text(one))], "", None) for one in windows]))
        for reading, plan in zip(readings, plans, strict=True):
            answer = combined([next(answers) for _span in plan])
            if plan and not answer.error:
                logit, reading.mark = max(zip((one.score or 0 for one in answer.matches), plan, strict=True))
                mixed = (1 - _LIGHT_SHARE) * logit + _LIGHT_SHARE * reading.logit
                reading.lift = deep_lift(mixed, len(plan))
            yield answer
