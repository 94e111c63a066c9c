"""What the pages under the tabs share: a line of buttons, and what stands in until a run is cross-fitted."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QLabel, QStackedLayout, QVBoxLayout, QWidget

from lmnn_core.utils import wording
from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.assessing import expected_seconds, is_quick
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.actions import button
from lmnn_gui.widgets.basic import narrowable
from lmnn_gui.widgets.panel import Panel


def summary_label() -> QLabel:
    label = theme.plain_label(wrap=True)
    label.setFont(theme.font(bold=True))
    narrowable(label)
    return label


def head_line(first: QWidget, *buttons: QWidget) -> QHBoxLayout:
    line = QHBoxLayout()
    line.setContentsMargins(PADDING, 3, PADDING, 3)
    line.setSpacing(4)
    line.addWidget(first, 1)
    for each in buttons:
        line.addWidget(each)
    return line


def stack_in(parent: QWidget, head: QHBoxLayout, body: QWidget, note: QWidget) -> None:
    column = QVBoxLayout(parent)
    column.setContentsMargins(0, 0, 0, 0)
    column.setSpacing(0)
    column.addLayout(head)
    column.addWidget(body, 1)
    column.addWidget(note)


class CrossFittedPanel(Panel):
    """Shows `content` once there is any, and until then why not, with Cross-fit or Stop."""

    def __init__(self, scene: Scene, name: str, explanation: str, what: str, part: Part) -> None:
        super().__init__(scene, name, explanation)
        self._what, self._part = what, part
        self.content, waiting = QWidget(), QWidget()
        self.reason = theme.plain_label(muted=True, wrap=True)
        self.reason.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.start = button("", "Judge every row by a fit that did not see it.", self._start_or_stop)
        column = QVBoxLayout(waiting)
        column.addStretch()
        column.addWidget(self.reason)
        column.addWidget(self.start, 0, Qt.AlignmentFlag.AlignHCenter)
        column.addStretch()
        self._pages = QStackedLayout(self)
        self._pages.addWidget(waiting)
        self._pages.addWidget(self.content)
        self.follow(self._turn_page, part | Part.RESULT | Part.ASSESSING | Part.WAITING)

    @property
    def has_content(self) -> bool:
        raise NotImplementedError

    def _turn_page(self) -> None:
        scene, assessing, run = self.scene, self.scene.assessing, self.scene.result
        self._pages.setCurrentIndex(self.has_content)
        self.start.setVisible(run is not None and run.assessment is None)
        self.start.setText("Stop" if assessing.is_running else "Cross-fit")
        if run is None or run.assessment:
            text = scene.absence(self._part, self._what)
        elif assessing.is_running:
            text = f"{assessing.step.caption}…"
        else:
            cost = "" if is_quick(run) else f" It may take about {wording.duration(expected_seconds(run))}."
            text = assessing.problems.get(run) or f"Cross-fitting shows {self._what}.{cost}"
        self.reason.setText(text)

    def _start_or_stop(self) -> None:
        assessing = self.scene.assessing
        assessing.stop() if assessing.is_running else assessing.start()
