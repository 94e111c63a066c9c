"""Every row, by how likely its label is to be wrong."""

from dataclasses import dataclass

import numpy as np

from lmnn_core.arrays import Bools, Floats, Ints
from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.assessment.record import Assessment

_DOUBTFUL = 0.75  # a score at which the suggested class leads the given one by a half
_OUTLYING_SHARE, _OUTLYING_REMOTENESS = 0.01, 2.0  # an outlier is among the farthest, and this far


@dataclass(frozen=True, eq=False)
class Suspects:
    """Likeliest wrong label first."""

    rows: Ints  # of the dataset
    given: Ints
    suggested: Ints  # the likeliest class, which is mostly the given one
    scores: Floats  # 0 to 1; above a half, another class is likelier than the given one
    is_outlier: Bools  # so far from all other rows that they can say little of its class

    @property
    def is_doubtful(self) -> Bools:
        doubtful: Bools = self.scores >= _DOUBTFUL
        return doubtful

    @property
    def kinds(self) -> list[str]:
        return list(
            map(str, np.select([self.is_outlier, self.is_doubtful], ["outlier", "doubtful label"], ""))
        )


def find_suspects(dataset: Dataset, assessment: Assessment) -> Suspects:
    given, others = dataset.labels[assessment.rows], assessment.chances.copy()
    own = others[np.arange(len(given)), given]
    others[np.arange(len(given)), given] = 0
    far = max(float(np.quantile(assessment.remoteness, 1 - _OUTLYING_SHARE)), _OUTLYING_REMOTENESS)
    is_outlier, leads = assessment.remoteness > far, others.max(axis=1) - own
    # An outlier's lead is cut to below that of any doubtful label. A class's only row has none to learn from.
    scores = np.where(own > 0, (1 + np.where(is_outlier & (leads > 0), leads / 2, leads)) / 2, 0)
    order = np.argsort(-scores, kind="stable")
    suggested = np.where(own > 0, assessment.predictions, given)
    return Suspects(assessment.rows[order], given[order], suggested[order], scores[order], is_outlier[order])
