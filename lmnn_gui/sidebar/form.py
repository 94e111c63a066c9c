"""A titled group of settings, with the rarer ones folded away."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFormLayout, QHBoxLayout, QToolButton, QWidget

from lmnn_core.settings import FitSettings
from lmnn_gui import theme
from lmnn_gui.sidebar.controls import Control
from lmnn_gui.widgets.basic import column_of, heading


def small_button(text: str, tooltip: str) -> QToolButton:
    button = QToolButton(autoRaise=True)
    button.setText(text)
    button.setToolTip(theme.tooltip(tooltip))
    return button


class Fold(QToolButton):
    """Shows and hides a widget."""

    def __init__(self, text: str, tooltip: str, content: QWidget) -> None:
        super().__init__(autoRaise=True)
        self.setText(text)
        self.setToolTip(theme.tooltip(tooltip))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setIconSize(self.iconSize() * 0.55)
        self._content = content
        self.clicked.connect(lambda: self.set_open(not self.is_open))
        self.set_open(False)

    @property
    def is_open(self) -> bool:
        return not self._content.isHidden()

    def set_open(self, is_open: bool) -> None:
        self._content.setHidden(not is_open)
        self.setArrowType(Qt.ArrowType.DownArrow if is_open else Qt.ArrowType.RightArrow)


class Form(QWidget):
    edited = Signal(str, object)  # the arguments of `Controller.edit`

    def __init__(self, title: str) -> None:
        super().__init__()
        self.controls: dict[str, Control] = {}
        self._parts: dict[str, str] = {}
        self._usual, self._rare = QWidget(), QWidget()
        column = column_of(self._usual, self._rare, spacing=4)
        self.setLayout(column)
        header = QHBoxLayout()
        column.insertLayout(0, header)
        self._usual_rows, self._rare_rows = (
            QFormLayout(group, verticalSpacing=4, horizontalSpacing=6) for group in (self._usual, self._rare)
        )
        for rows in (self._usual_rows, self._rare_rows):
            rows.setContentsMargins(0, 0, 0, 0)
            rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.more = Fold("More", "Show or hide the settings that are seldom needed.", self._rare)
        self.more.setAccessibleName(f"More {title} settings")
        header.addWidget(heading(title), 1)
        header.addWidget(self.more)

    def add_row(self, name: str, control: Control, tooltip: str, *, rare: bool = False) -> None:
        label = theme.plain_label(name)
        label.setMinimumWidth(self.fontMetrics().horizontalAdvance("Neighbours k "))
        for widget in (label, *control.parts):
            widget.setToolTip(theme.tooltip(tooltip))
            widget.setAccessibleName(name)
        (self._rare_rows if rare else self._usual_rows).addRow(label, control)

    def set_row_visible(self, control: Control, is_visible: bool) -> None:
        self._usual_rows.setRowVisible(control, is_visible)

    def add_setting(
        self, path: str, name: str, control: Control, tooltip: str, *, rare: bool = False
    ) -> None:
        """`path` leads from `FitSettings` to the field, as in "solver.mu"."""
        part, _, field = path.rpartition(".")
        self.controls[field], self._parts[field] = control, part
        control.edited.connect(lambda value: self.edited.emit(part, {field: value}))
        self.add_row(name, control, tooltip, rare=rare)

    def display(self, settings: FitSettings) -> None:
        hidden_changes = 0
        for field, control in self.controls.items():
            value = self._value(settings, field)
            control.display(value)
            hidden_changes += control.parent() is self._rare and value != self._value(FitSettings(), field)
        self.more.setText(f"More ({hidden_changes} set)" if hidden_changes else "More")

    def _value(self, settings: FitSettings, field: str) -> object:
        part = self._parts[field]
        return getattr(getattr(settings, part) if part else settings, field)
