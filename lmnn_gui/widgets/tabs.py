"""Flat tabs. They are painted here because a style sheet would stop their pages following the palette."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QTabBar, QTabWidget

from lmnn_gui import theme


class _FlatBar(QTabBar):
    def tabSizeHint(self, index: int) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance(self.tabText(index)) + 16, metrics.height() + 12)

    def paintEvent(self, event: QPaintEvent) -> None:
        shades = theme.colours()
        with QPainter(self) as painter:
            for index in range(self.count()):
                box, is_current = QRectF(self.tabRect(index)), index == self.currentIndex()
                if is_current:
                    painter.fillRect(box, QColor(shades.selected if self.hasFocus() else shades.surface))
                    painter.fillRect(box.adjusted(0, 0, 0, 2 - box.height()), QColor(shades.accent))
                painter.setPen(QColor(shades.text if is_current else shades.muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextHideMnemonic
                painter.drawText(box, flags, self.tabText(index))


class Tabs(QTabWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setTabBar(_FlatBar())
        self.setDocumentMode(True)
        self.tabBar().setExpanding(False)
        self.tabBar().setElideMode(Qt.TextElideMode.ElideNone)
