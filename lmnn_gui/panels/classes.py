"""Shows how well each class is told from the others: its rates with their intervals, and its ROC curve."""

import math

import numpy as np

from lmnn_core.data.target import CLASSIFICATION
from lmnn_core.evaluation.scores import MEASURES, ClassScores
from lmnn_core.run.result import FitResult
from lmnn_core.utils.wording import counted, percent, quoted
from lmnn_gui import theme
from lmnn_gui.plots.figure import Key
from lmnn_gui.plots.plot import Plot
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import tight_grid
from lmnn_gui.widgets.panel import AssessmentPanel, footnote
from lmnn_gui.widgets.row_table import outcome_column
from lmnn_gui.widgets.table import Column, TableView, sorted_column

_MOST_CURVES, _MOST_NAMED = 10, 4
_ROUNDING = 1e-9


class ClassesPanel(AssessmentPanel):
    task = CLASSIFICATION

    def __init__(self, scene: Scene) -> None:
        explanation = "Each class's sensitivity, specificity, precision and ROC curve."
        super().__init__(scene, "Classes", explanation, "how well each class is found", Part.SCORES)
        self.table = TableView("Scores of each class")
        self.table.horizontalHeader().setStretchLastSection(False)
        self.table.selectionModel().selectionChanged.connect(self._draw)
        self.roc = Plot(
            "ROC curves",
            "How many of a class's rows are found, against how many others are taken for it, as the least "
            "probability that counts is lowered. The diagonal is guessing.",
        )
        self.roc.set_axis_titles("False alarms (%)", "Found (%)")
        self.note = footnote()
        layout = tight_grid(self.content, left=4)
        layout.addWidget(self.table, 0, 0)
        layout.addWidget(self.note, 1, 0)
        layout.addWidget(self.roc, 0, 1, 2, 1)
        layout.setColumnStretch(0, 7)
        layout.setColumnStretch(1, 3)
        self.follow(self._show, Part.SCORES)

    @property
    def has_content(self) -> bool:
        return self.scene.scores is not None

    def _show(self) -> None:
        scene, scores = self.scene, self.scene.scores
        if not scores or scene.data is None or scene.result is None:
            self.table.set_columns([])
            self.note.clear()
            self.roc.set_message("The run is not cross-validated.")
            return
        labels, sizes = np.array([[each.label, each.rows] for each in scores]).T
        dataset = scene.data.dataset
        self.table.set_columns(
            [
                outcome_column(dataset, scene.style, "Class", labels, dataset.label_name),
                Column("Rows", sizes, "{:,}".format),
                *(_measure_column(scores, measure) for measure in MEASURES),
            ]
        )
        self.note.setText(
            f"{_basis(scene.result)} Brackets hold 95% intervals. Click classes for their curves."
        )
        self._draw()

    def _draw(self) -> None:
        scene, scores, plot = self.scene, self.scene.scores, self.roc
        if not scores or scene.data is None:
            return
        chosen = [scores[index] for index in self.table.selected_records().tolist() if index < len(scores)]
        among = chosen or scores
        drawn = sorted(
            sorted(among, key=lambda each: each.auc[0])[:_MOST_CURVES], key=lambda each: each.label
        )
        names, markers = (
            scene.data.dataset.class_names,
            scene.style.class_markers(scene.data.dataset, may_shape=False),
        )
        plot.set_message("")
        plot.clear()
        plot.add_line([0, 100], [0, 100], theme.colours().border, dashed=True)
        for each in drawn:
            plot.add_line(100 * each.roc[0], 100 * each.roc[1], markers[each.label].colour)
        is_cut = len(among) > _MOST_CURVES
        plot.set_heading(f"ROC curves: the {_MOST_CURVES} lowest" if is_cut else "ROC curves")
        key = [Key(quoted(names[each.label], 16)[1:-1], markers[each.label].colour) for each in drawn]
        plot.set_key(key if len(key) <= _MOST_NAMED else [])
        plot.set_ranges((-2, 102), (-2, 102))


def _basis(run: FitResult) -> str:
    if (assessment := run.assessment) is None:  # the scores are about to be replaced
        return ""
    error = assessment.truth(run.data.dataset).error(assessment.predictions, run.settings.balance)
    each = " in the average class" if run.settings.balance else ""
    text = f"validated on {counted(len(assessment.rows), 'row')}: {percent(error)} wrong{each}."
    return f"A wider test than the verdict's, cross-{text}" if len(run.data.test) else f"Cross-{text}"


def _measure_column(scores: list[ClassScores], measure: str) -> Column:
    intervals, is_area = [getattr(each, measure) for each in scores], measure == "auc"
    keys = [each[0] if each else None for each in intervals]
    texts = [_interval_text(each, is_area) if each and not np.isnan(each[0]) else "" for each in intervals]
    return sorted_column("AUC" if is_area else measure.capitalize(), keys, texts, f"{MEASURES[measure]}.")


def _interval_text(interval: tuple[float, float, float], is_area: bool) -> str:
    figure, low, high = interval
    low, high = math.floor(100 * low + _ROUNDING), math.ceil(100 * high - _ROUNDING)  # so that it still holds
    if is_area:
        return f"{figure:.3f} ({low / 100:.2f}–{high / 100:.2f})"
    return f"{figure:.1%} ({low}–{high})"
