"""Shows what sets the two plots apart: the rows whose predictions differ, and the two matrices."""

from functools import partial

import numpy as np

from lmnn_core.analysis.outcome_view import outcome_view
from lmnn_core.analysis.row_display import name_of_row
from lmnn_core.analysis.two_runs import Contrast, Difference
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.wording import counted
from lmnn_gui.plots.heat_map import HeatMap, signed_matrix
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import tight_grid
from lmnn_gui.widgets.buttons import button
from lmnn_gui.widgets.panel import Panel, footnote, summary_label, toolbar_row
from lmnn_gui.widgets.row_table import RowTable
from lmnn_gui.widgets.table import Column

_OUTCOMES = np.array(["now wrong", "still wrong", "now right"], object)


class TwoRunsPanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(
            scene, "Two runs", "What differs between the left plot's metric and the right one's."
        )
        self.summary = summary_label()
        tip = "Select every row that changed class."
        self.select = button("Select them", tip, lambda: scene.selection.select(self._rows))
        self.table = RowTable("Rows whose predictions differ")
        self.table.chosen.connect(lambda records: scene.selection.select(self._rows[records]))
        self.difference = HeatMap(
            "Difference of the matrices",
            "The right plot's M less the left one's, per standard deviation. Blue on the diagonal: the right "
            "one weighs that feature more.",
        )
        self.note = footnote()
        self._rows: Ints = np.empty(0, np.int64)
        layout = tight_grid(self)
        layout.addLayout(toolbar_row(self.summary, self.select), 0, 0)
        layout.addWidget(self.table, 1, 0)
        layout.addWidget(self.difference, 0, 1, 2, 1)
        layout.addWidget(self.note, 2, 0, 1, 2)
        layout.setRowStretch(1, 1)
        layout.setColumnStretch(0, 11)
        layout.setColumnStretch(1, 9)
        self.follow(self._show, Part.CONTRAST | Part.RUNS)
        self.follow(self._show_placeholder, Part.CONTRAST | Part.WAITING)
        self.follow(self._mark, Part.CONTRAST | Part.RUNS | Part.SELECTION)

    def _show_placeholder(self) -> None:
        if self.scene.contrast is None:
            self.difference.set_message(self.scene.placeholder(Part.CONTRAST, "what a metric changes"))

    def _show(self) -> None:
        contrast, runs = self.scene.contrast, self.scene.runs
        self.select.setHidden(self.scene.is_numeric)  # nearly every prediction of a number changes
        self._rows = np.flatnonzero(contrast.has_changed if contrast else [])
        self.select.setEnabled(len(self._rows) > 0)
        if contrast is None:
            self.table.set_columns([])
            self.summary.clear()
            self.note.clear()
            return
        left = runs.get(contrast.rival, "Left") if contrast.rival else "Plain"
        right = runs.get(contrast.run, "Learned")
        summary = (self._list_numbers if self.scene.is_numeric else self._list_classes)(contrast, left, right)
        self.summary.setText(summary if contrast.is_shared.any() else "No row has been held out by both.")
        if isinstance(difference := contrast.difference, Difference):
            self.difference.set_matrix(signed_matrix(difference.matrix, difference.names, difference.names))
            self.difference.set_heading(f"M of {right} less M of {left}", "per standard deviation")
        else:
            self.difference.set_message(difference)
        self.note.setText(" ".join(_notes(contrast)))

    def _list_classes(self, contrast: Contrast, left: str, right: str) -> str:
        """List the rows that changed class, and return their summary."""
        data, rows, name = contrast.run.data, self._rows, contrast.class_names.__getitem__
        labels, was, now = data.dataset.labels[rows], contrast.left[rows], contrast.right[rows]
        outcomes = 1 + (now == labels).astype(np.int64) - (was == labels)
        self.table.set_columns(
            [
                Column("Row", rows, partial(name_of_row, data.dataset)),
                Column("Outcome", outcomes, _OUTCOMES.__getitem__, is_text=True),
                Column("Class", labels, name, is_text=True),
                Column(left, was, name, "The class that the left plot's metric gives it.", is_text=True),
                Column(right, now, name, "The class that the right plot's metric gives it.", is_text=True),
            ]
        )
        shared = counted(int(contrast.is_shared.sum()), "held-out row")
        broken, _, mended = np.bincount(outcomes, minlength=3)
        return f"{len(rows):,} of {shared} changed class: {mended:,} now right, {broken:,} now wrong"

    def _list_numbers(self, contrast: Contrast, left: str, right: str) -> str:
        """List the rows whose predictions differ, the most changed first, and return their summary."""
        dataset, view = contrast.run.data.dataset, outcome_view(contrast.run.data.dataset)
        gains = np.abs(contrast.left - view.values) - np.abs(contrast.right - view.values)
        self._rows = rows = self._rows[np.argsort(-np.abs(gains[self._rows]), kind="stable")]
        self.table.set_columns(
            [
                Column("Row", rows, partial(name_of_row, dataset)),
                Column("Measured", view.values[rows], view.exact_text),
                Column(left, contrast.left[rows], view.text, "What the left plot's metric predicts."),
                Column(right, contrast.right[rows], view.text, "What the right plot's metric predicts."),
                Column("Closer by", gains[rows], view.text, "Below 0, the left plot's metric was closer."),
            ]
        )
        if not len(shared := np.flatnonzero(contrast.is_shared)):
            return ""
        truth = dataset.target.only(shared)
        was, now = (view.error_text(truth.error(each[shared])) for each in (contrast.left, contrast.right))
        closer = np.count_nonzero(gains[shared] > 0)
        return f"Off by {was} before and {now} now; {closer:,} of {counted(len(shared), 'row')} came closer"

    def _mark(self) -> None:
        self.table.show_selection(np.flatnonzero(np.isin(self._rows, self.scene.selection.rows)), None)


def _notes(contrast: Contrast) -> list[str]:
    difference, notes = contrast.difference, []
    if contrast.rival is None:
        notes.append("Plain is the verdict's rival. After a second fit, the left plot's ▾ puts a run there.")
    elif contrast.is_shared.any():
        notes.append("Only rows that both runs held out are compared.")
    if isinstance(difference, Difference) and difference.is_rescaled:
        notes.append("The left matrix is scaled to the trace of the right one.")
    if isinstance(difference, Difference) and len(difference.names) < difference.features:
        notes.append(f"The matrix shows the {len(difference.names):,} features that differ most.")
    return notes
