"""The first rows of a table, under headers that show and change each column's role."""

from collections.abc import Sequence

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QPoint, Qt, Signal
from PySide6.QtGui import QActionGroup, QColor, QKeyEvent
from PySide6.QtWidgets import QMenu, QTableView

from lmnn_core.data.dataset import Role
from lmnn_core.data.reading import Preview
from lmnn_gui import theme

_ROLES = {
    Role.CLASS: ("Class", "What the metric learns to tell apart."),
    Role.NUMERIC: ("Number", "A feature that is fitted as it is."),
    Role.CATEGORY: ("Category", "A feature with named values; each becomes a 0/1 feature."),
    Role.VECTOR: ("List", "A list of numbers in each cell, such as an embedding; each becomes a feature."),
    Role.TEXT: ("Text", "Sentences, which a pretrained encoder turns into features."),
    Role.IMAGE: ("Picture", "Paths of pictures, which a pretrained encoder turns into features."),
    Role.NOTE: ("Id or note", "Shown beside a row, and never fitted."),
    Role.GROUP: ("Group", "Rows that share a value stay together, in training or in testing."),
    Role.IGNORED: ("Ignored", "Left out altogether."),
}
_Index = QModelIndex | QPersistentModelIndex
_Data = Qt.ItemDataRole
_TOP = QModelIndex()
_MEASURED_COLUMNS, _WIDEST = 200, 220


class _Model(QAbstractTableModel):
    preview = Preview((), (), (), (), (), None, None, None)

    def rowCount(self, parent: _Index = _TOP) -> int:
        return len(self.preview.row_numbers)

    def columnCount(self, parent: _Index = _TOP) -> int:
        return len(self.preview.names)

    def data(self, index: _Index, role: int = _Data.DisplayRole) -> object:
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
