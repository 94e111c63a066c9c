"""Draws Before or After: the rows, with a menu in the title, and ellipses and feature arrows over them."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QMenu, QToolButton

from lmnn_core.analysis.plot_geometry import class_ellipses, inside_polygon, nearest_point
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.wording import counted
from lmnn_gui import theme
from lmnn_gui.plots.cloud import NewMarks
from lmnn_gui.plots.figure import PADDING
from lmnn_gui.plots.painting import CENTRE, SMALL, line_height, paint_text, text_width
from lmnn_gui.plots.scatter import Ranges, Scatter, extent_of
from lmnn_gui.state.selection import Selection

MOST_ARROWS, MOST_ELLIPSES = 8, 100
_FAINTEST_ARROW = 0.15  # of the longest
_ARROW_REACH = 0.36  # of the plot's shorter side
_BUTTON = 18
_NEW_PIXELS = 7
_EDGE, _MOST_POINTERS = 14, 100
_FAR = 0.5  # of the span of the middle 98%, beyond them: 4.7 deviations of a normal distribution


class RowsPlot(Scatter):
    def __init__(self, title: str, explanation: str, selection: Selection) -> None:
        super().__init__(title, explanation, selection)
        self.has_grid = False
        self.title_margin = 2 * _BUTTON + PADDING
        self.has_ellipses = False  # one around the rows of each colour
        self.arrows: Floats | None = None  # (inputs, 2), in the units of the points
        self.arrow_names: Sequence[str] = ()
        self._ellipses: tuple[Ints, Floats] | None = None
        self.new_marks: NewMarks | None = None
        self.new_points: Floats | None = None
        selection.new_changed.connect(self.redraw)
        self.menu = QMenu(self)
        self.chooser = QToolButton(self, autoRaise=True)
        self.chooser.setText("▾")
        self.chooser.setAccessibleName(f"The run in {title}")
        self.chooser.setToolTip(theme.tooltip("Choose the run that this plot shows."))
        self.chooser.setFixedSize(_BUTTON, _BUTTON)
        self.chooser.clicked.connect(
            lambda: self.menu.popup(self.mapToGlobal(self.chooser.geometry().bottomLeft()))
        )

    def rearrange(self) -> None:
        super().rearrange()
        if "chooser" in vars(self):
            width = QFontMetrics(theme.font(bold=True)).horizontalAdvance(self.title)
            self.chooser.move(PADDING + 2 + min(width, self.width() - 2 * PADDING - self.title_margin), 3)

    def export_size(self) -> QSize:
        return QSize(640, 540)

    def export(self, painter: QPainter, size: QSize) -> None:
        """Paint the figure without its caption, which only explains the window."""
        caption, self.caption = self.caption, ""
        super().export(painter, size)
        self.set_heading(self.title, caption)

    def set_points(self, points: Floats, extent: Ranges | None = None) -> None:
        self._ellipses = None
        if self.has_ellipses and self.guides:
            shown = np.where(self._hidden()[:, None], np.nan, points)
            self._ellipses = class_ellipses(shown, self.guides[0].codes)
        outlines = self._ellipses[1] if self._ellipses else ()
        super().set_points(points, extent or extent_of(np.vstack([_reach_of(points), *outlines])))

    def place(self, points: Floats) -> Floats:
        """Return the rows' pixels. Until the user zooms, a row beyond the edge stands on it."""
        pixels = self.to_pixels(points)
        if self.zoom is None:
            for along, size in zip(pixels.T, (self.box.width(), self.box.height()), strict=True):
                along[along < 0], along[along > size] = _EDGE, size - _EDGE
        return pixels

    def clear(self) -> None:
        super().clear()
        self.arrows, self.arrow_names, self.guides, self._ellipses = None, (), (), None
        self.new_points = None

    def describe(self, point: QPointF) -> str | None:
        index = self._new_row_at(point)
        return (
            self.new_marks.describe(index)
            if self.new_marks and index is not None
            else super().describe(point)
        )

    def row_at(self, point: QPointF) -> int | None:
        return super().row_at(point) if self._new_row_at(point) is None else None

    def point_at(self, point: QPointF) -> None:
        if (index := self._new_row_at(point)) is None:
            super().point_at(point)
        elif index not in self.selection.new_rows:
            self.selection.select([], new_rows=[index])

    def choose(self, path: list[QPointF], *, is_adding: bool) -> None:
        earlier = self.selection.new_rows if is_adding else np.empty(0, np.int64)
        pixels, shown = self._new_in_view()
        index = self._new_row_at(path[0])
        super().choose(path, is_adding=is_adding)
        if len(path) > 2:
            corners = np.array([(point - self.box.pos()).toTuple() for point in path])
            self.selection.select_new(np.append(earlier, shown[inside_polygon(pixels[shown], corners)]))
        elif index is not None:
            self.selection.select_new(np.setxor1d(earlier, [index]))

    def _new_in_view(self) -> tuple[Floats, Ints]:
        """Return each new row in pixels, and those on screen."""
        marks, points = self.new_marks, self.new_points
        if marks is None or points is None or len(points) != len(marks.classes) or self.message:
            return np.empty((0, 2)), np.empty(0, np.int64)
        pixels, size = self.place(points), np.array([self.box.width(), self.box.height()])
        is_hidden = np.isin(marks.classes, list(self.selection.hidden_classes))
        return pixels, np.flatnonzero(((pixels >= 0) & (pixels <= size)).all(axis=1) & ~is_hidden)

    def _new_row_at(self, point: QPointF) -> int | None:
        (pixels, shown), local = self._new_in_view(), point - self.box.pos()
        if self.new_marks is None or not len(shown):
            return None
        drawn = self.new_marks.drawn(shown, self.selection.new_rows)
        found = nearest_point(pixels[drawn], local.x(), local.y(), _NEW_PIXELS)
        return None if found is None else int(drawn[found])

    def paint_under(self, painter: QPainter, area: QRectF) -> None:
        if not (self.has_ellipses and self._ellipses):
            return
        codes, outlines = self._ellipses
        for code, outline in zip(codes[:MOST_ELLIPSES].tolist(), outlines, strict=False):
            if (colour := self.guides[0].markers[code].colour) == theme.colours().faint:
                continue  # rows without a value are no group
            painter.setPen(QPen(theme.faded(colour, 0.75), 1.1))
            painter.setBrush(theme.faded(colour, min(0.07, 0.5 / len(codes))))
            painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in self.to_pixels(outline).tolist()]))

    def paint_over(self, painter: QPainter, area: QRectF) -> None:
        super().paint_over(painter, area)
        if self.zoom is None:
            self._point_to_far_rows(painter)
        pixels, shown = self._new_in_view()
        if self.new_marks and len(shown):
            chosen = self.selection.new_rows
            drawn = self.new_marks.drawn(shown, chosen)
            self.new_marks.paint(painter, pixels, drawn, chosen, lambda rows: self.place(self.points[rows]))
            if len(drawn) < len(shown):
                self._add_note(f"Only {len(drawn):,} new rows are drawn")
        if self.arrows is not None:
            self._paint_arrows(painter, area, self.arrows)

    def _point_to_far_rows(self, painter: QPainter) -> None:
        """Draw an arrow at each row on the edge, so that nobody reads its position off the axes."""
        (left, right), (bottom, top) = self.box.viewRange()
        x, y = self.points.T
        far = self.points[((x < left) | (x > right) | (y < bottom) | (y > top)) & ~self._hidden()]
        placed = self.place(far[:_MOST_POINTERS])
        for pixel, way in zip(placed, self.to_pixels(far[:_MOST_POINTERS]) - placed, strict=True):
            if length := np.hypot(*way):
                centre, heading = QPointF(*pixel), QPointF(*way / length)
                _paint_arrow(painter, centre + heading * 4, centre + heading * _EDGE, heading)
        if len(far):
            self._add_note(f"{counted(len(far), 'far row is', 'far rows are')} drawn on the edge")

    def _add_note(self, text: str) -> None:
        self.note = ". ".join(filter(None, [self.note, text]))

    def _paint_arrows(self, painter: QPainter, area: QRectF, arrows: Floats) -> None:
        """Draw the arrows from the middle, to a scale of their own: only directions and proportions count."""
        steps = self.to_pixels(arrows) - self.to_pixels(np.zeros((1, 2)))
        lengths, taken = np.hypot(*steps.T), list[QRectF]()
        unit = _ARROW_REACH * min(area.width(), area.height()) / (lengths.max() or 1)
        for index in np.argsort(-lengths, kind="stable")[:MOST_ARROWS].tolist():
            if lengths[index] <= _FAINTEST_ARROW * lengths.max():
                break
            tip, heading = (
                area.center() + QPointF(*steps[index] * unit),
                QPointF(*steps[index] / lengths[index]),
            )
            _paint_arrow(painter, area.center(), tip, heading)
            taken.append(_free_box(self.arrow_names[index], tip, heading, area, taken))
            painter.fillRect(taken[-1], theme.faded(theme.colours().surface, 0.75))
            paint_text(
                painter, taken[-1], self.arrow_names[index], theme.colours().text, theme.font(SMALL), CENTRE
            )


