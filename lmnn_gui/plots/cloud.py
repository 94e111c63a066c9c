"""Paints many rows at once, as sprites or as dots where they are too many, and new rows as diamonds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from typing import Self

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPixmap, QPolygonF

from lmnn_core.utils.arrays import Bools, Floats, Ints
from lmnn_gui import theme
from lmnn_gui.plots.painting import is_on_screen, paint_box, paint_marker, paint_ring
from lmnn_gui.state.plot_style import Marker

MOST_MARKERS = 3000
_CELL = 18
_RING, _BOX, _FIRST_MARKER = range(3)  # the sprites; each marker has two, filled and hollow
_DIMMED = 0.18
_FEW_RINGS, _FAINTEST_RING = 50, 0.35
_FINENESS = 3  # of the dots in a file, against those on screen
MOST_NEW_MARKERS = 500
_MOST_LINKED = 10
_SPRITE = 22
_MIDDLE = QPointF(_SPRITE / 2, _SPRITE / 2)
DIAMOND = QPolygonF([QPointF(0, -6), QPointF(6, 0), QPointF(0, 6), QPointF(-6, 0)])


@dataclass(frozen=True, eq=False)
class Marks:
    """Says how each of n points looks."""

    labels: Ints
    markers: tuple[Marker, ...]  # distinct
    styles: Ints  # indices into them
    is_hollow: Bools
    is_ringed: Bools
    is_boxed: Bools
    is_hidden: Bools

    @classmethod
    def of(cls, labels: Ints, markers: Sequence[Marker], codes: Ints | None = None) -> Self:
        """Make plain points. `codes`, or else `labels`, index the markers."""
        places = {marker: index for index, marker in enumerate(dict.fromkeys(markers))}
        styles = np.array([places[marker] for marker in markers], np.int64)[
            labels if codes is None else codes
        ]
        none = np.zeros(len(labels), bool)
        return cls(labels, tuple(places), styles, none, none, none, none)

    @cached_property
    def order(self) -> Ints:
        """Return a mixed painting order, so that a sorted table's last class doesn't cover the others."""
        shuffled = fixed_permutation(len(self.labels))
        has_value = np.array([marker.colour != theme.colours().faint for marker in self.markers], bool)
        return shuffled[np.argsort(has_value[self.styles[shuffled]], kind="stable")]

    @cached_property
    def sprites(self) -> Ints:
        return _FIRST_MARKER + 2 * self.styles + self.is_hollow

    @cached_property
    def sprites_in_order(self) -> Ints:
        return self.sprites[self.order]


@lru_cache(8)
def fixed_permutation(count: int) -> Ints:
    """Return a fixed permutation that is spread evenly over the rows from any start."""
    return np.argsort(np.arange(count, dtype=np.uint32) * np.uint32(2654435761))


def paint_cloud(
    painter: QPainter, area: QRectF, pixels: Floats, marks: Marks, is_shown: Bools, is_bright: Bools | None
) -> None:
    """Paint the shown points, which lie inside `area`. With `is_bright`, the others are dimmed."""
    count = np.count_nonzero(is_shown)
    radius = 3.75 if count <= 300 else 3.0 if count <= 1000 else 2.5
    layers = [(is_shown, 1.0)]
    if is_bright is not None:
        layers = [(is_shown & ~is_bright, _DIMMED), (is_shown & is_bright, 1.0)]
    for is_in_layer, opacity in layers:
        painter.setOpacity(opacity)
        is_crowded = np.count_nonzero(is_in_layer) > MOST_MARKERS
        if is_crowded:
            _paint_dots(painter, area, pixels, marks, is_in_layer)
        else:
            points = marks.order[is_in_layer[marks.order]]
            _paint_sprites(painter, pixels[points], marks.sprites[points], radius, marks.markers)
        for sprite, is_marked in ((_RING, marks.is_ringed), (_BOX, marks.is_boxed)):
            marked = np.flatnonzero(is_in_layer & is_marked)[:MOST_MARKERS]
            painter.setOpacity(opacity * _strength(len(marked)))
            _paint_sprites(painter, pixels[marked], np.full(len(marked), sprite), 0 if is_crowded else radius)
    painter.setOpacity(1)


def _strength(rings: int) -> float:
    """Return the rings' opacity, since hundreds at full strength would black out the rows under them."""
    return max(_FEW_RINGS / max(rings, _FEW_RINGS), _FAINTEST_RING)


def _paint_sprite(
    painter: QPainter, centre: QPointF, sprite: int, radius: float, markers: Sequence[Marker]
) -> None:
    if sprite == _RING:
        paint_ring(painter, centre, radius + 2.5, theme.colours().text, 1.1 if radius else 0.5)
    elif sprite == _BOX:
        paint_box(painter, centre, radius + 3.5, theme.colours().danger, 1.1 if radius else 0.5)
    else:
        style, is_hollow = divmod(sprite - _FIRST_MARKER, 2)
        paint_marker(painter, centre, markers[style], radius, hollow=bool(is_hollow))


