"""Draws ROC curves. On that of one of two classes, the threshold can be dragged."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from lmnn_gui import theme
from lmnn_gui.plots.figure import MarkerList
from lmnn_gui.plots.painting import is_on_screen, paint_ring
from lmnn_gui.plots.plot import Plot

_ALONG = np.linspace(0, 2, 401)  # the sum of a point's two shares, which only rises along a curve


class RocPlot(Plot):
    dragged = Signal(int)  # to this sensitivity, in percent

    def __init__(self) -> None:
        super().__init__(
            "ROC curves",
            "How many of a class's rows are found, against how many others are taken for it, as the least "
            "probability that counts is lowered. The diagonal is guessing.",
        )
        self.set_axis_titles("False alarms (%)", "Found (%)")
        self._point: tuple[float, float] | None = None
        self._is_dragging = False
        self._grip = 0.0, 0.0
        self.classes = MarkerList("", ())  # of the curves, in full: the heading has room for few

    def marker_lists(self) -> tuple[MarkerList, ...]:
        is_named = {name for name, _ in self.classes.entries} <= {entry.text for entry in self.key}
        return () if is_named else (self.classes,)

    def export(self, painter: QPainter, size: QSize) -> None:
        key = self.key
        if self.marker_lists():
            self.key = [entry for entry in key if entry.shape != "line"]
        super().export(painter, size)
        self.set_key(key)

    def set_point(self, point: tuple[float, float] | None) -> None:
        """Mark where the run stands, in percent. The last line is then the one to drag along."""
        self._point = point
        self.viewport().setCursor(Qt.CursorShape.OpenHandCursor if point else Qt.CursorShape.ArrowCursor)
        self.redraw()

    def clear(self) -> None:
        super().clear()
        self.set_point(None)

    def paint_over(self, painter: QPainter, area: QRectF) -> None:
        if self._point:
            paint_ring(painter, self.pixel_of(*self._point), 2.2, theme.colours().text, 4.4)
            if self._is_dragging and is_on_screen(painter):
                paint_ring(painter, self.pixel_of(*self._grip), 7, theme.colours().accent, 1.5)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_inside = self.value_at(event.position()) is not None
        self._is_dragging = bool(self._point) and is_inside and event.button() == Qt.MouseButton.LeftButton
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._is_dragging and self._point:
            self._drag_to(event.position() - self.box.pos())
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._is_dragging = False
        self.redraw()

    def _drag_to(self, pixel: QPointF) -> None:
        corners = self.lines[-1].points
        curve = np.column_stack([np.interp(100 * _ALONG, corners.sum(axis=1), axis) for axis in corners.T])
        alarms, found = curve[np.square(self.to_pixels(curve) - pixel.toTuple()).sum(axis=1).argmin()]
        self._grip = alarms, found
        self.redraw()
        self.dragged.emit(max(round(found), 1))
