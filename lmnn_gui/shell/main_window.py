"""Builds the window's parts and connects them."""

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QWidget

from lmnn_core.utils.notices import Remedy
from lmnn_gui.dialogs.file_choice import choose_input
from lmnn_gui.dialogs.help import ExplanationDialog, show_about
from lmnn_gui.dialogs.select_by_value import SelectDialog
from lmnn_gui.files.document import LOAD, Document
from lmnn_gui.files.drops import local_paths
from lmnn_gui.files.exports import ExportActions
from lmnn_gui.files.opener import Opener
from lmnn_gui.files.recovery import Recovery
from lmnn_gui.panels.headline import NextStep
from lmnn_gui.shell.edit_actions import EditActions
from lmnn_gui.shell.menus import Menus, apply_chosen_appearance
from lmnn_gui.shell.status_bar import StatusBar, describe_state
from lmnn_gui.shell.welcome import Welcome
from lmnn_gui.shell.workspace import Workspace
from lmnn_gui.sidebar.side_bar import SideBar
from lmnn_gui.state import folders
from lmnn_gui.state.assessing import ASSESS
from lmnn_gui.state.controller import FIT, Controller
from lmnn_gui.state.editing import Editing
from lmnn_gui.state.folders import RecentFiles
from lmnn_gui.state.runs import describe_own_work
from lmnn_gui.state.scene import Scene
from lmnn_gui.state.worker import Runner
from lmnn_gui.widgets.basic import Banner, column_of

