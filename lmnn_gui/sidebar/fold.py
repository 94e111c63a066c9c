"""A heading that folds what stands under it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton, QWidget

from lmnn_gui import theme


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
