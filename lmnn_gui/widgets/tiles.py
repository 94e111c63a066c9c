"""Rows as tiles of their pictures or sentences. Only those on screen are drawn."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QFrame, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from lmnn_core.analysis.row_display import row_content
from lmnn_core.data.dataset import Dataset
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_gui import theme
from lmnn_gui.plots.markers import marker_icon
from lmnn_gui.state import descriptions
from lmnn_gui.state.look import Marker
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.table import Index
from lmnn_gui.widgets.things import pixmap_of

_ROOT = QModelIndex()
_PICTURE, _GAP = QSize(120, 90), 4
_SENTENCE_WIDTH, _SENTENCE_LINES = 14, 3  # in heights of a line


class _Model(QAbstractListModel):
    def __init__(self, scene: Scene, parent: QListView) -> None:
        super().__init__(parent)
        self._scene = scene
        self.dataset: Dataset | None = None
        self.rows: Ints = np.empty(0, np.int64)
        self.distances: Floats | None = None
        self.markers: Sequence[Marker] = ()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role not in (Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole):
            return None
        text = descriptions.describe_row(self._scene, int(self.rows[index.row()]))
        return theme.tooltip(text) if role == Qt.ItemDataRole.ToolTipRole else str(text)


class _Tile(QStyledItemDelegate):
    def __init__(self, model: _Model, view: QListView) -> None:
        super().__init__(view)
        self._model, self._view = model, view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        line, dataset = self._view.fontMetrics().lineSpacing(), self._model.dataset
        is_pictured = bool(dataset and dataset.thumbnails)
        size = _PICTURE if is_pictured else QSize(_SENTENCE_WIDTH * line, _SENTENCE_LINES * line)
        return size + QSize(2 * _GAP, line + 3 * _GAP)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model, shades, metrics = self._model, theme.colours(), self._view.fontMetrics()
        if (dataset := model.dataset) is None:
            return
        row, line = int(model.rows[index.row()]), metrics.lineSpacing()
        thing, label = row_content(dataset, row), dataset.labels[row]
        is_current = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.fillRect(option.rect, QColor(shades.selected if is_current else shades.window))
        inside = option.rect.adjusted(_GAP, _GAP, -_GAP, -_GAP)
        body, foot = inside.adjusted(0, 0, 0, -line - _GAP), inside.adjusted(0, inside.height() - line, 0, 0)
        painter.setPen(QColor(shades.text))
        if not (pixmap := pixmap_of(thing.thumbnail)).isNull():
            place = QRect(
                body.topLeft(), pixmap.size().scaled(body.size(), Qt.AspectRatioMode.KeepAspectRatio)
            )
            place.moveCenter(body.center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawPixmap(place, pixmap)
        else:
            room = round((body.height() // line - 0.5) * body.width())  # a wrapped line is seldom full
            text = metrics.elidedText(
                " ".join(thing.sentence[:500].split()), Qt.TextElideMode.ElideRight, room
            )
            painter.drawText(body, Qt.AlignmentFlag.AlignTop | Qt.TextFlag.TextWordWrap, text)

        distance = "" if model.distances is None else f" {model.distances[index.row()]:.3g}"
        marker_icon(model.markers[label]).paint(painter, QRect(foot.topLeft(), QSize(line, line)))
        foot.adjust(line + 2, 0, 0, 0)
        room = foot.width() - metrics.horizontalAdvance(distance)
        painter.setPen(QColor(shades.muted))
        painter.drawText(
            foot, 0, metrics.elidedText(dataset.class_names[label], Qt.TextElideMode.ElideRight, room)
        )
        painter.drawText(foot, Qt.AlignmentFlag.AlignRight, distance)


class Tiles(QListView):
    chosen = Signal(int)  # a row, by the user

    def __init__(self, scene: Scene) -> None:
        super().__init__(uniformItemSizes=True, spacing=3, isWrapping=True)
        self._scene, self._is_marking = scene, False
        self.tiles = _Model(scene, self)
        self.setModel(self.tiles)
        self.setItemDelegate(_Tile(self.tiles, self))
        self.setAccessibleName("The rows' pictures or sentences")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.setFlow(QListView.Flow.LeftToRight)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setBatchSize(2000)
        self.selectionModel().selectionChanged.connect(self._choose)

    def show_rows(self, dataset: Dataset | None, rows: Ints, distances: Floats | None = None) -> None:
        tiles = self.tiles
        tiles.markers = self._scene.look.class_markers(dataset) if dataset else ()
        tiles.distances = distances
        if dataset is not tiles.dataset or not np.array_equal(rows, tiles.rows):
            tiles.beginResetModel()
            tiles.dataset, tiles.rows = dataset, rows
            tiles.endResetModel()
        self.viewport().update()

    def mark(self, row: int | None) -> None:
        self._is_marking = True
        places = np.flatnonzero(self.tiles.rows == row)
        self.setCurrentIndex(self.tiles.index(int(places[0])) if len(places) else _ROOT)
        self._is_marking = False

    def _choose(self) -> None:
        if not self._is_marking and (chosen := self.selectedIndexes()):
            self.chosen.emit(int(self.tiles.rows[chosen[0].row()]))
