"""Shows how a table is read, and lets the user correct it."""

from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QVBoxLayout,
    QWidget,
)

from lmnn_core.data.dataset import ReadOptions, Role
from lmnn_core.data.loading import read_source
from lmnn_core.data.readers.refusals import WrongEncoding
from lmnn_core.data.reading import Reading
from lmnn_core.data.table import OTHER_COLUMNS
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Step
from lmnn_gui import theme
from lmnn_gui.dialogs.import_choices import ReadingChoices
from lmnn_gui.dialogs.import_encoders import EncoderChoices
from lmnn_gui.dialogs.import_findings import FindingList
from lmnn_gui.dialogs.import_preview import PreviewTable
from lmnn_gui.state.worker import Runner
from lmnn_gui.widgets.basic import StepBar

_CHANNEL = "import"
# Another choice of one of these gives other columns. Of the layout, it also voids the choices after it.
_NAMING = ("transpose", "labels_source", "labels_part")
_LAYOUT = ("encoding", "part", "separator", "header_row")


class ImportDialog(QDialog):
    """Once it is accepted, `reading.dataset` is the data as the user chose to read it."""

    def __init__(self, reading: Reading, runner: Runner, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.reading, self._runner, self._options = reading, runner, reading.options
        self.setWindowTitle(f"Import {reading.name}")
        self.resize(940, 660)

        self.choices, self.encoders = ReadingChoices(reading), EncoderChoices()
        self.table, self.findings = PreviewTable(), FindingList()
        self._hint = theme.plain_label("Click a column’s heading to change its role.", muted=True)
        self.summary = theme.plain_label()
        self.progress = StepBar()
        self.progress.setFixedWidth(140)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.open_button = buttons.addButton("Open", QDialogButtonBox.ButtonRole.AcceptRole)
        self._lay_out(buttons)
        self.open_button.setDefault(True)

        buttons.accepted.connect(self._open)
        buttons.rejected.connect(self.reject)
        self.choices.class_chosen.connect(lambda name: self._set_role([name], Role.CLASS))
        self.choices.changed.connect(lambda changes: self._change(**changes))
        self.encoders.changed.connect(lambda changes: self._change(**changes))
        self.table.role_chosen.connect(self._set_role)
        self.findings.remedy_chosen.connect(lambda remedy: self._change(**remedy.changes))
        self.findings.labels_wanted.connect(self.choices.choose_labels_file)
        self._show(reading)

    def _lay_out(self, buttons: QDialogButtonBox) -> None:
        footer = QHBoxLayout()
        footer.addWidget(self.summary, 1)
        footer.addWidget(self.progress)
        footer.addWidget(buttons)
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        layout.addWidget(self.choices)
        layout.addWidget(self.encoders)
        layout.addWidget(self._hint)
        layout.addWidget(self.table, 3)
        layout.addWidget(self.findings, 1)
        layout.addLayout(footer)

    def done(self, result: int) -> None:
        self._runner.discard(_CHANNEL)
        super().done(result)

    def _open(self) -> None:
        if self.reading.download:
            self._reread(self._options, may_download=True)
        else:
            self.accept()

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

    def _change(self, **changes: Any) -> None:
        options = self._options
        if any(field in changes for field in (*_NAMING, *_LAYOUT)):
            options = replace(options, group_replicates=False, **OTHER_COLUMNS)
        for place, field in enumerate(_LAYOUT):
            if field in changes:
                voided: dict[str, Any] = dict.fromkeys(_LAYOUT[place + 1 :])
                options = replace(options, **voided)
        self._reread(replace(options, **changes))

    def _reread(self, options: ReadOptions, *, may_download: bool = False) -> None:
        self._options, source = options, self.reading.source
        self.open_button.setEnabled(False)
        self.progress.show()
        self._show_step(Step("Reading"))
        self._runner.submit(
            _CHANNEL,
            lambda monitor: read_source(source, options, monitor, may_download=may_download),
            self._show_downloaded if may_download else self._show,
            self._fail,
            self._show_step,
        )

    def _show_step(self, step: Step) -> None:
        self.summary.setText(f"{step.caption}…")
        self.progress.display(step)

    def _fail(self, error: Exception) -> None:
        """Back to the last reading, so that the controls never show a choice that is not in force."""
        self._show(self.reading)
        if not isinstance(error, Cancelled):
            self.choices.show_reading(self.reading, offer_encoding=isinstance(error, WrongEncoding))
            self.findings.show_reading(self.reading, f"That choice is undone. {error}")

    def _show_downloaded(self, reading: Reading) -> None:
        """It opens, unless there is a doubt that the user has not seen."""
        seen = self.reading.doubts
        self._show(reading)
        if reading.is_usable and all(doubt in seen for doubt in reading.doubts):
            self.accept()

    def _show(self, reading: Reading) -> None:
        self.reading, self._options = reading, reading.options
        self.choices.show_reading(reading)
        self.encoders.show_reading(reading)
        self.table.show_preview(reading.preview)
        for part in (self._hint, self.table.horizontalHeader()):
            part.setVisible(reading.preview.has_columns)
        self.findings.show_reading(reading)
        self.progress.hide()
        self.open_button.setEnabled(reading.is_usable or bool(reading.download))
        self.open_button.setText("Download and open" if reading.download else "Open")
        self.summary.setText("" if reading.dataset is None else reading.dataset.summary)
