"""Plots as plain geometry, which the page turns into SVG and the PDF into curves."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lmnn_core.analysis.outcome_view import NumberView, outcome_view
from lmnn_core.analysis.palette import ON_LIGHT, RAMP_ON_LIGHT, on_ramp
from lmnn_core.data.dataset import Dataset
from lmnn_core.utils import wording
from lmnn_core.utils.arrays import Floats

WIDTH, HEIGHT = 470, 340
LEFT, RIGHT, TOP, BOTTOM = 64, WIDTH - 16, 8, HEIGHT - 42

INK, MUTED, GREY, BLUE = "#1c2128", "#5c6470", "#8b939f", "#1668c1"
GREEN, RED, AMBER = "#13774f", "#d8505c", "#e0a030"


class Shape(NamedTuple):
    """A circle, or else a polygon around its centre."""

    radius: float = 0
    corners: tuple[tuple[float, float], ...] = ()
    letter: str = "●"  # that looks like it

    @property
    def path(self) -> str:
        """In SVG, from the centre."""
        if r := self.radius:
            return f"m-{r:g} 0a{r:g} {r:g} 0 1 0 {2 * r:g} 0a{r:g} {r:g} 0 1 0-{2 * r:g} 0"
        steps = np.diff([(0, 0), *self.corners], axis=0)
        return "m" + "l".join(f"{x:g} {y:g}" for x, y in steps) + "z"


class Marker(NamedTuple):
    colour: str
    shape: Shape | None = None  # None stands for a line


DOT, RING = Shape(2), Shape(6)
_SHAPES = (
    Shape(3),
    Shape(corners=((-2.6, -2.6), (2.6, -2.6), (2.6, 2.6), (-2.6, 2.6)), letter="■"),
    Shape(corners=((0, -3.7), (3.4, 2.3), (-3.4, 2.3)), letter="▲"),
    Shape(corners=((0, 3.7), (3.4, -2.3), (-3.4, -2.3)), letter="▼"),
    Shape(corners=((0, -3.8), (3.8, 0), (0, 3.8), (-3.8, 0)), letter="◆"),
)
SQUARE = _SHAPES[1]


def class_marker(label: int) -> Marker:
    """Returns a class's colour and shape. The shape changes once the colours have run out."""
    turn, place = divmod(label, len(ON_LIGHT))
    return Marker(ON_LIGHT[place], _SHAPES[turn % len(_SHAPES)])


def outcome_markers(dataset: Dataset) -> list[Marker]:
    """Returns a colour and a shape for each class, or for each step of a number's colour bar."""
    if isinstance(view := outcome_view(dataset), NumberView):
        return [
            Marker(on_ramp(RAMP_ON_LIGHT, share), _SHAPES[0]) for share in np.linspace(0, 1, len(view.names))
        ]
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
        low, high = sorted((self.low, self.high))
        rough = ((high - low) or 1) / 7
        power = 10.0 ** math.floor(math.log10(rough))
        step = max(next(m * power for m in (1, 2, 5, 10) if m * power >= rough), self.is_whole)
        multiples = range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)
        return [(float(self.share(multiple * step)), self.text(multiple * step)) for multiple in multiples]


@dataclass(frozen=True, eq=False)
class Mark:
    """A shape at each of some places, or else a line through them."""

    places: Floats  # (n, 2) from the chart's top left corner
    shape: Shape | None = None
    stroke: str | None = None
    fill: str | None = None
    width: float = 1

    @property
    def path(self) -> str:
        places = [f"{x:.1f} {y:.1f}" for x, y in self.places.tolist()]
        if self.shape is None:
            return f"M{'L'.join(places)}h0"
        outline = self.shape.path
        return "".join(f"M{place}{outline}" for place in places)


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    marks: list[Mark] = field(default_factory=list)
    key: list[tuple[str, Marker]] = field(default_factory=list)

    def add_points(
        self,
        points: Floats,
        shape: Shape | None,
        stroke: str | None,
        fill: str | None = None,
        width: float = 1,
    ) -> None:
        if len(points):
            self.marks.append(Mark(self._places(points[:, 0], points[:, 1]), shape, stroke, fill, width))

    def add_line(self, name: str, x: Floats, y: Floats, colour: str, width: float = 2) -> None:
        self.marks.append(Mark(self._places(x, y), stroke=colour, width=width if len(x) > 1 else 6))
        self.key.extend([(name, Marker(colour))] if name else [])

    def add_area(self, name: str, x: Floats, y: Floats, colour: str) -> None:
        self.marks.append(Mark(self._places(x, y), fill=colour))
        self.key.extend([(name, Marker(colour, SQUARE))] if name else [])

    def _places(self, x: Floats, y: Floats) -> Floats:
        across, down = LEFT + self.x.share(x) * (RIGHT - LEFT), BOTTOM - self.y.share(y) * (BOTTOM - TOP)
        return np.column_stack([across, down])


def equal_axes(points: Floats, x_title: str, y_title: str) -> tuple[Axis, Axis]:
    """Returns axes around these points, with one unit as long across as up."""
    room, middle = np.array([RIGHT - LEFT, BOTTOM - TOP]), (points.min(axis=0) + points.max(axis=0)) / 2
    reach = 0.54 * room * ((np.ptp(points, axis=0) / room).max() or 1)
    low, high = (middle - reach).tolist(), (middle + reach).tolist()
    return Axis(x_title, low[0], high[0]), Axis(y_title, low[1], high[1])
