"""Intervals and tests for errors measured on splits whose training rows overlap.

Nadeau and Bengio (Machine Learning 52, 2003): the variance of a mean over J splits is not s² / J but about
(1 / J + test rows / training rows) s².
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from lmnn_core.evaluation.compare.records import Estimate
from lmnn_core.utils.arrays import Floats

LEVEL = 0.05


@dataclass(frozen=True)
class Resampling:
    """The mean sizes of the splits. Its methods take a value for each split, NaN where there is none."""

    train_rows: float
    test_rows: float

    def estimate(self, values: Floats, lowest: float = 0.0) -> Estimate | None:
        values = values[~np.isnan(values)]
        if not len(values):
            return None
        mean = float(values.mean())
        if len(values) == 1:
            return Estimate(mean, lowest, 1.0)
        reach = float(stdtrit(len(values) - 1, 1 - LEVEL / 2)) * self._standard_error(values)
        return Estimate(mean, max(mean - reach, lowest), min(mean + reach, 1.0))

    def p_value(self, differences: Floats) -> float | None:
        """Two-sided, against a mean of 0."""
        differences = differences[~np.isnan(differences)]
        if len(differences) < 2:
            return None
        return float(
            2 * stdtr(len(differences) - 1, -abs(differences.mean()) / self._standard_error(differences))
        )

    def is_lower(self, first: Floats, second: Floats, level: float = LEVEL) -> bool:
        p_value = self.p_value(first - second)
        return p_value is not None and p_value < level and bool(np.nanmean(first - second) < 0)

    def _standard_error(self, values: Floats) -> float:
        # Splits that happen to agree prove no certainty: an error is only known to the nearest test row.
        variance = max(values.var(ddof=1), 1 / (12 * self.test_rows**2))
        return float(np.sqrt((1 / len(values) + self.test_rows / self.train_rows) * variance))


def surviving(p_values: Mapping[str, float]) -> set[str]:
    """Holm's procedure: with many methods, one would often look different by luck alone."""
    survivors: set[str] = set()
    for name in sorted(p_values, key=p_values.__getitem__):
        if p_values[name] >= LEVEL / (len(p_values) - len(survivors)):
            break
        survivors.add(name)
    return survivors
