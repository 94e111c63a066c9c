"""Saves and opens the work as a .lmnn file, and asks before unsaved work is dropped."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from lmnn_core.data.dataset import GUESS, Dataset
from lmnn_core.preprocessing.prepared_data import PreparedData, prepare
from lmnn_core.project.file import SUFFIX, open_project, save_project
from lmnn_core.project.project import Project
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.safe_writing import InputFile
from lmnn_core.utils.wording import counted
from lmnn_gui.dialogs.file_choice import choose_output
from lmnn_gui.state.assessing import costly_results
from lmnn_gui.state.controller import Controller
from lmnn_gui.state.editing import EDIT
from lmnn_gui.state.folders import RecentFiles
from lmnn_gui.state.runs import describe_own_work, has_own_work
from lmnn_gui.state.saved_view import restore_view, view_state
from lmnn_gui.state.scene import Scene
from lmnn_gui.state.worker import Runner

LOAD, SAVE = "load", "save"
_Button = QMessageBox.StandardButton
_Answer = tuple[str, Callable[[], object]]  # a button's text, and what it does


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
        self._on_disk: InputFile | None = None  # the file at `path`, as it was opened or last saved
        self._next_save: Callable[[], object] | None = None  # each of these waits for a save or an edit
        self._next_question: Callable[[], object] | None = None
        runner.busy_changed.connect(self._go_on, Qt.ConnectionType.QueuedConnection)
        controller.dataset_changed.connect(self._forget_file)
        controller.changed.connect(self._announce)
        controller.comparing.changed.connect(self._announce)

    @property
    def is_unsaved(self) -> bool:
        """Tell whether closing would lose work.

        Settings alone are quick to set again, and a file that was read as guessed is still there.
        """
        dataset = self._controller.dataset
        if dataset is None or _is_same(self._work(), self._saved_work):
            return False
        has_results = self._controller.runs or self._controller.comparing.tables
        is_as_found = dataset.source and not (_is_corrected(dataset) or has_own_work(dataset))
        return bool(has_results or self._controller.set_aside) or not is_as_found

    @property
    def needs_asking(self) -> bool:
        return self.is_unsaved or self._is_busy

    @property
    def _is_busy(self) -> bool:
        return self._runner.is_busy(SAVE) or self._runner.is_busy(EDIT) or self._next_save is not None

    def project(self) -> Project:
        return replace(self._controller.project(), view=view_state(self._scene))

    def ask_before_dropping(self, then: Callable[[], object]) -> None:
        if self._is_busy:
            self._next_question = partial(self.ask_before_dropping, then)
        elif self.is_unsaved:
            self._ask(then)
        else:
            then()

    def asking_again(self) -> Callable[[Callable[[], object]], None]:
        """Return an `ask_before_dropping` that asks only if there is more work by then than now.

        While a file is being read or written, the user may go on editing, and a fit may end.
        """
        agreed = self._work(with_comparisons=False)  # one that is still filling would ask for ever

        def ask(then: Callable[[], object]) -> None:
            if _is_same(agreed, self._work(with_comparisons=False)) and not self._runner.is_busy(EDIT):
                then()
            else:
                self.ask_before_dropping(then)

        return ask

    def open(self, path: Path) -> None:
        self.ask_before_dropping(lambda: self._load(path, lambda file: self._remember(file, self._work())))

    def close(self) -> None:
        def empty() -> None:
            self._runner.discard(LOAD)
            self._controller.adopt(None, FitSettings())

        self.ask_before_dropping(empty)

    def restore(self, path: Path, then: Callable[[], object]) -> None:
        """Open a recovery file, as work that has still to be saved."""
        self.ask_before_dropping(lambda: self._load(path, lambda _: then()))

    def save(self, then: Callable[[], object] | None = None) -> None:
        if self.path:
            self.save_to(self.path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], object] | None = None, *, stem: str = "") -> None:
        dataset = self._controller.dataset
        assert dataset is not None
        stem = stem or (self.path or Path(dataset.name)).stem
        folder = self.path.parent if self.path else self._recent.folder()
        choose_output(self._window, "Save", stem, [SUFFIX], lambda path: self.save_to(path, then), folder)

    def save_to(self, path: Path, then: Callable[[], object] | None = None, *, force: bool = False) -> None:
        """Save, unless another window or program has changed this file: then ask, or go by `force`."""
        if self._runner.is_busy(SAVE):
            self._next_save = partial(self.save_to, path, then, force=force)
            return
        project, work, table, ask = self.project(), self._work(), self._tables_opened, self.asking_again()
        known = None if force else self._on_disk

        def save(monitor: Monitor) -> InputFile | None:
            if known and _has_changed(known, path):
                return None
            save_project(project, path, monitor)
            return InputFile.of(path)

        def on_saved(file: InputFile | None) -> None:
            if file is None:
                self._ask_to_replace(path, then)
                return
            if table == self._tables_opened:  # other data may have come in meanwhile
                self._remember(file, work)
            self._controller.clear_problem()
            self.saved.emit(path)
            if then:
                ask(then)

        def on_failed(error: Exception) -> None:
            self._next_question = None
            self._controller.report(error)

        self._runner.submit(SAVE, save, on_saved, on_failed)

    def _go_on(self) -> None:
        if self._next_save and not self._runner.is_busy(SAVE):
            save, self._next_save = self._next_save, None
            save()
        if self._next_question and not self._is_busy:
            ask, self._next_question = self._next_question, None
            ask()

    def _ask(self, then: Callable[[], object]) -> None:
        controller, dataset = self._controller, self._controller.dataset
        assert dataset is not None
        parts = (
            not dataset.source and "the pasted cells",
            _is_corrected(dataset) and "your choices under Columns",
            describe_own_work(dataset),
            controller.set_aside and "the edits that are set aside",
            controller.runs and counted(len(controller.runs), "run"),
            controller.comparing.tables and "the comparison",
        )
        at_stake = " and ".join(part for part in parts if part and isinstance(part, str)) or "your changes"
        text = f"Save your work on {dataset.name} first?\n\nOtherwise you lose {at_stake}."
        self._offer("Unsaved work", text, ("&Save", lambda: self.save(then)), ("&Don't save", then))

    def _ask_to_replace(self, path: Path, then: Callable[[], object] | None) -> None:
        then, self._next_question = then or self._next_question, None
        self._offer(
            "The file has changed",
            f"{path.name} has changed since this window opened or saved it.\n\n"
            "If you replace it, what another window or program has put there is lost.",
            ("Save &as…", lambda: self.save_as(then, stem=f"{path.stem} (2)")),
            ("&Replace", lambda: self.save_to(path, then, force=True)),
        )

    def _offer(self, title: str, text: str, safe: _Answer, lossy: _Answer) -> None:
        """Ask a question whose default loses nothing, and that can be cancelled."""
        answers = {_Button.Save: safe, _Button.Discard: lossy}
        box = QMessageBox(self._window)
        box.setWindowTitle(title)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(text)
        box.setStandardButtons(_Button.Save | _Button.Discard | _Button.Cancel)
        for button, (label, _) in answers.items():
            box.button(button).setText(label)
        box.setDefaultButton(_Button.Save)

        def on_answer() -> None:
            answer = answers.get(box.standardButton(box.clickedButton()))
            box.deleteLater()
            if answer:
                answer[1]()

        box.finished.connect(on_answer)
        box.open()

    def _load(self, path: Path, then: Callable[[InputFile], object]) -> None:
        ask = self.asking_again()

        def work(monitor: Monitor) -> tuple[InputFile, Project, PreparedData]:
            file, project = InputFile.of(path), open_project(path, monitor)
            return file, project, _prepared(project)

        def adopt(file: InputFile, project: Project, prepared: PreparedData) -> None:
            self._controller.adopt(
                prepared,
                project.settings,
                project.runs,
                None if project.shown is None else project.runs[project.shown],
                project.comparison,
                project.run_names,
                project.set_aside,
                project.other_comparisons,
            )
            restore_view(self._scene, project.view)
            then(file)

        self._runner.submit(LOAD, work, lambda opened: ask(partial(adopt, *opened)), self._controller.report)

    def _work(self, *, with_comparisons: bool = True) -> tuple[object, ...]:
        """Return the objects whose change makes the work unsaved.

        Looking at another run changes nothing, although it may bring back other columns. Nor does
        a cross-validation that is quickly done again.
        """
        controller = self._controller
        fitted = {run.data.dataset for run in controller.runs}
        datasets = {each for each in (*controller.set_aside, controller.dataset) if each not in fitted}
        tables = controller.comparing.tables.values() if with_comparisons else ()
        runs = (part for run in controller.runs for part in (run.metric, run.data, *costly_results(run)))
        return *sorted(datasets, key=id), *tables, *runs, *filter(None, controller.names.values())

    def _remember(self, file: InputFile, work: tuple[object, ...]) -> None:
        self.path, self._on_disk, self._saved_work = Path(file.path), file, work
        self._recent.add(self.path)
        self.changed.emit()

    def _forget_file(self) -> None:
        self.path, self._on_disk, self._saved_work = None, None, ()
        self._tables_opened += 1

    def _announce(self) -> None:
        if not _is_same(self._work(), self._announced_work):
            self._announced_work = self._work()
            self.changed.emit()


def _is_corrected(dataset: Dataset) -> bool:
    """Tell whether the user has changed a role, or anything else about how the file is read."""
    return replace(dataset.options, files=()) != GUESS


def _has_changed(known: InputFile, path: Path) -> bool:
    """Tell whether `path` is the known file, and now holds something else."""
    is_known = path.is_file() and path.resolve() == Path(known.path).resolve()
    return is_known and InputFile.of(path).sha256 != known.sha256


def _prepared(project: Project) -> PreparedData:
    try:
        return prepare(project.dataset, project.settings)
    except InputError:
        # Work can be saved with settings that its data refuses. It still has to open, and Fit will say why.
        return project.runs[-1].data if project.runs else prepare(project.dataset, FitSettings())


def _is_same(work: tuple[object, ...], other: tuple[object, ...]) -> bool:
    return list(map(id, work)) == list(map(id, other))
