"""Paints a row's marker, and the ring or box around it."""

import math
from functools import cache, lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPainterPath, QPen, QPixmap, QPolygonF

from lmnn_gui import theme
from lmnn_gui.state.look import Marker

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
    painter.drawPath(_outline(marker.shape, radius - 0.4 * hollow).translated(centre))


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
