"""The pictures or sentences of the selected rows, and of the rows most like a new one."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QLabel, QLineEdit

from lmnn_core.data.dataset import Dataset
from lmnn_core.encoders.encoder import PICTURE_SUFFIXES
from lmnn_core.utils.wording import counted, quoted
from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.actions import button
from lmnn_gui.widgets.basic import column_of, narrowable
from lmnn_gui.widgets.panel import Panel
from lmnn_gui.widgets.things import THUMBNAIL, thumbnail_icon
from lmnn_gui.widgets.tiles import Tiles


class GalleryPanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(
            scene, "Gallery", "The selected rows' pictures or sentences, and rows like a new one."
        )
        self._finding, self._searched = scene.finding, (scene.data, scene.result)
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
        self.sentence.textChanged.connect(lambda text: None if text else self._finding.clear())
        self.download.clicked.connect(lambda: self.find_like(self._finding.query, may_download=True))
        self.tiles.chosen.connect(self._choose)
        self._finding.found.connect(self._select_found)
        self._finding.changed.connect(self._show)
        scene.changed.connect(self._drop_outdated)
        self.follow(self._show, Part.RESULT | Part.SELECTION | Part.LOOK)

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
            self._finding.start(dataset, self.scene.result, query, may_download)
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
        if alike := self._finding.alike:
            self.scene.selection.select(alike.rows, int(alike.rows[0]))

    def _drop_outdated(self, parts: Part) -> None:
        """What was found belongs to one metric, and gives way to another selection."""
        scene, alike = self.scene, self._finding.alike
        data, run = self._searched
        is_same = scene.data is data and (scene.result and scene.result.metric) is (run and run.metric)
        is_left = alike and Part.SELECTION in parts and set(alike.rows) != set(scene.selection.rows)
        if is_left or not is_same:
            self._searched = None, None
            self._finding.clear()

    def _show_all(self) -> None:
        self._finding.clear()
        self.scene.selection.clear()

    def _choose(self, row: int) -> None:
        selection = self.scene.selection
        selection.select(selection.rows if len(selection.rows) > 1 else [row], row)

    def _show(self) -> None:
        dataset, finding, selection = self._dataset, self._finding, self.scene.selection
        kinds = {encoder.kind for encoder in (dataset.encoders or {}).values()} if dataset else set()
        alike, is_selection = finding.alike, len(selection.rows) > 1
        self.sentence.setVisible("text" in kinds)
        self.picture.setVisible("image" in kinds)
        self.download.setVisible(finding.needs_download)
        self.all.setVisible(is_selection)
        self.asked.setVisible(bool(alike and alike.thumbnail))
        self.asked.setPixmap(thumbnail_icon(alike.thumbnail if alike else "").pixmap(THUMBNAIL))
        if dataset is None:
            self.tiles.show_rows(None, selection.rows[:0])
            self.summary.setText("The rows have no pictures or sentences.")
            return
        if alike:
            self.tiles.show_rows(dataset, alike.rows, alike.distances)
            text = "Nearest by the encoder alone. Press Fit for the learned metric."
            if alike.predicted is not None:
                text = f"Taken for {quoted(dataset.class_names[alike.predicted])}. The nearest rows:"
        else:
            rows = selection.rows if is_selection else np.argsort(dataset.labels, kind="stable")
            self.tiles.show_rows(dataset, rows)
            text = counted(len(rows), "selected row" if is_selection else "row")
            text = text if finding.query is None else finding.problem or "Searching…"
        self.summary.setText(text)
        self.tiles.mark(selection.current)
