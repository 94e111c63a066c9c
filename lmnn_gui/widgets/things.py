"""Sentences and thumbnails in tables."""

import base64
from dataclasses import replace
from functools import lru_cache, partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from lmnn_core.analysis.row_display import row_content
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.rows import Rows
from lmnn_gui import theme
from lmnn_gui.widgets.table import Column, Index, TableView

THUMBNAIL = 40
_SENTENCE_WIDTH, _PATH_WIDTH = 24, 17  # in heights of a line


@lru_cache(maxsize=500)
def pixmap_of(thumbnail: str) -> QPixmap:
    """Null if there is none."""
    pixmap = QPixmap()
    pixmap.loadFromData(base64.b64decode(thumbnail))
    return pixmap


def thumbnail_icon(thumbnail: str, colour: str | None = None) -> QIcon:
    """Its middle square, in a frame of that colour."""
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
    """The table's own icon size would enlarge the classes' markers too."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        option.decorationSize = QSize(THUMBNAIL, THUMBNAIL)
        super().initStyleOption(option, index)


def set_row_columns(
    table: TableView, columns: list[Column], dataset: Dataset, among: Rows | None = None
) -> None:
    """The first column names rows, of `among` or else of the dataset. It shows their things too."""
    first, thing = columns[0], partial(row_content, dataset, among=among)
    has_sentences = len(dataset.encoders or ()) > len(dataset.thumbnails or ())

    def text(row: int) -> str:
        return "\N{EN SPACE}".join(
            filter(None, [first.text(row), " ".join(thing(row).sentence[:500].split())])
        )

    shown = replace(
        first,
        text=text,
        icon=(lambda row: thumbnail_icon(thing(row).thumbnail)) if dataset.thumbnails else None,
        describe=lambda row: theme.Illustrated(text(row), thing(row).thumbnail),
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
