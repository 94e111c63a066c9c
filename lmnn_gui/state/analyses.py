"""The parts of a scene, and the bookkeeping of those that are worked out in the background."""

from collections.abc import Callable
from enum import Flag, auto
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Monitor
from lmnn_gui.state.worker import Runner

# An analysis that is being replaced stays this long, so that a live refit doesn't flicker.
PATIENCE_MS = 300
_STOPPED = "Stopped."


class Part(Flag):
    DATA = auto()
    RESULT = auto()
    PROGRESS = auto()
    PROJECTION = auto()
    RIVAL = auto()
    CONTRAST = auto()
    GROUPINGS = auto()
    METRIC = auto()
    TIMELINE = auto()
    STUDY = auto()
    FRAME = auto()
    SELECTION = auto()
    HIDDEN = auto()
    LOOK = auto()
    RUNS = auto()
    WAITING = auto()
    AXES = auto()
    TAB = auto()
    COMPARISON = auto()
    ASSESSMENT = auto()  # the run on show has gained one
    ASSESSING = auto()  # the work on one has moved on
    MISTAKES = auto()
    SCORES = auto()
    DOUBTS = auto()
    NEWCOMERS = auto()
    NEW_SELECTION = auto()


WAITING_TEXT = {
    Part.PROJECTION: "Placing the rows…",
    Part.RIVAL: "Placing the rows…",
    Part.CONTRAST: "Comparing the two…",
    Part.GROUPINGS: "Reading the values…",
    Part.METRIC: "Reading the metric…",
    Part.TIMELINE: "Counting impostors along the timeline…",
    Part.STUDY: "Measuring distances…",
    Part.SCORES: "Scoring the classes…",
    Part.DOUBTS: "Ranking the labels…",
    Part.NEWCOMERS: "Judging the new rows…",
}


class Analyses(QObject):
    """Each part in `WAITING_TEXT` is kept in the attribute of its name, which is None while it is absent."""

    changed = Signal(Part)

    def __init__(self, runner: Runner, parent: QObject | None) -> None:
        super().__init__(parent)
        self._runner = runner
        self._outdated = Part(0)
        self._waiting: dict[Part, str] = {}
        self._patience = QTimer(self, singleShot=True, interval=PATIENCE_MS)
        self._patience.timeout.connect(self._drop_outdated)

    @property
    def is_settled(self) -> bool:
        return not any(map(self._is_busy, WAITING_TEXT))

    def was_stopped(self, part: Part) -> bool:
        return self._waiting.get(part) == _STOPPED

    def _is_busy(self, part: Part) -> bool:
        return self._runner.is_busy(_channel(part))

    def _submit(
        self,
        part: Part,
        work: Callable[[Monitor], object],
        on_progress: Callable[[Any], None] | None = None,
        *,
        expires: bool = True,
    ) -> None:
        self._waiting[part] = WAITING_TEXT[part]
        if expires:
            self._outdated |= part
            self._patience.start()
        self._runner.submit(
            _channel(part), work, partial(self._take, part), partial(self._fail, part), on_progress
        )

    def _take(self, part: Part, analysis: object) -> None:
        self._store(part, analysis)
        self._waiting.pop(part, None)
        self._build_on(part)
        self.changed.emit(part | Part.WAITING)

    def _build_on(self, part: Part) -> None:
        """Start what had to wait for that part."""

    def _fail(self, part: Part, error: Exception) -> None:
        self._store(part, None)
        is_stopped = isinstance(error, Cancelled)
        self._waiting[part] = _STOPPED if is_stopped else f"This view could not be made. {error}"
        self.changed.emit(part | Part.WAITING)

    def _store(self, part: Part, analysis: object) -> None:
        setattr(self, str(part.name).lower(), analysis)
        self._outdated &= ~part

    def _discard(self, parts: Part) -> None:
        for part in parts:
            self._runner.discard(_channel(part))
            self._store(part, None)
            self._waiting.pop(part, None)

    def _drop_outdated(self) -> None:
        outdated = self._outdated
        for part in outdated:
            self._store(part, self._what_still_holds(part))
        if outdated:
            self.changed.emit(outdated)

    def _what_still_holds(self, part: Part) -> object:
        """Of an analysis whose successor is slow to come."""
        return None


def _channel(part: Part) -> str:
    """New rows can take minutes, so the status bar shows that work, with Stop."""
    return "judge" if part == Part.NEWCOMERS else f"view:{part.name}".lower()
