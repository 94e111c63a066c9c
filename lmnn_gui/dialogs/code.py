"""Shows the script and the command that repeat a run."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QPlainTextEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from lmnn_core.export.as_code import Reproduction
from lmnn_gui import theme
from lmnn_gui.widgets.basic import heading

_NO_COMMAND = "The command line runs the classroom experiment with its usual settings only. Use the script."


class CodeDialog(QDialog):
    def __init__(self, code: Reproduction, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Copy as code")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._column = QVBoxLayout(self)
        about = " ".join(["Either one repeats the run on show, from the data file.", *code.remarks])
        self._column.addWidget(theme.plain_label(about, wrap=True))
        self.copy_script = self._add_code("Python", "Copy the &script", code.script, 4)
        self.copy_command = self._add_code("Command line", "Copy the co&mmand", code.command, 1)
        self.outcome = theme.plain_label(muted=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        self._add_row(self.outcome, buttons)
        self.resize(860, 520)

    def _add_code(self, title: str, action: str, code: str | None, stretch: int) -> QPushButton:
        text = QPlainTextEdit(readOnly=True, plainText=code or _NO_COMMAND, tabChangesFocus=True)
        text.setAccessibleName(title)
        text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        button = QPushButton(action)
        button.setEnabled(code is not None)
        button.clicked.connect(lambda: self._copy(title, code or ""))
        self._add_row(heading(title), button)
        self._column.addWidget(text, stretch)
        return button

    def _add_row(self, left: QWidget, right: QWidget) -> None:
        row = QHBoxLayout()
        row.addWidget(left, 1)
        row.addWidget(right)
        self._column.addLayout(row)

    def _copy(self, title: str, code: str) -> None:
        QGuiApplication.clipboard().setText(code)
        self.outcome.setText(f"{title}: copied.")
