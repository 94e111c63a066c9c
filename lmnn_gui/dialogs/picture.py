"""Chooses a plot and its size, for a picture or for an animation of the timeline."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QImage, QPixmap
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

from lmnn_core.safe_writing import write_bytes
from lmnn_gui import theme
from lmnn_gui.dialogs.file_choice import choose_output
from lmnn_gui.plots.figure import Figure
from lmnn_gui.plots.figure_files import Gallery, Picture, write_animation, write_png

_PREVIEW = QSize(620, 420)
_FRAMES = 26
_Role = QDialogButtonBox.ButtonRole


class _PictureDialog(QDialog):
    ready = Signal(Path, object)  # and the work that writes it, given a Monitor

    def __init__(self, title: str, figures: Mapping[str, Figure], largest: int, parent: QWidget) -> None:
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
        self.pixels_across = self._add_number("&Width", "The width of the picture.", 240, largest, " px")
        self.pixels_down = self._add_number("&Height", "The height of the picture.", 180, largest, " px")
        self.zoom = self._add_number("&Text size", "How large text and points are drawn.", 50, 800, " %")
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
        size = QSize(self.pixels_across.value(), self.pixels_down.value())
        return Picture(self.chosen_figures(), size, self.zoom.value() / 100)

    def chosen_figures(self) -> list[Figure]:
        return [self.figures[title] for title in self.chosen_titles()]

    def chosen_titles(self) -> list[str]:
        second = [self.beside.currentText()] if self.beside.currentIndex() else []
        return [self.plot.currentText(), *second]

    def set_size(self, size: QSize, zoom: int) -> None:
        self.pixels_across.setValue(size.width())
        self.pixels_down.setValue(size.height())
        self.zoom.setValue(zoom)
        self.show_preview()

    def show_preview(self) -> None:
        self._soon.stop()
        picture, ratio = self.picture(), self.devicePixelRatio()
        scale = min(_PREVIEW.width() / picture.size.width(), _PREVIEW.height() / picture.size.height(), 1)
        pixmap = QPixmap.fromImage(picture.image(scale * ratio))
        pixmap.setDevicePixelRatio(ratio)
        self.preview.setPixmap(pixmap)

    def add_choice(self, title: str, tip: str, items: list[str]) -> QComboBox:
        box = QComboBox()
        box.setToolTip(theme.tooltip(tip))
        box.addItems(items)
        box.currentIndexChanged.connect(lambda: self._soon.start())
        self.form.addRow(title, box)
        return box

    def add_button(self, text: str, act: Callable[[], object]) -> None:
        self.buttons.addButton(text, _Role.ActionRole).clicked.connect(lambda: act())

    def add_saving(
        self, stem: Callable[[], str], suffixes: list[str], save: Callable[[Path], object]
    ) -> None:
        self.buttons.addButton("&Save…", _Role.AcceptRole).setDefault(True)
        self.buttons.accepted.connect(lambda: choose_output(self, self.windowTitle(), stem(), suffixes, save))

    def _add_number(self, title: str, tip: str, least: int, most: int, unit: str) -> QSpinBox:
        box = QSpinBox(minimum=least, maximum=most, suffix=unit, singleStep=50)
        box.setToolTip(theme.tooltip(tip))
        box.valueChanged.connect(lambda: self._soon.start())
        self.form.addRow(title, box)
        return box


class FigureDialog(_PictureDialog):
    copied = Signal()

    def __init__(self, gallery: Gallery, stem: str, parent: QWidget) -> None:
        super().__init__("Export a figure", gallery.figures(), 6000, parent)
        self.form.addRow(theme.plain_label("Saved as PNG, or as SVG for editing.", muted=True, wrap=True))
        self.add_button("C&opy", self.copy)
        self.add_saving(
            lambda: f"{stem}-{'-'.join(self.chosen_titles()).lower()}", [".png", ".svg"], self.save
        )
        self.plot.setCurrentText("After")
        self.set_size(self._suitable_size() * 2, 200)
        self.plot.currentIndexChanged.connect(self._suit_height)
        self.beside.currentIndexChanged.connect(self._suit_width)

    def copy(self) -> None:
        QGuiApplication.clipboard().setImage(self.picture().image())
        self.copied.emit()
        self.accept()

    def _suitable_size(self) -> QSize:
        sizes = [figure.export_size() for figure in self.chosen_figures()]
        return QSize(sum(size.width() for size in sizes), max(size.height() for size in sizes))

    def _suit_width(self) -> None:
        size = self._suitable_size()
        self.pixels_across.setValue(self.pixels_down.value() * size.width() // size.height())

    def _suit_height(self) -> None:
        size = self._suitable_size()
        self.pixels_down.setValue(self.pixels_across.value() * size.height() // size.width())

    def save(self, path: Path) -> None:
        if path.suffix.lower() == ".svg":
            drawing = self.picture().svg()
            self.ready.emit(path, lambda _: write_bytes(path, drawing))
        else:
            self.ready.emit(path, partial(write_png, self.picture().image(), path))
        self.accept()


class AnimationDialog(_PictureDialog):
    """Paints one frame in each turn of the event loop, so that the window goes on answering."""

    def __init__(self, gallery: Gallery, time: float, stem: str, parent: QWidget) -> None:
        """The timeline goes back to `time` at the end."""
        super().__init__("Export the timeline", gallery.timeline_figures(), 2000, parent)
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
