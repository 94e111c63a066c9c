"""The list of classes, where a click hides one."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QListWidget

from lmnn_gui import theme
from lmnn_gui.plots.figure import SMALL
from lmnn_gui.plots.markers import class_icon
from lmnn_gui.state.selection import Selection

_USE = "Click to hide or show this class; double-click to see it alone."
_WIDEST = 140
_ONE_COLUMN = 12  # classes
_ICON_ROOM = 28


class Legend(QListWidget):
    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection = selection
        self._names: Sequence[str] = ()
        self._shown: object = None
        self.setAccessibleName("Classes")
        self.setAccessibleDescription(_USE)
        self.setFont(theme.font(SMALL))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setIconSize(QSize(14, 14))

    def show_classes(self, names: Sequence[str]) -> None:
        if names != self._names:
            self._list(names)
        shades = theme.colours()
        shown, self._shown = self._shown, (names, self._selection.hidden_classes, shades)
        if shown == self._shown:
            return
        for label in range(len(names)):
            item, is_hidden = self.item(label), label in self._selection.hidden_classes
            item.setIcon(class_icon(label, hidden=is_hidden))
            item.setForeground(QColor(shades.before if is_hidden else shades.text))
            font = self.font()
            font.setStrikeOut(is_hidden)
            item.setFont(font)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._toggle(self.indexAt(event.position().toPoint()).row())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (label := self.indexAt(event.position().toPoint()).row()) >= 0:
            others = frozenset(range(self.count())) - {label}
            self._selection.hide_classes(frozenset() if others <= self._selection.hidden_classes else others)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._toggle(self.currentRow())
        else:
            super().keyPressEvent(event)

    def _toggle(self, label: int) -> None:
        if label >= 0:
            self._selection.hide_classes(self._selection.hidden_classes ^ {label})

    def _list(self, names: Sequence[str]) -> None:
        self._names = names
        self.clear()
        metrics = self.fontMetrics()
        width = min(max(map(metrics.horizontalAdvance, names), default=0) + _ICON_ROOM, _WIDEST)
        columns = 1 if len(names) <= _ONE_COLUMN else min(_WIDEST // width, 3)
        for label, name in enumerate(names):
            self.addItem(name)
            self.item(label).setSizeHint(QSize(width, metrics.height() + 4))
            self.item(label).setToolTip(theme.tooltip(f"{name}\n{_USE}"))
        scroll_bar = self.verticalScrollBar().sizeHint().width() * (len(names) > _ONE_COLUMN)
        self.setFixedWidth(columns * width + scroll_bar + 4)
