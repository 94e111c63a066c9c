"""Lets the user give a class, or any other value, a colour of their own."""

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QWidget

from lmnn_gui.state.scene import Scene


def choose_colour(parent: QWidget, scene: Scene, column: str, value: str, present: str) -> QColorDialog:
    dialog = QColorDialog(QColor(present), parent)
    dialog.setWindowTitle(f"Colour of {value}")
    dialog.colorSelected.connect(lambda colour: scene.set_own_colour(column, value, colour.name()))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
    return dialog
