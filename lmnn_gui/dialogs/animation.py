"""Records the timeline as a GIF."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import (
    QComboBox,
    QDialogButtonBox,
    QProgressBar,
    QSpinBox,
    QWidget,
)

from lmnn_gui.dialogs.picture import PictureDialog
from lmnn_gui.plots.figure_files import Gallery, Picture, write_animation

_FRAMES = 26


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
