"""Names the parts of a scene, and runs the background jobs that compute them."""

from collections.abc import Callable
from enum import Flag, auto
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_gui.state.worker import Runner

T = TypeVar("T")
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
    SPECTRA = auto()
    TIMELINE = auto()
    STUDY = auto()
    ANSWER = auto()
    COLUMN = auto()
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
    Part.SPECTRA: "Drawing the spectra…",
    Part.TIMELINE: "Counting impostors along the timeline…",
    Part.STUDY: "Measuring distances…",
    Part.ANSWER: "Finding the reasons…",
    Part.COLUMN: "Reading the column…",
    Part.SCORES: "Scoring the classes…",
    Part.DOUBTS: "Ranking the rows…",
    Part.NEW_PREDICTIONS: "Judging the new rows…",
}


class Analyses(QObject):
    """Computes and keeps one analysis for each part in `WAITING_TEXT`, and says why one is not there yet."""

    finished = Signal(Part)  # and stored, so that those which wait for it can start
    changed = Signal(Part)

    def __init__(self, runner: Runner, parent: QObject) -> None:
        super().__init__(parent)
        self.results: dict[Part, Any] = {}
        self.status: dict[Part, str] = {}  # of the jobs that are running, stopped or failed
        self._runner = runner
        self._stand_ins: dict[Part, Callable[[], object] | None] = {}  # of the parts that are out of date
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
        stand_in: Callable[[], object] | None = None,
    ) -> None:
        """Start a job. If it is slow, the earlier result `expires`, and gives way to `stand_in`'s or none."""
        self.status[part] = WAITING_TEXT[part]
        if expires:
            self._stand_ins[part] = stand_in
            self._expiry.start()
        self._runner.submit(
            _channel(part), work, partial(self._finish, part), partial(self._fail, part), on_progress
        )

    def store(self, part: Part, analysis: object) -> None:
        self.results[part] = analysis
        self._stand_ins.pop(part, None)

    def stop(self, part: Part) -> None:
        """End a part's job, and keep its earlier result."""
        self._runner.discard(_channel(part))
        self.status.pop(part, None)

    def discard(self, parts: Part) -> None:
        for part in parts:
            self.stop(part)
            self.store(part, None)

    def _finish(self, part: Part, analysis: object) -> None:
        self.status.pop(part, None)
        self.store(part, analysis)
        self.finished.emit(part)
        self.changed.emit(part | Part.WAITING)

    def _fail(self, part: Part, error: Exception) -> None:
        is_stopped = isinstance(error, Cancelled)
        cause = str(error) if isinstance(error, InputError) else f"This view could not be made. {error}"
        self.status[part] = STOPPED if is_stopped else cause
        self.store(part, None)
        self.changed.emit(part | Part.WAITING)

    def _expire(self) -> None:
        expired = Part(0)
        for part, stand_in in list(self._stand_ins.items()):
            self.store(part, stand_in() if stand_in else None)
            expired |= part
        if expired:
            self.changed.emit(expired)


class _Holder(Protocol):
    analyses: Analyses


class Analysis(Generic[T]):
    """Offers one part's analysis as a typed attribute, which is None until it has been computed."""

    def __init__(self, part: Part) -> None:
        self._part = part

    def __get__(self, holder: _Holder, _: type) -> T | None:
        return holder.analyses.results.get(self._part)


def _channel(part: Part) -> str:
    """Name a part's channel. New rows can take minutes, so theirs shows in the status bar, with Stop."""
    return "predict" if part == Part.NEW_PREDICTIONS else f"view:{part.name}".lower()
