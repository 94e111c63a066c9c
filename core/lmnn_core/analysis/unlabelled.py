"""The rows without a class: predicting them, adding more from a file, and removing those again."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from lmnn_core.analysis.matching import classes_in, places_in
from lmnn_core.data.dataset import GUESS, Dataset, Pasted, ReadOptions
from lmnn_core.data.edits.edited_dataset import as_read, edits_of, with_edits, with_new_rows
from lmnn_core.data.rows import NEW, origins_of
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.notices import Notice

if TYPE_CHECKING:
    from lmnn_core.run.predictions import Details


@dataclass(frozen=True, eq=False)
class UnlabelledPredictions:
    """What a run, perhaps from before the latest edits, makes of each row of `Dataset.unlabelled`."""

    run: FitResult
    details: "Details"  # in the run's own classes and rows
    classes: Ints  # (m,) among those of the data on show; -1 where that class is gone
    nearest: Ints  # (m, 3) among its rows; -1 where there is none


def predict_unlabelled(run: FitResult, dataset: Dataset, monitor: Monitor = SILENT) -> UnlabelledPredictions:
    from lmnn_core.run.predictions import describe_rows

    assert dataset.unlabelled is not None
    details = describe_rows(run, dataset.unlabelled.values, monitor)
    places = np.append(places_in(dataset, run.data.dataset), -1)
    return UnlabelledPredictions(
        run,
        details,
        classes_in(dataset, run)[run.data.dataset.labels_of(details.predictions)],
        places[details.nearest],
    )


def with_rows_from(
    dataset: Dataset, source: str | Pasted, options: ReadOptions = GUESS, monitor: Monitor = SILENT
) -> tuple[Dataset, tuple[Notice, ...]]:
    from lmnn_core.data.new_rows import read_new_rows
    from lmnn_core.data.table import locate

    new = read_new_rows(source, dataset, options, monitor)
    places = zip(dataset.notes, locate(dataset.notes, list(new.cells)), strict=True)
    notes = {name: [*new.cells.values()][place].to_numpy() for name, place in places if place is not None}
    return with_new_rows(dataset, new.values, notes, thumbnails=new.thumbnails), new.notices


def without_added_rows(dataset: Dataset, last: int | None = None) -> Dataset:
    """Removes the added rows, or the `last` so many. Those that an edit names stay."""
    original, edits = as_read(dataset), edits_of(dataset)
    if not (unlabelled := original.unlabelled):
        return dataset
    named = [key for edit in edits for each in edit.assignments for key in each.rows]
    stays = (origins_of(unlabelled.row_keys) != NEW) | np.isin(unlabelled.row_keys, named)
    stays[: 0 if last is None else -last] = True
    return with_edits(replace(original, unlabelled=unlabelled.only(np.flatnonzero(stays)) or None), edits)


def has_added_rows(dataset: Dataset) -> bool:
    unlabelled = dataset.unlabelled
    return unlabelled is not None and bool((origins_of(unlabelled.row_keys) == NEW).any())
