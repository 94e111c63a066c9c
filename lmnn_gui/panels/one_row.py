"""Shows one row: its margin to scale, and its nearest neighbours before and after."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon, QImage, QPainter, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QHeaderView, QLabel, QSizePolicy, QToolButton, QVBoxLayout

from lmnn_core.analysis.margin import Neighbours
from lmnn_core.analysis.outcome_view import outcome_view
from lmnn_core.analysis.row_display import id_column, name_of_row, row_content, thumbnail
from lmnn_core.data.dataset import Dataset
from lmnn_core.utils import wording
from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING
from lmnn_gui.plots.margin_plot import MarginPlot
from lmnn_gui.plots.painting import SMALL, marker_icon
from lmnn_gui.state import descriptions
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.plot_style import Marker
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.buttons import flat_button
from lmnn_gui.widgets.panel import Lines, Panel
from lmnn_gui.widgets.row_table import THUMBNAIL, thumbnail_icon
from lmnn_gui.widgets.table import Column, TableView

_THUMBNAIL = 32
_ROOM_FOR_DISTANCES = 17  # in heights of a line
_ONE_LINE = 22  # letters of the heading
_ENDS = ("Before", "After")


class OneRowPanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "One row", "The selected row's margin and neighbours.")
        self._markers: list[Marker] = []
        self.picture = QLabel()
        self.name = Lines(1, theme.font(bold=True), muted=False)
        self.standing = Lines(2, theme.font(SMALL))
        self.standing.setContentsMargins(PADDING, 0, PADDING, 0)
        self.place = theme.plain_label(muted=True)
        self.place.setFont(self.standing.font())
        self.steps = [self._step_button(-1, "Previous"), self._step_button(1, "Next")]
        self.close_button = flat_button(
            "✕", "Select no rows, and close this.", scene.selection.clear, name="Close"
        )
        self.margin = MarginPlot(scene.selection)
        self.margin.describe_row = partial(descriptions.describe_row, scene)
        self.lists = [TableView(f"Nearest neighbours {end.lower()}", sortable=False) for end in _ENDS]

        heading = QHBoxLayout()
        heading.setContentsMargins(PADDING, 4, 2, 0)
        heading.setSpacing(4)
        heading.addWidget(self.picture)
        heading.addWidget(self.name, 1)
        heading.addWidget(self.place)
        for button in (*self.steps, self.close_button):
            heading.addWidget(button)
        lists = QHBoxLayout()
        lists.setSpacing(4)
        for table in self.lists:
            table.activated.connect(partial(self._visit, table))
            table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            table.horizontalHeader().setStretchLastSection(False)
            table.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            table.setTextElideMode(Qt.TextElideMode.ElideRight)
            table.setFont(self.standing.font())
            lists.addWidget(table)
        first, second = (table.verticalScrollBar() for table in self.lists)
        first.valueChanged.connect(second.setValue)
        second.valueChanged.connect(first.setValue)
        self.lists[0].setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(heading)
        layout.addWidget(self.standing)
        layout.addWidget(self.margin, 3)
        layout.addLayout(lists, 2)
        self.follow(self._show_row, Part.STUDY | Part.MISTAKES)
        self.follow(self._show_margin, Part.STUDY | Part.FRAME | Part.WAITING)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_lists()

    def _fit_lists(self) -> None:
        is_wordy = self.scene.data is not None and self.scene.data.dataset.encoders is not None
        room = _ROOM_FOR_DISTANCES * self.fontMetrics().height() * (2 if is_wordy else 1)
        for table in self.lists:
            table.setColumnHidden(1, self.width() < room)

    def _step_button(self, step: int, name: str) -> QToolButton:
        tip, act = f"Show the {name.lower()} of the selected rows.", partial(self.scene.selection.step, step)
        button = flat_button("", tip, act, name=f"{name} selected row")
        button.setArrowType(Qt.ArrowType.LeftArrow if step < 0 else Qt.ArrowType.RightArrow)
        return button

    def _show_row(self) -> None:
        study, selection = self.scene.study, self.scene.selection
        for button in self.steps:
            button.setVisible(len(selection.rows) > 1)
        self.picture.setVisible(study is not None and _is_pictured(study.data.dataset))
        if study is None:
            self.name.set_text("One row")
            self.standing.set_text("")
            self.place.clear()
            for table in self.lists:
                table.set_columns([])
            return
        dataset, view = study.data.dataset, outcome_view(study.data.dataset)
        self._markers = self.scene.style.class_markers(dataset)
        name, standing, *notes = descriptions.describe_row(self.scene, study.row).split("\n")
        if dataset.thumbnails or len(name) > 2 * _ONE_LINE:  # the class would be cut off
            name = name_of_row(dataset, study.row)
            standing = f"{view.words.noun.capitalize()} {view.of_row(study.row)}. {standing}"
        self.name.set_text(name)
        self.name.set_count(1 if len(name) <= _ONE_LINE and len(selection.rows) < 2 else 2)
        place = ""
        if len(selection.rows) > 1:
            place = f"{np.searchsorted(selection.rows, study.row) + 1:,} of {len(selection.rows):,}"
        self.place.setText(place)
        self.standing.set_text(f"{standing}. {' · '.join(notes)}")
        self.standing.set_count(
            4 if row_content(dataset, study.row).sentence else 3 if dataset.thumbnails else 2
        )
        if _is_pictured(dataset):
            side = 2 * _THUMBNAIL if dataset.thumbnails else _THUMBNAIL
            self.picture.setPixmap(_icon(dataset, self._markers, study.row).pixmap(side))
        for table, end, neighbours in zip(self.lists, _ENDS, (study.before, study.after), strict=True):
            self._list(table, end, dataset, neighbours)

    def _list(self, table: TableView, end: str, dataset: Dataset, neighbours: Neighbours | None) -> None:
        if neighbours is None:
            table.set_columns([])
            return
        size = THUMBNAIL if dataset.thumbnails else 14 if dataset.image_layout is None else _THUMBNAIL - 10
        table.setIconSize(QSize(size, size))
        lines = 3 if dataset.encoders and not dataset.thumbnails else 1
        table.setWordWrap(lines > 1)
        table.verticalHeader().setDefaultSectionSize(max(size + 2, lines * table.fontMetrics().height() + 6))
        explanation = f"The nearest training rows {end.lower()} learning. Double-click one to go to it."
        table.set_columns(
            [
                Column(
                    f"Nearest {end.lower()}",
                    neighbours.rows,
                    partial(_caption, dataset),
                    explanation,
                    icon=partial(_icon, dataset, self._markers),
                    describe=partial(descriptions.describe_row, self.scene),
                    is_text=True,
                ),
                Column(
                    "Dist.",
                    neighbours.distances,
                    wording.compact if self.scene.fitted is None else _distance_text,
                    "The distance, in the units of the margin plot.",
                ),
            ]
        )
        table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._fit_lists()

    def _show_margin(self) -> None:
        scene, study = self.scene, self.scene.study
        if study is not None and study.margin is not None:
            self.margin.show_study(study, scene.frame, self._markers)
            self.margin.set_message("")
            return
        is_chosen = scene.selection.current is not None
        self.margin.set_message(
            scene.placeholder(Part.STUDY, "its margin")
            if is_chosen
            else "Click a point to see its neighbours."
        )
        self.margin.set_heading("")

    def _visit(self, table: TableView) -> None:
        self.scene.selection.select([table.records.columns[0].values[table.currentIndex().row()]])


def _caption(dataset: Dataset, row: int) -> str:
    """Caption a neighbour by its own text where it has any, since its marker tells the class."""
    own, name = name_of_row(dataset, row), outcome_view(dataset).of_row(row)
    if content := row_content(dataset, row):
        return " ".join(content.sentence[:200].split()) or name
    notes = (texts[row] for column, texts in dataset.notes.items() if column != id_column(dataset))
    text = next(filter(None, notes), name)
    return f"{own} {text}" if text[:1].isalpha() else f"{own}: {text}"


def _is_pictured(dataset: Dataset) -> bool:
    return bool(dataset.thumbnails) or dataset.image_layout is not None


def _distance_text(distance: float) -> str:
    return f"{distance:.2f}" if distance < 10 else wording.compact(distance)


def _icon(dataset: Dataset, markers: list[Marker], row: int) -> QIcon:
    marker = markers[outcome_view(dataset).codes[row]]
    if small := row_content(dataset, row).thumbnail:
        return thumbnail_icon(small, marker.colour)
    if dataset.image_layout is None:
        return marker_icon(marker)
    greys = thumbnail(dataset, row)
    height, width = greys.shape
    image = QImage(greys.data, width, height, width, QImage.Format.Format_Grayscale8)
    pixmap = QPixmap.fromImage(
        image.scaled(2 * _THUMBNAIL, 2 * _THUMBNAIL, Qt.AspectRatioMode.KeepAspectRatio)
    )
    with QPainter(pixmap) as painter:
        painter.setPen(QPen(QColor(marker.colour), 8))
        painter.drawRect(pixmap.rect())
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
