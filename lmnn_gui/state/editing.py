"""Makes edits from the selection, applies them in the background with undo and redo, and adds new rows."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from lmnn_core.analysis.unlabelled import with_rows_from, without_added_rows
from lmnn_core.data.dataset import GUESS, Dataset, Pasted, ReadOptions
from lmnn_core.data.edits import edit
from lmnn_core.data.edits.edit import Edit
from lmnn_core.data.edits.edited_dataset import EditedDataset, as_read, edits_of, with_edits
from lmnn_core.preprocessing.prepared_data import PreparedData, prepare
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.notices import MendableError, Notice
from lmnn_gui.state.controller import Controller
from lmnn_gui.state.scene import Scene
from lmnn_gui.state.worker import Runner

EDIT, NEW_ROWS = "edit", "new rows"
Edits = tuple[Edit, ...]
_Change = Callable[[Dataset, Monitor], tuple[Dataset, tuple[Notice, ...]]]


class Editing(QObject):
    changed = Signal()
    told = Signal(str)
    rows_added = Signal(object, object)  # their source, and the notices of reading it
    rows_refused = Signal(object, object)  # their source, and a MendableError

    def __init__(self, runner: Runner, controller: Controller) -> None:
        super().__init__(controller)
        self.done: Edits = ()  # with those that are still being applied
        self.undone: Edits = ()  # the next to be redone first
        self._runner, self._controller = runner, controller
        self._dataset: Dataset | None = None
        self._applied: tuple[Edits, Edits] = (), ()
        self._last_added = 0  # rows
        self.last_options = GUESS  # by which new rows were read, for a remedy to build on
        controller.changed.connect(self._follow)
        controller.dataset_changed.connect(lambda: runner.discard(NEW_ROWS))

    def apply(self, edit: Edit) -> None:
        self._apply_edits((*self.done, edit), (), f"Done: {edit.title}.")

    def undo(self) -> None:
        if self.done:
            self._apply_edits(
                self.done[:-1], (self.done[-1], *self.undone), f"Undone: {self.done[-1].title}."
            )

    def redo(self) -> None:
        if self.undone:
            self._apply_edits((*self.done, self.undone[0]), self.undone[1:], f"Done: {self.undone[0].title}.")

    def bring_back(self) -> None:
        """Go on with the edits that were set aside last. The present ones take their place."""
        if self._controller.set_aside:
            aside = self._controller.set_aside[-1]
            self._controller.put_aside()
            self._apply_edits(edits_of(aside), (), "Your edits are back.", aside)

    def add_rows(
        self, source: str | Pasted, options: ReadOptions = GUESS, *, in_place_of_last: bool = False
    ) -> None:
        last, self.last_options = self._last_added if in_place_of_last else 0, options
        run, asked = self._controller.result, self._controller.settings.preparation

        def change(dataset: Dataset, monitor: Monitor) -> tuple[Dataset, tuple[Notice, ...]]:
            fitted = (
                run.settings.preparation if run and run.data.dataset.features == dataset.features else asked
            )
            return with_rows_from(
                without_added_rows(dataset, last) if last else dataset, source, options, monitor, fitted
            )

        self._change_new_rows(change, source, last)

    def remove_added_rows(self) -> None:
        self._change_new_rows(lambda dataset, _: (without_added_rows(dataset), ()), None)

    def _apply_edits(self, done: Edits, undone: Edits, news: str, base: Dataset | None = None) -> None:
        controller = self._controller
        if (dataset := base or controller.dataset) is None:
            return
        settings, self.done, self.undone = controller.settings, done, undone
        self._runner.discard(EDIT)
        for run in reversed(controller.runs):
            own = run.data.dataset
            if as_read(own) is as_read(dataset) and (edits_of(own), run.refit_settings) == (done, settings):
                self._settle(own, news, partial(controller.return_to, run))
                return

        def work(monitor: Monitor) -> PreparedData:
            monitor.step("Editing the rows")
            return prepare(base or with_edits(dataset, done), settings)

        def take(prepared: PreparedData) -> None:
            self._settle(prepared.dataset, news, partial(self._hand_over, prepared, settings))

        self._runner.submit(EDIT, work, take, self._fail)
        self.changed.emit()

    def _hand_over(self, prepared: PreparedData, settings: FitSettings) -> None:
        latest = self._controller.settings
        if latest == settings:
            self._controller.take_edited(prepared, settings)
        else:
            self._controller.revise(prepared, settings)
            self._controller.set_settings(latest)

    def _settle(self, dataset: Dataset, news: str, show: Callable[[], None]) -> None:
        self._dataset, self._applied = dataset, (self.done, self.undone)
        show()
        self.told.emit(news)
        self.changed.emit()

    def _fail(self, error: Exception) -> None:
        self.done, self.undone = self._applied
        self._controller.report(error)
        self.changed.emit()

    def _change_new_rows(self, change: _Change, source: str | Pasted | None, replaced: int = 0) -> None:
        if (dataset := self._controller.dataset) is None:
            return

        def take(outcome: tuple[Dataset, tuple[Notice, ...]]) -> None:
            if self._controller.dataset is not dataset or self._runner.is_busy(EDIT):
                self._change_new_rows(change, source, replaced)
                return
            self._dataset, self.undone = outcome[0], self.undone if source else ()
            self._applied = self.done, self.undone
            added = len(outcome[0].unlabelled or ()) - len(dataset.unlabelled or ())
            self._last_added = max(added + replaced, 0) if source else 0
            self._controller.clear_problem()
            self._controller.take_new_rows(outcome[0])
            self.changed.emit()
            if source:
                self.rows_added.emit(source, outcome[1])

        def fail(error: Exception) -> None:
            if isinstance(error, MendableError):
                self._last_added = replaced  # which the mended rows are still to replace
                self.rows_refused.emit(source, error)
            else:
                self._controller.report(error)

        self._runner.submit(NEW_ROWS, partial(change, dataset), take, fail)

    def _follow(self) -> None:
        if (dataset := self._controller.dataset) is not self._dataset:
            self._runner.discard(EDIT)
            self._dataset = dataset
            self.done, self.undone = self._applied = edits_of(dataset) if dataset else (), ()
            self.changed.emit()


def selected_keys(scene: Scene) -> Ints:
    """Return the keys of the selected rows, with a class and without."""
    if scene.data is None:
        return np.empty(0, np.int64)
    dataset, selection = scene.data.dataset, scene.selection
    keys: Ints = dataset.row_keys[selection.rows]
    return np.append(keys, dataset.unlabelled.row_keys[selection.new_rows]) if dataset.unlabelled else keys


def edited_keys(scene: Scene) -> Ints:
    """Return the keys of the selected rows that are not as the file has them."""
    if scene.data is None or not isinstance(dataset := scene.data.dataset, EditedDataset):
        return np.empty(0, np.int64)
    rows = scene.selection.rows
    keys: Ints = dataset.row_keys[rows[dataset.effect.is_edited[dataset.places[rows]]]]
    return keys


def suggestions(scene: Scene) -> tuple[Ints, Ints]:
    """Return the keys of the selected rows for which another class is suggested, and those classes."""
    keys = classes = np.empty(0, np.int64)
    if scene.data is None or scene.is_numeric:
        return keys, classes
    dataset, selection = scene.data.dataset, scene.selection
    if doubts := scene.doubts:
        suggested = np.full(len(dataset.labels), -1)
        suggested[doubts.rows] = doubts.suggested
        rows = selection.rows[suggested[selection.rows] != dataset.labels[selection.rows]]
        keys, classes = dataset.row_keys[rows], suggested[rows]
    if scene.new_predictions and dataset.unlabelled:
        keys = np.append(keys, dataset.unlabelled.row_keys[selection.new_rows])
        classes = np.append(classes, scene.new_predictions.classes[selection.new_rows])
    return keys[classes >= 0], classes[classes >= 0]


def accept_suggestions(scene: Scene) -> None:
    keys, classes = suggestions(scene)
    if scene.data and len(keys):
        names = np.array(scene.data.dataset.class_names, object)[classes].tolist()
        scene.edit_wanted.emit(edit.relabel(keys, names[0] if len(set(names)) == 1 else names))


def leave_out_selected(scene: Scene) -> None:
    if len(keys := selected_keys(scene)):
        scene.edit_wanted.emit(edit.leave_out(keys))


def restore_selected(scene: Scene) -> None:
    if len(keys := edited_keys(scene)):
        scene.edit_wanted.emit(edit.restore(keys))
