"""Makes buttons and menu entries, each with its tooltip."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QColor, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QMenu, QPushButton, QToolButton, QWidget

from lmnn_gui import theme

Act = Callable[[], object]


def button(text: str, tip: str, act: Act | None = None) -> QPushButton:
    made = QPushButton()
    _set_up(made, text, tip, act)
    return made


def flat_button(text: str, tip: str, act: Act | None = None, *, name: str = "") -> QToolButton:
    """Make a button without a frame. `name` is for a screen reader, where the text is only a sign."""
    made = QToolButton(autoRaise=True)
    made.setAccessibleName(name)
    _set_up(made, text, tip, act)
    return made


def add_action(
    menu: QMenu, text: str, act: Act, tip: str, keys: QKeySequence.StandardKey | str | None = None
) -> QAction:
    action = menu.addAction(text)
    action.setToolTip(theme.tooltip(tip))
    if keys is not None:
        action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: act())
    menu.setToolTipsVisible(True)
    return action


def clear_menu(menu: QMenu) -> None:
    """Empty a menu. Unlike `QMenu.clear`, this is safe while one of its actions is being triggered."""
    for action in menu.actions():
        menu.removeAction(action)
        action.deleteLater()


def _set_up(made: QAbstractButton, text: str, tip: str, act: Act | None) -> None:
    made.setText(text)
    made.setToolTip(theme.tooltip(tip))
    if act:
        made.clicked.connect(lambda: act())


class MainButton(QPushButton):
    """This button stands out as the one to press next."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text)
        self.is_stop = False
        self.setFont(theme.font(bold=True))
        self.setMinimumSize(10 * self.fontMetrics().height(), 2 * self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours()
        ground = QColor(colours.danger if self.is_stop else colours.accent)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.text) if self.hasFocus() else ground)
            painter.setBrush(ground.darker(120) if self.isDown() else ground)
            painter.drawRoundedRect(self.rect().toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 3, 3)
            painter.setPen(QColor(colours.surface))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.text())


class Fold(QToolButton):
    """Shows and hides a widget."""

    def __init__(self, text: str, tooltip: str, content: QWidget) -> None:
        super().__init__(autoRaise=True)
        self.setText(text)
        self.setToolTip(theme.tooltip(tooltip))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setIconSize(self.iconSize() * 0.55)
        self._content = content
        self.clicked.connect(lambda: self.set_open(not self.is_open))
        self.set_open(False)

    @property
    def is_open(self) -> bool:
        return not self._content.isHidden()

    def set_open(self, is_open: bool) -> None:
        self._content.setHidden(not is_open)
        self.setArrowType(Qt.ArrowType.DownArrow if is_open else Qt.ArrowType.RightArrow)
