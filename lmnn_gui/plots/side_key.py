"""Paints what colours and shapes stand for, beside the plots in a file."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING, MarkerList
from lmnn_gui.plots.markers import paint_marker
from lmnn_gui.plots.text import SMALL, line_height, paint_text, text_width

_TOP, _MARKER_ROOM, _MOST_COLUMNS = 26, 16, 3


def key_width(lists: Sequence[MarkerList], height: float, most: float) -> float:
    if not lists:
        return 0
    widest = max(text_width(name) for each in lists for name, _ in each.entries[:200] or [("", None)])
    columns = min(
        math.ceil(max(len(each.entries) for each in lists) / _lines_each(lists, height)), _MOST_COLUMNS
    )
    titles = max(1.15 * text_width(each.title) for each in lists)
    return min(max(columns * (widest + _MARKER_ROOM + 4), titles) + PADDING, most)


def paint_key(painter: QPainter, area: QRectF, lists: Sequence[MarkerList]) -> None:
    shades, line, top = theme.colours(), line_height(), area.top() + _TOP
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for title, entries in lists:
        box = QRectF(area.left(), top, area.width() - PADDING, line)
        paint_text(painter, box, title, shades.text, theme.font(SMALL, bold=True))
        columns = min(math.ceil(len(entries) / _lines_each(lists, area.height())), _MOST_COLUMNS) or 1
        lines = min(math.ceil(len(entries) / columns), _lines_each(lists, area.height()))
        box.setWidth(box.width() / columns)
        for place, (name, marker) in enumerate(entries[: columns * lines]):
            cell = box.translated(place // lines * box.width(), (1 + place % lines) * line)
            if place + 1 == columns * lines < len(entries):
                name = f"{len(entries) - place:,} more"
            else:
                paint_marker(painter, QPointF(cell.left() + 6, cell.center().y()), marker, 3.75)
            paint_text(painter, cell.adjusted(_MARKER_ROOM, 0, 0, 0), name, shades.text, theme.font(SMALL))
        top += (lines + 1.7) * line
    painter.restore()


def _lines_each(lists: Sequence[MarkerList], height: float) -> int:
    """The longest list takes what the others leave."""
    others = sum(sorted(len(each.entries) + 1.7 for each in lists)[:-1])
    return max(int((height - _TOP - 4) / line_height() - 1 - others), 1)
