"""Draws named horizontal bars, and a single bar that is divided into shares."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from lmnn_gui import theme
from lmnn_gui.plots.figure import Canvas, ScrollingCanvas
from lmnn_gui.plots.painting import RIGHT, SMALL, is_on_screen, line_height, paint_text, text_width

_GAP = 6
_THICKNESS = 7


@dataclass(frozen=True)
class Bar:
    name: str
    value: float  # one below 0 has no length
    text: str  # the value as it is written after the bar
    colour: str
    interval: tuple[float, float] | None = None


class ChoosableLines(ScrollingCanvas):
    """Shows a list of lines. After `set_choosable`, a click or a key chooses one."""

    chosen = Signal(int)

    def __init__(self, title: str, explanation: str) -> None:
        super().__init__(title, explanation)
        self.marked: int | None = None

    @property
    def count(self) -> int:
        raise NotImplementedError

    @property
    def pitches(self) -> tuple[float, float]:
        """Return the least and the greatest height of a line."""
        return line_height(), 6 * line_height()

    def set_choosable(self) -> None:
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def mark(self, place: int | None) -> None:
        """Tint a line, and bring it into view."""
        if (
            place is not None
            and place != self.marked
            and place not in (shown := self.in_view(self.body())[0])
        ):
            self.first_line = place if place < shown.start else max(place - len(shown) + 1, 0)
        self.marked = place
        self.update()

    def in_view(self, body: QRectF) -> tuple[range, float]:
        """Return the lines in view, and the height of each."""
        least, most = self.pitches
        if self.count * least <= body.height():
            return range(self.count), max(min(body.height() / max(self.count, 1), most), 1)
        room = body.height() - line_height()  # above the footer
        count = max(int(room // least), 0)
        self.first_line = min(self.first_line, self.count - count)
        return range(self.first_line, self.first_line + count), max(room / max(count, 1), least)

    def line_at(self, point: QPointF) -> int | None:
        shown, pitch = self.in_view(self.body())
        line = int((point.y() - self.body().top()) // pitch)
        return shown[line] if 0 <= line < len(shown) and not self.message else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (place := self.line_at(event.position())) is not None:
            self.chosen.emit(place)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key()))
        if self.marked is None or step is None:
            super().keyPressEvent(event)
        elif 0 <= self.marked + step < self.count:
            self.chosen.emit(self.marked + step)


class Bars(ChoosableLines):
    def __init__(self, title: str, explanation: str) -> None:
        super().__init__(title, explanation)
        self.bars: Sequence[Bar] = ()
        self._longest = 1.0

    @property
    def count(self) -> int:
        return len(self.bars)

    def set_bars(self, bars: Sequence[Bar], longest: float = 0) -> None:
        """Show these bars. `longest` puts several charts on one scale."""
        self._longest = max([longest, *(max(bar.value, *(bar.interval or (0,))) for bar in bars)]) or 1
        if len(bars) != len(self.bars):
            self.first_line = 0
        self.bars = bars
        self.update()

    def clear(self) -> None:
        self.set_bars(())

    def export_size(self) -> QSize:
        return QSize(640, round(self.heading_height(640) + 12 + 22 * min(max(len(self.bars), 3), 40)))

    def describe(self, point: QPointF) -> str | None:
        place = self.line_at(point)
        return None if place is None else f"{self.bars[place].name}\n{self.bars[place].text}"

    def paint_body(self, painter: QPainter, body: QRectF) -> None:
        places, pitch = self.in_view(body)
        shown = self.bars[places.start : places.stop]
        if not shown:
            return
        shades, font = theme.colours(), theme.font(SMALL)
        names = min(max(text_width(bar.name) for bar in shown), 0.52 * body.width())
        texts = max(text_width(bar.text) for bar in shown)
        origin, unit = (
            body.left() + names + _GAP,
            max(body.width() - names - texts - 2 * _GAP, 1) / self._longest,
        )
        for line, bar in enumerate(shown):
            top = body.top() + line * pitch
            if places[line] == self.marked and is_on_screen(painter):
                painter.fillRect(QRectF(0, top, self.width(), pitch), QColor(shades.selected))
            paint_text(painter, QRectF(body.left(), top, names, pitch), bar.name, shades.text, font, RIGHT)
            length = max(bar.value * unit, 1)
            painter.fillRect(QRectF(origin, top + 0.17 * pitch, length, 0.66 * pitch), QColor(bar.colour))
            if bar.interval:
                low, high = (QPointF(origin + max(end, 0) * unit, top + pitch / 2) for end in bar.interval)
                painter.setPen(QPen(QColor(shades.text), 1.2))
                painter.drawLine(low, high)
                for end in (low, high):
                    painter.drawLine(end - QPointF(0, 3), end + QPointF(0, 3))
                length = max(length, high.x() - origin)
            paint_text(painter, QRectF(origin + length + 4, top, texts, pitch), bar.text, shades.muted, font)
        self.paint_position(painter, body, self.first_line, len(shown), len(self.bars))


class ShareStrip(Canvas):
    def __init__(self, title: str, explanation: str) -> None:
        super().__init__(title, explanation)
        self.shares: Sequence[float] = ()  # one for each entry of the key; they add up to 1
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def clear(self) -> None:
        self.shares = ()

    def export_size(self) -> QSize:
        return QSize(720, 180)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.rearrange()

    def rearrange(self) -> None:
        self.setFixedHeight(round(self.heading_height(self.width())) + _THICKNESS + 4)
        self.update()

    def paint_body(self, painter: QPainter, body: QRectF) -> None:
        left = body.left()
        for share, entry in zip(self.shares, self.key, strict=True):
            width = share * body.width()
            box = QRectF(left, body.top(), max(width - 1, 0), min(body.height(), 4 * _THICKNESS))
            painter.fillRect(box, QColor(entry.colour))
            left += width
