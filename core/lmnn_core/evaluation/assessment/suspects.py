"""Every row, by how likely its label is to be wrong."""

from dataclasses import dataclass

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.assessment.record import Assessment
from lmnn_core.utils.arrays import Bools, Floats, Ints

_DOUBTFUL = 0.9
_RECOGNISED_SHARE = 0.1  # of a class's rows: if fewer are taken for it, the fault is the vote's
_FEWEST_IN_CLASS = 5  # fewer may well be a misspelling
_OUTLYING_SHARE, _OUTLYING_REMOTENESS = 0.01, 2.0  # an outlier is among the farthest, and this far


@dataclass(frozen=True, eq=False)
class Suspects:
    """Likeliest wrong label first."""

    rows: Ints  # of the dataset
    given: Ints
    suggested: Ints  # the likeliest class, which is mostly the given one
    scores: Floats  # 0 to 1: the probability of all the other classes, but less for an outlier
    is_outlier: Bools  # so far from all other rows that they can say little of its class
    is_doubtful: Bools

    @property
    def kinds(self) -> list[str]:
        return list(
            map(str, np.select([self.is_outlier, self.is_doubtful], ["outlier", "doubtful label"], ""))
        )


def find_suspects(dataset: Dataset, assessment: Assessment) -> Suspects:
    far = max(float(np.quantile(assessment.remoteness, 1 - _OUTLYING_SHARE)), _OUTLYING_REMOTENESS)
    is_outlier, doubts = assessment.remoteness > far, assessment.doubts
    # That puts an outlier below any doubtful label.
    scores = np.where(is_outlier, np.minimum(doubts, (doubts + 0.5) / 2), doubts)
    given, suggested = dataset.labels[assessment.rows], assessment.suggested
    sizes, found = np.bincount(given), np.bincount(given, suggested == given)
    is_judged = (found >= _RECOGNISED_SHARE * sizes) | (sizes < _FEWEST_IN_CLASS)
    is_doubtful = (scores >= _DOUBTFUL) & (suggested != given) & is_judged[given]
    order = np.argsort(-scores, kind="stable")
    rows = assessment.rows[order]
    return Suspects(
        rows, given[order], suggested[order], scores[order], is_outlier[order], is_doubtful[order]
    )
