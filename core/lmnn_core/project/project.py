"""All the work on one table."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits.edited_dataset import as_read, edits_of
from lmnn_core.data.samples import PREFIX
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.run.result import FitResult
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.safe_writing import InputFile
from lmnn_core.utils.wording import counted


@dataclass(frozen=True, eq=False)
class Project:
    dataset: Dataset
    settings: FitSettings  # those in the side bar, which may be of no run
    runs: tuple[FitResult, ...] = ()
    shown: int | None = None
    comparison: Comparison | None = None
    view: Mapping[str, Any] = field(default_factory=dict)  # JSON that only the window reads
    run_names: tuple[str, ...] = ()  # in the order of `runs`; empty for a run without one
    set_aside: tuple[Dataset, ...] = ()  # with edits or new rows that no run holds, and that are not in use
    other_comparisons: Mapping[Dataset, Comparison] = field(default_factory=dict)  # of other edits or columns

    @classmethod
    def of_run(cls, run: FitResult) -> Self:
        return cls(run.data.dataset, run.settings, (run,), shown=0)

    @property
    def datasets(self) -> tuple[Dataset, ...]:
        """Lists each version of the table once, the present one first."""
        fitted = (run.data.dataset for run in self.runs)
        return tuple(dict.fromkeys([self.dataset, *fitted, *self.set_aside, *self.other_comparisons]))

    def input_files(self) -> Iterator[InputFile]:
        """Yields every file that any of the work was read from."""
        for dataset in self.datasets:
            yield from sources_of(dataset)
        yield from (run.matrix_file for run in self.runs if run.matrix_file)
        matrices = self.settings.metric, *(run.settings.metric for run in self.runs)
        yield from (InputFile(path) for path in matrices if path)

    def run(self, number: int | None = None) -> FitResult:
        """Counts from 1. Without a number, it gives the run on show, or else the last."""
        if not self.runs:
            raise InputError(f"The saved work on {self.dataset.name} holds no fit. Fit, then save again.")
        if number is None:
            return self.runs[-1 if self.shown is None else self.shown]
        if not 1 <= number <= len(self.runs):
            raise InputError(f"There is no run {number}: the file holds {counted(len(self.runs), 'run')}.")
        return self.runs[number - 1]


def sources_of(dataset: Dataset) -> Iterator[InputFile]:
    """Yields the files that no output may replace. Work of an earlier release knows them only by path."""
    yield from dataset.input_files
    paths = dataset.source, *dataset.options.other_sources, *(edit.source for edit in edits_of(dataset))
    yield from (InputFile(path) for path in paths if path)
    original = as_read(dataset)
    folder = Path(dataset.source) if dataset.is_folder else Path(dataset.source).parent
    for name in dataset.thumbnails or ():
        for rows in filter(None, (original.rows, original.unlabelled)):
            yield from (InputFile(str(folder / picture)) for picture in rows.notes[name])


def absolute_source(source: str) -> str:
    """Makes sure that it still names the file when the work is opened from another folder."""
    return source if not source or source.startswith(PREFIX) else str(Path(source).absolute())
