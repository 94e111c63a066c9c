"""The menus and their shortcuts."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, get_args

from PySide6.QtCore import QObject, QSettings
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from lmnn_core.data.samples import SAMPLES
from lmnn_gui import theme
from lmnn_gui.dialogs.about import show_about
from lmnn_gui.files import folders

if TYPE_CHECKING:
    from lmnn_gui.shell.main_window import MainWindow

_Key = QKeySequence.StandardKey
_APPEARANCES = {"system": "Follow the &system", "light": "&Light", "dark": "&Dark"}


def _add(
    menu: QMenu, text: str, act: Callable[[], object], tip: str, keys: _Key | str | None = None
) -> QAction:
    action = menu.addAction(text)
    action.setToolTip(theme.tooltip(tip))
    if keys is not None:
        action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: act())
    menu.setToolTipsVisible(True)
    return action


class Menus(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._need_data: list[QAction] = []
        bar = window.menuBar()
        self._fill_file(bar.addMenu("&File"))
        self._fill_fit(bar.addMenu("F&it"))
        self._fill_view(bar.addMenu("&View"))
        self._fill_help(bar.addMenu("&Help"))
        window.recent.changed.connect(self._list_recent)
        self._list_recent()

    def refresh(self) -> None:
        controller = self._window.controller
        has_data = controller.dataset is not None
        for action in self._need_data:
            action.setEnabled(has_data)
        self.fit.setText("&Stop the fit" if controller.is_fitting else "&Fit")
        self.auto.setEnabled(has_data and not controller.is_fitting)
        self.columns.setEnabled(self._window.opener.can_read_again)
        self.play.setEnabled(controller.result is not None)

    def _fill_file(self, menu: QMenu) -> None:
        window, opener, document = self._window, self._window.opener, self._window.document
        self.open = _add(menu, "&Open…", opener.choose_file, "Open a table or saved work.", _Key.Open)
        self.recent = menu.addMenu("Open &recent")
        samples = menu.addMenu("Open sa&mple")
        for sample in SAMPLES:
            _add(samples, sample.title, partial(opener.open, sample.source), sample.description)
        self.paste = _add(
            menu, "&Paste cells", opener.paste, "Use cells copied from a spreadsheet as the data.", _Key.Paste
        )
        self.columns = _add(menu, "Co&lumns…", opener.review, "Correct how the table was read.", "Ctrl+I")
        menu.addSeparator()
        self.save = _add(menu, "&Save", document.save, "Keep the data and every run in one file.", _Key.Save)
        self.save_as = _add(menu, "Save &as…", document.save_as, "Save under another name.", "Ctrl+Shift+S")
        menu.addSeparator()
        window.exports.populate(menu)
        menu.addSeparator()
        self.close = _add(menu, "&Close data", window.close_data, "Go back to the empty window.", "Ctrl+W")
        self.quit = _add(menu, "&Quit", window.close, "Close the window.", "Ctrl+Q")
        self.quit.setMenuRole(QAction.MenuRole.QuitRole)
        self._need_data += [self.save, self.save_as, self.close]

    def _list_recent(self) -> None:
        window = self._window
        for action in self.recent.actions():  # one of them may be the sender
            self.recent.removeAction(action)
            action.deleteLater()
        paths = window.recent.paths()
        for path in paths:
            _add(self.recent, theme.menu_text(path.name), partial(window.opener.open, str(path)), str(path))
        self.recent.addSeparator()
        _add(self.recent, "Clear this list", window.recent.clear, "Forget these files.")
        self.recent.setEnabled(bool(paths))

    def _fill_fit(self, menu: QMenu) -> None:
        window = self._window
        self.fit = _add(menu, "&Fit", window.fit_or_stop, "Learn the metric, or end a running fit.", "F5")
        self.auto = _add(
            menu, "&Auto", window.auto, "Choose the settings by trying them, then fit.", "Shift+F5"
        )
        self.fit.setAutoRepeat(False)
        self.compare = _add(
            menu, "&Compare methods", window.compare_methods, "Test LMNN and its rivals on many splits.", "F6"
        )
        self.live = _add(
            menu,
            "&Refit as sliders move",
            self._set_live,
            "Where a fit takes under a second, moving k, μ or ridge refits at once.",
        )
        self.live.setCheckable(True)
        self.live.setChecked(bool(QSettings().value("live", True, bool)))
        window.controller.follows_sliders = self.live.isChecked()
        menu.addSeparator()
        classroom = menu.addMenu("Classroom &experiment")
        tip = "Fit 150 rows of the balance scale with k = 3, and test with one neighbour against PCA."
        self.classroom = {
            solver: _add(classroom, text, partial(window.opener.run_classroom, solver), tip)
            for solver, text in (("native", "With the &native solver"), ("cvxpy", "With &cvxpy"))
        }
        self._need_data += [self.fit, self.compare]

    def _set_live(self) -> None:
        self._window.controller.follows_sliders = self.live.isChecked()
        QSettings().setValue("live", self.live.isChecked())

    def _fill_view(self, menu: QMenu) -> None:
        workspace = self._window.workspace
        self.play = _add(
            menu, "&Play the timeline", workspace.toggle_play, "Move from Euclidean to learned.", "F7"
        )
        self._need_data += [
            _add(menu, "Reset &zoom", workspace.reset_zoom, "Bring every point into view.", "Ctrl+0"),
            _add(menu, "&Clear selection", workspace.selection.clear, "Select no rows.", "Ctrl+Shift+A"),
        ]
        menu.addSeparator()
        for index in range(workspace.tabs.count()):
            title = workspace.tabs.tabText(index)
            show = partial(workspace.tabs.setCurrentIndex, index)
            self._need_data.append(_add(menu, title, show, f"Show the {title} panel.", f"Ctrl+{index + 1}"))
        menu.addSeparator()
        appearance, group = menu.addMenu("&Appearance"), QActionGroup(self)
        self.appearances: dict[str, QAction] = {}
        for choice in get_args(theme.Appearance):
            action = _add(appearance, _APPEARANCES[choice], partial(_set_appearance, choice), "The colours.")
            action.setCheckable(True)
            action.setChecked(choice == theme.current().appearance)
            self.appearances[choice] = group.addAction(action)

    def _fill_help(self, menu: QMenu) -> None:
        window = self._window
        self.explain = _add(menu, "&What is LMNN?", window.explain, "The idea in one picture.", "F1")
        self.about = _add(
            menu, f"&About {folders.PRODUCT}", partial(show_about, window), "Version and credits."
        )
        self.about.setMenuRole(QAction.MenuRole.AboutRole)


def _set_appearance(choice: theme.Appearance) -> None:
    QSettings().setValue("appearance", choice)
    theme.apply(choice)


def apply_chosen_appearance() -> None:
    stored = QSettings().value("appearance")
    theme.apply(next((choice for choice in get_args(theme.Appearance) if choice == stored), "system"))
