"""Makes buttons and menu entries, each with its tooltip."""

from collections.abc import Callable

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QAbstractButton, QMenu, QPushButton, QToolButton

from lmnn_gui import theme

Act = Callable[[], object]


def button(text: str, tip: str, act: Act | None = None) -> QPushButton:
    made = QPushButton()
    _dress(made, text, tip, act)
    return made


def flat_button(text: str, tip: str, act: Act | None = None, *, name: str = "") -> QToolButton:
    """`name` is for a screen reader, where the text is only a sign."""
    made = QToolButton(autoRaise=True)
    made.setAccessibleName(name)
    _dress(made, text, tip, act)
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


def _dress(made: QAbstractButton, text: str, tip: str, act: Act | None) -> None:
    made.setText(text)
    made.setToolTip(theme.tooltip(tip))
    if act:
        made.clicked.connect(lambda: act())
