"""Saves and opens the work as a .lmnn file, and asks before unsaved work is dropped."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from lmnn_core.analysis.unlabelled import has_added_rows
from lmnn_core.data.edits.edited_dataset import edits_of
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.preprocessing.prepared_data import PreparedData, prepare
from lmnn_core.project.file import SUFFIX, open_project, save_project
from lmnn_core.project.project import Project
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import counted
from lmnn_gui.dialogs.file_choice import choose_output
from lmnn_gui.state.assessing import costly_results
from lmnn_gui.state.controller import Controller
from lmnn_gui.state.editing import has_own_work
from lmnn_gui.state.folders import RecentFiles
from lmnn_gui.state.saved_view import restore_view, view_state
from lmnn_gui.state.scene import Scene
from lmnn_gui.state.worker import Runner

LOAD, SAVE = "load", "save"
_Button = QMessageBox.StandardButton


class Document(QObject):
    changed = Signal()  # `path`, or the work that would be saved
    saved = Signal(Path)

    def __init__(
        self,
        window: QWidget,
        runner: Runner,
        controller: Controller,
        scene: Scene,
        recent: RecentFiles,
    ) -> None:
        super().__init__(window)
        self.path: Path | None = None
        self._window, self._runner, self._controller = window, runner, controller
        self._scene, self._recent = scene, recent
        self._saved_work = self._announced_work = self._work()
        self._tables_opened = 0
        self._after_saving: Callable[[], object] | None = None
        controller.dataset_changed.connect(self._forget_file)
        controller.changed.connect(self._announce)
        controller.comparing.changed.connect(self._announce)

    @property
    def is_unsaved(self) -> bool:
        """Tell whether closing would lose work.

        Settings alone are quick to set again, and data that came from a file is still there.
        """
        dataset = self._controller.dataset
        if dataset is None or _is_same(self._work(), self._saved_work):
            return False
        has_results = self._controller.runs or self._controller.comparing.tables
        return bool(has_results) or has_own_work(dataset) or not dataset.source

    @property
    def needs_asking(self) -> bool:
        return self.is_unsaved or self._runner.is_busy(SAVE)

    @property
    def _comparison(self) -> Comparison | None:
        return self._controller.comparing.comparison

    def project(self) -> Project:
        controller = self._controller
        assert controller.dataset is not None
        shown = controller.runs.index(controller.result) if controller.result else None
        return Project(
            controller.dataset,
            controller.settings,
            controller.runs,
            shown,
            self._comparison,
            view_state(self._scene),
            tuple(controller.names.get(run, "") for run in controller.runs),
        )

    def ask_before_dropping(self, then: Callable[[], object]) -> None:
        if self._runner.is_busy(SAVE):
            self._after_saving = then
        elif self.is_unsaved:
            self._ask(then)
        else:
            then()

    def open(self, path: Path) -> None:
        self.ask_before_dropping(lambda: self._load(path, lambda: self._remember(path, self._work())))

    def close(self) -> None:
        def empty() -> None:
            self._runner.discard(LOAD)
            self._controller.adopt(None, FitSettings())

        self.ask_before_dropping(empty)

    def restore(self, path: Path, then: Callable[[], object]) -> None:
        """Open a recovery file, as work that has still to be saved."""
        self.ask_before_dropping(lambda: self._load(path, then))

    def save(self, then: Callable[[], object] | None = None) -> None:
        if self.path:
            self.save_to(self.path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], object] | None = None) -> None:
        dataset = self._controller.dataset
        assert dataset is not None
        stem = (self.path or Path(dataset.name)).stem
        folder = self.path.parent if self.path else self._recent.folder()
        choose_output(self._window, "Save", stem, [SUFFIX], lambda path: self.save_to(path, then), folder)

    def save_to(self, path: Path, then: Callable[[], object] | None = None) -> None:
        project, work, table = self.project(), self._work(), self._tables_opened
        self._after_saving = then

        def on_saved(_: object) -> None:
            if table == self._tables_opened:  # other data may have come in meanwhile
                self._remember(path, work)
            self._controller.clear_problem()
            self.saved.emit(path)
            follow, self._after_saving = self._after_saving, None
            # A fit may have ended meanwhile. A comparison that is still filling would ask for ever.
            if follow and _is_same(project.runs, self._controller.runs):
                follow()
            elif follow:
                self.ask_before_dropping(follow)

        self._runner.submit(
            SAVE, lambda monitor: save_project(project, path, monitor), on_saved, self._controller.report
        )

    def _ask(self, then: Callable[[], object]) -> None:
        controller = self._controller
        assert controller.dataset is not None
        parts = (
            not controller.dataset.source and "the pasted cells",
            edits_of(controller.dataset) and counted(len(edits_of(controller.dataset)), "edit"),
            has_added_rows(controller.dataset) and "the new rows",
            controller.runs and counted(len(controller.runs), "run"),
            controller.comparing.tables and "the comparison",
        )
        at_stake = " and ".join(part for part in parts if isinstance(part, str)) or "your changes"
        box = QMessageBox(self._window)
        box.setWindowTitle("Unsaved work")
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(f"Save your work on {controller.dataset.name} first?\n\nOtherwise you lose {at_stake}.")
        box.setStandardButtons(_Button.Save | _Button.Discard | _Button.Cancel)
        box.button(_Button.Discard).setText("&Don't save")
        box.setDefaultButton(_Button.Save)

        def on_answer() -> None:
            answer = box.standardButton(box.clickedButton())
            box.deleteLater()
            if answer == _Button.Save:
                self.save(then)
            elif answer == _Button.Discard:
                then()

        box.finished.connect(on_answer)
        box.open()

    def _load(self, path: Path, then: Callable[[], object]) -> None:
        def work(monitor: Monitor) -> tuple[Project, PreparedData]:
            project = open_project(path, monitor)
            return project, _prepared(project)

        def on_opened(opened: tuple[Project, PreparedData]) -> None:
            project, prepared = opened
            shown = None if project.shown is None else project.runs[project.shown]
            self._controller.adopt(
                prepared, project.settings, project.runs, shown, project.comparison, project.run_names
            )
            restore_view(self._scene, project.view)
            then()

        self._runner.submit(LOAD, work, on_opened, self._controller.report)

    def _work(self) -> tuple[object, ...]:
        """Return the objects whose change makes the work unsaved.

        Looking at another run changes nothing, although it may bring back other columns. Nor does
        a cross-validation that is quickly done again.
        """
        controller = self._controller
        is_fitted = any(run.data.dataset is controller.dataset for run in controller.runs)
        tables, names = controller.comparing.tables.values(), controller.names.values()
        runs = (part for run in controller.runs for part in (run.metric, run.data, *costly_results(run)))
        return None if is_fitted else controller.dataset, *tables, *runs, *filter(None, names)

    def _remember(self, path: Path, work: tuple[object, ...]) -> None:
        self.path, self._saved_work = path.absolute(), work
        self._recent.add(path)
        self.changed.emit()

    def _forget_file(self) -> None:
        self.path, self._saved_work = None, ()
        self._tables_opened += 1

    def _announce(self) -> None:
        if not _is_same(self._work(), self._announced_work):
            self._announced_work = self._work()
            self.changed.emit()


def _prepared(project: Project) -> PreparedData:
    try:
        return prepare(project.dataset, project.settings)
    except InputError:
        # Work can be saved with settings that its data refuses. It still has to open, and Fit will say why.
        return project.runs[-1].data if project.runs else prepare(project.dataset, FitSettings())


def _is_same(work: tuple[object, ...], other: tuple[object, ...]) -> bool:
    return list(map(id, work)) == list(map(id, other))
