"""Defines the labels, cards, banners and progress bar that all of the window uses."""

from collections.abc import Callable, Mapping
from typing import Literal

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QTextOption
from PySide6.QtWidgets import (
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from lmnn_core.utils.monitor import Step
from lmnn_gui import theme

Tone = Literal["muted", "accent", "warning", "danger"]
CARD_MARGINS = (9, 5, 5, 5)
_BAR_STEPS = 1000


def column_of(
    *parts: QWidget, spacing: int, margins: tuple[int, int, int, int] = (0, 0, 0, 0)
) -> QVBoxLayout:
    column = QVBoxLayout()
    column.setSpacing(spacing)
    column.setContentsMargins(*margins)
    for part in parts:
        column.addWidget(part)
    return column


def tight_grid(parent: QWidget, *, left: int = 0, right: int = 0) -> QGridLayout:
    """Lay out `parent` as a grid with no gaps between its cells."""
    grid = QGridLayout(parent)
    grid.setContentsMargins(left, 0, right, 0)
    grid.setSpacing(0)
    return grid


def narrowable(widget: QWidget) -> None:
    """Keep a long name or path from widening the widget's parent."""
    policy = widget.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
    widget.setSizePolicy(policy)


def heading(text: str) -> QLabel:
    label = theme.plain_label(text.upper(), muted=True)
    label.setFont(theme.font(0.88, bold=True))
    return label


class Card(QWidget):
    """Paints a tinted ground for a message."""

    def __init__(self, tone: Tone) -> None:
        super().__init__()
        self._tone = tone

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = QColor(getattr(theme.colours(), self._tone))
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours().surface))
            painter.fillRect(self.rect(), theme.faded(colour, 0.07))
            painter.fillRect(QRectF(0, 0, 3, self.height()), colour)


class ElidedLabel(QLabel):
    """Shows one line of plain text, shortened in the middle to fit."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        line = " ".join(self.text().splitlines())
        option = QTextOption(Qt.AlignmentFlag.AlignVCenter)
        option.setWrapMode(QTextOption.WrapMode.NoWrap)
        with QPainter(self) as painter:
            shown = self.fontMetrics().elidedText(line, Qt.TextElideMode.ElideMiddle, self.width())
            painter.drawText(QRectF(self.rect()), shown, option)


class StepBar(QProgressBar):
    def __init__(self) -> None:
        super().__init__(textVisible=False)
        self.setAccessibleName("Progress")

    def display(self, step: Step) -> None:
        """Show a step's progress. Work of unknown length only shows that it goes on."""
        self.setMaximum(0 if step.fraction is None else _BAR_STEPS)
        self.setValue(round(_BAR_STEPS * (step.fraction or 0)))


class Banner(Card):
    def __init__(self, tone: Tone, name: str) -> None:
        super().__init__(tone)
        self.setAccessibleName(name)
        self.label = theme.plain_label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        narrowable(self.label)
        self.buttons: dict[str, QPushButton] = {}
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(14, 6, 8, 6)
        self._row.addWidget(self.label, 1)
        self.hide()

    def display(self, text: str, choices: Mapping[str, Callable[[], object]]) -> None:
        """Show a text with its buttons. Any choice also closes the banner, and so does empty text."""
        for button in self.buttons.values():
            button.hide()
            button.deleteLater()
        self.buttons = {name: QPushButton(name) for name in choices if text}
        for name, button in self.buttons.items():
            button.clicked.connect(self.hide)
            button.clicked.connect(lambda _=False, chosen=choices[name]: chosen())
            self._row.addWidget(button)
        self.label.setText(text)
        self.setVisible(bool(text))