_MATRIX_SUFFIXES = (".npz", ".npy", ".mat", ".csv", ".xlsx")


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        apply_chosen_appearance()
        self.runner = Runner(self)
        self.controller = Controller(self.runner, self)
        self.recent = RecentFiles(self)
        self.welcome, self.side_bar = Welcome(), SideBar(self.controller)
        self.scene = Scene(self.runner, self.controller.comparing, self)
        self.workspace = Workspace(self.scene)
        self.problem, self.offer = Banner("danger", "Problem"), Banner("accent", "Recovered work")
        self.status = StatusBar(self.runner)
        self.document = Document(self, self.runner, self.controller, self.scene, self.recent)
        self.recovery = Recovery(self.runner, self.document, self.offer)
        self.opener = Opener(self, self.runner, self.controller, self.document, self.recent)
        self.exports = ExportActions(self, self.runner, self.controller, self.scene, self.workspace)
        self.editing, self.remark = Editing(self.runner, self.controller), Banner("warning", "Remark")
        self.aside = Banner("warning", "Edits set aside")
        self.edits = EditActions(self, self.workspace, self.editing, self.remark)
        self.menus = Menus(
            self.controller, self.workspace, self.opener, self.document, self.exports, self.recent, self.edits
        )
        self._explanation: ExplanationDialog | None = None
        self._may_close = self._closes_after_exports = False
        self._lay_out()
        self._connect_results()
        self._connect_intents()
        self._restore_layout()
        self._list_recent()
        self._refresh()

    @property
    def is_settled(self) -> bool:
        """Tell whether nothing is being computed, and what was computed is drawn."""
        is_busy = self.runner.is_busy() or self.scene.assessing.is_due
        return self.controller.is_settled and self.workspace.is_settled and not is_busy

    def fit_or_stop(self) -> None:
        if self.controller.is_fitting:
            self.status.stop(FIT)
        else:
            self.side_bar.commit()
            self.controller.fit()

    def auto(self) -> None:
        self.side_bar.commit()
        self.controller.auto()

    def compare_methods(self) -> None:
        self.side_bar.commit()
        self.scene.set_tab("Methods")
        self.controller.comparing.start()

    def choose_matrix(self) -> None:
        choose = self.controller.choose_matrix
        choose_input(self, "Matrix M or L", "Matrices", _MATRIX_SUFFIXES, lambda path: choose(str(path)))

    def explain(self) -> None:
        self._explanation = self._explanation or ExplanationDialog(self.runner, self)
        self._explanation.show()
        self._explanation.raise_()

    def close_without_asking(self) -> None:
        self._may_close = True
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close and self._is_exporting:
            event.ignore()
            self._closes_after_exports = True
            self.status.say("Closing once the export is written")
            return
        if not self._may_close and self.document.needs_asking:
            event.ignore()
            self.document.ask_before_dropping(self.close_without_asking)
            return
        self._save_layout()
        # Out of sight first: a thread that is compiling can take seconds to end.
        for window in (self._explanation, self):
            if window:
                window.hide()
        self.runner.close()
        self.recovery.close()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # No shortcut, so that a widget with its own use for Esc gets it first.
        if event.key() == Qt.Key.Key_Escape and self.workspace.spotlight.figure:
            self.workspace.spotlight.end()
        elif event.key() == Qt.Key.Key_Escape:
            self.status.stop()
        else:
            super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.source() is None and (event.mimeData().hasUrls() or event.mimeData().hasText()):
            event.setDropAction(Qt.DropAction.CopyAction)  # a move would empty the spreadsheet's cells
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        content, page = event.mimeData(), self.workspace.new_rows
        is_on_page = page.isVisible() and page.rect().contains(page.mapFrom(self, event.position().toPoint()))
        if is_on_page and (paths := local_paths(content)):
            self.opener.take_new_rows(paths)
        elif not self.workspace.gallery.take(content):
            self.opener.take(content)

    @property
    def _is_exporting(self) -> bool:
        return any(channel.startswith("export:") for channel in self.runner.channels())

    def _after_export(self) -> None:
        if self._closes_after_exports and not self._is_exporting:
            self.close()
            self._closes_after_exports = False

    def _on_export_failed(self, text: str) -> None:
        self._closes_after_exports = False
        self._show_problem(text)

    def _lay_out(self) -> None:
        self._splitter = QSplitter(childrenCollapsible=False)
        self._splitter.addWidget(self.side_bar)
        self._splitter.addWidget(self.workspace)
        self._splitter.setStretchFactor(1, 1)
        self._splitter.setSizes([1, 10_000])
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self._splitter)
        centre = QWidget()
        column = column_of(self.offer, self.problem, self.aside, self.remark, spacing=0)
        centre.setLayout(column)
        column.addWidget(self._pages, 1)
        self.setCentralWidget(centre)
        self.setMenuBar(self.menus)
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)

    def _connect_results(self) -> None:
        controller, scene = self.controller, self.scene
        controller.dataset_changed.connect(scene.clear)
        controller.dataset_changed.connect(self.status.show_hint)
        controller.dataset_changed.connect(self.remark.hide)
        controller.run_replaced.connect(scene.replace_run)
        scene.assessing.done.connect(controller.replace_run)
        scene.assessing.permuted.connect(controller.add_permutation_test)
        scene.assessing.permuted.connect(
            lambda run, test: self.status.say(test.suited_to(run.settings).sentence)
        )
        scene.assessing.permuting_failed.connect(controller.report)
        scene.threshold_wanted.connect(controller.set_threshold)
        self.editing.told.connect(self.status.say)
        self.opener.reloaded.connect(lambda: self.status.say("The file was read again."))
        controller.data_shown.connect(scene.show_data)
        controller.progressed.connect(scene.show_progress)
        controller.previewed.connect(scene.show_preview)
        controller.cut_short.connect(scene.assessing.hold_back)
        controller.result_shown.connect(scene.show_result)
        controller.tuned.connect(
            lambda: self.status.say("Auto has chosen. Compare ▸ Auto has its parts and trials.")
        )
        controller.problem_changed.connect(self._show_problem)
        controller.stopped_early.connect(
            lambda: self.status.say("Stopped before there was a metric to keep.")
        )
        controller.changed.connect(self._refresh)
        self.document.changed.connect(self._show_title)
        self.document.saved.connect(lambda path: self.status.say(f"Saved {path}"))
        self.recovery.failed.connect(self.status.say)
        self.exports.message.connect(self.status.say)
        self.runner.busy_changed.connect(self._after_export, Qt.ConnectionType.QueuedConnection)
        self.exports.written.connect(self.status.offer_file)
        self.exports.problem.connect(self._on_export_failed)
        self.recent.changed.connect(self._list_recent)

    def _connect_intents(self) -> None:
        self.opener.rows_dropped.connect(self.editing.add_rows)
        side_bar, welcome, menus = self.side_bar, self.welcome, self.menus
        welcome.open_button.clicked.connect(self.opener.choose_file)
        welcome.folder_button.clicked.connect(self.opener.choose_folder)
        welcome.explain_button.clicked.connect(self.explain)
        welcome.classroom_button.clicked.connect(lambda: self.opener.run_classroom("native"))
        welcome.source_chosen.connect(self.opener.open)
        side_bar.summary.columns.clicked.connect(self.opener.review)
        side_bar.notices.remedy_chosen.connect(self._apply_remedy)
        self.scene.remedy_wanted.connect(self._refit_with)
        self.workspace.headline.step_chosen.connect(self._take_step)
        new_rows = self.workspace.new_rows
        new_rows.save.clicked.connect(
            lambda: self.exports.export_new_rows(
                new_rows.coordinates.isChecked(), new_rows.reasons.isChecked()
            )
        )
        side_bar.form.matrix.choose.clicked.connect(self.choose_matrix)
        menus.matrix_chosen.connect(self.choose_matrix)
        side_bar.fit_button.clicked.connect(self.fit_or_stop)
        side_bar.auto_button.clicked.connect(self.auto)
        self.scene.run_wanted.connect(self.controller.show_run)
        self.scene.left_run_chosen.connect(self.controller.begin_drag)  # so that no slider replaces that run
        side_bar.runs.left_chosen.connect(self.scene.set_left_run)
        menus.select_chosen.connect(lambda: SelectDialog(self.scene, self.runner, self).open())
        menus.fit_chosen.connect(self.fit_or_stop)
        menus.auto_chosen.connect(self.auto)
        menus.compare_chosen.connect(self.compare_methods)
        menus.explain_chosen.connect(self.explain)
        menus.about_chosen.connect(lambda: show_about(self))
        menus.quit_chosen.connect(self.close)
        self.status.stop_requested.connect(self._stop)

    def _stop(self, channel: str) -> None:
        if channel == FIT:
            self.controller.stop()
        elif channel == ASSESS:
            self.scene.assessing.stop()
        elif channel == LOAD:
            self.runner.discard(LOAD)
        else:
            self.runner.stop(channel)

    def _take_step(self, step: NextStep) -> None:
        if step is NextStep.AUTO:
            self.auto()
        elif step is NextStep.COMPARE:
            self.compare_methods()
        else:
            self.scene.assessing.judge()

    def _apply_remedy(self, remedy: Remedy) -> None:
        if remedy.part == "reading":
            self.opener.read_again(remedy.changes)
        else:
            self.controller.edit(**remedy.changes)

    def _refit_with(self, remedy: Remedy) -> None:
        if remedy.part == "reading":
            self.opener.read_again(remedy.changes, self.controller.fit)
            return
        self.controller.edit(**remedy.changes)
        if self.controller.is_out_of_date:  # else a live refit has begun, or the change was refused
            self.controller.fit()

    def _show_problem(self, text: str) -> None:
        self.problem.display(text, {"Dismiss": self.problem.hide})

    def _list_recent(self) -> None:
        self.welcome.show_recent(self.recent.paths())

    def _refresh(self) -> None:
        controller = self.controller
        dataset = controller.dataset
        page = self._splitter if dataset else self.welcome
        if page is not self._pages.currentWidget():
            self._pages.setCurrentWidget(page)
            (self.side_bar.fit_button if dataset else self.welcome.open_button).setFocus()
        self.scene.set_runs(controller.run_titles)
        self.scene.assessing.follow(controller.result, controller.runs)
        self.scene.set_fitting(controller.is_fitting, controller.fitting.solver.n_components is not None)
        self.scene.set_out_of_date(controller.is_out_of_date and not controller.is_fitting)
        self.side_bar.summary.columns.setEnabled(self.opener.can_read_again)
        self.status.set_hint(describe_state(controller))
        self._show_title()
        self._offer_set_aside()

    def _offer_set_aside(self) -> None:
        if not (waiting := self.controller.set_aside):
            self.aside.hide()
            return
        text = f"Set aside, since no run was fitted with them: {describe_own_work(waiting[-1])}."
        if self.aside.isHidden() or text != self.aside.label.text():
            choices = {
                "Bring them back": self.editing.bring_back,
                "Discard": self.controller.discard_set_aside,
            }
            self.aside.display(text, choices)

    def _show_title(self) -> None:
        dataset, path = self.controller.dataset, self.document.path
        name = path.name if path else dataset.name if dataset else ""
        # Qt puts its mark for unsaved work at [*], and shows a doubled one as typed.
        self.setWindowTitle(
            f"{name.replace('[*]', '[*][*]')}[*] – {folders.PRODUCT}" if name else folders.PRODUCT
        )
        self.setWindowModified(self.document.is_unsaved)

    def _save_layout(self) -> None:
        settings = QSettings()
        settings.setValue("window/geometry", self.saveGeometry())
        settings.setValue("window/splitter", self._splitter.saveState())
        self.side_bar.save_layout(settings)
        self.workspace.save_layout(settings)

    def _restore_layout(self) -> None:
        settings = QSettings()
        self.resize(QSize(1440, 900).boundedTo(self.screen().availableSize()))
        if isinstance(geometry := settings.value("window/geometry"), QByteArray):
            self.restoreGeometry(geometry)
        if isinstance(state := settings.value("window/splitter"), QByteArray):
            self._splitter.restoreState(state)
        self.side_bar.restore_layout(settings)
        self.workspace.restore_layout(settings)
