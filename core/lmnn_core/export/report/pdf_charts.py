"""Draws a report's charts, keys and matrix in a PDF, as curves and text."""

from collections.abc import Callable, Sequence
from typing import Any

from reportlab.platypus import Flowable

from lmnn_core.export.report.charts import (
    BOTTOM,
    HEIGHT,
    INK,
    LEFT,
    MUTED,
    RIGHT,
    TOP,
    WIDTH,
    Chart,
    Mark,
    Marker,
)
from lmnn_core.export.report.document import ColourBar
from lmnn_core.export.report.pdf_text import runs, width_of

_TEXT = 7  # points on paper


class Drawing(Flowable):
    """Has `paint` draw on the canvas, with y running down from its top left corner."""

    def __init__(self, width: float, height: float, paint: Callable[[Any], None]) -> None:
        super().__init__()
        self.width, self.height, self._paint = width, height, paint

    def draw(self) -> None:
        self.canv.transform(1, 0, 0, -1, 0, self.height)
        self.canv.setLineCap(1)
        self.canv.setLineJoin(1)
        self._paint(self.canv)


def chart_drawing(chart: Chart, width: float) -> Drawing:
    scale = width / WIDTH
    size = min(_TEXT / scale, 16)

    def paint(canvas: Any) -> None:
        canvas.scale(scale, scale)
        canvas.setStrokeColor("#eef0f3")
        for share, text in chart.x.ticks():
            x = LEFT + share * (RIGHT - LEFT)
            canvas.line(x, TOP, x, BOTTOM)
            _write(canvas, x, BOTTOM + 17, text, size, room=(RIGHT - LEFT) / 7.5)
        for share, text in chart.y.ticks():
            y = BOTTOM - share * (BOTTOM - TOP)
            canvas.line(LEFT, y, RIGHT, y)
            _write(canvas, LEFT - 5, y + 4, text, size, anchor=1, room=LEFT - 22)
        canvas.setStrokeColor("#c4c9d1")
        canvas.lines([(LEFT, TOP, LEFT, BOTTOM), (LEFT, BOTTOM, RIGHT, BOTTOM)])
        _write(canvas, (LEFT + RIGHT) / 2, HEIGHT - 6, chart.x.title, size, room=RIGHT - LEFT)
        _write(canvas, 11, (TOP + BOTTOM) / 2, chart.y.title, size, room=BOTTOM - TOP, angle=90)
        for mark in chart.marks:
            _paint_mark(canvas, mark)

    return Drawing(width, HEIGHT * scale, paint)


def _paint_mark(canvas: Any, mark: Mark) -> None:
    places, path = mark.places.round(1).tolist(), canvas.beginPath()
    if mark.shape is None:
        _trace(path, places if len(places) > 1 else 2 * places)
    for x, y in places if mark.shape else ():
        assert mark.shape
        if mark.shape.radius:
            path.circle(x, y, mark.shape.radius)
        else:
            _trace(path, [(x + across, y + down) for across, down in mark.shape.corners])
            path.close()
    canvas.setStrokeColor(mark.stroke or INK)
    canvas.setFillColor(mark.fill or INK)
    canvas.setLineWidth(mark.width)
    canvas.drawPath(path, stroke=bool(mark.stroke), fill=bool(mark.fill), fillMode=1)  # overlaps stay filled


def _trace(path: Any, corners: Sequence[Sequence[float]]) -> None:
    path.moveTo(*corners[0])
    for corner in corners[1:]:
        path.lineTo(*corner)


def _write(
    canvas: Any,
    x: float,
    y: float,
    text: str,
    size: float,
    *,
    room: float,
    anchor: float = 0.5,
    angle: float = 0,
) -> None:
    """Writes one line, smaller if it would not fit. `anchor` is the share of it that lies left of x."""
    size *= min(room / (width_of(text, size) or 1), 1)
    canvas.saveState()
    canvas.transform(1, 0, 0, -1, x, y)
    canvas.rotate(angle)
    line = canvas.beginText(-anchor * width_of(text, size), 0)
    line.setFillColor(MUTED)
    for font, run in runs(text):
        line.setFont(font, size)
        line.textOut(run)
    canvas.drawText(line)
    canvas.restoreState()


def colour_bar_drawing(bar: ColourBar, width: float) -> Drawing:
    left, step = 0.2 * width, 0.6 * width / len(bar.colours)

    def paint(canvas: Any) -> None:
        _write(canvas, width / 2, 8, bar.title, _TEXT, room=width)
        for place, colour in enumerate(bar.colours):
            canvas.setFillColor(colour)
            canvas.rect(left + place * step, 11, step, 7, stroke=0, fill=1)
        for place, text in enumerate(bar.ends):
            _write(canvas, left + place * step, 27, text, _TEXT, room=3 * step)

    return Drawing(width, 31, paint)


def bar_drawing(share: float, colour: str, width: float) -> Drawing:
    def paint(canvas: Any) -> None:
        canvas.setFillColor(colour)
        canvas.rect(0, 3, max(share * width, 0.5), 5, stroke=0, fill=1)

    return Drawing(width, 10, paint)


def marker_letter(marker: Marker) -> str:
    """Gives the marker as a letter of our font, so that it wraps with its name."""
    return f'<font color="{marker.colour}">{marker.shape.letter if marker.shape else "▬"}</font>'
