"""Before or After: the rows, with a menu in the title, and ellipses and feature arrows over them."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QMenu, QToolButton

from lmnn_core.analysis.ellipses import class_ellipses
from lmnn_core.arrays import Floats, Ints
from lmnn_gui import theme
from lmnn_gui.plots.figure import CENTRE, PADDING, SMALL, line_height, paint_text, text_width
from lmnn_gui.plots.scatter import Ranges, Scatter, extent_of
from lmnn_gui.state.selection import Selection

MOST_ARROWS, MOST_ELLIPSES = 8, 100
_FAINTEST_ARROW = 0.15  # of the longest
_ARROW_REACH = 0.36  # of the plot's shorter side
_BUTTON = 18


class RowsPlot(Scatter):
    def __init__(self, title: str, explanation: str, selection: Selection) -> None:
        super().__init__(title, explanation, selection)
        self.has_grid = False
        self.title_margin = 2 * _BUTTON + PADDING
        self.ellipse_colours: Sequence[str] = ()  # one for each class; none for no ellipses
        self.arrows: Floats | None = None  # (inputs, 2), in the units of the points
        self.arrow_names: Sequence[str] = ()
        self._ellipses: tuple[Ints, Floats] | None = None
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

    def set_points(self, points: Floats, extent: Ranges | None = None) -> None:
        self._ellipses = class_ellipses(points, self.marks.labels) if self.ellipse_colours else None
        super().set_points(
            points, extent or (self._ellipses and extent_of(np.vstack([points, *self._ellipses[1]])))
        )

    def clear(self) -> None:
        super().clear()
        self.arrows, self.arrow_names, self.guides, self._ellipses = None, (), (), None

    def paint_under(self, painter: QPainter, area: QRectF) -> None:
        if not (self.ellipse_colours and self._ellipses):
            return
        classes, outlines = self._ellipses
        for label, outline in zip(classes[:MOST_ELLIPSES].tolist(), outlines, strict=False):
            if label in self.selection.hidden_classes:
                continue
            painter.setPen(QPen(theme.faded(self.ellipse_colours[label], 0.75), 1.1))
            painter.setBrush(theme.faded(self.ellipse_colours[label], min(0.07, 0.5 / len(classes))))
            painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in self.to_pixels(outline).tolist()]))

    def paint_over(self, painter: QPainter, area: QRectF) -> None:
        super().paint_over(painter, area)
        if self.arrows is not None:
            self._paint_arrows(painter, area, self.arrows)

    def _paint_arrows(self, painter: QPainter, area: QRectF, arrows: Floats) -> None:
        """From the middle of the plot, to a scale of their own: only directions and proportions count."""
        steps = self.to_pixels(arrows) - self.to_pixels(np.zeros((1, 2)))
        lengths, taken = np.hypot(*steps.T), list[QRectF]()
        unit = _ARROW_REACH * min(area.width(), area.height()) / (lengths.max() or 1)
        for place in np.argsort(-lengths, kind="stable")[:MOST_ARROWS].tolist():
            if lengths[place] <= _FAINTEST_ARROW * lengths.max():
                break
            tip, heading = (
                area.center() + QPointF(*steps[place] * unit),
                QPointF(*steps[place] / lengths[place]),
            )
            _paint_arrow(painter, area.center(), tip, heading)
            taken.append(_free_box(self.arrow_names[place], tip, heading, area, taken))
            painter.fillRect(taken[-1], theme.faded(theme.colours().surface, 0.75))
            paint_text(
                painter, taken[-1], self.arrow_names[place], theme.colours().text, theme.font(SMALL), CENTRE
            )


def _paint_arrow(painter: QPainter, start: QPointF, tip: QPointF, heading: QPointF) -> None:
    colour, across = QColor(theme.colours().muted), QPointF(-heading.y(), heading.x())
    painter.setPen(QPen(colour, 1.1))
    painter.drawLine(start, tip - heading * 6)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawPolygon([tip, tip - heading * 8 + across * 3, tip - heading * 8 - across * 3])


def _free_box(name: str, tip: QPointF, heading: QPointF, area: QRectF, taken: Sequence[QRectF]) -> QRectF:
    """Just past the tip, or as near to that as the other names allow."""
    width, line = min(text_width(name) + 4, 0.45 * area.width()), line_height()
    x = tip.x() + heading.x() * (width / 2 + 2) - width / 2
    box = QRectF(
        min(max(x, 0), area.width() - width), tip.y() + heading.y() * (line / 2 + 2) - line / 2, width, line
    )
    outwards = line / 2 if heading.y() > 0 else -line / 2
    moved = (box.translated(0, outwards * side * step) for step in range(4 * MOST_ARROWS) for side in (1, -1))
    return next((each for each in moved if area.contains(each) and not any(map(each.intersects, taken))), box)
