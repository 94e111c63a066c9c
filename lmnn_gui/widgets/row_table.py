"""Shows a dataset's rows as a table that follows the selection, with their sentences and thumbnails."""

import base64
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QIcon, QMouseEvent, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from lmnn_core.analysis.outcome_view import OutcomeView, outcome_view
from lmnn_core.analysis.row_display import row_content
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.rows import Rows
from lmnn_core.data.target import is_known
from lmnn_core.utils.arrays import Floats, Ints, Outcomes
from lmnn_gui import theme
from lmnn_gui.plots.painting import marker_icon
from lmnn_gui.state.plot_style import PlotStyle
from lmnn_gui.widgets.table import Column, Index, TableView, ranks_of

MOST_FEATURES = 2000
THUMBNAIL = 40
_SENTENCE_WIDTH, _PATH_WIDTH = 24, 17  # in heights of a line


def outcome_column(dataset: Dataset, style: PlotStyle, title: str, outcomes: Outcomes, tip: str) -> Column:
    """Make a column of classes or numbers, with their markers. An unknown one is an empty cell."""
    view, markers = outcome_view(dataset), style.class_markers(dataset)
    return Column(
        title,
        np.where(is_known(outcomes), outcomes, np.nan),
        view.text,
        tip,
        icon=lambda outcome: marker_icon(markers[int(view.codes_of(np.array(outcome)))]),
        is_text=True,
        longest=max(view.names, key=len),
    )


def own_outcome_column(dataset: Dataset, style: PlotStyle, rows: Ints) -> Column:
    """Make the column of these rows' own classes, or their measured values in full."""
    view = outcome_view(dataset)
    column = outcome_column(dataset, style, view.words.noun.capitalize(), view.values[rows], view.title)
    return replace(column, text=view.exact_text)


def interval_column(view: OutcomeView, intervals: Floats) -> Column:
    """Make a column of 90% intervals, which sorts by their width."""
    ranks, order = ranks_of(intervals[:, 1] - intervals[:, 0])
    tip = "It holds the measured value of nine in ten rows like the known ones. It sorts by width."
    return Column("90% interval", ranks, lambda rank: view.interval_text(intervals[order[rank]]), tip)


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
        """Show these columns and stay scrolled as before, even if the table was empty in between."""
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


@lru_cache(maxsize=500)
def pixmap_of(thumbnail: str) -> QPixmap:
    """Decode a thumbnail. An empty one gives a null pixmap."""
    pixmap = QPixmap()
    pixmap.loadFromData(base64.b64decode(thumbnail))
    return pixmap


def thumbnail_icon(thumbnail: str, colour: str | None = None) -> QIcon:
    """Make an icon of a thumbnail's middle square, in a frame of that colour."""
    side, whole = 2 * THUMBNAIL, pixmap_of(thumbnail)
    if whole.isNull():
        return QIcon()
    whole = whole.scaled(
        side, side, Qt.AspectRatioMode.KeepAspectRatioByExpanding, Qt.TransformationMode.SmoothTransformation
    )
    pixmap = whole.copy((whole.width() - side) // 2, (whole.height() - side) // 2, side, side)
    if colour:
        with QPainter(pixmap) as painter:
            painter.setPen(QPen(QColor(colour), 10))
            painter.drawRect(pixmap.rect())
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


class _WithThumbnail(QStyledItemDelegate):
    """Enlarges one column's icons. The table's own icon size would enlarge the classes' markers too."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        option.decorationSize = QSize(THUMBNAIL, THUMBNAIL)
        super().initStyleOption(option, index)


def set_row_columns(
    table: TableView, columns: list[Column], dataset: Dataset, among: Rows | None = None
) -> None:
    """Fill a table, adding each row's sentence or thumbnail to the first column.

    That column names rows of `among`, or else of the dataset.
    """
    first, content = columns[0], partial(row_content, dataset, among=among)
    has_sentences = len(dataset.encoders or ()) > len(dataset.thumbnails or ())

    def text(row: int) -> str:
        return "\N{EN SPACE}".join(
            filter(None, [first.text(row), " ".join(content(row).sentence[:500].split())])
        )

    shown = replace(
        first,
        text=text,
        icon=(lambda row: thumbnail_icon(content(row).thumbnail)) if dataset.thumbnails else None,
        describe=lambda row: theme.Illustrated(text(row), content(row).thumbnail),
        is_text=True,
    )
    line = table.fontMetrics().height()
    if dataset.thumbnails and table.itemDelegateForColumn(0) is None:
        table.setItemDelegateForColumn(0, _WithThumbnail(table))
    table.verticalHeader().setDefaultSectionSize(THUMBNAIL + 2 if dataset.thumbnails else line + 6)
    table.setTextElideMode(Qt.TextElideMode.ElideRight if has_sentences else Qt.TextElideMode.ElideMiddle)
    table.set_columns([shown if dataset.encoders else first, *columns[1:]])
    if dataset.encoders:
        table.setColumnWidth(
            0, max(table.columnWidth(0), line * (_SENTENCE_WIDTH if has_sentences else _PATH_WIDTH))
        )
