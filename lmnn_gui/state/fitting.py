"""Preparing and fitting in the background, also live, and what becomes of the result."""

from PySide6.QtCore import QObject, QSettings, QTimer, Signal

from lmnn_core.data.dataset import Dataset
from lmnn_core.model.metric import MetricProgress
from lmnn_core.preprocessing.prepared_data import PreparedData, prepare
from lmnn_core.run.result import FitRequest, FitResult
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_gui.state import engine
from lmnn_gui.state.run_facts import (
    LIVE_SECONDS,
    can_refit_live,
    chosen_settings,
    on_dataset,
    sharing_features,
)
from lmnn_gui.state.worker import Runner

FIT, PREPARE = "fit", "prepare"
_PREPARE_DELAY_MS = 150  # lets a drag come to rest
_FOLLOWS_KEY = "live"


class Fitting(QObject):
    changed = Signal()  # any of the public attributes
    dataset_changed = Signal()
    data_shown = Signal(PreparedData)
    progressed = Signal(MetricProgress)
    result_shown = Signal(FitResult)
    tuned = Signal()  # the result just shown is Auto's
    stopped_early = Signal()  # before there was a metric to keep
    problem_changed = Signal(str)  # empty once the user has moved on

    def __init__(self, runner: Runner, parent: QObject | None) -> None:
        super().__init__(parent)
        self.settings = FitSettings()
        self.fitting = self.settings  # those of the latest fit to start
        self.prepared: PreparedData | None = None
        self.runs: tuple[FitResult, ...] = ()
        self.result: FitResult | None = None  # the run on show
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
        self._fitted_on: Dataset | None = None  # of the running fit, with any new rows that came meanwhile
        self._live_field: str | None = None  # what the running fit follows

    @property
    def dataset(self) -> Dataset | None:
        return self.prepared.dataset if self.prepared else None

    @property
    def is_fitting(self) -> bool:
        return self._runner.is_busy(FIT) and not self._is_live

    @property
    def is_out_of_date(self) -> bool:
        return self.result is not None and not self._is_live and chosen_settings(self.result) != self.settings

    @property
    def is_settled(self) -> bool:
        return not (self._prepare_soon.isActive() or any(map(self._runner.is_busy, (FIT, PREPARE))))

    def set_follows_sliders(self, follows: bool) -> None:
        self.follows_sliders = follows
        QSettings().setValue(_FOLLOWS_KEY, follows)
        self.changed.emit()

    def report(self, error: Exception) -> None:
        if isinstance(error, InputError):
            self.problem_changed.emit(str(error))

    def clear_problem(self) -> None:
        self.problem_changed.emit("")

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
        return can_refit_live(run, self.settings)

    def _follow_slider(self) -> None:
        field, self._moved_field = self._moved_field, None
        self._is_live = True
        self._live_patience.start()
        self._submit_fit(self.settings, field)

    def _submit_fit(self, settings: FitSettings, live_field: str | None = None) -> None:
        if not self.dataset:
            return
        self.fitting, asked = settings, self.settings
        self._fitted_on, self._live_field = self.dataset, live_field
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
        result = sharing_features(on_dataset(result, self._fitted_on or result.data.dataset), self.runs)
        replaced = self._dragged[1] if self._dragged and self._dragged[0] == live_field else None
        self.runs = (*(run for run in self.runs if run is not replaced), result)
        self._dragged = (live_field, result) if live_field else None
        self.result = result
        if asked == self.settings or result.data.dataset is not self.dataset:
            self._drop_preparing()
            self.settings, self.prepared = chosen_settings(result), result.data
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
