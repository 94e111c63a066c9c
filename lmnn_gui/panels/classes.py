"""Shows how well each class is told from the others: its rates with their intervals, and its ROC curve.

With two classes, the threshold is set here.
"""

import math

import numpy as np
from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtWidgets import QDoubleSpinBox, QHBoxLayout, QVBoxLayout, QWidget

from lmnn_core.data.target import CLASSIFICATION
from lmnn_core.evaluation.scores import MEASURES, ClassScores
from lmnn_core.evaluation.threshold import Counts, likely_sought
from lmnn_core.run.result import FitResult
from lmnn_core.settings import class_and_share
from lmnn_core.utils.wording import counted, percent, quoted
from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING, Key, MarkerList
from lmnn_gui.plots.roc import RocPlot
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import tight_grid
from lmnn_gui.widgets.panel import AssessmentPanel, choice, footnote
from lmnn_gui.widgets.row_table import outcome_column
from lmnn_gui.widgets.table import Column, TableView, sorted_column

_MOST_CURVES, _MOST_NAMED = 10, 4
_ROUNDING = 1e-9
_LIKELIEST, _SENSITIVITY, _PROBABILITY = range(3)
_USUAL_PERCENT = {_SENSITIVITY: 90, _PROBABILITY: 50}
_REST_MS = 60  # lets a drag come to rest


class ThresholdBar(QWidget):
    """Says when the class that is sought is named: as the likeliest, to find a share, or by probability."""

    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self._scene, self._name = scene, ""
        self.way = choice(
            "Threshold",
            "A sensitivity finds its threshold on some held-out rows and is judged on others, so the share "
            "found can differ a little. Dragging the dot along the curve asks for one.",
            ["Name the likeliest class", "", ""],
        )
        self.way.setSizeAdjustPolicy(self.way.SizeAdjustPolicy.AdjustToContents)
        self.percent = QDoubleSpinBox(suffix="%", decimals=1, minimum=0.1, maximum=100)
        self.percent.setKeyboardTracking(False)
        self.percent.setAccessibleName("Sensitivity or probability")
        self.percent.setToolTip(theme.tooltip("New rows, the saved run and the next fits keep this."))
        self._soon = QTimer(self, singleShot=True, interval=_REST_MS)
        self._soon.timeout.connect(self._ask)
        self.way.activated.connect(lambda way: self.choose(way, _USUAL_PERCENT.get(way, 0)))
        self.percent.valueChanged.connect(lambda: self._soon.start())
        self.counts, line = theme.plain_label(wrap=True), QHBoxLayout()
        line.addWidget(self.way)
        line.addWidget(self.percent)
        line.addStretch()
        column = QVBoxLayout(self)
        column.setContentsMargins(PADDING, 2, PADDING, 0)
        column.addLayout(line)
        column.addWidget(self.counts)

    def display(self, run: FitResult, name: str) -> None:
        self._name, settings, short = name, run.settings, quoted(name, 24)
        self.way.setItemText(_SENSITIVITY, f"Find this share of {short}")
        self.way.setItemText(_PROBABILITY, f"Name {short} from this probability")
        if self._soon.isActive():
            return
        asked_name, share = class_and_share(settings.threshold or settings.sensitivity or "")
        way = _LIKELIEST if not asked_name else _PROBABILITY if settings.threshold else _SENSITIVITY
        self._set(way, 100 * share if asked_name else 0)

    def choose(self, way: int, percent: float) -> None:
        self._set(way, percent)
        if not self._soon.isActive():
            self._soon.start()

    def _set(self, way: int, percent: float) -> None:
        self.way.setCurrentIndex(way)
        self.percent.setVisible(way != _LIKELIEST)
        with QSignalBlocker(self.percent):
            self.percent.setValue(percent)

    def _ask(self) -> None:
        way, asked = self.way.currentIndex(), f"{self._name}={self.percent.value() / 100:.10g}"
        self._scene.threshold_wanted.emit(
            *(asked if way == each else None for each in (_PROBABILITY, _SENSITIVITY))
        )
        if run := self._scene.result:  # which may have refused
            self.display(run, self._name)


class ClassesPanel(AssessmentPanel):
    task = CLASSIFICATION

    def __init__(self, scene: Scene) -> None:
        explanation = "Each class's sensitivity, specificity, precision and ROC curve."
        super().__init__(scene, "Classes", explanation, "how well each class is found", Part.SCORES)
        self.table = TableView("Scores of each class")
        self.table.horizontalHeader().setStretchLastSection(False)
        self.table.selectionModel().selectionChanged.connect(self._follow_choice)
        self.roc, self.threshold = RocPlot(), ThresholdBar(scene)
        self.roc.dragged.connect(lambda percent: self.threshold.choose(_SENSITIVITY, percent))
        self.note = footnote()
        self._sought = ""  # of two classes
        layout = tight_grid(self.content, left=4)
        layout.addWidget(self.table, 0, 0)
        layout.addWidget(self.threshold, 1, 0)
        layout.addWidget(self.note, 2, 0)
        layout.addWidget(self.roc, 0, 1, 3, 1)
        layout.setRowStretch(0, 1)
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
            self.threshold.hide()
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
        self._draw()

    def _follow_choice(self) -> None:
        """Draw the chosen classes. Of two, the chosen one is now sought, and takes over any threshold."""
        self._draw()
        bar, run = self.threshold, self.scene.result
        found = run.model.threshold if run else None
        if found and self.table.selected_records().tolist() == [1 - found.label]:
            bar.choose(bar.way.currentIndex(), bar.percent.value())

    def _draw(self) -> None:
        scene, scores, plot, run = self.scene, self.scene.scores, self.roc, self.scene.result
        if not scores or scene.data is None or run is None or self.scene.analyses.is_busy(Part.SCORES):
            return
        chosen = [scores[index] for index in self.table.selected_records().tolist() if index < len(scores)]
        self.threshold.setVisible(run.can_move_threshold)
        if run.can_move_threshold:
            if len(chosen) != 1:
                chosen = [scores[likely_sought(run.data.dataset, run.settings, self._sought)]]
            self._sought = run.data.dataset.class_names[chosen[0].label]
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
        entries = tuple((names[each.label], markers[each.label]) for each in drawn)
        plot.classes = MarkerList(run.data.dataset.label_name, entries)
        plot.set_ranges((-2, 102), (-2, 102))
        if run.can_move_threshold:
            self._show_threshold(run, drawn[0], key)
        else:
            self.note.setText(f"{_basis(run)} Brackets hold 95% intervals. Click classes for their curves.")

    def _show_threshold(self, run: FitResult, scores: ClassScores, key: list[Key]) -> None:
        self.roc.set_heading("ROC curve")
        self.roc.set_key([*key, Key("threshold", theme.colours().text, "dot")])
        self.roc.set_point((100 - 100 * scores.specificity[0], 100 * scores.sensitivity[0]))
        self.threshold.display(run, self._sought)
        truth = run.data.dataset.target.only(run.judged_rows)
        counts = Counts.of(truth, run.score.test_predictions, scores.label)
        self.threshold.counts.setText(counts.sentence(self._sought))
        self.note.setText(
            "Brackets hold 95% intervals. Drag the dot along the curve, or click the class to seek."
        )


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
