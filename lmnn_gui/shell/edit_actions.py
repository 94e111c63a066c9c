"""Offers every way to edit rows and to bring in new ones: the same actions in menus, plots and tables."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from lmnn_core.data.dataset import Pasted
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.notices import Notice, Remedy
from lmnn_gui import theme
from lmnn_gui.dialogs.class_edits import ClassesDialog, LabelDialog, ValueDialog
from lmnn_gui.dialogs.file_choice import choose_folder, choose_new_rows
from lmnn_gui.files.drops import as_source, local_paths
from lmnn_gui.panels.doubts import DoubtsPanel
from lmnn_gui.panels.edits import EditsPanel
from lmnn_gui.plots.scatter import Scatter
from lmnn_gui.shell.workspace import Workspace
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.editing import (
    Editing,
    accept_suggestions,
    edited_keys,
    leave_out_selected,
    restore_selected,
    selected_keys,
    suggestions,
)
from lmnn_gui.widgets.basic import Banner
from lmnn_gui.widgets.buttons import add_action
from lmnn_gui.widgets.row_table import RowTable

_Key = QKeySequence.StandardKey


class EditActions(QObject):
    def __init__(self, window: QWidget, workspace: Workspace, editing: Editing, banner: Banner) -> None:
        super().__init__(window)
        self._window, self._editing, self._banner = window, editing, banner
        self._scene = scene = workspace.scene
        self.row_menu = menu = QMenu(window)
        tip = "Say what the selected rows really are. Your file is not changed."
        self.label = add_action(menu, "&Label as…", self._label, tip, "Ctrl+K")
        tip = "Give each selected row the class that its neighbours suggest."
        accept = partial(accept_suggestions, scene)
        self.accept = add_action(menu, "&Accept the suggested class", accept, tip, "Ctrl+Return")
        tip = "Take the selected rows out of every later fit. Rows ▸ Edits brings them back."
        self.leave_out = add_action(menu, "Leave &out", partial(leave_out_selected, scene), tip, "Ctrl+Del")
        tip = "Give the selected rows what the file has for them."
        self.restore = add_action(menu, "Re&store", partial(restore_selected, scene), tip)
        for plot in workspace.findChildren(Scatter):
            plot.menu_wanted.connect(menu.popup)
        for table in workspace.findChildren(RowTable):
            if not isinstance(table.parent(), EditsPanel):  # whose left-out rows can't be selected
                table.addActions(menu.actions())
        workspace.gallery.tiles.addActions(menu.actions())
        for doubts in workspace.findChildren(DoubtsPanel):
            doubts.set_value.clicked.connect(self._label)
        self._new_rows = panel = workspace.new_rows
        panel.add.clicked.connect(self._choose_rows)
        panel.add_folder.clicked.connect(
            lambda: choose_folder(window, lambda path: editing.add_rows(str(path)))
        )
        panel.paste.clicked.connect(self._paste_rows)
        panel.remove.clicked.connect(editing.remove_added_rows)
        scene.edit_wanted.connect(editing.apply)
        editing.rows_added.connect(self._tell_of_rows)
        editing.rows_refused.connect(lambda source, error: self._offer(source, str(error), error.remedies))

    def populate_file(self, menu: QMenu) -> None:
        tip = "Bring in rows to be predicted, beside the known ones."
        self.add_rows = add_action(menu, "Add &new rows…", self._choose_rows, tip)
        self.paste_rows = add_action(menu, "Paste new ro&ws", self._paste_rows, tip, "Ctrl+Shift+V")

    def populate_edit(self, menu: QMenu) -> None:
        """Fill the Edit menu. `populate_file` must come first."""
        self.undo = add_action(menu, "&Undo", self._editing.undo, "Take back the last edit.", _Key.Undo)
        self.redo = add_action(menu, "&Redo", self._editing.redo, "Make that edit again.", _Key.Redo)
        menu.addSeparator()
        menu.addActions(self.row_menu.actions())
        self.classes = add_action(
            menu, "Rename or &merge classes…", self._rename, "Your file is not changed."
        )
        menu.addSeparator()
        self._editing.changed.connect(self._name_steps)
        self._scene.changed.connect(self._follow)
        self._name_steps()
        self._follow(Part.DATA)

    def _name_steps(self) -> None:
        for action, word, edits in (
            (self.undo, "&Undo", self._editing.done[-1:]),
            (self.redo, "&Redo", self._editing.undone[:1]),
        ):
            action.setText(": ".join([word, *(theme.menu_text(each.title) for each in edits)]))
            action.setEnabled(bool(edits))

    def _follow(self, parts: Part) -> None:
        if not parts & (Part.DATA | Part.SELECTION | Part.NEW_SELECTION | Part.DOUBTS | Part.NEW_PREDICTIONS):
            return
        scene = self._scene
        for action in (self.classes, self.add_rows, self.paste_rows):
            action.setEnabled(scene.data is not None)
        for action in (self.label, self.leave_out):
            action.setEnabled(len(scene.selection.rows) + len(scene.selection.new_rows) > 0)
        self.label.setText("Set the va&lue…" if scene.is_numeric else "&Label as…")
        for action in (self.accept, self.classes):
            action.setVisible(not scene.is_numeric)
        self.accept.setEnabled(len(suggestions(scene)[0]) > 0)
        self.restore.setEnabled(len(edited_keys(scene)) > 0)

    def _label(self) -> None:
        if (data := self._scene.data) and len(keys := selected_keys(self._scene)):
            dialog = ValueDialog if self._scene.is_numeric else LabelDialog
            self._ask(dialog(data.dataset, keys, self._window))

    def _rename(self) -> None:
        if data := self._scene.data:
            self._ask(ClassesDialog(data.dataset, self._window))

    def _ask(self, dialog: LabelDialog | ValueDialog | ClassesDialog) -> None:
        dialog.chosen.connect(self._editing.apply)
        self._scene.cleared.connect(dialog.reject, Qt.ConnectionType.QueuedConnection)
        dialog.open()

    def _choose_rows(self) -> None:
        if data := self._scene.data:
            choose_new_rows(self._window, data.dataset, lambda path: self._editing.add_rows(str(path)))

    def _paste_rows(self) -> None:
        content = QGuiApplication.clipboard().mimeData()
        if paths := local_paths(content):
            try:
                self._editing.add_rows(*as_source(paths))
            except InputError as error:
                self._offer(paths[0], str(error), ())
        else:
            self._editing.add_rows(Pasted(content.text() if content else ""))

    def _tell_of_rows(self, source: str | Pasted, notices: tuple[Notice, ...]) -> None:
        self._scene.set_tab(self._new_rows.accessibleName())
        if notices:
            remedies = [
                notice.remedy for notice in notices if notice.remedy and notice.remedy.part == "reading"
            ]
            self._offer(source, " ".join(["In the new rows:", *(each.text for each in notices)]), remedies)

    def _offer(self, source: str | Pasted, text: str, remedies: Sequence[Remedy]) -> None:
        choices = {theme.menu_text(each.label): partial(self._read_again, source, each) for each in remedies}
        self._banner.display(text, {**choices, "Dismiss": self._banner.hide})

    def _read_again(self, source: str | Pasted, remedy: Remedy) -> None:
        options = replace(self._editing.last_options, **remedy.changes)
        self._editing.add_rows(source, options, in_place_of_last=True)
