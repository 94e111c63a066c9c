"""Defines tabs that fold down to their strip.

They are painted here: a style sheet would ignore the palette.
"""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QRectF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QTabBar, QWidget

from lmnn_gui import theme
from lmnn_gui.widgets.basic import column_of
from lmnn_gui.widgets.buttons import flat_button

_UNLIMITED = 2**24 - 1  # Qt's own largest size


class _Bar(QTabBar):
    """Only reports what the user presses: `mark` says which tab is open."""

    pressed = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__(expanding=False, drawBase=False, usesScrollButtons=False)
        self.setAccessibleName(name)
        self.is_open = False
        self.currentChanged.connect(self.pressed)

    def add(self, name: str, explanation: str) -> None:
        with QSignalBlocker(self):
            self.setTabToolTip(self.addTab(name), theme.tooltip(explanation))

    def mark(self, index: int | None) -> None:
        self.is_open = index is not None
        with QSignalBlocker(self):
            self.setCurrentIndex(self.currentIndex() if index is None else index)
        self.update()

    def tabSizeHint(self, index: int) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance(self.tabText(index)) + 18, metrics.height() + 14)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self.tabAt(event.position().toPoint())) >= 0:
            self.pressed.emit(index)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Do nothing: the first click has opened the tab, and a second would fold it again."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return):
            self.pressed.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        shades = theme.colours()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index in filter(self.isTabVisible, range(self.count())):
                box, is_current = QRectF(self.tabRect(index)), index == self.currentIndex()
                if is_current and self.is_open:
                    self.paint_open(painter, box)
                if is_current and self.hasFocus():
                    painter.fillRect(box.adjusted(10, box.height() - 5, -10, -4), QColor(shades.muted))
                painter.setPen(QColor(shades.muted if self.is_open and not is_current else shades.text))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, self.tabText(index))

    def paint_open(self, painter: QPainter, box: QRectF) -> None:
        painter.fillRect(box, QColor(theme.colours().surface))
        painter.fillRect(box.adjusted(0, 0, 0, 2 - box.height()), QColor(theme.colours().accent))


class _PageBar(_Bar):
    def paint_open(self, painter: QPainter, box: QRectF) -> None:
        pill = box.adjusted(2, 4, -2, -4)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.colours().selected))
        painter.drawRoundedRect(pill, pill.height() / 2, pill.height() / 2)


class Tabs(QWidget):
    """Each tab holds one page or several, which go by their accessible names. "" stands for folded."""

    chosen = Signal(str)

    def __init__(self, tabs: Mapping[str, Sequence[QWidget]]) -> None:
        super().__init__()
        self.pages = {page.accessibleName(): page for pages in tabs.values() for page in pages}
        self.names = {tab: [page.accessibleName() for page in pages] for tab, pages in tabs.items()}
        self.page = ""
        self.bar = _Bar("Tabs")
        self.page_bars = {tab: _PageBar(f"Pages of {tab}") for tab in tabs}
        self.fold = flat_button(
            "",
            "Fold the tabs, to give the plots their room.",
            lambda: self.chosen.emit(""),
            name="Fold the tabs",
        )
        self.fold.setArrowType(Qt.ArrowType.DownArrow)
        self.bar.pressed.connect(self._press_tab)
        self._stack = QStackedWidget()
        strip = QHBoxLayout()
        strip.addWidget(self.bar)
        strip.addStretch()
        for tab, bar in self.page_bars.items():
            self.bar.add(tab, "\n".join(page.accessibleDescription() for page in tabs[tab]))
            for page in tabs[tab]:
                bar.add(page.accessibleName(), page.accessibleDescription())
                self._stack.addWidget(page)
            bar.pressed.connect(lambda index, names=self.names[tab]: self.chosen.emit(names[index]))
            strip.addWidget(bar)
        strip.addWidget(self.fold)
        column = column_of(self._stack, spacing=0)
        column.insertLayout(0, strip)
        self.setLayout(column)
        self.show_page("")

    def last_page_of(self, tab: str) -> str:
        return self.names[tab][self.page_bars[tab].currentIndex()]

    def offer(self, name: str, is_offered: bool) -> None:
        """Show or hide a page that only some data has."""
        tab = next(tab for tab, names in self.names.items() if name in names)
        bar, index = self.page_bars[tab], self.names[tab].index(name)
        if bar.isTabVisible(index) != is_offered:  # setting it again makes Qt forget to lay the bar out
            with QSignalBlocker(bar):
                bar.setTabVisible(index, is_offered)
        if name == self.page and not is_offered:
            self.chosen.emit(self.names[tab][0])

    def show_page(self, name: str) -> None:
        self.page = name if name in self.pages else ""
        self.bar.mark(None)
        for index, (tab, names) in enumerate(self.names.items()):
            if name in names:
                self._stack.setCurrentWidget(self.pages[name])
                self.bar.mark(index)
                self.page_bars[tab].mark(names.index(name))
            self.page_bars[tab].setVisible(name in names and len(names) > 1)
        self._stack.setVisible(bool(self.page))
        self.fold.setVisible(bool(self.page))
        self.setMaximumHeight(_UNLIMITED if self.page else self.bar.sizeHint().height())

    def _press_tab(self, index: int) -> None:
        page = self.last_page_of(self.bar.tabText(index))
        self.chosen.emit("" if page == self.page else page)
