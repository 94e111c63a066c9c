"""Shows the empty window: Open, a drop target, recent files and the samples."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QIcon, QKeySequence, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from lmnn_core.data.samples import SAMPLES
from lmnn_gui import theme
from lmnn_gui.state import folders
from lmnn_gui.widgets.basic import ElidedLabel, column_of, heading
from lmnn_gui.widgets.buttons import MainButton, button

_COLUMNS = 3


class _Tile(QPushButton):
    """A tile is a button with a title and a line of explanation."""

    def __init__(self, title: str, detail: QLabel) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.setAccessibleDescription(detail.text())
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        name = ElidedLabel(title)
        name.setFont(theme.font(bold=True))
        detail.setFont(theme.font(0.92))
        detail.setForegroundRole(self.palette().ColorRole.PlaceholderText)
        detail.setAlignment(Qt.AlignmentFlag.AlignTop)
        column = column_of(name, spacing=2, margins=(12, 8, 12, 8))
        self.setLayout(column)
        column.addWidget(detail, 1)
        self.setMinimumHeight(round(self.fontMetrics().height() * (4 if detail.wordWrap() else 2.1)) + 18)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.accent if self.underMouse() or self.hasFocus() else colours.border))
            painter.setBrush(QColor(colours.selected if self.isDown() else colours.surface))
            painter.drawRoundedRect(self.rect().toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)


class _DropTarget(QWidget):
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme.faded(theme.colours().accent, 0.6), 1.2, Qt.PenStyle.DashLine))
            painter.setBrush(theme.faded(theme.colours().accent, 0.05))
            painter.drawRoundedRect(self.rect().toRectF().adjusted(1, 1, -1, -1), 7, 7)


class Welcome(QScrollArea):
    source_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.open_button = MainButton("Open a file…")
        self.open_button.setToolTip(theme.tooltip("Open a table with a column to predict, or saved work."))
        tip = "Give each class a sub-folder. The names of spectra may also hold their classes."
        self.folder_button = button("Open a folder of spectra or pictures…", tip)
        self.folder_button.setMinimumHeight(self.open_button.minimumHeight())
        self.explain_button = button("What is LMNN?", "The idea in one picture and a few sentences (F1).")
        tip = "Fit 150 rows of the balance scale, a programme small enough for either solver."
        self.classroom_button = button("Classroom experiment", tip)
        self.sample_tiles: dict[str, QPushButton] = {
            sample.name: self._tile(
                sample.source, sample.title, theme.plain_label(sample.description, wrap=True)
            )
            for sample in SAMPLES
        }
        self.recent_tiles: list[QPushButton] = []
        self._recent_heading, self._recent_grid = heading("Recent files"), _grid([])

        content = QWidget(maximumWidth=62 * self.fontMetrics().height())
        column = column_of(spacing=8)
        content.setLayout(column)
        column.addStretch(2)
        column.addLayout(self._title())
        column.addSpacing(8)
        column.addWidget(self._drop_target())
        column.addSpacing(8)
        column.addWidget(heading("Or try a sample"))
        column.addLayout(_grid(list(self.sample_tiles.values())))
        column.addSpacing(8)
        column.addWidget(self._recent_heading)
        column.addLayout(self._recent_grid)
        column.addStretch(3)
        page = QWidget()
        QHBoxLayout(page).addWidget(content)
        self.setWidget(page)

    def show_recent(self, paths: Sequence[Path]) -> None:
        for tile in self.recent_tiles:
            tile.hide()
            tile.deleteLater()
        self.recent_tiles = [
            self._tile(str(path), path.name, ElidedLabel(str(path.parent))) for path in paths[: 2 * _COLUMNS]
        ]
        _fill(self._recent_grid, self.recent_tiles)
        self._recent_heading.setVisible(bool(paths))

    def _tile(self, source: str, title: str, detail: QLabel) -> QPushButton:
        tile = _Tile(title, detail)
        tile.setToolTip(theme.tooltip(f"Open {source}"))
        tile.clicked.connect(lambda: self.source_chosen.emit(source))
        return tile

    def _title(self) -> QGridLayout:
        icon = QLabel()
        icon.setPixmap(QIcon(str(files("lmnn_resources") / "icon.svg")).pixmap(56))
        name = theme.plain_label(folders.PRODUCT)
        name.setFont(theme.font(1.9, bold=True))
        purpose = "Learn the distance that brings alike rows together, and see what it does to your data."
        title = QGridLayout()
        title.setHorizontalSpacing(14)
        title.setVerticalSpacing(0)
        title.addWidget(icon, 0, 0, 2, 1)
        title.addWidget(name, 0, 1)
        title.addWidget(theme.plain_label(purpose, muted=True, wrap=True), 1, 1)
        title.addLayout(column_of(self.explain_button, self.classroom_button, spacing=4), 0, 2, 2, 1)
        title.setColumnStretch(1, 1)
        return title

    def _drop_target(self) -> QWidget:
        paste = QKeySequence(QKeySequence.StandardKey.Paste).toString(QKeySequence.SequenceFormat.NativeText)
        target = _DropTarget()
        column = column_of(spacing=8, margins=(20, 20, 20, 18))
        target.setLayout(column)
        buttons = QHBoxLayout()
        buttons.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons.addWidget(self.open_button)
        buttons.addWidget(self.folder_button)
        column.addLayout(buttons)
        for label in (
            theme.plain_label(f"or drop it here, or paste cells from a spreadsheet ({paste})"),
            theme.plain_label(
                "Samples as rows or columns, each with a class or a number to predict. "
                "CSV, Excel, MATLAB, R, SPSS and more open as they are, and so do sentences.",
                muted=True,
                wrap=True,
            ),
        ):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            column.addWidget(label)
        return target


def _grid(tiles: Sequence[QWidget]) -> QGridLayout:
    grid = QGridLayout()
    for column in range(_COLUMNS):
        grid.setColumnStretch(column, 1)
        grid.setColumnMinimumWidth(column, 1)
    _fill(grid, tiles)
    return grid


def _fill(grid: QGridLayout, tiles: Sequence[QWidget]) -> None:
    for index, tile in enumerate(tiles):
        grid.addWidget(tile, *divmod(index, _COLUMNS))
