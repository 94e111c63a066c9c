"""Lists every row in a table, in step with the plots."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QLineEdit

from lmnn_core.analysis.confusion import predictions_by_row
from lmnn_core.analysis.row_display import id_column, name_of_row
from lmnn_core.analysis.row_values import find_rows
from lmnn_core.data.rows import row_name
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.wording import counted
from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.panel import Panel, footnote, lay_out_page
from lmnn_gui.widgets.row_table import (
    MOST_FEATURES,
    RowTable,
    feature_columns,
    outcome_column,
    own_outcome_column,
    set_row_columns,
)
from lmnn_gui.widgets.table import Column

LOSS_COLUMN = 2
_TYPING_PAUSE_MS = 150
_HINT = "Training rows with the most loss after the fit are the likeliest to have a wrong {}."
_MAPPED_HINT = "Much loss after the fit hints at a wrong {}, but a map can bend to one and hide it."


class RowsPanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(
            scene, "Rows", "Every row. Those with the most remaining loss are the likeliest mistakes."
        )
        self.search = QLineEdit(
            placeholderText="Find a row by its id, number or text", clearButtonEnabled=True
        )
        self.search.setAccessibleName("Find rows")
        self.search.setToolTip(
            theme.tooltip("List only rows with this number, or with this in any of their text.")
        )
        self.only_selected = QCheckBox("Selected only")
        self.only_selected.setToolTip(theme.tooltip("List only the rows that are selected in the plots."))
        self.count = theme.plain_label(muted=True)
        self._hint = footnote()
        self.table = RowTable("Rows")
        self.table.sortByColumn(LOSS_COLUMN, Qt.SortOrder.DescendingOrder)
        self._found = np.empty(0, bool)
        typing = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        typing.timeout.connect(self._find)
        self.search.textChanged.connect(lambda: typing.start())
        self.only_selected.toggled.connect(self._filter)
        self.table.chosen.connect(scene.selection.select)

        controls = QHBoxLayout()
        controls.setContentsMargins(PADDING, 4, PADDING, 4)
        controls.setSpacing(PADDING)
        controls.addWidget(self.search, 1)
        controls.addWidget(self.only_selected)
        controls.addWidget(self.count)
        lay_out_page(self, controls, self.table, self._hint)
        self.follow(self._fill, Part.RESULT | Part.MISTAKES | Part.TIMELINE)
        self.follow(self._show_selection, Part.SELECTION | Part.RESULT | Part.MISTAKES | Part.TIMELINE)

    def _fill(self) -> None:
        result = self.scene.result
        hint = _MAPPED_HINT if result and result.metric.components is None else _HINT
        self._hint.setText(hint.format(self.scene.outcome.words.label))
        self._hint.setVisible(result is not None)
        if (data := self.scene.data) is not None:
            set_row_columns(self.table, [*self._result_columns(data), *_data_columns(data)], data.dataset)
            self._find()
        else:
            self.table.set_columns([])
            self.search.clear()
            self.only_selected.setChecked(False)

    def _result_columns(self, data: PreparedData) -> list[Column]:
        dataset, timeline, run = data.dataset, self.scene.timeline, self.scene.result
        words = self.scene.outcome.words
        class_column = partial(outcome_column, dataset, self.scene.style)
        nothing = np.full(len(dataset.labels), np.nan)

        def of_training(values: Floats | Ints | None) -> Floats:
            spread = nothing.copy()
            if values is not None:
                spread[data.train] = values
            return spread

        part = np.zeros(len(nothing), np.int64)
        part[data.train], part[data.test] = 1, 2
        loss, impostors = (timeline.row_loss, timeline.row_impostors) if timeline else ([None] * 2,) * 2
        taken = predictions_by_row(run) if run and run.held_out else (nothing, nothing)
        whole = "{:,.0f}".format
        return [
            Column(
                "Row",
                np.arange(len(nothing)),
                partial(name_of_row, dataset),
                "Its number in the file, and its id.",
            ),
            own_outcome_column(dataset, self.scene.style, np.arange(len(nothing))),
            Column(
                "Loss after",
                of_training(loss[1]),
                _loss_text,
                "The remaining loss: this training row's own pull and push under the learned metric.",
            ),
            Column(
                "Loss before",
                of_training(loss[0]),
                _loss_text,
                "Its own pull and push under the Euclidean metric.",
            ),
            class_column(
                f"{words.guess} after",
                taken[1],
                f"The {words.noun} that the learned metric gives it, without its own vote.",
            ),
            class_column(
                f"{words.guess} before",
                taken[0],
                f"The {words.noun} that plain distance gives it, without its own vote.",
            ),
            Column("Part", part, ("left out", "training", "test").__getitem__, is_text=True),
            Column(
                "Impostors after",
                of_training(impostors[1]),
                whole,
                f"Rows of another {words.kind} left in its margin.",
            ),
            Column(
                "Impostors before",
                of_training(impostors[0]),
                whole,
                f"Rows of another {words.kind} in its margin at first.",
            ),
        ]

    def _find(self) -> None:
        if (data := self.scene.data) is not None:
            query = self.search.text().strip()
            self._found = find_rows(data.dataset, query) if query else np.ones(len(data.dataset.labels), bool)
            self._filter()

    def _filter(self) -> None:
        if self.scene.data is None:
            return
        shown = self._found
        if self.only_selected.isChecked():
            shown = shown & np.isin(np.arange(len(shown)), self.scene.selection.rows)
        self.table.records.show_only(shown)
        self._show_count()

    def _show_count(self) -> None:
        listed, selected = len(self.table.records.rows), len(self.scene.selection.rows)
        text = counted(listed, "row")
        if selected:
            text += f", {selected:,} selected"
        if self.scene.data is not None and len(self.scene.data.dataset.features) > MOST_FEATURES:
            text += f", first {MOST_FEATURES:,} features"
        self.count.setText(text)

    def _show_selection(self) -> None:
        selection = self.scene.selection
        if self.only_selected.isChecked() and not self.table.is_choosing:
            self._filter()
        self.table.show_selection(selection.rows, selection.current)
        self._show_count()


def _data_columns(data: PreparedData) -> list[Column]:
    dataset = data.dataset
    ids, others = id_column(dataset), {**dataset.notes, **(dataset.asides or {})}
    columns = [Column("In the file", dataset.row_keys, row_name)] if ids is not None else []
    columns += [Column(name, texts) for name, texts in others.items() if name != ids]
    return columns + feature_columns(dataset, dataset.values)


def _loss_text(loss: float) -> str:
    return f"{loss:,.2f}"
