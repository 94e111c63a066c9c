"""What is predicted: classes, or numbers. Splitters, models and scores ask the target, not its kind.

A rule gives *expectations* of the target's `outcomes`: the classes' probabilities, or a number in one column.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from lmnn_core.data.target_words import ClassWords, NumberWords, Words
from lmnn_core.utils.arrays import Bools, Floats, Ints, Outcomes
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import counted

CLASSIFICATION, REGRESSION = TASKS = "classification", "regression"
FEWEST_NUMBERS = 10  # rows
_LARGEST = 1e30  # beyond it, single precision overflows
_BINS, _ROWS_IN_BIN = 5, 10  # at most; at least, unless there are only two
_WILD_GAP, _ROWS_FOR_WILD = 2.0, 100  # ranges of the other rows; one row in so many may be wild, at each end


class _Rows:
    """What any target knows: a value for each row, and which rows belong together."""

    values: Outcomes
    groups: Ints | None  # (n,) rows of one group are one piece of evidence, and are never parted

    def __len__(self) -> int:
        return len(self.values)

    @property
    def labels(self) -> Ints:
        """Rows with the same label are alike: a metric draws them together."""
        return self.labels_of(self.values)

    def labels_of(self, values: Outcomes) -> Ints:
        raise NotImplementedError

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels)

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
    def can_train(self) -> bool:
        """Whether these rows give a metric something to pull and something to push."""
        return bool(np.count_nonzero(self.sizes) >= 2 and self.sizes.max() >= 2)

    def weights(self, is_balanced: bool = False) -> Floats:
        """The rows' weights sum to 1, and with `is_balanced` to the same within each class."""
        if not is_balanced:
            return np.full(len(self), 1 / len(self))
        weights: Floats = 1 / (self.sizes[self.labels] * np.count_nonzero(self.sizes))
        return weights

    def balancing_weights(self) -> Floats:
        """What a row of each class counts for, if every class is to count alike."""
        weights: Floats = 1 / np.maximum(self.sizes, 1)
        return weights


@dataclass(frozen=True, eq=False)
class Classes(_Rows):
    """The class of each row."""

    task: ClassVar[str] = CLASSIFICATION
    words: ClassVar[Words] = ClassWords()
    unknown: ClassVar[int] = -1  # in place of a prediction

    values: Ints  # (n,) from 0
    count: int  # of classes, some of which may have no row here
    groups: Ints | None = None

    @classmethod
    def of(cls, labels: Ints, groups: Ints | None = None) -> Self:
        return cls(labels, int(labels.max()) + 1, groups)

    def only(self, rows: Ints) -> Self:
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, values=self.values[rows], groups=groups)

    def labels_of(self, values: Outcomes) -> Ints:
        return values

    @property
    def strata(self) -> Ints:
        """Splits share out the rows of each stratum, and leave some of each for training."""
        return self.values

    @property
    def scarce(self) -> str:
        """What there are too few of, where none can be held out."""
        return f"{self.unit_name} in each class"

    @property
    def outcomes(self) -> Floats:
        """What a smoother smooths: (n, classes), with a 1 in each row's own."""
        outcomes = np.zeros((len(self), self.count))
        outcomes[np.arange(len(self)), self.values] = 1
        return outcomes

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.values, minlength=self.count)

    @property
    def baseline(self) -> int:
        """The best prediction that takes no look at the features: the commonest class."""
        return int(self.sizes.argmax())

    def baseline_for(self, judged: "Target") -> int:
        """The commonest class among those of the judged rows, since anything would beat another."""
        return int(np.where(judged.sizes > 0, self.sizes, -1).argmax())

    def losses(self, predictions: Outcomes | float) -> Floats:
        """Each row's loss: 1 where it is taken for another class."""
        losses: Floats = (self.values != predictions).astype(np.float64)
        return losses

    def comparable_losses(self, predictions: Outcomes | float) -> Floats:
        """The losses by which two ways to predict are compared: without a unit, and none of them wild."""
        return self.losses(predictions)

    def error(self, predictions: Outcomes | float, is_balanced: bool = False) -> float:
        losses = self.losses(predictions)
        return float(losses @ self.weights(True) if is_balanced else losses.mean())

    def brier_losses(self, expectations: Floats) -> Floats:
        """The squared error of each row's expectations, without a unit."""
        losses: Floats = np.square(expectations - self.outcomes).sum(axis=1)
        return losses

    def merits(self, expectations: Floats, values: Outcomes) -> Floats:
        """How well each row of `expectations` foresaw its value: the probability of its own class."""
        return expectations[np.arange(len(values)), values]


