"""Logs a fault in the program itself, and tells the user of it."""

import platform
import traceback
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from types import TracebackType

import PySide6
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QVBoxLayout, QWidget

from lmnn_core.utils.errors import OUT_OF_MEMORY
from lmnn_core.version import __version__
from lmnn_gui import theme
from lmnn_gui.state import folders

_LOG_BYTES = 2**20


class UnexpectedDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Something went wrong")
        self.summary = theme.plain_label(wrap=True)
        self.details = QPlainTextEdit(readOnly=True)
        self.details.setAccessibleName("Details")
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        self.copy = buttons.addButton("Copy details", QDialogButtonBox.ButtonRole.ActionRole)
        self.copy.clicked.connect(lambda: QGuiApplication.clipboard().setText(self.details.toPlainText()))
        column = QVBoxLayout(self)
        for part in (self.summary, self.details, buttons):
            column.addWidget(part)
        self.resize(680, 420)


class ExceptionReporter:
    """As `sys.excepthook`, this logs, secures the work, and shows one dialog however many faults follow."""

    def __init__(self, window: QWidget, save_work: Callable[[], object]) -> None:
        self.dialog = UnexpectedDialog(window)
        self._save_work = save_work
        self._seen: set[str] = set()

    def __call__(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        stack = "".join(traceback.format_exception(kind, error, trace))
        is_new = stack not in self._seen
        # A fault in painting comes again with every frame.
        if not is_new and self.dialog.isVisible():
            return
        self._seen.add(stack)
        details = (
            f"{datetime.now():%Y-%m-%d %H:%M:%S}, {folders.PRODUCT} {__version__}, "
            f"Python {platform.python_version()}, PySide {PySide6.__version__}, "
            f"{platform.platform()}\n{stack}"
        )
        cause = (
            OUT_OF_MEMORY
            if isinstance(error, MemoryError)
            else f"That step failed through a fault in {folders.PRODUCT}, not in your data."
        )
        self.dialog.summary.setText(f"{cause} Your runs are still here, and you can go on. {_log(details)}")
        if not self.dialog.isVisible():
            self.dialog.details.clear()
        self.dialog.details.appendPlainText(details)
        self.dialog.show()
        if is_new:
            self._save_work()


def log_path() -> Path:
    return folders.data_folder() / "errors.log"


def _log(details: str) -> str:
    """Append the details to the log, and return a sentence on where they went."""
    path = log_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.stat().st_size > _LOG_BYTES:
            path.replace(path.with_suffix(".old.log"))
        with path.open("a", encoding="utf-8", errors="backslashreplace") as log:
            log.write(details + "\n")
    except OSError as error:
        return f"The log could not be written: {error.strerror}."
    return f"These details are also in {path}."
