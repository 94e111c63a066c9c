"""How well one method did on one split."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lmnn_core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Score:
    """One method's predicted classes, in the order of `PreparedData.train` and `.test`."""

    train_predictions: Ints | None  # leave-one-out; None for a rule that has no such form
    test_predictions: Ints
    train_error: float | None
    test_error: float | None  # None without test rows
    train_error_by_k: Floats  # entry 0 is k = 1; empty for a rule that is no vote
    test_error_by_k: Floats

    @classmethod
    def of_test_rows(cls, predictions: Ints, truth: Ints) -> Self:
        error = float(np.mean(predictions != truth)) if len(truth) else None
        return cls(None, predictions, None, error, np.empty(0), np.empty(0))
