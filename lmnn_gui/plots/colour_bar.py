"""Draws the scale of a number's colours, from low at the bottom to high at the top."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from lmnn_core.analysis.outcome_view import NumberView
from lmnn_gui import theme
from lmnn_gui.plots.painting import LEFT, SMALL, line_height, paint_text
from lmnn_gui.state.plot_style import Marker

_THICKNESS = 16


class ColourBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.ticks: list[str] = []  # at the ends of the steps
        self.colours: list[str] = []
        self.setAccessibleName("Colour bar")
        self.setMinimumHeight(round(4 * line_height()))
        self.setMaximumHeight(round(14 * line_height()))

    def display(self, view: NumberView, markers: Sequence[Marker]) -> None:
        self.title, self.ticks = view.title, view.end_texts
        self.colours = [marker.colour for marker in markers]
        self.setAccessibleDescription(f"{self.title}, from {self.ticks[0]} to {self.ticks[-1]}")
        self.setToolTip(theme.tooltip(self.accessibleDescription()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        line, shades, font = line_height(), theme.colours(), theme.font(SMALL)
        bottom = self.height() - line / 2
        step = (bottom - 1.6 * line) / max(len(self.colours), 1)
        with QPainter(self) as painter:
            paint_text(painter, QRectF(2, 0, self.width() - 2, line), self.title, shades.text, font, LEFT)
            for index, colour in enumerate(self.colours):
                painter.fillRect(QRectF(2, bottom - (index + 1) * step, _THICKNESS, step), QColor(colour))
            for index in range(0, len(self.ticks), int(0.9 * line // step) + 1):
                box = QRectF(_THICKNESS + 7, bottom - index * step - line / 2, self.width(), line)
                paint_text(painter, box, self.ticks[index], shades.muted, font, LEFT)
