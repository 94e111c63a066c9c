"""What is predicted. Splitters, models and scores ask the target, and need not know its kind."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lmnn_core.utils.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Classes:
    """The class of each row, and which rows belong together."""

    values: Ints  # (n,) from 0
    count: int  # of classes, some of which may have no row here
    groups: Ints | None = None  # (n,) rows of one group are one piece of evidence, and are never parted

    @classmethod
    def of(cls, labels: Ints, groups: Ints | None = None) -> Self:
        return cls(labels, int(labels.max()) + 1, groups)

    def __len__(self) -> int:
        return len(self.values)

    def only(self, rows: Ints) -> Self:
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, values=self.values[rows], groups=groups)

    @property
    def labels(self) -> Ints:
        """Rows with the same label are alike: a metric draws them together, and folds share them out."""
        return self.values

    @property
    def outcomes(self) -> Floats:
        """What a smoother smooths: (n, classes), with a 1 in each row's own."""
        outcomes = np.zeros((len(self), self.count))
        outcomes[np.arange(len(self)), self.values] = 1
        return outcomes

    @property
    def units(self) -> Ints:
        """Each row's group, or else the row itself, numbered from 0."""
        return np.arange(len(self)) if self.groups is None else np.unique(self.groups, return_inverse=True)[1]

    @property
    def unit_count(self) -> int:
        return len(self) if self.groups is None else len(np.unique(self.groups))

    @property
    def unit_name(self) -> str:
        return "rows" if self.groups is None else "groups"

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.values, minlength=self.count)

    @property
    def can_train(self) -> bool:
        """Whether these rows give a metric something to pull and something to push."""
        return bool(np.count_nonzero(self.sizes) >= 2 and self.sizes.max() >= 2)

    @property
    def baseline(self) -> int:
        """The best prediction that takes no look at the features: the commonest class."""
        return int(self.sizes.argmax())

    def losses(self, predictions: Ints | int) -> Floats:
        """Each row's loss: 1 where it is taken for another class."""
        losses: Floats = (self.values != predictions).astype(np.float64)
        return losses

    def weights(self, is_balanced: bool = False) -> Floats:
        """The rows' weights sum to 1, and with `is_balanced` to the same within each class."""
        if not is_balanced:
            return np.full(len(self), 1 / len(self))
        weights: Floats = 1 / (self.sizes[self.values] * np.count_nonzero(self.sizes))
        return weights

    def error(self, predictions: Ints | int, is_balanced: bool = False) -> float:
        losses = self.losses(predictions)
        return float(losses @ self.weights(True) if is_balanced else losses.mean())

    def balancing_weights(self) -> Floats:
        """What a row of each class counts for, if every class is to count alike."""
        weights: Floats = 1 / np.maximum(self.sizes, 1)
        return weights


Target = Classes
