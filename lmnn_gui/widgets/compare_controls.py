"""The row of controls above a comparison."""

from PySide6.QtCore import QSignalBlocker, Signal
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

from lmnn_core.evaluation.compare.method_table import BASELINE, METHODS, Family
from lmnn_core.evaluation.compare.records import MOST_SPLITS
from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING
from lmnn_gui.plots.text import SMALL
from lmnn_gui.state.comparing import Comparing
from lmnn_gui.widgets.basic import column_of, heading
from lmnn_gui.widgets.panel import Lines

_FAMILIES = {Family.VOTE: "Other votes", Family.CLASSIFIER: "Classifiers", Family.LMNN: "LMNN"}


class CompareControls(QWidget):
    edited = Signal(object)  # fields of `CompareOptions`, by name

    def __init__(self) -> None:
        super().__init__()
        self.button = QPushButton("Compare")
        self.button.setFont(theme.font(bold=True))
        self.splits = QSpinBox(minimum=2, maximum=MOST_SPLITS, suffix=" splits")
        self.time_limit = QSpinBox(minimum=1, maximum=86_400, suffix=" s")
        self.scheduler = QLineEdit(clearButtonEnabled=True)
        self.scheduler.setPlaceholderText("none: use this computer")
        self.as_chart = QCheckBox("Chart")
        self.progress = Lines(1, theme.font(SMALL))
        self.methods = {name: QCheckBox(method.title) for name, method in METHODS.items()}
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
        self.splits.valueChanged.connect(lambda splits: self.edited.emit({"splits": splits}))
        self.time_limit.valueChanged.connect(lambda seconds: self.edited.emit({"time_limit": seconds}))
        self.scheduler.textChanged.connect(lambda text: self.edited.emit({"scheduler": text.strip() or None}))

        layout = QHBoxLayout(self)
        layout.setContentsMargins(PADDING, 4, PADDING, 4)
        for part in (self.button, self.splits, self._chooser):
            layout.addWidget(part)
        layout.addWidget(self.progress, 1)
        layout.addWidget(self.as_chart)

    def display(self, comparing: Comparing) -> None:
        options, is_running = comparing.options, comparing.is_running
        self.button.setText("Stop" if is_running else "Compare")
        self.button.setEnabled(comparing.request is not None)
        for part in (self.splits, self._chooser):
            part.setEnabled(not is_running)
        with QSignalBlocker(self):
            # Setting the same value again would move the cursor of a user who is typing.
            for spin, number in ((self.splits, options.splits), (self.time_limit, round(options.time_limit))):
                if spin.value() != number:
                    spin.setValue(number)
            if self.scheduler.text().strip() != (options.scheduler or ""):
                self.scheduler.setText(options.scheduler or "")
            for method, box in self.methods.items():
                box.setChecked(method == BASELINE or method in options.methods)

    def _choose_methods(self) -> None:
        self.edited.emit({"methods": tuple(name for name, box in self.methods.items() if box.isChecked())})

    def _options_menu(self) -> QMenu:
        """Boxes in place of actions, so that the menu stays open while several are ticked."""
        sheet = QWidget()
        form = QFormLayout(sheet)
        columns = {family: column_of(heading(title), spacing=3) for family, title in _FAMILIES.items()}
        for name, box in self.methods.items():
            box.toggled.connect(self._choose_methods)
            box.setEnabled(name != BASELINE)
            box.setToolTip(theme.tooltip(METHODS[name].note))
            columns[METHODS[name].family].addWidget(box)
        families = QHBoxLayout()
        families.setSpacing(2 * PADDING)
        for column in columns.values():
            column.addStretch()
            families.addLayout(column)
        form.addRow(families)
        form.addRow("Time limit", self.time_limit)
        form.addRow("Dask scheduler", self.scheduler)
        self.scheduler.setMinimumWidth(12 * self.fontMetrics().height())
        menu = QMenu(self)
        action = QWidgetAction(menu)
        action.setDefaultWidget(sheet)
        menu.addAction(action)
        return menu
