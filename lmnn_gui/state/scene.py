"""Holds what the result panels show, and starts the analyses that they need."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from lmnn_core.analysis.column_view import ColumnView, view_column
from lmnn_core.analysis.confusion import Mistakes, mistakes_of
from lmnn_core.analysis.held_out import HeldOutPlot
from lmnn_core.analysis.margin import ChosenRow, RowStudy, study_row
from lmnn_core.analysis.matching import is_same_reading
from lmnn_core.analysis.metric_view import MappedView, MetricView, view_mapped_metric, view_metric
from lmnn_core.analysis.outcome_view import NO_OUTCOME, NumberView, OutcomeView, outcome_view
from lmnn_core.analysis.projection import Projection, View
from lmnn_core.analysis.row_answer import RowAnswer, answer_row
from lmnn_core.analysis.row_values import RowValues
from lmnn_core.analysis.spectra_view import SpectraView, view_spectra
from lmnn_core.analysis.suspect_labels import SuspectLabels, suspect_labels
from lmnn_core.analysis.timeline import LAST_FRAME, TIMES, Timeline
from lmnn_core.analysis.two_runs import Contrast, Rival, contrast_runs
from lmnn_core.analysis.unlabelled import UnlabelledPredictions, predict_unlabelled
from lmnn_core.data.edits.edit import Edit
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.evaluation.scores import ClassScores
from lmnn_core.model.metric import Metric, MetricProgress
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.run.result import FitResult
from lmnn_core.run.verdict import Verdict, verdict_of
from lmnn_core.solvers.solution import Round, Status
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.notices import Remedy
from lmnn_gui import theme
from lmnn_gui.state.analyses import STOPPED, WAITING_TEXT, Analyses, Analysis, Part
from lmnn_gui.state.assessing import Assessing, is_quick_to_explain
from lmnn_gui.state.comparing import Comparing
from lmnn_gui.state.placing import Placing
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
    column_chosen = Signal()
    edit_wanted = Signal(Edit)
    threshold_wanted = Signal(object, object)  # the settings `threshold` and `sensitivity`
    remedy_wanted = Signal(Remedy)  # and then a fit

    projection = Analysis[Projection](Part.PROJECTION)
    held_out = Analysis[HeldOutPlot](Part.HELD_OUT)
    rival = Analysis[Rival](Part.RIVAL)  # where the left run's rows stand
    contrast = Analysis[Contrast](Part.CONTRAST)
    groupings = Analysis[Groupings](Part.GROUPINGS)
    metric = Analysis[MetricView | MappedView](Part.METRIC)
    spectra = Analysis[SpectraView](Part.SPECTRA)
    timeline = Analysis[Timeline](Part.TIMELINE)
    study = Analysis[RowStudy](Part.STUDY)
    answer = Analysis[RowAnswer](Part.ANSWER)
    column_view = Analysis[ColumnView](Part.COLUMN)
    scores = Analysis[list[ClassScores]](Part.SCORES)
    doubts = Analysis[SuspectLabels](Part.DOUBTS)
    new_predictions = Analysis[UnlabelledPredictions](Part.NEW_PREDICTIONS)

    def __init__(self, runner: Runner, comparing: Comparing, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.comparing, self.assessing = comparing, Assessing(runner, self)
        self.selection, self.search = Selection(self), RowSearch(runner, self)
        self.analyses = Analyses(runner, self)
        self._placing = Placing(self)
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
        self.style = PlotStyle()
        self.frame = LAST_FRAME
        self.has_equal_axes = self.per_deviation = True
        self.is_pretreated = False  # how spectra are shown
        self.tab = ""  # the name of the open page; empty while the tabs are folded
        self._column = ""  # whose values are shown; else the most important one's are
        self._example: int | None = None  # the row that is studied while none is selected
        self._is_fitting_limited_rank = False
        self._compared: Comparison | None = None  # which the verdict has heard of
        # The latest on show of this reading. They stand in after an edit, so that the user can work on.
        self._last_run: FitResult | None = None
        self._last_assessed: FitResult | None = None
        self.analyses.finished.connect(self._on_analysed)
        self.analyses.changed.connect(self.changed)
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
        return self._placing.held_out_points if self.frame == LAST_FRAME else None

    @property
    def view(self) -> View:
        return self._placing.view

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
        return not any(map(self.analyses.is_busy, WAITING_TEXT))

    def was_stopped(self, part: Part) -> bool:
        return self.analyses.status.get(part) == STOPPED

    def placeholder(self, part: Part, what: str) -> str:
        """Say why that part is not there."""
        if part in self.analyses.status:
            return self.analyses.status[part]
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
        self._placing.follow_fit()
        self.changed.emit(Part.PROGRESS | Part.WAITING)

    def replace_run(self, old: FitResult, new: FitResult) -> None:
        """Replace a run by itself with more known of it, and update only what follows from that."""
        parts = Part.RUNS | Part.WAITING
        self.runs = {new if run is old else run: title for run, title in self.runs.items()}
        is_judged_anew = old.held_out is None and new.held_out is not None
        is_decided_anew = new.held_out is not None and new.score is not old.score
        self.assessing.carry_over(old, new)
        if self.left_run is old:
            self.left_run = new
            self._placing.place_rival()
        if self.result is old and new.data is old.data:
            self.result = self._last_run = new
            self._judge()
            self._read_assessment()
            if new.model.threshold != old.model.threshold:
                self._predict_new_rows()
            if self.answer is None and not self.analyses.is_busy(Part.ANSWER):  # its model may have come
                self._answer_row()
            parts |= Part.ASSESSMENT
        if self.result is new and is_judged_anew:
            self._placing.place_held_out()
        if self.result is new and (is_judged_anew or is_decided_anew):
            self.mistakes = mistakes_of(new)
            self._group_rows()
            self._study_row()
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
            is_same = is_same_reading(self.data.dataset, data.dataset)
            carried = self.selection.carried(self.data.dataset, data.dataset, with_hidden=is_same)
            if is_same:
                self._drop_rows()
            else:
                self._forget_rows()
            self.selection.reset(*carried)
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
            self._placing.place_held_out()
        self._study_row()
        self._contrast_runs()
        self._group_rows()
        self._read_spectra()
        self._read_assessment()
        self._predict_new_rows()
        self._change_all()

    def _show_metric(self, was: FitResult | None, is_same_split: bool) -> None:
        """Start the analyses that need only the metric, and so hold from a preview to its run."""
        now = self.fitted
        if was and now and was.settings.feature_map != now.settings.feature_map:
            self.analyses.discard(Part.METRIC)
        if now is None or not is_same_split:
            self.analyses.discard(Part.METRIC | Part.TIMELINE | Part.STUDY)
            self._example = None
        if now is None:
            self.frame = LAST_FRAME
        self._placing.follow_metric(is_comparable=now is not None and is_same_split)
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
            self.analyses.discard(part)
        self.selection.reset()

    def _forget_rows(self) -> None:
        self._drop_rows()
        self._last_run = self._last_assessed = None
        self._placing.forget()
        self.style = replace(self.style, hidden=frozenset())
        self._change_all()
        self.cleared.emit()

    # Following the user

    def set_left_run(self, run: FitResult | None) -> None:
        if run is not self.left_run:
            self.left_run = run
            self.analyses.discard(Part.RIVAL | Part.CONTRAST)
            self._placing.place_rival()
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
            self.frame, self._placing.wants_held_out = frame, False  # the timeline is of the fitted rows
            self.changed.emit(Part.FRAME)

    def show_held_out(self, is_wanted: bool) -> None:
        self.set_frame(LAST_FRAME)
        self._placing.wants_held_out = is_wanted
        self.changed.emit(Part.HELD_OUT)

    def set_view(self, view: View) -> None:
        if view != self.view:
            self._placing.set_view(view)
            self.changed.emit(Part.WAITING)

    def set_per_deviation(self, per_deviation: bool) -> None:
        if per_deviation != self.per_deviation:
            self.per_deviation = per_deviation
            self._read_metric()
            self.changed.emit(Part.WAITING)

    def choose_column(self, name: str) -> None:
        self._column = name
        self._view_column()
        self.column_chosen.emit()

    def explain_row(self) -> None:
        """Explain the chosen row, although that takes a slow fit."""
        self._answer_row(is_asked_for=True)
        self.changed.emit(Part.WAITING)

    def set_pretreated(self, is_pretreated: bool) -> None:
        if is_pretreated != self.is_pretreated:
            self.is_pretreated = is_pretreated
            self._read_spectra()

    def predict_again(self) -> None:
        """Classify the new rows again, after Stop."""
        self._predict_new_rows()
        self.changed.emit(Part.WAITING)

    def _follow_selection(self) -> None:
        self._study_row()
        self.changed.emit(Part.SELECTION | Part.STUDY)

    def _follow_new_selection(self) -> None:
        if self.selection.current is None:
            self._study_row()
        self.changed.emit(Part.NEW_SELECTION | Part.STUDY)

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

    def _contrast_runs(self) -> None:
        result, left_run = self.result, self.left_run
        if result is None:
            self.analyses.discard(Part.CONTRAST)
        else:
            self.analyses.submit(Part.CONTRAST, lambda _: contrast_runs(result, left_run))

    def _group_rows(self) -> None:
        style = self.style
        if self.data is None or (style.colour, style.shape) == (CLASS_VARIABLE, None):
            self.analyses.discard(Part.GROUPINGS)
            return
        colour = self.reader_of(None if style.colour == CLASS_VARIABLE else style.colour)
        shape, kind = self.reader_of(style.shape), style.colour.kind
        self.analyses.submit(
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
            self.analyses.submit(Part.METRIC, partial(view_mapped_metric, data, metric))
        else:
            self.analyses.submit(
                Part.METRIC, lambda _: view_metric(data, components, per_deviation=per_deviation)
            )

    def _read_spectra(self) -> None:
        if self.data and self.data.dataset.spectrum:
            self.analyses.submit(Part.SPECTRA, partial(view_spectra, self.data, self.is_pretreated))
        else:
            self.analyses.discard(Part.SPECTRA)

    def _start_timeline(self) -> None:
        if self.fitted is not None:
            self.analyses.submit(
                Part.TIMELINE, partial(_compute_timeline, self.fitted), self._show_timeline_progress
            )

    def _study_row(self) -> None:
        data, chosen = self.data, self.selection.chosen
        row = chosen or (None if self._example is None else ChosenRow(self._example))
        result = self.result if row and row.is_new else self.fitted  # a preview predicts nothing
        if data is None or row is None:
            self.analyses.discard(Part.STUDY)
        else:
            self.analyses.submit(Part.STUDY, lambda _: study_row(data, row, result))
        self._answer_row()

    def _answer_row(self, *, is_asked_for: bool = False) -> None:
        run, row = self.result, self.selection.chosen
        if run is None or not self.answer or self.answer.row != row or self.answer.metric is not run.metric:
            self.analyses.discard(Part.ANSWER)
        if run and row and (is_asked_for or is_quick_to_explain(run, row.known)):
            self.analyses.submit(Part.ANSWER, lambda monitor: answer_row(run, row, monitor.quiet()))

    def _view_column(self) -> None:
        if (run := self.result) is None or run.assessment is None:
            self.analyses.discard(Part.COLUMN)
            return
        first = max(run.assessment.importance, key=lambda each: (each.column == self._column, each.mean))
        self.analyses.submit(Part.COLUMN, lambda _: view_column(run.data, first.column))

    def _read_assessment(self) -> None:
        data, result = self.data, self.result
        self._view_column()
        if result and result.assessment:
            self._last_assessed = result
            self.analyses.submit(Part.SCORES, lambda _: result.class_scores())
        else:
            self.analyses.discard(Part.SCORES)
        if data and (run := self._last_assessed):
            self.analyses.submit(Part.DOUBTS, lambda _: suspect_labels(run, data.dataset))
        else:
            self.analyses.discard(Part.DOUBTS)

    def _predict_new_rows(self) -> None:
        self._last_run = run = self.result or self._last_run
        if (
            run
            and self.new_predictions
            and self.new_predictions.run is run
            and not self.analyses.is_busy(Part.NEW_PREDICTIONS)
        ):
            return
        # A run that only stands in must not take the cores from the fit that follows it.
        if run and self.data and self.data.dataset.unlabelled and (self.result or run.model.is_calibrated):
            self.analyses.submit(Part.NEW_PREDICTIONS, partial(predict_unlabelled, run, self.data.dataset))
        else:
            self.analyses.discard(Part.NEW_PREDICTIONS)

    # Receiving analyses

    def _on_analysed(self, part: Part) -> None:
        """Start the analyses that had to wait for this one."""
        if part == Part.PROJECTION:
            self._placing.follow_projection()
        if part == Part.TIMELINE and self._is_drawn_by(VariableKind.LOSS):
            self._group_rows()
        if part == Part.TIMELINE and self._example is None and self.timeline and self.data:
            self._example = int(self.data.train[self.timeline.example_row()])
            if self.selection.chosen is None:
                self._study_row()

    def _is_drawn_by(self, kind: VariableKind) -> bool:
        return Variable(kind) in (self.style.colour, self.style.shape)

    def _show_timeline_progress(self, share: float) -> None:
        text = f"{WAITING_TEXT[Part.TIMELINE]} {share:.0%}"
        if text != self.analyses.status.get(Part.TIMELINE):
            self.analyses.status[Part.TIMELINE] = text
            self.changed.emit(Part.WAITING)


def _compute_timeline(result: FitResult, monitor: Monitor) -> Timeline:
    from lmnn_core.analysis.timeline_scan import compute_timeline

    return compute_timeline(result, monitor)
