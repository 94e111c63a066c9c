"""Lets one plot fill the workspace, by hiding its neighbours."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtWidgets import QGridLayout, QSplitter, QStackedWidget, QWidget

from lmnn_gui.plots.figure import Figure
from lmnn_gui.widgets.buttons import flat_button
from lmnn_gui.widgets.table import TableView


class Spotlight(QObject):
    """Puts a button in the corner of the plot under the pointer. Notes and controls stay in view."""

    ended = Signal()

    def __init__(self, workspace: QWidget) -> None:
        super().__init__(workspace)
        self.figure: QWidget | None = None  # that fills the workspace
        tip = "Fill the window with this plot, or go back (F11)."
        self.button = flat_button("", tip, self.toggle, name="Fill the window with this plot")
        self.button.setParent(workspace)
        self.button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.button.setFixedSize(20, 20)
        self.button.hide()
        self._workspace = workspace
        self._latest: QWidget | None = None  # to have had the pointer or the focus
        self._hidden: list[QWidget] = []
        self._stretches: list[tuple[QGridLayout, int, int]] = []

    def watch(self, figures: Sequence[QWidget]) -> None:
        self._latest = figures[0]
        for figure in figures:
            figure.installEventFilter(self)

    def toggle(self) -> None:
        if self.figure:
            self.end()
        elif self._latest and self._latest.isVisible():
            self.fill_with(self._latest)

    def fill_with(self, figure: QWidget) -> None:
        self.end()
        self.figure = self._latest = inner = figure
        while inner is not self._workspace and (outer := inner.parentWidget()):
            if not isinstance(outer, QStackedWidget):
                self._clear_around(inner, outer)
            inner = outer
        self._place_button()

    def end(self) -> None:
        if self.figure is None:
            return
        for widget in self._hidden:
            widget.show()
        for grid, column, stretch in self._stretches:
            grid.setColumnStretch(column, stretch)
        self.figure, self._hidden, self._stretches = None, [], []
        self.button.hide()
        self.ended.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind in (QEvent.Type.Enter, QEvent.Type.FocusIn) and isinstance(watched, QWidget):
            self._latest = watched
            self._place_button()
        elif kind in (QEvent.Type.Resize, QEvent.Type.Move) and watched is self.figure:
            self._place_button()
        elif kind in (QEvent.Type.Resize, QEvent.Type.Hide) and watched is self._latest:
            self.button.hide()
        return False

    def _clear_around(self, inner: QWidget, outer: QWidget) -> None:
        others = outer.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
        if isinstance(outer, QSplitter):
            others = [widget for widget in others if outer.indexOf(widget) >= 0 and widget.layout()]
        else:
            others = [widget for widget in others if _takes_room(widget)]
        for other in others:
            if other is not inner and not other.isHidden():
                other.hide()
                self._hidden.append(other)
        if isinstance(grid := outer.layout(), QGridLayout):
            own = grid.getItemPosition(grid.indexOf(inner))[1]  # type: ignore[index]
            for column in set(range(grid.columnCount())) - {own}:
                self._stretches.append((grid, column, grid.columnStretch(column)))
                grid.setColumnStretch(column, 0)

    def _place_button(self) -> None:
        assert self._latest is not None
        corner = QPoint(self._latest.width() - self.button.width() - 2, 2)
        self.button.setText("⤡" if self.figure else "⤢")
        self.button.move(self._latest.mapTo(self._workspace, corner))
        self.button.show()
        self.button.raise_()


def _takes_room(widget: QWidget) -> bool:
    holds_figures = any(isinstance(child, Figure) for child in widget.children())
    return holds_figures or isinstance(widget, Figure | TableView | QStackedWidget)
