"""A run's suspect labels, matched to the data on show, which may have been edited since."""

from dataclasses import dataclass

import numpy as np

from lmnn_core.analysis.matching import classes_in, places_in
from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.assessment.record import find_suspects
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Bools, Floats, Ints, Outcomes


@dataclass(frozen=True, eq=False)
class SuspectLabels:
    """The rows, ranked with the likeliest wrong label first."""

    run: FitResult
    rows: Ints  # of the data on show
    suggested: Outcomes  # a number, or one of its classes; -1 where that class is gone
    scores: Floats
    is_doubtful: Bools
    is_outlier: Bools
    is_unrecognised: Bools
    is_edited: Bools  # it has another class than the run knew
    intervals: Floats | None = None  # (rows, 2) around suggested numbers


def suspect_labels(run: FitResult, dataset: Dataset) -> SuspectLabels:
    assert run.assessment is not None
    found, classes = find_suspects(run.data.dataset, run.assessment), classes_in(dataset, run)
    rows = places_in(dataset, run.data.dataset)[found.rows]
    is_present = rows >= 0
    suggested, given = found.suggested[is_present], found.given[is_present]
    if not dataset.is_numeric:
        suggested, given = classes[suggested], classes[given]
    ends, places = run.assessment.intervals, np.searchsorted(run.assessment.rows, found.rows[is_present])
    return SuspectLabels(
        run,
        rows[is_present],
        suggested,
        found.scores[is_present],
        found.is_doubtful[is_present],
        found.is_outlier[is_present],
        found.is_unrecognised[is_present],
        given != dataset.target.values[rows[is_present]],
        None if ends is None else ends[places],
    )
