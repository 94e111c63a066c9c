"""The rows without a class, as diamonds over the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap, QPolygonF

from lmnn_core.arrays import Bools, Floats, Ints
from lmnn_gui import theme
from lmnn_gui.plots.cloud import mixed_order
from lmnn_gui.plots.markers import paint_ring
from lmnn_gui.plots.text import is_on_screen

MOST_NEW_MARKERS = 500
_MOST_LINKED = 10
_SPRITE = 22
_MIDDLE = QPointF(_SPRITE / 2, _SPRITE / 2)
_DIAMOND = QPolygonF([QPointF(0, -6), QPointF(6, 0), QPointF(0, 6), QPointF(-6, 0)])


@dataclass(frozen=True, eq=False)
class NewMarks:
    colours: Sequence[str]  # of each class, and last for a row that has none
    classes: Ints  # (m,) or -1
    is_unfamiliar: Bools
    nearest: Ints  # (m, any) the known rows that a selected one is joined to; -1 for none
    describe: Callable[[int], str]

    def drawn(self, places: Ints, selected: Ints) -> Ints:
        """Where there are too many: the selected first, then the unfamiliar, then some from all over."""
        places = places[mixed_order(len(places))]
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
        ratio, is_stamped = painter.device().devicePixelRatioF(), is_on_screen(painter)
        for place, is_chosen in zip(drawn.tolist(), is_selected.tolist(), strict=True):
            centre = QPointF(*pixels[place])
            fill = None if self.is_unfamiliar[place] else self.colours[self.classes[place]]
            if is_stamped:
                painter.drawPixmap(centre - _MIDDLE, _sprite(fill, is_chosen, ratio, shades))
            else:
                _paint_diamond(painter, centre, fill, is_chosen)


def _paint_diamond(painter: QPainter, centre: QPointF, fill: str | None, is_chosen: bool) -> None:
    """Without a fill, the row is unfamiliar."""
    shades = theme.colours()
    painter.setPen(QPen(QColor(shades.text), 1.2) if fill else QPen(QColor(shades.danger), 2))
    painter.setBrush(QColor(fill or shades.surface))
    painter.drawPolygon(_DIAMOND.translated(centre))
    if is_chosen:
        paint_ring(painter, centre, 9, shades.accent, 2)


@lru_cache(256)
def _sprite(fill: str | None, is_chosen: bool, ratio: float, _: theme.Colours) -> QPixmap:
    """Hundreds of smooth outlines would take longer than a frame."""
    sprite = QPixmap(round(_SPRITE * ratio), round(_SPRITE * ratio))
    sprite.setDevicePixelRatio(ratio)
    sprite.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        _paint_diamond(painter, _MIDDLE, fill, is_chosen)
    return sprite
