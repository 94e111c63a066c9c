"""Small widgets that the side bar, the empty window and the banners share."""

from typing import Literal

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QTextOption
from PySide6.QtWidgets import QLabel, QProgressBar, QPushButton, QSizePolicy, QVBoxLayout, QWidget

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


def narrowable(widget: QWidget) -> None:
    """Keep a long name or path from widening the widget's parent."""
    policy = widget.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
    widget.setSizePolicy(policy)


def heading(text: str) -> QLabel:
    label = theme.plain_label(text.upper(), muted=True)
    label.setFont(theme.font(0.88, bold=True))
    return label


class MainButton(QPushButton):
    """The one thing to press next."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text)
        self.is_stop = False
        self.setFont(theme.font(bold=True))
        self.setMinimumSize(10 * self.fontMetrics().height(), 2 * self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours()
        ground = QColor(colours.danger if self.is_stop else colours.accent)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.text) if self.hasFocus() else ground)
            painter.setBrush(ground.darker(120) if self.isDown() else ground)
            painter.drawRoundedRect(self.rect().toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 3, 3)
            painter.setPen(QColor(colours.surface))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.text())


class Card(QWidget):
    """A tinted ground for a message."""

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
    """One line of plain text, shortened in the middle to fit."""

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
        """Work of unknown length only shows that it goes on."""
        self.setMaximum(0 if step.fraction is None else _BAR_STEPS)
        self.setValue(round(_BAR_STEPS * (step.fraction or 0)))
