"""Lists what the colours, or the shapes, stand for."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QListWidget

from lmnn_gui import theme
from lmnn_gui.plots.painting import SMALL, marker_icon
from lmnn_gui.state.plot_style import Marker

_ONE_COLUMN = 12  # entries
_ICON_ROOM = 26


class Legend(QListWidget):
    """A click asks to hide or show an entry, and a double-click to see it alone."""

    hiding_asked = Signal(object)  # the entries that would then be hidden

    def __init__(self, name: str, use: str, width: int) -> None:
        super().__init__()
        self._use, self._width = use, width
        self._names: Sequence[str] = ()
        self._hidden: frozenset[int] = frozenset()
        self._shown: object = None
        self.setAccessibleName(name)
        self.setAccessibleDescription(use)
        self.setFont(theme.font(SMALL))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setIconSize(QSize(14, 14))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)

    def display(self, names: Sequence[str], markers: Sequence[Marker], hidden: frozenset[int]) -> None:
        if names != self._names:
            self._list(names)
        shades, self._hidden = theme.colours(), hidden
        shown, self._shown = self._shown, (names, markers, hidden, shades)
        if shown == self._shown:
            return
        for index, marker in enumerate(markers):
            item, font = self.item(index), self.font()
            item.setIcon(marker_icon(marker, hidden=index in hidden))
            item.setForeground(QColor(shades.before if index in hidden else shades.text))
            font.setStrikeOut(index in hidden)
            item.setFont(font)

    def minimumSizeHint(self) -> QSize:
        return QSize(self._width, self.fontMetrics().height())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setCurrentRow(self.indexAt(event.position().toPoint()).row())
        if event.button() == Qt.MouseButton.LeftButton:
            self._toggle()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (index := self.indexAt(event.position().toPoint()).row()) >= 0:
            others = frozenset(range(self.count())) - {index}
            self.hiding_asked.emit(frozenset() if others <= self._hidden else others)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._toggle()
        else:
            super().keyPressEvent(event)

    def _toggle(self) -> None:
        if self.currentRow() >= 0:
            self.hiding_asked.emit(self._hidden ^ {self.currentRow()})

    def _list(self, names: Sequence[str]) -> None:
        self._names = names
        self.clear()
        metrics, is_long = self.fontMetrics(), len(names) > _ONE_COLUMN
        room = self._width - 2 - (self.verticalScrollBar().sizeHint().width() if is_long else 0)
        texts = names
        if max(map(metrics.horizontalAdvance, names), default=0) + _ICON_ROOM > room:
            texts = _without_shared_start(names)
        needed = max(map(metrics.horizontalAdvance, texts), default=0) + _ICON_ROOM
        columns = max(min(room // needed, 3), 1) if is_long else 1
        for index, name in enumerate(names):
            self.addItem(texts[index])
            self.item(index).setSizeHint(QSize(room // columns, metrics.height() + 4))
            self.item(index).setToolTip(theme.tooltip(f"{name}\n{self._use}"))
        self.setMaximumHeight(-(-len(names) // columns) * (metrics.height() + 4) + 4)


def _without_shared_start(names: Sequence[str]) -> Sequence[str]:
    """Drop the words that all names start with, which would otherwise read the same once shortened."""
    ends = [
        gap.end()
        for gap in re.finditer(r"[\s_/-]", names[0])
        if max(names).startswith(min(names)[: gap.end()])
    ]
    return [f"…{name[ends[-1] :]}" for name in names] if ends and len(names) > 1 else names
