"""Holds the data, settings, runs and comparison.

Widgets send their intent here and draw what is announced.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, QSettings, QTimer, Signal

from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.evaluation.permutation import PermutationTest
from lmnn_core.evaluation.threshold import why_no_threshold
from lmnn_core.model.metric import MetricProgress
from lmnn_core.preprocessing.prepared_data import PreparedData, prepare
from lmnn_core.project.project import Project
from lmnn_core.run.result import FitRequest, FitResult, Preview
from lmnn_core.run.threshold import with_threshold
from lmnn_core.settings import AUTO_SECONDS, FitSettings, SplitSettings
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.notices import Notice
from lmnn_gui.state import engine
from lmnn_gui.state.comparing import Comparing
from lmnn_gui.state.live import LIVE_FIELDS, LIVE_SECONDS, can_follow_preview, can_follow_run
from lmnn_gui.state.presets import with_preset
from lmnn_gui.state.runs import RunList, find_again, on_dataset
from lmnn_gui.state.worker import Runner

_EDITS = "edits"  # in place of a slider: a series of edits adds one run, as a drag does
FIT, PREPARE = "fit", "prepare"
_PREPARE_DELAY_MS = 150  # lets a drag come to rest
_FOLLOWS_KEY = "live"


class Controller(QObject):
    """Starts every fit and keeps its run. Its signals tell the views what to show."""

    changed = Signal()  # any of the public attributes
    dataset_changed = Signal()
    data_shown = Signal(PreparedData)
    progressed = Signal(MetricProgress)
    previewed = Signal(FitResult)  # the metric of the fit under way, which is no run yet
    result_shown = Signal(FitResult)
    cut_short = Signal(FitResult)  # by Stop, and about to be shown
    tuned = Signal()  # the result just shown is Auto's
    stopped_early = Signal()  # before there was a metric to keep
    problem_changed = Signal(str)  # empty once the user has moved on
    run_replaced = Signal(FitResult, FitResult)  # by itself, with more known of it

    def __init__(self, runner: Runner, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.settings = FitSettings()
        self.fitting = self.settings  # those of the latest fit to start
        self.prepared: PreparedData | None = None
        self.result: FitResult | None = None  # the run on show
        self.follows_sliders = bool(QSettings().value(_FOLLOWS_KEY, True, bool))
        self.auto_seconds = AUTO_SECONDS
        self.auto_map = "auto"  # or "linear", to which Auto then keeps
        self.comparing = Comparing(runner, self)
        self._runner, self._list = runner, RunList()
        self._is_watching = False  # the plots follow the running fit, until the user picks an earlier run
        self._moved_field: str | None = None  # the slider that the next live fit answers
        self._prepare_soon = QTimer(self, singleShot=True, interval=_PREPARE_DELAY_MS)
        self._prepare_soon.timeout.connect(self._prepare)
        self._live_timeout = QTimer(self, singleShot=True, interval=round(1000 * LIVE_SECONDS))
        self._live_timeout.timeout.connect(self.changed)
        self._fitted_on: Dataset | None = None  # of the running fit, with any new rows that came meanwhile
        self._live_field: str | None = None  # what the running fit follows
        self._preview: FitResult | None = None  # on show: of the running fit, or of the one that it replaced
        self._is_fitting_rule = False  # the running fit's metric is there
        self._is_stopping = False
        self.changed.connect(self._update_comparison)

    @property
    def dataset(self) -> Dataset | None:
        return self.prepared.dataset if self.prepared else None

    @property
    def run_titles(self) -> dict[FitResult, str]:
        return self._list.titles

    @property
    def runs(self) -> tuple[FitResult, ...]:
        return self._list.runs

    @property
    def names(self) -> Mapping[FitResult, str]:
        return self._list.names

    @property
    def set_aside(self) -> tuple[Dataset, ...]:
        return self._list.set_aside

    @property
    def notices(self) -> tuple[Notice, ...]:
        if self.result and not self.is_out_of_date:
            return self.result.notices
        return self.prepared.notices if self.prepared else ()

    @property
    def is_fitting(self) -> bool:
        return self._runner.is_busy(FIT) and not self._is_live

    @property
    def is_out_of_date(self) -> bool:
        return self.result is not None and not self._is_live and self.result.refit_settings != self.settings

    @property
    def is_settled(self) -> bool:
        return not (self._prepare_soon.isActive() or any(map(self._runner.is_busy, (FIT, PREPARE))))

    def project(self) -> Project:
        """Return all the work, as it would be saved."""
        assert self.dataset is not None
        return Project(
            self.dataset,
            self.settings,
            self.runs,
            self.runs.index(self.result) if self.result else None,
            self.comparing.comparison,
            run_names=tuple(self.names.get(run, "") for run in self.runs),
            set_aside=self.set_aside,
            other_comparisons={
                own: each for own, each in self.comparing.tables.items() if own is not self.dataset
            },
        )

    def report(self, error: Exception) -> None:
        if isinstance(error, InputError):
            self.problem_changed.emit(str(error))

    def clear_problem(self) -> None:
        self.problem_changed.emit("")

    # The data

    def adopt(
        self,
        prepared: PreparedData | None,
        settings: FitSettings,
        runs: tuple[FitResult, ...] = (),
        shown: FitResult | None = None,
        comparison: Comparison | None = None,
        names: Sequence[str] = (),
        set_aside: tuple[Dataset, ...] = (),
        other_comparisons: Mapping[Dataset, Comparison] | None = None,
    ) -> None:
        """Replace everything by other data, or by none."""
        self._drop_fit()
        self._drop_preparing()
        self.prepared, self.settings, self.result = prepared, settings, shown
        self._list, self._fitted_on = RunList(runs, names, set_aside), None
        self.dataset_changed.emit()
        self.comparing.adopt(comparison, self.dataset)
        self.comparing.tables |= other_comparisons or {}
        self.clear_problem()
        self._show()

    def revise(self, prepared: PreparedData, settings: FitSettings) -> None:
        """Go on with the same table under other columns or edits. Each run keeps its own."""
        self._drop_fit()
        self._drop_preparing()
        if why_no_threshold(prepared.dataset, settings):  # its class has gone, or a third has come
            settings = settings.changed(threshold=None, sensitivity=None)
        self.prepared, self.settings = prepared, settings
        self.result = self._list.dragged = None
        self.clear_problem()
        self._show()

    def take_edited(self, prepared: PreparedData, settings: FitSettings) -> None:
        """Go on with the edited table, as `revise` does, and fit again at once if the run was quick."""
        follows = self._can_follow() or (self._runner.is_busy(FIT) and self._live_field == _EDITS)
        dragged = self._list.dragged
        self.revise(prepared, settings)
        if follows:
            self._list.dragged = dragged
            self._submit_fit(self.settings, _EDITS)

    def take_new_rows(self, dataset: Dataset) -> None:
        """Go on with a dataset that differs only in its new rows, so that every fit still holds."""
        assert self.prepared is not None
        earlier, is_preparing = self.prepared.dataset, self._runner.is_busy(PREPARE)
        for run in self.runs:
            if run.data.dataset is earlier:
                self._swap(run, on_dataset(run, dataset))
        self._fitted_on = dataset if self._fitted_on is earlier else self._fitted_on
        self.prepared = replace(self.prepared, dataset=dataset)
        self.comparing.move(earlier, dataset)
        if is_preparing:
            self._prepare()
        self._show()

    def put_aside(self) -> None:
        """Keep the present edits and new rows, which are about to go out of use, unless a run holds them."""
        if self.dataset:
            self._list.put_aside(self.dataset)

    def discard_set_aside(self) -> None:
        self._list.set_aside = self.set_aside[:-1]
        self.changed.emit()

    def _prepare(self) -> None:
        dataset, settings = self.dataset, self.settings
        if dataset:
            self._runner.submit(
                PREPARE, lambda monitor: prepare(dataset, settings, monitor), self._on_prepared, self.report
            )

    def _on_prepared(self, prepared: PreparedData) -> None:
        self.prepared = prepared
        if not self.result and not self._runner.is_busy(FIT):
            self.data_shown.emit(prepared)
        self.changed.emit()

    def _drop_preparing(self) -> None:
        self._prepare_soon.stop()
        self._runner.discard(PREPARE)

    def _show(self) -> None:
        self._is_watching, self._preview = False, None
        if self.dataset:
            self._list.take_back(self.dataset)
        if self.result:
            self.result_shown.emit(self.result)
        elif self.prepared:
            self.data_shown.emit(self.prepared)
        self.changed.emit()

    # The settings

    def edit(self, **changes: Any) -> None:
        """Change settings by their own names."""
        try:
            settings = self.settings.changed(**changes)
        except InputError as error:
            self.report(error)
            self.changed.emit()
            return
        if settings == self.settings:
            return
        is_live = set(changes) <= set(LIVE_FIELDS) and self._can_follow()
        self.set_settings(settings, moved_field=next(iter(changes)) if is_live else None)

    def set_settings(self, settings: FitSettings, moved_field: str | None = None) -> None:
        earlier, self.settings, self._moved_field = self.settings, settings, moved_field
        self.clear_problem()
        if self._is_live and not moved_field:
            self._drop_fit()
            self._show()
        if _preparation_of(settings) != _preparation_of(earlier):
            self._runner.discard(PREPARE)
            self._prepare_soon.start()
        if moved_field and (self._is_fitting_rule or not self._runner.is_busy(FIT)):
            self._follow_slider()
        self.changed.emit()

    def choose_preset(self, name: str) -> None:
        if self.dataset:
            self.set_settings(with_preset(name, self.dataset, self.settings))

    def choose_matrix(self, path: str) -> None:
        """Use a file's matrix in place of a learned one. The settings that it can't go with give way."""
        self.edit(metric=path, learner="lmnn", feature_map="linear", rule=self.settings.plain_rule)
        self.fit()

    def set_auto_map(self, feature_map: str) -> None:
        self.auto_map = feature_map
        self.changed.emit()

    def set_auto_seconds(self, seconds: float) -> None:
        self.auto_seconds = seconds
        self.changed.emit()

    def leave_classroom(self) -> None:
        self.edit(classroom=False, **vars(SplitSettings(seed=self.settings.split.seed)))

    def _update_comparison(self) -> None:
        settings = replace(self.settings, auto_seconds=self.auto_seconds)
        self.comparing.set_request(FitRequest(self.dataset, settings) if self.dataset else None)

    # Fitting

    def fit(self) -> None:
        self._start_fit(self.settings)

    def auto(self) -> None:
        settings = self.settings.changed(auto_seconds=self.auto_seconds, feature_map=self.auto_map)
        if self.auto_map == "linear" and settings.rule == "ensemble":  # whose other parts are not linear
            settings = settings.changed(rule=settings.plain_rule)
        self._start_fit(settings)

    def fit_with(self, solver: str) -> None:
        self.edit(solver=solver)
        if self.settings.solver.solver == solver:  # else the other settings forbid it, as has been reported
            self.fit()

    def draw_again(self) -> None:
        self.edit(seed=self.settings.split.seed + 1)
        self.fit()

    def stop(self) -> None:
        self._moved_field, self._is_stopping = None, True
        self._runner.stop(FIT)

    def _start_fit(self, settings: FitSettings) -> None:
        self._drop_fit()
        self.clear_problem()
        self._submit_fit(settings)

    def _submit_fit(self, settings: FitSettings, live_field: str | None = None) -> None:
        if not self.dataset:
            return
        self.fitting, asked = settings, self.settings
        self._fitted_on, self._live_field = self.dataset, live_field
        self._is_watching, self._is_fitting_rule, self._is_stopping = True, False, False
        request, warm = FitRequest(self.dataset, settings), self.result if live_field else None

        self._runner.submit(
            FIT,
            lambda monitor: engine.fit(request, monitor, warm),
            lambda result: self._on_fitted(result, asked, live_field),
            self._on_fit_failed,
            self._on_progress,
        )
        self.changed.emit()

    def _on_progress(self, event: object) -> None:
        if not self._is_watching:
            return
        if isinstance(event, Preview):
            self._on_preview(event.run)
        elif isinstance(event, PreparedData) and not self._live_field:
            self.data_shown.emit(event)
        elif isinstance(event, MetricProgress) and not self._live_field:
            self.progressed.emit(event)

    def _on_preview(self, preview: FitResult) -> None:
        """Draw the metric. If a slider has moved on meanwhile, the rule that follows is not wanted."""
        self._preview, self._is_fitting_rule = preview, True
        self.previewed.emit(preview)
        if self._moved_field and self._can_follow():
            self._follow_slider()

    def _on_fitted(self, result: FitResult, asked: FitSettings, live_field: str | None) -> None:
        """List and show a new run. `asked` is what the side bar held when the fit began."""
        self._live_timeout.stop()
        self._preview, self._is_fitting_rule = None, False
        result = on_dataset(result, self._fitted_on or result.data.dataset)
        self.result = result = self._list.add(result, live_field)
        if self._is_stopping:
            self.cut_short.emit(result)
        if asked == self.settings or result.data.dataset is not self.dataset:
            self._drop_preparing()
            self.settings, self.prepared = result.refit_settings, result.data
        elif self._moved_field and self._can_follow():
            self._follow_slider()
        self._show()
        self._is_watching = self._runner.is_busy(FIT)
        if result.trials:
            self.tuned.emit()

    def _on_fit_failed(self, error: Exception) -> None:
        self._drop_fit()
        self.report(error)
        self._show()
        if isinstance(error, Cancelled):
            self.stopped_early.emit()

    def _drop_fit(self) -> None:
        self._live_timeout.stop()
        self._moved_field = self._preview = None
        self._is_fitting_rule = False
        self._runner.discard(FIT)

    # Live refits, which follow a slider or an edit

    def set_follows_sliders(self, follows: bool) -> None:
        self.follows_sliders = follows
        QSettings().setValue(_FOLLOWS_KEY, follows)
        self.changed.emit()

    def begin_drag(self) -> None:
        """Make the next live fit add a run, as each drag does. Steps by key or wheel replace the last."""
        self._list.dragged = None

    @property
    def _is_live(self) -> bool:
        """Tell whether the running fit follows a slider, and is too young to be worth showing as one."""
        return self._live_timeout.isActive()

    def _can_follow(self) -> bool:
        """Tell whether the metric on show was quick, and only sliders set the settings apart from it."""
        if not self.follows_sliders:
            return False
        if self._preview:
            return not self._is_stopping and can_follow_preview(self._preview, self.fitting, self.settings)
        if self.result is None or (self.is_fitting and not self._moved_field):
            return False
        return can_follow_run(self.result, self.settings)

    def _follow_slider(self) -> None:
        field, self._moved_field = self._moved_field, None
        self._live_timeout.start()
        self._submit_fit(self.settings, field)

    # The list of runs

    def show_run(self, run: FitResult) -> None:
        """Bring a run back with its settings and its columns. A fit that is under way goes on."""
        self.put_aside()
        if self._is_live:
            self._drop_fit()
        self._go_to(run)

    def return_to(self, run: FitResult) -> None:
        """Undo or redo to a run's edits, and end any running fit, which would bring its own back."""
        self._drop_fit()
        self._go_to(run)

    def _go_to(self, run: FitResult) -> None:
        self._drop_preparing()
        self.result, self.settings, self.prepared = run, run.refit_settings, run.data
        self._list.dragged = self._moved_field = None
        self.clear_problem()
        self._show()

    def rename_run(self, run: FitResult, name: str) -> None:
        if listed := find_again(run, self.runs):
            self._list.rename(listed, name)
            self.changed.emit()

    def remove_run(self, run: FitResult) -> None:
        self._list.remove(run)
        if run is not self.result:
            self.changed.emit()
        elif self.runs:
            self.show_run(self.runs[-1])
        else:
            if self._is_live:
                self._drop_fit()
            self.result = self._list.dragged = self._moved_field = None
            self._show()

    def set_threshold(self, threshold: str | None, sensitivity: str | None) -> None:
        """Give the run on show, and the fits that follow, another threshold. It needs no new fit."""
        if (run := self.result) is None:
            return
        try:
            moved = with_threshold(run, threshold, sensitivity)
        except InputError as error:
            self.report(error)
            return
        self.settings = self.settings.changed(threshold=threshold, sensitivity=sensitivity)
        self.clear_problem()
        self.replace_run(run, moved)

    def add_permutation_test(self, tested: FitResult, test: PermutationTest) -> None:
        if run := find_again(tested, self.runs):
            self.replace_run(run, replace(run, permutation_test=test))

    def replace_run(self, old: FitResult, new: FitResult) -> None:
        if old in self.runs:
            self._swap(old, new)
            self.changed.emit()

    def _swap(self, old: FitResult, new: FitResult) -> None:
        self._list.swap(old, new)
        self.result = new if self.result is old else self.result
        self.run_replaced.emit(old, new)


def _preparation_of(settings: FitSettings) -> object:
    """Return the settings that `prepare` depends on."""
    return settings.split, settings.preparation, settings.solver.n_neighbors
