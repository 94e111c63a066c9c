"""Draws a matrix as coloured cells, with names and a colour bar."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QToolTip

from lmnn_core.utils import wording
from lmnn_core.utils.arrays import Floats
from lmnn_gui import theme
from lmnn_gui.plots.figure import Canvas
from lmnn_gui.plots.painting import (
    CENTRE,
    RIGHT,
    SMALL,
    is_on_screen,
    line_height,
    paint_text,
    paint_upright,
    text_width,
)
from lmnn_gui.plots.plot import Scale

Words = NDArray[np.uint32]  # colours, as 0xAARRGGBB

_BAR_WIDTH = 7
_GAP = 4
_LARGEST_CELL = 64
_MEASURED_NAMES = 60
_ARROWS = {
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
}


@dataclass(frozen=True, eq=False)
class Matrix:
    """Colours run from 0 to `limit`, and to −`limit` in the second colour if there is one."""

    values: Floats
    row_names: Sequence[str]
    column_names: Sequence[str]
    describe: Callable[[int, int], str]
    limit: float
    positive: str
    negative: str | None = None
    row_title: str = ""
    column_title: str = ""
    has_plain_diagonal: bool = False  # grey, and outside the colour scale
    # Where the first rows or columns are a spectrum's points: their places, which are marked as on an axis.
    row_axis: Floats | None = None
    column_axis: Floats | None = None


def signed_matrix(values: Floats, rows: Sequence[str], columns: Sequence[str]) -> Matrix:
    def describe(row: int, column: int) -> str:
        return f"{rows[row]}\n× {columns[column]}\n{values[row, column]:.4g}"

    shades = theme.colours()
    return Matrix(
        values, rows, columns, describe, float(np.abs(values).max()), shades.accent, shades.classes[5]
    )


class _Grid(NamedTuple):
    cells: QRectF
    name_width: float
    name_height: float
    is_upright: bool


class HeatMap(Canvas):
    cell_chosen = Signal(int, int)

    def __init__(self, title: str, explanation: str) -> None:
        super().__init__(title, explanation)
        self.matrix: Matrix | None = None
        self._cursor = (0, 0)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def set_matrix(self, matrix: Matrix) -> None:
        if self.matrix is None or self.matrix.values.shape != matrix.values.shape:
            self._cursor = (0, 0)
        self.matrix = matrix
        self.set_message("")
        self.update()

    def clear(self) -> None:
        self.matrix = None

    def export_size(self) -> QSize:
        return QSize(720, 680)

    def cell_box(self, row: int, column: int, cells: QRectF | None = None) -> QRectF:
        assert self.matrix is not None
        cells = cells or self._grid(self.matrix, self.body()).cells
        rows, columns = self.matrix.values.shape
        width, height = cells.width() / columns, cells.height() / rows
        return QRectF(cells.left() + column * width, cells.top() + row * height, width, height)

    def describe(self, point: QPointF) -> str | None:
        cell = self._cell_at(point)
        return self.matrix.describe(*cell) if cell and self.matrix else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if cell := self._cell_at(event.position()):
            self._cursor = cell
            self.cell_chosen.emit(*cell)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if self.matrix is None or self.message:
            event.ignore()
        elif key in _ARROWS:
            row, column = np.add(self._cursor, _ARROWS[key]) % self.matrix.values.shape
            self._cursor = int(row), int(column)
            corner = self.mapToGlobal(self.cell_box(*self._cursor).bottomRight().toPoint())
            QToolTip.showText(corner, theme.tooltip(self.matrix.describe(*self._cursor)), self)
            self.update()
        elif key in (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.cell_chosen.emit(*self._cursor)
        else:
            event.ignore()

    def paint_body(self, painter: QPainter, body: QRectF) -> None:
        if (matrix := self.matrix) is None:
            return
        shades, grid = theme.colours(), self._grid(matrix, body)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        colours = _colours(matrix.values, matrix)
        if matrix.has_plain_diagonal:
            np.fill_diagonal(colours, QColor(shades.border).rgb())
        _paint_cells(painter, grid.cells, colours)
        self._paint_values(painter, matrix, grid.cells, colours)
        self._paint_names(painter, matrix, grid)

        bar = QRectF(grid.cells.right() + _GAP + 1, grid.cells.top(), _BAR_WIDTH, grid.cells.height())
        bar.setHeight(max(bar.height(), 3 * line_height()))
        ends = np.linspace(matrix.limit, -matrix.limit if matrix.negative else 0, 65)
        _paint_cells(painter, bar, _colours(ends[:, None], matrix))
        for step in (0, 32, 64) if matrix.negative else (0, 64):
            top = bar.top() + step / 64 * (bar.height() - line_height())
            box = QRectF(bar.right() + 3, top, body.right() + _GAP - bar.right(), line_height())
            paint_text(painter, box, wording.compact(ends[step]), shades.muted, theme.font(SMALL))
        if self.hasFocus() and is_on_screen(painter):
            painter.setPen(QPen(QColor(shades.text), 2))
            painter.drawRect(self.cell_box(*self._cursor, grid.cells))

    def _grid(self, matrix: Matrix, body: QRectF) -> _Grid:
        line = line_height()
        rows, columns = matrix.values.shape

        def widest(names: Sequence[str]) -> float:
            return max(map(text_width, sorted(names, key=len)[-_MEASURED_NAMES:]))

        name_width = min(widest(_written(matrix.row_names, matrix.row_axis)), 0.3 * body.width())
        left = name_width + _GAP + (line + 2 if matrix.row_title else 0)
        bar_text = text_width(wording.compact(-matrix.limit if matrix.negative else matrix.limit))
        width = max(body.width() - left - _BAR_WIDTH - _GAP - bar_text, 1)
        room = body.height() - _GAP - (line if matrix.column_title else 0)
        side = min(width / columns, max(room - line, 1) / rows, _LARGEST_CELL)
        column_names = widest(matrix.column_names)
        is_upright = matrix.column_axis is None and column_names > max(
            min(width / columns, 1.8 * side) - 2, line
        )
        name_height = min(column_names, 0.27 * room) if is_upright else line
        # Cells stay near to square, but may stretch to use the room.
        height = min(max(room - name_height, 1), rows * max(1.5 * side, line))
        width = min(width, columns * 1.8 * side)
        return _Grid(
            QRectF(body.left() + left, body.top() + 1, width, height), name_width, name_height, is_upright
        )

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        if self.matrix is None or self.message:
            return None
        first, (rows, columns) = self.cell_box(0, 0), self.matrix.values.shape
        row, column = (point.y() - first.top()) // first.height(), (point.x() - first.left()) // first.width()
        return (int(row), int(column)) if 0 <= row < rows and 0 <= column < columns else None

    def _paint_values(self, painter: QPainter, matrix: Matrix, cells: QRectF, colours: Words) -> None:
        first = self.cell_box(0, 0, cells)
        font = _font_within(first.height())
        if first.height() < QFontMetricsF(font).ascent() or first.width() < first.height() * 0.7:
            return
        if QFontMetricsF(font).horizontalAdvance(_cell_text(matrix.limit)) > first.width() - 1:
            return
        filled = np.argwhere(matrix.values).tolist()
        texts = [_cell_text(matrix.values[row, column]) for row, column in filled]
        if QFontMetricsF(font).horizontalAdvance(max(texts, key=len, default="")) > first.width() - 1:
            return
        for (row, column), text in zip(filled, texts, strict=True):
            is_light = QColor(int(colours[row, column])).lightnessF() > 0.52
            box = first.translated(column * first.width(), row * first.height())
            paint_text(painter, box, text, theme.LIGHT.text if is_light else "#ffffff", font, CENTRE)

    def _paint_names(self, painter: QPainter, matrix: Matrix, grid: _Grid) -> None:
        """Name the rows and columns: only every few, where cells are smaller than a line of text."""
        shades, cells, line = theme.colours(), grid.cells, line_height()
        first = self.cell_box(0, 0, cells)
        font = _font_within(first.height())
        self._paint_ticks(painter, matrix, grid)
        named_rows = len(matrix.row_names) if matrix.row_axis is None else 0
        named_columns = len(matrix.column_names) if matrix.column_axis is None else 0
        for row in range(0, named_rows, _stride(font, first.height())):
            left, top = cells.left() - _GAP - grid.name_width, first.top() + row * first.height()
            box = QRectF(left, top, grid.name_width, first.height())
            paint_text(painter, box, matrix.row_names[row], shades.text, font, RIGHT)
        font = _font_within(first.width())
        stride = _stride(font, first.width())
        if not grid.is_upright:
            widest = max(map(QFontMetricsF(font).horizontalAdvance, matrix.column_names))
            stride = math.ceil((widest + 1 if widest > line else 0.8 * widest) / first.width()) or 1
        upright = _beginnings(matrix.column_names, font, grid.name_height) if grid.is_upright else ()
        for column in range(0, named_columns, stride):
            box = QRectF(
                first.left() + column * first.width(), cells.bottom() + 3, first.width(), grid.name_height
            )
            if grid.is_upright:
                paint_upright(painter, box, upright[column], shades.text, font, RIGHT)
            else:
                box.adjust(-line, 0, line, 0)
                paint_text(painter, box, matrix.column_names[column], shades.text, font, CENTRE)
        font = theme.font(SMALL)
        beside = QRectF(cells.left() - grid.name_width - _GAP - line - 3, cells.top(), line, cells.height())
        paint_upright(
            painter, beside.adjusted(0, 0, 0, grid.name_height), matrix.row_title, shades.muted, font
        )
        below = QRectF(cells.left() - 30, cells.bottom() + grid.name_height + 3, cells.width() + 60, line)
        paint_text(painter, below, matrix.column_title, shades.muted, font, CENTRE)

    def _paint_ticks(self, painter: QPainter, matrix: Matrix, grid: _Grid) -> None:
        cells, line, font, colour = grid.cells, line_height(), theme.font(SMALL), theme.colours().text
        first = self.cell_box(0, 0, cells)
        for index, text in _ticks(matrix.row_axis, cells.height() / (1.5 * line)):
            top = cells.top() + (index + 0.5) * first.height() - line / 2
            box = QRectF(cells.left() - _GAP - grid.name_width, top, grid.name_width, line)
            paint_text(painter, box, text, colour, font, RIGHT)
        for index, text in _ticks(matrix.column_axis, cells.width() / (3 * line)):
            box = QRectF(
                cells.left() + (index + 0.5) * first.width() - 2 * line, cells.bottom() + 3, 4 * line, line
            )
            paint_text(painter, box, text, colour, font, CENTRE)


def _beginnings(names: Sequence[str], font: QFont, room: float) -> Sequence[str]:
    """Cut long names at their ends, where units stand, unless only the ends tell them apart."""
    metrics = QFontMetricsF(font)
    cut = [metrics.elidedText(name, Qt.TextElideMode.ElideRight, room + 1) for name in names]
    return cut if len(set(cut)) == len(set(names)) else names


def _ticks(axis: Floats | None, most: float) -> list[tuple[int, str]]:
    """Find round places on an axis, each with its nearest point. None lies in a stretch that was cut out."""
    if axis is None:
        return []
    places = Scale().ticks(float(axis.min()), float(axis.max()), most)
    ticks: list[tuple[int, str]] = []
    for place in places:
        index = int(np.abs(axis - place).argmin())
        step = np.abs(np.diff(axis[max(index - 1, 0) : index + 2])).min(initial=np.inf)
        has_room = not ticks or abs(index - ticks[-1][0]) >= 0.7 * len(axis) / most
        if has_room and abs(axis[index] - place) <= step:
            ticks.append((index, f"{place:.10g}"))
    return ticks


def _written(names: Sequence[str], axis: Floats | None) -> Sequence[str]:
    return names if axis is None else [text for _, text in _ticks(axis, 20)] or [""]


def _font_within(pixels: float) -> QFont:
    return theme.font(round(SMALL * min(max(1.15 * pixels / line_height(), 0.72), 1), 2))


def _stride(font: QFont, pitch: float) -> int:
    ascent = QFontMetricsF(font).ascent()
    return 1 if pitch >= 0.97 * ascent else math.ceil(1.2 * ascent / pitch)


@lru_cache(4096)
def _cell_text(value: float) -> str:
    return wording.short(float(f"{value:.2g}" if value % 1 or value >= 1000 else value))


def _colours(values: Floats, matrix: Matrix) -> Words:
    """Colour the values by their square roots, so that small entries can be told from zero."""
    names = theme.colours().stripe, matrix.positive, matrix.negative or matrix.positive
    zero, positive, negative = np.array([QColor(name).getRgb() for name in names])[:, :3]
    steps = np.linspace(-1, 1, 255)[:, None]
    red, green, blue = (
        (zero + abs(steps) * (np.where(steps > 0, positive, negative) - zero)).astype(np.uint32).T
    )
    strength = np.sqrt(np.minimum(np.abs(values) / (matrix.limit or 1), 1))
    table = 0xFF000000 | red << 16 | green << 8 | blue
    words: Words = table[np.rint(127 + 127 * np.copysign(strength, values)).astype(np.intp)]
    return words


def _paint_cells(painter: QPainter, box: QRectF, colours: Words) -> None:
    rows, columns = colours.shape
    words = np.ascontiguousarray(colours)
    image = QImage(words.data, columns, rows, QImage.Format.Format_RGB32)
    if not is_on_screen(painter):  # an SVG viewer would blur a small image
        image = image.scaled(columns * math.ceil(1500 / columns), rows * math.ceil(1500 / rows))
    elif columns > box.width():  # picking one cell for each pixel would lose the others
        image = image.scaled(box.size().toSize(), mode=Qt.TransformationMode.SmoothTransformation)
    painter.drawImage(box, image)
    painter.setPen(QPen(QColor(theme.colours().border), 1))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(box)
