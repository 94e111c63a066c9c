"""A figure that shows as many of its lines as there is room for."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QWheelEvent

from lmnn_gui import theme
from lmnn_gui.plots.figure import Canvas
from lmnn_gui.plots.text import RIGHT, SMALL, line_height, paint_text

_SCROLL_KEYS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1, Qt.Key.Key_PageUp: -10, Qt.Key.Key_PageDown: 10}


class ScrollingCanvas(Canvas):
    """The wheel and the arrow keys move `first_line`. Painting holds it back from the end."""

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

    def paint_place(self, painter: QPainter, body: QRectF, first: int, shown: int, count: int) -> None:
        """Says on the body's last line what is in view, unless that is all."""
        if shown < count:
            footer = QRectF(body.left(), body.bottom() - line_height(), body.width(), line_height())
            text = f"{first + 1:,} to {first + shown:,} of {count:,}"
            paint_text(painter, footer, text, theme.colours().muted, theme.font(SMALL), RIGHT)

    def _scroll(self, lines: int) -> None:
        self.first_line = max(self.first_line + lines, 0)
        self.update()
