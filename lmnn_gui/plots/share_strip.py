"""One bar, divided among the entries of its key."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QPainter, QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from lmnn_gui.plots.figure import Canvas

_THICKNESS = 7


class ShareStrip(Canvas):
    def __init__(self, title: str, explanation: str) -> None:
        super().__init__(title, explanation)
        self.shares: Sequence[float] = ()  # one for each entry of the key; they add up to 1
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def clear(self) -> None:
        self.shares = ()

    def export_size(self) -> QSize:
        return QSize(720, 180)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.rearrange()

    def rearrange(self) -> None:
        self.setFixedHeight(round(self.heading_height(self.width())) + _THICKNESS + 4)
        self.update()

    def paint_body(self, painter: QPainter, body: QRectF) -> None:
        left = body.left()
        for share, entry in zip(self.shares, self.key, strict=True):
            width = share * body.width()
            box = QRectF(left, body.top(), max(width - 1, 0), min(body.height(), 4 * _THICKNESS))
            painter.fillRect(box, QColor(entry.colour))
            left += width
