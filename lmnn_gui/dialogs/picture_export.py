"""Exports plots as a figure for a journal, or as a GIF of the timeline, with a preview."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QMenu,
    QProgressBar,
    QPushButton,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from lmnn_gui import theme
from lmnn_gui.dialogs.file_choice import choose_output
from lmnn_gui.plots.figure import Figure
from lmnn_gui.plots.figure_files import (
    DRAWINGS,
    FigureSource,
    Picture,
    Recording,
    Titles,
    screen_dpi,
    write_animation,
    write_figure,
)
from lmnn_gui.plots.painting import SMALL, marker_icon
from lmnn_gui.plots.plot import Plot
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.style_choice import choose_colour

_PREVIEW = QSize(620, 420)
_Role = QDialogButtonBox.ButtonRole
_MM_PER_INCH = 25.4
_WIDTHS = 120, 180  # in millimetres, of one plot and of two
_MOST_PIXELS, _MOST_COLOURS = 80_000_000, 60
_OVERLAYS = {"has_rings": "Rings", "has_ellipses": "Ellipses", "has_arrows": "Arrows"}
_FRAMES = 26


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

    def record(self) -> Recording:
        return self.picture().record()

    def chosen_figures(self) -> list[Figure]:
        return [self.figures[title] for title in self.chosen_titles()]

    def chosen_titles(self) -> list[str]:
        second = [self.beside.currentText()] if self.beside.currentIndex() else []
        return [self.plot.currentText(), *second]

    def show_preview(self) -> None:
        self._soon.stop()
        size, ratio = self.picture().size, self.devicePixelRatio()
        scale = min(_PREVIEW.width() / size.width(), _PREVIEW.height() / size.height())
        pixmap = QPixmap.fromImage(self.record().image(scale * ratio))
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


class FigureDialog(PictureDialog):
    """Exports a figure at a size in millimetres.

    Rings, ellipses, arrows and colours are the window's own, so they stay for the next figure.
    """

    copy_wanted = Signal(Recording)

    def __init__(self, source: FigureSource, scene: Scene, stem: str, parent: QWidget) -> None:
        super().__init__("Export a figure", source.figures(), parent)
        self._source, self._scene = source, scene
        self.across = self.add_number("&Width", "One column is about 85 mm, and two 180.", 40, 600, " mm", 5)
        self.down = self.add_number("&Height", "The height on paper.", 30, 600, " mm", 5)
        self.dpi = self.add_number("&Resolution", "Of a PNG or TIFF picture.", 72, 1200, " dpi", 100)
        self.points = self.add_number(
            "&Text size", "Of the axes and the key. Titles are larger.", 4, 36, " pt", 1
        )
        self.points.setValue(8)
        self.titles = [
            self._add_titles(*names) for names in (("Title", "Axes"), ("Second title", "Its axes"))
        ]
        self.overlays = {field: QCheckBox(text) for field, text in _OVERLAYS.items()}
        self.on_white = QCheckBox("On white")
        self.on_white.setChecked(True)
        self.on_white.setEnabled(theme.colours() is not theme.LIGHT)
        self.on_white.toggled.connect(self.preview_soon)
        self.colours = QPushButton("Colours", autoDefault=False)
        self.colours.setMenu(QMenu(self))
        self.colours.menu().aboutToShow.connect(self._list_colours)
        self.measures = theme.plain_label(muted=True, wrap=True)
        self._add_style_controls()
        self.form.addRow(self.measures)
        self.add_button("C&opy", self.copy)
        self.add_saving(
            lambda: f"{stem}-{'-'.join(self.chosen_titles()).lower()}",
            [".png", ".pdf", ".svg", ".tif"],
            self.save,
        )
        self.plot.setCurrentText("After")
        self._suit_size(_WIDTHS[0], 300)
        for place, box in enumerate((self.plot, self.beside)):
            self._offer_titles(place)
            box.currentIndexChanged.connect(lambda _, place=place: self._offer_titles(place))
        self.plot.currentIndexChanged.connect(lambda: self._suit_size(self.across.value(), self.dpi.value()))
        self.beside.currentIndexChanged.connect(
            lambda index: self._suit_size(_WIDTHS[index > 0], self.dpi.value())
        )
        self.show_preview()

    def picture(self) -> Picture:
        dpi, figures = self.dpi.value(), self.chosen_figures()
        size = QSize(*(round(box.value() / _MM_PER_INCH * dpi) for box in (self.across, self.down)))
        zoom = dpi / screen_dpi() * self.points.value() / theme.font(SMALL).pointSizeF()
        titles = [Titles(*(field.text() for field in fields)) for fields in self.titles]
        return Picture(figures, size, zoom, dpi, titles[: len(figures)])

    def record(self) -> Recording:
        with theme.on_paper() if self.on_white.isChecked() else nullcontext():
            self._source.figures()  # brings those in hidden tabs up to date
            return self.picture().record()

    def set_size(self, across: int, down: int, dpi: int) -> None:
        for box, value in ((self.across, across), (self.down, down), (self.dpi, dpi)):
            box.setValue(value)

    def show_preview(self) -> None:
        super().show_preview()
        picture = self.picture()
        text = f"{picture.size.width():,} × {picture.size.height():,} pixels as PNG or TIFF."
        if picture.fitting_zoom < 0.98 * picture.zoom:
            points = self.points.value() * picture.fitting_zoom / picture.zoom
            text += f" At this size, text has room for {points:.1f} pt."
        self.measures.setText(text)
        self.colours.setEnabled(any(figure.marker_lists() for figure in picture.figures))

    def copy(self) -> None:
        if self._fits_in_memory():
            self.copy_wanted.emit(self.record())
            self.accept()

    def save(self, path: Path) -> None:
        if path.suffix.lower() in DRAWINGS or self._fits_in_memory():
            self.ready.emit(path, partial(write_figure, self.record(), path))
            self.accept()

    def _fits_in_memory(self) -> bool:
        size = self.picture().size
        if (pixels := size.width() * size.height()) > _MOST_PIXELS:
            self._soon.stop()
            self.measures.setText(
                f"That is {pixels:,} pixels, and the limit is {_MOST_PIXELS:,}. "
                "Lower the resolution, or save it as PDF."
            )
        return pixels <= _MOST_PIXELS

    def _suit_size(self, across: int, dpi: int) -> None:
        sizes = [figure.export_size() for figure in self.chosen_figures()]
        self.set_size(
            across,
            round(across * max(each.height() for each in sizes) / sum(each.width() for each in sizes)),
            dpi,
        )

    def _add_titles(self, title: str, axes: str) -> list[QLineEdit]:
        fields = [QLineEdit(placeholderText="none") for _ in Titles._fields]
        for field, name in zip(fields, (title, f"{axes}: across", f"{axes}: up"), strict=True):
            field.setAccessibleName(name)
            field.textChanged.connect(self.preview_soon)
        both = QHBoxLayout()
        both.addWidget(fields[1])
        both.addWidget(fields[2])
        self.form.addRow(title, fields[0])
        self.form.addRow(axes, both)
        return fields

    def _offer_titles(self, index: int) -> None:
        figure = next(iter(self.chosen_figures()[index:]), None)
        has_axes = isinstance(figure, Plot) and figure.has_axes
        titles = Titles.of(figure) if figure else Titles("")
        for field, text, is_used in zip(
            self.titles[index], titles, (figure, has_axes, has_axes), strict=True
        ):
            field.setText(text)
            field.setCursorPosition(0)
            field.setEnabled(bool(is_used))

    def _add_style_controls(self) -> None:
        grid = QGridLayout()
        for column, (field, box) in enumerate(self.overlays.items()):
            box.setChecked(getattr(self._scene.style, field))
            box.toggled.connect(lambda is_on, field=field: self._scene.restyle(**{field: is_on}))
            box.toggled.connect(self.preview_soon)
            grid.addWidget(box, 0, column)
        grid.addWidget(self.on_white, 1, 0)
        grid.addWidget(self.colours, 1, 1, 1, 2)
        self.form.addRow("Show", grid)

    def _list_colours(self) -> None:
        menu = self.colours.menu()
        menu.clear()
        title, entries = next(lists[0] for each in self.chosen_figures() if (lists := each.marker_lists()))
        for name, marker in entries[:_MOST_COLOURS]:
            action = menu.addAction(marker_icon(marker), theme.menu_text(name))
            action.triggered.connect(partial(self._choose_colour, title, name, marker.colour))

    def _choose_colour(self, column: str, value: str, present: str, *_: object) -> None:
        choose_colour(self, self._scene, column, value, present).finished.connect(self.preview_soon)


class AnimationDialog(PictureDialog):
    """Records one frame in each turn of the event loop, so that the window goes on answering."""

    def __init__(self, source: FigureSource, time: float, stem: str, parent: QWidget) -> None:
        # The timeline goes back to `time` at the end.
        super().__init__("Export the timeline", source.timeline_figures(), parent)
        self.pixels_across = self.add_number("&Width", "The width of the picture.", 240, 2000, " px")
        self.pixels_down = self.add_number("&Height", "The height of the picture.", 180, 2000, " px")
        self.zoom = self.add_number("&Text size", "How large text and points are drawn.", 50, 800, " %")
        self._source, self._time = source, time
        self._frames: list[Recording] = []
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
        self._source.set_time(self._time)
        super().done(result)

    def _record_frame(self) -> None:
        if not self._source.is_settled:
            return
        self._source.set_time(len(self._frames) / (_FRAMES - 1))
        self._source.timeline_figures()  # brings those in hidden tabs up to date
        self._frames.append(self.record())
        self.progress.setValue(len(self._frames))
        if len(self._frames) == _FRAMES:
            self.ready.emit(self._path, partial(write_animation, self._frames, self._path))
            self.accept()
