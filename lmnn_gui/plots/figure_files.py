"""Paints figures into pictures. Painting needs the GUI thread; encoding and writing don't."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRectF, QSize, QSizeF
from PySide6.QtGui import QColor, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.safe_writing import replacing
from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING, Figure, MarkerList
from lmnn_gui.plots.painting import SMALL, line_height, paint_marker, paint_text, text_width
from lmnn_gui.plots.plot import Plot

if TYPE_CHECKING:
    from PIL.Image import Image

_SMALLEST = QSize(240, 180)  # below which a figure's titles leave no room for its plot
_TOP, _MARKER_ROOM, _MOST_COLUMNS = 26, 16, 3


class FigureSource(Protocol):
    """Supplies the figures on show."""

    @property
    def is_settled(self) -> bool: ...

    def figures(self) -> dict[str, Figure]: ...

    def timeline_figures(self) -> dict[str, Figure]: ...

    def set_time(self, t: float) -> None: ...


class Titles(NamedTuple):
    """Holds a figure's title and its axes' titles, if it has axes."""

    top: str
    across: str = ""
    up: str = ""

    @classmethod
    def of(cls, figure: Figure) -> Self:
        axes = (figure.x_scale.title, figure.y_scale.title) if isinstance(figure, Plot) else ()
        return cls(f"{figure.title} {figure.moment}".strip(), *axes)


@dataclass(frozen=True)
class Picture:
    """Paints figures side by side. `size` is in pixels, and `zoom` enlarges text and marks within it."""

    figures: Sequence[Figure]
    size: QSize
    zoom: float = 1.0
    dpi: int = 96
    titles: Sequence[Titles] = ()  # in place of the figures' own

    @property
    def fitting_zoom(self) -> float:
        """Return `zoom`, or less where text of that size would leave the plots no room."""
        width = self.size.width() / len(self.figures)
        return min(self.zoom, width / _SMALLEST.width(), self.size.height() / _SMALLEST.height())

    def image(self, scale: float = 1.0) -> QImage:
        """Paint the figures into an image. A `scale` below 1 gives a preview."""
        image = QImage(self.size * scale, QImage.Format.Format_RGB32)
        image.fill(QColor(theme.colours().surface))
        self._paint(image, scale)
        return image

    def svg(self) -> bytes:
        buffer, generator = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the default can't clip
        size = QSizeF(self.size) * (screen_dpi() / self.dpi)
        generator.setOutputDevice(buffer)
        generator.setResolution(screen_dpi())  # so that text fits
        generator.setSize(size.toSize())
        generator.setViewBox(QRectF(QPointF(), size))
        generator.setTitle("LMNN Explorer")
        self._paint(generator, screen_dpi() / self.dpi)
        return bytes(buffer.data().data())

    def pdf(self) -> bytes:
        buffer = QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        writer = QPdfWriter(buffer)
        writer.setCreator("LMNN Explorer")
        writer.setResolution(screen_dpi())
        points = (QSizeF(self.size) * (72 / self.dpi)).toSize()  # Qt's pages are whole points
        writer.setPageSize(QPageSize(points, matchPolicy=QPageSize.SizeMatchPolicy.ExactMatch))
        writer.setPageMargins(QMarginsF())
        self._paint(writer, screen_dpi() / self.dpi)
        return bytes(buffer.data().data())

    def _paint(self, device: QPaintDevice, scale: float) -> None:
        """Paint the figures side by side. Neighbours with the same markers share one key."""
        zoom, keys = self.fitting_zoom, [figure.marker_lists() for figure in self.figures]
        whole = QSizeF(self.size) / zoom
        keys = [() if own == following else own for own, following in zip(keys, [*keys[1:], ()], strict=True)]
        widths = [
            key_width(key, whole.height(), 0.3 * whole.width() / sum(map(bool, keys))) if key else 0
            for key in keys
        ]
        each = QSize(round((whole.width() - sum(widths)) / len(self.figures)), round(whole.height()))
        with QPainter(device) as painter:
            painter.scale(scale * zoom, scale * zoom)
            painter.fillRect(QRectF(QPointF(), whole), QColor(theme.colours().surface))
            for index, (figure, key, width) in enumerate(zip(self.figures, keys, widths, strict=True)):
                painter.save()
                with _titled(figure, self.titles[index]) if self.titles else nullcontext():
                    figure.export(painter, each)
                painter.restore()
                paint_key(painter, QRectF(each.width(), 0, width, each.height()), key)
                painter.translate(each.width() + width, 0)


@contextmanager
def _titled(figure: Figure, titles: Titles) -> Iterator[None]:
    usual, title, moment = Titles.of(figure), figure.title, figure.moment
    figure.title, figure.moment = titles.top, ""
    if isinstance(figure, Plot):
        figure.set_axis_titles(titles.across, titles.up)
    try:
        yield
    finally:
        figure.title, figure.moment = title, moment
        if isinstance(figure, Plot):
            figure.set_axis_titles(usual.across, usual.up)
        figure.rearrange()


def screen_dpi() -> int:
    """Return the resolution at which a font's points become the pixels that figures are laid out in."""
    return QImage(1, 1, QImage.Format.Format_RGB32).logicalDpiY()


def write_image(image: QImage, dpi: int, path: Path, monitor: Monitor) -> None:
    monitor.step(f"Writing {path.name}")
    with replacing(path) as stream:
        if path.suffix.lower() == ".png":
            _for_pillow(image).save(stream, "PNG", dpi=(dpi, dpi))
        else:
            _for_pillow(image).save(stream, "TIFF", dpi=(dpi, dpi), compression="tiff_lzw")


def write_animation(frames: Sequence[QImage], path: Path, monitor: Monitor) -> None:
    from lmnn_core.export.animation import write_gif

    write_gif([_for_pillow(frame) for frame in frames], path, monitor)


def _for_pillow(image: QImage) -> "Image":
    """Convert an image for Pillow, whose encoders let the window go on meanwhile, and say why they fail."""
    from PIL.Image import frombytes

    plain = image.convertToFormat(QImage.Format.Format_RGB888)
    size = plain.width(), plain.height()
    return frombytes("RGB", size, bytes(plain.constBits()), "raw", "RGB", plain.bytesPerLine())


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
        for index, (name, marker) in enumerate(entries[: columns * lines]):
            cell = box.translated(index // lines * box.width(), (1 + index % lines) * line)
            if index + 1 == columns * lines < len(entries):
                name = f"{len(entries) - index:,} more"
            else:
                paint_marker(painter, QPointF(cell.left() + 6, cell.center().y()), marker, 3.75)
            paint_text(painter, cell.adjusted(_MARKER_ROOM, 0, 0, 0), name, shades.text, theme.font(SMALL))
        top += (lines + 1.7) * line
    painter.restore()


def _lines_each(lists: Sequence[MarkerList], height: float) -> int:
    """Return how many lines a list may take. The longest takes what the others leave."""
    others = sum(sorted(len(each.entries) + 1.7 for each in lists)[:-1])
    return max(int((height - _TOP - 4) / line_height() - 1 - others), 1)
