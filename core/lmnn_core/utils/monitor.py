"""Progress and cancellation as plain callables."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.wording import duration

_SECONDS_TO_JUDGE_BY, _SHARE_TO_JUDGE_BY = 1.0, 0.02
_REPORTS = 200  # at most, from start to end


@dataclass(frozen=True)
class Step:
    """What is being done now, and the share of it that is finished, if known."""

    text: str
    fraction: float | None = None
    seconds_left: float | None = None

    @property
    def caption(self) -> str:
        return f"{self.text}, about {duration(self.seconds_left)} left" if self.seconds_left else self.text


@dataclass(frozen=True)
class Monitor:
    """`report` gets a `Step`, or a partial result such as `SolverProgress`. All may run on any thread.

    `should_stop` asks for the best result so far. `should_abandon` adds that nobody waits for it.
    """

    report: Callable[[object], None] = lambda event: None
    should_stop: Callable[[], bool] = lambda: False
    should_abandon: Callable[[], bool] = lambda: False
    extras_until: float = math.inf  # the moment after which work that a result can do without is dropped

    def finishing(self) -> "Monitor":
        """For the work that turns what was reached before Stop into a result."""
        return Monitor(self.report, self.should_abandon, self.should_abandon)

    def within(self, seconds: float | None) -> "Monitor":
        """Also asks to stop once that long has passed from now. None sets no deadline."""
        if seconds is None:
            return self
        deadline = time.perf_counter() + seconds
        return replace(self, should_stop=lambda: self.should_stop() or time.perf_counter() > deadline)

    def with_extras_within(self, seconds: float | None) -> "Monitor":
        return self if seconds is None else replace(self, extras_until=time.perf_counter() + seconds)

    def for_extras(self) -> "Monitor":
        return self.within(self.extras_until - time.perf_counter())

    def timed(self) -> "Monitor":
        """Gives `Step`s their time left. For work whose `fraction` grows at an even pace."""
        return self if self.report is SILENT.report else replace(self, report=_Pace(self.report))

    def quiet(self) -> "Monitor":
        """For work whose own progress would only confuse."""
        return replace(self, report=SILENT.report)

    def check(self) -> None:
        if self.should_stop():
            raise Cancelled

    def step(self, text: str, fraction: float | None = None) -> None:
        self.check()
        self.report(Step(text, fraction))


class Progress:
    """Adds up the rows that searches have finished, on any thread."""

    def __init__(self, monitor: Monitor, total: float, text: str) -> None:
        self.text = text
        self._monitor, self._total, self._lock = monitor, total, threading.Lock()
        self._done = self._reported = 0.0

    def add(self, rows: float) -> None:
        with self._lock:
            self._done += rows
            if self._done - self._reported >= self._total / _REPORTS:
                self._reported = self._done
                self._monitor.report(Step(self.text, min(self._done / self._total, 1)))


class _Pace:
    """A `Step` with no fraction, or with a smaller one than the last, begins another piece of work."""

    def __init__(self, report: Callable[[object], None]) -> None:
        self._report = report
        self._began = self._first = 0.0
        self._last: float | None = None

    def __call__(self, event: object) -> None:
        self._report(self._with_time_left(event) if isinstance(event, Step) else event)

    def _with_time_left(self, step: Step) -> Step:
        now, last, self._last = time.perf_counter(), self._last, step.fraction
        if step.fraction is None:
            return step
        if last is None or step.fraction < last:
            self._began, self._first = now, step.fraction
        seconds, share = now - self._began, step.fraction - self._first
        if step.seconds_left or seconds < _SECONDS_TO_JUDGE_BY or share < _SHARE_TO_JUDGE_BY:
            return step
        return replace(step, seconds_left=seconds * (1 - step.fraction) / share)


SILENT = Monitor()
