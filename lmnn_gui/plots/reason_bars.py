"""Draws what speaks for and against one prediction: a column, its value, and a bar to either side."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QColor, QPainter, QPen

from lmnn_gui import theme
from lmnn_gui.plots.bars import ChoosableLines
from lmnn_gui.plots.painting import LEFT, RIGHT, SMALL, line_height, paint_text, text_width

_BARS = 0.34  # of the width
_GAP = 4


class ReasonLine(NamedTuple):
    name: str
    values: str  # the row's own, and the usual
    contribution: float
    text: str  # the contribution as it is written


class ReasonBars(ChoosableLines):
    notch = 120

    def __init__(self, title: str, explanation: str) -> None:
        super().__init__(title, explanation)
        self.lines: Sequence[ReasonLine] = ()

    @property
    def count(self) -> int:
        return len(self.lines)

    @property
    def pitches(self) -> tuple[float, float]:
        return 2.1 * line_height(), 2.5 * line_height()

    def set_lines(self, lines: Sequence[ReasonLine]) -> None:
        if lines != self.lines:
            self.lines, self.first_line = lines, 0
            self.update()

    def clear(self) -> None:
        self.set_lines(())

    def export_size(self) -> QSize:
        return QSize(
            520, round(self.heading_height(520) + 12 + self.pitches[1] * min(max(self.count, 3), 16))
        )

    def describe(self, point: QPointF) -> str | None:
        if (place := self.line_at(point)) is None:
            return None
        line = self.lines[place]
        return "\n".join(filter(None, [line.name, line.values, line.text]))

    def paint_body(self, painter: QPainter, body: QRectF) -> None:
        (shown, pitch), shades, font, height = (
            self.in_view(body),
            theme.colours(),
            theme.font(SMALL),
            line_height(),
        )
        if not shown:
            return
        sizes = [0, *(line.contribution for line in self.lines)]
        bars = QRectF(
            body.right() - _BARS * body.width(), body.top(), _BARS * body.width(), len(shown) * pitch
        )
        unit = bars.width() / (max(sizes) - min(sizes) or 1)
        zero, words = bars.left() - min(sizes) * unit, bars.left() - body.left() - _GAP
        for index, place in enumerate(shown):
            line, top = self.lines[place], body.top() + index * pitch
            paint_text(painter, QRectF(body.left(), top, words, height), line.name, shades.text, font)
            bar = QRectF(zero, top + 0.15 * height, line.contribution * unit, 0.7 * height).normalized()
            painter.fillRect(bar, QColor(shades.accent if line.contribution > 0 else shades.danger))
            painter.setPen(QPen(QColor(shades.muted), 1))
            painter.drawLine(QPointF(zero, top), QPointF(zero, top + 0.95 * height))
            below = QRectF(body.left(), top + height - 1, body.width(), height)
            paint_text(painter, below, line.text, shades.muted, font, RIGHT)
            below.setWidth(body.width() - text_width(line.text) - 2 * _GAP)
            paint_text(painter, below, line.values, shades.muted, font, LEFT)
        self.paint_position(painter, body, shown.start, len(shown), self.count)
