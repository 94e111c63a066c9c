"""Names the parts of a scene, and runs the background jobs that compute them."""

from collections.abc import Callable
from enum import Flag, auto
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Monitor
from lmnn_gui.state.worker import Runner

# An analysis that is being replaced stays this long, so that a live refit doesn't flicker.
_EXPIRY_MS = 300
STOPPED = "Stopped."


class Part(Flag):
    """Names what has changed in the scene, so that a panel redraws only what follows from it."""

    DATA = auto()
    RESULT = auto()
    PROGRESS = auto()
    PROJECTION = auto()
    HELD_OUT = auto()
    RIVAL = auto()
    CONTRAST = auto()
    GROUPINGS = auto()
    METRIC = auto()
    TIMELINE = auto()
    STUDY = auto()
    FRAME = auto()
    SELECTION = auto()
    HIDDEN = auto()
    STYLE = auto()
    RUNS = auto()
    WAITING = auto()
    AXES = auto()
    TAB = auto()
    COMPARISON = auto()
    ASSESSMENT = auto()  # the run on show has gained one
    ASSESSING = auto()  # the work on one has moved on
    MISTAKES = auto()  # the held-out rows' classes have come
    SCORES = auto()
    DOUBTS = auto()
    NEW_PREDICTIONS = auto()
    NEW_SELECTION = auto()


WAITING_TEXT = {
    Part.PROJECTION: "Placing the rows…",
    Part.HELD_OUT: "Placing the rows…",
    Part.RIVAL: "Placing the rows…",
    Part.CONTRAST: "Comparing the two…",
    Part.GROUPINGS: "Reading the values…",
    Part.METRIC: "Reading the metric…",
    Part.TIMELINE: "Counting impostors along the timeline…",
    Part.STUDY: "Measuring distances…",
    Part.SCORES: "Scoring the classes…",
    Part.DOUBTS: "Ranking the rows…",
    Part.NEW_PREDICTIONS: "Judging the new rows…",
}


class AnalysisJobs(QObject):
    """Runs one background job for each part in `WAITING_TEXT`, and says why its result is not there yet."""

    finished = Signal(Part, object)
    failed = Signal(Part)
    expired = Signal(Part)  # the parts whose earlier results should no longer be shown

    def __init__(self, runner: Runner, parent: QObject) -> None:
        super().__init__(parent)
        self.status: dict[Part, str] = {}  # of the jobs that are running, stopped or failed
        self._runner = runner
        self._outdated = Part(0)
        self._expiry = QTimer(self, singleShot=True, interval=_EXPIRY_MS)
        self._expiry.timeout.connect(self._expire)

    def is_busy(self, part: Part) -> bool:
        return self._runner.is_busy(_channel(part))

    def submit(
        self,
        part: Part,
        work: Callable[[Monitor], object],
        on_progress: Callable[[Any], None] | None = None,
        *,
        expires: bool = True,
    ) -> None:
        self.status[part] = WAITING_TEXT[part]
        if expires:
            self._outdated |= part
            self._expiry.start()
        self._runner.submit(
            _channel(part), work, partial(self._finish, part), partial(self._fail, part), on_progress
        )

    def discard(self, part: Part) -> None:
        self._runner.discard(_channel(part))
        self.status.pop(part, None)

    def mark_current(self, part: Part) -> None:
        """Keep what is now shown of that part from expiring."""
        self._outdated &= ~part

    def _finish(self, part: Part, analysis: object) -> None:
        self.status.pop(part, None)
        self.finished.emit(part, analysis)

    def _fail(self, part: Part, error: Exception) -> None:
        is_stopped = isinstance(error, Cancelled)
        self.status[part] = STOPPED if is_stopped else f"This view could not be made. {error}"
        self.failed.emit(part)

    def _expire(self) -> None:
        if self._outdated:
            self.expired.emit(self._outdated)


def _channel(part: Part) -> str:
    """Name a part's channel. New rows can take minutes, so theirs shows in the status bar, with Stop."""
    return "predict" if part == Part.NEW_PREDICTIONS else f"view:{part.name}".lower()
