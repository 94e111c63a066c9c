"""What is on show, and the background work that derives each analysis from it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject

from lmnn_core.analysis.margin import RowStudy, study_row
from lmnn_core.analysis.metric_view import MappedView, MetricView, view_mapped_metric, view_metric
from lmnn_core.analysis.projection import Kind, Projection, View, project
from lmnn_core.analysis.row_values import RowValues
from lmnn_core.analysis.suspect_labels import SuspectLabels, suspect_labels
from lmnn_core.analysis.timeline import Timeline
from lmnn_core.analysis.two_runs import Contrast, Rival, contrast_runs, place_rival
from lmnn_core.analysis.unlabelled import UnlabelledPredictions, is_calibrated, predict_unlabelled
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.prepare.prepared_data import PreparedData
from lmnn_core.evaluation.assessment.class_scores import ClassScores, class_scores
from lmnn_core.evaluation.assessment.record import Assessment
from lmnn_core.pipeline.metric import Metric, MetricProgress
from lmnn_core.run.result import FitResult
from lmnn_core.utils.monitor import Monitor
from lmnn_gui.state.analyses import WAITING_TEXT, Analyses, Part
from lmnn_gui.state.look import (
    BY_CLASS,
    Basis,
    By,
    Groupings,
    Look,
    group_for_colours,
    group_for_shapes,
    read_values,
)
from lmnn_gui.state.selection import Selection
from lmnn_gui.state.worker import Runner


class SceneWork(Analyses):
    def __init__(self, runner: Runner, parent: QObject | None) -> None:
        super().__init__(runner, parent)
        self.selection = Selection(self)
        self.data: PreparedData | None = None
        self.result: FitResult | None = None
        self.progress: MetricProgress | None = None  # while a fit runs
        self.projection: Projection | None = None
        self.left_run: FitResult | None = None  # in place of the Euclidean metric
        self.rival: Rival | None = None  # where its rows stand
        self.contrast: Contrast | None = None
        self.look = Look()
        self.groupings: Groupings | None = None
        self.metric: MetricView | MappedView | None = None
        self.timeline: Timeline | None = None
        self.study: RowStudy | None = None
        self.view = View()
        self.per_deviation = True
        self._example: int | None = None
        self._tsne: Projection | None = None  # kept while another view is shown: it takes seconds
        self._is_behind = False  # the fit has moved on since the projection in the making began
        self.scores: list[ClassScores] | None = None
        self.doubts: SuspectLabels | None = None
        self.newcomers: UnlabelledPredictions | None = None
        # The latest on show of this reading. They stand in after an edit, so that the user can work on.
        self._last_run: FitResult | None = None
        self._last_assessed: FitResult | None = None

    @property
    def learned(self) -> Metric | None:
        """The run's metric, or the best so far of the fit under way."""
        source = self.result or self.progress
        return source.metric if source else None

    def reader_of(self, by: By | None) -> Callable[[Monitor], RowValues | None]:
        """Work for any thread. It gives None where there are no such values, as before a fit."""
        return partial(read_values, by, self.data, self.result, self.timeline)

    def _read_assessment(self) -> None:
        data, result = self.data, self.result
        if result and result.assessment:
            self._last_assessed = result
            self._submit(Part.SCORES, partial(_score, result.data.dataset, result.assessment))
        else:
            self._discard(Part.SCORES)
        if data and (run := self._last_assessed):
            self._submit(Part.DOUBTS, lambda _: suspect_labels(run, data.dataset))
        else:
            self._discard(Part.DOUBTS)

    def _judge_newcomers(self) -> None:
        self._last_run = run = self.result or self._last_run
        if run and self.newcomers and self.newcomers.run is run and not self._is_busy(Part.NEWCOMERS):
            return
        # A run that only stands in must not take the cores from the fit that follows it.
        if run and self.data and self.data.dataset.unlabelled and (self.result or is_calibrated(run)):
            self._submit(Part.NEWCOMERS, partial(predict_unlabelled, run, self.data.dataset))
        else:
            self._discard(Part.NEWCOMERS)

    def _project(self, *, is_update: bool = False) -> None:
        data, view, earlier, result = self.data, self.view, self.projection, self.result
        if data is None:
            return
        is_tsne = view.kind == Kind.TSNE
        if is_tsne:
            view, earlier = View(Kind.TSNE), self._tsne
        learned = None if is_tsne and result is None else self.learned
        scale = 1.0 if result is None else result.euclidean_scale

        def work(monitor: Monitor) -> Projection:
            is_relabelled = is_tsne and earlier and _differ_in_labels_only(earlier.data, data)
            start = replace(earlier, data=data) if earlier and is_relabelled else earlier
            before = project(data, view, earlier=start, monitor=monitor)
            if is_tsne and earlier and earlier.after:
                return earlier
            if is_tsne:
                monitor.report(before)
            return project(data, view, learned, scale, before, monitor)

        self._is_behind = False
        self._submit(Part.PROJECTION, work, self._show_before, expires=not is_update)
        if is_tsne:
            self._waiting[Part.PROJECTION] = "Running t-SNE… Choose another view to stop it."

    def _read_metric(self) -> None:
        if self.result is None:
            return
        data, metric, per_deviation = self.result.data, self.result.metric, self.per_deviation
        if (components := metric.components) is None:
            self._submit(Part.METRIC, partial(view_mapped_metric, data, metric))
        else:
            self._submit(Part.METRIC, lambda _: view_metric(data, components, per_deviation=per_deviation))

    def _trace(self) -> None:
        if self.result is not None:
            self._submit(Part.TIMELINE, partial(_trace, self.result), self._show_share_traced)

    def _study(self) -> None:
        data, result = self.data, self.result
        row = self._example if self.selection.current is None else self.selection.current
        if data is None or row is None:
            self._discard(Part.STUDY)
        else:
            self._submit(Part.STUDY, lambda _: study_row(data, row, result))

    def _place_rival(self) -> None:
        run, projection, rival = self.left_run, self.projection, self.rival
        if run is None or projection is None:
            self._discard(Part.RIVAL)
        elif not (rival and rival.run is run and rival.beside is projection.before):
            self._submit(Part.RIVAL, partial(place_rival, run, projection))

    def _contrast(self) -> None:
        result, left_run = self.result, self.left_run
        if result is None:
            self._discard(Part.CONTRAST)
        else:
            self._submit(Part.CONTRAST, lambda _: contrast_runs(result, left_run))

    def _group(self) -> None:
        look = self.look
        if self.data is None or (look.colour, look.shape) == (BY_CLASS, None):
            self._discard(Part.GROUPINGS)
            return
        colour = self.reader_of(None if look.colour == BY_CLASS else look.colour)
        shape, basis = self.reader_of(look.shape), look.colour.basis
        self._submit(
            Part.GROUPINGS,
            lambda monitor: Groupings(
                group_for_colours(colour(monitor)), group_for_shapes(shape(monitor)), basis
            ),
        )

    def _build_on(self, part: Part) -> None:
        if part == Part.PROJECTION:
            self._place_rival()
        if part == Part.PROJECTION and self._is_behind:
            self._project(is_update=True)
        if part == Part.TIMELINE and self._is_drawn_by(Basis.LOSS):
            self._group()
        if part == Part.TIMELINE and self._example is None and self.timeline and self.data:
            self._example = int(self.data.train[self.timeline.example_row()])
            self._study()

    def _is_drawn_by(self, basis: Basis) -> bool:
        return By(basis) in (self.look.colour, self.look.shape)

    def _store(self, part: Part, analysis: object) -> None:
        super()._store(part, analysis)
        if isinstance(analysis, Projection) and analysis.view.kind == Kind.TSNE:
            self._tsne = analysis

    def _what_still_holds(self, part: Part) -> object:
        shown = self.projection if part == Part.PROJECTION else None
        return (
            replace(shown, after=None)
            if shown and (shown.data, shown.view) == (self.data, self.view)
            else None
        )

    def _show_before(self, projection: Projection) -> None:
        self._store(Part.PROJECTION, projection)
        self.changed.emit(Part.PROJECTION)

    def _show_share_traced(self, share: float) -> None:
        text = f"{WAITING_TEXT[Part.TIMELINE]} {share:.0%}"
        if text != self._waiting.get(Part.TIMELINE):
            self._waiting[Part.TIMELINE] = text
            self.changed.emit(Part.WAITING)


def _differ_in_labels_only(first: PreparedData, second: PreparedData) -> bool:
    """t-SNE never sees them, so its map still holds."""
    has_new_rows = first.dataset.unlabelled or second.dataset.unlabelled
    pairs = (first.train, second.train), (first.test, second.test), (first.features, second.features)
    return not has_new_rows and all(np.array_equal(*pair) for pair in pairs)


def _trace(result: FitResult, monitor: Monitor) -> Timeline:
    from lmnn_core.analysis.timeline_scan import compute_timeline

    return compute_timeline(result, monitor)


def _score(dataset: Dataset, assessment: Assessment, _: Monitor) -> list[ClassScores]:
    return class_scores(dataset, assessment)
