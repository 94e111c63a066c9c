"""What folds of the training rows say of a metric's distances."""

from dataclasses import dataclass, field

import numpy as np

from lmnn_core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Calibration:
    """The defaults stand in where no row could be held out."""

    width: float = 1.0  # T of the soft vote, in margins
    held: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # indices into the training rows
    remoteness: Floats = field(default_factory=lambda: np.empty(0))  # of those, from the rest of their fold
