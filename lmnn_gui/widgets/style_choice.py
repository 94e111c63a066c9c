"""Lets the user choose the variable that colours or shapes stand for, and the colour of any value."""

from PySide6.QtCore import QSignalBlocker, QStringListModel, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QComboBox, QListView, QSizePolicy, QWidget

from lmnn_core.analysis.row_values import column_names
from lmnn_core.data.dataset import Dataset
from lmnn_gui import theme
from lmnn_gui.state.plot_style import CLASS_VARIABLE, NEED_CLASSES, Variable, VariableKind
from lmnn_gui.state.scene import Scene

_TITLES = {
    VariableKind.CLASS: "Class",
    VariableKind.ERROR: "Right or wrong",
    VariableKind.CONFIDENCE: "Confidence",
    VariableKind.LOSS: "Loss",
    VariableKind.PART: "Training or test",
}


class VariableChoice(QComboBox):
    chosen = Signal(object)  # a `Variable`, or None

    def __init__(self, name: str, explanation: str, nothing: str = "") -> None:
        # With `nothing`, the first entry is that, and stands for None.
        super().__init__(maxVisibleItems=24)
        self.setAccessibleName(name)
        self.setToolTip(theme.tooltip(explanation))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._restyle()
        theme.current().changed.connect(self._restyle)
        self._items = QStringListModel(self)
        self.setModel(self._items)
        self.setView(QListView(uniformItemSizes=True))
        self.view().setMinimumWidth(16 * self.fontMetrics().height())
        self._all: dict[Variable | None, str] = {None: nothing} if nothing else {}
        self._all |= {Variable(kind): title for kind, title in _TITLES.items()}
        self._first = self._all  # those that the data has, which come before its columns
        self._columns: list[str] | None = None
        self.currentIndexChanged.connect(lambda: self.chosen.emit(self.value()))

    def value(self) -> Variable | None:
        index = max(self.currentIndex(), 0)
        return (
            list(self._first)[index]
            if index < len(self._first)
            else Variable(VariableKind.COLUMN, self.currentText())
        )

    def list_columns(self, dataset: Dataset | None) -> None:
        columns = column_names(dataset) if dataset else []
        first = self._all
        if dataset and dataset.is_numeric:
            first = {each: title for each, title in first.items() if each not in NEED_CLASSES}
            first[CLASS_VARIABLE] = "Outcome"
        if (columns, first) != (self._columns, self._first):
            self._columns, self._first = columns, first
            with QSignalBlocker(self):
                self._items.setStringList([*self._first.values(), *columns])

    def index_of(self, variable: Variable | None) -> int:
        if (
            variable
            and variable.kind == VariableKind.COLUMN
            and self._columns
            and variable.column in self._columns
        ):
            return len(self._first) + self._columns.index(variable.column)
        return list(self._first).index(variable) if variable in self._first else 0

    def display(self, variable: Variable | None) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex(self.index_of(variable))

    def _restyle(self) -> None:
        """Use a plain popup, as the usual one measures every column. Call again for each new palette."""
        self.setStyleSheet("QComboBox { combobox-popup: 0 }")


def choose_colour(parent: QWidget, scene: Scene, column: str, value: str, present: str) -> QColorDialog:
    dialog = QColorDialog(QColor(present), parent)
    dialog.setWindowTitle(f"Colour of {value}")
    dialog.colorSelected.connect(lambda colour: scene.set_own_colour(column, value, colour.name()))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
    return dialog
