"""Ranks every row by how likely its label is to be wrong, with the class that its neighbours suggest."""

from functools import partial

import numpy as np

from lmnn_core.analysis.row_display import name_of_row
from lmnn_core.analysis.suspect_labels import SuspectLabels
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.target import CLASSIFICATION, REGRESSION
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.wording import counted
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.editing import accept_suggestions, leave_out_selected, suggestions
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.buttons import button
from lmnn_gui.widgets.panel import AssessmentPanel, footnote, lay_out_page, summary_label, toolbar_row
from lmnn_gui.widgets.row_table import (
    RowTable,
    interval_column,
    outcome_column,
    own_outcome_column,
    set_row_columns,
)
from lmnn_gui.widgets.table import Column

_HINT = "Check a {0} at its source before you change it: a hard row and a wrong {0} look alike."
_OUTLIER = "outlier: too far from all others to tell"
_UNRECOGNISED = "unrecognised: nearly all of its class are missed"
_EARLIER = "This ranking was made before the rows last changed."


class DoubtsPanel(AssessmentPanel):
    task, noun = CLASSIFICATION, "label"
    explanation = "The rows whose class their neighbours dispute, and those that are far from all."
    score_tip = "How likely the row is of another class; less where the fit can't tell. Doubtful from 0.9."

    def __init__(self, scene: Scene) -> None:
        name, what = f"Doubtful {self.noun}s", f"which {self.noun}s are doubtful"
        super().__init__(scene, name, self.explanation, what, Part.DOUBTS)
        self.summary, self.note = summary_label(), footnote()
        self.select = button(
            "Select doubtful", f"Select every row with a doubtful {self.noun}.", self._select_doubtful
        )
        tip = "Give each selected row the class that is suggested for it."
        self.accept = button("Accept suggested", tip, partial(accept_suggestions, scene))
        tip = "Take the selected rows out of every later fit."
        self.leave_out = button("Leave out", tip, partial(leave_out_selected, scene))
        self.again = button(
            "Cross-validate", f"Rank the {self.noun}s afresh, under the run on show.", scene.assessing.start
        )
        self.set_value = button("Set the value…", "Type the selected rows' right value.")
        self.table = RowTable(name)
        self.table.chosen.connect(self._choose)
        head = toolbar_row(self.summary, self.again, self.select, self.accept, self.set_value, self.leave_out)
        lay_out_page(self.content, head, self.table, self.note)
        self.set_value.hide()
        self.follow(self._show, Part.DOUBTS)
        self.follow(self._show_selection, Part.DOUBTS | Part.SELECTION)
        self.follow(self._show_age, Part.DOUBTS | Part.ASSESSING)

    @property
    def _doubts(self) -> SuspectLabels | None:
        return self.scene.doubts if self.is_offered else None

    @property
    def has_content(self) -> bool:
        return self._doubts is not None

    def _show(self) -> None:
        scene, doubts = self.scene, self._doubts
        if doubts is None or scene.data is None:
            self.table.set_columns([])
            self.summary.clear()
            return
        dataset, rows = scene.data.dataset, doubts.rows
        findings = f"doubtful {self.noun}", _OUTLIER, _UNRECOGNISED, "edited since", ""
        cases = [doubts.is_edited, doubts.is_outlier, doubts.is_doubtful, doubts.is_unrecognised]
        kinds = np.select(cases, [3, 1, 0, 2], 4)
        set_row_columns(
            self.table,
            [
                Column("Row", rows, partial(name_of_row, dataset)),
                own_outcome_column(dataset, scene.style, rows),
                *self._suggestions(dataset, doubts),
                Column("Doubt", doubts.scores, "{:.2f}".format, self.score_tip),
                Column("Finding", kinds, findings.__getitem__, is_text=True),
            ],
            dataset,
        )
        doubtful, outliers, unrecognised = np.bincount(kinds, minlength=3)[:3].tolist()
        counts = [counted(doubtful, findings[0]), counted(outliers, "outlier")]
        if unrecognised:
            counts.append(f"{unrecognised:,} of an unrecognised class")
        self.summary.setText(", ".join(counts))
        self.select.setEnabled(doubtful > 0)

    def _suggestions(self, dataset: Dataset, doubts: SuspectLabels) -> list[Column]:
        others = np.where(doubts.suggested == dataset.labels[doubts.rows], -1, doubts.suggested)
        tip = "The likeliest class by a fit that did not see the row, where that is another."
        return [outcome_column(dataset, self.scene.style, "Suggested", others, tip)]

    def _show_age(self) -> None:
        scene, assessing = self.scene, self.scene.assessing
        is_earlier = bool(
            scene.doubts and scene.data and scene.doubts.run.data.dataset is not scene.data.dataset
        )
        hint = _HINT.format(self.noun)
        self.note.setText(f"{_EARLIER} {hint}" if is_earlier else hint)
        self.again.setVisible(
            is_earlier and scene.result is not None and not (assessing.is_due or assessing.is_running)
        )

    def _show_selection(self) -> None:
        selection = self.scene.selection
        if doubts := self._doubts:
            current = next(iter(np.flatnonzero(doubts.rows == selection.current).tolist()), None)
            self.table.show_selection(np.flatnonzero(np.isin(doubts.rows, selection.rows)), current)
        self.accept.setEnabled(len(suggestions(self.scene)[0]) > 0)
        for each in (self.set_value, self.leave_out):
            each.setEnabled(len(selection.rows) > 0)

    def _choose(self, records: Ints, current: int | None) -> None:
        if doubts := self._doubts:
            self.scene.selection.select(
                doubts.rows[records], None if current is None else int(doubts.rows[current])
            )

    def _select_doubtful(self) -> None:
        if doubts := self._doubts:
            self.scene.selection.select(doubts.rows[doubts.is_doubtful & ~doubts.is_edited])


class DoubtfulValuesPanel(DoubtsPanel):
    """A prediction is no measurement, so it can't be accepted: the user types the right value."""

    task, noun = REGRESSION, "value"
    explanation = "The rows whose value lies far from its prediction, and those that are far from all."
    score_tip = "It is 0.9 where the value lies 2.5 times as far from its prediction as the interval reaches."

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.accept.hide()
        self.set_value.show()

    def _suggestions(self, dataset: Dataset, doubts: SuspectLabels) -> list[Column]:
        view, tip = self.scene.outcome, "By a fit that did not see the row."
        columns = [outcome_column(dataset, self.scene.style, "Predicted", doubts.suggested, tip)]
        if doubts.intervals is not None:
            columns.append(interval_column(view, doubts.intervals))
        return columns
