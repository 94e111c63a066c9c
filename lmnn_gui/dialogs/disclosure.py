"""Asks before a file that is meant for passing on tells of single rows."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QMessageBox, QWidget

from lmnn_core.data.dataset import Dataset
from lmnn_core.export.formats import WITHOUT_ROWS
from lmnn_core.utils.errors import HoldsRows
from lmnn_core.utils.wording import listed

_Button = QMessageBox.StandardButton


def ask_about_rows(parent: QWidget, found: HoldsRows, write: Callable[[], object]) -> None:
    box = _question(parent, "This metric holds rows", f"{found}\n\n{WITHOUT_ROWS}", "&Export anyway", write)
    box.setIcon(QMessageBox.Icon.Warning)
    box.setDefaultButton(_Button.Cancel)
    box.open()


def ask_about_names(parent: QWidget, dataset: Dataset, then: Callable[[bool], object]) -> None:
    """Asks whether the report shows ids and notes, where the table has any."""
    if not dataset.notes:
        then(False)
        return
    names = QCheckBox("Show the rows' &ids and notes")
    text = f"The report lists doubtful rows by number, and leaves out {listed(dataset.notes, 3)}."
    box = _question(parent, "Export: report", text, "&Continue", lambda: then(names.isChecked()))
    box.setCheckBox(names)
    box.setDefaultButton(_Button.Ok)
    box.open()


def _question(parent: QWidget, title: str, text: str, yes: str, then: Callable[[], object]) -> QMessageBox:
    box = QMessageBox(parent)
    box.setWindowTitle(title)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.setStandardButtons(_Button.Ok | _Button.Cancel)
    box.button(_Button.Ok).setText(yes)
    box.accepted.connect(then)
    box.finished.connect(box.deleteLater)
    return box
