"""Draws one column's values by class, or against the outcome."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen

from lmnn_core.analysis.column_view import SPREAD, ColumnView
from lmnn_core.utils.wording import counted
from lmnn_gui import theme
from lmnn_gui.plots.cloud import Marks
from lmnn_gui.plots.painting import SMALL, line_height
from lmnn_gui.plots.plot import Plot, Scale
from lmnn_gui.plots.scatter import Guide, Scatter, extent_of
from lmnn_gui.state.selection import Selection

_EXPLANATION = "Each point is a row. A box holds the middle half of the rows, and its line is their median."


class ColumnPlot(Scatter):
    def __init__(self, selection: Selection) -> None:
        super().__init__("One column's values", _EXPLANATION, selection)
        self.shown: ColumnView | None = None
        self.set_equal_axes(False)

    def show_view(self, view: ColumnView, guide: Guide) -> None:
        self.zoom, self.shown = self.zoom if view is self.shown else None, view
        self.set_message("")
        self.set_heading(view.name, view.summary)
        self.x_scale = _Names(self, view.strips) if view.strips else Scale()
        self.set_axis_titles(*view.titles)
        missing = int(np.isnan(view.points[:, 0]).sum())
        self.remark = f"{counted(missing, 'row has', 'rows have')} no value" if missing else ""
        across, up = extent_of(view.points)
        self.set_rows(np.arange(len(view.points)), Marks.of(guide.codes, guide.markers), [guide])
        self.set_points(view.points, ((-0.5, len(view.strips) - 0.5) if view.strips else across, up))

    def clear(self) -> None:
        super().clear()
        self.shown = None

    def paint_over(self, painter: QPainter, area: QRectF) -> None:
        super().paint_over(painter, area)
        colour = QColor(theme.colours().text)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for strip, (low, median, high) in self.shown.quartiles.items() if self.shown else ():
            left, right = strip - 1.15 * SPREAD, strip + 1.15 * SPREAD
            painter.setPen(QPen(colour, 0.8))
            painter.drawRect(QRectF(self.pixel_of(left, high), self.pixel_of(right, low)))
            painter.setPen(QPen(colour, 2))
            painter.drawLine(self.pixel_of(left, median), self.pixel_of(right, median))


class _Names(Scale):
    """Writes names at the whole numbers, each shortened to its share of the axis."""

    def __init__(self, plot: Plot, names: Sequence[str]) -> None:
        super().__init__()
        self._plot, self._names, self._room = plot, names, 0

    def ticks(self, low: float, high: float, most: float) -> list[float]:
        self._room = round(
            max(self._plot.box.width() / (high - low) - 0.8 * line_height(), 4 * line_height())
        )
        return [place for place in range(len(self._names)) if low <= place <= high]

    def text(self, value: float) -> str:
        metrics = QFontMetrics(theme.font(SMALL))
        return metrics.elidedText(self._names[int(value)], Qt.TextElideMode.ElideMiddle, self._room)
