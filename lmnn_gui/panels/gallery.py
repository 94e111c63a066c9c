"""Shows the pictures or sentences of the selected rows as tiles, and finds rows like a new one."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import QAbstractListModel, QMimeData, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from lmnn_core.analysis.row_display import row_content
from lmnn_core.data.dataset import Dataset
from lmnn_core.encoders.encoder import PICTURE_SUFFIXES
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.wording import counted, quoted
from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING
from lmnn_gui.plots.painting import marker_icon
from lmnn_gui.state import descriptions
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.plot_style import Marker
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import column_of, narrowable
from lmnn_gui.widgets.buttons import button
from lmnn_gui.widgets.panel import Panel
from lmnn_gui.widgets.row_table import THUMBNAIL, pixmap_of, thumbnail_icon
from lmnn_gui.widgets.table import ROOT, Index

_PICTURE, _GAP = QSize(120, 90), 4
_SENTENCE_WIDTH, _SENTENCE_LINES = 14, 3  # in heights of a line


class GalleryPanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(
            scene, "Gallery", "The selected rows' pictures or sentences, and rows like a new one."
        )
        self._search, self._searched = scene.search, (scene.data, scene.result)
        self.asked, self.summary = QLabel(), theme.plain_label(wrap=True)
        narrowable(self.summary)
        self.sentence = QLineEdit(placeholderText="Find rows like this sentence", clearButtonEnabled=True)
        self.sentence.setAccessibleName("Find rows like this sentence")
        self.sentence.setToolTip(theme.tooltip("Type a sentence and press Enter."))
        self.picture = button(
            "Find rows like a picture…", "Choose a picture, or drop one on the window.", self._choose_picture
        )
        self.download = button("Download", "Fetch the encoder, and then search.")
        self.all = button("Show all", "Select no rows, and show every one.", self._show_all)
        self.tiles = Tiles(scene)

        head = QHBoxLayout()
        head.setContentsMargins(PADDING, 3, PADDING, 3)
        head.setSpacing(6)
        for widget in (self.asked, self.summary, self.download, self.all, self.sentence, self.picture):
            head.addWidget(widget, widget in (self.summary, self.sentence))
        column = column_of(self.tiles, spacing=0)
        column.insertLayout(0, head)
        self.setLayout(column)

        self.sentence.returnPressed.connect(lambda: self.find_like(self.sentence.text().strip()))
        self.sentence.textChanged.connect(lambda text: None if text else self._search.clear())
        self.download.clicked.connect(lambda: self.find_like(self._search.query, may_download=True))
        self.tiles.chosen.connect(self._choose)
        self._search.found.connect(self._select_found)
        self._search.changed.connect(self._show)
        scene.changed.connect(self._drop_outdated)
        self.follow(self._show, Part.RESULT | Part.SELECTION | Part.STYLE)

    @property
    def is_offered(self) -> bool:
        return self._dataset is not None

    @property
    def _dataset(self) -> Dataset | None:
        data = self.scene.data
        return data.dataset if data and data.dataset.encoders else None

    def find_like(self, query: str | Path | None, *, may_download: bool = False) -> None:
        if query and (dataset := self._dataset):
            self._searched = self.scene.data, self.scene.result
            self._search.start(dataset, self.scene.result, query, may_download)
            self.scene.set_tab(self.accessibleName())

    def take(self, content: QMimeData) -> bool:
        """Searches for one dropped picture, if the rows are pictures."""
        paths = [Path(url.toLocalFile()) for url in content.urls() if url.isLocalFile()]
        is_picture = len(paths) == 1 and paths[0].suffix.lower() in PICTURE_SUFFIXES
        if is_taken := bool(is_picture and self._dataset and self._dataset.thumbnails):
            self.find_like(paths[0])
        return is_taken

    def _choose_picture(self) -> None:
        kinds = f"Pictures ({' '.join(f'*{suffix}' for suffix in PICTURE_SUFFIXES)});;All files (*)"
        if path := QFileDialog.getOpenFileName(self, "Find rows like a picture", "", kinds)[0]:
            self.find_like(Path(path))

    def _select_found(self) -> None:
        if similar := self._search.similar:
            self.scene.selection.select(similar.rows, int(similar.rows[0]))

    def _drop_outdated(self, parts: Part) -> None:
        """What was found belongs to one metric, and gives way to another selection."""
        scene, similar = self.scene, self._search.similar
        data, run = self._searched
        is_same = scene.data is data and (scene.result and scene.result.metric) is (run and run.metric)
        is_left = similar and Part.SELECTION in parts and set(similar.rows) != set(scene.selection.rows)
        if is_left or not is_same:
            self._searched = None, None
            self._search.clear()

    def _show_all(self) -> None:
        self._search.clear()
        self.scene.selection.clear()

    def _choose(self, row: int) -> None:
        selection = self.scene.selection
        selection.select(selection.rows if len(selection.rows) > 1 else [row], row)

    def _show(self) -> None:
        dataset, search, selection = self._dataset, self._search, self.scene.selection
        kinds = {encoder.kind for encoder in (dataset.encoders or {}).values()} if dataset else set()
        similar, is_selection = search.similar, len(selection.rows) > 1
        self.sentence.setVisible("text" in kinds)
        self.picture.setVisible("image" in kinds)
        self.download.setVisible(search.needs_download)
        self.all.setVisible(is_selection)
        self.asked.setVisible(bool(similar and similar.thumbnail))
        self.asked.setPixmap(thumbnail_icon(similar.thumbnail if similar else "").pixmap(THUMBNAIL))
        if dataset is None:
            self.tiles.show_rows(None, selection.rows[:0])
            self.summary.setText("The rows have no pictures or sentences.")
            return
        if similar:
            self.tiles.show_rows(dataset, similar.rows, similar.distances)
            text = "Nearest by the encoder alone. Press Fit for the learned metric."
            if similar.predicted is not None:
                text = f"Taken for {quoted(similar.predicted)}. The nearest rows:"
        else:
            rows = selection.rows if is_selection else np.argsort(dataset.labels, kind="stable")
            self.tiles.show_rows(dataset, rows)
            text = counted(len(rows), "selected row" if is_selection else "row")
            text = text if search.query is None else search.problem or "Searching…"
        self.summary.setText(text)
        self.tiles.mark(selection.current)


class _Model(QAbstractListModel):
    def __init__(self, scene: Scene, parent: QListView) -> None:
        super().__init__(parent)
        self._scene = scene
        self.dataset: Dataset | None = None
        self.rows: Ints = np.empty(0, np.int64)
        self.distances: Floats | None = None
        self.markers: Sequence[Marker] = ()

    def rowCount(self, parent: Index = ROOT) -> int:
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
        content, label = row_content(dataset, row), dataset.labels[row]
        is_current = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.fillRect(option.rect, QColor(shades.selected if is_current else shades.window))
        inside = option.rect.adjusted(_GAP, _GAP, -_GAP, -_GAP)
        body, foot = inside.adjusted(0, 0, 0, -line - _GAP), inside.adjusted(0, inside.height() - line, 0, 0)
        painter.setPen(QColor(shades.text))
        if not (pixmap := pixmap_of(content.thumbnail)).isNull():
            place = QRect(
                body.topLeft(), pixmap.size().scaled(body.size(), Qt.AspectRatioMode.KeepAspectRatio)
            )
            place.moveCenter(body.center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawPixmap(place, pixmap)
        else:
            room = round((body.height() // line - 0.5) * body.width())  # a wrapped line is seldom full
            text = metrics.elidedText(
                " ".join(content.sentence[:500].split()), Qt.TextElideMode.ElideRight, room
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
        tiles.markers = self._scene.style.class_markers(dataset) if dataset else ()
        tiles.distances = distances
        if dataset is not tiles.dataset or not np.array_equal(rows, tiles.rows):
            tiles.beginResetModel()
            tiles.dataset, tiles.rows = dataset, rows
            tiles.endResetModel()
        self.viewport().update()

    def mark(self, row: int | None) -> None:
        self._is_marking = True
        places = np.flatnonzero(self.tiles.rows == row)
        self.setCurrentIndex(self.tiles.index(int(places[0])) if len(places) else ROOT)
        self._is_marking = False

    def _choose(self) -> None:
        if not self._is_marking and (chosen := self.selectedIndexes()):
            self.chosen.emit(int(self.tiles.rows[chosen[0].row()]))
