"""Defines controls that hold one setting each. `edited` fires for the user's changes, never for `display`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QLocale, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QHBoxLayout,
    QPushButton,
    QSizePolicy,
    QSlider,
    QWidget,
)

from lmnn_core.utils import declarations
from lmnn_core.utils.declarations import Dial, Setting
from lmnn_gui import theme
from lmnn_gui.widgets.buttons import flat_button

Refusal = Callable[[Any], str]  # why a value can't be chosen now; empty if it can


class Control(QWidget):
    edited = Signal(object)

    def __init__(self, *parts: QWidget) -> None:
        super().__init__()
        self.parts = parts
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for part in parts:
            layout.addWidget(part)
            part.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            part.installEventFilter(self)
        self.setFocusProxy(parts[0])

    def display(self, value: Any) -> None:
        raise NotImplementedError

    def rule_out(self, refusal: Refusal) -> None:
        """Grey out what the other settings forbid."""
        raise NotImplementedError

    def commit(self) -> None:
        """Take what has been typed and not yet entered."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # Scrolling the side bar must not change whichever setting passes under the pointer.
        if event.type() == QEvent.Type.Wheel and isinstance(watched, QWidget) and not watched.hasFocus():
            event.ignore()
            return True
        return False


class Choice(Control):
    """Offers a list of choices, and reads `other` for a value that is none of them."""

    def __init__(self, options: Mapping[str, declarations.Choice], other: str = "") -> None:
        self.box = QComboBox(placeholderText=other)
        super().__init__(self.box)
        self._options, self._items = options, QStandardItemModel(self)
        for value, option in options.items():
            item = QStandardItem(option.title)
            item.setData(value, Qt.ItemDataRole.UserRole)
            item.setToolTip(theme.tooltip(option.note))
            self._items.appendRow(item)
        self.box.setModel(self._items)
        self.box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.box.currentIndexChanged.connect(lambda: self.edited.emit(self.box.currentData()))

    def display(self, value: str | None) -> None:
        with QSignalBlocker(self.box):
            self.box.setCurrentIndex(self.box.findData(value))

    def rule_out(self, refusal: Refusal) -> None:
        for index, (value, option) in enumerate(self._options.items()):
            reason, item = refusal(value), self._items.item(index)
            item.setEnabled(not reason)
            item.setToolTip(theme.tooltip(reason or option.note))


class Switch(Control):
    def __init__(self, text: str = "") -> None:
        self.box = QCheckBox(text)
        super().__init__(self.box)
        self.box.clicked.connect(lambda: self.edited.emit(self.box.isChecked()))

    def display(self, value: bool) -> None:
        self.box.setChecked(value)

    def rule_out(self, refusal: Refusal) -> None:
        self.setEnabled(not refusal(not self.box.isChecked()))


class _Spin(QDoubleSpinBox):
    """Writes a point, as the plots do, and takes a typed comma for one: "0.3" is never read as 3."""

    def textFromValue(self, value: float) -> str:
        return np.format_float_positional(value, trim="-")

    def validate(self, text: str, position: int) -> Any:
        return super().validate(text.replace(",", "."), position)


class Number(Control):
    def __init__(self, dial: Dial, beside: Sequence[QWidget] = ()) -> None:
        self.box = _Spin(decimals=dial.decimals, minimum=dial.low, maximum=dial.high, singleStep=dial.step)
        super().__init__(*beside, self.box)
        self._dial, self._scale = dial, 100 if dial.percent else 1
        self._convert: Callable[[float], float] = float if dial.decimals or dial.percent else round
        self.box.setLocale(QLocale.c())
        self.box.setSuffix("%" if dial.percent else dial.suffix)
        self.box.setSpecialValueText(dial.unset)
        self.box.setKeyboardTracking(False)
        self.box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.box.valueChanged.connect(lambda: self.edited.emit(self.value()))

    def value(self) -> Any:
        if self._dial.unset and self.box.value() == self.box.minimum():
            return None
        return self._convert(round(self.box.value() / self._scale, 12))

    def display(self, value: float | None) -> None:
        # Setting the same value again would wipe what the user is typing.
        if value != self.value():
            with QSignalBlocker(self.box):
                self.box.setValue(self.box.minimum() if value is None else value * self._scale)

    def rule_out(self, refusal: Refusal) -> None:
        least = self._convert((self._dial.low + self._dial.step) / self._scale)
        self.setEnabled(self.value() is not None or not refusal(least))

    def commit(self) -> None:
        self.box.interpretText()


class Slider(Number):
    """Slides over the usual values; any other can be typed beside it."""

    def __init__(self, dial: Dial) -> None:
        stops = dial.stops
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(len(stops) - 1)
        self.slider.setPageStep(2)
        super().__init__(dial, [self.slider])
        self.box.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.box.setFixedWidth(self.fontMetrics().horizontalAdvance("0.001") + 28)
        self.slider.valueChanged.connect(lambda stop: self.box.setValue(stops[stop]))

    def display(self, value: float | None) -> None:
        super().display(value)
        distances = [abs(stop - self.value()) for stop in self._dial.stops]
        with QSignalBlocker(self.slider):
            self.slider.setValue(distances.index(min(distances)))


class Text(Control):
    """Offers the usual values, and takes any other that is typed. An empty one is the first."""

    def __init__(self, usual: Sequence[str], unset: str = "") -> None:
        self.box = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        super().__init__(self.box)
        self._unset, self._shown = unset, ""
        self.box.addItems(list(usual))
        self.box.setCompleter(None)  # type: ignore[arg-type]
        self.box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.box.activated.connect(self.commit)
        if line := self.box.lineEdit():
            line.editingFinished.connect(self.commit)

    def display(self, value: str | None) -> None:
        if (text := value or self._unset) != self._shown:
            self._shown = text
            self.box.setCurrentText(text)

    def rule_out(self, refusal: Refusal) -> None:
        """Whatever is typed is checked when it is entered."""

    def commit(self) -> None:
        if (text := self.box.currentText().strip() or self.box.itemText(0)) != self._shown:
            self.box.setCurrentText(self._shown)  # which stays if the text is refused
            self.edited.emit(None if text == self._unset else text)


class FileChoice(Control):
    """Shows a chosen file. Its owner answers `choose`, and clearing is an edit to None."""

    def __init__(self) -> None:
        self.choose, self.clear = QPushButton(), flat_button("✕", "", lambda: self.edited.emit(None))
        super().__init__(self.choose, self.clear)
        self.choose.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def display(self, value: str | None) -> None:
        room = 6 * self.fontMetrics().height()
        name = self.fontMetrics().elidedText(Path(value or "").name, Qt.TextElideMode.ElideMiddle, room)
        self.choose.setText(theme.menu_text(name) or "From a file…")
        self.clear.setVisible(value is not None)


def control_for(declared: Setting) -> Control:
    if options := declared.allowed.choices:
        # Auto has a button of its own.
        return Choice({value: option for value, option in options.items() if value != "auto"})
    if dial := declared.dial:
        return Slider(dial) if dial.stops else Number(dial)
    if declared.usual:
        return Text(declared.usual, declared.unset)
    assert declared.allowed.type is bool, f"“{declared.title}” needs a dial to be in the form"
    return Switch()
