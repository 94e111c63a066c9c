"""Progress and cancellation as plain callables."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from lmnn_core.errors import Cancelled


@dataclass(frozen=True)
class Step:
    """What is being done now, and the share of it that is finished, if known."""

    text: str
    fraction: float | None = None


@dataclass(frozen=True)
class Monitor:
    """`report` gets a `Step`, or a partial result such as `SolverProgress`. All may run on any thread.

    `should_stop` asks for the best result so far. `should_abandon` adds that nobody waits for it.
    """

    report: Callable[[object], None] = lambda event: None
    should_stop: Callable[[], bool] = lambda: False
    should_abandon: Callable[[], bool] = lambda: False

    def finishing(self) -> "Monitor":
        """For the work that turns what was reached before Stop into a result."""
        return Monitor(self.report, self.should_abandon, self.should_abandon)

    def within(self, seconds: float | None) -> "Monitor":
        """Also asks to stop once that long has passed from now. None sets no deadline."""
        if seconds is None:
            return self
        deadline = time.perf_counter() + seconds
        return replace(self, should_stop=lambda: self.should_stop() or time.perf_counter() > deadline)

    def quiet(self) -> "Monitor":
        """For work whose own progress would only confuse."""
        return replace(self, report=SILENT.report)

    def check(self) -> None:
        if self.should_stop():
            raise Cancelled

    def step(self, text: str, fraction: float | None = None) -> None:
        self.check()
        self.report(Step(text, fraction))


SILENT = Monitor()
