"""Lists the rows without a class, each with its prediction, its confidence and any warning."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QCheckBox, QWidget

from lmnn_core.analysis.outcome_view import NumberView, outcome_view
from lmnn_core.analysis.row_display import id_column, name_among, name_of_row, row_content
from lmnn_core.analysis.unlabelled import UnlabelledPredictions, has_added_rows
from lmnn_core.data.dataset import Dataset
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.wording import counted
from lmnn_gui import theme
from lmnn_gui.state import descriptions
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.editing import accept_suggestions
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.buttons import button
from lmnn_gui.widgets.panel import Panel, footnote, lay_out_page, summary_label, toolbar_row
from lmnn_gui.widgets.row_table import (
    RowTable,
    feature_columns,
    interval_column,
    outcome_column,
    set_row_columns,
)
from lmnn_gui.widgets.table import Column, ranks_of

_EMPTY = (
    "Add or drop rows with the same columns, and each gets its {}. Your table's rows without one show too."
)
_HINT = "An unfamiliar row may be predicted badly, however sure it looks. 1% of ordinary rows are flagged."
_EARLIER = "These predictions are those of the last fit."
_WIDEST_LIST = 720  # shortened in the middle, a list would join the ends of two entries


class NewRowsPanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "New rows", "Rows to be predicted, and what the run makes of each.")
        self.summary, self.note = summary_label(), footnote()
        self.add = button("Add a file…", "Bring in rows to be predicted.")
        self.add_folder = button("Add a folder…", "Bring in a folder of spectra or pictures to be predicted.")
        self.paste = button("Paste", "Bring in cells copied from a spreadsheet.")
        self.remove = button("Clear", "Remove the added rows that you have not labelled.")
        tip = "Give the selected rows the class that they are taken for, so that later fits learn from them."
        self.accept = button("Accept class", tip, partial(accept_suggestions, scene))
        self.save = button(
            "Save…", "Write these rows with all their columns, and each prediction with how sure it is."
        )
        self.coordinates = QCheckBox("With coordinates")
        self.coordinates.setToolTip(
            theme.tooltip("Also save each row's place in the learned space: z1, z2, …")
        )
        self.reasons = QCheckBox("With reasons")
        self.reasons.setToolTip(
            theme.tooltip(
                "Also save the three columns that weigh most, in a tenth of a second or so for each row."
            )
        )
        self.again = button("Predict", "Predict these rows after all.", scene.predict_again)
        self.table = RowTable("New rows")
        self.table.chosen.connect(self._choose)
        incoming = self.add, self.add_folder, self.paste, self.remove
        head = toolbar_row(self.summary, self.again, self.accept, *incoming)
        foot = QWidget()
        foot.setLayout(toolbar_row(self.note, self.reasons, self.coordinates, self.save))
        self.note.setContentsMargins(0, 0, 0, 0)
        lay_out_page(self, head, self.table, foot)
        self.follow(self._show, Part.DATA | Part.NEW_PREDICTIONS)
        self.follow(self._show_note, Part.DATA | Part.NEW_PREDICTIONS | Part.WAITING)
        self.follow(self._show_selection, Part.DATA | Part.NEW_PREDICTIONS | Part.NEW_SELECTION)

    def _show(self) -> None:
        dataset, predicted = self.scene.data.dataset if self.scene.data else None, self.scene.new_predictions
        self.remove.setVisible(dataset is not None and has_added_rows(dataset))
        self.add_folder.setVisible(bool(dataset and (dataset.thumbnails or dataset.spectrum)))
        for each in (self.reasons, self.coordinates, self.save):
            each.setVisible(predicted is not None)
        if dataset is None or not (rows := dataset.unlabelled):
            self.table.set_columns([])
            self.summary.setText("No new rows")
            return
        texts = {**rows.notes, **(predicted.other_columns if predicted else {})}
        set_row_columns(
            self.table,
            [
                Column("Row", np.arange(len(rows)), partial(name_among, dataset, rows)),
                *(self._predicted_columns(dataset, predicted) if predicted else ()),
                *(Column(name, cells) for name, cells in texts.items() if name != id_column(dataset)),
                *feature_columns(dataset, rows.values),
            ],
            dataset,
            rows,
        )
        odd = f", {len(predicted.details.odd_features):,} unfamiliar" if predicted else ""
        self.summary.setText(counted(len(rows), "new row") + odd)

    def _predicted_columns(self, dataset: Dataset, predicted: UnlabelledPredictions) -> list[Column]:
        details, own = predicted.details, predicted.run.data.dataset
        view = outcome_view(own)
        ranks, by_novelty = ranks_of(details.novelty)

        def nearest(index: int) -> str:
            rows = [row for row in predicted.nearest[index].tolist() if row >= 0]
            if sentences := [text for row in rows if (text := row_content(dataset, row).sentence[:200])]:
                return " | ".join(" ".join(text.split()) for text in sentences)
            return ", ".join(name_of_row(dataset, row) for row in rows)

        def describe_nearest(index: int) -> str:
            rows = [row for row in predicted.nearest[index].tolist() if row >= 0]
            contents = [row_content(dataset, row) for row in rows]
            names = (descriptions.describe_row(self.scene, row).partition("\n")[0] for row in rows)
            lines = (
                line
                for name, each in zip(names, contents, strict=True)
                for line in (name, each.sentence[:200])
            )
            return theme.Illustrated("\n".join(filter(None, lines)), *(each.thumbnail for each in contents))

        def heaviest(index: int) -> str:
            rows = [row for row in details.heaviest[index].tolist() if row >= 0]
            return ", ".join(f"{name_of_row(own, row)}: {view.of_row(row)}" for row in rows)

        if not isinstance(view, NumberView):
            sureness = [
                Column("Confidence", details.confidence, "{:.0%}".format, "The probability of that class.")
            ]
            if predicted.class_sets:
                codes, sets = predicted.class_sets
                tip = "The classes that can't be ruled out at 90%. It sorts by how many they are."
                sureness.append(Column("Plausible", codes, sets.__getitem__, tip, is_text=True))
        else:
            sureness = [] if details.intervals is None else [interval_column(view, details.intervals)]
        tip = "By the run's threshold." if details.threshold else f"The likeliest {view.words.noun}."
        return [
            outcome_column(own, self.scene.style, view.words.predicted, details.predictions, tip),
            *sureness,
            Column(
                "Warning",
                ranks,
                lambda rank: descriptions.unfamiliarity(predicted, int(by_novelty[rank])),
                "Whether the row is unlike the training rows, and in which columns. It sorts by novelty.",
                is_text=True,
            ),
            Column(
                "Nearest known",
                np.arange(len(by_novelty)),
                nearest,
                "The nearest training rows under the metric.",
                describe=describe_nearest,
                is_text=True,
                widest=_WIDEST_LIST,
            ),
            Column(
                "Weigh most",
                np.arange(len(by_novelty)),
                heaviest,
                f"The training rows that weigh most in the prediction, each with its {view.words.noun}.",
                is_text=True,
                widest=_WIDEST_LIST,
            ),
        ]

    def _show_note(self) -> None:
        scene, predicted = self.scene, self.scene.new_predictions
        self.again.setVisible(scene.was_stopped(Part.NEW_PREDICTIONS))
        if scene.data is None or not scene.data.dataset.unlabelled:
            self.note.setText(_EMPTY.format(scene.outcome.words.noun))
        elif predicted is None:
            self.note.setText(scene.placeholder(Part.NEW_PREDICTIONS, "their predictions"))
        else:
            sentences = predicted.agreement, _EARLIER if scene.result is None else "", _HINT
            self.note.setText(" ".join(filter(None, sentences)))

    def _show_selection(self) -> None:
        chosen = self.scene.selection.new_rows
        self.table.show_selection(chosen, self.scene.selection.current_new)
        self.accept.setVisible(
            len(chosen) > 0 and self.scene.new_predictions is not None and not self.scene.is_numeric
        )

    def _choose(self, records: Ints, current: int | None) -> None:
        self.scene.selection.select([], current, new_rows=records)
