"""Shows one row, known or new: what it is taken for, why, which rows it resembles, and its margin."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon, QImage, QPainter, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QHeaderView, QLabel, QSizePolicy, QToolButton, QVBoxLayout

from lmnn_core.analysis.margin import ChosenRow, Neighbours
from lmnn_core.analysis.outcome_view import outcome_view
from lmnn_core.analysis.row_answer import RowAnswer
from lmnn_core.analysis.row_display import id_column, name_among, name_of_row, row_content, thumbnail
from lmnn_core.data.dataset import Dataset
from lmnn_core.utils import wording
from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING
from lmnn_gui.plots.margin_plot import MarginPlot
from lmnn_gui.plots.painting import SMALL, marker_icon
from lmnn_gui.plots.reason_bars import ReasonBars, ReasonLine
from lmnn_gui.state import descriptions, row_words
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.plot_style import Marker
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.buttons import button, flat_button
from lmnn_gui.widgets.panel import Lines, Panel
from lmnn_gui.widgets.row_table import THUMBNAIL, thumbnail_icon
from lmnn_gui.widgets.table import Column, TableView

_THUMBNAIL = 32
_ROOM_FOR_LIST = 14  # in heights of a line
_ONE_LINE = 28  # letters of the heading
_UNSEEN = "By a model that didn't see this row."
_REASONS = (
    "What each column adds to the prediction, against the same column of other known rows (Shapley values). "
    "They tell what the model heeds, not what causes the outcome. 'Usually' is the middle half of the known "
    "rows. Click a column to see its values."
)
_LISTS = {
    "By plain distance": "The nearest training rows before learning.",
    "Resembles": "The nearest training rows, for the model that judged this one.",
}


class OneRowPanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "One row", "The selected row's prediction, reasons, neighbours and margin.")
        self._markers: list[Marker] = []
        self.picture = QLabel()
        self.name = Lines(1, theme.font(), muted=False)
        self.notes, self.sureness = Lines(1, theme.font(SMALL)), Lines(2, theme.font(SMALL))
        self.finding = Lines(1, theme.font(bold=True), muted=False)
        self.place = theme.plain_label(muted=True)
        self.place.setFont(self.notes.font())
        self.steps = [self._step_button(-1, "Previous"), self._step_button(1, "Next")]
        self.close_button = flat_button(
            "✕", "Select no rows, and close this.", scene.selection.clear, name="Close"
        )
        self.explain = button("Explain", "Fit a model without this row, and ask it.", scene.explain_row)
        self.reasons = ReasonBars("One row's reasons", _REASONS)
        self.reasons.set_choosable()
        self.reasons.chosen.connect(self._show_column)
        self.margin = MarginPlot(scene.selection)
        self.margin.describe_row = partial(descriptions.describe_row, scene)
        self.lists = [TableView(f"Nearest neighbours {end}", sortable=False) for end in ("before", "after")]

        heading = QHBoxLayout()
        heading.setContentsMargins(PADDING, 2, 2, 0)
        heading.setSpacing(4)
        heading.addWidget(self.picture)
        heading.addWidget(self.name, 1)
        for widget in (self.place, *self.steps, self.close_button):
            heading.addWidget(widget)
        lists = QHBoxLayout()
        lists.setSpacing(4)
        for table in self.lists:
            table.activated.connect(partial(self._visit, table))
            table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            table.horizontalHeader().setStretchLastSection(False)
            table.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            table.setFont(self.notes.font())
            lists.addWidget(table)
        first, second = (table.verticalScrollBar() for table in self.lists)
        first.valueChanged.connect(second.setValue)
        second.valueChanged.connect(first.setValue)
        self.lists[0].setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(heading)
        for lines in (self.notes, self.finding, self.sureness):
            lines.setContentsMargins(PADDING, 0, PADDING, 0)
            layout.addWidget(lines)
        layout.addWidget(self.explain, 0, Qt.AlignmentFlag.AlignHCenter)
        layout.addWidget(self.reasons, 9)
        layout.addLayout(lists, 4)
        layout.addWidget(self.margin, 9)
        self.follow(self._show_heading, Part.STUDY)
        self.follow(self._show_answer, Part.STUDY | Part.ANSWER | Part.NEW_PREDICTIONS | Part.WAITING)
        self.follow(self._show_lists, Part.STUDY | Part.ANSWER)
        self.follow(self._show_margin, Part.STUDY | Part.FRAME | Part.WAITING)

    @property
    def _answer(self) -> RowAnswer | None:
        """Return the answer, if it is of the row on show."""
        study, answer = self.scene.study, self.scene.answer
        return answer if study and answer and answer.row == study.row else None

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_lists()

    def _fit_lists(self) -> None:
        """Show the two lists side by side where there is room, or where no reasons take it."""
        study = self.scene.study
        is_wide = self.width() >= 2 * _ROOM_FOR_LIST * self.fontMetrics().height()
        has_after = study is not None and study.after is not None
        has_both = has_after and (is_wide or self.reasons.isHidden())
        self.lists[0].setVisible(has_both or not has_after)
        self.lists[1].setVisible(has_after)
        for table in self.lists:
            for column in (1, 2):
                table.setColumnHidden(column, has_both and not is_wide)

    def _step_button(self, step: int, name: str) -> QToolButton:
        tip, act = f"Show the {name.lower()} of the selected rows.", partial(self.scene.selection.step, step)
        button = flat_button("", tip, act, name=f"{name} selected row")
        button.setArrowType(Qt.ArrowType.LeftArrow if step < 0 else Qt.ArrowType.RightArrow)
        return button

    def _show_heading(self) -> None:
        study, selected = self.scene.study, self.scene.selection.with_chosen
        for each in self.steps:
            each.setVisible(len(selected) > 1)
        if study is None:
            self.name.set_text("One row")
            self.notes.set_text("")
            for label in (self.picture, self.place):
                label.clear()
            for widget in (self.picture, self.notes, self.place):
                widget.hide()
            return
        dataset, row = study.data.dataset, study.row
        rows, view = dataset.unlabelled if row.is_new else None, outcome_view(dataset)
        own = "to be predicted" if row.is_new else f"{view.words.noun} {view.of_row(row.place)}"
        name = f"Row {name_among(dataset, rows or dataset, row.place)}, {own}"
        self.name.set_text(name)
        self.name.set_count(1 if len(name) <= _ONE_LINE and len(selected) < 2 else 2)
        self.place.setText(f"{np.searchsorted(selected, row.place) + 1:,} of {len(selected):,}")
        self.place.setVisible(len(selected) > 1)
        content, notes = (
            row_content(dataset, row.place, rows),
            descriptions.notes_of(dataset, row.place, rows),
        )
        self.notes.set_text(" · ".join(notes))
        self.notes.set_count(3 if content.sentence else 1)
        self.notes.setVisible(bool(notes))
        self._markers = self.scene.style.class_markers(dataset)
        icon = thumbnail_icon(content.thumbnail) if row.is_new else _icon(dataset, self._markers, row.place)
        self.picture.setPixmap(icon.pixmap(2 * _THUMBNAIL if dataset.thumbnails else _THUMBNAIL))
        self.picture.setVisible(_is_pictured(dataset) and not icon.isNull())

    def _show_answer(self) -> None:
        scene, answer, view, study = self.scene, self._answer, self.scene.outcome, self.scene.study
        features = scene.data.dataset.features if scene.data else ()
        is_one_column = bool(features) and features[0].column == features[-1].column
        is_waiting = bool(scene.result and scene.selection.chosen) and not (
            scene.answer or Part.ANSWER in scene.analyses.status
        )
        self.explain.setVisible(is_waiting)
        self.reasons.setVisible(scene.result is not None and not (is_one_column or is_waiting))
        self.finding.set_text(row_words.finding(answer.prediction, answer.expected, view) if answer else "")
        needed = self.finding.fontMetrics().horizontalAdvance(self.finding.text)
        self.finding.set_count(min(1 + needed // max(self.width() - 2 * PADDING, 1), 3))
        self.finding.setVisible(scene.result is not None and not is_waiting)
        self._fit_lists()
        if answer is None:
            state = scene.placeholder(Part.ANSWER, "what it is taken for, and why")
            slow = "To explain this row takes further fits, which may be slow."
            self.sureness.set_text(slow if is_waiting else state if self.reasons.isHidden() else "")
            self.reasons.set_message(state if study and scene.selection.chosen else "Choose a row.")
            return
        # A set or an interval promises nothing for an unfamiliar row.
        sureness = self._unfamiliarity(answer.row) or row_words.sureness(answer, view)
        self.sureness.set_text(sureness if answer.row.is_new else f"{sureness} {_UNSEEN}")
        self.sureness.set_count(2 if len(self.sureness.text) <= 3 * _ONE_LINE else 3)
        self.reasons.set_message("" if answer.reasons else "No column moves this prediction.")
        if answer.reasons:
            self.reasons.set_heading(*row_words.reasons_heading(answer, view))
            self.reasons.set_lines(self._lines(answer))

    def _unfamiliarity(self, row: ChosenRow) -> str:
        predicted = self.scene.new_predictions
        text = descriptions.unfamiliarity(predicted, row.place) if predicted and row.is_new else ""
        return text and f"{text}, so it {self.scene.outcome.words.risk}."

    def _lines(self, answer: RowAnswer) -> list[ReasonLine]:
        written = partial(row_words.contribution_text, view=self.scene.outcome)
        lines = [
            ReasonLine(each.column, each.values, each.contribution, written(each.contribution))
            for each in answer.reasons
        ]
        if answer.rest is not None:
            lines.append(ReasonLine("All other columns", "", answer.rest, written(answer.rest)))
        return lines

    def _show_column(self, place: int) -> None:
        if self._answer and place < len(self._answer.reasons):
            self.scene.choose_column(self._answer.reasons[place].column)

    def _show_lists(self) -> None:
        study, answer = self.scene.study, self._answer
        both = (study.before, answer.nearest if answer else study.after) if study else (None, None)
        for table, title, neighbours in zip(self.lists, _LISTS, both, strict=True):
            if study and neighbours:
                self._list(table, title, study.data.dataset, neighbours)
            else:
                table.set_columns([])
        self._fit_lists()

    def _list(self, table: TableView, title: str, dataset: Dataset, neighbours: Neighbours) -> None:
        size = THUMBNAIL if dataset.thumbnails else 14 if dataset.image_layout is None else _THUMBNAIL - 10
        table.setIconSize(QSize(size, size))
        lines, view = 3 if dataset.encoders and not dataset.thumbnails else 1, outcome_view(dataset)
        table.setWordWrap(lines > 1)
        table.setTextElideMode(Qt.TextElideMode.ElideRight if lines > 1 else Qt.TextElideMode.ElideMiddle)
        table.verticalHeader().setDefaultSectionSize(max(size + 2, lines * table.fontMetrics().height() + 3))
        table.set_columns(
            [
                Column(
                    title,
                    neighbours.rows,
                    partial(_caption, dataset),
                    f"{_LISTS[title]} Double-click one to go to it.",
                    icon=partial(_icon, dataset, self._markers),
                    describe=partial(descriptions.describe_row, self.scene),
                    is_text=True,
                ),
                Column(
                    view.words.noun.capitalize(),
                    neighbours.rows,
                    view.of_row,
                    view.title,
                    is_text=True,
                    longest=view.words.noun + "...",
                ),
                Column(
                    "Dist.",
                    neighbours.distances,
                    wording.compact if self.scene.fitted is None else _distance_text,
                    "The distance, in the units of the margin plot.",
                ),
            ]
        )
        table.setColumnWidth(1, min(table.columnWidth(1), 7 * table.fontMetrics().height()))
        table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def _show_margin(self) -> None:
        scene, study = self.scene, self.scene.study
        if study is not None and study.margin is not None:
            self.margin.show_study(study, scene.frame, self._markers)
            self.margin.set_message("")
            return
        is_chosen = scene.selection.chosen is not None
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
    return ": ".join(filter(None, [f"Row {own}", next(filter(None, notes), "")]))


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
