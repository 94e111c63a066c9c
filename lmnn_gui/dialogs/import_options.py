"""Offers the import dialog's options for reading and encoding, each only where the file has that choice."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from lmnn_core.data.dataset import Role
from lmnn_core.data.reading import Reading
from lmnn_core.data.target import CLASSIFICATION, REGRESSION
from lmnn_core.encoders.encoder import DEFAULTS, NOUNS, Kind, split_choice
from lmnn_gui import theme

_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", " ": "Spaces", "|": "Bar |", ":": "Colon"}
_DECIMALS = {None: "Automatic", ".": "Point 1.5", ",": "Comma 1,5"}
_ENCODINGS = {
    None: "Automatic",
    "utf-8": "Unicode (UTF-8)",
    "utf-16-le": "Unicode (UTF-16)",
    "cp1252": "Western European",
    "mac-roman": "Western European (Mac)",
    "cp850": "Western European (DOS)",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "koi8-r": "Cyrillic (KOI8-R)",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp1258": "Vietnamese",
    "gb18030": "Chinese, simplified (GBK)",
    "cp950": "Chinese, traditional (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "euc-jp": "Japanese (EUC)",
    "cp949": "Korean",
}
_A_ROW, _A_COLUMN, _SEVERAL_ROWS = _SHAPES = ("A row", "A column", "Several rows")
_MOST_LONG_COLUMNS = 500
_ANOTHER_FILE = "Another file…"
_OTHERS: dict[Kind, tuple[str, ...]] = {
    "text": (
        "sentence-transformers/all-mpnet-base-v2",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    ),
    "image": ("facebook/dinov2-base",),
}
_TIP = "Choose one, or type a model's name on Hugging Face and press Enter. You are asked before a download."


class _Codes(QLineEdit):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter confirms the codes, and does not also press Open."""
        was_modified = self.isModified()
        super().keyPressEvent(event)
        event.setAccepted(event.isAccepted() or (was_modified and not self.isModified()))


