"""Chooses a plot, with a preview; and the dialog for an animation of the timeline."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QProgressBar,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from lmnn_gui import theme
from lmnn_gui.dialogs.file_choice import choose_output
from lmnn_gui.plots.figure import Figure
from lmnn_gui.plots.figure_files import Gallery, Picture, write_animation

_PREVIEW = QSize(620, 420)
_FRAMES = 26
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


class AnimationDialog(PictureDialog):
    """Paints one frame in each turn of the event loop, so that the window goes on answering."""

    def __init__(self, gallery: Gallery, time: float, stem: str, parent: QWidget) -> None:
        """The timeline goes back to `time` at the end."""
        super().__init__("Export the timeline", gallery.timeline_figures(), parent)
        self.pixels_across = self.add_number("&Width", "The width of the picture.", 240, 2000, " px")
        self.pixels_down = self.add_number("&Height", "The height of the picture.", 180, 2000, " px")
        self.zoom = self.add_number("&Text size", "How large text and points are drawn.", 50, 800, " %")
        self._gallery, self._time = gallery, time
        self._frames: list[QImage] = []
        self.beside.setCurrentIndex(2 if len(self.figures) > 1 else 0)
        self.progress = QProgressBar(maximum=_FRAMES, textVisible=False)
        self.form.addRow(self.progress)
        self.progress.hide()
        self._recording = QTimer(self, interval=5)
        self._recording.timeout.connect(self._record_frame)
        self.add_saving(lambda: f"{stem}-timeline", [".gif"], self.save)
        self.set_size(QSize(960, 420), 100)

    def picture(self) -> Picture:
        size = QSize(self.pixels_across.value(), self.pixels_down.value())
        return Picture(self.chosen_figures(), size, self.zoom.value() / 100)

    def set_size(self, size: QSize, zoom: int) -> None:
        self.pixels_across.setValue(size.width())
        self.pixels_down.setValue(size.height())
        self.zoom.setValue(zoom)
        self.show_preview()

    def save(self, path: Path) -> None:
        self._path = path
        cancel = self.buttons.button(QDialogButtonBox.StandardButton.Cancel)
        for control in (*self.findChildren(QComboBox), *self.findChildren(QSpinBox), *self.buttons.buttons()):
            control.setEnabled(control is cancel)
        self.progress.show()
        self._recording.start()

    def done(self, result: int) -> None:
        self._recording.stop()
        self._gallery.set_time(self._time)
        super().done(result)

    def _record_frame(self) -> None:
        if not self._gallery.is_settled:
            return
        self._gallery.set_time(len(self._frames) / (_FRAMES - 1))
        self._gallery.timeline_figures()  # brings those in hidden tabs up to date
        self._frames.append(self.picture().image())
        self.progress.setValue(len(self._frames))
        if len(self._frames) == _FRAMES:
            self.ready.emit(self._path, partial(write_animation, self._frames, self._path))
            self.accept()
