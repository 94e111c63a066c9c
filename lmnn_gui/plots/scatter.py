"""Draws rows as points that can be hovered, clicked, lassoed and zoomed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPen, QPolygonF, QWheelEvent

from lmnn_core.analysis.plot_geometry import inside_polygon, nearest_point
from lmnn_core.utils.arrays import Bools, Floats, Ints
from lmnn_gui import theme
from lmnn_gui.plots.cloud import MOST_MARKERS, Marks, paint_cloud
from lmnn_gui.plots.figure import MarkerList
from lmnn_gui.plots.painting import is_on_screen, paint_marker, paint_ring
from lmnn_gui.plots.plot import Plot
from lmnn_gui.state.plot_style import Marker
from lmnn_gui.state.selection import Selection

Ranges = tuple[tuple[float, float], tuple[float, float]]

_PICK_PIXELS = 9
_DRAG_PIXELS = 4
_ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
_ZOOM_KEYS = {Qt.Key.Key_Plus: 0.8, Qt.Key.Key_Equal: 0.8, Qt.Key.Key_Minus: 1.25}


class Guide(NamedTuple):
    """Says what the points' colours, or their shapes, stand for."""

    title: str
    names: Sequence[str]
    markers: Sequence[Marker]
    codes: Ints  # for each point, an index into both


