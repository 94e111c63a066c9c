"""How well one method did on one split."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lmnn_core.utils.arrays import Floats, Ints

UNJUDGED = -1  # in place of a class, where Stop left time for only a sample of the rows


@dataclass(frozen=True, eq=False)
class Score:
    """One method's predicted classes, in the order of `PreparedData.train` and `.test`."""

    train_predictions: Ints | None  # leave-one-out; None for a rule that has no such form
    test_predictions: Ints
    train_error: float | None
    test_error: float | None  # None without test rows
    train_error_by_k: Floats  # entry 0 is k = 1; empty for a rule that is no vote
    test_error_by_k: Floats

    @property
    def train_rows(self) -> int:
        """How many the training error is of."""
        return 0 if self.train_predictions is None else int(np.sum(self.train_predictions != UNJUDGED))

    @property
    def test_rows(self) -> int:
        return int(np.sum(self.test_predictions != UNJUDGED))

    @classmethod
    def of_test_rows(cls, predictions: Ints, truth: Ints) -> Self:
        error = float(np.mean(predictions != truth)) if len(truth) else None
        return cls(None, predictions, None, error, np.empty(0), np.empty(0))
