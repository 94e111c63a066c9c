"""Sentences and thumbnails in tables."""

import base64
from functools import lru_cache, partial

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap

from lmnn_core.analysis.things import thing_of
from lmnn_core.arrays import Ints
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.rows import Rows
from lmnn_gui import theme
from lmnn_gui.widgets.table import Column, TableView

THUMBNAIL = 40
_SENTENCE_WIDTH = 24  # in heights of a line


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


def set_columns_with_things(
    table: TableView,
    columns: list[Column],
    dataset: Dataset,
    rows: Ints | None = None,
    among: Rows | None = None,
) -> None:
    """Shows each line's sentence or picture after its first column. `rows` default to all, in order."""
    rows = np.arange(len(columns[0].values)) if rows is None else rows
    thing = partial(thing_of, dataset, among=among)

    def text(row: int) -> str:
        return " ".join(thing(row).sentence[:500].split()) or thing(row).path

    column = Column(
        "Picture" if dataset.thumbnails else "Text",
        rows,
        text,
        icon=(lambda row: thumbnail_icon(thing(row).thumbnail)) if dataset.thumbnails else None,
        describe=lambda row: theme.Illustrated(text(row), thing(row).thumbnail),
        is_text=True,
    )
    line = table.fontMetrics().height()
    table.setIconSize(QSize(THUMBNAIL, THUMBNAIL) if dataset.thumbnails else QSize())
    table.verticalHeader().setDefaultSectionSize(THUMBNAIL + 2 if dataset.thumbnails else line + 6)
    table.set_columns([columns[0], *[column] * bool(dataset.encoders), *columns[1:]])
    if len(dataset.encoders or ()) > len(dataset.thumbnails or ()):
        table.setColumnWidth(1, max(table.columnWidth(1), _SENTENCE_WIDTH * line))