@dataclass(frozen=True, eq=False)
class Numbers(_Rows):
    """A number for each row. Its bins, and what counts as wild, follow from these rows alone."""

    task: ClassVar[str] = REGRESSION
    words: ClassVar[Words] = NumberWords()
    unknown: ClassVar[float] = math.nan
    count: ClassVar[int] = 1  # the columns of `outcomes`

    values: Floats  # (n,)
    groups: Ints | None = None

    def only(self, rows: Ints) -> Self:
        return type(self)(self.values[rows], None if self.groups is None else self.groups[rows])

    def edges_of(self, count: int) -> Floats:
        """The lowest value in each of so many bins but the first. Ties stay together, by their mean rank."""
        distinct, sizes = np.unique(self.values, return_counts=True)
        bins = (2 * np.cumsum(sizes) - sizes) * count // max(2 * len(self), 1)
        edges: Floats = distinct[1:][np.diff(bins) > 0]
        return edges

    @cached_property
    def edges(self) -> Floats:
        return self.edges_of(min(max(len(self) // _ROWS_IN_BIN, 2), _BINS))

    @cached_property
    def labels(self) -> Ints:
        return self.labels_of(self.values)

    def labels_of(self, values: Outcomes) -> Ints:
        return np.searchsorted(self.edges, values, "right")

    @property
    def strata(self) -> Ints:
        """The bins, unless one lies within a single group, which could then never be held out."""
        bins_of_units = np.unique(np.stack([self.labels, self.units]), axis=1)[0]
        return self.labels if np.bincount(bins_of_units).min() >= 2 else np.zeros(len(self), np.int64)

    @property
    def scarce(self) -> str:
        return f"{self.unit_name} with different outcomes"

    @cached_property
    def tame(self) -> Floats:
        """The values, with each wild one drawn in to the most extreme of the others.

        Wild are a few values beyond a gap that is far wider than the range of the rest.
        """
        ordered, few = np.sort(self.values), len(self) // _ROWS_FOR_WILD + 1
        if len(self) < FEWEST_NUMBERS or ordered[few] == ordered[-few - 1]:
            return self.values
        low, high = (_last_tame(side[few:], few) for side in (-ordered[::-1], ordered))
        return self.values.clip(-low, high)

    @property
    def is_wild(self) -> Bools:
        wild: Bools = self.tame != self.values
        return wild

    @property
    def outcomes(self) -> Floats:
        return self.tame[:, None]

    @property
    def baseline(self) -> float:
        return float(self.tame.mean())

    def baseline_for(self, judged: "Target") -> float:
        return self.baseline

    @property
    def deviation(self) -> float:
        return float(self.tame.std()) or 1.0

    def losses(self, predictions: Outcomes | float) -> Floats:
        return np.square(self.values - predictions)

    def comparable_losses(self, predictions: Outcomes | float) -> Floats:
        return np.square((self.tame - predictions) / self.deviation)

    def error(self, predictions: Outcomes | float, is_balanced: bool = False) -> float:
        """The root of the mean squared error."""
        return math.sqrt(self.losses(predictions).mean())

    def brier_losses(self, expectations: Floats) -> Floats:
        return self.comparable_losses(expectations[:, 0])

    def merits(self, expectations: Floats, values: Outcomes) -> Floats:
        """How well each row of `expectations` foresaw its value. Their mean is R²."""
        errors = expectations[:, 0] - values.clip(self.tame.min(), self.tame.max())
        merits: Floats = 1 - np.square(errors / self.deviation)
        return merits


def _last_tame(ordered: Floats, few: int) -> float:
    before = ordered[-few - 1 : -1]
    is_gap = ordered[-few:] - before > _WILD_GAP * (before - ordered[0])
    return float(before[is_gap.argmax()] if is_gap.any() else ordered[-1])


Target = Classes | Numbers


def predictions_of(expectations: Floats) -> Outcomes:
    """Gives each row's likeliest class, or its number."""
    found: Outcomes = expectations[:, 0] if expectations.shape[1] == 1 else expectations.argmax(axis=1)
    return found


def confidence_in(predictions: Outcomes, expectations: Floats) -> Floats:
    """Gives the probability of each predicted class, which a threshold may leave below a half."""
    columns = predictions if expectations.shape[1] > 1 else 0
    confidence: Floats = expectations[np.arange(len(expectations)), columns]
    return confidence


def is_known(predictions: Outcomes) -> Bools:
    """Tells which predictions are not their target's `unknown`."""
    return ~np.isnan(predictions) if predictions.dtype.kind == "f" else predictions >= 0


def check_numbers(values: Floats, subject: str) -> None:
    """Refuses numbers that can't be predicted. `subject` begins the sentence."""
    if len(values) < FEWEST_NUMBERS:
        raise InputError(
            f"{subject} has {counted(len(values), 'number')}, and a fit needs at least ten rows."
        )
    if not np.abs(values).max() < _LARGEST:
        raise InputError(f"{subject} has numbers above {_LARGEST:g} in size, which is too large to fit.")
    if np.ptp(values) < 1 / _LARGEST:
        raise InputError(f"{subject} is {values[0]:g} in every row, so there is nothing to predict.")
