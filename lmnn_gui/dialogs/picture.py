"""What the dialogs for a figure and for an animation share: the choice of plots, and a preview."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from lmnn_gui import theme
from lmnn_gui.dialogs.file_choice import choose_output
from lmnn_gui.plots.figure import Figure
from lmnn_gui.plots.figure_files import Picture

_PREVIEW = QSize(620, 420)
T = TypeVar("T")
_Role = QDialogButtonBox.ButtonRole


class PictureDialog(QDialog):
    ready = Signal(Path, object)  # and the work that writes it, given a Monitor

    def __init__(self, title: str, figures: Mapping[str, Figure], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.figures, self.form = figures, QFormLayout()
        self._soon = QTimer(self, singleShot=True, interval=120)
        self._soon.timeout.connect(self.show_preview)
        self.plot = self.add_choice(
            "&Plot", "The plot, with the view and selection of the window.", [*figures]
        )
        self.beside = self.add_choice("&Beside it", "A second plot, to its right.", ["Nothing", *figures])
        self.preview = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.preview.setFrameShape(QFrame.Shape.StyledPanel)
        self.preview.setAccessibleName("Preview")
        self.preview.setFixedSize(_PREVIEW + QSize(12, 12))
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.buttons.rejected.connect(self.reject)
        row, column = QHBoxLayout(), QVBoxLayout(self)
        row.addLayout(self.form)
        row.addWidget(self.preview)
        column.addLayout(row)
        column.addWidget(self.buttons)

    def picture(self) -> Picture:
        raise NotImplementedError

    def painted(self, paint: Callable[[Picture], T]) -> T:
        return paint(self.picture())

    def chosen_figures(self) -> list[Figure]:
        return [self.figures[title] for title in self.chosen_titles()]

    def chosen_titles(self) -> list[str]:
        second = [self.beside.currentText()] if self.beside.currentIndex() else []
        return [self.plot.currentText(), *second]

    def show_preview(self) -> None:
        self._soon.stop()
        size, ratio = self.picture().size, self.devicePixelRatio()
        scale = min(_PREVIEW.width() / size.width(), _PREVIEW.height() / size.height())
        pixmap = QPixmap.fromImage(self.painted(lambda picture: picture.image(scale * ratio)))
        pixmap.setDevicePixelRatio(ratio)
        self.preview.setPixmap(pixmap)

    def preview_soon(self, *_: object) -> None:
        self._soon.start()

    def add_choice(self, title: str, tip: str, items: list[str]) -> QComboBox:
        box = QComboBox()
        box.setToolTip(theme.tooltip(tip))
        box.addItems(items)
        box.currentIndexChanged.connect(self.preview_soon)
        self.form.addRow(title, box)
        return box

    def add_button(self, text: str, act: Callable[[], object]) -> None:
        self.buttons.addButton(text, _Role.ActionRole).clicked.connect(lambda: act())

    def add_saving(
        self, stem: Callable[[], str], suffixes: list[str], save: Callable[[Path], object]
    ) -> None:
        self.buttons.addButton("&Save…", _Role.AcceptRole).setDefault(True)
        self.buttons.accepted.connect(lambda: choose_output(self, self.windowTitle(), stem(), suffixes, save))

    def add_number(self, title: str, tip: str, least: int, most: int, unit: str, step: int = 50) -> QSpinBox:
        box = QSpinBox(minimum=least, maximum=most, suffix=unit, singleStep=step)
        box.setKeyboardTracking(False)
        box.setToolTip(theme.tooltip(tip))
        box.valueChanged.connect(self.preview_soon)
        self.form.addRow(title, box)
        return box
