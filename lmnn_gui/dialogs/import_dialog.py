"""Shows how a table is read and what was assumed, and lets the user correct it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QPoint, Qt, Signal
from PySide6.QtGui import QActionGroup, QColor, QKeyEvent, QPalette
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from lmnn_core.data.dataset import ReadOptions, Role
from lmnn_core.data.loading import read_source
from lmnn_core.data.readers.refusals import WrongEncoding
from lmnn_core.data.reading import Preview, Reading
from lmnn_core.data.table import OTHER_COLUMNS
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Step
from lmnn_core.utils.notices import Notice, Remedy
from lmnn_core.utils.wording import quoted
from lmnn_gui import theme
from lmnn_gui.dialogs.import_options import EncoderChoices, ReadingChoices
from lmnn_gui.state.worker import Runner
from lmnn_gui.widgets.basic import StepBar
from lmnn_gui.widgets.table import ROOT, Index

_CHANNEL = "import"
# Another choice of one of these gives other columns. Of the layout, it also voids the choices after it.
_NAMING = ("transpose", "long", "labels_source", "labels_part")
_LAYOUT = ("encoding", "part", "separator", "header_row")
_ROLES = {
    Role.CLASS: ("Predicted", "What the metric learns to predict: classes, or a number."),
    Role.NUMERIC: ("Number", "A feature that is fitted as it is."),
    Role.CATEGORY: ("Category", "A feature with named values; each becomes a 0/1 feature."),
    Role.VECTOR: ("List", "A list of numbers in each cell, such as an embedding; each becomes a feature."),
    Role.TEXT: ("Text", "Sentences, which a pretrained encoder turns into features."),
    Role.IMAGE: ("Picture", "Paths of pictures, which a pretrained encoder turns into features."),
    Role.NOTE: ("Id or note", "Shown beside a row, and never fitted."),
    Role.GROUP: ("Group", "Rows that share a value stay together, in training or in testing."),
    Role.IGNORED: ("Ignored", "Left out altogether."),
}
_Data = Qt.ItemDataRole
_MEASURED_COLUMNS, _WIDEST = 200, 220
_CHOOSE = (
    "This reading has no clear class. Choose what to predict, take the labels from another file or sheet, "
    "or say whether each sample is a row or a column."
)
_KEEP_ROWS = Remedy("Each row is a sample", "reading", {"transpose": False})
_LABELS_OPTION = "(--labels)"  # ends a problem's advice to give a file of labels
_MAY_LACK_LABELS = ("maybe_transposed", "continuous_class")


class ImportDialog(QDialog):
    """Once it is accepted, `reading.dataset` is the data as the user chose to read it."""

    def __init__(self, reading: Reading, runner: Runner, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.reading, self._runner, self._options = reading, runner, reading.options
        self.setWindowTitle(f"Import {reading.name}")
        self.resize(940, 660)

        self.choices, self.encoders = ReadingChoices(reading), EncoderChoices()
        self.table, self.notices = PreviewTable(), NoticeList()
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
        self.notices.remedy_chosen.connect(lambda remedy: self._change(**remedy.changes))
        self.notices.labels_wanted.connect(self.choices.choose_labels_file)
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
        layout.addWidget(self.notices, 1)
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
        if role == Role.CLASS or "label" in changes:
            changes["task"] = None  # which was said of another column
        if role == Role.GROUP:
            changes["no_groups"] = False
        if role in (Role.CLASS, Role.GROUP):
            changes["label" if role == Role.CLASS else "group"] = names[0]
        else:
            changes["roles"] |= dict.fromkeys(names, role)
        self._change(**changes)

    def _change(self, **changes: Any) -> None:
        options = self._options
        if any(field in changes for field in (*_NAMING, *_LAYOUT)):
            options = replace(options, group_replicates=False, **OTHER_COLUMNS)
        for index, field in enumerate(_LAYOUT):
            if field in changes:
                voided: dict[str, Any] = dict.fromkeys(_LAYOUT[index + 1 :])
                options = replace(options, long=(), **voided)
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
        """Go back to the last reading, so that the controls never show a choice that is not in force."""
        self._show(self.reading)
        if not isinstance(error, Cancelled):
            self.choices.show_reading(self.reading, offer_encoding=isinstance(error, WrongEncoding))
            self.notices.show_reading(self.reading, f"That choice is undone. {error}")

    def _show_downloaded(self, reading: Reading) -> None:
        """Show the reading, and accept it unless it has a doubt that the user has not seen."""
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
        self.notices.show_reading(reading)
        self.progress.hide()
        self.open_button.setEnabled(reading.is_usable or bool(reading.download))
        self.open_button.setText("Download and open" if reading.download else "Open")
        self.summary.setText("" if reading.dataset is None or reading.question else reading.dataset.summary)


class _Model(QAbstractTableModel):
    preview = Preview((), (), (), (), (), None, None, None)

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.preview.row_numbers)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.preview.names)

    def data(self, index: Index, role: int = _Data.DisplayRole) -> object:
        given = self.preview.roles[index.column()]
        if role == _Data.DisplayRole:
            return self.preview.columns[index.column()][index.row()][:200]
        if role == _Data.TextAlignmentRole:
            side = Qt.AlignmentFlag.AlignRight if given == Role.NUMERIC else Qt.AlignmentFlag.AlignLeft
            return side | Qt.AlignmentFlag.AlignVCenter
        if role == _Data.BackgroundRole and given == Role.CLASS:
            return theme.faded(theme.colours().accent, 0.15)
        return self._colour(given) if role == _Data.ForegroundRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Data.DisplayRole) -> object:
        if orientation == Qt.Orientation.Vertical:
            return self.preview.row_numbers[section] if role == _Data.DisplayRole else None
        name, given = self.preview.names[section], self.preview.roles[section]
        title, meaning = _ROLES[given]
        if role == _Data.DisplayRole:
            return f"{name if len(name) <= 26 else name[:25] + '…'}\n{title} ▾"
        if role == _Data.ToolTipRole:
            return theme.tooltip(f"{name}\n{title}: {meaning}")
        return self._colour(given) if role == _Data.ForegroundRole else None

    @staticmethod
    def _colour(role: Role) -> QColor | None:
        if role in (Role.NUMERIC, Role.CATEGORY, Role.VECTOR, Role.TEXT, Role.IMAGE):
            return None
        return QColor(theme.colours().accent if role == Role.CLASS else theme.colours().muted)


class PreviewTable(QTableView):
    role_chosen = Signal(list, str)  # column names, Role

    def __init__(self) -> None:
        super().__init__()
        self._model = _Model(self)
        self.setModel(self._model)
        self.setAccessibleName("The first rows. Press Space to change the role of the selected columns.")
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        # Pressing a header must not replace a selection of several columns.
        header.sectionPressed.disconnect()
        header.sectionClicked.connect(self._offer_roles)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._offer_roles_at)
        self.menu = QMenu(self)
        self._one_role = QActionGroup(self)
        self.menu.setToolTipsVisible(True)

    def show_preview(self, preview: Preview) -> None:
        is_another = preview.names != self._model.preview.names
        self._model.beginResetModel()
        self._model.preview = preview
        self._model.endResetModel()
        room_for_roles = self.fontMetrics().horizontalAdvance("Id or note ▾") + 12
        for column in range(min(len(preview.names), _MEASURED_COLUMNS) if is_another else 0):
            cells = min(self.sizeHintForColumn(column) + 8, _WIDEST)
            title = self.horizontalHeader().sectionSizeHint(column)
            self.setColumnWidth(column, max(cells, title, room_for_roles))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._offer_roles(max(self.currentIndex().column(), 0))
        else:
            super().keyPressEvent(event)

    def _offer_roles_at(self, point: QPoint) -> None:
        if (column := self.columnAt(point.x())) >= 0:
            self._offer_roles(column)

    def _offer_roles(self, column: int) -> None:
        selected = sorted({index.column() for index in self.selectedIndexes()})
        self._fill_menu(selected if column in selected else [column])
        corner = QPoint(max(self.columnViewportPosition(column), 0), 0)
        self.menu.popup(self.viewport().mapToGlobal(corner))

    def _fill_menu(self, columns: Sequence[int]) -> None:
        preview = self._model.preview
        names = [preview.names[column] for column in columns]
        self.menu.clear()
        for role, (title, meaning) in _ROLES.items():
            action = self.menu.addAction(title)
            action.setToolTip(meaning)
            action.setCheckable(True)
            action.setActionGroup(self._one_role)
            action.setChecked(all(preview.roles[column] == role for column in columns))
            action.setEnabled(len(columns) == 1 or role not in (Role.CLASS, Role.GROUP))
            action.triggered.connect(lambda _=False, role=role: self.role_chosen.emit(names, role))


class NoticeList(QScrollArea):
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
        # Until the question is answered, all else is said of a reading that may be void.
        question = reading.question or _about_number(reading)
        texts = [refusal] if question else [refusal, reading.problem, reading.objection and _CHOOSE]
        faults = [Notice("problem", text) for text in texts if text]
        notices = reading.dataset.notices if reading.dataset else ()
        lines = [
            *(("Problem", shades.danger, fault) for fault in faults),
            *(("Download", shades.accent, Notice("download", text)) for text in [reading.download] if text),
            *(("Check", shades.warning, doubt) for doubt in reading.doubts),
            *(("Note", shades.muted, notice) for notice in notices if notice not in reading.doubts),
        ]
        if question:
            lines = [*lines[: len(faults)], ("Question", shades.accent, question)]
        has_features = len(reading.preview.names) > 1  # one column alone may be the labels themselves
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
            buttons = QVBoxLayout()
            grid.addLayout(buttons, row, 2)
            for remedy in filter(None, [notice.remedy, _KEEP_ROWS if notice is reading.question else None]):
                button = QPushButton(theme.menu_text(remedy.label), autoDefault=False)
                button.clicked.connect(lambda _=False, remedy=remedy: self.remedy_chosen.emit(remedy))
                buttons.addWidget(button)
            lacks_labels = notice.text == _CHOOSE or (has_features and _LABELS_OPTION in notice.text)
            if lacks_labels or (notice is question and notice.code in _MAY_LACK_LABELS):
                button = QPushButton("Labels from a file…", autoDefault=False)
                button.clicked.connect(self.labels_wanted)
                buttons.addWidget(button)
        self.setWidget(content)


def _about_number(reading: Reading) -> Notice | None:
    """Ask whether a guessed measurement is what to predict, since the classes may lie in another file."""
    if not (reading.objection and reading.dataset and reading.dataset.is_numeric):
        return None
    name = reading.dataset.label_name
    text = f"Is {quoted(name)} the number to predict? If not, choose another column under Predict."
    return Notice("continuous_class", text, Remedy("Predict this number", "reading", {"label": name}))
