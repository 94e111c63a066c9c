"""Runs slow work on background threads, and delivers its outcome on the GUI thread."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QThread, QTimer, Signal, Slot

from lmnn_core.utils.errors import OUT_OF_MEMORY, Cancelled, InputError
from lmnn_core.utils.monitor import Monitor, Step

T = TypeVar("T")
STACK_BYTES = 16 * 2**20  # OpenBLAS overflows the 512 KB that macOS gives a thread
_NICENESS = 8


class _Job(QThread):
    reported = Signal()

    def __init__(
        self,
        channel: str,
        work: Callable[[Monitor], Any],
        on_result: Callable[[Any], object],
        on_error: Callable[[Exception], object] | None,
        on_progress: Callable[[Any], object] | None,
    ) -> None:
        super().__init__()
        self.setStackSize(STACK_BYTES)
        self.channel, self.work = channel, work
        self.on_result, self.on_error, self.on_progress = on_result, on_error, on_progress
        self.reports: deque[object] = deque()
        self.should_stop = self.should_abandon = False
        self.has_ended = False
        self.result: object = None
        self.error: Exception | None = None

    def run(self) -> None:
        # A new run starts six jobs, which would leave the window a third of a core. Other systems favour it.
        if sys.platform == "linux":
            os.nice(_NICENESS)  # there, of this thread and those that it starts
        try:
            monitor = Monitor(self._report, lambda: self.should_stop, lambda: self.should_abandon)
            self.result = self.work(monitor)
        except MemoryError as error:
            self.error = InputError(OUT_OF_MEMORY) if self.on_error else error
        except Exception as error:
            self.error = error
        finally:
            self.has_ended = True

    def _report(self, event: object) -> None:
        self.reports.append(event)
        self.reported.emit()


class Runner(QObject):
    """Runs one job per channel. Only a channel's latest job is ever heard from."""

    busy_changed = Signal(str, bool)  # channel, whether a job of it is awaited
    stepped = Signal(str, object)  # channel, Step

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._current: dict[str, _Job] = {}
        self._alive: list[_Job] = []
        self._unstarted: deque[_Job] = deque()
        self._is_closed = False
        self._may_work = threading.Event()
        self._may_work.set()
        self._next_turn = QTimer(self, singleShot=True, interval=0)
        self._next_turn.timeout.connect(self._take_turn)

    def submit(
        self,
        channel: str,
        work: Callable[[Monitor], T],
        on_result: Callable[[T], object],
        on_error: Callable[[Exception], object] | None = None,
        on_progress: Callable[[Any], object] | None = None,
    ) -> None:
        """Start `work`, and cancel the channel's earlier job, whose callbacks are then never called.

        `on_error` gets whatever `work` raises, `Cancelled` included. A failure that is no `InputError`, or
        that has no `on_error`, also goes to `sys.excepthook`.
        """

        def work_in_turn(monitor: Monitor) -> T:
            if not self._may_work.is_set():
                monitor.report(Step("Starting up"))
                self._may_work.wait()
            return work(monitor)

        self._start(_Job(channel, work_in_turn, on_result, on_error, on_progress))

    def submit_first(self, channel: str, work: Callable[[], object]) -> None:
        """Start a job that later jobs wait for.

        Two threads that import one package can each see it half made.
        """

        def work_alone(_: Monitor) -> None:
            try:
                work()
            finally:
                self._may_work.set()

        self._may_work.clear()
        self._start(_Job(channel, work_alone, lambda _: None, None, None))

    def _start(self, job: _Job) -> None:
        if self._is_closed:
            return
        if earlier := self._current.get(job.channel):
            earlier.should_abandon = earlier.should_stop = True
        job.reported.connect(self._turn_soon, Qt.ConnectionType.QueuedConnection)
        job.finished.connect(self._turn_soon, Qt.ConnectionType.QueuedConnection)
        self._current[job.channel] = job
        self._alive.append(job)
        self._unstarted.append(job)
        self._turn_soon()
        self.busy_changed.emit(job.channel, True)

    def stop(self, channel: str) -> None:
        """Ask the job to end early. Whatever it still returns is delivered."""
        if job := self._current.get(channel):
            job.should_stop = True

    def discard(self, channel: str) -> None:
        """Ask the job to end early, and hear no more of it."""
        if job := self._current.pop(channel, None):
            job.should_abandon = job.should_stop = True
            self.busy_changed.emit(channel, False)

    def is_busy(self, channel: str | None = None) -> bool:
        """Tell whether a result is awaited on this channel, or on any."""
        return bool(self._current) if channel is None else channel in self._current

    def channels(self) -> list[str]:
        """Return the channels on which a result is awaited."""
        return list(self._current)

    def has_threads(self) -> bool:
        return bool(self._alive)

    def close(self) -> None:
        """Discard every job, take no more, and block until every thread has ended."""
        self._is_closed = True
        for channel in self.channels():
            self.discard(channel)
        while self._alive:
            self._start_threads()
            self._finish(self._alive[0])

    def _is_current(self, job: _Job) -> bool:
        return self._current.get(job.channel) is job

    @Slot()
    def _turn_soon(self) -> None:
        if not self._next_turn.isActive():
            self._next_turn.start()

    def _take_turn(self) -> None:
        """Jobs start once the window is drawn, and end one to a turn, so that the user is heard between."""
        self._start_threads()
        # A callback may open a dialog, whose event loop enters here again.
        ended = [job for job in self._alive if job.has_ended]
        if len(ended) > 1:
            self._turn_soon()
        for job in list(self._alive):
            self._deliver_reports(job)
        if ended and ended[0] in self._alive:
            self._finish(ended[0])
        if self._next_turn.isActive():
            self._next_turn.start()  # on Windows, it would come before what the callbacks have posted

    def _start_threads(self) -> None:
        while self._unstarted:
            self._unstarted.popleft().start()

    def _deliver_reports(self, job: _Job) -> None:
        while job.reports:
            event = job.reports.popleft()
            is_step = isinstance(event, Step)
            is_overtaken = is_step and bool(job.reports) and isinstance(job.reports[0], Step)
            if is_overtaken or not self._is_current(job):
                continue
            if is_step:
                self.stepped.emit(job.channel, event)
            if job.on_progress:
                job.on_progress(event)

    def _finish(self, job: _Job) -> None:
        job.wait()
        self._alive.remove(job)
        if self._is_current(job):
            del self._current[job.channel]
            self.busy_changed.emit(job.channel, False)
            _conclude(job)


def _conclude(job: _Job) -> None:
    # The traceback refers to the job: taking the error out frees the job's arrays without a collection.
    error, job.error = job.error, None
    if error is None:
        job.on_result(job.result)
        return
    if job.on_error:
        job.on_error(error)
    is_expected = isinstance(error, Cancelled) or (job.on_error and isinstance(error, InputError))
    if not is_expected:
        sys.excepthook(type(error), error, error.__traceback__)
