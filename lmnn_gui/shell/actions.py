"""Makes a menu's entry."""

from collections.abc import Callable

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from lmnn_gui import theme


def add_action(
    menu: QMenu,
    text: str,
    act: Callable[[], object],
    tip: str,
    keys: QKeySequence.StandardKey | str | None = None,
) -> QAction:
    action = menu.addAction(text)
    action.setToolTip(theme.tooltip(tip))
    if keys is not None:
        action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: act())
    menu.setToolTipsVisible(True)
    return action
