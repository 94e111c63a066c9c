"""A table whose lines are rows, in step with a selection that is kept elsewhere."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QItemSelectionModel, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent

from lmnn_core.data.dataset import Dataset
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_gui.plots.markers import marker_icon
from lmnn_gui.state.look import Look
from lmnn_gui.widgets.table import Column, TableView

MOST_FEATURES = 2000


def column_of_classes(dataset: Dataset, look: Look, title: str, labels: Floats | Ints, tip: str) -> Column:
    """A label below 0 is an empty cell."""
    names, markers = dataset.class_names, look.class_markers(dataset)
    return Column(
        title,
        np.where(labels < 0, np.nan, labels),
        lambda label: names[int(label)],
        tip,
        icon=lambda label: marker_icon(markers[int(label)]),
        is_text=True,
        longest=max(names, key=len),
    )


def feature_columns(dataset: Dataset, values: Floats) -> list[Column]:
    return [
        Column(feature.name, cells, "{:.10g}".format)
        if feature.categories is None
        else Column(feature.name, cells, partial(_category, feature.categories), is_text=True)
        for feature, cells in zip(dataset.features[:MOST_FEATURES], values.T, strict=False)
        if feature.part_of not in (dataset.encoders or ())  # which mean nothing one by one
    ]


def _category(names: tuple[str, ...], index: float) -> str:
    return names[int(index)] if index >= 0 else "(unseen)"


class RowTable(TableView):
    chosen = Signal(object, object)  # by the user: the records, and the current one or None

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.is_choosing = False  # the selection is being changed here, or shown here
        self._top_line = 0
        self.selectionModel().selectionChanged.connect(self._choose)

    def set_columns(self, columns: Sequence[Column]) -> None:
        """It stays scrolled as it was, also where it is empty in between, as after an edit."""
        if len(self.records.rows):
            self._top_line = self.verticalScrollBar().value()
        super().set_columns(columns)
        self.updateGeometries()
        self.verticalScrollBar().setValue(self._top_line)

    def show_selection(self, records: Ints, current: int | None) -> None:
        self.mark(records)
        if self.is_choosing:
            return
        self.is_choosing = True
        self.clearSelection()
        for line in np.flatnonzero(self.records.rows == current):
            index = self.records.index(int(line), max(self.columnAt(0), 0))
            self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.NoUpdate)
            QTimer.singleShot(0, self, self._reveal)  # a page that has just opened has no size yet
        self.is_choosing = False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """The right button keeps a selection that was made elsewhere, as it does Qt's own."""
        line = self.indexAt(event.position().toPoint()).row()
        is_marked = line >= 0 and self.records.marked[self.records.rows[line]]
        if not (is_marked and event.button() == Qt.MouseButton.RightButton):
            super().mousePressEvent(event)

    def _reveal(self) -> None:
        self.scrollTo(self.currentIndex())

    def _choose(self) -> None:
        if not self.is_choosing:
            line, self.is_choosing = self.currentIndex().row(), True
            self.chosen.emit(self.selected_records(), int(self.records.rows[line]) if line >= 0 else None)
            self.is_choosing = False
