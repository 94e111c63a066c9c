"""The rows without a class, as diamonds over the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap, QPolygonF

from lmnn_core.utils.arrays import Bools, Floats, Ints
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
        # A cache of its own, since hashing the theme for each marker costs as much as drawing it.
        stamp = cache(partial(_sprite, painter.device().devicePixelRatioF(), shades))
        is_stamped = is_on_screen(painter)
        fills = np.where(self.is_unfamiliar[drawn], "", np.take(self.colours, self.classes[drawn])).tolist()
        for (x, y), fill, is_chosen in zip(pixels[drawn].tolist(), fills, is_selected.tolist(), strict=True):
            if is_stamped:
                painter.drawPixmap(QPointF(x, y) - _MIDDLE, stamp(fill, is_chosen))
            else:
                _paint_diamond(painter, QPointF(x, y), fill, is_chosen)


def _paint_diamond(painter: QPainter, centre: QPointF, fill: str, is_chosen: bool) -> None:
    """Without a fill, the row is unfamiliar."""
    shades = theme.colours()
    painter.setPen(QPen(QColor(shades.text), 1.2) if fill else QPen(QColor(shades.danger), 2))
    painter.setBrush(QColor(fill or shades.surface))
    painter.drawPolygon(_DIAMOND.translated(centre))
    if is_chosen:
        paint_ring(painter, centre, 9, shades.accent, 2)


@lru_cache(256)
def _sprite(ratio: float, _: theme.Colours, fill: str, is_chosen: bool) -> QPixmap:
    """Hundreds of smooth outlines would take longer than a frame."""
    sprite = QPixmap(round(_SPRITE * ratio), round(_SPRITE * ratio))
    sprite.setDevicePixelRatio(ratio)
    sprite.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        _paint_diamond(painter, _MIDDLE, fill, is_chosen)
    return sprite
