"""Cross-fits the run on show in the background: unasked once the user has paused, if that is quick."""

from collections.abc import Collection
from functools import partial
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, QSettings, QTimer, Signal

from lmnn_core.run.result import FitResult
from lmnn_core.settings import AUTO_SECONDS
from lmnn_core.solvers.solution import Status
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Monitor, Step
from lmnn_gui.state.controller import FIT, refit_seconds
from lmnn_gui.state.worker import Runner

ASSESS = "assess"
AUTOMATIC_KEY = "cross_fit"
PAUSE_MS = 1200
_FOLDS, _FITS = 5, 12  # each fold takes up to five rough fits
_UNASKED_SECONDS = 60


def expected_seconds(run: FitResult) -> float:
    """Guess how long cross-fitting takes. Without test rows, Auto chooses again in each fold."""
    seconds = _FITS * refit_seconds(run)
    if run.trials and not len(run.data.test):
        seconds += _FOLDS * min(run.seconds, AUTO_SECONDS)
    return seconds


def is_quick(run: FitResult) -> bool:
    return expected_seconds(run) < _UNASKED_SECONDS


class Assessing(QObject):
    changed = Signal()
    done = Signal(FitResult, FitResult)  # a run, and the same with its assessment

    def __init__(self, runner: Runner, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.is_automatic = bool(QSettings().value(AUTOMATIC_KEY, True, bool))
        self.working_on: FitResult | None = None
        self.step = Step("")
        self.problems = WeakKeyDictionary[FitResult, str]()  # "" after Stop; neither is tried again unasked
        self._runner = runner
        self._shown: FitResult | None = None
        self._is_asked_for = False
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._start_unasked)
        runner.busy_changed.connect(self._give_way)

    @property
    def is_running(self) -> bool:
        """Tell whether the run on show is being cross-fitted."""
        return self.working_on is not None and self.working_on is self._shown

    @property
    def is_due(self) -> bool:
        """Tell whether cross-fitting will start by itself."""
        run = self._shown
        if not (self.is_automatic and run) or run.assessment or run in self.problems or self.is_running:
            return False
        was_stopped = run.metric.status is Status.CANCELLED or run.is_sampled
        return not was_stopped and (is_quick(run) or not len(run.data.test))

    def follow(self, shown: FitResult | None, runs: Collection[FitResult]) -> None:
        """Note the run on show, and start the pause afresh.

        Work that was asked for goes on for another run.
        """
        self._shown = shown
        if self.working_on not in (runs if self._is_asked_for else [shown]):
            self._drop()
        self._wait()

    def set_automatic(self, is_automatic: bool) -> None:
        self.is_automatic = is_automatic
        QSettings().setValue(AUTOMATIC_KEY, is_automatic)
        self._wait()

    def start(self, *, with_subsets: bool = False, is_asked_for: bool = True) -> None:
        if (run := self._shown) is None:
            return

        def work(monitor: Monitor) -> FitResult:
            monitor.step("Trying fewer columns" if run.assessment else "Cross-fitting")
            from lmnn_core.run.assessing import assessed

            return assessed(run, monitor, with_subsets=with_subsets)

        self.problems.pop(run, None)
        self.working_on, self._is_asked_for, self.step = run, is_asked_for, Step("Cross-fitting")
        self._runner.submit(ASSESS, work, partial(self._take, run), partial(self._fail, run), self._note)
        self.changed.emit()

    def stop(self) -> None:
        if self.working_on:
            self._fail(self.working_on, Cancelled())

    def start_or_stop(self, *, with_subsets: bool = False) -> None:
        if self.is_running:
            self.stop()
        else:
            self.start(with_subsets=with_subsets)

    def _wait(self) -> None:
        if self.is_due:
            self._pause.start()
        else:
            self._pause.stop()
        self.changed.emit()

    def _start_unasked(self) -> None:
        if self._runner.is_busy():
            self._pause.start()
        elif self.is_due:
            self.start(is_asked_for=False)

    def _give_way(self, channel: str, is_busy: bool) -> None:
        if channel == FIT and is_busy and self.working_on:
            self._drop()
            self._wait()

    def _drop(self) -> None:
        self.working_on = None
        self._runner.discard(ASSESS)

    def _note(self, event: object) -> None:
        if isinstance(event, Step):
            self.step = event
            self.changed.emit()

    def _take(self, run: FitResult, assessed: FitResult) -> None:
        self.working_on = None
        self.done.emit(run, assessed)
        self._wait()

    def _fail(self, run: FitResult, error: Exception) -> None:
        self.problems[run] = "" if isinstance(error, Cancelled) else str(error)
        self._drop()
        self._wait()
