"""Holds what the result panels show, and starts the analyses that they need."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from lmnn_core.analysis.confusion import Mistakes, mistakes_of
from lmnn_core.analysis.held_out import HeldOutPlot, place_held_out
from lmnn_core.analysis.margin import RowStudy, study_row
from lmnn_core.analysis.matching import is_same_reading, places_in
from lmnn_core.analysis.metric_view import MappedView, MetricView, view_mapped_metric, view_metric
from lmnn_core.analysis.outcome_view import NO_OUTCOME, NumberView, OutcomeView, outcome_view
from lmnn_core.analysis.projection import Kind, Projection, View, project
from lmnn_core.analysis.row_values import RowValues
from lmnn_core.analysis.suspect_labels import SuspectLabels, suspect_labels
from lmnn_core.analysis.timeline import LAST_FRAME, TIMES, Timeline
from lmnn_core.analysis.two_runs import Contrast, Rival, contrast_runs, place_rival
from lmnn_core.analysis.unlabelled import UnlabelledPredictions, predict_unlabelled
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits.edit import Edit
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.evaluation.scores import ClassScores
from lmnn_core.model.metric import Metric, MetricProgress
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.run.result import FitResult
from lmnn_core.run.verdict import Verdict, verdict_of
from lmnn_core.solvers.solution import Round, Status
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.notices import Remedy
from lmnn_gui import theme
from lmnn_gui.state.analyses import STOPPED, WAITING_TEXT, AnalysisJobs, Part
from lmnn_gui.state.assessing import Assessing
from lmnn_gui.state.comparing import Comparing
from lmnn_gui.state.plot_style import (
    CLASS_VARIABLE,
    Groupings,
    PlotStyle,
    Variable,
    VariableKind,
    group_for_colours,
    group_for_shapes,
    read_values,
)
from lmnn_gui.state.search import RowSearch
from lmnn_gui.state.selection import Selection
from lmnn_gui.state.worker import Runner


class Scene(QObject):
    """Holds the run on show and its analyses, each of which is None until it has been computed."""

    changed = Signal(Part)
    cleared = Signal()  # the data is gone, and nothing of it may stay in any panel
    run_wanted = Signal(FitResult)  # on show
    left_run_chosen = Signal()
    edit_wanted = Signal(Edit)
    remedy_wanted = Signal(Remedy)  # and then a fit

    def __init__(self, runner: Runner, comparing: Comparing, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.comparing, self.assessing = comparing, Assessing(runner, self)
        self.selection, self.search = Selection(self), RowSearch(runner, self)
        # What the controller shows
        self.data: PreparedData | None = None
        self.result: FitResult | None = None
        self.preview: FitResult | None = None  # in place of a result: only its metric and impostors count
        self.runs: Mapping[FitResult, str] = {}  # with their titles
        self.progress: MetricProgress | None = None  # while a fit runs
        self.histories: dict[int, tuple[Round, ...]] = {}  # of the fit under way, by the number of the pass
        self.mistakes: tuple[Mistakes, Mistakes] | None = None  # on held-out rows: the rival's, the run's
        self.verdict: Verdict | None = None
        self.is_fitting = self.is_out_of_date = False
        # How the user views it
        self.left_run: FitResult | None = None  # in place of the Euclidean metric
        self.view, self.style = View(), PlotStyle()
        self.frame = LAST_FRAME
        self._wants_held_out: bool | None = None  # None leaves it to `HeldOutPlot.differs_much`
        self.has_equal_axes = self.per_deviation = True
        self.tab = ""  # the name of the open page; empty while the tabs are folded
        # The analyses, each named as its `Part`
        self.projection: Projection | None = None
        self.held_out: HeldOutPlot | None = None
        self.rival: Rival | None = None  # where the left run's rows stand
        self.contrast: Contrast | None = None
        self.groupings: Groupings | None = None
        self.metric: MetricView | MappedView | None = None
        self.timeline: Timeline | None = None
        self.study: RowStudy | None = None
        self.scores: list[ClassScores] | None = None
        self.doubts: SuspectLabels | None = None
        self.new_predictions: UnlabelledPredictions | None = None

        self._jobs = AnalysisJobs(runner, self)
        self._example: int | None = None  # the row that is studied while none is selected
        self._tsne: Projection | None = None  # cached while another view is shown: it takes seconds
        self._is_behind = False  # the fit has moved on since the projection in the making began
        self._is_fitting_limited_rank = False
        self._compared: Comparison | None = None  # which the verdict has heard of
        # The latest on show of this reading. They stand in after an edit, so that the user can work on.
        self._last_run: FitResult | None = None
        self._last_assessed: FitResult | None = None
        self._jobs.finished.connect(self._on_analysed)
        self._jobs.failed.connect(self._on_analysis_failed)
        self._jobs.expired.connect(self._drop_outdated)
        self.selection.changed.connect(self._follow_selection)
        self.selection.hidden_changed.connect(self._follow_hidden)
        self.selection.new_changed.connect(self._follow_new_selection)
        self.assessing.changed.connect(self._follow_assessing)
        comparing.changed.connect(self._follow_comparison)
        theme.current().changed.connect(self._change_all)

    @property
    def time(self) -> float:
        return float(TIMES[self.frame])

    @property
    def outcome(self) -> OutcomeView:
        """Return how to word and colour what is predicted."""
        return outcome_view(self.data.dataset) if self.data else NO_OUTCOME

    @property
    def is_numeric(self) -> bool:
        """Tell whether a number is predicted, so that what needs classes is hidden."""
        return isinstance(self.outcome, NumberView)

    @property
    def fitted(self) -> FitResult | None:
        """Return what has the metric and the impostors on show. It may be a preview, with no verdict."""
        return self.result or self.preview

    @property
    def held_out_points(self) -> Floats | None:
        """Return where After has the rows, if it shows them as held out."""
        plot, after = self.held_out, self.projection and self.projection.after
        if plot is None or plot.fitted is not after or self.frame != LAST_FRAME:
            return None
        is_wanted = plot.differs_much if self._wants_held_out is None else self._wants_held_out
        return plot.points if is_wanted else None

    @property
    def learned(self) -> Metric | None:
        """Return the run's metric, or the best so far of the fit under way."""
        source = self.fitted or self.progress
        return source.metric if source else None

    @property
    def is_rank_limited(self) -> bool:
        """Tell whether a rank limit makes the fit non-convex, so that its open gap says nothing."""
        if self.fitted is None:
            return self._is_fitting_limited_rank
        limit = self.fitted.settings.solver.n_components or np.inf
        return any(
            part.status != Status.OPTIMAL and limit < part.components.shape[1]
            for part in self.fitted.metric.parts
        )

    @property
    def is_settled(self) -> bool:
        return not any(map(self._jobs.is_busy, WAITING_TEXT))

    def was_stopped(self, part: Part) -> bool:
        return self._jobs.status.get(part) == STOPPED

    def placeholder(self, part: Part, what: str) -> str:
        """Say why that part is not there."""
        if part in self._jobs.status:
            return self._jobs.status[part]
        if self.is_fitting or self.progress or self.preview:
            return "Fitting…"
        if self.result and part == Part.MISTAKES:
            return "Cross-validating…" if self.assessing.is_judging else "No rows were held out."
        return f"Press Fit to see {what}."

    def reader_of(self, variable: Variable | None) -> Callable[[Monitor], RowValues | None]:
        """Return a job that reads a variable's values.

        It gives None where there are none, as before a fit.
        """
        return partial(
            read_values, variable, self.data, self.result if self.mistakes else None, self.timeline
        )

    # Following the controller

    def clear(self) -> None:
        """Forget the table and its runs, to make way for another."""
        self.runs, self.left_run = {}, None
        self.style = replace(self.style, colour=CLASS_VARIABLE, shape=None, own_colours={})
        self._forget_rows()

    def show_data(self, data: PreparedData) -> None:
        self._show(data, None)

    def show_result(self, result: FitResult) -> None:
        if result is not self.result:
            self._show(result.data, result)

    def show_preview(self, preview: FitResult) -> None:
        self._show(preview.data, None, preview)

    def show_progress(self, progress: MetricProgress) -> None:
        if self.data is None:
            return
        if self.fitted is not None:
            self.show_data(self.data)
        self.progress = progress
        self.histories[progress.pass_number] = progress.history
        self._is_behind = self.view.kind != Kind.TSNE
        if self._is_behind and not self._jobs.is_busy(Part.PROJECTION):
            self._project(is_update=True)
        self.changed.emit(Part.PROGRESS | Part.WAITING)

    def replace_run(self, old: FitResult, new: FitResult) -> None:
        """Replace a run by itself with more known of it, and update only what follows from that."""
        parts = Part.RUNS | Part.WAITING
        self.runs = {new if run is old else run: title for run, title in self.runs.items()}
        is_judged_anew = old.held_out is None and new.held_out is not None
        if self.left_run is old:
            self.left_run = new
            self._place_rival()
        if self.result is old and new.data is old.data:
            self.result = self._last_run = new
            self._judge()
            self._read_assessment()
            parts |= Part.ASSESSMENT
        if self.result is new and is_judged_anew:
            self.mistakes = mistakes_of(new)
            self._group_rows()
            self._place_held_out()
            parts |= Part.MISTAKES
        if new in (self.result, self.left_run):
            self._contrast_runs()
        self.changed.emit(parts)

    def set_fitting(self, is_fitting: bool, is_rank_limited: bool = False) -> None:
        if (is_fitting, is_rank_limited) != (self.is_fitting, self._is_fitting_limited_rank):
            self.is_fitting, self._is_fitting_limited_rank = is_fitting, is_rank_limited
            self.changed.emit(Part.PROGRESS | Part.WAITING)

    def set_out_of_date(self, is_out_of_date: bool) -> None:
        if is_out_of_date != self.is_out_of_date:
            self.is_out_of_date = is_out_of_date
            self.changed.emit(Part.WAITING)

    def set_runs(self, runs: Mapping[FitResult, str]) -> None:
        if runs != self.runs:
            self.runs = runs
            if self.left_run not in runs:
                self.set_left_run(None)
            self.changed.emit(Part.RUNS)

    def _show(self, data: PreparedData, result: FitResult | None, preview: FitResult | None = None) -> None:
        if self.data is not None and self.data.dataset is not data.dataset:
            places = places_in(data.dataset, self.data.dataset)[self.selection.rows]
            new_rows = _carried(self.selection.new_rows, self.data.dataset, data.dataset)
            hidden = frozenset[int]()
            if is_same_reading(self.data.dataset, data.dataset):
                hidden = _same_classes(self.selection.hidden_classes, self.data.dataset, data.dataset)
                self._drop_rows()
            else:
                self._forget_rows()
            self.selection.reset(places[places >= 0], new_rows, hidden)
        if result and self._last_assessed and self._last_assessed.data.dataset is data.dataset:
            self._last_assessed = None  # no edit lies between the two
        if data.dataset.is_numeric:
            self.style = self.style.for_numbers()
        earlier, was = self.data, self.fitted
        self.data, self.result, self.preview, self.progress = data, result, preview, None
        self.mistakes, self.histories = mistakes_of(result) if result and result.held_out else None, {}
        self._judge()
        if not (result and was and was.metric is result.metric and was.data.dataset is data.dataset):
            self._show_metric(was, earlier is not None and np.array_equal(earlier.train, data.train))
        else:
            self._place_held_out()
        self._study_row()
        self._contrast_runs()
        self._group_rows()
        self._read_assessment()
        self._predict_new_rows()
        self._change_all()

    def _show_metric(self, was: FitResult | None, is_same_split: bool) -> None:
        """Start the analyses that need only the metric, and so hold from a preview to its run."""
        now = self.fitted
        if was and now and was.settings.feature_map != now.settings.feature_map:
            self._discard(Part.METRIC)
        if now is None or not is_same_split:
            self._discard(Part.METRIC | Part.TIMELINE | Part.STUDY)
            self._example = None
            self.projection = replace(self.projection, after=None) if self.projection else None
        self._tsne = replace(self._tsne, after=None) if self._tsne else None
        self._wants_held_out = self._wants_held_out or None  # another metric may flatter more
        self._jobs.discard(Part.HELD_OUT)
        if now is None:
            self.frame = LAST_FRAME
        self._project()
        self._read_metric()
        self._start_timeline()

    def _judge(self) -> None:
        run = self.result
        self._compared = self.comparing.tables.get(run.data.dataset) if run else None
        self.verdict = verdict_of(run, self._compared) if run else None

    def _drop_rows(self) -> None:
        """Drop the rows and their analyses, without a signal."""
        self.data = self.result = self.preview = self.progress = self.mistakes = self._example = None
        self.verdict, self.histories, self.frame = None, {}, LAST_FRAME
        for part in WAITING_TEXT:
            self._discard(part)
        self.selection.reset()

    def _forget_rows(self) -> None:
        self._drop_rows()
        self._tsne = self._last_run = self._last_assessed = self._wants_held_out = None
        self.view = View(Kind.PRINCIPAL if self.view.kind == Kind.TSNE else self.view.kind)
        self.style = replace(self.style, hidden=frozenset())
        self._change_all()
        self.cleared.emit()

    # Following the user

    def set_left_run(self, run: FitResult | None) -> None:
        if run is not self.left_run:
            self.left_run = run
            self._discard(Part.RIVAL | Part.CONTRAST)
            self._place_rival()
            self._contrast_runs()
            self.changed.emit(Part.RUNS | Part.RIVAL | Part.CONTRAST | Part.WAITING)
            self.left_run_chosen.emit()

    def restyle(self, **changes: Any) -> None:
        """Change fields of the `PlotStyle` by name."""
        was, style = self.style, replace(self.style, **changes)
        self.style = style if style.colour == was.colour else replace(style, hidden=frozenset())
        if (style.colour, style.shape) != (was.colour, was.shape):
            self._group_rows()
        if style != was:
            self.changed.emit(Part.STYLE if style.own_colours == was.own_colours else ~Part(0))

    def set_own_colour(self, column: str, value: str, colour: str) -> None:
        own = self.style.own_colours
        self.restyle(own_colours={**own, column: {**own.get(column, {}), value: colour}})

    def set_tab(self, name: str) -> None:
        if name != self.tab:
            self.tab = name
            self.changed.emit(Part.TAB)

    def set_equal_axes(self, is_equal: bool) -> None:
        if is_equal != self.has_equal_axes:
            self.has_equal_axes = is_equal
            self.changed.emit(Part.AXES)

    def set_time(self, t: float) -> None:
        """Move to the nearest frame: 0 is the Euclidean metric and 1 the learned one."""
        if self.fitted is not None:
            self.set_frame(round(min(max(t, 0), 1) * LAST_FRAME))

    def set_frame(self, frame: int) -> None:
        if frame != self.frame:
            self.frame, self._wants_held_out = frame, False  # the timeline is of the fitted rows
            self.changed.emit(Part.FRAME)

    def show_held_out(self, is_wanted: bool) -> None:
        self.set_frame(LAST_FRAME)
        self._wants_held_out = is_wanted
        self.changed.emit(Part.HELD_OUT)

    def set_view(self, view: View) -> None:
        if view != self.view:
            self.view = view
            self._project()
            self.changed.emit(Part.WAITING)

    def set_per_deviation(self, per_deviation: bool) -> None:
        if per_deviation != self.per_deviation:
            self.per_deviation = per_deviation
            self._read_metric()
            self.changed.emit(Part.WAITING)

    def predict_again(self) -> None:
        """Classify the new rows again, after Stop."""
        self._predict_new_rows()
        self.changed.emit(Part.WAITING)

    def _follow_selection(self) -> None:
        self._study_row()
        self.changed.emit(Part.SELECTION | Part.STUDY)

    def _follow_new_selection(self) -> None:
        self.changed.emit(Part.NEW_SELECTION)

    def _follow_assessing(self) -> None:
        self.changed.emit(Part.ASSESSING)

    def _follow_hidden(self) -> None:
        self.changed.emit(Part.HIDDEN)

    def _follow_comparison(self) -> None:
        if self.result and self.comparing.tables.get(self.result.data.dataset) is not self._compared:
            self._judge()
        self.changed.emit(Part.COMPARISON)

    def _change_all(self) -> None:
        self.changed.emit(~Part(0))

    # Starting each analysis

    def _project(self, *, is_update: bool = False) -> None:
        data, view, earlier, result = self.data, self.view, self.projection, self.fitted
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
        self._jobs.submit(Part.PROJECTION, work, self._show_before, expires=not is_update)
        if is_tsne:
            self._jobs.status[Part.PROJECTION] = "Running t-SNE… Choose another view to stop it."

    def _place_held_out(self) -> None:
        run, after = self.result, self.projection and self.projection.after
        if run and after and len(run.judged_rows) and not self._jobs.is_busy(Part.PROJECTION):
            self._jobs.submit(Part.HELD_OUT, lambda _: place_held_out(run, after), expires=False)
        else:
            self._discard(Part.HELD_OUT)

    def _place_rival(self) -> None:
        run, projection, rival = self.left_run, self.projection, self.rival
        if run is None or projection is None:
            self._discard(Part.RIVAL)
        elif not (rival and rival.run is run and rival.beside is projection.before):
            self._jobs.submit(Part.RIVAL, partial(place_rival, run, projection))

    def _contrast_runs(self) -> None:
        result, left_run = self.result, self.left_run
        if result is None:
            self._discard(Part.CONTRAST)
        else:
            self._jobs.submit(Part.CONTRAST, lambda _: contrast_runs(result, left_run))

    def _group_rows(self) -> None:
        style = self.style
        if self.data is None or (style.colour, style.shape) == (CLASS_VARIABLE, None):
            self._discard(Part.GROUPINGS)
            return
        colour = self.reader_of(None if style.colour == CLASS_VARIABLE else style.colour)
        shape, kind = self.reader_of(style.shape), style.colour.kind
        self._jobs.submit(
            Part.GROUPINGS,
            lambda monitor: Groupings(
                group_for_colours(colour(monitor)), group_for_shapes(shape(monitor)), kind
            ),
        )

    def _read_metric(self) -> None:
        if self.fitted is None:
            return
        data, metric, per_deviation = self.fitted.data, self.fitted.metric, self.per_deviation
        if (components := metric.components) is None:
            self._jobs.submit(Part.METRIC, partial(view_mapped_metric, data, metric))
        else:
            self._jobs.submit(
                Part.METRIC, lambda _: view_metric(data, components, per_deviation=per_deviation)
            )

    def _start_timeline(self) -> None:
        if self.fitted is not None:
            self._jobs.submit(
                Part.TIMELINE, partial(_compute_timeline, self.fitted), self._show_timeline_progress
            )

    def _study_row(self) -> None:
        data, result = self.data, self.fitted
        row = self._example if self.selection.current is None else self.selection.current
        if data is None or row is None:
            self._discard(Part.STUDY)
        else:
            self._jobs.submit(Part.STUDY, lambda _: study_row(data, row, result))

    def _read_assessment(self) -> None:
        data, result = self.data, self.result
        if result and result.assessment:
            self._last_assessed = result
            self._jobs.submit(Part.SCORES, lambda _: result.class_scores())
        else:
            self._discard(Part.SCORES)
        if data and (run := self._last_assessed):
            self._jobs.submit(Part.DOUBTS, lambda _: suspect_labels(run, data.dataset))
        else:
            self._discard(Part.DOUBTS)

    def _predict_new_rows(self) -> None:
        self._last_run = run = self.result or self._last_run
        if (
            run
            and self.new_predictions
            and self.new_predictions.run is run
            and not self._jobs.is_busy(Part.NEW_PREDICTIONS)
        ):
            return
        # A run that only stands in must not take the cores from the fit that follows it.
        if run and self.data and self.data.dataset.unlabelled and (self.result or run.model.is_calibrated):
            self._jobs.submit(Part.NEW_PREDICTIONS, partial(predict_unlabelled, run, self.data.dataset))
        else:
            self._discard(Part.NEW_PREDICTIONS)

    # Receiving analyses

    def _on_analysed(self, part: Part, analysis: object) -> None:
        """Store an analysis, and start those that had to wait for it."""
        self._store(part, analysis)
        if part == Part.PROJECTION:
            self._place_rival()
            self._place_held_out()
        if part == Part.PROJECTION and self._is_behind:
            self._project(is_update=True)
        if part == Part.TIMELINE and self._is_drawn_by(VariableKind.LOSS):
            self._group_rows()
        if part == Part.TIMELINE and self._example is None and self.timeline and self.data:
            self._example = int(self.data.train[self.timeline.example_row()])
            self._study_row()
        self.changed.emit(part | Part.WAITING)

    def _on_analysis_failed(self, part: Part) -> None:
        self._store(part, None)
        self.changed.emit(part | Part.WAITING)

    def _drop_outdated(self, parts: Part) -> None:
        """Drop analyses whose successors are slow to come. The Before plot stays if it still holds."""
        shown = self.projection
        for part in parts:
            self._store(part, None)
        if Part.PROJECTION in parts and shown and (shown.data, shown.view) == (self.data, self.view):
            self._store(Part.PROJECTION, replace(shown, after=None))
        self.changed.emit(parts)

    def _discard(self, parts: Part) -> None:
        for part in parts:
            self._jobs.discard(part)
            self._store(part, None)

    def _store(self, part: Part, analysis: object) -> None:
        setattr(self, str(part.name).lower(), analysis)
        self._jobs.mark_current(part)
        if isinstance(analysis, Projection) and analysis.view.kind == Kind.TSNE:
            self._tsne = analysis

    def _is_drawn_by(self, kind: VariableKind) -> bool:
        return Variable(kind) in (self.style.colour, self.style.shape)

    def _show_before(self, projection: Projection) -> None:
        self._store(Part.PROJECTION, projection)
        self.changed.emit(Part.PROJECTION)

    def _show_timeline_progress(self, share: float) -> None:
        text = f"{WAITING_TEXT[Part.TIMELINE]} {share:.0%}"
        if text != self._jobs.status.get(Part.TIMELINE):
            self._jobs.status[Part.TIMELINE] = text
            self.changed.emit(Part.WAITING)


def _carried(new_rows: Ints, earlier: Dataset, dataset: Dataset) -> Ints:
    if not (earlier.unlabelled and dataset.unlabelled):
        return new_rows[:0]
    return np.flatnonzero(np.isin(dataset.unlabelled.row_keys, earlier.unlabelled.row_keys[new_rows]))


def _same_classes(labels: frozenset[int], earlier: Dataset, dataset: Dataset) -> frozenset[int]:
    """Match classes by their colours, which a class keeps when it is renamed or others go."""
    is_same = np.isin(dataset.colour_indices, earlier.colour_indices[list(labels)])
    return frozenset(np.flatnonzero(is_same).tolist())


def _differ_in_labels_only(first: PreparedData, second: PreparedData) -> bool:
    """Tell whether only the labels differ. t-SNE never sees them, so its map still holds."""
    has_new_rows = first.dataset.unlabelled or second.dataset.unlabelled
    pairs = (first.train, second.train), (first.test, second.test), (first.features, second.features)
    return not has_new_rows and all(np.array_equal(*pair) for pair in pairs)


def _compute_timeline(result: FitResult, monitor: Monitor) -> Timeline:
    from lmnn_core.analysis.timeline_scan import compute_timeline

    return compute_timeline(result, monitor)
