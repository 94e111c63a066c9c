"""Shows a sortable table over arrays, whose Copy is safe to paste into a spreadsheet."""

import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QAbstractTableModel, QItemSelectionModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QAction, QColor, QGuiApplication, QIcon, QKeySequence
from PySide6.QtWidgets import QFrame, QProgressDialog, QTableView

from lmnn_core.export.formula_guard import spreadsheet_safe
from lmnn_core.utils.arrays import Bools, Floats, Ints
from lmnn_gui import theme

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
# Plain integers: Qt asks for seven roles of each cell at every repaint.
_DISPLAY = int(Qt.ItemDataRole.DisplayRole)
_ALIGNMENT = int(Qt.ItemDataRole.TextAlignmentRole)
_BACKGROUND = int(Qt.ItemDataRole.BackgroundRole)
_DECORATION = int(Qt.ItemDataRole.DecorationRole)
_TOOLTIP = int(Qt.ItemDataRole.ToolTipRole)
_CELL_ROLES = {_DISPLAY, _ALIGNMENT, _BACKGROUND, _DECORATION, _TOOLTIP}
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
_WIDEST_COLUMN = 220
_MEASURED_ROWS = 12
_MEASURED_COLUMNS = 40


@dataclass(frozen=True, eq=False)
class Column:
    """A column's `values` are sorted as they are and shown through `text`. NaN is empty, and sorts last."""

    title: str
    values: NDArray[Any]
    text: Callable[[Any], str] = str
    tooltip: str = ""
    icon: Callable[[Any], QIcon | None] | None = None
    describe: Callable[[Any], str] | None = None  # a cell's tooltip, in place of its text
    is_text: bool = False  # aligned left, although its values are numbers
    longest: str = ""  # a text to make room for, which the measured lines may lack
    widest: int = _WIDEST_COLUMN

    @property
    def alignment(self) -> Qt.AlignmentFlag:
        return _LEFT if self.is_text or self.values.dtype.kind not in "iuf" else _RIGHT

    def cell(self, row: int) -> str:
        value = self.values[row]
        return "" if value != value else self.text(value)


def ranks_of(keys: Floats) -> tuple[Ints, Ints]:
    """Return each key's rank, and the key's place for each rank."""
    order, ranks = np.argsort(keys), np.empty(len(keys), np.int64)
    ranks[order] = np.arange(len(keys))
    return ranks, order


def sorted_column(title: str, keys: Sequence[float | None], texts: Sequence[str], tooltip: str) -> Column:
    """Make a column that shows `texts` and sorts by `keys`. A row without a key has an empty cell."""
    values = np.array(keys, float)
    order = np.argsort(values, kind="stable")
    ranks = np.where(np.isnan(values), np.nan, np.argsort(order))  # equal keys may have different texts
    return Column(title, ranks, lambda rank: texts[order[int(rank)]], tooltip)


