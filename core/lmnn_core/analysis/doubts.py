"""A run's doubtful labels, laid over the data on show, which may have been edited since."""

from dataclasses import dataclass

import numpy as np

from lmnn_core.analysis.two_runs import places_in
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits.edited_dataset import as_read
from lmnn_core.evaluation.assessment.suspects import find_suspects
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Doubts:
    """Likeliest wrong label first."""

    run: FitResult
    rows: Ints  # of the data on show
    suggested: Ints  # among its classes; -1 where that class is gone
    scores: Floats
    is_doubtful: Bools
    is_outlier: Bools
    is_edited: Bools  # it has another class than the run knew


def is_same_reading(first: Dataset, second: Dataset) -> bool:
    """Whether only edits and new rows set them apart, so that a key means the same row in both."""
    first, second = as_read(first), as_read(second)
    return first.values is second.values and first.features is second.features


def classes_in(dataset: Dataset, run: FitResult) -> Ints:
    """For each class of the run, its index in `dataset`, also under another name; -1 if it is gone."""
    own = run.data.dataset
    by_colour = {colour: label for label, colour in enumerate(dataset.colour_indices.tolist())}
    by_name = {name: label for label, name in enumerate(dataset.class_names)}
    classes = zip(own.class_names, own.colour_indices.tolist(), strict=True)
    return np.array([by_name.get(name, by_colour.get(colour, -1)) for name, colour in classes])


def doubts_of(run: FitResult, dataset: Dataset) -> Doubts:
    assert run.assessment is not None
    found, classes = find_suspects(run.data.dataset, run.assessment), classes_in(dataset, run)
    rows = places_in(dataset, run.data.dataset)[found.rows]
    kept = rows >= 0
    return Doubts(
        run,
        rows[kept],
        classes[found.suggested[kept]],
        found.scores[kept],
        found.is_doubtful[kept],
        found.is_outlier[kept],
        classes[found.given[kept]] != dataset.labels[rows[kept]],
    )
