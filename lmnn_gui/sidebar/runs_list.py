"""Every fit so far, newest first."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QAction, QColor, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from lmnn_core.run.result import FitResult
from lmnn_gui import theme
from lmnn_gui.state.presets import describe_settings

_PADDING = 5


def describe_outcome(run: FitResult) -> str:
    error = run.score.test_error
    parts = (
        "No test rows" if error is None else f"{error:.1%} test error",
        run.metric.status.label.lower() if run.metric.status.is_unfinished else None,
        "Auto" if run.trials else None,
    )
    return " · ".join(filter(None, parts))


def _describe(run: FitResult) -> str:
    # In the classroom, the point is that two solvers reach one loss.
    loss = (
        f"loss {run.solution.certificate.objective:,.2f}, " if run.settings.classroom and run.solution else ""
    )
    seconds = f"{run.seconds:.2f} s" if run.seconds < 10 else f"{run.seconds:,.0f} s"
    return f"{describe_outcome(run)}\n{loss}{describe_settings(run.data.dataset, run.settings)}\n{seconds}"


class _TwoLines(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(0, 2 * option.fontMetrics.height() + 2 * _PADDING)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        colours = theme.colours()
        outcome, settings, seconds = index.data().split("\n")
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colours.selected))
        area = option.rect.adjusted(_PADDING + 2, _PADDING, -_PADDING - 2, -_PADDING)
        align, beside = Qt.AlignmentFlag, option.fontMetrics.horizontalAdvance(seconds + " ")
        for text, colour, corner, width in (
            (outcome, colours.text, align.AlignTop, area.width() - beside),
            (seconds, colours.muted, align.AlignTop | align.AlignRight, beside),
            (settings, colours.muted, align.AlignBottom, area.width()),
        ):
            painter.setPen(QColor(colour))
            painter.drawText(area, corner, option.fontMetrics.elidedText(text, option.textElideMode, width))


class RunsList(QListWidget):
    chosen = Signal(FitResult)
    removed = Signal(FitResult)

    def __init__(self) -> None:
        super().__init__()
        self._runs: tuple[FitResult, ...] = ()
        self.setAccessibleName("Runs")
        self.setToolTip(theme.tooltip("Every fit joins this list, and a click brings it back."))
        self.setItemDelegate(_TwoLines(self))
        self.remove = QAction("Remove this run", self)
        self.remove.setShortcuts([QKeySequence("Del"), QKeySequence("Backspace")])
        self.remove.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.remove.triggered.connect(self._remove)
        self.addAction(self.remove)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.currentRowChanged.connect(self._choose)
        self.clicked.connect(self._choose)  # brings back the settings of the run that is already shown

    def display(self, runs: tuple[FitResult, ...], shown: FitResult | None) -> None:
        with QSignalBlocker(self):
            if runs[::-1] != self._runs:
                self._runs = runs[::-1]
                self.clear()
                for run in self._runs:
                    lines = _describe(run)
                    QListWidgetItem(lines, self).setToolTip(theme.tooltip(lines))
            self.setCurrentRow(self._runs.index(shown) if shown else -1)
        self.remove.setEnabled(shown is not None)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._runs:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(theme.colours().muted))
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, "No fits yet")

    def _choose(self) -> None:
        if self.currentRow() >= 0:
            self.chosen.emit(self._runs[self.currentRow()])

    def _remove(self) -> None:
        self.removed.emit(self._runs[self.currentRow()])
