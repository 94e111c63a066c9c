"""Defines what every plot has: a heading in plain text, tooltips, and a way to paint itself into a file."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, cast

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from lmnn_gui import theme
from lmnn_gui.plots.painting import (
    RIGHT,
    SMALL,
    is_on_screen,
    line_height,
    paint_box,
    paint_ring,
    paint_text,
    text_width,
)
from lmnn_gui.state.plot_style import Marker

PADDING = 8
_SWATCH = 15
_SCROLL_KEYS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1, Qt.Key.Key_PageUp: -10, Qt.Key.Key_PageDown: 10}


class Key(NamedTuple):
    """A key is one entry of a figure's legend."""

    text: str
    colour: str
    shape: Literal["box", "line", "dashes", "dot", "hollow", "ring", "frame", "diamond"] = "line"


class MarkerList(NamedTuple):
    """Lists what colours or shapes stand for."""

    title: str
    entries: tuple[tuple[str, Marker], ...]


class Figure:
    """This mixin makes a widget a figure. While there is a `message`, it stands in place of the plot."""

    title = ""
    caption = ""
    message = ""
    explanation = ""
    moment = ""  # where the timeline stands, for a file that has no slider beside it
    key: Sequence[Key] = ()
    follows_timeline = False
    title_margin = 0  # on screen, for buttons after the title
    _is_describing = False

    def introduce(self, title: str, explanation: str) -> None:
        widget = cast(QWidget, self)
        self.title, self.explanation = title, explanation
        widget.setAccessibleName(title)
        widget.setAccessibleDescription(explanation)
        widget.setToolTip(theme.tooltip(explanation))
        widget.setMouseTracking(True)
        widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        widget.setMinimumSize(130, 110)

    def set_heading(self, title: str, caption: str = "") -> None:
        if (title, caption) != (self.title, self.caption):
            self.title, self.caption = title, caption
            self.rearrange()

    def set_key(self, key: Sequence[Key]) -> None:
        if key != self.key:
            self.key = key
            self.rearrange()

    def set_message(self, message: str) -> None:
        """Show a message, and drop the plot and its heading, so that nothing outdated stands over it."""
        if message != self.message:
            self.message = message
            if message:
                self.title, self.caption, self.key = cast(QWidget, self).accessibleName(), "", ()
                self.clear()
            self.rearrange()

    def clear(self) -> None:
        """Drop what is plotted."""

    def rearrange(self) -> None:
        cast(QWidget, self).update()

    def export_size(self) -> QSize:
        """Return a size that suits the figure."""
        return QSize(640, 480)

    def marker_lists(self) -> tuple[MarkerList, ...]:
        """Return the legend for an exported file, which lacks the window's."""
        return ()

    def export(self, painter: QPainter, size: QSize) -> None:
        """Paint the whole figure at this size, whether or not it is on screen."""
        raise NotImplementedError

    def describe(self, point: QPointF) -> str | None:
        """Describe what lies under the pointer."""
        return None

    def show_description(self, event: QMouseEvent) -> None:
        widget = cast(QWidget, self)
        text = None if self.message else self.describe(event.position())
        whole_heading = "\n".join(filter(None, [self.title, self.caption, self.explanation]))
        widget.setToolTip(theme.tooltip(text or whole_heading))
        if text:
            QToolTip.showText(event.globalPosition().toPoint(), widget.toolTip(), widget)
        elif self._is_describing:
            QToolTip.hideText()
        self._is_describing = bool(text)

    def heading_height(self, width: float) -> float:
        return self._key_boxes(width)[1] + 3

    def paint_heading(self, painter: QPainter, area: QRectF) -> None:
        shades, small, line = theme.colours(), theme.font(SMALL), line_height()
        box = QRectF(PADDING, 4, area.width() - 2 * PADDING, line + 3)
        title, colour = self.title, shades.text
        if not is_on_screen(painter):
            title = f"{title} {self.moment}".strip()
        elif cast(QWidget, self).hasFocus():
            colour = shades.accent
        margin = self.title_margin if is_on_screen(painter) else 0
        paint_text(painter, box.adjusted(0, 0, -margin, 0), title, colour, theme.font(bold=True))
        if self.message:
            painter.setFont(theme.font())
            painter.setPen(QColor(shades.muted))
            room = area.adjusted(2 * PADDING, box.bottom(), -2 * PADDING, -PADDING)
            painter.drawText(room, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.message)
            return
        paint_text(painter, box.translated(0, line + 1), self.caption, shades.muted, small)
        for entry, box in zip(self.key, self._key_boxes(area.width())[0], strict=True):
            _paint_swatch(painter, QPointF(box.left() + 5.5, box.center().y()), entry)
            paint_text(painter, box.adjusted(_SWATCH, 0, 0, 0), entry.text, shades.muted, small)

    def _key_boxes(self, width: float) -> tuple[list[QRectF], float]:
        """Lay out the key's entries like words. Return their boxes, and the bottom of the last line."""
        line = line_height()
        x, y = float(PADDING), 7 + line * (2 if self.caption else 1)
        boxes = []
        for entry in self.key:
            needed = min(_SWATCH + text_width(entry.text), width - 2 * PADDING)
            if x + needed > width - PADDING:
                x, y = PADDING, y + line
            boxes.append(QRectF(x, y, needed, line))
            x += needed + PADDING
        return boxes, y + line if boxes else y


