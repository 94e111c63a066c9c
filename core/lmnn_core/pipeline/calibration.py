"""What folds of the training rows say of a metric's distances."""

from dataclasses import dataclass, field

import numpy as np

from lmnn_core.utils.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Calibration:
    """The defaults stand in where no row could be held out."""

    width: float = 1.0  # T of the soft vote, in margins
    held: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # indices into the training rows
    # Of those rows from the rest, over the rest's from each other, since each fit has a scale of its own.
    remoteness: Floats = field(default_factory=lambda: np.empty(0))