class ReadingChoices(QWidget):
    changed = Signal(object)  # fields of ReadOptions
    class_chosen = Signal(str)

    def __init__(self, reading: Reading) -> None:
        super().__init__()
        self._reading = reading
        self.label, self.labels, self.part, self.samples = (QComboBox() for _ in range(4))
        self.separator, self.decimal, self.encoding = (QComboBox() for _ in range(3))
        self.task = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.long = [QComboBox(placeholderText="Choose a column") for _ in range(3)]
        self.header_row = QSpinBox(maximum=9999)
        self.header_row.setSpecialValueText("None")
        self.header_row.setKeyboardTracking(False)
        self.test_file = QPushButton(autoDefault=False)
        self.missing_codes = _Codes(placeholderText="Such as -999; 9999")
        self.groups = QCheckBox("Keep together")
        for names in (self.label, self.labels, self.part, self.encoding, *self.long):
            names.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            names.setMinimumContentsLength(18)
        self._titles: dict[QWidget, QLabel] = {}
        rows = QVBoxLayout(self)
        rows.setContentsMargins(0, 0, 0, 0)
        layout: list[tuple[str, QWidget, str]] = [
            ("&Sheet or variable", self.part, "The part of the file that holds the table."),
            (
                "&Each sample is",
                self.samples,
                "Genes and spectra often have samples as columns. Instruments may write a row a value.",
            ),
            ("&Header row", self.header_row, "The row that holds the column names, if one does."),
            ("Se&parator", self.separator, "What stands between the cells of a row."),
            ("&Decimal mark", self.decimal, "Whether 1,234 is a little more than one, or over a thousand."),
            ("E&ncoding", self.encoding, "Choose the text's language if its letters look wrong below."),
        ]
        meaning: list[tuple[str, QWidget, str]] = [
            ("Predi&ct", self.label, "The column that the metric learns to predict."),
            (
                "As",
                self.task,
                "Classes have no order. A number's unit is read from its cells, as in 12 kg.",
            ),
            (
                "&Labels from",
                self.labels,
                "A second file or sheet with the classes, by id or in the same order.",
            ),
            ("&Test rows", self.test_file, "A second file with the same columns, used only for testing."),
            (
                "&Missing codes",
                self.missing_codes,
                "Numbers that stand for a gap. For one column, write age=999. With none, no code is guessed.",
            ),
            ("&Related rows", self.groups, "Copies, replicates and subjects stay on one side of each split."),
        ]
        long: list[tuple[str, QWidget, str]] = [
            ("S&ample", self.long[0], "The column that says which sample was measured."),
            ("&Feature", self.long[1], "The column that says what was measured."),
            ("&Value", self.long[2], "The column that holds the measurement."),
        ]
        for fields in (meaning, layout, long):
            rows.addLayout(self._row_of(fields))

        self.label.activated.connect(lambda: self.class_chosen.emit(self.label.currentData()))
        self.labels.activated.connect(self._choose_labels)
        for box, field in (
            (self.task, "task"),
            (self.part, "part"),
            (self.separator, "separator"),
            (self.decimal, "decimal"),
            (self.encoding, "encoding"),
        ):
            box.activated.connect(
                lambda _, box=box, field=field: self.changed.emit({field: box.currentData()})
            )
        self.samples.activated.connect(self._choose_shape)
        for box in self.long:
            box.activated.connect(self._confirm_long)
        self.header_row.valueChanged.connect(lambda row: self.changed.emit({"header_row": row}))
        self.groups.clicked.connect(lambda is_on: self.changed.emit({"no_groups": not is_on}))
        self.test_file.clicked.connect(self._choose_test_file)
        self.missing_codes.editingFinished.connect(self._confirm_codes)

    def _row_of(self, fields: Sequence[tuple[str, QWidget, str]]) -> QHBoxLayout:
        row = QHBoxLayout()
        for title, field, tip in fields:
            self._titles[field] = label = QLabel(title)
            label.setBuddy(field)
            field.setToolTip(tip)
            field.setAccessibleName(title.replace("&", ""))
            column = QVBoxLayout()
            column.setSpacing(2)
            column.addWidget(label)
            column.addWidget(field)
            row.addLayout(column)
        row.addStretch(1)
        return row

    def show_reading(self, reading: Reading, *, offer_encoding: bool = False) -> None:
        self._reading, preview, options = reading, reading.preview, reading.options
        label = next(
            (n for n, role in zip(preview.names, preview.roles, strict=True) if role == Role.CLASS), None
        )
        _fill(self.label, ((name, name) for name in preview.names), label)
        dataset = reading.dataset
        number = f"A number, in {dataset.unit}" if dataset and dataset.unit else "A number"
        tasks = {CLASSIFICATION: "Classes", REGRESSION: number}
        _fill(self.task, tasks.items(), dataset.target.task if dataset else options.task)
        self._fill_labels()
        _fill(self.part, ((part, part) for part in preview.parts), preview.part)
        shape = _SEVERAL_ROWS if options.long else _A_COLUMN if preview.is_transposed else _A_ROW
        _fill(self.samples, zip(_SHAPES, _SHAPES, strict=True), shape)
        suspected = (
            reading.question and reading.question.remedy and reading.question.remedy.changes.get("long")
        )
        for box, name in zip(self.long, options.long or suspected or [None] * 3, strict=True):
            _fill(box, ((each, each) for each in preview.file_columns[:_MOST_LONG_COLUMNS]), name)
        separator = preview.separator or ","
        _fill(self.separator, ({separator: separator} | _SEPARATORS).items(), separator)
        _fill(self.decimal, _DECIMALS.items(), options.decimal)
        _fill(
            self.encoding, ({options.encoding: options.encoding or ""} | _ENCODINGS).items(), options.encoding
        )
        self.header_row.blockSignals(True)
        self.header_row.setValue(preview.header_row or 0)
        self.header_row.blockSignals(False)
        self.groups.setChecked(not options.no_groups)
        self.missing_codes.setText("; ".join(options.missing_codes))
        name = self.fontMetrics().elidedText(
            Path(options.test_source or "").name, Qt.TextElideMode.ElideMiddle, 140
        )
        addition = "Add a folder…" if self._is_folder else "Add a file…"
        self.test_file.setText(f"Remove {theme.menu_text(name)}" if options.test_source else addition)
        for field, applies in (
            *(
                (each, preview.has_columns)
                for each in (self.label, self.task, self.labels, self.test_file, self.groups)
            ),
            (self.missing_codes, preview.has_columns and not self._is_folder),
            (self.part, len(preview.parts) > 1),
            (self.samples, preview.is_transposed is not None),
            *((box, bool(options.long)) for box in self.long),
            (self.header_row, preview.header_row is not None),
            (self.separator, preview.separator is not None),
            (self.decimal, preview.header_row is not None),
            (
                self.encoding,
                offer_encoding or bool(preview.encoding or options.encoding) or not preview.has_columns,
            ),
        ):
            self._set_visible(field, applies)

    def _set_visible(self, field: QWidget, is_visible: bool) -> None:
        field.setVisible(is_visible)
        self._titles[field].setVisible(is_visible)

    def _choose_shape(self) -> None:
        shape = self.samples.currentData()
        for box in self.long:
            self._set_visible(box, shape == _SEVERAL_ROWS)
        if shape == _SEVERAL_ROWS:
            self._confirm_long()
        else:
            self.changed.emit({"transpose": shape == _A_COLUMN, "long": ()})

    def _confirm_long(self) -> None:
        """Widen the table as soon as three different columns are chosen."""
        names = tuple(box.currentData() for box in self.long)
        if None not in names and len(set(names)) == len(names):
            self.changed.emit({"transpose": None, "long": names})

    def _fill_labels(self) -> None:
        """List the places that labels can come from, each a file and a sheet."""
        preview, options = self._reading.preview, self._reading.options
        source = self._reading.source  # None would have a folder's own table found again
        no_file = "" if isinstance(source, str) and Path(source).is_dir() else None
        choices: dict[tuple[str | None, str | None], str] = {(no_file, None): "This table"}
        choices |= {(None, part): f"Sheet {part}" for part in preview.parts if part != preview.part}
        if path := options.labels_source:
            name = Path(path).name
            if preview.labels_parts[1:]:
                choices |= {(path, part): f"{name}: {part}" for part in preview.labels_parts}
            else:
                choices[path, None] = name
        self._label_choices = list(choices)
        current = path or no_file, preview.labels_part
        current = current if current in choices else (path or no_file, None)
        _fill(self.labels, enumerate([*choices.values(), _ANOTHER_FILE]), self._label_choices.index(current))

    def _choose_labels(self, index: int) -> None:
        if index < len(self._label_choices):
            source, part = self._label_choices[index]
            self.changed.emit({"labels_source": source, "labels_part": part})
        else:
            self.choose_labels_file()

    def choose_labels_file(self) -> None:
        if path := self._choose_file("Choose the file with the classes or numbers"):
            self.changed.emit({"labels_source": path, "labels_part": None})
        else:
            self._fill_labels()

    def _choose_test_file(self) -> None:
        if self._reading.options.test_source is not None:
            self.changed.emit({"test_source": None})
        elif path := (self._choose_folder if self._is_folder else self._choose_file)("Choose the test rows"):
            self.changed.emit({"test_source": path})

    @property
    def _is_folder(self) -> bool:
        return isinstance(self._reading.source, str) and Path(self._reading.source).is_dir()

    def _choose_folder(self, title: str) -> str:
        return QFileDialog.getExistingDirectory(self, title, str(Path(str(self._reading.source)).parent))

    def _choose_file(self, title: str) -> str:
        source = self._reading.source
        return QFileDialog.getOpenFileName(
            self, title, str(Path(source).parent) if isinstance(source, str) else ""
        )[0]

    def _confirm_codes(self) -> None:
        self.missing_codes.setModified(False)
        parts = [part.strip() for part in self.missing_codes.text().replace(", ", ";").split(";")]
        codes = tuple(code for part in parts for code in ([part] if "=" in part else part.split()))
        if codes != self._reading.options.missing_codes:
            self.changed.emit({"missing_codes": codes})


