"""Defines a figure with two axes."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QGraphicsPathItem

from lmnn_core.utils import wording
from lmnn_core.utils.arrays import Floats
from lmnn_gui import theme
from lmnn_gui.plots.figure import Figure
from lmnn_gui.plots.painting import (
    CENTRE,
    LEFT,
    RIGHT,
    SMALL,
    line_height,
    paint_ring,
    paint_text,
    paint_upright,
    text_width,
)

_RIGHT_MARGIN, _MOST_TICKS = 14, 11


class Scale:
    """Decides where an axis has ticks, and how they are written."""

    def __init__(self, title: str = "") -> None:
        self.title = title
        self.is_whole = False
        self.has_ticks = True
        self._is_far_from_zero = False

    def text(self, value: float) -> str:
        """Write one of the latest `ticks`."""
        return f"{value:.10g}" if self._is_far_from_zero else wording.short(value)

    def ticks(self, low: float, high: float, most: float) -> list[float]:
        if not (self.has_ticks and 0 < high - low < math.inf):
            return []
        least = (high - low) / max(most, 4)
        power = 10.0 ** math.floor(math.log10(least))
        step = max(next(power * size for size in (1, 2, 5, 10) if power * size >= least), self.is_whole)
        self._is_far_from_zero = max(abs(low), abs(high)) > 50 * step
        return [index * step for index in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]


class LogScale(Scale):
    """Places ticks on an axis whose positions are logarithms to base 10."""

    def text(self, value: float) -> str:
        return wording.short(10**value)

    def ticks(self, low: float, high: float, most: float) -> list[float]:
        low, high = max(low, -30), min(high, 30)
        if high - low < 0.7:
            return [math.log10(value) for value in super().ticks(10**low, 10**high, 0.8 * most)]
        if 3 * (high - low) > most:
            return [tick for tick in super().ticks(low, high, most) if tick % 1 == 0]
        decades = range(math.floor(low), math.ceil(high))
        ticks = (decade + math.log10(size) for decade in decades for size in (1, 2, 5))
        return [tick for tick in ticks if low <= tick <= high]


class Line(NamedTuple):
    """Lines are painted here, since pyqtgraph's curves get thinner on a dense screen or in print."""

    points: Floats
    colour: str
    is_dashed: bool
    has_dots: bool


class _Layer(pg.GraphicsWidget):
    """Covers its parent, and paints in pixels."""

    def __init__(self, parent: Any, paint: Callable[[QPainter, QRectF], None], depth: int) -> None:
        super().__init__(parent)
        self._paint = paint
        self.setZValue(depth)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint(painter, self.rect())


