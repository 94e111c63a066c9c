"""Cross-validates the run on show in the background.

What the verdict needs starts at once. The assessment starts unasked once the user has paused, if it is quick.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, QSettings, QTimer, Signal

from lmnn_core.evaluation.permutation import PermutationTest
from lmnn_core.run.fold_models import model_at_hand
from lmnn_core.run.result import FitResult
from lmnn_core.run.threshold import with_threshold
from lmnn_core.solvers.solution import Status
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Monitor, Step
from lmnn_gui.state.controller import FIT
from lmnn_gui.state.runs import find_again
from lmnn_gui.state.worker import Runner

ASSESS, PERMUTE = "assess", "permute"
AUTOMATIC_KEY = "cross_fit"
PAUSE_MS = 1200
_FITS = 10  # that five rough fits cost, with their rivals and their shuffled columns
_VERDICTS = 3  # that they cost, where the verdict has been through the same folds
_UNASKED_SECONDS = 60
_COSTLY_VERDICT_SECONDS = 10


def is_quick(run: FitResult) -> bool:
    """Tell whether the assessment is sure to be quick.

    A fit's own time is only a bound, and is never shown as a forecast: it may hold Auto's search, the
    compiler and the last digits of the certificate, none of which the folds repeat.
    """
    bounds = [_FITS * run.seconds]
    if run.cross_validation and run.judging_seconds:
        bounds.append(_VERDICTS * run.judging_seconds)
    return min(bounds) < _UNASKED_SECONDS


def is_quick_to_explain(run: FitResult, row: int | None) -> bool:
    """Tell whether a row's reasons take no fit, or only quick ones. None stands for a new row."""
    found = model_at_hand(run, row)
    return bool(found and found[0].is_calibrated) or (is_quick(run) and not _was_stopped(run))


def _was_stopped(run: FitResult) -> bool:
    return run.metric.status is Status.CANCELLED or run.is_sampled


def lacks_verdict(run: FitResult) -> bool:
    """Tell whether further fits would complete the verdict. Here a test share of 0 gets one too."""
    is_beyond_judging = any(notice.code == "unjudged" for notice in run.notices)
    return run.awaits_judging or (run.held_out is None and not len(run.data.test) and not is_beyond_judging)


def costly_results(run: FitResult) -> list[object]:
    """List what was found after the fit, and is worth saving since it is slow to find or was chosen."""
    results: list[object] = list(filter(None, (run.permutation_test, run.model.threshold)))
    if (run.judging_seconds or 0) >= _COSTLY_VERDICT_SECONDS:
        results.append(run.cross_validation or run.other_errors)
    if run.assessment and (run.assessment.subsets or not is_quick(run)):
        results.append(run.assessment)
    return results


