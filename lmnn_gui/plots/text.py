"""Measures and paints single lines of plain text."""

from functools import cache, lru_cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QStaticText
from PySide6.QtWidgets import QWidget

from lmnn_gui import theme

SMALL = 0.88
LEFT = Qt.AlignmentFlag.AlignLeft
RIGHT = Qt.AlignmentFlag.AlignRight
CENTRE = Qt.AlignmentFlag.AlignHCenter
_SQUEEZE = 0.8  # text is narrowed this far before it is shortened


def is_on_screen(painter: QPainter) -> bool:
    return isinstance(painter.device(), QWidget)


def paint_text(
    painter: QPainter, box: QRectF, text: str, colour: str, font: QFont, align: Qt.AlignmentFlag = LEFT
) -> None:
    """One line, shortened in the middle to fit: long names tend to differ at their ends."""
    squeeze = _SQUEEZE if is_on_screen(painter) else 1.0  # an SVG file loses the narrowing
    line, font, width, height = _laid_out(text, font.toString(), int(box.width()) + 1, squeeze)
    spare = box.width() - width
    left = box.left() + (0 if align is LEFT else spare if align is RIGHT else spare / 2)
    painter.setFont(font)
    painter.setPen(QColor(colour))
    painter.drawStaticText(round(left), round(box.center().y() - height / 2), line)


@lru_cache(4096)
def _laid_out(
    text: str, font_name: str, room: int, squeeze: float
) -> tuple[QStaticText, QFont, float, float]:
    """Laying text out costs more than painting it, and a frame of the timeline has a hundred pieces."""
    font = QFont()
    font.fromString(font_name)
    text = " ".join(text.splitlines())
    needed = QFontMetricsF(font).horizontalAdvance(text)
    if room < needed < room / squeeze:
        font.setStretch(int(97 * room / needed))
    metrics = QFontMetricsF(font)
    shown = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, room)
    line = QStaticText(shown)
    line.setTextFormat(Qt.TextFormat.PlainText)
    return line, font, metrics.horizontalAdvance(shown), metrics.height()


def paint_upright(
    painter: QPainter, box: QRectF, text: str, colour: str, font: QFont, align: Qt.AlignmentFlag = CENTRE
) -> None:
    """Reads from the bottom of `box` to its top."""
    painter.save()
    painter.translate(box.bottomLeft())
    painter.rotate(-90)
    paint_text(painter, QRectF(0, 0, box.height(), box.width()), text, colour, font, align)
    painter.restore()


@lru_cache(4096)
def text_width(text: str) -> float:
    """In the small font."""
    return QFontMetricsF(theme.font(SMALL)).horizontalAdvance(text)


@cache
def line_height() -> float:
    return QFontMetricsF(theme.font(SMALL)).height()
