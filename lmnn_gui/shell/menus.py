"""Builds the menus and their shortcuts."""

from functools import partial
from typing import get_args

from PySide6.QtCore import QSettings, Signal
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

from lmnn_core.data.samples import SAMPLES
from lmnn_gui import theme
from lmnn_gui.dialogs.permutations import ask_for_permutations
from lmnn_gui.files.document import Document
from lmnn_gui.files.exports import ExportActions
from lmnn_gui.files.opener import Opener
from lmnn_gui.shell.edit_actions import EditActions
from lmnn_gui.shell.workspace import Workspace
from lmnn_gui.state import folders
from lmnn_gui.state.controller import Controller
from lmnn_gui.state.folders import RecentFiles
from lmnn_gui.widgets.buttons import add_action, clear_menu

_Key = QKeySequence.StandardKey
_FILL_TIP = "With the plot that last had the pointer or the focus. Choose this again to go back."
_APPEARANCES = {"system": "Follow the &system", "light": "&Light", "dark": "&Dark"}


class Menus(QMenuBar):
    fit_chosen = Signal()
    auto_chosen = Signal()
    compare_chosen = Signal()
    matrix_chosen = Signal()
    select_chosen = Signal()
    explain_chosen = Signal()
    about_chosen = Signal()
    quit_chosen = Signal()

    def __init__(
        self,
        controller: Controller,
        workspace: Workspace,
        opener: Opener,
        document: Document,
        exports: ExportActions,
        recent: RecentFiles,
        edits: EditActions,
    ) -> None:
        super().__init__()
        self._controller, self._opener, self._recent_files = controller, opener, recent
        self._edits, self._assessing = edits, workspace.scene.assessing
        self._need_data: list[QAction] = []
        self._fill_file(self.addMenu("&File"), document, exports)
        self._fill_edit(self.addMenu("&Edit"), workspace)
        self._fill_fit(self.addMenu("F&it"))
        self._fill_view(self.addMenu("&View"), workspace)
        self._fill_help(self.addMenu("&Help"))
        controller.changed.connect(self._refresh)
        recent.changed.connect(self._list_recent)
        self._refresh()
        self._list_recent()

    def _refresh(self) -> None:
        controller = self._controller
        has_data = controller.dataset is not None
        for action in self._need_data:
            action.setEnabled(has_data)
        self.fit.setText("&Stop the fit" if controller.is_fitting else "&Fit")
        self.auto.setEnabled(has_data and not controller.is_fitting)
        self.columns.setEnabled(self._opener.can_read_again)
        self.reload.setEnabled(bool(controller.dataset and controller.dataset.source))
        for action in (self.play, self.permute):
            action.setEnabled(controller.result is not None)
        self.live.setChecked(controller.follows_sliders)

    def _fill_file(self, menu: QMenu, document: Document, exports: ExportActions) -> None:
        opener = self._opener
        self.open = add_action(menu, "&Open…", opener.choose_file, "Open a table or saved work.", _Key.Open)
        tip = "Open a folder of spectra or pictures, such as one with a sub-folder for each class."
        add_action(menu, "Open a &folder…", opener.choose_folder, tip)
        self.recent = menu.addMenu("Open &recent")
        samples = menu.addMenu("Open sa&mple")
        for sample in SAMPLES:
            add_action(samples, sample.title, partial(opener.open, sample.source), sample.description)
        self.paste = add_action(
            menu, "&Paste cells", opener.paste, "Use cells copied from a spreadsheet as the data.", _Key.Paste
        )
        self.columns = add_action(
            menu, "Co&lumns…", opener.review, "Correct how the table was read.", "Ctrl+I"
        )
        tip = "Read the file again after it has changed. Roles, edits, settings and runs stay."
        self.reload = add_action(menu, "R&eload", opener.reload, tip, "Ctrl+R")
        self._edits.populate_file(menu)
        menu.addSeparator()
        self.save = add_action(
            menu, "&Save", document.save, "Keep the data and every run in one file.", _Key.Save
        )
        self.save_as = add_action(
            menu, "Save &as…", document.save_as, "Save under another name.", "Ctrl+Shift+S"
        )
        menu.addSeparator()
        exports.populate(menu)
        menu.addSeparator()
        self.close_data = add_action(
            menu, "&Close data", document.close, "Go back to the empty window.", "Ctrl+W"
        )
        self.quit = add_action(menu, "&Quit", self.quit_chosen.emit, "Close the window.", "Ctrl+Q")
        self.quit.setMenuRole(QAction.MenuRole.QuitRole)
        self._need_data += [self.save, self.save_as, self.close_data]

    def _list_recent(self) -> None:
        clear_menu(self.recent)
        paths = self._recent_files.paths()
        for path in paths:
            add_action(
                self.recent, theme.menu_text(path.name), partial(self._opener.open, str(path)), str(path)
            )
        self.recent.addSeparator()
        add_action(self.recent, "Clear this list", self._recent_files.clear, "Forget these files.")
        self.recent.setEnabled(bool(paths))

    def _fill_edit(self, menu: QMenu, workspace: Workspace) -> None:
        self._edits.populate_edit(menu)
        tip = "Select the rows that have a category, or a number in a range, in any column."
        self.select = add_action(menu, "Select by &value…", self.select_chosen.emit, tip, "Ctrl+L")
        clear = add_action(
            menu, "&Clear selection", workspace.scene.selection.clear, "Select no rows.", "Ctrl+Shift+A"
        )
        self._need_data += [self.select, clear]

    def _fill_fit(self, menu: QMenu) -> None:
        self.fit = add_action(
            menu, "&Fit", self.fit_chosen.emit, "Learn the metric, or end a running fit.", "F5"
        )
        self.auto = add_action(
            menu, "&Auto", self.auto_chosen.emit, "Choose the settings by trying them, then fit.", "Shift+F5"
        )
        self.fit.setAutoRepeat(False)
        self.compare = add_action(
            menu,
            "&Compare methods",
            self.compare_chosen.emit,
            "Test LMNN and its rivals on many splits.",
            "F6",
        )
        self.permute = add_action(
            menu,
            "&Permutation test…",
            lambda: ask_for_permutations(self.window(), self._assessing.permute),
            "How often the whole analysis does as well on shuffled labels. The verdict and the report tell.",
        )
        self.live = add_action(
            menu,
            "&Refit as sliders move",
            lambda: self._controller.set_follows_sliders(self.live.isChecked()),
            "Where the metric takes under a second, moving k, μ or ridge, or editing rows, refits at once.",
        )
        self.live.setCheckable(True)
        self.assess = add_action(
            menu,
            "Assess after each fi&t",
            lambda: self._assessing.set_automatic(self.assess.isChecked()),
            "For scores, doubtful labels and importance. What would take minutes waits for a click.",
        )
        self.assess.setCheckable(True)
        self.assess.setChecked(self._assessing.is_automatic)
        tip = "Explore an M or L that was learned elsewhere, from .npz, .mat or a table."
        self.matrix = add_action(menu, "&Matrix from a file…", self.matrix_chosen.emit, tip)
        menu.addSeparator()
        classroom = menu.addMenu("Classroom &experiment")
        tip = "Fit 150 rows of the balance scale with k = 3, and test with one neighbour against PCA."
        self.classroom = {
            solver: add_action(classroom, text, partial(self._opener.run_classroom, solver), tip)
            for solver, text in (("native", "With the &native solver"), ("cvxpy", "With &cvxpy"))
        }
        self._need_data += [self.fit, self.compare, self.matrix]

    def _fill_view(self, menu: QMenu, workspace: Workspace) -> None:
        scene = workspace.scene
        self.play = add_action(
            menu,
            "&Play the timeline",
            workspace.timeline.toggle_play,
            "Move from plain distance to the learned metric.",
            "F7",
        )
        self._need_data += [
            add_action(menu, "&Fill the window", workspace.spotlight.toggle, _FILL_TIP, "F11"),
            add_action(menu, "Reset &zoom", workspace.reset_zoom, "Bring every point into view.", "Ctrl+0"),
        ]
        menu.addSeparator()
        menu.addActions(workspace.timeline.view_menu.actions())
        menu.addSeparator()
        for index, title in enumerate(workspace.tabs.names):
            show = partial(workspace.open_tab, title)
            self._need_data.append(
                add_action(menu, title, show, f"Open the {title} tab.", f"Ctrl+{index + 1}")
            )
        fold = partial(scene.set_tab, "")
        self._need_data.append(
            add_action(menu, "F&old the tabs", fold, "Give the plots their room.", "Ctrl+9")
        )
        menu.addSeparator()
        appearance, group = menu.addMenu("&Appearance"), QActionGroup(self)
        self.appearances: dict[str, QAction] = {}
        for choice in get_args(theme.Appearance):
            action = add_action(
                appearance, _APPEARANCES[choice], partial(_set_appearance, choice), "The colours."
            )
            action.setCheckable(True)
            action.setChecked(choice == theme.current().appearance)
            self.appearances[choice] = group.addAction(action)

    def _fill_help(self, menu: QMenu) -> None:
        self.explain = add_action(
            menu, "&What is LMNN?", self.explain_chosen.emit, "The idea in one picture.", "F1"
        )
        self.about = add_action(
            menu, f"&About {folders.PRODUCT}", self.about_chosen.emit, "Version and credits."
        )
        self.about.setMenuRole(QAction.MenuRole.AboutRole)


def _set_appearance(choice: theme.Appearance) -> None:
    QSettings().setValue("appearance", choice)
    theme.apply(choice)


def apply_chosen_appearance() -> None:
    stored = QSettings().value("appearance")
    theme.apply(next((choice for choice in get_args(theme.Appearance) if choice == stored), "system"))
