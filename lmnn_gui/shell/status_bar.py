"""Shows what is being done, how far it has come, and for how long."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from time import monotonic

from PySide6.QtCore import QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QStatusBar, QToolButton

from lmnn_core.utils.monitor import Step
from lmnn_gui import theme
from lmnn_gui.state.controller import Controller
from lmnn_gui.state.worker import Runner
from lmnn_gui.widgets.basic import ElidedLabel, StepBar
from lmnn_gui.widgets.buttons import flat_button

WARM_UP = "warm-up"  # shown only while nothing else runs, and can't be stopped
_QUIET_CHANNELS = ("view:", "recovery", "explanation", "import")
_QUIET_SECONDS = 0.25  # a shorter job would only make the bar flicker
_NEWS_SECONDS = 6.0  # for which a message also stands in front of running work


def describe_state(controller: Controller) -> str:
    """Say what to do next, for the idle status bar."""
    if controller.dataset is None or controller.is_fitting:
        return ""
    if controller.result is None:
        return "Click a point to see its neighbours, or draw around several to select them."
    if controller.is_out_of_date:
        return "The settings have changed. Fit again, or click the run to bring its settings back."
    return "Click a point to see why it is predicted so, and its impostors: unlike rows that come too close."


@dataclass
class _Activity:
    step: Step
    began: float = field(default_factory=monotonic)
    is_stopping: bool = False
    heard: float = field(default_factory=monotonic)  # when `step` came

    @property
    def caption(self) -> str:
        """Word the step, with a time left that runs down between two steps."""
        if self.is_stopping:
            return f"Stopping. {self.step.text}"
        left = (self.step.seconds_left or 0) - (monotonic() - self.heard)
        return replace(self.step, seconds_left=max(left, 0)).caption


class StatusBar(QStatusBar):
    """Follows the newest job that has reported a `Step`. With none, it holds the last message."""

    stop_requested = Signal(str)

    def __init__(self, runner: Runner) -> None:
        super().__init__(sizeGripEnabled=False)
        self._activities: dict[str, _Activity] = {}
        self._message = self._hint = ""
        self._news_ends = 0.0
        self._file: Path | None = None
        self.label, self.elapsed = ElidedLabel(), theme.plain_label(muted=True)
        self.progress = StepBar()
        self.progress.setFixedSize(180, 10)
        self.open_file = QToolButton()
        self.open_file.setToolTip(theme.tooltip("Look at what was saved, in its usual program."))
        self.open_file.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._file))))
        self.cancel = flat_button("Stop", "End this work now (Esc).", self.stop)
        self.setContentsMargins(8, 0, 4, 0)
        self.setFixedHeight(self.cancel.sizeHint().height() + 4)
        self.addWidget(self.label, 1)
        for part in (self.open_file, self.progress, self.elapsed, self.cancel):
            self.addPermanentWidget(part)
        self._clock = QTimer(self, interval=100)
        self._clock.timeout.connect(self._refresh)
        runner.stepped.connect(self._show_step)
        runner.busy_changed.connect(self._forget)
        self._refresh()

    def say(self, message: str) -> None:
        self._hold(message, _NEWS_SECONDS)

    def offer_file(self, path: Path) -> None:
        """Offer to open the file that the last message speaks of."""
        is_for_code = path.suffix.lower() in (".npz", ".mat")
        self._file = path.parent if is_for_code else path
        self.open_file.setText("Open its folder" if is_for_code else "Open it")
        self._refresh()

    def set_hint(self, hint: str) -> None:
        """Show a hint if it has changed. Until then, a message stays."""
        if hint != self._hint:
            self._hint = hint
            self.show_hint()

    def show_hint(self) -> None:
        self._hold(self._hint, 0)

    def _hold(self, message: str, seconds: float) -> None:
        self._message, self._file, self._news_ends = message, None, monotonic() + seconds
        self._refresh()

    def _show_step(self, channel: str, step: Step) -> None:
        if not channel.startswith(_QUIET_CHANNELS):
            activity = self._activities.setdefault(channel, _Activity(step))
            activity.step, activity.heard = step, monotonic()
            if not self._clock.isActive():
                self._clock.start()

    def stop(self, channel: str | None = None) -> None:
        """Stop the job on that channel, or else the job on show."""
        channel = channel or self._newest()
        if channel and channel != WARM_UP:
            if activity := self._activities.get(channel):
                activity.is_stopping = True
            self.stop_requested.emit(channel)
            self._refresh()

    def _forget(self, channel: str) -> None:
        if self._activities.pop(channel, None):
            self._refresh()

    def _newest(self) -> str | None:
        return max(
            self._activities, key=lambda name: (name != WARM_UP, self._activities[name].began), default=None
        )

    def _refresh(self) -> None:
        channel = self._newest()
        activity = self._activities[channel] if channel else None
        seconds = monotonic() - activity.began if activity else 0.0
        is_shown = seconds >= _QUIET_SECONDS
        self.progress.setVisible(is_shown)
        self.elapsed.setVisible(is_shown)
        self.cancel.setVisible(is_shown and channel != WARM_UP)
        is_news = monotonic() < self._news_ends
        self.open_file.setVisible(self._file is not None and (is_news or not is_shown))
        if not activity:
            self._clock.stop()
        if not (activity and is_shown):
            self.label.setText(self._message)
            return
        step, text = activity.step, activity.caption
        self.label.setText(f"{self._message}  ·  {text}" if is_news else text)
        self.cancel.setEnabled(not activity.is_stopping)
        self.elapsed.setText(f"{int(seconds) // 60}:{int(seconds) % 60:02}")
        self.progress.display(step)