def _paint_swatch(painter: QPainter, centre: QPointF, entry: Key) -> None:
    colour = QColor(entry.colour)
    if entry.shape == "box":
        painter.fillRect(QRectF(centre.x() - 5, centre.y() - 4, 10, 8), colour)
    elif entry.shape == "diamond":
        painter.setPen(QPen(colour, 1.3))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPolygon([centre + QPointF(x, y) for x, y in ((0, -5), (5, 0), (0, 5), (-5, 0))])
    elif entry.shape == "frame":
        paint_box(painter, centre, 4.5, entry.colour, 1.2)
    elif entry.shape in ("line", "dashes"):
        pen = QPen(colour, 2, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap)
        if entry.shape == "dashes":
            pen.setDashPattern([2, 1.5])
        painter.setPen(pen)
        painter.drawLine(centre - QPointF(5.5, 0), centre + QPointF(5.5, 0))
    else:
        radius, width = {"dot": (1.7, 3.4), "hollow": (2.8, 1.2), "ring": (4.8, 1.2)}[entry.shape]
        paint_ring(painter, centre, radius, colour, width)


class Canvas(QWidget, Figure):
    """A canvas is a figure without axes to zoom, painted by `paint_body`."""

    def __init__(self, title: str, explanation: str) -> None:
        super().__init__()
        self.introduce(title, explanation)

    def paint_body(self, painter: QPainter, body: QRectF) -> None:
        raise NotImplementedError

    def body(self, size: QSize | None = None) -> QRectF:
        size = size or self.size()
        top = self.heading_height(size.width())
        return QRectF(PADDING, top, size.width() - 2 * PADDING, size.height() - top - PADDING / 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.export(painter, self.size())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.show_description(event)

    def export(self, painter: QPainter, size: QSize) -> None:
        area = QRectF(QPointF(), size)
        painter.fillRect(area, QColor(theme.colours().surface))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.paint_heading(painter, area)
        if not self.message:
            self.paint_body(painter, self.body(size))


class ScrollingCanvas(Canvas):
    """Shows as many lines as there is room for. The wheel and the arrow keys move `first_line`."""

    notch = 40  # of the wheel's turn for one line, in eighths of a degree

    def __init__(self, title: str, explanation: str) -> None:
        super().__init__(title, explanation)
        self.first_line = 0
        self._wheel = 0
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        lines, self._wheel = divmod(self._wheel - event.angleDelta().y(), self.notch)
        self._scroll(lines)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _SCROLL_KEYS:
            self._scroll(_SCROLL_KEYS[Qt.Key(event.key())])
        else:
            event.ignore()

    def paint_position(self, painter: QPainter, body: QRectF, first: int, shown: int, count: int) -> None:
        """Says on the body's last line what is in view, unless that is all."""
        if shown < count:
            footer = QRectF(body.left(), body.bottom() - line_height(), body.width(), line_height())
            text = f"{first + 1:,} to {first + shown:,} of {count:,}"
            paint_text(painter, footer, text, theme.colours().muted, theme.font(SMALL), RIGHT)

    def _scroll(self, lines: int) -> None:
        self.first_line = max(self.first_line + lines, 0)
        self.update()
