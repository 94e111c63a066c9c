"""Paints what every plot is made of: lines of plain text, and markers with their rings and boxes."""

import math
from functools import cache, lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QIcon,
    QPainter,
    QPainterPath,
    QPen,
    QPixmap,
    QPolygonF,
    QStaticText,
)
from PySide6.QtWidgets import QWidget

from lmnn_gui import theme
from lmnn_gui.state.plot_style import Marker

SMALL = 0.88
LEFT = Qt.AlignmentFlag.AlignLeft
RIGHT = Qt.AlignmentFlag.AlignRight
CENTRE = Qt.AlignmentFlag.AlignHCenter
_SQUEEZE = 0.8  # text is narrowed this far before it is shortened
# Each outline is (radii that the corners take in turn, corners, rotation in turns); all have a similar area.
_POLYGONS = (
    ((1.35,), 3, 0.0),
    ((1.25,), 4, 0.125),
    ((1.3,), 4, 0.0),
    ((1.35,), 3, 0.5),
    ((1.45, 0.65), 10, 0.0),
    ((1.5, 0.45), 8, 0.125),
)
_ICON_SIZE = 14


def is_on_screen(painter: QPainter) -> bool:
    return isinstance(painter.device(), QWidget)


def paint_text(
    painter: QPainter, box: QRectF, text: str, colour: str, font: QFont, align: Qt.AlignmentFlag = LEFT
) -> None:
    """Paint one line, shortened in the middle to fit: long names tend to differ at their ends."""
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
    """Lay out a line once. That costs more than painting it, and a frame has a hundred pieces."""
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
    """Paint a line that reads from the bottom of `box` to its top."""
    painter.save()
    painter.translate(box.bottomLeft())
    painter.rotate(-90)
    paint_text(painter, QRectF(0, 0, box.height(), box.width()), text, colour, font, align)
    painter.restore()


@lru_cache(4096)
def text_width(text: str) -> float:
    """Measure a text in the small font."""
    return QFontMetricsF(theme.font(SMALL)).horizontalAdvance(text)


@cache
def line_height() -> float:
    return QFontMetricsF(theme.font(SMALL)).height()


@cache
def _outline(shape: int, radius: float) -> QPainterPath:
    path = QPainterPath()
    if shape == 0:
        path.addEllipse(QPointF(), radius, radius)
        return path
    radii, corners, rotation = _POLYGONS[shape - 1]
    polygon = QPolygonF()
    for corner in range(corners):
        angle, length = math.tau * (corner / corners + rotation), radius * radii[corner % len(radii)]
        polygon.append(QPointF(length * math.sin(angle), -length * math.cos(angle)))
    path.addPolygon(polygon)
    path.closeSubpath()
    return path


def paint_marker(
    painter: QPainter, centre: QPointF, marker: Marker, radius: float, *, hollow: bool = False
) -> None:
    colour, surface = QColor(marker.colour), theme.colours().surface
    if hollow:
        painter.setPen(QPen(colour, max(radius / 2.8, 1.0)))
        painter.setBrush(theme.faded(surface, 0.7))
    else:
        painter.setPen(QPen(theme.faded(surface, 0.6), 0.5))
        painter.setBrush(theme.faded(colour, 0.9))
    painter.drawPath(_outline(marker.shape, radius - 0.4 if hollow else radius).translated(centre))


def paint_ring(painter: QPainter, centre: QPointF, radius: float, colour: str | QColor, width: float) -> None:
    painter.setPen(QPen(QColor(colour), width))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawEllipse(centre, radius, radius)


def paint_box(painter: QPainter, centre: QPointF, radius: float, colour: str, width: float) -> None:
    painter.setPen(QPen(QColor(colour), width))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius))


def marker_icon(marker: Marker, *, hidden: bool = False) -> QIcon:
    return _icon(marker, hidden, theme.colours())


@lru_cache(512)
def _icon(marker: Marker, hidden: bool, _: theme.Colours) -> QIcon:
    pixmap = QPixmap(2 * _ICON_SIZE, 2 * _ICON_SIZE)
    pixmap.setDevicePixelRatio(2)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setOpacity(0.2 if hidden else 1)
        paint_marker(painter, QPointF(_ICON_SIZE / 2, _ICON_SIZE / 2), marker, 4.5)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