class Plot(pg.GraphicsView, Figure):
    """pyqtgraph's items go into `box`. Axes are painted here: pyqtgraph's take most of a frame's time,
    and read their titles as HTML."""

    def __init__(self, title: str, explanation: str) -> None:
        super().__init__(background=None)
        self.x_scale, self.y_scale = Scale(), Scale()
        self.right_scale: Scale | None = None  # reads `right_factor` times the left one
        self.right_factor = 1.0
        self.has_axes = self.has_grid = True
        self.note = ""
        self.lines: list[Line] = []
        self.box = pg.ViewBox(enableMenu=False, enableMouse=False)
        self.box.disableAutoRange()
        self._frame = _Layer(None, self._paint_frame, -1000)
        self._over = _Layer(self.box, self._paint_top, 1000)
        self.scene().addItem(self._frame)
        self.scene().addItem(self.box)
        self.box.sigRangeChanged.connect(self.redraw)
        self.setAntialiasing(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.introduce(title, explanation)

    def set_axis_titles(self, x: str, y: str) -> None:
        self.x_scale.title, self.y_scale.title = x, y
        self.redraw()

    def set_ranges(self, x: tuple[float, float], y: tuple[float, float]) -> None:
        self.box.setRange(xRange=x, yRange=y, padding=0)

    def clear(self) -> None:
        self.box.clear()
        self.lines = []

    def add_line(
        self, x: ArrayLike, y: ArrayLike, colour: str, *, dashed: bool = False, dots: bool = False
    ) -> None:
        self.lines.append(Line(np.column_stack([x, y]).astype(float), colour, dashed, dots))
        self.redraw()

    def add_area(self, x: ArrayLike, y: ArrayLike, colour: str) -> None:
        # pyqtgraph fills a curve in strips, with seams between them.
        outline = pg.arrayToQPath(np.pad(np.asarray(x), 1, "edge"), np.pad(np.asarray(y), 1))
        area = QGraphicsPathItem(outline)
        area.setPen(Qt.PenStyle.NoPen)
        area.setBrush(QColor(colour))
        self.box.addItem(area)

    def add_columns(self, x: ArrayLike, heights: ArrayLike, colour: str) -> None:
        self.box.addItem(pg.BarGraphItem(x=x, height=heights, width=0.8, pen=pg.mkPen(None), brush=colour))

    def paint_over(self, painter: QPainter, area: QRectF) -> None:
        """Subclasses paint inside the axes here, at the positions that `to_pixels` gives."""

    def to_pixels(self, points: Floats) -> Floats:
        """Convert (n, 2) in the data's units to pixels from the top left corner of the axes."""
        (left, right), (bottom, top) = self.box.viewRange()
        pixels = np.empty(points.shape, order="F")
        pixels[:, 0] = (points[:, 0] - left) * (self.box.width() / (right - left))
        pixels[:, 1] = (top - points[:, 1]) * (self.box.height() / (top - bottom))
        return pixels

    def pixel_of(self, x: float, y: float) -> QPointF:
        return QPointF(*self.to_pixels(np.array([[x, y]]))[0])

    def value_at(self, point: QPointF) -> QPointF | None:
        """Return a point of the widget in the data's units, if it is inside the axes."""
        return self.box.mapSceneToView(point) if self.box.geometry().contains(point) else None

    def redraw(self, *_: object) -> None:
        self.viewport().update()

    def rearrange(self) -> None:
        self._arrange(QRectF(self.rect()))

    def export(self, painter: QPainter, size: QSize) -> None:
        area = QRectF(QPointF(), size)
        self._arrange(area)
        self.scene().prepareForPaint()
        self.scene().render(painter, area, area)
        self.rearrange()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if "_over" in vars(self):  # the base class calls this while it is built
            self.rearrange()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.show_description(event)

    def _arrange(self, area: QRectF) -> None:
        line = line_height()
        ticks = text_width("-0.005")
        right = _RIGHT_MARGIN if self.right_scale is None else line + ticks
        margins = (line + ticks + 7, right, 2 * line + 6) if self.has_axes else (1, 1, 1)
        inner = area.adjusted(margins[0], self.heading_height(area.width()) + 2, -margins[1], -margins[2])
        self._frame.setGeometry(area)
        self.box.setGeometry(QRectF(inner.topLeft(), inner.size().expandedTo(QSizeF(9, 9))))
        self._over.setGeometry(self.box.rect())
        self.box.setVisible(not self.message)
        self.redraw()

    def _paint_top(self, painter: QPainter, area: QRectF) -> None:
        for line in self.lines:
            corners = [QPointF(x, y) for x, y in self.to_pixels(line.points).tolist()]
            style = Qt.PenStyle.DashLine if line.is_dashed else Qt.PenStyle.SolidLine
            painter.setPen(QPen(QColor(line.colour), 1.7, style))
            painter.drawPolyline(corners)
            for corner in corners if line.has_dots else ():
                paint_ring(painter, corner, 1.2, line.colour, 2.6)
        self.paint_over(painter, area)
        if self.note:
            painter.setOpacity(1)
            painter.setFont(theme.font(SMALL * 0.95))
            flags = RIGHT | Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap
            room = area.adjusted(4, 2, -4, -2)
            used = painter.boundingRect(room, flags, self.note)
            painter.fillRect(used.adjusted(-3, 0, 3, 0), theme.faded(theme.colours().surface, 0.85))
            painter.setPen(QColor(theme.colours().muted))
            painter.drawText(room, flags, self.note)

    def _paint_frame(self, painter: QPainter, area: QRectF) -> None:
        shades = theme.colours()
        painter.fillRect(area, QColor(shades.surface))
        self.paint_heading(painter, area)
        if self.message or not self.has_axes:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        inner, font, line = self.box.geometry(), theme.font(SMALL), line_height()
        grid = QPen(QColor(shades.grid), 1) if self.has_grid else QPen(Qt.PenStyle.NoPen)
        (left, right), (bottom, top) = self.box.viewRange()
        free_from = 0.0
        for value in self.x_scale.ticks(left, right, min(inner.width() / (2.8 * line), _MOST_TICKS)):
            x = inner.left() + (value - left) / (right - left) * inner.width()
            painter.setPen(grid)
            painter.drawLine(QPointF(x, inner.top()), QPointF(x, inner.bottom() + 2))
            text = self.x_scale.text(value)
            width = text_width(text)
            box = QRectF(min(x - width / 2, area.right() - width - 1), inner.bottom() + 2, width, line)
            if box.left() >= free_from:
                paint_text(painter, box, text, shades.muted, font, LEFT)
                free_from = box.right() + line / 2
        for value in self.y_scale.ticks(bottom, top, min(inner.height() / (1.6 * line), _MOST_TICKS)):
            y = inner.bottom() - (value - bottom) / (top - bottom) * inner.height()
            painter.setPen(grid)
            painter.drawLine(QPointF(inner.left() - 2, y), QPointF(inner.right(), y))
            box = QRectF(line + 1, y - line / 2, inner.left() - line - 5, line)
            paint_text(painter, box, self.y_scale.text(value), shades.muted, font, RIGHT)
        painter.setPen(QPen(QColor(shades.border), 1))
        painter.drawPolyline([inner.topLeft(), inner.bottomLeft(), inner.bottomRight()])

        # A title may run past its axis, as far as the figure's edge.
        spare = _RIGHT_MARGIN - 2
        below = QRectF(inner.left() - spare, inner.bottom() + line + 2, inner.width() + 2 * spare, line)
        paint_text(painter, below, self.x_scale.title, shades.muted, font, CENTRE)
        beside = QRectF(3, inner.top(), line, inner.height() + 2 * line)
        paint_upright(painter, beside, self.y_scale.title, shades.muted, font)
        if (scale := self.right_scale) is not None:
            low, high = bottom * self.right_factor, top * self.right_factor
            for value in scale.ticks(low, high, inner.height() / (1.6 * line)):
                y = inner.bottom() - (value - low) / (high - low) * inner.height()
                box = QRectF(inner.right() + 3, y - line / 2, area.right() - inner.right() - line, line)
                paint_text(painter, box, scale.text(value), shades.muted, font, LEFT)
            beside.moveRight(area.right() - 1)
            paint_upright(painter, beside, scale.title, shades.muted, font)
