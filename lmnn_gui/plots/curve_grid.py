"""Draws a small chart for each column's curve, all on one vertical scale."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QColor, QPainter, QPen

from lmnn_core.analysis.metric_view import Curve
from lmnn_core.utils import wording
from lmnn_gui import theme
from lmnn_gui.plots.figure import ScrollingCanvas
from lmnn_gui.plots.painting import CENTRE, LEFT, RIGHT, SMALL, line_height, paint_text, text_width

_LEAST_CELL = (7.5, 4.6)  # width and height, in heights of a line
_GAP = 12


class CurveGrid(ScrollingCanvas):
    notch = 120

    def __init__(self, title: str, explanation: str) -> None:
        super().__init__(title, explanation)
        self.curves: Sequence[Curve] = ()

    def set_curves(self, curves: Sequence[Curve]) -> None:
        if len(curves) != len(self.curves):
            self.first_line = 0
        self.curves = curves
        self.update()

    def clear(self) -> None:
        self.set_curves(())

    def export_size(self) -> QSize:
        return QSize(720, 480)

    def describe(self, point: QPointF) -> str | None:
        for curve, chart in self._charts(self.body())[0]:
            if chart.contains(point):
                value = curve.values[0] + np.ptp(curve.values) * (point.x() - chart.left()) / chart.width()
                way = np.interp(value, curve.values, curve.distances)
                return (
                    f"{curve.name} = {value:.4g}\n"
                    f"Distance for each unit here: {wording.number(curve.slope_at(value))}\n"
                    f"Added up from the lowest value: {wording.number(way)}"
                )
        return None

    def paint_body(self, painter: QPainter, body: QRectF) -> None:
        charts, first = self._charts(body)
        top = max((curve.distances[-1] for curve in self.curves), default=0) or 1
        for curve, chart in charts:
            _paint_curve(painter, curve, chart, top)
        self.paint_position(painter, body, first, len(charts), len(self.curves))

    def _charts(self, body: QRectF) -> tuple[list[tuple[Curve, QRectF]], int]:
        """Return the curves in view, each with the box of its axes, and the index of the first."""
        line, count = line_height(), max(len(self.curves), 1)
        across = min(max(int((body.width() + _GAP) // (_LEAST_CELL[0] * line)), 1), count)
        lines, room = -(-count // across), body.height()
        if lines * _LEAST_CELL[1] * line > room:
            room -= line
        down = min(max(int(room // (_LEAST_CELL[1] * line)), 1), lines)
        self.first_line = min(self.first_line, lines - down)
        first, width, height = self.first_line * across, (body.width() + _GAP) / across, room / down
        whole = QRectF(body.left(), body.top() + line + 2, width - _GAP, max(height - 2 * line - 5, 1))
        return [
            (curve, whole.translated(index % across * width, index // across * height))
            for index, curve in enumerate(self.curves[first : first + down * across])
        ], first


def _paint_curve(painter: QPainter, curve: Curve, chart: QRectF, top: float) -> None:
    shades, font, line = theme.colours(), theme.font(SMALL), line_height()
    across = chart.left() + chart.width() * (curve.values - curve.values[0]) / np.ptp(curve.values)
    up = chart.bottom() - chart.height() * curve.distances / top
    corners = [QPointF(x, y) for x, y in zip(across.tolist(), up.tolist(), strict=True)]
    painter.fillRect(chart, QColor(shades.stripe))
    painter.setPen(QPen(theme.faded(shades.accent, 0)))
    painter.setBrush(theme.faded(shades.accent, 0.15))
    painter.drawPolygon([*corners, chart.bottomRight()])
    painter.setPen(QPen(QColor(shades.accent), 1.7))
    painter.drawPolyline(corners)

    length = wording.short(float(f"{curve.distances[-1]:.2g}"))
    above = QRectF(chart.left(), chart.top() - line - 1, chart.width(), line)
    paint_text(painter, above.adjusted(0, 0, -text_width(length) - 6, 0), curve.name, shades.text, font)
    paint_text(painter, above, length, shades.accent, font, RIGHT)
    below = above.translated(0, chart.height() + line + 2)
    low, high = curve.values[[0, -1]]
    digits = 3 + int(np.log10(max(max(abs(low), abs(high)) / (high - low), 1)))  # tells the ends apart
    texts = [wording.short(float(f"{value:.{digits}g}")) for value in (low, (low + high) / 2, high)]
    if digits > 4:
        texts = [f"{low:.{digits}g}", "", f"{high:.{digits}g}"]
    if 2 * max(map(text_width, texts)) + text_width(texts[1]) + 2 * line > chart.width():
        texts[1] = ""
    for text, side in zip(texts, (LEFT, CENTRE, RIGHT), strict=True):
        paint_text(painter, below, text, shades.muted, font, side)
