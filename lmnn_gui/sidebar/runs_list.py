"""Lists every run so far, newest first, each in a few words."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSignalBlocker, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QAction,
    QColor,
    QContextMenuEvent,
    QFocusEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import (
    QInputDialog,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits.edited_dataset import edits_of
from lmnn_core.run.result import FitResult
from lmnn_core.utils.wording import counted, listed, quoted
from lmnn_gui import theme
from lmnn_gui.state.descriptions import error_text
from lmnn_gui.state.presets import describe_settings
from lmnn_gui.state.runs import find_again

_PADDING = 5
_USE = "A click brings a run back, a double-click names it, and the right button offers more."


class _TwoLines(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(0, 2 * option.fontMetrics.height() + 2 * _PADDING)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        colours = theme.colours()
        title, outcome, settings = index.data().split("\n")
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colours.selected))
        area = option.rect.adjusted(_PADDING + 2, _PADDING, -_PADDING - 2, -_PADDING)
        align, metrics = Qt.AlignmentFlag, option.fontMetrics
        beside = min(metrics.horizontalAdvance(outcome + "  "), area.width() * 3 // 4)
        for text, colour, corner, width in (
            (title, colours.text, align.AlignTop, area.width() - beside),
            (outcome, colours.text, align.AlignTop | align.AlignRight, beside),
            (settings, colours.muted, align.AlignBottom, area.width()),
        ):
            painter.setPen(QColor(colour))
            painter.drawText(area, corner, metrics.elidedText(text, option.textElideMode, width))


class RunsList(QListWidget):
    chosen = Signal(FitResult)
    left_chosen = Signal(FitResult)  # for the left plot
    renamed = Signal(FitResult, str)
    removed = Signal(FitResult)

    def __init__(self) -> None:
        super().__init__()
        self._runs: tuple[FitResult, ...] = ()
        self._listed: object = None
        self._pointed: FitResult | None = None  # by the right button, which doesn't bring a run back
        self.setAccessibleName("Runs")
        self.setToolTip(theme.tooltip(_USE))
        self.setItemDelegate(_TwoLines(self))
        self.setMinimumHeight(7 * self.fontMetrics().height())
        self._add_action("Show in the left plot", [], self.left_chosen.emit)
        self.rename = self._add_action("Name this run…", ["F2"], self._ask_for_name)
        self.remove = self._add_action("Remove this run", ["Del", "Backspace"], self.removed.emit)
        self.menu = QMenu(self)
        self.menu.addActions(self.actions())
        self.menu.aboutToHide.connect(lambda: QTimer.singleShot(0, self, self._point_at_none))
        self.currentRowChanged.connect(self._choose)
        self.clicked.connect(self._choose)  # brings back the settings of the run that is already shown
        self.doubleClicked.connect(self.rename.trigger)

    def display(
        self, titles: Mapping[FitResult, str], shown: FitResult | None, dataset: Dataset | None
    ) -> None:
        with QSignalBlocker(self):
            if (titles, dataset) != self._listed:
                self._listed, self._runs = (titles, dataset), tuple(titles)[::-1]
                place = self.verticalScrollBar().value()
                self.clear()
                for run in self._runs:
                    lines = describe_run(run, titles[run], dataset)
                    QListWidgetItem(lines, self).setToolTip(theme.tooltip(f"{lines}\n{run.seconds:,.2f} s"))
                self.verticalScrollBar().setValue(place)
            self.setCurrentRow(self._runs.index(shown) if shown else -1)

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Do nothing, where Qt would make the first run the current one and so bring back its columns."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            super().mousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        is_by_key = event.reason() == QContextMenuEvent.Reason.Keyboard
        if (row := self.currentRow() if is_by_key else self.indexAt(event.pos()).row()) >= 0:
            self._pointed = self._runs[row]
            self.menu.popup(event.globalPos())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._runs:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(theme.colours().muted))
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, "No fits yet")

    def _choose(self) -> None:
        if self.currentRow() >= 0:
            self.chosen.emit(self._runs[self.currentRow()])

    def _add_action(self, text: str, keys: list[str], act: Callable[[FitResult], object]) -> QAction:
        def act_on_run() -> None:
            run = self._pointed or (self._runs[self.currentRow()] if self.currentRow() >= 0 else None)
            if listed := run and find_again(run, self._runs):
                act(listed)

        action = self.addAction(text)
        action.setShortcuts(list(map(QKeySequence, keys)))
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(act_on_run)
        return action

    def _point_at_none(self) -> None:
        self._pointed = None

    def _ask_for_name(self, run: FitResult) -> None:
        dialog = QInputDialog(self)
        dialog.setWindowTitle("Name this run")
        dialog.setLabelText("Name")
        dialog.setTextValue(self.item(self._runs.index(run)).text().partition("\n")[0])
        dialog.textValueSelected.connect(lambda name: self.renamed.emit(run, name))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()


def _outcome(run: FitResult) -> str:
    parts = (
        error_text(run) or "No verdict",
        run.metric.status.label.lower() if run.metric.status.is_unfinished else None,
        "Auto" if run.is_by_auto else None,
    )
    return " · ".join(filter(None, parts))


def describe_run(run: FitResult, title: str, dataset: Dataset | None) -> str:
    """Describe a run in three lines: the title, the outcome, and what sets it apart."""
    # In the classroom, the point is that two solvers reach one loss.
    loss = (
        f"loss {run.solution.certificate.objective:,.2f}" if run.settings.classroom and run.solution else ""
    )
    apart = (
        loss,
        _other_data(run.data.dataset, dataset),
        describe_settings(run.data.dataset, run.refit_settings),
    )
    return f"{title}\n{_outcome(run)}\n{' '.join(', '.join(filter(None, apart)).splitlines())}"


def _other_data(own: Dataset, present: Dataset | None) -> str:
    """Say how a run's reading of the table differs from the one in use."""
    if present is None or own is present:
        return ""
    if (own.label_name, own.is_numeric) != (present.label_name, present.is_numeric):
        return f"{own.words.nouns} of {quoted(own.label_name)}"
    had, has = ({feature.name for feature in each.features} for each in (own, present))
    words = [
        f"{word} {listed(sorted(names), 2)}"
        for word, names in (("with", had - has), ("without", has - had))
        if names
    ]
    if edits_of(own) != edits_of(present):
        words.append(counted(len(edits_of(own)), "edit") if edits_of(own) else "unedited")
    if own.group_name != present.group_name:
        words.append(f"by {quoted(own.group_name)}" if own.group_name else "ungrouped")
    return ", ".join(words) or "file read differently"
