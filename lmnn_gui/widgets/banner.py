"""A sentence across the top of the window, with the ways out beside it."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QPushButton

from lmnn_gui import theme
from lmnn_gui.widgets.basic import Card, Tone, narrowable


class Banner(Card):
    def __init__(self, tone: Tone, name: str) -> None:
        super().__init__(tone)
        self.setAccessibleName(name)
        self.label = theme.plain_label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        narrowable(self.label)
        self.buttons: dict[str, QPushButton] = {}
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(14, 6, 8, 6)
        self._row.addWidget(self.label, 1)
        self.hide()

    def display(self, text: str, choices: Mapping[str, Callable[[], object]]) -> None:
        """Any choice also closes the banner, and so does empty text."""
        for button in self.buttons.values():
            button.hide()
            button.deleteLater()
        self.buttons = {name: QPushButton(name) for name in choices if text}
        for name, button in self.buttons.items():
            button.clicked.connect(self.hide)
            button.clicked.connect(lambda _=False, chosen=choices[name]: chosen())
            self._row.addWidget(button)
        self.label.setText(text)
        self.setVisible(bool(text))
