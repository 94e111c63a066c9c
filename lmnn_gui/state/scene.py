"""What the result panels show, and every way in which that changes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from lmnn_core.analysis.confusion import Mistakes, mistakes_of
from lmnn_core.analysis.matching import is_same_reading, places_in
from lmnn_core.analysis.projection import Kind, View
from lmnn_core.analysis.timeline import LAST_FRAME, TIMES
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits.edit import Edit
from lmnn_core.data.prepare.prepared_data import PreparedData
from lmnn_core.evaluation.verdict import Verdict
from lmnn_core.pipeline.metric import MetricProgress
from lmnn_core.run.result import FitResult
from lmnn_core.run.verdict import verdict_of
from lmnn_core.solvers.solution import Round, Status
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.notices import Remedy
from lmnn_gui import theme
from lmnn_gui.state.analyses import WAITING_TEXT, Part
from lmnn_gui.state.assessing import Assessing
from lmnn_gui.state.comparing import Comparing
from lmnn_gui.state.finding import Finding
from lmnn_gui.state.look import BY_CLASS
from lmnn_gui.state.scene_work import SceneWork
from lmnn_gui.state.worker import Runner

__all__ = ["Part", "Scene"]


class Scene(SceneWork):
    cleared = Signal()  # the data is gone, and nothing of it may stay in any panel
    run_wanted = Signal(FitResult)  # on show
    left_run_chosen = Signal()
    edit_wanted = Signal(Edit)
    remedy_wanted = Signal(Remedy)  # and then a fit

    def __init__(self, runner: Runner, comparing: Comparing, parent: QObject | None = None) -> None:
        super().__init__(runner, parent)
        self.comparing, self.assessing = comparing, Assessing(runner, self)
        self.histories: dict[int, tuple[Round, ...]] = {}  # of the fit under way, by the number of the pass
        self.mistakes: tuple[Mistakes, Mistakes] | None = None  # Euclidean, then the rule that predicts
        self.verdict: Verdict | None = None
        self.runs: Mapping[FitResult, str] = {}  # with their titles
        self.frame = LAST_FRAME
        self.has_equal_axes = True
        self.finding = Finding(runner, self)
        self.tab = ""  # the name of the open page; empty while the tabs are folded
        self.is_fitting = self.is_out_of_date = False
        self._is_fitting_limited_rank = False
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
    def is_rank_limited(self) -> bool:
        """Such a fit is not convex, and its gap says nothing unless it has closed."""
        if self.result is None:
            return self._is_fitting_limited_rank
        limit = self.result.settings.solver.n_components or np.inf
        return any(
            part.status != Status.OPTIMAL and limit < part.components.shape[1]
            for part in self.result.metric.parts
        )

    def absence(self, part: Part, what: str) -> str:
        """Why that part is not there."""
        if part in self._waiting:
            return self._waiting[part]
        return "Fitting…" if self.is_fitting or self.progress else f"Press Fit to see {what}."

    def clear(self) -> None:
        """For another table."""
        self.runs, self.left_run = {}, None
        self.look = replace(self.look, colour=BY_CLASS, shape=None, own_colours={})
        self._forget_rows()

    def _drop_rows(self) -> None:
        """Nothing is signalled."""
        self.data = self.result = self.progress = self.mistakes = self._example = None
        self.verdict, self.histories, self.frame = None, {}, LAST_FRAME
        for part in WAITING_TEXT:
            self._discard(part)
        self.selection.reset()

    def _forget_rows(self) -> None:
        self._drop_rows()
        self._tsne = self._last_run = self._last_assessed = None
        self.view = View(Kind.PRINCIPAL if self.view.kind == Kind.TSNE else self.view.kind)
        self.look = replace(self.look, hidden=frozenset())
        self._change_all()
        self.cleared.emit()

    def show_data(self, data: PreparedData) -> None:
        self._show(data, None)

    def show_result(self, result: FitResult) -> None:
        if result is not self.result:
            self._show(result.data, result)

    def _show(self, data: PreparedData, result: FitResult | None) -> None:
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
        earlier, was = self.data, self.result
        self.data, self.result, self.progress = data, result, None
        is_same_split = earlier is not None and np.array_equal(earlier.train, data.train)
        if was and result and was.settings.feature_map != result.settings.feature_map:
            self._discard(Part.METRIC)
        if result is None or not is_same_split:
            self._discard(Part.METRIC | Part.TIMELINE | Part.STUDY)
            self._example = None
            self.projection = replace(self.projection, after=None) if self.projection else None
        self.mistakes, self.histories = None, {}
        self.verdict = verdict_of(result) if result else None
        self._tsne = replace(self._tsne, after=None) if self._tsne else None
        if result is None:
            self.frame = LAST_FRAME
        else:
            self.mistakes = mistakes_of(result)
        self._project()
        self._read_metric()
        self._trace()
        self._study()
        self._contrast()
        self._group()
        self._read_assessment()
        self._judge_newcomers()
        self._change_all()

    def replace_run(self, old: FitResult, new: FitResult) -> None:
        """By the same run with more known of it. All that doesn't follow from that stays as it is."""
        parts = Part.RUNS | Part.WAITING
        self.runs = {new if run is old else run: title for run, title in self.runs.items()}
        is_judged_anew = new.assessment is not None and old.assessment is None and not len(new.data.test)
        if self.left_run is old:
            self.left_run = new
            self._place_rival()
        if self.result is old and new.data is old.data:
            self.result = self._last_run = new
            self.verdict = verdict_of(new)
            self._read_assessment()
            parts |= Part.ASSESSMENT
        if self.result is new and is_judged_anew:
            self.mistakes = mistakes_of(new)
            self._group()
            parts |= Part.MISTAKES
        if new in (self.result, self.left_run):
            self._contrast()
        self.changed.emit(parts)

    def show_progress(self, progress: MetricProgress) -> None:
        if self.data is None:
            return
        if self.result is not None:
            self.show_data(self.data)
        self.progress = progress
        self.histories[progress.pass_number] = progress.history
        self._is_behind = self.view.kind != Kind.TSNE
        if self._is_behind and not self._is_busy(Part.PROJECTION):
            self._project(is_update=True)
        self.changed.emit(Part.PROGRESS | Part.WAITING)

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

    def set_left_run(self, run: FitResult | None) -> None:
        if run is not self.left_run:
            self.left_run = run
            self._discard(Part.RIVAL | Part.CONTRAST)
            self._place_rival()
            self._contrast()
            self.changed.emit(Part.RUNS | Part.RIVAL | Part.CONTRAST | Part.WAITING)
            self.left_run_chosen.emit()

    def restyle(self, **changes: Any) -> None:
        """By the fields of `Look`."""
        was, look = self.look, replace(self.look, **changes)
        self.look = look if look.colour == was.colour else replace(look, hidden=frozenset())
        if (look.colour, look.shape) != (was.colour, was.shape):
            self._group()
        if look != was:
            self.changed.emit(Part.LOOK if look.own_colours == was.own_colours else ~Part(0))

    def set_own_colour(self, column: str, value: str, colour: str) -> None:
        own = self.look.own_colours
        self.restyle(own_colours={**own, column: {**own.get(column, {}), value: colour}})

    def judge_again(self) -> None:
        """The new rows, after Stop."""
        self._judge_newcomers()
        self.changed.emit(Part.WAITING)

    def set_tab(self, name: str) -> None:
        if name != self.tab:
            self.tab = name
            self.changed.emit(Part.TAB)

    def set_equal_axes(self, is_equal: bool) -> None:
        if is_equal != self.has_equal_axes:
            self.has_equal_axes = is_equal
            self.changed.emit(Part.AXES)

    def set_time(self, t: float) -> None:
        """To the nearest frame: 0 is the Euclidean metric and 1 the learned one."""
        if self.result is not None:
            self.set_frame(round(min(max(t, 0), 1) * LAST_FRAME))

    def set_view(self, view: View) -> None:
        if view != self.view:
            self.view = view
            self._project()
            self.changed.emit(Part.WAITING)

    def set_frame(self, frame: int) -> None:
        if frame != self.frame:
            self.frame = frame
            self.changed.emit(Part.FRAME)

    def set_per_deviation(self, per_deviation: bool) -> None:
        if per_deviation != self.per_deviation:
            self.per_deviation = per_deviation
            self._read_metric()
            self.changed.emit(Part.WAITING)

    def _follow_selection(self) -> None:
        self._study()
        self.changed.emit(Part.SELECTION | Part.STUDY)

    def _follow_new_selection(self) -> None:
        self.changed.emit(Part.NEW_SELECTION)

    def _follow_assessing(self) -> None:
        self.changed.emit(Part.ASSESSING)

    def _follow_hidden(self) -> None:
        self.changed.emit(Part.HIDDEN)

    def _follow_comparison(self) -> None:
        self.changed.emit(Part.COMPARISON)

    def _change_all(self) -> None:
        self.changed.emit(~Part(0))


def _carried(new_rows: Ints, earlier: Dataset, dataset: Dataset) -> Ints:
    if not (earlier.unlabelled and dataset.unlabelled):
        return new_rows[:0]
    return np.flatnonzero(np.isin(dataset.unlabelled.row_keys, earlier.unlabelled.row_keys[new_rows]))


def _same_classes(labels: frozenset[int], earlier: Dataset, dataset: Dataset) -> frozenset[int]:
    """By their colours, which a class keeps when it is renamed or others go."""
    is_same = np.isin(dataset.colour_indices, earlier.colour_indices[list(labels)])
    return frozenset(np.flatnonzero(is_same).tolist())