class Assessing(QObject):
    changed = Signal()
    done = Signal(FitResult, FitResult)  # a run, and the same with its verdict or its assessment
    permuted = Signal(FitResult, PermutationTest)
    permuting_failed = Signal(Exception)

    def __init__(self, runner: Runner, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.is_automatic = bool(QSettings().value(AUTOMATIC_KEY, True, bool))
        self.working_on: FitResult | None = None
        self.step = Step("")
        self.problems = WeakKeyDictionary[FitResult, str]()  # "" after Stop; neither is tried again unasked
        self._runner = runner
        self._shown: FitResult | None = None
        self._permuting: FitResult | None = None
        self._is_asked_for = self._is_for_verdict = False
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._start_unasked)
        runner.busy_changed.connect(self._give_way)

    @property
    def is_running(self) -> bool:
        """Tell whether the run on show is being cross-validated."""
        return self.working_on is not None and self.working_on is self._shown

    @property
    def is_judging(self) -> bool:
        """Tell whether the verdict of the run on show is on its way."""
        return self._shown is not None and lacks_verdict(self._shown) and self._may_start(self._shown)

    @property
    def is_due(self) -> bool:
        """Tell whether work on the run on show will start by itself."""
        run = self._shown
        if run is None or self.is_running or not self._may_start(run):
            return False
        return lacks_verdict(run) or (self.is_automatic and not run.assessment and is_quick(run))

    def follow(self, shown: FitResult | None, runs: Collection[FitResult]) -> None:
        """Note the run on show, and start the pause afresh.

        A verdict, or work that was asked for, goes on for another run.
        """
        self._shown = shown
        if self.working_on not in (runs if self._is_asked_for else [shown]):
            self._drop()
        if self._permuting and not find_again(self._permuting, runs):
            self._permuting = None
            self._runner.discard(PERMUTE)
        self._wait()

    def carry_over(self, old: FitResult, new: FitResult) -> None:
        """Go on with the work on a run that has only gained another threshold or a permutation test."""
        if new.data is old.data:
            self.working_on = new if self.working_on is old else self.working_on
            if old in self.problems:
                self.problems[new] = self.problems[old]

    def set_automatic(self, is_automatic: bool) -> None:
        self.is_automatic = is_automatic
        QSettings().setValue(AUTOMATIC_KEY, is_automatic)
        self._wait()

    def hold_back(self, run: FitResult) -> None:
        """Start nothing unasked for a run, since the user has stopped its fit."""
        self.problems[run] = ""

    def judge(self) -> None:
        def work(run: FitResult, monitor: Monitor) -> FitResult:
            from lmnn_core.run.assessing import judged

            return judged(run, monitor)

        self._submit(work, "Cross-validating", is_asked_for=True, is_for_verdict=True)

    def start(
        self, *, with_subsets: bool = False, counts: Sequence[int] = (), is_asked_for: bool = True
    ) -> None:
        """Start the assessment."""

        def work(run: FitResult, monitor: Monitor) -> FitResult:
            from lmnn_core.run.assessing import assessed

            return assessed(run, monitor, with_subsets=with_subsets, counts=counts)

        text = "Trying fewer columns" if self._shown and self._shown.assessment else "Cross-validating"
        self._submit(work, text, is_asked_for=is_asked_for)

    def permute(self, count: int) -> None:
        """Start a permutation test of the run on show. It goes on for as long as that run is listed."""
        if (run := self._shown) is None:
            return

        def work(monitor: Monitor) -> PermutationTest | None:
            from lmnn_core.run.assessing import with_permutations

            return with_permutations(run, count, monitor).permutation_test

        self._permuting = run
        self._runner.submit(PERMUTE, work, partial(self.permuted.emit, run), self.permuting_failed.emit)

    def stop(self) -> None:
        self._fail(Cancelled())

    def start_or_stop(self, *, with_subsets: bool = False, counts: Sequence[int] = ()) -> None:
        if self.is_running:
            self.stop()
        else:
            self.start(with_subsets=with_subsets, counts=counts)

    def _may_start(self, run: FitResult) -> bool:
        return run is self.working_on or not (_was_stopped(run) or run in self.problems)

    def _submit(
        self,
        work: Callable[[FitResult, Monitor], FitResult],
        text: str,
        *,
        is_asked_for: bool,
        is_for_verdict: bool = False,
    ) -> None:
        if (run := self._shown) is None:
            return

        def announced(monitor: Monitor) -> FitResult:
            monitor.step(text)
            return work(run, monitor)

        self.problems.pop(run, None)
        self.working_on, self.step = run, Step(text)
        self._is_asked_for, self._is_for_verdict = is_asked_for, is_for_verdict
        self._runner.submit(ASSESS, announced, partial(self._take, run), self._fail, self._note)
        self.changed.emit()

    def _wait(self) -> None:
        self._pause.stop()
        is_free = not self._runner.is_busy(FIT) and (self.working_on is None or self._is_for_verdict)
        if self.is_due and not self.is_judging:
            self._pause.start()
        elif self.is_due and is_free:
            self.judge()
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
        now, self.working_on = self.working_on or run, None
        if now.settings is not run.settings:
            assessed = with_threshold(assessed, now.settings.threshold, now.settings.sensitivity)
        self.done.emit(now, replace(assessed, permutation_test=now.permutation_test))
        self._wait()

    def _fail(self, error: Exception) -> None:
        if self.working_on:
            self.problems[self.working_on] = "" if isinstance(error, Cancelled) else str(error)
        self._drop()
        self._wait()
