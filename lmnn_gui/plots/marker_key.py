"""Lays out the key of an exported figure. Nobody can point at it for a whole name, so none is cut short."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QTextLayout, QTextOption

from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING, MarkerList
from lmnn_gui.plots.painting import SMALL, line_height, paint_marker, paint_text
from lmnn_gui.state.plot_style import Marker

MOST_ENTRIES = 100  # of one list, long after colours and shapes have begun to repeat
_TOP, _MARKER_ROOM, _GAP = 26, 16, 6
_NARROWEST = 6  # heights of a line, below which no name is wrapped
_SHRINKING = 0.93


class Entry(NamedTuple):
    lines: list[str]
    marker: Marker | None
    is_title: bool
    corner: QPointF


class MarkerKey(NamedTuple):
    """Names are wrapped and set in columns. Only if that is not enough is the whole made smaller."""

    entries: Sequence[Entry] = ()
    width: float = 0  # in the figure's pixels
    scale: float = 1

    def paint(self, painter: QPainter, left: float) -> None:
        line, colour = line_height(), theme.colours().text
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(left, _TOP)
        painter.scale(self.scale, self.scale)
        for lines, marker, is_title, corner in self.entries:
            if marker:
                paint_marker(painter, corner + QPointF(6, line / 2), marker, 3.75)
            for number, text in enumerate(lines):
                box = QRectF(0 if is_title else _MARKER_ROOM, number * line, self.width / self.scale, line)
                paint_text(painter, box.translated(corner), text, colour, theme.font(SMALL, bold=is_title))
        painter.restore()


def lay_out_key(lists: Sequence[MarkerList], height: float, most_width: float) -> MarkerKey:
    if not lists:
        return MarkerKey()
    metrics, line = QFontMetricsF(theme.font(SMALL)), line_height()
    names = [(name, marker) for _, entries in lists for name, marker in _listed(entries)]
    widest = max((metrics.horizontalAdvance(name) for name, _ in names), default=0) + _MARKER_ROOM + _GAP + 2
    titles = max(QFontMetricsF(theme.font(SMALL, bold=True)).horizontalAdvance(each.title) for each in lists)
    scale = 1.0
    while True:
        room = (most_width - PADDING) / scale
        for columns in count(1):
            column = min(widest, room / columns)
            if column < min(widest, _NARROWEST * line):
                break
            width = min(max(columns * column, titles + 2), room)
            entries = list(_flow(lists, columns, width))
            bottom = max(entry.corner.y() + len(entry.lines) * line for entry in entries)
            if bottom * scale <= height - _TOP - 4:
                return MarkerKey(entries, width * scale + PADDING, scale)
        scale *= _SHRINKING


def _listed(entries: Sequence[tuple[str, Marker]]) -> list[tuple[str, Marker | None]]:
    rest = len(entries) - MOST_ENTRIES
    return [*entries[:MOST_ENTRIES], *([(f"{rest:,} more", None)] if rest > 0 else [])]


def _flow(lists: Sequence[MarkerList], columns: int, width: float) -> Iterator[Entry]:
    """Set each list under its title, in columns of about equal length."""
    line, top, column = line_height(), 0.0, width / columns
    for title, entries in lists:
        heading = _wrapped(title, theme.font(SMALL, bold=True), width)
        yield Entry(heading, None, True, QPointF(0, top))
        top += len(heading) * line
        room = column - _MARKER_ROOM - _GAP
        names = [(_wrapped(name, theme.font(SMALL), room), marker) for name, marker in _listed(entries)]
        each, used, place = sum(len(lines) for lines, _ in names) / columns, [0] * columns, 0
        for lines, marker in names:
            place += used[place] >= each and place + 1 < columns
            yield Entry(lines, marker, False, QPointF(place * column, top + used[place] * line))
            used[place] += len(lines)
        top += (max(used) + 0.7) * line


def _wrapped(text: str, font: QFont, width: float) -> list[str]:
    text, option = " ".join(text.split()), QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout, units, lines = QTextLayout(text, font), text.encode("utf-16-le", "replace"), []
    layout.setTextOption(option)
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth(width)
        start = 2 * line.textStart()  # Qt counts in UTF-16
        lines.append(units[start : start + 2 * line.textLength()].decode("utf-16-le").rstrip())
    layout.endLayout()
    return lines