class ColumnModel(QAbstractTableModel):
    """Sorts and filters with numpy: a proxy model would call Python once for each comparison."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.columns: Sequence[Column] = ()
        self.rows: Ints = np.empty(0, np.int64)  # the record on each line
        self.shown: Bools = np.empty(0, bool)
        self.marked: Bools = np.empty(0, bool)
        self._before_text: set[int] = set()
        self._sorting = (-1, Qt.SortOrder.AscendingOrder)

    def set_columns(self, columns: Sequence[Column]) -> None:
        self.beginResetModel()
        self.columns = columns
        sides = enumerate(pairwise(column.alignment for column in columns))
        self._before_text = {position for position, pair in sides if pair == (_RIGHT, _LEFT)}
        self.shown = np.ones(len(columns[0].values) if columns else 0, bool)
        self.marked = ~self.shown
        self._arrange()
        self.endResetModel()

    def show_only(self, shown: Bools) -> None:
        self.shown = shown
        self.sort(*self._sorting)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        self._sorting = (column, order)
        self._arrange()
        self.endResetModel()

    def _arrange(self) -> None:
        column, order = self._sorting
        self.rows = np.flatnonzero(self.shown)
        if 0 <= column < len(self.columns):
            keys = self.columns[column].values[self.rows]
            if keys.dtype.kind not in "if":
                keys = np.unique(keys.astype(np.dtypes.StringDType()), return_inverse=True)[1]
            is_descending = order == Qt.SortOrder.DescendingOrder
            self.rows = self.rows[np.argsort(-keys if is_descending else keys, kind="stable")]

    def gap_after(self, position: int) -> str:
        """Keeps a number from running into the text on its right."""
        return "\N{EN SPACE}" if position in self._before_text else ""

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role not in _CELL_ROLES:
            return None
        column, row = self.columns[index.column()], self.rows[index.row()]
        if role == _DISPLAY:
            return column.cell(row) + self.gap_after(index.column())
        if role == _ALIGNMENT:
            return column.alignment
        if role == _BACKGROUND:
            return QColor(theme.colours().selected) if self.marked[row] else None
        if (value := column.values[row]) != value:
            return None
        if role == _DECORATION:
            return column.icon(value) if column.icon else None
        return theme.tooltip((column.describe or column.text)(value))

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role not in _CELL_ROLES or orientation != Qt.Orientation.Horizontal:
            return None
        column = self.columns[section]
        if role == _TOOLTIP:
            return theme.tooltip(column.tooltip or column.title)
        sorted_by, order = self._sorting
        arrow = "" if section != sorted_by else " ▴" if order == Qt.SortOrder.AscendingOrder else " ▾"
        return {_DISPLAY: column.title + arrow + self.gap_after(section), _ALIGNMENT: column.alignment}.get(
            role
        )


class TableView(QTableView):
    def __init__(self, name: str, *, sortable: bool = True) -> None:
        super().__init__()
        self.records = ColumnModel(self)
        self.setModel(self.records)
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)

        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
        # With the table's own selection, painting the header would visit every selected cell.
        header.setSelectionModel(QItemSelectionModel(self.records, header))
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(sortable)
        header.setSortIndicatorShown(False)  # it would cover the end of a title

        self._restyle()
        theme.current().changed.connect(self._restyle)

        copy = QAction("Copy", self)
        copy.setShortcut(QKeySequence.StandardKey.Copy)
        copy.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        copy.triggered.connect(self.copy)
        self.addAction(copy)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)

    def set_columns(self, columns: Sequence[Column]) -> None:
        titles_before = [column.title for column in self.records.columns]
        before = {
            column.title: (column.values, self.columnWidth(position))
            for position, column in enumerate(self.records.columns[:_MEASURED_COLUMNS])
        }
        self.records.set_columns(columns)
        metrics = self.fontMetrics()
        is_same_table = titles_before == [column.title for column in columns]
        for position, column in enumerate(columns[:_MEASURED_COLUMNS]):
            values, width = before.get(column.title, (np.empty(0), 0))
            if len(values) == len(column.values) and np.may_share_memory(values, column.values):
                self.setColumnWidth(position, width)  # measuring is most of the time that a new table takes
                continue
            rows = np.linspace(0, len(column.values) - 1, min(len(column.values), _MEASURED_ROWS), dtype=int)
            texts = [*map(column.cell, rows), column.longest]
            cells = max(map(metrics.horizontalAdvance, texts))
            title = metrics.horizontalAdvance(column.title) + (10 if self.isSortingEnabled() else 0)
            gap = metrics.horizontalAdvance(self.records.gap_after(position))
            width = min(max(cells + (22 if column.icon else 0), title) + 10 + gap, column.widest)
            if not is_same_table or width > self.columnWidth(position):
                self.setColumnWidth(position, width)

    def _restyle(self) -> None:
        shades = theme.colours()
        self.horizontalHeader().setStyleSheet(
            f"QHeaderView {{ background: {shades.surface} }}"
            f"QHeaderView::section {{ background: {shades.surface}; color: {shades.muted}; padding: 3px;"
            f" border: none; border-bottom: 1px solid {shades.border} }}"
        )

    def selected_records(self) -> Ints:
        """Return the selected indices into the columns' values, in the order on screen."""
        is_selected = np.zeros(len(self.records.rows), bool)
        ranges = self.selectionModel().selection()
        for position in range(ranges.count()):
            is_selected[ranges.at(position).top() : ranges.at(position).bottom() + 1] = True
        return self.records.rows[is_selected]

    def mark(self, records: Ints) -> None:
        """Tint these records. Qt's own selection is too slow for thousands of scattered lines."""
        self.records.marked[:] = False
        self.records.marked[records] = True
        self.viewport().update()

    def copy(self) -> None:
        """Copy the selected lines, or all of them, under their titles."""
        model, columns = self.records, self.records.columns
        is_chosen = model.marked[model.rows] | np.isin(model.rows, self.selected_records())
        rows = model.rows[is_chosen] if is_chosen.any() else model.rows
        text = io.StringIO()
        writer = csv.writer(text, dialect="excel-tab", lineterminator="\n")
        writer.writerow(spreadsheet_safe(column.title) for column in columns)
        # The dialog shows only if this turns out to be slow.
        progress = QProgressDialog("Copying…", "Cancel", 0, len(rows), self, minimumDuration=400)
        progress.setWindowModality(Qt.WindowModality.WindowModal)
        for done, row in enumerate(rows):
            writer.writerow(spreadsheet_safe(column.cell(row)) for column in columns)
            if done % 50 == 0:
                progress.setValue(done)
                if progress.wasCanceled():
                    break
        else:
            QGuiApplication.clipboard().setText(text.getvalue())
        progress.reset()
        progress.deleteLater()
