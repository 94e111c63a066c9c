"""Keeps the list of runs, and the edits and new rows that no run holds."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from lmnn_core.analysis.unlabelled import has_added_rows
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits.edited_dataset import as_read, edits_of
from lmnn_core.run.result import FitResult
from lmnn_core.utils.wording import counted


class RunList:
    """Holds the runs and their names. A drag of a slider, or a series of edits, adds only one."""

    def __init__(
        self, runs: tuple[FitResult, ...] = (), names: Sequence[str] = (), set_aside: tuple[Dataset, ...] = ()
    ) -> None:
        self.runs = runs
        self.names = dict(zip(runs, names, strict=False))  # of the runs that the user has named
        self.set_aside = set_aside  # edits and new rows that no run holds, the latest last
        self.dragged: tuple[str, FitResult] | None = None  # the run that more of the same drag replaces

    @property
    def titles(self) -> dict[FitResult, str]:
        """Title each run by its name, or else by its number, as the commands do."""
        return {run: self.names.get(run) or f"Run {number}" for number, run in enumerate(self.runs, 1)}

    def add(self, run: FitResult, dragged_field: str | None) -> FitResult:
        """List a run, and return it as it is listed."""
        run = _sharing_features(run, self.runs)
        replaced = self.dragged[1] if self.dragged and self.dragged[0] == dragged_field else None
        self.runs = (*(other for other in self.runs if other is not replaced), run)
        self.dragged = (dragged_field, run) if dragged_field else None
        return run

    def rename(self, run: FitResult, name: str) -> None:
        self.names[run] = " ".join(name.split())
        self.dragged = None  # a named run is worth keeping

    def remove(self, run: FitResult) -> None:
        self.names.pop(run, None)
        self.runs = tuple(other for other in self.runs if other is not run)

    def swap(self, old: FitResult, new: FitResult) -> None:
        self.runs = tuple(new if run is old else run for run in self.runs)
        self.names = {new if run is old else run: name for run, name in self.names.items()}
        if self.dragged and self.dragged[1] is old:
            self.dragged = self.dragged[0], new

    def put_aside(self, dataset: Dataset) -> None:
        """Keep a dataset's edits and new rows, unless a run holds them."""
        if has_own_work(dataset) and not any(run.data.dataset is dataset for run in self.runs):
            self.set_aside = (*(each for each in self.set_aside if each is not dataset), dataset)

    def take_back(self, dataset: Dataset) -> None:
        """Drop what was set aside with a dataset's edits, since they are in use again."""
        self.set_aside = tuple(each for each in self.set_aside if not _has_same_edits(each, dataset))


def find_again(run: FitResult, runs: Iterable[FitResult]) -> FitResult | None:
    """Find a run that may have been replaced meanwhile, as by its assessment. Its metric never is."""
    return next((each for each in runs if each.metric is run.metric), None)


def _sharing_features(result: FitResult, runs: tuple[FitResult, ...]) -> FitResult:
    """Make runs that prepare the rows the same way hold one copy, which may be hundreds of megabytes."""
    for run in runs:
        is_same = (run.settings.split, run.settings.preparation) == (
            result.settings.split,
            result.settings.preparation,
        )
        if (
            is_same
            and run.data.dataset is result.data.dataset
            and run.data.features is not result.data.features
        ):
            return replace(result, data=replace(result.data, features=run.data.features))
    return result


def on_dataset(run: FitResult, dataset: Dataset) -> FitResult:
    """Move a run to a dataset that differs at most in the rows without a class, which no fit sees."""
    return run if run.data.dataset is dataset else replace(run, data=replace(run.data, dataset=dataset))


def has_own_work(dataset: Dataset) -> bool:
    """Tell whether a dataset holds anything that its file doesn't."""
    return bool(edits_of(dataset)) or has_added_rows(dataset)


def describe_own_work(dataset: Dataset) -> str:
    edits = counted(len(edits_of(dataset)), "edit") if edits_of(dataset) else ""
    return " and ".join(filter(None, [edits, "the new rows" if has_added_rows(dataset) else ""]))


def _has_same_edits(first: Dataset, second: Dataset) -> bool:
    return as_read(first) is as_read(second) and edits_of(first) == edits_of(second)
