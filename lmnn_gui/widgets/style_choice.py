"""Lets the user choose the variable that colours or shapes stand for, and the colour of any value."""

from PySide6.QtCore import QSignalBlocker, QStringListModel, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QComboBox, QListView, QSizePolicy, QWidget

from lmnn_core.analysis.row_values import column_names
from lmnn_core.data.dataset import Dataset
from lmnn_gui import theme
from lmnn_gui.state.plot_style import Basis, By
from lmnn_gui.state.scene import Scene

_TITLES = {
    Basis.CLASS: "Class",
    Basis.ERROR: "Right or wrong",
    Basis.CONFIDENCE: "Confidence",
    Basis.LOSS: "Loss",
    Basis.PART: "Training or test",
}


class ByChoice(QComboBox):
    chosen = Signal(object)  # a `By`, or None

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
        self._first: dict[By | None, str] = {None: nothing} if nothing else {}
        self._first |= {By(basis): title for basis, title in _TITLES.items()}
        self._columns: list[str] | None = None
        self.currentIndexChanged.connect(lambda: self.chosen.emit(self.value()))

    def value(self) -> By | None:
        place = max(self.currentIndex(), 0)
        return list(self._first)[place] if place < len(self._first) else By(Basis.COLUMN, self.currentText())

    def list_columns(self, dataset: Dataset | None) -> None:
        columns = column_names(dataset) if dataset else []
        if columns != self._columns:
            self._columns = columns
            with QSignalBlocker(self):
                self._items.setStringList([*self._first.values(), *columns])

    def place_of(self, by: By | None) -> int:
        if by and by.basis == Basis.COLUMN and self._columns and by.column in self._columns:
            return len(self._first) + self._columns.index(by.column)
        return list(self._first).index(by) if by in self._first else 0

    def display(self, by: By | None) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex(self.place_of(by))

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
