"""The row of controls above a comparison."""

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QSpinBox,
    QWidget,
    QWidgetAction,
)

from lmnn_core.evaluation.compare.records import BASELINE, METHODS, MOST_SPLITS, CompareRequest
from lmnn_core.evaluation.compare.table_text import METHOD_NOTES
from lmnn_core.run.result import FitRequest
from lmnn_core.wording import METHOD_NAMES
from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING, SMALL
from lmnn_gui.widgets.panel import Lines

_SCHEDULER_KEY = "compare/scheduler"


class CompareControls(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.button = QPushButton("Compare")
        self.button.setFont(theme.font(bold=True))
        self.splits = QSpinBox(minimum=2, maximum=MOST_SPLITS, value=CompareRequest.splits, suffix=" splits")
        self.time_limit = QSpinBox(
            minimum=1, maximum=86_400, value=int(CompareRequest.time_limit), suffix=" s"
        )
        self.scheduler = QLineEdit(str(QSettings().value(_SCHEDULER_KEY, "")), clearButtonEnabled=True)
        self.scheduler.setPlaceholderText("none: use this computer")
        self.as_chart = QCheckBox("Chart")
        self.note = Lines(2, theme.font(SMALL))
        self.methods = {method: QCheckBox(METHOD_NAMES[method]) for method in METHODS}
        self._chooser = QPushButton("Options")
        self._chooser.setMenu(self._options_menu())
        for widget, name, explanation in (
            (self.button, "", "Test every chosen method on the same splits. Stop keeps the results so far."),
            (self.splits, "Splits", "How often the rows are split. More splits give narrower intervals."),
            (self._chooser, "", "Which methods to compare, how long each may take, and where they run."),
            (self.time_limit, "Time limit", "A method that takes longer on one split is marked as too slow."),
            (
                self.scheduler,
                "Dask scheduler",
                "Send the fits to a cluster, at an address like tcp://host:8786.",
            ),
            (self.as_chart, "", "Show the errors as bars in place of the table."),
        ):
            widget.setAccessibleName(name)
            widget.setToolTip(theme.tooltip(explanation))

        layout = QHBoxLayout(self)
        layout.setContentsMargins(PADDING, 4, PADDING, 4)
        for part in (self.button, self.splits, self._chooser):
            layout.addWidget(part)
        layout.addWidget(self.note, 1)
        layout.addWidget(self.as_chart)

    def request_for(self, request: FitRequest) -> CompareRequest:
        address = self.scheduler.text().strip()
        QSettings().setValue(_SCHEDULER_KEY, address)
        methods = tuple(method for method, box in self.methods.items() if box.isChecked())
        limits = self.splits.value(), self.time_limit.value()
        return CompareRequest(request.dataset, request.settings, methods, *limits, address or None)

    def show_state(self, *, can_start: bool, is_running: bool) -> None:
        self.button.setText("Stop" if is_running else "Compare")
        self.button.setEnabled(can_start or is_running)
        for part in (self.splits, self._chooser):
            part.setEnabled(not is_running)

    def _options_menu(self) -> QMenu:
        """Boxes in place of actions, so that the menu stays open while several are ticked."""
        sheet = QWidget()
        form = QFormLayout(sheet)
        for method, box in self.methods.items():
            box.setChecked(True)
            box.setEnabled(method != BASELINE)
            box.setToolTip(theme.tooltip(METHOD_NOTES[method]))
            form.addRow(box)
        form.addRow("Time limit", self.time_limit)
        form.addRow("Dask scheduler", self.scheduler)
        self.scheduler.setMinimumWidth(12 * self.fontMetrics().height())
        menu = QMenu(self)
        action = QWidgetAction(menu)
        action.setDefaultWidget(sheet)
        menu.addAction(action)
        return menu
