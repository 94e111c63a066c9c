"""All the work on one table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.samples import PREFIX
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.run.result import FitResult
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import InputError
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

    @classmethod
    def of_run(cls, run: FitResult) -> Self:
        return cls(run.data.dataset, run.settings, (run,), shown=0)

    def run(self, number: int | None = None) -> FitResult:
        """Counts from 1. Without a number, it gives the run on show, or else the last."""
        if not self.runs:
            raise InputError(f"The saved work on {self.dataset.name} holds no fit. Fit, then save again.")
        if number is None:
            return self.runs[-1 if self.shown is None else self.shown]
        if not 1 <= number <= len(self.runs):
            raise InputError(f"There is no run {number}: the file holds {counted(len(self.runs), 'run')}.")
        return self.runs[number - 1]


def sources_of(dataset: Dataset) -> tuple[str | None, ...]:
    """The files that no output may replace."""
    return dataset.source, *dataset.options.other_sources


def absolute_source(source: str) -> str:
    """Makes sure that it still names the file when the work is opened from another folder."""
    return source if not source or source.startswith(PREFIX) else str(Path(source).absolute())
