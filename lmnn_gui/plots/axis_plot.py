"""Defines a figure along a spectrum's axis, and paints many long curves in it quickly."""

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from lmnn_core.data.spectrum import Spectrum
from lmnn_core.utils.arrays import Floats
from lmnn_gui.plots.plot import Plot, Scale

_PIECE = 24  # points: Qt's time for a wide line grows with the square of its length


class _AxisScale(Scale):
    """An axis that runs downwards is drawn as its negative."""

    sign = 1

    def text(self, value: float) -> str:
        return f"{self.sign * value + 0.0:.10g}"


class AxisPlot(Plot):
    def __init__(self, title: str, explanation: str) -> None:
        super().__init__(title, explanation)
        self.x_scale = self._axis_scale = _AxisScale()

    def set_spectrum(self, spectrum: Spectrum, quantity: str) -> None:
        self._axis_scale.sign = -1 if spectrum.runs_downwards else 1
        self.set_axis_titles(spectrum.title, quantity)

    def along(self, places: ArrayLike) -> Floats:
        """Convert places on the spectrum's axis to the plot's x, or back."""
        return self._axis_scale.sign * np.asarray(places, np.float64)

    def export_size(self) -> QSize:
        return QSize(900, 440)

    def paint_curve(
        self, painter: QPainter, x: Floats, y: ArrayLike, colour: QColor, width: float = 1
    ) -> None:
        """Paint a curve with breaks at its gaps. Of several points to a pixel, only the extremes are used."""
        pixels = self.to_pixels(np.column_stack([x, y]))
        if (each := int(len(x) / max(self.box.width(), 1))) > 2:
            starts = np.arange(0, len(x), each)
            ends = [extreme.reduceat(pixels[:, 1], starts) for extreme in (np.fmin, np.fmax)]
            is_rising = pixels[starts, 1] < pixels[np.minimum(starts + each, len(x)) - 1, 1]
            pixels = np.column_stack(
                [pixels[starts, 0].repeat(2), np.where(is_rising, ends, ends[::-1]).T.ravel()]
            )
        pixels[:, 1] = pixels[:, 1].clip(-1e4, 1e4)
        pen = QPen(colour, width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
        pen.setCosmetic(width == 1 and painter.paintEngine().type() == painter.paintEngine().Type.Raster)
        painter.setPen(pen)
        for run in np.split(pixels, np.flatnonzero(np.diff(np.isnan(pixels[:, 1]))) + 1):
            piece = len(run) if width == 1 else _PIECE
            for start in range(0, len(run) - 1, piece) if len(run) and not np.isnan(run[0, 1]) else ():
                painter.drawPolyline(pg.functions.arrayToQPolygonF(*run[start : start + piece + 1].T))
