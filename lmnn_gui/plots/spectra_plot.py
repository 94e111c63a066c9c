"""Draws the rows as spectra, under their classes' means, and shares the selection with every other plot."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen, QPixmap, QWheelEvent

from lmnn_core.analysis.spectra_view import Curves, SpectraView
from lmnn_core.utils import wording
from lmnn_core.utils.arrays import Bools, Floats, Ints
from lmnn_gui import theme
from lmnn_gui.plots.axis_plot import AxisPlot
from lmnn_gui.plots.cloud import fixed_permutation
from lmnn_gui.plots.figure import MarkerList
from lmnn_gui.plots.painting import is_on_screen
from lmnn_gui.state.selection import Selection

MOST_LINES, _MOST_MEANS, _MOST_BOLD = 120, 40, 3
_PICK_PIXELS, _DRAG_PIXELS, _FEWEST_SHOWN = 6, 4, 8
_ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
_ZOOM_KEYS = {Qt.Key.Key_Plus: 0.8, Qt.Key.Key_Equal: 0.8, Qt.Key.Key_Minus: 1.25}
_PAN_KEYS = {Qt.Key.Key_Left: -0.2, Qt.Key.Key_Right: 0.2}


class Colouring(NamedTuple):
    colours: Sequence[str]
    codes: Ints  # for each row, an index into them
    is_shown: Bools
    means: Sequence[tuple[int, str]]  # the classes whose means are drawn, each with its colour
    legend: MarkerList


class SpectraPlot(AxisPlot):
    def __init__(self, selection: Selection) -> None:
        super().__init__(
            "Spectra",
            "Click a spectrum, or drag a box across several, to select them. "
            "The wheel zooms along the axis, and a double click shows all of it.",
        )
        self.selection, self.has_grid = selection, False
        self.describe_row: Callable[[int], str] = str
        self.view: SpectraView | None = None
        self.drawn: Ints = np.empty(0, np.int64)  # the rows that have a line
        self.zoom: tuple[float, float] | None = None
        self._colouring: Colouring | None = None
        self._x: Floats = np.empty(0)
        self._drag: list[QPointF] = []
        self._picture: QPixmap | None = None  # of all that stays while the pointer moves
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        selection.hover_changed.connect(self.redraw)

    def set_view(self, view: SpectraView, colouring: Colouring) -> None:
        spectrum, shown = view.data.dataset.spectrum, np.flatnonzero(colouring.is_shown)
        assert spectrum is not None
        self.set_message("")
        self.set_spectrum(spectrum, view.quantity)
        if not np.array_equal(x := self.along(view.axis), self._x):
            self.zoom = None
        self.view, self._colouring, self._x = view, colouring, x
        chosen = np.isin(shown := shown[fixed_permutation(len(shown))], self.selection.rows)
        # The selected rows come last, to lie on top, and take at most half the lines from the others.
        selected = shown[chosen][: max(MOST_LINES // 2, MOST_LINES - np.count_nonzero(~chosen))]
        self.drawn = np.append(shown[~chosen][: MOST_LINES - len(selected)], selected)
        self.note = (
            f"{len(self.drawn)} of {len(shown):,} spectra are drawn" if len(shown) > len(self.drawn) else ""
        )
        self.set_zoom(self.zoom)

    def clear(self) -> None:
        super().clear()
        self.view = self._colouring = self._picture = None

    def set_zoom(self, zoom: tuple[float, float] | None) -> None:
        """Show this stretch of x, or all of it. The other axis follows what is drawn there."""
        self.zoom, self._picture = zoom, None
        if (view := self.view) is None:
            return
        curves = np.vstack([view.rows[self.drawn], self._new_curves(view)])[:, self._in_view()]
        heights = curves[np.isfinite(curves)]
        low, high = (float(heights.min()), float(heights.max())) if len(heights) else (0.0, 1.0)
        room = 0.05 * (high - low) or 0.05 * abs(high) or 1
        self.set_ranges(zoom or (self._x.min(), self._x.max()), (low - room, high + room))
        self.redraw()

    def marker_lists(self) -> tuple[MarkerList, ...]:
        return (self._colouring.legend,) if self._colouring else ()

    def row_at(self, point: QPointF) -> int | None:
        """Find the drawn spectrum that passes nearest to a point of the widget."""
        if self.view is None or not len(self.drawn) or (value := self.value_at(point)) is None:
            return None
        wide, high = self.box.viewPixelSize()
        heights = self._between(self.view.rows[self.drawn], value.x() - wide, value.x() + wide)
        above, below = (
            np.fmin.reduce(heights, axis=1) - value.y(),
            value.y() - np.fmax.reduce(heights, axis=1),
        )
        gaps = np.nan_to_num(np.maximum(above, below).clip(min=0), nan=np.inf)[::-1]
        return int(self.drawn[::-1][gaps.argmin()]) if gaps.min() <= _PICK_PIXELS * abs(high) else None

    def describe(self, point: QPointF) -> str | None:
        row, value = self.selection.hovered, self.value_at(point)
        if (
            self.view is None
            or row is None
            or value is None
            or not (spectrum := self.view.data.dataset.spectrum)
        ):
            return None
        nearest = np.abs(self._x - value.x()).argmin()
        place, height = self.view.axis[nearest], float(self.view.rows[row, nearest])
        return f"{self.describe_row(row)}\n{wording.number(height)} at {spectrum.span(place, place)}"

    def paint_over(self, painter: QPainter, area: QRectF) -> None:
        if (view := self.view) is None or self._colouring is None:
            return
        if not is_on_screen(painter):
            self._paint_spectra(painter, view, self._colouring)
            return
        ratio, shades = self.devicePixelRatioF(), theme.colours()
        if self._picture is None or self._picture.size() != (area.size() * ratio).toSize():
            self._picture = QPixmap((area.size() * ratio).toSize())
            self._picture.setDevicePixelRatio(ratio)
            self._picture.fill(Qt.GlobalColor.transparent)
            with QPainter(self._picture) as own:
                own.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._paint_spectra(own, view, self._colouring)
        painter.drawPixmap(QPointF(), self._picture)
        if (row := self.selection.hovered) is not None and row < len(view.rows):
            self._paint(painter, view.rows[row], QColor(shades.text), 1.5)
        if len(self._drag) > 1:
            painter.setPen(QPen(QColor(shades.accent), 1.2))
            painter.setBrush(theme.faded(shades.accent, 0.12))
            painter.drawRect(QRectF(*self._drag).translated(-self.box.pos()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.view and self.value_at(event.position()):
            self._drag = [event.position()]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._drag:
            self.selection.hover(self.row_at(event.position()))
            self.show_description(event)
        elif (event.position() - self._drag[0]).manhattanLength() >= _DRAG_PIXELS:
            self._drag = [self._drag[0], event.position()]
            self.redraw()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag, is_adding = self._drag, [], bool(event.modifiers() & _ADDING)
        self.redraw()
        if len(drag) > 1:
            (self.selection.add if is_adding else self.selection.select)(self._rows_through(*drag))
        elif drag and (row := self.row_at(drag[0])) is not None:
            self.selection.toggle(row) if is_adding else self.selection.select([row])
        elif drag and not is_adding:
            self.selection.clear()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.set_zoom(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.view and (value := self.value_at(event.position())) is not None:
            self._move(0.8 ** (event.angleDelta().y() / 120), value.x(), -event.angleDelta().x() / 1200)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if self.view and key in _ZOOM_KEYS | _PAN_KEYS:
            self._move(_ZOOM_KEYS.get(key, 1), float(np.mean(self.box.viewRange()[0])), _PAN_KEYS.get(key, 0))
        elif key in (Qt.Key.Key_0, Qt.Key.Key_Home):
            self.set_zoom(None)
        else:
            event.ignore()

    def leaveEvent(self, event: QEvent) -> None:
        self.selection.hover(None)

    def _move(self, factor: float, about: float, shift: float) -> None:
        (left, right), first, last = self.box.viewRange()[0], self._x.min(), self._x.max()
        width = np.clip(factor * (right - left), _FEWEST_SHOWN * (last - first) / len(self._x), last - first)
        left = np.clip(about - (about - left) / (right - left) * width + shift * width, first, last - width)
        self.set_zoom((float(left), float(left + width)) if width < last - first else None)

    def _in_view(self) -> slice:
        return slice(None) if self.zoom is None else self._around(*self.zoom)

    def _around(self, left: float, right: float) -> slice:
        """Give the points between two values of x, and one more at each end."""
        ends = [int(np.abs(self._x - end).argmin()) for end in (left, right)]
        return slice(max(min(ends) - 1, 0), max(ends) + 2)

    def _between(self, curves: Curves, left: float, right: float) -> Floats:
        """Give the curves' heights at both ends of a stretch, and at each point within it."""
        near = self._around(left, right)
        x, order = self._x[near], np.argsort(self._x[near])
        places = np.interp([left, right, *x[(left < x) & (x < right)]], x[order], order)
        below, heights = np.minimum(places.astype(int), len(x) - 2), curves[:, near]
        between: Floats = heights[:, below] + (places - below) * (heights[:, below + 1] - heights[:, below])
        return between

    def _rows_through(self, one: QPointF, other: QPointF) -> Ints:
        """Find the rows, drawn or not, that pass through the box between two corners."""
        if self.view is None or self._colouring is None:
            return np.empty(0, np.int64)
        box = QRectF(self.box.mapSceneToView(one), self.box.mapSceneToView(other)).normalized()
        heights = self._between(self.view.rows, box.left(), box.right())
        is_through = (heights >= box.top()).any(axis=1) & (heights <= box.bottom()).any(axis=1)
        return np.flatnonzero(is_through & self._colouring.is_shown)

    def _new_curves(self, view: SpectraView) -> Curves:
        """Give the selected new rows, or else all of a few."""
        chosen = self.selection.new_rows[self.selection.new_rows < len(view.new_rows)]
        if len(chosen):
            return view.new_rows[chosen[: MOST_LINES // 4]]
        return view.new_rows if len(view.new_rows) <= _MOST_BOLD else view.new_rows[:0]

    def _paint(self, painter: QPainter, curve: Curves, colour: QColor, width: float = 1) -> None:
        self.paint_curve(painter, self._x[self._in_view()], curve[self._in_view()], colour, width)

    def _paint_spectra(self, painter: QPainter, view: SpectraView, colouring: Colouring) -> None:
        shades, is_selected = theme.colours(), np.isin(self.drawn, self.selection.rows)
        opacity = 0.1 if is_selected.any() else 0.25 if colouring.means else 0.6
        for row in self.drawn[~is_selected].tolist():
            self._paint(
                painter, view.rows[row], theme.faded(colouring.colours[colouring.codes[row]], opacity)
            )
        for label, colour in colouring.means[:_MOST_MEANS]:
            self._paint(painter, view.means[label], QColor(colour), 1 if is_selected.any() else 2)
        for row in self.drawn[is_selected].tolist():
            colour = colouring.colours[colouring.codes[row]]
            self._paint(painter, view.rows[row], QColor(colour), 2 if is_selected.sum() <= _MOST_BOLD else 1)
        for curve in self._new_curves(view):
            self._paint(painter, curve, QColor(shades.text))