def _paint_sprites(
    painter: QPainter, pixels: Floats, sprites: Ints, radius: float, markers: tuple[Marker, ...] = ()
) -> None:
    if not len(sprites):
        return
    if not is_on_screen(painter):  # a file gets curves, which stay sharp at any size
        for (x, y), sprite in zip(pixels.tolist(), sprites.tolist(), strict=True):
            _paint_sprite(painter, QPointF(x, y), sprite, radius, markers)
        return
    ratio = painter.device().devicePixelRatioF()
    sheet = _sheet(markers, radius, ratio, theme.colours())
    cell = sheet.height()
    fragments = pg.Qt.internals.PrimitiveArray(QPainter.PixmapFragment, 10)
    fragments.resize(len(sprites))
    # x, y; the source's left, top, width, height; scale in x and y; rotation; opacity
    fields = fragments.ndarray()
    fields[:] = 0, 0, 0, 0, cell, cell, 1 / ratio, 1 / ratio, 0, 1
    fields[:, :2], fields[:, 2] = pixels, sprites * cell
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    first, count = fragments.drawargs()
    painter.drawPixmapFragments(first, count, sheet)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)


@lru_cache(16)
def _sheet(markers: tuple[Marker, ...], radius: float, ratio: float, _: theme.Colours) -> QPixmap:
    cell, count = round(_CELL * ratio), _FIRST_MARKER + 2 * len(markers)
    sheet = QPixmap(cell * count, cell)
    sheet.fill(Qt.GlobalColor.transparent)
    with QPainter(sheet) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(ratio, ratio)
        for sprite in range(count):
            _paint_sprite(painter, QPointF(sprite + 0.5, 0.5) * (cell / ratio), sprite, radius, markers)
    return sheet


def _paint_dots(painter: QPainter, area: QRectF, pixels: Floats, marks: Marks, is_shown: Bools) -> None:
    """Write every point into an image: 60,000 take about a millisecond."""
    fine = 1 if is_on_screen(painter) else _FINENESS
    width, height = fine * (int(area.width()) + 2), fine * (int(area.height()) + 2)
    places = np.where(is_shown, np.floor(fine * pixels[:, 1]) * width + fine * pixels[:, 0], -1).astype(
        np.int32
    )
    sprites = np.zeros(width * height, np.uint16)
    sprites[places.take(marks.order)] = marks.sprites_in_order
    sprites[-1] = 0  # where the points that aren't shown went
    for step in (1, width) * (2 * fine - 1):  # grows each dot to 2 × 2 on screen, into empty pixels only
        sprites[step:] = np.where(sprites[step:], sprites[step:], sprites[:-step])
    words = _dot_colours(marks.markers).take(sprites)
    image = QImage(words.data, width, height, QImage.Format.Format_ARGB32)
    painter.drawImage(QRectF(-1, -1, width / fine, height / fine), image if fine == 1 else image.copy())


@lru_cache(8)
def _dot_colours(markers: tuple[Marker, ...]) -> NDArray[np.uint32]:
    """Return each sprite's colour as a dot. Sprites that are no marker are clear."""
    colours = [theme.faded(marker.colour, opacity).rgba() for marker in markers for opacity in (0.95, 0.5)]
    return np.array([0] * _FIRST_MARKER + colours, np.uint32)


@dataclass(frozen=True, eq=False)
class NewMarks:
    colours: Sequence[str]  # of each class, and last for a row that has none
    classes: Ints  # (m,) or -1
    is_unfamiliar: Bools
    nearest: Ints  # (m, any) the known rows that a selected one is joined to; -1 for none
    describe: Callable[[int], str]

    def drawn(self, places: Ints, selected: Ints) -> Ints:
        """Choose the rows to draw: the selected first, then the unfamiliar, then some from all over."""
        places = places[fixed_permutation(len(places))]
        rank = self.is_unfamiliar.astype(np.uint8)  # bytes are sorted in one pass
        rank[selected[selected < len(rank)]] += 2
        return places[np.argsort(rank[places], kind="stable")[-MOST_NEW_MARKERS:]]

    def paint(
        self, painter: QPainter, pixels: Floats, drawn: Ints, selected: Ints, known: Callable[[Ints], Floats]
    ) -> None:
        """Paint the diamonds and their links. `known` gives the pixels of rows that have a class."""
        shades, is_selected = theme.colours(), np.isin(drawn, selected, kind="table")
        painter.setPen(QPen(theme.faded(shades.accent, 0.8), 1.3))
        for index in drawn[is_selected].tolist() if len(selected) <= _MOST_LINKED else ():
            ends = known(self.nearest[index][self.nearest[index] >= 0])
            for x, y in ends[np.isfinite(ends[:, 0])].tolist():
                painter.drawLine(QPointF(*pixels[index]), QPointF(x, y))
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
    """Paint a new row's diamond. One without a fill is unfamiliar."""
    shades = theme.colours()
    painter.setPen(QPen(QColor(shades.text), 1.2) if fill else QPen(QColor(shades.danger), 2))
    painter.setBrush(QColor(fill or shades.surface))
    painter.drawPolygon(DIAMOND.translated(centre))
    if is_chosen:
        paint_ring(painter, centre, 9, shades.accent, 2)


@lru_cache(256)
def _sprite(ratio: float, _: theme.Colours, fill: str, is_chosen: bool) -> QPixmap:
    """Paint a diamond once, since hundreds of smooth outlines would take longer than a frame."""
    sprite = QPixmap(round(_SPRITE * ratio), round(_SPRITE * ratio))
    sprite.setDevicePixelRatio(ratio)
    sprite.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        _paint_diamond(painter, _MIDDLE, fill, is_chosen)
    return sprite
