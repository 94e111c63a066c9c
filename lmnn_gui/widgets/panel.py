"""The base of the result panels."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QPainter, QPaintEvent, QPalette, QShowEvent
from PySide6.QtWidgets import QComboBox, QLabel, QSizePolicy, QWidget

from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING
from lmnn_gui.plots.text import SMALL
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene


class Panel(QWidget):
    """Follows the scene while it is on screen, and catches up when it comes back."""

    def __init__(self, scene: Scene, name: str, explanation: str) -> None:
        super().__init__()
        self.scene = scene
        self._followers: list[tuple[Callable[[], None], Part]] = []
        self._missed = ~Part(0)
        self.setAccessibleName(name)
        self.setAccessibleDescription(explanation)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        scene.changed.connect(self._notice)
        scene.cleared.connect(self.catch_up)

    def follow(self, method: Callable[[], None], parts: Part) -> None:
        self._followers.append((method, parts))

    def catch_up(self) -> None:
        missed, self._missed = self._missed, Part(0)
        for method, parts in self._followers:
            if parts & missed:
                method()

    def showEvent(self, event: QShowEvent) -> None:
        self.catch_up()

    def _notice(self, parts: Part) -> None:
        self._missed |= parts
        if self.isVisible():
            self.catch_up()


class Lines(QWidget):
    """Text of a fixed height, so that changing it moves no plot. What doesn't fit is in the tooltip."""

    def __init__(self, count: int, font: QFont, *, muted: bool = True) -> None:
        super().__init__()
        self.text = ""
        self.setFont(font)
        self.setForegroundRole(QPalette.ColorRole.PlaceholderText if muted else QPalette.ColorRole.Text)
        self.set_count(count)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def set_count(self, count: int) -> None:
        self._count = count
        self.setFixedHeight(count * self.fontMetrics().lineSpacing() + 2)

    def set_text(self, text: str) -> None:
        self.text = " ".join(text.split())
        self.setAccessibleName(self.text)
        self.setToolTip(theme.tooltip(self.text) if self.text else "")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area, metrics = self.contentsRect(), self.fontMetrics()
        flags = Qt.AlignmentFlag.AlignTop | Qt.TextFlag.TextWordWrap
        for room in range(self._count * area.width(), 0, -10):
            shown = metrics.elidedText(self.text, Qt.TextElideMode.ElideRight, room)
            needed = metrics.boundingRect(area, flags, shown)
            if needed.height() <= area.height() and needed.width() <= area.width():
                with QPainter(self) as painter:
                    painter.drawText(area, flags, shown)
                return


def footnote() -> QLabel:
    """Small text that takes as many lines as it needs."""
    label = theme.plain_label(muted=True, wrap=True)
    label.setFont(theme.font(SMALL))
    label.setContentsMargins(PADDING, 2, PADDING, 3)
    return label


def choice(name: str, explanation: str, items: list[str]) -> QComboBox:
    box = QComboBox()
    box.addItems(items)
    box.setAccessibleName(name)
    box.setToolTip(theme.tooltip(explanation))
    return box
