"""Asks for a class: to give it to rows, or as the new name of one class or of several. Or for a number."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QListWidget, QVBoxLayout, QWidget

from lmnn_core.analysis.outcome_view import outcome_view
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits import edit
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import counted, quoted
from lmnn_gui import theme

_Button = QDialogButtonBox.StandardButton


class _ClassDialog(QDialog):
    chosen = Signal(edit.Edit)

    def __init__(self, title: str, dataset: Dataset, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(26 * self.fontMetrics().height())
        self._names = dataset.class_names
        self.name = QComboBox(editable=True)
        self.name.setAccessibleName("Class")
        self.name.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.name.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.name.setCompleter(None)  # type: ignore[arg-type]  # it would turn a new "A" into "AB"
        self.name.addItems(self._names)
        self.name.setCurrentIndex(-1)
        self.outcome = theme.plain_label(muted=True, wrap=True)
        self.outcome.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.buttons = QDialogButtonBox(_Button.Ok | _Button.Cancel)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.name.currentTextChanged.connect(self._refresh)

    def accept(self) -> None:
        if self.buttons.button(_Button.Ok).isEnabled():
            self.chosen.emit(self._plan()[0])
            super().accept()

    def _plan(self) -> tuple[edit.Edit, str]:
        """Return the edit, and what it will do."""
        raise NotImplementedError

    def _lay_out(self, *first: QWidget) -> None:
        column = QVBoxLayout(self)
        for part in (*first, self.name, self.outcome, self.buttons):
            column.addWidget(part)
        self._refresh()

    def _refresh(self) -> None:
        try:
            text, is_possible = self._plan()[1], True
        except InputError as error:
            text, is_possible = str(error), False
        self.outcome.setText(text)
        self.buttons.button(_Button.Ok).setEnabled(is_possible)


class LabelDialog(_ClassDialog):
    def __init__(self, dataset: Dataset, keys: Ints, parent: QWidget) -> None:
        super().__init__("Label rows", dataset, parent)
        self._keys = keys
        self._lay_out(
            theme.plain_label(f"Choose a class for {counted(len(keys), 'row')}, or type a new one:")
        )

    def _plan(self) -> tuple[edit.Edit, str]:
        planned = edit.relabel(self._keys, self.name.currentText())
        is_new = planned.assignments[0].to.casefold() not in map(str.casefold, self._names)
        note = "Your file is not changed."
        return planned, f"That is a new class. {note}" if is_new else note


class ValueDialog(_ClassDialog):
    def __init__(self, dataset: Dataset, keys: Ints, parent: QWidget) -> None:
        super().__init__("Set the value", dataset, parent)
        self._keys = keys
        self.name.setAccessibleName("Value")
        self.name.blockSignals(True)
        self.name.clear()
        self.name.blockSignals(False)
        title = outcome_view(dataset).title
        self._lay_out(theme.plain_label(f"The measured {title} of {counted(len(keys), 'row')}:"))

    def _plan(self) -> tuple[edit.Edit, str]:
        if not (typed := self.name.currentText().strip()):
            raise InputError("Type a number.")
        value = edit.number_name(typed)
        title = f"Set {counted(len(self._keys), 'row')} to {value}"
        return replace(edit.relabel(self._keys, value), title=title), "Your file is not changed."


class ClassesDialog(_ClassDialog):
    def __init__(self, dataset: Dataset, parent: QWidget) -> None:
        super().__init__("Rename or merge classes", dataset, parent)
        self.classes = QListWidget()
        self.classes.setAccessibleName("Classes")
        self.classes.setSelectionMode(QListWidget.SelectionMode.MultiSelection)
        sizes = np.bincount(dataset.labels, minlength=len(self._names)).tolist()
        self.classes.addItems(
            [f"{name}  ({counted(size, 'row')})" for name, size in zip(self._names, sizes, strict=True)]
        )
        self.classes.itemSelectionChanged.connect(self._refresh)
        self._lay_out(
            theme.plain_label("Click one class to rename it, or several to merge them:"),
            self.classes,
            theme.plain_label("The new name:"),
        )

    def _plan(self) -> tuple[edit.Edit, str]:
        chosen = [
            self._names[index] for index in sorted(each.row() for each in self.classes.selectedIndexes())
        ]
        if not chosen:
            raise InputError("No class is chosen.")
        renaming = edit.rename(chosen[0], self.name.currentText())
        name = renaming.renamings[0].new
        joined = [*chosen, name] if name in self._names and name not in chosen else chosen
        if joined == [name]:
            raise InputError("That is its name already.")
        if len(joined) == 1:
            return renaming, f"{renaming.title}."
        if len(joined) == len(self._names):
            raise InputError("That would leave one class, and a fit needs two.")
        merging = edit.merge(joined, name)
        return merging, f"{merging.title} into {quoted(name, 30)}."