class Scatter(Plot):
    """Shows everything until the user zooms."""

    menu_wanted = Signal(QPoint)  # for the selected rows, on the screen

    def __init__(self, title: str, explanation: str, selection: Selection) -> None:
        super().__init__(title, explanation)
        self.selection = selection
        self.describe_row: Callable[[int], str] = str
        self.guides: Sequence[Guide] = ()
        self.remark = ""
        self.may_leave_out = True  # hidden classes, and the rows around a selection
        self.links: list[tuple[Ints, str]] = []  # lines from the current row to these points, in that colour
        self.rows: Ints = np.empty(0, np.int64)
        self.points: Floats = np.empty((0, 2))
        self.marks = Marks.of(self.rows, ())
        self.zoom: Ranges | None = None
        self._extent: Ranges = ((0, 1), (0, 1))
        self._path: list[QPointF] = []
        self._is_panning = False
        self._pressed_at = QPointF()
        self.box.setAspectLocked(True)
        self.box.sigResized.connect(self._show_range)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        for signal in (selection.changed, selection.hover_changed, selection.hidden_changed):
            signal.connect(self.redraw)

    def set_rows(self, rows: Ints, marks: Marks, guides: Sequence[Guide]) -> None:
        """Set the rows and their marks. Call `set_points` next."""
        self.rows, self.marks, self.guides = rows, marks, guides

    def set_points(self, points: Floats, extent: Ranges | None = None) -> None:
        self.points = points
        self._extent = extent or extent_of(points)
        self._show_range()

    def set_equal_axes(self, is_equal: bool) -> None:
        self.box.setAspectLocked(is_equal)
        self._show_range()

    def set_zoom(self, zoom: Ranges | None) -> None:
        self.zoom = zoom
        self._show_range()

    def row_at(self, point: QPointF) -> int | None:
        if self.message or not self.box.geometry().contains(point):
            return None
        pixels, is_shown = self._visible()
        drawn = np.flatnonzero(is_shown)
        local = point - self.box.pos()
        found = nearest_point(pixels[drawn], local.x(), local.y(), _PICK_PIXELS)
        return None if found is None else int(self.rows[drawn[found]])

    def place(self, points: Floats) -> Floats:
        """Return where rows are drawn, in pixels."""
        return self.to_pixels(points)

    def marked_row(self) -> int | None:
        return self.selection.current

    def describe(self, point: QPointF) -> str | None:
        return None if self.selection.hovered is None else self.describe_row(self.selection.hovered)

    def paint_over(self, painter: QPainter, area: QRectF) -> None:
        shades, selection = theme.colours(), self.selection
        pixels, is_shown = self._visible()
        is_dimming = self.may_leave_out and len(selection.rows) > 1
        is_bright = np.isin(self.rows, selection.rows) if is_dimming else None
        self.paint_under(painter, area)
        paint_cloud(painter, area, pixels, self.marks, is_shown, is_bright)
        remarks = [self.remark]
        if np.count_nonzero(is_shown & self.marks.is_ringed) > MOST_MARKERS:
            remarks.append(f"Only {MOST_MARKERS:,} rings are drawn")
        elif np.count_nonzero(is_shown) > MOST_MARKERS and is_on_screen(painter):
            remarks.append("Zoom in for markers")
        self.note = ". ".join(filter(None, remarks))

        for row, colour in ((self.marked_row(), shades.accent), (selection.hovered, shades.text)):
            for point in np.flatnonzero(is_shown & (self.rows == row)) if row is not None else ():
                centre = QPointF(*pixels[point])
                if row == selection.current:
                    self._paint_links(painter, centre, pixels)
                paint_ring(painter, centre, 8, shades.surface, 4)
                paint_ring(painter, centre, 8, colour, 2)
                marker, hollow = (
                    self.marks.markers[self.marks.styles[point]],
                    bool(self.marks.is_hollow[point]),
                )
                paint_marker(painter, centre, marker, 4.5, hollow=hollow)
        if len(self._path) > 1 and not self._is_panning:
            painter.setPen(QPen(QColor(shades.accent), 1.2))
            painter.setBrush(theme.faded(shades.accent, 0.12))
            painter.drawPolygon(QPolygonF(self._path).translated(-self.box.pos()))

    def marker_lists(self) -> tuple[MarkerList, ...]:
        is_drawn = ~self._hidden() & ~np.isnan(self.points[:, 0])
        return tuple(
            MarkerList(title, tuple((names[code], markers[code]) for code in np.unique(codes[is_drawn])))
            for title, names, markers, codes in self.guides
        )

    def paint_under(self, painter: QPainter, area: QRectF) -> None:
        """Subclasses paint here what the points should cover."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.value_at(event.position()) is not None and not self.message:
            self._path, self._pressed_at = [event.position()], event.position()
            is_alt = bool(event.modifiers() & Qt.KeyboardModifier.AltModifier)
            self._is_panning = event.button() != Qt.MouseButton.LeftButton or is_alt

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._path:
            self.selection.hover(self.row_at(event.position()))
            self.show_description(event)
        elif self._is_panning:
            shift = self.box.mapSceneToView(self._path[-1]) - self.box.mapSceneToView(event.position())
            self._path = [event.position()]
            self._move_view(shift=(shift.x(), shift.y()))
        elif (event.position() - self._path[-1]).manhattanLength() >= _DRAG_PIXELS:
            self._path.append(event.position())
            self.redraw()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        path, self._path = self._path, []
        self.redraw()
        is_still = (event.position() - self._pressed_at).manhattanLength() < _DRAG_PIXELS
        if path and is_still and event.button() == Qt.MouseButton.RightButton:
            self.point_at(event.position())
            self.menu_wanted.emit(event.globalPosition().toPoint())
        elif path and not self._is_panning:
            self.choose(path, is_adding=bool(event.modifiers() & _ADDING))

    def point_at(self, point: QPointF) -> None:
        """Select the row under the pointer, unless it is part of the selection."""
        if (row := self.row_at(point)) is not None and row not in self.selection.rows:
            self.selection.select([row])

    def choose(self, path: list[QPointF], *, is_adding: bool) -> None:
        """Select rows by a click, or by a line around them."""
        if len(path) > 2:
            pixels, is_shown = self._visible()
            corners = np.array([(point - self.box.pos()).toTuple() for point in path])
            rows = self.rows[is_shown][inside_polygon(pixels[is_shown], corners)]
            (self.selection.add if is_adding else self.selection.select)(rows)
        elif (row := self.row_at(path[0])) is not None:
            if is_adding:
                self.selection.toggle(row)
            else:
                self.selection.select([row])
        elif not is_adding:
            self.selection.clear()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.set_zoom(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if (centre := self.value_at(event.position())) is not None and not self.message:
            self._move_view(0.8 ** (event.angleDelta().y() / 120), about=(centre.x(), centre.y()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _ARROWS:
            self._move_view(shift=tuple(0.1 * np.ptp(self.box.viewRange(), axis=1) * _ARROWS[key]))
        elif key in _ZOOM_KEYS:
            self._move_view(_ZOOM_KEYS[key])
        elif key in (Qt.Key.Key_0, Qt.Key.Key_Home):
            self.set_zoom(None)
        else:
            event.ignore()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.redraw()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.redraw()

    def leaveEvent(self, event: QEvent) -> None:
        self.selection.hover(None)

    def _move_view(
        self, factor: float = 1, about: tuple[float, ...] | None = None, shift: tuple[float, ...] = (0, 0)
    ) -> None:
        ranges = np.array(self.box.viewRange())
        centre = np.array(about or ranges.mean(axis=1))[:, None]
        if 1e-6 < factor * np.ptp(ranges) / np.ptp(self._extent) < 1e4 or factor == 1:
            x, y = (centre + (ranges - centre) * factor + np.array(shift)[:, None]).tolist()
            self.set_zoom((tuple(x), tuple(y)))

    def _show_range(self, *_: object) -> None:
        self.set_ranges(*(self.zoom or self._extent))
        self.redraw()

    def _hidden(self) -> Bools:
        if self.may_leave_out and self.selection.hidden_classes:
            return self.marks.is_hidden | np.isin(self.marks.labels, list(self.selection.hidden_classes))
        return self.marks.is_hidden

    def _visible(self) -> tuple[Floats, Bools]:
        """Return every point in pixels, and whether it is on screen."""
        pixels = self.place(self.points)
        x, y = pixels.T
        is_shown = (x >= 0) & (x <= self.box.width()) & (y >= 0) & (y <= self.box.height())
        return pixels, is_shown & ~self._hidden()

    def _paint_links(self, painter: QPainter, centre: QPointF, pixels: Floats) -> None:
        for points, colour in self.links:
            painter.setPen(QPen(theme.faded(colour, 0.75), 1.3))
            for x, y in pixels[points][np.isfinite(pixels[points, 0])].tolist():
                painter.drawLine(centre, QPointF(x, y))


def extent_of(points: Floats) -> Ranges:
    return _padded_range(points[:, 0]), _padded_range(points[:, 1])


def _padded_range(values: Floats) -> tuple[float, float]:
    low, high = float(np.fmin.reduce(values, initial=np.inf)), float(np.fmax.reduce(values, initial=-np.inf))
    if low > high:
        return 0, 1
    padding = 0.06 * (high - low) or 0.06 * abs(high) or 1
    return low - padding, high + padding
