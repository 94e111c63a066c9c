"""Defines the base classes of the result panels, and the text and layouts that they share."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QPainter, QPaintEvent, QPalette, QShowEvent
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QLabel,
    QSizePolicy,
    QStackedLayout,
    QVBoxLayout,
    QWidget,
)

from lmnn_core.model import metric
from lmnn_gui import theme
from lmnn_gui.plots.bars import ShareStrip
from lmnn_gui.plots.figure import PADDING, Key
from lmnn_gui.plots.painting import SMALL
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.assessing import is_quick
from lmnn_gui.state.descriptions import certificate_text
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import column_of, narrowable
from lmnn_gui.widgets.buttons import button

_COST = " It takes several more fits, and tells the time left once the first has ended."


class Panel(QWidget):
    """Follows the scene while it is on screen, and catches up when it comes back."""

    task: str | None = None  # the only one for which the page has a meaning

    def __init__(self, scene: Scene, name: str, explanation: str) -> None:
        super().__init__()
        self.scene = scene
        self._followers: list[tuple[Callable[[], None], Part]] = []
        self._missed = ~Part(0)
        self.setAccessibleName(name)
        self.setAccessibleDescription(explanation)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        scene.changed.connect(self._notice)
        scene.cleared.connect(self.catch_up)

    @property
    def is_offered(self) -> bool:
        """Tell whether the page has a meaning for the data on show."""
        return self.task in (None, self.scene.outcome.task)

    def follow(self, method: Callable[[], None], parts: Part) -> None:
        self._followers.append((method, parts))

    def catch_up(self) -> None:
        missed, self._missed = self._missed, Part(0)
        for method, parts in self._followers:
            if parts & missed:
                method()

    def showEvent(self, event: QShowEvent) -> None:
        self.catch_up()

    def _notice(self, parts: Part) -> None:
        self._missed |= parts
        if self.isVisible():
            self.catch_up()


class Lines(QWidget):
    """Shows text of a fixed height, so that changing it moves no plot. What doesn't fit is in the tooltip."""

    def __init__(self, count: int, font: QFont, *, muted: bool = True) -> None:
        super().__init__()
        self.text = ""
        self.setFont(font)
        self.setForegroundRole(QPalette.ColorRole.PlaceholderText if muted else QPalette.ColorRole.Text)
        self.set_count(count)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def set_count(self, count: int) -> None:
        self._count = count
        self.setFixedHeight(count * self.fontMetrics().lineSpacing() + 2)

    def set_text(self, text: str) -> None:
        self.text = " ".join(text.split())
        self.setAccessibleName(self.text)
        self.setToolTip(theme.tooltip(self.text) if self.text else "")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area, metrics = self.contentsRect(), self.fontMetrics()
        flags = Qt.AlignmentFlag.AlignTop | Qt.TextFlag.TextWordWrap
        for room in range(self._count * area.width(), 0, -10):
            shown = metrics.elidedText(self.text, Qt.TextElideMode.ElideRight, room)
            needed = metrics.boundingRect(area, flags, shown)
            if needed.height() <= area.height() and needed.width() <= area.width():
                with QPainter(self) as painter:
                    painter.drawText(area, flags, shown)
                return


def footnote(text: str = "") -> QLabel:
    """Make a label for small text that takes as many lines as it needs."""
    label = theme.plain_label(text, muted=True, wrap=True)
    label.setFont(theme.font(SMALL))
    label.setContentsMargins(PADDING, 2, PADDING, 3)
    return label


def choice(name: str, explanation: str, items: list[str]) -> QComboBox:
    box = QComboBox()
    box.addItems(items)
    box.setAccessibleName(name)
    box.setToolTip(theme.tooltip(explanation))
    return box


def summary_label() -> QLabel:
    label = theme.plain_label(wrap=True)
    label.setFont(theme.font(bold=True))
    narrowable(label)
    return label


def toolbar_row(first: QWidget, *buttons: QWidget) -> QHBoxLayout:
    line = QHBoxLayout()
    line.setContentsMargins(PADDING, 3, PADDING, 3)
    line.setSpacing(4)
    line.addWidget(first, 1)
    for each in buttons:
        line.addWidget(each)
    return line


def lay_out_page(parent: QWidget, head: QHBoxLayout, body: QWidget, note: QWidget) -> None:
    column = column_of(body, note, spacing=0)
    column.setStretch(0, 1)
    column.insertLayout(0, head)
    parent.setLayout(column)


def show_parts(strip: ShareStrip, parts: Sequence[tuple[str, metric.Part]], shares: Sequence[float]) -> None:
    """Show each part's share, with its certificate."""
    shades = theme.colours()  # not the classes' colours
    colours = shades.accent, shades.before, shades.text, shades.border
    strip.shares = shares
    strip.set_key(
        [
            Key(
                f"{name.capitalize()} {share:.0%}: {certificate_text(part)}",
                colours[index % len(colours)],
                "box",
            )
            for index, ((name, part), share) in enumerate(zip(parts, shares, strict=True))
        ]
    )


class AssessmentPanel(Panel):
    """Shows `content` once there is any, and until then why not, with Cross-validate or Stop."""

    def __init__(self, scene: Scene, name: str, explanation: str, what: str, part: Part) -> None:
        super().__init__(scene, name, explanation)
        self._what, self._part = what, part
        self.content, waiting = QWidget(), QWidget()
        self.reason = theme.plain_label(muted=True, wrap=True)
        self.reason.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.start = button(
            "", "Judge every row by a fit that did not see it.", scene.assessing.start_or_stop
        )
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
        self.start.setText("Stop" if assessing.is_running else "Cross-validate")
        if run is None or run.assessment:
            text = scene.placeholder(self._part, self._what)
        elif assessing.is_running:
            text = f"{assessing.step.caption}…"
        else:
            cost = "" if is_quick(run) else _COST
            text = assessing.problems.get(run) or f"Cross-validation shows {self._what}.{cost}"
        self.reason.setText(text)
