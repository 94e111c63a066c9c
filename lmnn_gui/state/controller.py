"""The data, settings, runs and comparison. Widgets send their intent here and draw what is announced."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, QSettings, QTimer, Signal

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.prepare.prepared_data import PreparedData, prepare
from lmnn_core.errors import Cancelled, InputError
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.notices import Notice
from lmnn_core.pipeline.metric import MetricProgress
from lmnn_core.run.result import FitRequest, FitResult
from lmnn_core.settings import AUTO_SECONDS, FitSettings, SplitSettings
from lmnn_core.solvers.solution import Status
from lmnn_gui.state import engine
from lmnn_gui.state.comparing import Comparing
from lmnn_gui.state.presets import with_preset
from lmnn_gui.state.worker import Runner

FIT, PREPARE = "fit", "prepare"
LIVE_FIELDS = ("n_neighbors", "mu", "ridge")
LIVE_SECONDS = 1.0  # a fit that took longer does not follow the sliders
_PREPARE_DELAY_MS = 150  # lets a drag come to rest
_FOLLOWS_KEY = "live"


class Controller(QObject):
    changed = Signal()  # any of the public attributes
    dataset_changed = Signal()
    data_shown = Signal(PreparedData)
    progressed = Signal(MetricProgress)
    result_shown = Signal(FitResult)
    tuned = Signal()  # the result just shown is Auto's
    stopped_early = Signal()  # before there was a metric to keep
    problem_changed = Signal(str)  # empty once the user has moved on

    def __init__(self, runner: Runner, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.settings = FitSettings()
        self.fitting = self.settings  # those of the latest fit to start
        self.prepared: PreparedData | None = None
        self.runs: tuple[FitResult, ...] = ()
        self.result: FitResult | None = None  # the run on show
        self.names: dict[FitResult, str] = {}  # of the runs that the user has named
        self.auto_seconds = AUTO_SECONDS
        self.auto_map = "auto"  # or "linear", to which Auto then keeps
        self.comparing = Comparing(runner, self)
        self.follows_sliders = bool(QSettings().value(_FOLLOWS_KEY, True, bool))
        self._runner = runner
        self._is_live = False  # the running fit follows a slider, and is too young to be worth showing
        self._is_watching = False  # the plots follow the running fit, until the user picks an earlier run
        self._moved_field: str | None = None  # the slider that the next live fit answers
        self._dragged: tuple[str, FitResult] | None = None  # the run that more of the same drag replaces
        self._prepare_soon = QTimer(self, singleShot=True, interval=_PREPARE_DELAY_MS)
        self._prepare_soon.timeout.connect(self._prepare)
        self._live_patience = QTimer(self, singleShot=True, interval=round(1000 * LIVE_SECONDS))
        self._live_patience.timeout.connect(self._show_as_slow)
        self.changed.connect(self._aim_comparison)

    @property
    def dataset(self) -> Dataset | None:
        return self.prepared.dataset if self.prepared else None

    @property
    def run_titles(self) -> dict[FitResult, str]:
        """A run without a name goes by its place, as it does in the commands."""
        return {run: self.names.get(run) or f"Run {number}" for number, run in enumerate(self.runs, 1)}

    @property
    def is_fitting(self) -> bool:
        return self._runner.is_busy(FIT) and not self._is_live

    @property
    def is_out_of_date(self) -> bool:
        return self.result is not None and not self._is_live and _chosen(self.result) != self.settings

    @property
    def is_settled(self) -> bool:
        return not (self._prepare_soon.isActive() or any(map(self._runner.is_busy, (FIT, PREPARE))))

    @property
    def notices(self) -> tuple[Notice, ...]:
        if self.result and not self.is_out_of_date:
            return self.result.notices
        return self.prepared.notices if self.prepared else ()

    def adopt(
        self,
        prepared: PreparedData | None,
        settings: FitSettings,
        runs: tuple[FitResult, ...] = (),
        shown: FitResult | None = None,
        comparison: Comparison | None = None,
        names: Sequence[str] = (),
    ) -> None:
        """Replace everything by other data, or by none."""
        self._drop_fit()
        self._drop_preparing()
        self.prepared, self.settings, self.runs, self.result = prepared, settings, runs, shown
        self._dragged, self.names = None, dict(zip(runs, names, strict=False))
        self.dataset_changed.emit()
        self.comparing.adopt(comparison, self.dataset)
        self.clear_problem()
        self._show()

    def revise(self, prepared: PreparedData, settings: FitSettings) -> None:
        """Go on with the same table under other columns or edits. Each run keeps its own."""
        self._drop_fit()
        self._drop_preparing()
        self.prepared, self.settings = prepared, settings
        self.result = self._dragged = None
        self.clear_problem()
        self._show()

    def edit(self, **changes: Any) -> None:
        """By the settings' own names."""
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
        if _preparation_of(settings) != _preparation_of(earlier):
            self._runner.discard(PREPARE)
            self._prepare_soon.start()
        if moved_field and not self._runner.is_busy(FIT):
            self._follow_slider()
        self.changed.emit()

    def choose_preset(self, name: str) -> None:
        if self.dataset:
            self.set_settings(with_preset(name, self.dataset, self.settings))

    def set_auto_map(self, feature_map: str) -> None:
        self.auto_map = feature_map
        self.changed.emit()

    def set_auto_seconds(self, seconds: float) -> None:
        self.auto_seconds = seconds
        self.changed.emit()

    def set_follows_sliders(self, follows: bool) -> None:
        self.follows_sliders = follows
        QSettings().setValue(_FOLLOWS_KEY, follows)
        self.changed.emit()

    def draw_again(self) -> None:
        self.edit(seed=self.settings.split.seed + 1)
        self.fit()

    def fit_with(self, solver: str) -> None:
        self.edit(solver=solver)
        if self.settings.solver.solver == solver:  # else the other settings forbid it, as has been reported
            self.fit()

    def leave_classroom(self) -> None:
        self.edit(classroom=False, **vars(SplitSettings(seed=self.settings.split.seed)))

    def fit(self) -> None:
        self._start_fit(self.settings)

    def auto(self) -> None:
        self._start_fit(self.settings.changed(auto_seconds=self.auto_seconds, feature_map=self.auto_map))

    def begin_drag(self) -> None:
        """Each drag of a slider adds one run. Steps by key or wheel replace the last."""
        self._dragged = None

    def stop(self) -> None:
        self._moved_field = None
        self._runner.stop(FIT)

    def show_run(self, run: FitResult) -> None:
        """Bring a run back with its settings and its columns. A fit that is under way goes on."""
        if self._is_live:
            self._drop_fit()
        self._drop_preparing()
        self.result, self.settings, self.prepared = run, _chosen(run), run.data
        self._dragged = self._moved_field = None
        self.clear_problem()
        self._show()

    def rename_run(self, run: FitResult, name: str) -> None:
        if run in self.runs:
            self.names[run] = " ".join(name.split())
            self._dragged = None  # a named run is worth keeping
            self.changed.emit()

    def remove_run(self, run: FitResult) -> None:
        self.names.pop(run, None)
        self.runs = tuple(other for other in self.runs if other is not run)
        if run is not self.result:
            self.changed.emit()
        elif self.runs:
            self.show_run(self.runs[-1])
        else:
            if self._is_live:
                self._drop_fit()
            self.result = self._dragged = self._moved_field = None
            self._show()

    def report(self, error: Exception) -> None:
        if isinstance(error, InputError):
            self.problem_changed.emit(str(error))

    def clear_problem(self) -> None:
        self.problem_changed.emit("")

    def _aim_comparison(self) -> None:
        settings = replace(self.settings, auto_seconds=self.auto_seconds)
        self.comparing.set_request(FitRequest(self.dataset, settings) if self.dataset else None)

    def _start_fit(self, settings: FitSettings) -> None:
        self._drop_fit()
        self.clear_problem()
        self._is_watching = True
        self._submit_fit(settings)

    def _show(self) -> None:
        self._is_watching = False
        if self.result:
            self.result_shown.emit(self.result)
        elif self.prepared:
            self.data_shown.emit(self.prepared)
        self.changed.emit()

    def _prepare(self) -> None:
        dataset, settings = self.dataset, self.settings
        if dataset:
            self._runner.submit(PREPARE, lambda _: prepare(dataset, settings), self._on_prepared, self.report)

    def _on_prepared(self, prepared: PreparedData) -> None:
        self.prepared = prepared
        if not self.result and not self._runner.is_busy(FIT):
            self.data_shown.emit(prepared)
        self.changed.emit()

    def _drop_preparing(self) -> None:
        self._prepare_soon.stop()
        self._runner.discard(PREPARE)

    def _drop_fit(self) -> None:
        self._end_live()
        self._moved_field = None
        self._runner.discard(FIT)

    def _end_live(self) -> None:
        self._is_live = False
        self._live_patience.stop()

    def _show_as_slow(self) -> None:
        self._end_live()
        self.changed.emit()

    def _can_follow(self) -> bool:
        """Whether the run on show was quick, and only sliders set the settings apart from it."""
        run = self.result
        if not (self.follows_sliders and run) or (self.is_fitting and not self._moved_field):
            return False
        sliders = {name: getattr(self.settings.solver, name) for name in LIVE_FIELDS}
        return (
            _refit_seconds(run) < LIVE_SECONDS
            and run.metric.status is not Status.CANCELLED
            and run.settings.solver.solver == "native"
            and replace(_chosen(run), solver=replace(run.settings.solver, **sliders)) == self.settings
        )

    def _follow_slider(self) -> None:
        field, self._moved_field = self._moved_field, None
        self._is_live = True
        self._live_patience.start()
        self._submit_fit(self.settings, field)

    def _submit_fit(self, settings: FitSettings, live_field: str | None = None) -> None:
        if not self.dataset:
            return
        self.fitting, asked = settings, self.settings
        request, warm = FitRequest(self.dataset, settings), self.result if live_field else None

        self._runner.submit(
            FIT,
            lambda monitor: engine.fit(request, monitor, warm),
            lambda result: self._on_fitted(result, asked, live_field),
            self._on_fit_failed,
            None if live_field else self._on_progress,
        )
        self.changed.emit()

    def _on_progress(self, event: object) -> None:
        if not self._is_watching:
            return
        if isinstance(event, PreparedData):
            self.data_shown.emit(event)
        elif isinstance(event, MetricProgress):
            self.progressed.emit(event)

    def _on_fitted(self, result: FitResult, asked: FitSettings, live_field: str | None) -> None:
        """`asked` is what the side bar held when the fit began."""
        self._end_live()
        result = _sharing_features(result, self.runs)
        replaced = self._dragged[1] if self._dragged and self._dragged[0] == live_field else None
        self.runs = (*(run for run in self.runs if run is not replaced), result)
        self._dragged = (live_field, result) if live_field else None
        self.result = result
        if asked == self.settings or result.data.dataset is not self.dataset:
            self._drop_preparing()
            self.settings, self.prepared = _chosen(result), result.data
        elif self._moved_field and self._can_follow():
            self._follow_slider()
        self._show()
        if result.trials:
            self.tuned.emit()

    def _on_fit_failed(self, error: Exception) -> None:
        self._drop_fit()
        self.report(error)
        self._show()
        if isinstance(error, Cancelled):
            self.stopped_early.emit()


def _chosen(run: FitResult) -> FitSettings:
    """The settings that the side bar shows for a run."""
    return replace(run.settings, auto_seconds=None)


def _refit_seconds(run: FitResult) -> float:
    """Leaves out Auto's search, where the solver's own time is all that a refit takes."""
    is_solver_alone = run.metric.components is not None and run.settings.rule == "knn"
    return (
        run.solution.history[-1].seconds if run.trials and run.solution and is_solver_alone else run.seconds
    )


def _sharing_features(result: FitResult, runs: tuple[FitResult, ...]) -> FitResult:
    """Runs that prepare the rows alike hold one copy of them, which may be hundreds of megabytes."""
    for run in runs:
        is_alike = (run.settings.split, run.settings.preparation) == (
            result.settings.split,
            result.settings.preparation,
        )
        if (
            is_alike
            and run.data.dataset is result.data.dataset
            and run.data.features is not result.data.features
        ):
            return replace(result, data=replace(result.data, features=run.data.features))
    return result


def _preparation_of(settings: FitSettings) -> object:
    """What `prepare` depends on."""
    return settings.split, settings.preparation, settings.solver.n_neighbors
