"""Lays out line charts of ratios, for `_chart.html` to draw as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

WIDTH, HEIGHT = 640, 200
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 16, 10, 24


class Dot(NamedTuple):
    """`x` and `y` run from 0 to 1."""

    x: float
    y: float
    title: str = ""
    url: str = ""


@dataclass
class Line:
    """`tone` names a colour: accent, pass, flag, mask, block or error."""

    label: str
    tone: str
    dots: Sequence[Dot]

    @property
    def placed(self) -> list[tuple[str, str, Dot]]:
        return [(_x(dot.x), _y(dot.y), dot) for dot in self.dots]


def _x(share: float) -> str:
    return f"{_LEFT + share * (WIDTH - _LEFT - _RIGHT):.1f}"


def _y(share: float) -> str:
    return f"{HEIGHT - _BOTTOM - share * (HEIGHT - _TOP - _BOTTOM):.1f}"


@dataclass
class Chart:
    title: str
    lines: Sequence[Line]
    ticks: Sequence[tuple[float, str]] = field(default_factory=list)
    #: Dashed lines across the chart: at this height, and at this place on the x axis.
    level: float | None = None
    marker: float | None = None

    @property
    def frame(self) -> dict[str, object]:
        return {
            "box": f"0 0 {WIDTH} {HEIGHT}",
            "left": _x(0),
            "right": _x(1),
            "top": _y(1),
            "bottom": _y(0),
            "rows": [(_y(step / 4), f"{step * 25}%") for step in range(5)],
            "ticks": [(_x(share), label) for share, label in self.ticks],
            "level": "" if self.level is None else _y(self.level),
            "marker": "" if self.marker is None else _x(self.marker),
        }
