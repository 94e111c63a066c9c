"""Shows how a table is read, and lets the user correct it."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QProgressBar,
    QPushButton,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from lmnn_core.data.dataset import ReadOptions, Role
from lmnn_core.data.loading import read_source
from lmnn_core.data.preview import Reading
from lmnn_core.errors import Cancelled
from lmnn_core.monitor import Step
from lmnn_gui import theme
from lmnn_gui.dialogs.import_findings import FindingList
from lmnn_gui.dialogs.import_preview import PreviewTable
from lmnn_gui.state.worker import Runner

_CHANNEL = "import"
_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", " ": "Spaces", "|": "Bar |", ":": "Colon"}
_DECIMALS = {None: "Automatic", ".": "Point 1.5", ",": "Comma 1,5"}
# Another choice of one of these gives other columns, and voids the choices after it.
_LAYOUT = ("part", "separator", "header_row")


class ImportDialog(QDialog):
    """Once it is accepted, `reading.dataset` is the data as the user chose to read it."""

    def __init__(self, reading: Reading, runner: Runner, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.reading, self._runner, self._options = reading, runner, reading.options
        self.setWindowTitle(f"Import {reading.name}")
        self.resize(940, 600)

        self.label, self.part, self.separator, self.decimal = (QComboBox() for _ in range(4))
        self.header_row = QSpinBox(maximum=9999)
        self.header_row.setSpecialValueText("None")
        self.header_row.setKeyboardTracking(False)
        self.test_file = QPushButton(autoDefault=False)
        self.table, self.findings = PreviewTable(), FindingList()
        self.summary = theme.plain_label()
        self.progress = QProgressBar(textVisible=False, maximum=100)
        self.progress.setFixedWidth(140)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.open_button = buttons.addButton("Open", QDialogButtonBox.ButtonRole.AcceptRole)
        self._titles: dict[QWidget, QLabel] = {}
        self._lay_out(buttons)
        self.open_button.setDefault(True)

        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.label.activated.connect(lambda: self._set_role([self.label.currentData()], Role.CLASS))
        self.part.activated.connect(lambda: self._change(part=self.part.currentData()))
        self.separator.activated.connect(lambda: self._change(separator=self.separator.currentData()))
        self.decimal.activated.connect(lambda: self._change(decimal=self.decimal.currentData()))
        self.header_row.valueChanged.connect(lambda row: self._change(header_row=row))
        self.test_file.clicked.connect(self._choose_test_file)
        self.table.role_chosen.connect(self._set_role)
        self.findings.remedy_chosen.connect(lambda remedy: self._change(**remedy.changes))
        self._show(reading)

    def _lay_out(self, buttons: QDialogButtonBox) -> None:
        choices = QGridLayout()
        choices.setVerticalSpacing(2)
        fields: list[tuple[str, QWidget, str]] = [
            ("&Class column", self.label, "The column that the metric learns to tell apart."),
            ("&Sheet or variable", self.part, "The part of the file that holds the table."),
            ("&Header row", self.header_row, "The row that holds the column names, if one does."),
            ("Se&parator", self.separator, "What stands between the cells of a row."),
            ("&Decimal mark", self.decimal, "Whether 1,234 is a little more than one, or over a thousand."),
            ("&Test rows", self.test_file, "A second file with the same columns, used only for testing."),
        ]
        for column, (title, field, tip) in enumerate(fields):
            self._titles[field] = label = QLabel(title)
            label.setBuddy(field)
            field.setToolTip(tip)
            field.setAccessibleName(title.replace("&", ""))
            choices.addWidget(label, 0, column)
            choices.addWidget(field, 1, column)
        choices.setColumnStretch(len(fields), 1)
        for names in (self.label, self.part):
            names.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            names.setMinimumContentsLength(18)

        footer = QHBoxLayout()
        footer.addWidget(self.summary, 1)
        footer.addWidget(self.progress)
        footer.addWidget(buttons)
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        layout.addLayout(choices)
        layout.addWidget(theme.plain_label("Click a column’s heading to change its role.", muted=True))
        layout.addWidget(self.table, 3)
        layout.addWidget(self.findings, 1)
        layout.addLayout(footer)

    def done(self, result: int) -> None:
        self._runner.discard(_CHANNEL)
        super().done(result)

    def _set_role(self, names: list[str], role: str) -> None:
        options, role = self._options, Role(role)
        changes: dict[str, Any] = {"roles": {n: r for n, r in options.roles.items() if n not in names}}
        changes |= {field: None for field in ("label", "group") if getattr(options, field) in names}
        if role == Role.GROUP or "group" in changes:
            changes["group_replicates"] = False
        if role in (Role.CLASS, Role.GROUP):
            changes["label" if role == Role.CLASS else "group"] = names[0]
        else:
            changes["roles"] |= dict.fromkeys(names, role)
        self._change(**changes)

    def _choose_test_file(self) -> None:
        if self._options.test_source is not None:
            self._change(test_source=None)
        elif path := QFileDialog.getOpenFileName(self, "Choose a file of test rows")[0]:
            self._change(test_source=path)

    def _change(self, **changes: Any) -> None:
        options = self._options
        for place, field in enumerate(_LAYOUT):
            if field in changes:
                voided: dict[str, Any] = dict.fromkeys(("label", "group", *_LAYOUT[place + 1 :]))
                options = replace(options, roles={}, **voided)
        self._reread(replace(options, **changes))

    def _reread(self, options: ReadOptions) -> None:
        self._options, source = options, self.reading.source
        self.open_button.setEnabled(False)
        self.progress.show()
        self._show_step(Step("Reading"))
        self._runner.submit(
            _CHANNEL,
            lambda monitor: read_source(source, options, monitor),
            self._show,
            self._fail,
            self._show_step,
        )

    def _show_step(self, step: Step) -> None:
        self.summary.setText(f"{step.text}…")
        self.progress.setMaximum(0 if step.fraction is None else 100)
        self.progress.setValue(round(100 * (step.fraction or 0)))

    def _fail(self, error: Exception) -> None:
        """Back to the last reading, so that the controls never show a choice that is not in force."""
        self._show(self.reading)
        if not isinstance(error, Cancelled):
            self.findings.show_reading(self.reading, f"That choice is undone. {error}")

    def _show(self, reading: Reading) -> None:
        self.reading, self._options = reading, reading.options
        preview, dataset = reading.preview, reading.dataset
        label = next(
            (n for n, role in zip(preview.names, preview.roles, strict=True) if role == Role.CLASS), None
        )
        _fill(self.label, ((name, name) for name in preview.names), label)
        _fill(self.part, ((part, part) for part in preview.parts), preview.part)
        separator = preview.separator or ","
        _fill(self.separator, ({separator: separator} | _SEPARATORS).items(), separator)
        _fill(self.decimal, _DECIMALS.items(), reading.options.decimal)
        self.header_row.blockSignals(True)
        self.header_row.setValue(preview.header_row or 0)
        self.header_row.blockSignals(False)
        test_source = reading.options.test_source
        test_name = self.fontMetrics().elidedText(
            Path(test_source or "").name, Qt.TextElideMode.ElideMiddle, 140
        )
        self.test_file.setText(f"Remove {theme.menu_text(test_name)}" if test_source else "Add a file…")
        for field, applies in (
            (self.part, len(preview.parts) > 1),
            (self.header_row, preview.header_row is not None),
            (self.separator, preview.separator is not None),
            (self.decimal, preview.header_row is not None),
        ):
            field.setVisible(applies)
            self._titles[field].setVisible(applies)

        self.table.show_preview(preview)
        self.findings.show_reading(reading)
        self.progress.hide()
        self.open_button.setEnabled(dataset is not None)
        self.summary.setText("" if dataset is None else dataset.summary)


def _fill(box: QComboBox, choices: Iterable[tuple[str | None, str]], current: str | None) -> None:
    box.clear()
    chosen = -1
    for place, (value, title) in enumerate(choices):
        box.addItem(title, value)
        chosen = place if value == current else chosen
    box.setCurrentIndex(chosen)