def _reach_of(points: Floats) -> Floats:
    """Return two corners around all but the far rows, one of which would squeeze the others into a blot."""
    corners = np.full((2, 2), np.nan)
    for axis, along in enumerate(points.T):
        if len(ordered := np.sort(along[~np.isnan(along)])):
            few = len(ordered) // 100
            low, high = ordered[few], ordered[-1 - few]
            room = _FAR * (high - low) or np.inf
            corners[:, axis] = max(ordered[0], low - room), min(ordered[-1], high + room)
    return corners


def _paint_arrow(painter: QPainter, start: QPointF, tip: QPointF, heading: QPointF) -> None:
    colour, across = QColor(theme.colours().muted), QPointF(-heading.y(), heading.x())
    painter.setPen(QPen(colour, 1.1))
    painter.drawLine(start, tip - heading * 6)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawPolygon([tip, tip - heading * 8 + across * 3, tip - heading * 8 - across * 3])


def _free_box(name: str, tip: QPointF, heading: QPointF, area: QRectF, taken: Sequence[QRectF]) -> QRectF:
    """Find room for a name just past an arrow's tip, or as near to that as the other names allow."""
    width, line = min(text_width(name) + 4, 0.45 * area.width()), line_height()
    x = tip.x() + heading.x() * (width / 2 + 2) - width / 2
    box = QRectF(
        min(max(x, 0), area.width() - width), tip.y() + heading.y() * (line / 2 + 2) - line / 2, width, line
    )
    outwards = line / 2 if heading.y() > 0 else -line / 2
    moved = (box.translated(0, outwards * side * step) for step in range(4 * MOST_ARROWS) for side in (1, -1))
    return next((each for each in moved if area.contains(each) and not any(map(each.intersects, taken))), box)
