"""What an assessment keeps of its cross-validation, and the doubtful labels that follow from that."""

from dataclasses import dataclass

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.target import Target, predictions_of
from lmnn_core.evaluation.scores import ClassScores, class_scores
from lmnn_core.evaluation.statistics import OVERLAP
from lmnn_core.model.pipeline import Threshold
from lmnn_core.utils.arrays import Bools, Floats, Ints, Outcomes


@dataclass(frozen=True)
class Importance:
    """How much the probability of a row's own class falls when one of the user's columns is shuffled.

    For a number, it is the fall in R².
    """

    column: str
    mean: float
    low: float  # of its 95% interval
    high: float
    stand_in: str | None = None  # a column that says nearly the same, and so hides this one's worth


@dataclass(frozen=True)
class Subset:
    """The training rows' choice of `columns`. `error` is of as many, chosen afresh in each fold."""

    columns: tuple[str, ...]
    error: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Assessment:
    """For a number, `probabilities` is one column of predictions, and `suggested` the same again."""

    rows: Ints  # sorted rows of the dataset: all that a fit could use
    probabilities: Floats  # (rows, classes); 0 for a class that the row's fold had not seen
    plain: Outcomes  # (rows,) the class by plain distance, with the same preparation and rule
    doubts: Floats  # (rows,) the probability of all classes but the given one, by the second vote
    suggested: Outcomes  # (rows,) the likeliest class, by the same vote
    remoteness: Floats  # (rows,) the standardised distance to the nearest others, over its median
    importance: tuple[Importance, ...]  # in the order of the table
    subsets: tuple[Subset, ...] = ()  # from the fewest columns; made on request
    intervals: Floats | None = None  # (rows, 2) around predicted numbers
    plain_probabilities: Floats | None = None  # (rows,) of the second of two classes, by plain distance
    threshold: Threshold | None = None  # as found on all these rows
    decisions: Ints | None = None  # (rows,) the classes under a threshold, which is cross-fitted if found

    @property
    def predictions(self) -> Outcomes:
        return predictions_of(self.probabilities) if self.decisions is None else self.decisions

    def truth(self, dataset: Dataset) -> Target:
        return dataset.target.only(self.rows)

    def class_scores(self, dataset: Dataset) -> list[ClassScores]:
        return class_scores(self.truth(dataset), self.probabilities, self.predictions, OVERLAP)


_DOUBTFUL = 0.9
_RECOGNISED_SHARE = 0.1  # of a class's rows: if fewer are taken for it, the fault is the vote's
_FEWEST_IN_CLASS = 5  # fewer may well be a misspelling
_OUTLYING_SHARE, _OUTLYING_REMOTENESS = 0.01, 2.0  # an outlier is among the farthest, and this far


@dataclass(frozen=True, eq=False)
class Suspects:
    """Every row, with the likeliest wrong label first."""

    rows: Ints  # of the dataset
    given: Outcomes
    suggested: Outcomes  # the likeliest class, which is mostly the given one; or the predicted number
    scores: Floats  # 0 to 1: the probability of all the other classes, but less where that is no evidence
    is_outlier: Bools  # so far from all other rows that they can say little of its class
    is_unrecognised: Bools  # taken for another class, as nearly all rows of its own are

    @property
    def is_doubtful(self) -> Bools:
        return self.scores >= _DOUBTFUL

    @property
    def kinds(self) -> list[str]:
        doubtful = "doubtful value" if self.given.dtype.kind == "f" else "doubtful label"
        cases = [self.is_outlier, self.is_doubtful, self.is_unrecognised]
        return list(map(str, np.select(cases, ["outlier", doubtful, "unrecognised class"], "")))


def find_suspects(dataset: Dataset, assessment: Assessment) -> Suspects:
    far = max(float(np.quantile(assessment.remoteness, 1 - _OUTLYING_SHARE)), _OUTLYING_REMOTENESS)
    is_outlier, doubts = assessment.remoteness > far, assessment.doubts
    given, suggested = assessment.truth(dataset).values, assessment.suggested
    is_unrecognised = np.zeros(len(given), bool)
    if not dataset.is_numeric:
        labels = dataset.labels[assessment.rows]
        sizes, found = np.bincount(labels), np.bincount(labels, suggested == given)
        is_missed = (found < _RECOGNISED_SHARE * sizes) & (sizes >= _FEWEST_IN_CLASS)
        is_unrecognised = is_missed[labels] & (suggested != given)
    # Such rows stay in their order, below any doubtful label.
    is_excused = is_outlier | is_unrecognised | (suggested == given)
    scores = np.where(is_excused, np.minimum(doubts, (doubts + 0.5) / 2), doubts)
    order = np.argsort(-scores, kind="stable")
    rows = assessment.rows[order]
    return Suspects(
        rows, given[order], suggested[order], scores[order], is_outlier[order], is_unrecognised[order]
    )
