"""Named horizontal bars."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPen, QWheelEvent

from lmnn_gui import theme
from lmnn_gui.plots.figure import RIGHT, SMALL, Canvas, line_height, paint_text, text_width

_GAP = 6
_SCROLL_KEYS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1, Qt.Key.Key_PageUp: -10, Qt.Key.Key_PageDown: 10}


@dataclass(frozen=True)
class Bar:
    name: str
    value: float  # not negative
    text: str  # the value as it is written after the bar
    colour: str
    interval: tuple[float, float] | None = None


class Bars(Canvas):
    """As many bars as there is room for. The wheel and the arrow keys scroll through the rest."""

    def __init__(self, title: str, explanation: str) -> None:
        super().__init__(title, explanation)
        self.bars: Sequence[Bar] = ()
        self._longest = 1.0
        self._first = 0
        self._wheel = 0
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def set_bars(self, bars: Sequence[Bar], longest: float = 0) -> None:
        """`longest` puts several charts on one scale."""
        self._longest = max([longest, *(max(bar.value, *(bar.interval or (0,))) for bar in bars)]) or 1
        if len(bars) != len(self.bars):
            self._first = 0
        self.bars = bars
        self.update()

    def clear(self) -> None:
        self.set_bars(())

    def export_size(self) -> QSize:
        return QSize(640, round(self.heading_height(640) + 12 + 22 * min(max(len(self.bars), 3), 40)))

    def describe(self, point: QPointF) -> str | None:
        body = self.body()
        shown, pitch = self._shown(body)
        line = (point.y() - body.top()) // pitch
        return f"{shown[int(line)].name}\n{shown[int(line)].text}" if 0 <= line < len(shown) else None

    def wheelEvent(self, event: QWheelEvent) -> None:
        lines, self._wheel = divmod(self._wheel - event.angleDelta().y(), 40)
        self._scroll(lines)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _SCROLL_KEYS:
            self._scroll(_SCROLL_KEYS[Qt.Key(event.key())])
        else:
            event.ignore()

    def paint_body(self, painter: QPainter, body: QRectF) -> None:
        shown, pitch = self._shown(body)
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
        if len(shown) < len(self.bars):
            footer = QRectF(body.left(), body.top() + len(shown) * pitch, body.width(), pitch)
            text = f"{self._first + 1:,} to {self._first + len(shown):,} of {len(self.bars):,}"
            paint_text(painter, footer, text, shades.muted, font, RIGHT)

    def _scroll(self, lines: int) -> None:
        self._first = max(self._first + lines, 0)
        self.update()

    def _shown(self, body: QRectF) -> tuple[Sequence[Bar], float]:
        """The bars in view, and the height of each."""
        line = line_height()
        room = int(body.height() // line)
        if len(self.bars) <= room:
            return self.bars, max(min(body.height() / max(len(self.bars), 1), 2.6 * line), 1)
        count = max(room - 1, 0)
        self._first = min(self._first, len(self.bars) - count)
        return self.bars[self._first : self._first + count], line
