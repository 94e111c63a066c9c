"""Selects the rows that have a category, or a number in a range."""

import re

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QPushButton,
    QWidget,
)

from lmnn_core.analysis.row_values import RowValues
from lmnn_core.utils.arrays import Bools, Ints
from lmnn_core.utils.wording import counted
from lmnn_gui import theme
from lmnn_gui.state.scene import Scene
from lmnn_gui.state.worker import Runner
from lmnn_gui.widgets.style_choice import VariableChoice

_CHANNEL = "view:values"
_MOST_LISTED = 200  # categories; any other can be typed
_Role = QDialogButtonBox.ButtonRole


class SelectDialog(QDialog):
    def __init__(self, scene: Scene, runner: Runner, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Select rows by value")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._scene, self._runner = scene, runner
        self._values: RowValues | None = None
        self._rows: Ints = np.empty(0, np.int64)
        self.column = VariableChoice("Column", "The column, or what the run says of each row.")
        self.column.list_columns(scene.data.dataset if scene.data else None)
        self.column.display(scene.style.colour)
        self.column.setMinimumWidth(18 * self.fontMetrics().height())
        self.category = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.category.setSizeAdjustPolicy(self.column.sizeAdjustPolicy())
        self.low, self.high = QLineEdit(), QLineEdit()
        self.count = theme.plain_label(muted=True, wrap=True)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.select = self.buttons.addButton("&Select", _Role.AcceptRole)
        self.add = self.buttons.addButton("&Add", _Role.ActionRole)
        self.narrow = self.buttons.addButton("&Narrow", _Role.ActionRole)
        self.add.setToolTip("Add these to the rows that are selected.")
        self.narrow.setToolTip("Of the rows that are selected, keep only these.")
        for button in self.buttons.findChildren(QPushButton):
            button.setAutoDefault(False)
        self._form = QFormLayout(self)
        for title, field in (
            ("&Column", self.column),
            ("&Is", self.category),
            ("&From", self.low),
            ("&To", self.high),
        ):
            self._form.addRow(title, field)
        self._form.addRow(self.count)
        self._form.addRow(self.buttons)

        selection = scene.selection
        self.buttons.rejected.connect(self.reject)
        self.buttons.accepted.connect(lambda: self._choose(self._rows))
        self.add.clicked.connect(lambda: self._choose(np.union1d(selection.rows, self._rows)))
        self.narrow.clicked.connect(lambda: self._choose(np.intersect1d(selection.rows, self._rows)))
        self.column.chosen.connect(self._read)
        for typed in (self.category.currentTextChanged, self.low.textChanged, self.high.textChanged):
            typed.connect(self._count)
        scene.cleared.connect(self.reject)
        self._read()

    def done(self, result: int) -> None:
        self._runner.discard(_CHANNEL)
        super().done(result)

    def _read(self) -> None:
        reader = self._scene.reader_of(self.column.value())
        self._values = None
        self._offer("Reading the values…")
        self._runner.submit(_CHANNEL, reader, self._show_values, lambda error: self._offer(str(error)))

    def _show_values(self, values: RowValues | None) -> None:
        names = values.categories if values else None
        self.category.clear()
        self.category.addItems((names or ())[:_MOST_LISTED])
        self._form.setRowVisible(self.category, names is not None)
        for field, end in ((self.low, np.fmin), (self.high, np.fmax)):
            self._form.setRowVisible(field, values is not None and names is None)
            field.clear()
            field.setPlaceholderText(f"{end.reduce(values.values):.10g}" if values else "")
        self._values = values
        self._count()

    def _count(self) -> None:
        if (values := self._values) is None:
            self._offer("There are no such values. Those of a run come with a fit.")
            return
        try:
            rows = np.flatnonzero(self._matches(values))
        except ValueError as error:
            self._offer(str(error))
        else:
            self._offer(f"{len(rows):,} of {counted(len(values.values), 'row')}", rows)

    def _matches(self, values: RowValues) -> Bools:
        if values.categories is not None:
            return values.named(self.category.currentText())
        return values.between(_number(self.low.text(), -np.inf), _number(self.high.text(), np.inf))

    def _offer(self, text: str, rows: Ints | None = None) -> None:
        self._rows = self._rows[:0] if rows is None else rows
        self.count.setText(text)
        self.select.setEnabled(len(self._rows) > 0)
        self.select.setDefault(True)
        for button in (self.add, self.narrow):
            button.setEnabled(len(self._rows) > 0 and self._scene.selection.current is not None)

    def _choose(self, rows: Ints) -> None:
        self._scene.selection.select(rows)
        self.accept()


def _number(text: str, if_empty: float) -> float:
    """Parse a typed number, in which a comma is a decimal mark, as in the side bar."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise ValueError(
            f"“{text}” could be {text.replace(',', '')} or {text.replace(',', '.')}. Type one of those."
        )
    try:
        return float(text.replace(",", ".")) if text else if_empty
    except ValueError:
        raise ValueError(f"“{text}” is not a number.") from None
