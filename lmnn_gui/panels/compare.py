"""Sets up a comparison of LMNN with its rivals on repeated splits, and shows its table and verdict."""

import numpy as np
from PySide6.QtCore import QEvent, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QActionEvent, QResizeEvent
from PySide6.QtWidgets import (
    QApplication,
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

from lmnn_core.evaluation.compare import table_text
from lmnn_core.evaluation.compare.method_table import BASELINE, CLASS_METHODS, METHODS, Family
from lmnn_core.evaluation.compare.records import MOST_SPLITS, Comparison, corrected_p_values
from lmnn_core.run.result import FitResult
from lmnn_core.utils import wording
from lmnn_gui import theme
from lmnn_gui.plots.bars import Bar, Bars
from lmnn_gui.plots.figure import PADDING
from lmnn_gui.plots.painting import SMALL
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.comparing import Comparing
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import Card, column_of, heading
from lmnn_gui.widgets.buttons import Fold
from lmnn_gui.widgets.panel import Lines, Panel, footnote
from lmnn_gui.widgets.table import Column, TableView, sorted_column

_ROOM_FOR_BOTH = 72  # line heights
_INVITATION = (
    "For a wider test than the verdict's, press Compare. It tries your fit and its rivals on repeated splits."
)
_FAMILIES = {Family.CLASSIFIER: "Rivals", Family.VOTE: "Plain votes", Family.LMNN: "Kinds of LMNN"}


class ComparePanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Methods", "Whether a learned metric helps on this data, over many splits.")
        self.controls = CompareControls()
        self.verdict = theme.plain_label(wrap=True)
        self.verdict.setFont(theme.font(bold=True))
        self.verdict.setContentsMargins(PADDING, 0, PADDING, 2)
        self.problem = theme.plain_label(wrap=True)
        self._problem_card = Card("danger")
        self._problem_card.setLayout(column_of(self.problem, spacing=0, margins=(PADDING, 4, PADDING, 4)))
        self.table = TableView("Errors of each method over repeated splits")
        self.table.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.chart = Bars("Test error over repeated splits", "Each method's mean, with its 95% interval.")

        self.note = footnote()

        body = QHBoxLayout()
        body.addWidget(self.table, 2)
        body.addWidget(self.chart, 1)
        layout = column_of(self.controls, self._problem_card, self.verdict, spacing=0)
        layout.addLayout(body, 1)
        layout.addWidget(self.note)
        self.setLayout(layout)

        self.controls.button.clicked.connect(scene.comparing.start_or_stop)
        self.controls.edited.connect(lambda changes: scene.comparing.edit(**changes))
        self.controls.as_chart.toggled.connect(self._arrange)
        self.follow(self._show, Part.COMPARISON | Part.RESULT)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _show(self) -> None:
        comparing = self.scene.comparing
        comparison, is_running = comparing.comparison, comparing.is_running
        self.controls.display(comparing)
        self.problem.setText(comparing.problem)
        self._problem_card.setVisible(bool(comparing.problem))
        self.verdict.setVisible(comparison is not None)
        self._arrange()
        self.controls.progress.set_text(comparing.progress if is_running else "")
        self.note.setVisible(comparison is not None)
        if comparison is None:
            self.chart.set_message("The first results are on their way." if is_running else _INVITATION)
            self.note.clear()
            self.verdict.clear()
            self.table.set_columns([])
            return
        prefix = "" if comparison.is_complete else "So far — " if is_running else "Stopped early — "
        self.verdict.setText(prefix + comparison.verdict)
        staleness = "Out of date: the settings have changed. " if comparing.is_out_of_date else ""
        self.note.setText(
            f"{staleness}A wider test than the verdict's, so its errors differ. {comparison.design} "
            "Brackets hold 95% intervals."
        )
        position = self.table.verticalScrollBar().value()
        names = _names(comparison, self.scene.result, self.scene.outcome.words.vote)
        self.table.set_columns(_columns(comparison, names))
        # The remarks take the room that is left: a long one is cut short, and is whole in its tooltip.
        self.table.setColumnWidth(self.table.records.columnCount() - 1, 4 * self.fontMetrics().height())
        self.table.verticalScrollBar().setValue(position)
        self.chart.set_bars(_bars(comparison, names))
        self.chart.set_message("" if self.chart.bars else "No method has a result.")

    def _arrange(self, *_: object) -> None:
        has_table, as_chart = self.scene.comparing.comparison is not None, self.controls.as_chart
        is_wide = self.width() >= _ROOM_FOR_BOTH * self.fontMetrics().height()
        as_chart.setVisible(has_table and not is_wide)
        self.table.setVisible(has_table and (is_wide or not as_chart.isChecked()))
        self.chart.setVisible(not has_table or is_wide or as_chart.isChecked())


def _names(comparison: Comparison, run: FitResult | None, vote: str) -> list[str]:
    """Name each method. The user's own fit says so, and so do the plain votes that could pass for it."""
    own = comparison.outcome_of(run.asked_settings) if run else None
    endings = dict.fromkeys((BASELINE, "lmnn"), f", plain {vote}")
    return [
        "LMNN, your fit" if each is own else table_text.method_text(each) + endings.get(each.method, "")
        for each in comparison.outcomes
    ]


def _bars(comparison: Comparison, names: list[str]) -> list[Bar]:
    shades = theme.colours()
    return [
        Bar(
            name,
            error.mean,
            wording.error_text(error.mean, error.unit),
            shades.accent if METHODS[outcome.method].family == Family.LMNN else shades.before,
            (error.low, error.high) if outcome.splits_done > 1 else None,
        )
        for name, outcome in zip(names, comparison.outcomes, strict=True)
        if (error := outcome.error)
    ]


def _columns(comparison: Comparison, names: list[str]) -> list[Column]:
    outcomes = comparison.outcomes
    explained = {name: METHODS[each.method].note for name, each in zip(names, outcomes, strict=True)}
    columns = [Column("Method", np.array(names, object), describe=explained.__getitem__)]
    for title, field, text, tooltip in (
        ("Test error", "error", table_text.error_text, "The mean over the splits, with its 95% interval."),
        (
            "Balanced error",
            "balanced_error",
            table_text.error_text,
            "The same, with every class counting equally.",
        ),
        (
            "Difference",
            "difference",
            table_text.difference_text,
            f"Below 0 is better. {table_text.READING_NOTE}",
        ),
    ):
        estimates = [getattr(each, field) for each in outcomes]
        texts = [text(estimate) for estimate in estimates]
        if field == "balanced_error" and any(each.error and each.error.unit is not None for each in outcomes):
            continue
        columns.append(
            sorted_column(title, [estimate and estimate.mean for estimate in estimates], texts, tooltip)
        )
    p_values = np.array(corrected_p_values(outcomes), float)
    remarks = np.array([table_text.remark(each, comparison.splits) for each in outcomes], object)
    return [
        *columns,
        Column(
            "Corrected p",
            p_values,
            table_text.p_text,
            "How often luck alone would give a difference this large, corrected for the splits' overlap and "
            "for the number of methods (Holm).",
        ),
        Column(
            "Remark", remarks, tooltip="Clearly better or worse than Euclidean, or why splits are missing."
        ),
    ]


class CompareControls(QWidget):
    edited = Signal(object)  # fields of `CompareOptions`, by name

    def __init__(self) -> None:
        super().__init__()
        self.button = QPushButton("Compare")
        self.button.setFont(theme.font(bold=True))
        self.splits = QSpinBox(minimum=2, maximum=MOST_SPLITS)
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
            (self._chooser, "", "Which methods to compare, and on how many splits."),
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
        for part in (self.button, self._chooser):
            layout.addWidget(part)
        layout.addWidget(self.progress, 1)
        layout.addWidget(self.as_chart)

    def display(self, comparing: Comparing) -> None:
        options, is_running = comparing.options, comparing.is_running
        self.button.setText("Stop" if is_running else "Compare")
        self.button.setEnabled(comparing.request is not None)
        self._chooser.setEnabled(not is_running)
        with QSignalBlocker(self):
            # Setting the same value again would move the cursor of a user who is typing.
            for spin, number in ((self.splits, options.splits), (self.time_limit, round(options.time_limit))):
                if spin.value() != number:
                    spin.setValue(number)
            if self.scheduler.text().strip() != (options.scheduler or ""):
                self.scheduler.setText(options.scheduler or "")
            for method, box in self.methods.items():
                box.setChecked(method == BASELINE or method in options.methods)
                box.setHidden(comparing.is_numeric and method in CLASS_METHODS)

    def _choose_methods(self) -> None:
        self.edited.emit({"methods": tuple(name for name, box in self.methods.items() if box.isChecked())})

    def _options_menu(self) -> QMenu:
        """Build the menu from check boxes, so that it stays open while several are ticked."""
        sheet, rare = QWidget(), QWidget()
        columns = {family: column_of(heading(title), spacing=3) for family, title in _FAMILIES.items()}
        for name, box in self.methods.items():
            box.toggled.connect(self._choose_methods)
            box.setEnabled(name != BASELINE)
            box.setToolTip(theme.tooltip(METHODS[name].note))
            columns[METHODS[name].family].addWidget(box)
        self.more = Fold("More", "Other votes and kinds of LMNN, the time limit, and a cluster.", rare)
        usual, numbers, others = columns[Family.CLASSIFIER], QFormLayout(), QHBoxLayout()
        numbers.addRow("Splits", self.splits)
        usual.addLayout(numbers)
        usual.addWidget(self.more)
        for column in columns.values():
            column.addStretch()
        others.addLayout(columns[Family.VOTE])
        others.addLayout(columns[Family.LMNN])
        form, whole = QFormLayout(rare), QHBoxLayout(sheet)
        form.setContentsMargins(2 * PADDING, 0, 0, 0)
        form.addRow(others)
        form.addRow("Time limit", self.time_limit)
        form.addRow("Dask scheduler", self.scheduler)
        whole.addLayout(usual)
        whole.addWidget(rare)
        self.scheduler.setMinimumWidth(12 * self.fontMetrics().height())
        menu = QMenu(self)
        action = QWidgetAction(menu)
        action.setDefaultWidget(sheet)
        menu.addAction(action)
        # A menu measures its entries again only when it hears that one has changed.
        self.more.clicked.connect(
            lambda: QApplication.sendEvent(menu, QActionEvent(QEvent.Type.ActionChanged, action))
        )
        return menu
