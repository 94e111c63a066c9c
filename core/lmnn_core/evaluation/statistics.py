"""Intervals and tests for figures from held-out rows. A group is one piece of evidence."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lmnn_core.data.target import Classes, Numbers
from lmnn_core.utils.arrays import Floats, Ints

SIGNIFICANCE, Z_95 = 0.05, 1.96
# In a cross-validation each row is judged by the others and helps to judge them, which ties their errors in
# pairs. For a rule that looks at one neighbour, on noise, that nearly doubles the variance.
OVERLAP = 1.5
Interval = tuple[float, float, float]  # the figure, and the ends of its 95% interval


def unit_sums(values: Floats, groups: Ints | None) -> Floats:
    """Sums the rows of each group."""
    if groups is None:
        return values
    units = np.unique(groups, return_inverse=True)[1]
    sums = np.zeros((units.max() + 1, *values.shape[1:]))
    np.add.at(sums, units, values)
    return sums


def proportion(hits: Floats, weights: Floats, groups: Ints | None, overlap: float = 1.0) -> Interval:
    """Gives the weighted mean of values from 0 to 1, with Wilson's interval for what they are worth."""
    weights = weights / weights.sum()
    mean = float(np.clip(hits @ weights, 0, 1))
    variance = np.square(unit_sums((hits - mean) * weights, groups)).sum()
    count = 1 / np.square(weights).sum()
    if groups is not None:
        units = 1 / np.square(unit_sums(weights, groups)).sum()
        # Few groups also make their own variance unsure: this is Student's correction, to its first order.
        variance *= (1 + (Z_95**2 + 1) / (4 * max(units - 1, 1))) ** 2 * units / max(units - 1, 1)
        count = np.clip(mean * (1 - mean) / variance, units, count) if variance > 1e-24 else units
    return wilson(mean, float(count) / overlap)


def root_mean(squares: Floats, groups: Ints | None, overlap: float = 1.0) -> Interval:
    """Gives the root of the mean of squared errors. The interval is Student's, for the mean's logarithm."""
    from scipy.special import stdtrit

    if not (mean := float(squares.mean())):
        return 0.0, 0.0, 0.0
    by_unit = unit_sums(squares / mean - 1, groups) / len(squares)
    free = max(len(by_unit) - 1, 1)
    # A few rows seldom show the tail, so they are no surer than normal errors would be.
    variance = max(np.square(by_unit).sum() * len(by_unit) / free, 2 / len(squares)) * overlap
    factor, root = float(np.exp(stdtrit(free, 1 - SIGNIFICANCE / 2) * np.sqrt(variance) / 2)), mean**0.5
    return root, root / factor, root * factor


def wilson(mean: float, count: float) -> Interval:
    extra = Z_95**2 / count
    centre, reach = mean + extra / 2, np.sqrt(extra * mean * (1 - mean) + extra**2 / 4)
    low, high = float((centre - reach) / (1 + extra)), float((centre + reach) / (1 + extra))
    return mean, min(max(low, 0.0), mean), max(min(high, 1.0), mean)


def z_score(mistakes: Floats, others: Floats, groups: Ints | None) -> float:
    """By how many standard errors the weighted `mistakes` are fewer: McNemar's test, for any weights.

    Groups that disagree widen the error, and the few that there may be make it Student's.
    """
    gains = others - mistakes
    if not (differing := np.abs(gains[np.abs(gains) > 1e-15])).size:
        return 0.0
    size = max(abs(gains.sum()) - differing.mean() / 2, 0)  # corrected for the steps of a count
    score = size / np.sqrt(np.square(gains).sum())
    if groups is not None:
        by_unit = unit_sums(gains - gains.mean(), groups)
        free = max(len(by_unit) - 1, 1)
        # Where every group gains alike, the signs of their gains are still all the evidence there is.
        variance = max(np.square(by_unit).sum() * len(by_unit) / free, np.square(gains).sum())
        score = min(np.sqrt((free - 0.5) * np.log1p(size**2 / variance / free)), np.sqrt(len(by_unit)))
    return float(np.sign(gains.sum()) * score)


@dataclass(frozen=True)
class Estimate:
    """A mean over splits with its 95% interval. One split gives the whole range of a share, or a point."""

    mean: float
    low: float
    high: float
    unit: str | None = None  # as in `wording.error_text`


@dataclass(frozen=True)
class Resampling:
    """Statistics of a value for each of J splits whose training rows overlap, NaN where there is none.

    The variance of their mean is not s² / J but about (1 / J + test rows / training rows) s² (Nadeau and
    Bengio, Machine Learning 52, 2003).
    """

    train_rows: float
    test_rows: float
    unit: str | None = None  # of a number's errors; None for shares of wrong rows
    deviation: float = 1.0  # of that number

    words, reach_of_one = Classes.words, np.inf  # the reach of a single split's interval

    def estimate(self, values: Floats, lowest: float = 0.0) -> Estimate | None:
        from scipy.special import stdtrit

        values = values[~np.isnan(values)]
        if not len(values):
            return None
        if len(values) == 1:
            return self._around(float(values[0]), self.reach_of_one, lowest)
        reach = float(stdtrit(len(values) - 1, 1 - SIGNIFICANCE / 2)) * self._standard_error(values)
        return self._around(float(values.mean()), reach, lowest)

    def _around(self, mean: float, reach: float, lowest: float) -> Estimate:
        return Estimate(mean, max(mean - reach, lowest), min(mean + reach, 1.0))

    def p_value(self, differences: Floats) -> float | None:
        """The test is two-sided, against a mean of 0."""
        from scipy.special import stdtr

        differences = differences[~np.isnan(differences)]
        if len(differences) < 2:
            return None
        return float(
            2 * stdtr(len(differences) - 1, -abs(differences.mean()) / self._standard_error(differences))
        )

    def is_lower(self, first: Floats, second: Floats, level: float = SIGNIFICANCE) -> bool:
        p_value = self.p_value(first - second)
        return p_value is not None and p_value < level and bool(np.nanmean(first - second) < 0)

    def _standard_error(self, values: Floats) -> float:
        # Splits that happen to agree prove no certainty: an error is only known to the nearest test row.
        variance = max(values.var(ddof=1), self.deviation**2 / (12 * self.test_rows**2))
        return float(np.sqrt((1 / len(values) + self.test_rows / self.train_rows) * variance))


class NumberResampling(Resampling):
    """The errors of a number have a unit, and no upper end."""

    words, reach_of_one = Numbers.words, 0.0

    def _around(self, mean: float, reach: float, lowest: float) -> Estimate:
        return Estimate(mean, mean - reach if lowest else max(mean - reach, 0.0), mean + reach, self.unit)


def holm(p_values: Mapping[str, float]) -> dict[str, float]:
    """Corrects p-values by Holm's procedure, since one of many would often differ by luck."""
    corrected, largest = {}, 0.0
    for place, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        corrected[name] = largest = min(max(largest, (len(p_values) - place) * p_values[name]), 1.0)
    return corrected
