"""What cross-fitting keeps. Everything else that is shown follows from this."""

from dataclasses import dataclass

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.verdict import Evidence
from lmnn_core.utils.arrays import Floats, Ints


@dataclass(frozen=True)
class Importance:
    """How much the probability of a row's own class falls when one of the user's columns is shuffled."""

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
    rows: Ints  # sorted rows of the dataset: all that a fit could use
    chances: Floats  # (rows, classes); 0 for a class that the row's fold had not seen
    plain: Ints  # (rows,) the class by the standardised Euclidean vote
    doubts: Floats  # (rows,) the probability of all classes but the given one, by the second vote
    suggested: Ints  # (rows,) the likeliest class, by the same vote
    remoteness: Floats  # (rows,) the standardised distance to the nearest others, over its median
    importance: tuple[Importance, ...]  # in the order of the table
    subsets: tuple[Subset, ...] = ()  # from the fewest columns; made on request

    @property
    def predictions(self) -> Ints:
        found: Ints = self.chances.argmax(axis=1)
        return found

    def evidence(self, dataset: Dataset, is_balanced: bool) -> Evidence:
        truth, groups = (
            dataset.labels[self.rows],
            None if dataset.groups is None else dataset.groups[self.rows],
        )
        commonest = int(np.bincount(truth).argmax())
        return Evidence(
            truth, self.predictions, self.plain, commonest, groups, is_balanced, is_cross_fitted=True
        )
