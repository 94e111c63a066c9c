"""What was assumed in a reading, the doubtful guesses first, each with its remedy."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QFrame, QGridLayout, QPushButton, QScrollArea, QWidget

from lmnn_core.data.reading import Reading
from lmnn_core.utils.notices import Notice
from lmnn_gui import theme

_CHOOSE = (
    "This reading has no clear class. Choose the class column, take the labels from another file or sheet, "
    "or say whether each sample is a row or a column."
)


class FindingList(QScrollArea):
    remedy_chosen = Signal(object)  # Remedy
    labels_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("What was assumed")

    def show_reading(self, reading: Reading, refusal: str | None = None) -> None:
        shades = theme.colours()
        faults = [
            Notice("problem", text)
            for text in (refusal, reading.problem, reading.objection and _CHOOSE)
            if text
        ]
        notices = reading.dataset.notices if reading.dataset else ()
        lines = [
            *(("Problem", shades.danger, fault) for fault in faults),
            *(("Download", shades.accent, Notice("download", text)) for text in [reading.download] if text),
            *(("Check", shades.warning, doubt) for doubt in reading.doubts),
            *(("Note", shades.muted, notice) for notice in notices if notice not in reading.doubts),
        ]
        content = QWidget()
        grid = QGridLayout(content)
        grid.setContentsMargins(0, 0, 4, 0)
        grid.setHorizontalSpacing(10)
        grid.setColumnStretch(1, 1)
        grid.setRowStretch(len(lines), 1)
        for row, (kind, colour, notice) in enumerate(lines):
            mark = theme.plain_label(kind)
            mark.setFont(theme.font(bold=True))
            palette = mark.palette()
            palette.setColor(QPalette.ColorRole.WindowText, QColor(colour))
            mark.setPalette(palette)
            grid.addWidget(mark, row, 0)
            grid.addWidget(theme.plain_label(notice.text, wrap=True), row, 1)
            if remedy := notice.remedy:
                button = QPushButton(theme.menu_text(remedy.label), autoDefault=False)
                button.clicked.connect(lambda _=False, remedy=remedy: self.remedy_chosen.emit(remedy))
                grid.addWidget(button, row, 2)
            elif notice.text == _CHOOSE:
                button = QPushButton("Labels from a file…", autoDefault=False)
                button.clicked.connect(self.labels_wanted)
                grid.addWidget(button, row, 2)
        self.setWidget(content)
