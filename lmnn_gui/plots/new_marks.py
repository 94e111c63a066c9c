"""The rows without a class, as diamonds over the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from lmnn_core.arrays import Bools, Floats, Ints
from lmnn_gui import theme
from lmnn_gui.plots.markers import paint_ring

MOST_NEW_MARKERS = 500
_MOST_LINKED = 10
_DIAMOND = QPolygonF([QPointF(0, -6), QPointF(6, 0), QPointF(0, 6), QPointF(-6, 0)])


@dataclass(frozen=True, eq=False)
class NewMarks:
    colours: Sequence[str]  # of each class, and last for a row that has none
    classes: Ints  # (m,) or -1
    is_unfamiliar: Bools
    nearest: Ints  # (m, any) the known rows that a selected one is joined to; -1 for none
    describe: Callable[[int], str]

    def drawn(self, places: Ints, selected: Ints) -> Ints:
        """Where there are too many: the selected first, then the unfamiliar."""
        rank = 2 * np.isin(places, selected) + self.is_unfamiliar[places]
        return places[np.argsort(rank, kind="stable")[-MOST_NEW_MARKERS:]]

    def paint(
        self, painter: QPainter, pixels: Floats, drawn: Ints, selected: Ints, known: Callable[[Ints], Floats]
    ) -> None:
        """`known` gives the pixels of rows that have a class."""
        shades, is_selected = theme.colours(), np.isin(drawn, selected)
        painter.setPen(QPen(theme.faded(shades.accent, 0.8), 1.3))
        for place in drawn[is_selected].tolist() if len(selected) <= _MOST_LINKED else ():
            ends = known(self.nearest[place][self.nearest[place] >= 0])
            for x, y in ends[np.isfinite(ends[:, 0])].tolist():
                painter.drawLine(QPointF(*pixels[place]), QPointF(x, y))
        for place, is_chosen in zip(drawn.tolist(), is_selected.tolist(), strict=True):
            centre, is_odd = QPointF(*pixels[place]), self.is_unfamiliar[place]
            painter.setPen(QPen(QColor(shades.danger if is_odd else shades.text), 2 if is_odd else 1.2))
            painter.setBrush(QColor(shades.surface if is_odd else self.colours[self.classes[place]]))
            painter.drawPolygon(_DIAMOND.translated(centre))
            if is_chosen:
                paint_ring(painter, centre, 9, shades.accent, 2)
