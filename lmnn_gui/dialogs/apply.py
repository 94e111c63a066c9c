"""Applies the run on show to a file of new rows, and tells how it went."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from lmnn_core.data.dataset import ReadOptions
from lmnn_core.export.formats import TABLE_SUFFIXES
from lmnn_core.run.result import FitResult
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Monitor, Step
from lmnn_core.utils.notices import Remedy
from lmnn_core.utils.wording import listed
from lmnn_gui import theme
from lmnn_gui.dialogs.file_choice import choose_new_rows, choose_output, choose_pictures
from lmnn_gui.state.worker import Runner
from lmnn_gui.widgets.basic import ElidedLabel, StepBar

if TYPE_CHECKING:
    from lmnn_core.export.predictions import Applied

CHANNEL = "export:apply"
_Role = QDialogButtonBox.ButtonRole


class ApplyDialog(QDialog):
    def __init__(self, run: FitResult, runner: Runner, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Apply to new rows")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._run, self._runner = run, runner
        self._source: Path | None = None
        self._written: Path | None = None
        self._options = ReadOptions()
        self.file_name = ElidedLabel("None chosen")
        self.choose = QPushButton("Choose a &file…")
        self.choose.clicked.connect(self._choose_source)
        self.choose_folder = QPushButton("Choose a fo&lder…", self)
        self.choose_folder.setVisible(bool(run.data.dataset.thumbnails))
        self.choose_folder.clicked.connect(lambda: choose_pictures(self, self.set_source))
        self.sheet = QLineEdit(placeholderText="Only for a workbook with several")
        self.details = QCheckBox(
            "Add &details: probabilities, nearest known rows, and which rows are unfamiliar"
        )
        self.progress = StepBar()
        self.outcome = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.outcome.setAccessibleName("Outcome")
        self.remedies = QDialogButtonBox()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.start = buttons.addButton("&Apply and save…", _Role.AcceptRole)
        self.show_file = buttons.addButton("&Open the result", _Role.ActionRole)
        self._close = buttons.button(QDialogButtonBox.StandardButton.Close)
        self.show_file.clicked.connect(
            lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._written)))
        )
        buttons.accepted.connect(self._choose_output)
        buttons.rejected.connect(self.reject)
        self._lay_out(buttons)
        self._refresh()

    def set_source(self, path: Path) -> None:
        self._source, self._options = path, ReadOptions()
        self.file_name.setText(str(path))
        self.sheet.clear()
        self._tell("")
        self.start.setFocus()

    def apply(self, path: Path) -> None:
        run, source = self._run, self._source
        assert source is not None
        options = replace(self._options, part=self.sheet.text().strip() or None)
        with_details = self.details.isChecked()

        def work(monitor: Monitor) -> "Applied":
            from lmnn_core.export.predictions import apply_to_file

            return apply_to_file(run, source, path, options, monitor, with_details=with_details)

        self._runner.submit(CHANNEL, work, partial(self._on_applied, path), self._on_failed, self._show_step)
        self._tell("")

    def reject(self) -> None:
        if self._runner.is_busy(CHANNEL):
            self._runner.stop(CHANNEL)
        else:
            super().reject()

    def _lay_out(self, buttons: QDialogButtonBox) -> None:
        names = listed(dict.fromkeys(each.part_of or each.name for each in self._run.data.dataset.features))
        about = (
            f"Each row gets its class and its coordinates. The file needs the columns {names}, in any order."
        )
        file_row, form = QHBoxLayout(), QFormLayout()
        file_row.addWidget(self.file_name, 1)
        file_row.addWidget(self.choose)
        file_row.addWidget(self.choose_folder)
        form.addRow("New rows", file_row)
        form.addRow("S&heet", self.sheet)
        form.addRow("", self.details)
        column = QVBoxLayout(self)
        column.addWidget(theme.plain_label(about, wrap=True))
        column.addLayout(form)
        for part in (self.outcome, self.progress, self.remedies, buttons):
            column.addWidget(part)
        self.resize(620, 360)

    def _choose_source(self) -> None:
        choose_new_rows(self, self._run.data.dataset, self.set_source)

    def _choose_output(self) -> None:
        assert self._source is not None
        choose_output(
            self, "Save the predictions", f"{self._source.stem}-predicted", TABLE_SUFFIXES, self.apply
        )

    def _show_step(self, step: Step) -> None:
        self.outcome.setPlainText(f"{step.caption}…")
        self.progress.display(step)

    def _on_applied(self, path: Path, applied: "Applied") -> None:
        notices = [notice.text for notice in applied.notices]
        self._tell("\n\n".join([applied.summary, *notices, f"Saved as {path}"]), path)
        for remedy in filter(None, (notice.remedy for notice in applied.notices)):
            button = self.remedies.addButton(theme.menu_text(remedy.label), _Role.ActionRole)
            button.clicked.connect(lambda _=False, remedy=remedy: self._mend(remedy, path))

    def _on_failed(self, error: Exception) -> None:
        self._tell(f"{'Stopped.' if isinstance(error, Cancelled) else error}\n\nNothing was written.")

    def _mend(self, remedy: Remedy, path: Path) -> None:
        self._options = replace(self._options, **remedy.changes)
        self.sheet.setText(remedy.changes.get("part", self.sheet.text()))
        self.apply(path)

    def _tell(self, text: str, written: Path | None = None) -> None:
        self._written = written
        self.outcome.setPlainText(text)
        for button in self.remedies.buttons():  # one of them may be the sender
            self.remedies.removeButton(button)
            button.deleteLater()
        self._refresh()

    def _refresh(self) -> None:
        is_busy = self._runner.is_busy(CHANNEL)
        self.progress.setVisible(is_busy)
        self.choose.setEnabled(not is_busy)
        self.choose_folder.setEnabled(not is_busy)
        self.sheet.setEnabled(not is_busy)
        self.details.setEnabled(not is_busy)
        self.start.setEnabled(not is_busy and self._source is not None)
        self.show_file.setEnabled(self._written is not None)
        self._close.setText("Stop" if is_busy else "Close")
