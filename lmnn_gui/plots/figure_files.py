"""Records figures on the GUI thread, which is quick, and paints and writes the recordings on any other."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRectF, QSize, QSizeF
from PySide6.QtGui import QColor, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter, QPicture
from PySide6.QtSvg import QSvgGenerator

from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.safe_writing import replacing
from lmnn_gui import theme
from lmnn_gui.plots.figure import Figure
from lmnn_gui.plots.marker_key import lay_out_key
from lmnn_gui.plots.plot import Plot

if TYPE_CHECKING:
    from PIL.Image import Image

_SMALLEST = QSize(240, 180)  # below which a figure's titles leave no room for its plot
_METRES_PER_INCH = 0.0254
_STRIP_PIXELS = 500_000
_KEY_SHARE = 0.36  # of the width, at most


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
class Recording:
    """Holds a picture's strokes, and nothing of the window. `size` is in pixels."""

    strokes: QPicture
    size: QSize
    dpi: int
    ground: QColor

    def strips(self, scale: float = 1.0) -> Iterator[tuple[int, QImage]]:
        """Paint the picture in strips, each with its top line, since Qt holds the GIL while it paints."""
        size = self.size * scale
        lines = max(_STRIP_PIXELS // size.width(), 1)
        for top in range(0, size.height(), lines):
            strip = QImage(size.width(), min(lines, size.height() - top), QImage.Format.Format_RGB32)
            strip.fill(self.ground)
            self._play(strip, scale, top)
            yield top, strip

    def image(self, scale: float = 1.0) -> QImage:
        """Paint the whole picture. A `scale` below 1 gives a preview."""
        image = QImage(self.size * scale, QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            for top, strip in self.strips(scale):
                painter.drawImage(0, top, strip)
        image.setDotsPerMeterX(round(self.dpi * scale / _METRES_PER_INCH))
        image.setDotsPerMeterY(image.dotsPerMeterX())
        return image

    def svg(self) -> bytes:
        buffer, generator = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the default can't clip
        size = QSizeF(self.size) * (screen_dpi() / self.dpi)
        generator.setOutputDevice(buffer)
        generator.setResolution(screen_dpi())  # so that text fits
        generator.setSize(size.toSize())
        generator.setViewBox(QRectF(QPointF(), size))
        generator.setTitle("LMNN Explorer")
        self._play(generator, screen_dpi() / self.dpi)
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
        self._play(writer, screen_dpi() / self.dpi)
        return bytes(buffer.data().data())

    def _play(self, device: QPaintDevice, scale: float, top: int = 0) -> None:
        with QPainter(device) as painter:
            painter.translate(0, -top)
            painter.scale(scale, scale)
            self.strokes.play(painter)


DRAWINGS = {".pdf": Recording.pdf, ".svg": Recording.svg}  # which have no pixels


@dataclass(frozen=True)
class Picture:
    """Holds figures side by side. `size` is in pixels, and `zoom` enlarges text and marks within it."""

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

    def record(self) -> Recording:
        """Record the figures side by side. Neighbours with the same markers share one key."""
        zoom, keys = self.fitting_zoom, [figure.marker_lists() for figure in self.figures]
        whole = QSizeF(self.size) / zoom
        keys = [() if own == following else own for own, following in zip(keys, [*keys[1:], ()], strict=True)]
        room = _KEY_SHARE * whole.width() / max(sum(map(bool, keys)), 1)
        laid_out = [lay_out_key(key, whole.height(), room) for key in keys]
        left = whole.width() - sum(key.width for key in laid_out)
        each = QSize(round(left / len(self.figures)), round(whole.height()))
        strokes, ground = QPicture(), QColor(theme.colours().surface)
        with QPainter(strokes) as painter:
            painter.scale(zoom, zoom)
            painter.fillRect(QRectF(QPointF(), whole), ground)
            for index, (figure, key) in enumerate(zip(self.figures, laid_out, strict=True)):
                painter.save()
                with _titled(figure, self.titles[index]) if self.titles else nullcontext():
                    figure.export(painter, each)
                painter.restore()
                key.paint(painter, each.width())
                painter.translate(each.width() + key.width, 0)
        return Recording(strokes, self.size, self.dpi, ground)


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


def write_figure(recording: Recording, path: Path, monitor: Monitor) -> None:
    monitor.step(f"Writing {path.name}")
    suffix, dpi = path.suffix.lower(), (recording.dpi, recording.dpi)
    with replacing(path) as stream:
        if suffix in DRAWINGS:
            stream.write(DRAWINGS[suffix](recording))
        elif suffix == ".png":
            _for_pillow(recording, monitor).save(stream, "PNG", dpi=dpi)
        else:
            _for_pillow(recording, monitor).save(stream, "TIFF", dpi=dpi, compression="tiff_lzw")


def write_animation(frames: Sequence[Recording], path: Path, monitor: Monitor) -> None:
    from lmnn_core.export.animation import write_gif

    write_gif([_for_pillow(frame, monitor) for frame in frames], path, monitor)


def _for_pillow(recording: Recording, monitor: Monitor) -> "Image":
    """Paint an image for Pillow, whose encoders let the window go on meanwhile, and say why they fail."""
    from PIL.Image import frombytes, new

    image = new("RGB", (recording.size.width(), recording.size.height()), None)
    for top, strip in recording.strips():
        monitor.check()
        plain, size = strip.convertToFormat(QImage.Format.Format_RGB888), (strip.width(), strip.height())
        image.paste(
            frombytes("RGB", size, bytes(plain.constBits()), "raw", "RGB", plain.bytesPerLine()), (0, top)
        )
    return image
