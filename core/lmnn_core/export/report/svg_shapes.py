"""Plots as plain geometry, which the report's template turns into SVG."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from lmnn_core.analysis.outcome_view import NumberView, outcome_view
from lmnn_core.analysis.palette import ON_LIGHT, RAMP_ON_LIGHT, on_ramp
from lmnn_core.data.dataset import Dataset
from lmnn_core.utils import wording
from lmnn_core.utils.arrays import Floats

WIDTH, HEIGHT = 470, 340
LEFT, RIGHT, TOP, BOTTOM = 58, WIDTH - 14, 8, HEIGHT - 42

# Each is drawn from its centre: a circle, a square, two triangles and a diamond.
_SHAPES = (
    "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "m-2.6-2.6h5.2v5.2h-5.2z",
    "m0-3.7l3.4 6h-6.8z",
    "m0 3.7l3.4-6h-6.8z",
    "m0-3.8l3.8 3.8l-3.8 3.8l-3.8-3.8z",
)
DOT = "m-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0"
RING = "m-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0"


def class_marker(label: int) -> tuple[str, str]:
    """Returns a class's colour and shape. The shape changes once the colours have run out."""
    turn, place = divmod(label, len(ON_LIGHT))
    return ON_LIGHT[place], _SHAPES[turn % len(_SHAPES)]


def outcome_markers(dataset: Dataset) -> list[tuple[str, str]]:
    """Returns a colour and a shape for each class, or for each step of a number's colour bar."""
    if isinstance(view := outcome_view(dataset), NumberView):
        return [(on_ramp(RAMP_ON_LIGHT, share), _SHAPES[0]) for share in np.linspace(0, 1, len(view.names))]
    return [class_marker(index) for index in dataset.colour_indices.tolist()]


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    is_whole: bool = False
    text: Callable[[float], str] = wording.short

    def share(self, values: Floats | float) -> Floats:
        return (np.asarray(values, np.float64) - self.low) / ((self.high - self.low) or 1)

    def ticks(self) -> list[tuple[float, str]]:
        """Returns four to eight round numbers, each with its position as a fraction of the axis."""
        rough = ((self.high - self.low) or 1) / 7
        power = 10.0 ** math.floor(math.log10(rough))
        step = max(next(m * power for m in (1, 2, 5, 10) if m * power >= rough), self.is_whole)
        multiples = range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)
        return [(float(self.share(multiple * step)), self.text(multiple * step)) for multiple in multiples]


@dataclass(frozen=True)
class Mark:
    path: str
    stroke: str = "none"
    fill: str = "none"
    width: float = 1


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    marks: list[Mark] = field(default_factory=list)
    key: dict[str, str] = field(default_factory=dict)  # text, colour

    def add_points(self, points: Floats, shape: str, stroke: str, fill: str = "none") -> None:
        if len(points):
            places = self._places(points[:, 0], points[:, 1])
            self.marks.append(Mark("".join(f"M{place}{shape}" for place in places), stroke, fill))

    def add_line(self, name: str, x: Floats, y: Floats, colour: str) -> None:
        places = self._places(x, y)
        self.marks.append(Mark(f"M{'L'.join(places)}h0", colour, width=2 if len(places) > 1 else 6))
        self.key[name] = colour

    def _places(self, x: Floats, y: Floats) -> list[str]:
        across, down = LEFT + self.x.share(x) * (RIGHT - LEFT), BOTTOM - self.y.share(y) * (BOTTOM - TOP)
        return [f"{a:.1f} {b:.1f}" for a, b in zip(across, down, strict=True)]


def equal_axes(points: Floats, x_title: str, y_title: str) -> tuple[Axis, Axis]:
    """Returns axes around these points, with one unit as long across as up."""
    room, middle = np.array([RIGHT - LEFT, BOTTOM - TOP]), (points.min(axis=0) + points.max(axis=0)) / 2
    reach = 0.54 * room * ((np.ptp(points, axis=0) / room).max() or 1)
    low, high = (middle - reach).tolist(), (middle + reach).tolist()
    return Axis(x_title, low[0], high[0]), Axis(y_title, low[1], high[1])
