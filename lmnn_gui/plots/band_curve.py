"""Draws the importance of a spectrum's bands along its axis, over the mean spectrum."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.spectrum import Band
from lmnn_core.evaluation.assessment.record import Importance
from lmnn_core.utils.arrays import Floats
from lmnn_gui import theme
from lmnn_gui.plots.axis_plot import AxisPlot
from lmnn_gui.plots.figure import Key
from lmnn_gui.plots.painting import CENTRE, SMALL, is_on_screen, line_height, paint_text, text_width

_AVERAGED_ROWS, _MOST_NAMED = 100, 3


class BandCurve(AxisPlot):
    chosen = Signal(str)  # a band's name

    def __init__(self) -> None:
        super().__init__(
            "Importance along the spectrum",
            "How many points held-out predictions lose when a band is shuffled, with its 95% interval. "
            "Neighbouring points stand in for each other, so they are shuffled together.",
        )
        self.has_grid = False
        self.bands: list[tuple[Band, Importance]] = []
        self.marked: str | None = None
        self._x: Floats = np.empty(0)
        self._mean: Floats = np.empty(0)  # the spectrum, stretched to the plot's height

    def set_importance(self, dataset: Dataset, importance: Sequence[Importance]) -> None:
        spectrum, by_name, shades = (
            dataset.spectrum,
            {each.column: each for each in importance},
            theme.colours(),
        )
        assert spectrum is not None
        self.set_message("")
        self.set_spectrum(spectrum, "Points lost")
        self.bands = [(band, by_name[band.name]) for band in spectrum.bands() if band.name in by_name]
        low = min([0, *(100 * each.low for _, each in self.bands)])
        high = max([0.1, *(100 * each.high for _, each in self.bands)])
        rows = np.ma.masked_invalid(
            dataset.values[:: 1 + len(dataset.values) // _AVERAGED_ROWS, spectrum.columns]
        )
        mean = rows.mean(axis=0)
        self._x = self.along(spectrum.axis)
        self._mean = (high * (mean - mean.min()) / (np.ma.ptp(mean) or 1)).filled(np.nan)
        self.set_ranges((self._x.min(), self._x.max()), (low - 0.03 * high, 1.16 * high))
        self.set_key(
            [
                Key("Matters", shades.accent, "box"),
                Key("Within luck", shades.before, "box"),
                Key("Mean spectrum", shades.muted),
            ]
        )
        self.redraw()

    def clear(self) -> None:
        super().clear()
        self.bands = []

    def band_at(self, point: QPointF) -> tuple[Band, Importance] | None:
        if (value := self.value_at(point)) is None or not self.bands:
            return None
        place = self.along(value.x())
        return min(self.bands, key=lambda each: max(each[0].low - place, place - each[0].high))

    def mark(self, name: str | None) -> None:
        self.marked = name
        self.redraw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if found := self.band_at(event.position()):
            self.chosen.emit(found[0].name)

    def describe(self, point: QPointF) -> str | None:
        if (found := self.band_at(point)) is None:
            return None
        each = found[1]
        return f"{each.column}\n{100 * each.mean:.1f} points ({100 * each.low:.1f} to {100 * each.high:.1f})"

    def paint_over(self, painter: QPainter, area: QRectF) -> None:
        if not self.bands:
            return
        shades, half_step = theme.colours(), np.ptp(self._x) / (len(self._x) - 1) / 2
        self.paint_curve(painter, self._x, self._mean, theme.faded(shades.muted, 0.55))
        for band, each in self.bands:
            left, right = self.along([band.low - half_step, band.high + half_step])
            if band.name == self.marked and is_on_screen(painter):
                start, end = (self.pixel_of(x, 0).x() for x in (left, right))
                painter.fillRect(
                    QRectF(start, 0, end - start, area.height()).normalized(),
                    theme.faded(shades.accent, 0.13),
                )
            colour, middle = shades.accent if each.low > 0 else shades.before, (left + right) / 2
            top = self.pixel_of(left, 100 * each.mean), self.pixel_of(right, 100 * each.mean)
            painter.fillRect(QRectF(top[0], self.pixel_of(right, 0)).normalized(), theme.faded(colour, 0.55))
            painter.setPen(QPen(QColor(colour), 1.7, c=Qt.PenCapStyle.FlatCap))
            painter.drawLine(*top)
            painter.setPen(QPen(QColor(colour), 1))
            painter.drawLine(self.pixel_of(middle, 100 * each.low), self.pixel_of(middle, 100 * each.high))
        self._name_bands(painter, area)

    def _name_bands(self, painter: QPainter, area: QRectF) -> None:
        """Name the few that matter most, where there is room."""
        taken, shades = list[QRectF](), theme.colours()
        for band, each in sorted(self.bands, key=lambda pair: -pair[1].mean)[:_MOST_NAMED]:
            tip = self.pixel_of(float(self.along((band.low + band.high) / 2)), 100 * each.high)
            width, line = text_width(band.name) + 4, line_height()
            box = QRectF(
                min(max(tip.x() - width / 2, 0), area.width() - width), max(tip.y() - line, 0), width, line
            )
            if each.low > 0 and not any(map(box.intersects, taken)):
                taken.append(box)
                painter.fillRect(box, theme.faded(shades.surface, 0.8))
                paint_text(painter, box, band.name, shades.text, theme.font(SMALL), CENTRE)
