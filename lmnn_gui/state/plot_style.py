"""Says how rows are drawn: what their colours and shapes stand for, and what is drawn over them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QColor

from lmnn_core.analysis import row_values
from lmnn_core.analysis.confusion import mistakes_of
from lmnn_core.analysis.outcome_view import NumberView, outcome_view
from lmnn_core.analysis.palette import on_ramp
from lmnn_core.analysis.row_values import Grouping, RowValues, group_rows
from lmnn_core.analysis.timeline import Timeline
from lmnn_core.data.dataset import Dataset
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.run.result import FitResult
from lmnn_core.utils.monitor import Monitor
from lmnn_gui import theme

SHAPES = 7  # the last is for rows without a value of their own
_COLOURS = len(theme.LIGHT.classes)
_MOST_CATEGORIES, _MOST_RANGES, _MOST_SHAPED_RANGES = _COLOURS * (SHAPES - 1), 7, 3
_SHADES = (100, 135, 68, 175, 50, 230)  # for `QColor.darker`, once shapes stand for something else


class VariableKind(StrEnum):
    CLASS = "class"
    COLUMN = "column"
    PART = "part"
    ERROR = "error"
    LOSS = "loss"
    CONFIDENCE = "confidence"


class Variable(NamedTuple):
    kind: VariableKind = VariableKind.CLASS
    column: str = ""


CLASS_VARIABLE = Variable()
NEED_CLASSES = Variable(VariableKind.ERROR), Variable(VariableKind.CONFIDENCE)


class Marker(NamedTuple):
    colour: str
    shape: int = 0


class Groupings(NamedTuple):
    """Holds the rows' groups. Colour is None for the class, or while there are no values."""

    colour: Grouping | None = None
    shape: Grouping | None = None
    kind: VariableKind = VariableKind.CLASS  # of the colours


@dataclass(frozen=True)
class PlotStyle:
    colour: Variable = CLASS_VARIABLE
    shape: Variable | None = None
    has_rings: bool = True
    has_ellipses: bool = False
    has_arrows: bool = False
    hidden: frozenset[int] = frozenset()  # groups of a colouring that is not by class
    own_colours: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by column, then by value

    def for_numbers(self) -> "PlotStyle":
        """Drop the choices that need classes."""
        colour = CLASS_VARIABLE if self.colour in NEED_CLASSES else self.colour
        shape = None if self.shape in NEED_CLASSES else self.shape
        return replace(self, colour=colour, shape=shape, has_ellipses=False)

    def class_markers(self, dataset: Dataset, *, may_shape: bool = True) -> list[Marker]:
        """Return a marker for each of `OutcomeView.names`: the classes, or the steps of a colour bar."""
        if isinstance(view := outcome_view(dataset), NumberView):
            return [Marker(_on_ramp(share)) for share in np.linspace(0, 1, len(view.names))]
        markers = _cycle_markers(dataset.colour_indices.tolist(), may_shape)
        return self._with_own(dataset.label_name, dataset.class_names, markers)

    def colour_markers(self, groupings: Groupings) -> list[Marker]:
        grouping, shades = groupings.colour, theme.colours()
        assert grouping is not None
        if groupings.kind == VariableKind.ERROR:
            markers = [Marker(shades.accent), Marker(shades.classes[5])]
        elif grouping.is_ordered:
            ends = (
                (1, 0) if groupings.kind == VariableKind.CONFIDENCE else (0, 1)
            )  # doubt is what should stand out
            markers = [Marker(_on_ramp(share)) for share in np.linspace(*ends, grouping.proper)]
        else:
            markers = _cycle_markers(list(range(grouping.proper)), groupings.shape is None)
        rest = [Marker(shades.faint), Marker(shades.faint, SHAPES - 1 if groupings.shape is None else 0)]
        return self._with_own(grouping.title, grouping.names, (markers + rest)[: len(grouping.names)])

    def _with_own(self, title: str, names: tuple[str, ...], markers: list[Marker]) -> list[Marker]:
        if not (own := self.own_colours.get(title)):
            return markers
        return [
            Marker(own.get(name, colour), shape) for name, (colour, shape) in zip(names, markers, strict=True)
        ]


def read_values(
    variable: Variable | None,
    data: PreparedData | None,
    run: FitResult | None,
    timeline: Timeline | None,
    monitor: Monitor,
) -> RowValues | None:
    if variable is None or data is None:
        return None
    match variable.kind:
        case VariableKind.CLASS:
            return row_values.class_values(data.dataset)
        case VariableKind.COLUMN:
            return row_values.column_values(data.dataset, variable.column)
        case VariableKind.PART:
            return row_values.part_values(data)
        case VariableKind.ERROR if run:
            return row_values.error_values(mistakes_of(run)[1])
        case VariableKind.CONFIDENCE if run:
            return row_values.confidence_values(run, monitor)
        case VariableKind.LOSS if timeline:
            return row_values.loss_values(data, timeline.row_loss[1])
    return None


def group_for_colours(values: RowValues | None) -> Grouping | None:
    return group_rows(values, _MOST_CATEGORIES, _MOST_RANGES) if values else None


def group_for_shapes(values: RowValues | None) -> Grouping | None:
    return group_rows(values, SHAPES - 2, _MOST_SHAPED_RANGES) if values else None


def _cycle_markers(places: list[int], may_shape: bool) -> list[Marker]:
    """Give out the colours in turn, and another shape, or else another shade, each time they run out."""
    cycle = [
        Marker(colour, turn) if may_shape else Marker(QColor(colour).darker(shade).name())
        for turn, shade in enumerate(_SHADES)
        for colour in theme.colours().classes
    ]
    return [cycle[index % len(cycle)] for index in places]


def _on_ramp(share: float) -> str:
    return on_ramp(theme.colours().ramp, share)
