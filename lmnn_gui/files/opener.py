"""Brings data in from a chosen file, a drop, a paste, a sample, or a second reading."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QMimeData, QObject, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QWidget

from lmnn_core.analysis.matching import is_same_reading
from lmnn_core.data.dataset import GUESS, Dataset, Pasted, ReadOptions
from lmnn_core.data.loading import read_source
from lmnn_core.data.readers.formats import SUFFIXES
from lmnn_core.data.reading import Reading
from lmnn_core.data.samples import PREFIX
from lmnn_core.preprocessing.prepared_data import PreparedData, prepare
from lmnn_core.project.file import SUFFIX
from lmnn_core.run.presets import classroom_request, recommended
from lmnn_core.settings import FitSettings, SplitSettings
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_gui.dialogs.import_dialog import ImportDialog
from lmnn_gui.files.document import LOAD, Document
from lmnn_gui.files.drops import are_scans, as_source, local_paths
from lmnn_gui.state.controller import Controller
from lmnn_gui.state.folders import RecentFiles
from lmnn_gui.state.worker import Runner

T = TypeVar("T")


class Opener(QObject):
    """What is on show stays until the new data has been read and prepared."""

    reloaded = Signal()
    rows_dropped = Signal(str, ReadOptions)

    def __init__(
        self, window: QWidget, runner: Runner, controller: Controller, document: Document, recent: RecentFiles
    ) -> None:
        super().__init__(window)
        self._window, self._runner, self._controller = window, runner, controller
        self._document, self._recent = document, recent
        self._ask_again = document.asking_again()  # about work done since other data was last asked for
        self._reading: Reading | None = None  # None for data that came in a saved file
        controller.dataset_changed.connect(self._forget_reading)

    @property
    def can_read_again(self) -> bool:
        return self._source() is not None

    def choose_file(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in (*SUFFIXES, SUFFIX))
        kinds = f"Tables and saved work ({patterns});;Saved work (*{SUFFIX});;All files (*)"
        path, _ = QFileDialog.getOpenFileName(self._window, "Open", str(self._recent.folder()), kinds)
        if path:
            self.open(path)

    def choose_folder(self) -> None:
        title = "Open a folder of spectra or pictures"
        if path := QFileDialog.getExistingDirectory(self._window, title, str(self._recent.folder())):
            self.open(path)

    def open(self, source: str | Pasted, options: ReadOptions = GUESS) -> None:
        if isinstance(source, str) and Path(source).suffix.lower() == SUFFIX:
            self._document.open(Path(source))
            return
        if isinstance(source, str) and not source.startswith(PREFIX):
            source = str(Path(source).absolute())
        self._in_place_of_the_work(lambda: self._read(source, options, None))

    def paste(self) -> None:
        self.take(QGuiApplication.clipboard().mimeData())

    def take(self, content: QMimeData | None) -> None:
        """Open what was dropped or copied: a file, a folder, several spectra, or cells."""
        if paths := local_paths(content):
            self._take_files(paths)
        elif content and content.text().strip():
            self.open(Pasted(content.text()))
        else:
            self._controller.report(InputError("There are no cells to paste. Copy a table, with its header."))

    def take_new_rows(self, paths: list[str]) -> None:
        self._submit(lambda _: as_source(paths), lambda found: self.rows_dropped.emit(*found))

    def _take_files(self, paths: list[str]) -> None:
        """Spectra are new rows for those on show, if there is a run to predict them or only one file."""
        dataset = self._controller.dataset
        may_be_new = bool(dataset and dataset.spectrum and (self._controller.runs or len(paths) == 1))

        def take(found: tuple[tuple[str, ReadOptions], bool]) -> None:
            (source, options), is_scans = found
            if is_scans and may_be_new:
                self.rows_dropped.emit(source, options)
            elif is_scans or len(paths) == 1 or all(Path(path).is_dir() for path in paths):
                self.open(source, options)
            else:
                text = f"Those are {len(paths)} files, and no spectra. Open tables one at a time."
                self._controller.report(InputError(text))

        if len(paths) == 1 and not may_be_new:
            self.open(paths[0])
        else:
            self._submit(lambda _: (as_source(paths), are_scans(paths)), take)

    def review(self) -> None:
        """Let the user correct how the data on show was read."""
        settings, dataset = self._controller.settings, self._controller.dataset

        def show(first: Reading) -> None:
            self._show_dialog(first, lambda reading: self._revise(first, reading, settings))

        if reading := self._present_reading():
            show(reading)
        elif dataset and (source := self._source()):
            self._submit(
                lambda monitor: read_source(source, dataset.options, monitor, may_download=False), show
            )

    def read_again(self, changes: Mapping[str, Any], then: Callable[[], object] | None = None) -> None:
        """Read the source again with changed options. Edits, new rows and the settings carry over."""
        dataset, source = self._controller.dataset, self._source()
        if not (dataset and source):
            self._controller.report(InputError("These cells were pasted. Paste them again to change that."))
            return
        options = (self._present_reading() or dataset).options
        self._read(source, replace(options, **changes), self._controller.settings, then)

    def reload(self) -> None:
        self.read_again({}, self.reloaded.emit)

    def run_classroom(self, solver: str) -> None:
        """Fit the classroom experiment.

        A second run uses the same rows, so that the solvers can be compared.
        """
        controller = self._controller
        if controller.settings.classroom:
            self._runner.discard(LOAD)
            controller.set_settings(classroom_request(solver, controller.settings.split.seed).settings)
            controller.fit()
            return
        request = classroom_request(solver, 0)

        def start(prepared: PreparedData) -> None:
            self._adopt(prepared, request.settings, None)
            controller.fit()

        def work(_: Monitor) -> PreparedData:
            return prepare(request.dataset, request.settings)

        self._in_place_of_the_work(
            lambda: self._submit(work, lambda data: self._ask_again(partial(start, data)))
        )

    def _in_place_of_the_work(self, read: Callable[[], object]) -> None:
        def begin() -> None:
            self._ask_again = self._document.asking_again()
            read()

        self._document.ask_before_dropping(begin)

    def _source(self) -> str | Pasted | None:
        if self._reading:
            return self._reading.source
        dataset = self._controller.dataset
        return dataset.source if dataset and dataset.source else None

    def _present_reading(self) -> Reading | None:
        reading, dataset = self._reading, self._controller.dataset
        return (
            reading
            if reading and reading.dataset and dataset and is_same_reading(reading.dataset, dataset)
            else None
        )

    def _forget_reading(self) -> None:
        if self._reading and self._reading.dataset is not self._controller.dataset:
            self._reading = None

    def _submit(self, work: Callable[[Monitor], T], then: Callable[[T], object]) -> None:
        self._runner.submit(LOAD, work, then, self._controller.report)

    def _read(
        self,
        source: str | Pasted,
        options: ReadOptions,
        settings: FitSettings | None,
        then: Callable[[], object] | None = None,
    ) -> None:
        def on_read(reading: Reading) -> None:
            if not reading.is_usable or (reading.needs_review and settings is None):
                self._show_dialog(reading, lambda reviewed: self._prepare(reviewed, settings, then))
            else:
                self._prepare(reading, settings, then)

        self._submit(lambda monitor: read_source(source, options, monitor, may_download=False), on_read)

    def _show_dialog(self, reading: Reading, then: Callable[[Reading], object]) -> None:
        dialog = ImportDialog(reading, self._runner, self._window)
        dialog.accepted.connect(lambda: then(dialog.reading))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _revise(self, first: Reading, reading: Reading, settings: FitSettings) -> None:
        if reading.dataset is not first.dataset:
            self._prepare(reading, settings)

    def _prepare(
        self, reading: Reading, earlier_settings: FitSettings | None, then: Callable[[], object] | None = None
    ) -> None:
        """Prepare a reading and show it. Without earlier settings, it starts with the recommended ones."""
        dataset = reading.dataset
        assert dataset is not None
        settings, shown = earlier_settings or recommended(dataset), self._controller.dataset
        if shown and _kind(shown) != _kind(dataset):  # the settings were meant for the other kind
            settings = replace(recommended(dataset), split=settings.split)
        if _brings_test_rows(dataset, self._controller.dataset):
            settings = _with_given_test_rows(settings)

        earlier = self._controller.dataset if earlier_settings else None

        def work(monitor: Monitor) -> tuple[PreparedData, list[str]]:
            from lmnn_core.data.edits.reloading import Reloaded, carry_edits

            monitor.step("Preparing the rows")
            carried = carry_edits(earlier, dataset) if earlier else Reloaded(dataset, ())
            return prepare(carried.dataset, settings), [notice.text for notice in carried.unfit]

        def take(outcome: tuple[PreparedData, list[str]]) -> None:
            if earlier and self._controller.dataset not in (earlier, None):  # it was edited meanwhile
                self._prepare(reading, earlier_settings, then)
                return
            self._adopt(outcome[0], settings, reading, earlier_settings is not None)
            if then:
                then()
            if outcome[1]:
                self._controller.report(InputError(" ".join(outcome[1])))

        self._submit(
            work, take if earlier_settings else lambda outcome: self._ask_again(partial(take, outcome))
        )

    def _adopt(
        self,
        prepared: PreparedData,
        settings: FitSettings,
        reading: Reading | None,
        is_same_table: bool = False,
    ) -> None:
        self._reading = reading
        (self._controller.revise if is_same_table else self._controller.adopt)(prepared, settings)
        source = prepared.dataset.source
        if source and not source.startswith(PREFIX):
            self._recent.add(Path(source))


def _kind(dataset: Dataset) -> tuple[bool, bool]:
    return dataset.is_numeric, dataset.spectrum is None


def _brings_test_rows(dataset: Dataset, earlier: Dataset | None) -> bool:
    """Tell whether a dataset marks test rows that the earlier reading did not."""
    if dataset.is_test is None or earlier is None or earlier.is_test is None:
        return dataset.is_test is not None
    now, before = dataset.options, earlier.options
    return now.part != before.part or now.test_source not in (None, before.test_source)


def _with_given_test_rows(settings: FitSettings) -> FitSettings:
    """Make the settings hold out the data's own test rows, which a share of 0 or the classroom would not."""
    split = SplitSettings(settings.split.test_share or None, settings.split.seed)
    return replace(settings, split=split, classroom=False)
