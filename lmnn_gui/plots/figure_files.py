"""Paints figures into pictures. Painting needs the GUI thread; encoding and writing don't."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from PySide6.QtCore import QBuffer, QRect, QSize
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgGenerator

from lmnn_core.monitor import Monitor
from lmnn_core.safe_writing import replacing
from lmnn_gui import theme
from lmnn_gui.plots.figure import Figure

if TYPE_CHECKING:
    from PIL.Image import Image

_SMALLEST = QSize(240, 180)  # below which a figure's titles leave no room for its plot


class Gallery(Protocol):
    """Where the figures on show come from."""

    @property
    def is_settled(self) -> bool: ...

    def figures(self) -> dict[str, Figure]: ...

    def timeline_figures(self) -> dict[str, Figure]: ...

    def set_time(self, t: float) -> None: ...


@dataclass(frozen=True)
class Picture:
    """Figures side by side. `size` is in pixels, and `zoom` enlarges text and marks within it."""

    figures: Sequence[Figure]
    size: QSize
    zoom: float = 1.0

    def image(self, scale: float = 1.0) -> QImage:
        """With a `scale` below 1, a preview."""
        image = QImage(self.size * scale, QImage.Format.Format_RGB32)
        image.fill(QColor(theme.colours().surface))
        with QPainter(image) as painter:
            painter.scale(scale, scale)
            self._paint(painter)
        return image

    def svg(self) -> bytes:
        buffer, generator = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the default can't clip
        generator.setOutputDevice(buffer)
        generator.setResolution(QImage(1, 1, QImage.Format.Format_RGB32).logicalDpiY())  # so that text fits
        generator.setSize(self.size)
        generator.setViewBox(QRect(0, 0, self.size.width(), self.size.height()))
        generator.setTitle("LMNN Explorer")
        with QPainter(generator) as painter:
            self._paint(painter)
        return bytes(buffer.data().data())

    def _paint(self, painter: QPainter) -> None:
        width, height = self.size.width() / len(self.figures), self.size.height()
        zoom = min(self.zoom, width / _SMALLEST.width(), height / _SMALLEST.height())
        for place, figure in enumerate(self.figures):
            painter.save()
            painter.translate(place * width, 0)
            painter.scale(zoom, zoom)
            figure.export(painter, QSize(round(width / zoom), round(height / zoom)))
            painter.restore()


def write_png(image: QImage, path: Path, monitor: Monitor) -> None:
    monitor.step(f"Writing {path.name}")
    with replacing(path) as stream:
        _for_pillow(image).save(stream, "PNG")


def write_animation(frames: Sequence[QImage], path: Path, monitor: Monitor) -> None:
    from lmnn_core.export.animation import write_gif

    write_gif([_for_pillow(frame) for frame in frames], path, monitor)


def _for_pillow(image: QImage) -> "Image":
    """Unlike Qt's encoders, Pillow's let the window go on meanwhile, and say why they fail."""
    from PIL.Image import frombytes

    plain = image.convertToFormat(QImage.Format.Format_RGB888)
    size = plain.width(), plain.height()
    return frombytes("RGB", size, bytes(plain.constBits()), "raw", "RGB", plain.bytesPerLine())