def _fill(box: QComboBox, choices: Iterable[tuple[Any, str]], current: object) -> None:
    box.clear()
    chosen = -1
    for index, (value, title) in enumerate(choices):
        box.addItem(title, value)
        chosen = index if value == current else chosen
    box.setCurrentIndex(chosen)


class _Name(QComboBox):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter confirms the name, and does not also press Open."""
        super().keyPressEvent(event)
        event.setAccepted(event.isAccepted() or event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter))


class EncoderChoices(QWidget):
    changed = Signal(object)  # fields of ReadOptions

    def __init__(self) -> None:
        super().__init__()
        self.names = {kind: _Name(editable=True) for kind in DEFAULTS}
        self._chosen, self._wishes = dict(DEFAULTS), dict[str, str]()
        self._lines: dict[Kind, list[QWidget]] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(1, 1)
        for line, (kind, name) in enumerate(self.names.items()):
            title, folder = (
                QLabel(f"Encoder for {NOUNS[kind]}s"),
                QPushButton("From a folder…", autoDefault=False),
            )
            title.setBuddy(name)
            name.addItems([DEFAULTS[kind], *_OTHERS[kind]])
            name.setCompleter(None)  # type: ignore[arg-type]
            name.setAccessibleName(title.text())
            name.setToolTip(theme.tooltip(_TIP))
            folder.setToolTip(theme.tooltip("Use a model that is on this machine. That needs no network."))
            name.textActivated.connect(lambda text, kind=kind: self._choose(kind, text.strip()))
            folder.clicked.connect(lambda _=False, kind=kind: self._choose_folder(kind))
            self._lines[kind] = [title, name, folder]
            for column, widget in enumerate(self._lines[kind]):
                grid.addWidget(widget, line, column)

    def show_reading(self, reading: Reading) -> None:
        wishes, roles = (
            dict(map(split_choice, reading.options.encoders)),
            set(map(str, reading.preview.roles)),
        )
        self._wishes = {kind: wishes.get(kind) or wishes.get("", "") for kind in DEFAULTS if kind in roles}
        for kind, name in self.names.items():
            self._chosen[kind] = self._wishes.get(kind) or DEFAULTS[kind]
            name.setEditText(self._chosen[kind])
            for widget in self._lines[kind]:
                widget.setVisible(kind in roles)
        self.setVisible(bool(self._wishes))

    def _choose(self, kind: Kind, name: str) -> None:
        if name != self._chosen[kind]:
            self._chosen[kind], self._wishes[kind] = name, name
            self.changed.emit({"encoders": tuple(f"{k}={n}" for k, n in self._wishes.items() if n)})

    def _choose_folder(self, kind: Kind) -> None:
        if path := QFileDialog.getExistingDirectory(self, "Choose the model's folder"):
            self._choose(kind, path)
