"""How much a column has to do with the others. A class tends to bear on all features, a feature on a few."""

from collections.abc import Sequence

import numpy as np

from lmnn_core.data.columns.column import Column
from lmnn_core.utils.arrays import Ints

_SAMPLED_ROWS, _SAMPLED_COLUMNS = 2000, 50
_QUANTILES = (0.2, 0.4, 0.6, 0.8)
_FEW_VALUES = 8


def association(column: Column, others: Sequence[Column]) -> float:
    """The mean of Cramér's V², less what chance gives: about 0 for no tie, and 1 for a copy."""
    codes = _codes(column, is_binned=False)
    sampled = others[:: 1 + len(others) // _SAMPLED_COLUMNS]
    return sum(_cramer(codes, _codes(other, is_binned=True)) for other in sampled) / max(len(sampled), 1)


def _codes(column: Column, is_binned: bool) -> Ints:
    # At random, since a fixed stride could fall in step with the classes.
    count = len(column.cells)
    rows = np.random.default_rng(0).choice(count, min(count, _SAMPLED_ROWS), replace=False)
    values = column.numbers.values[rows] if column.is_numeric else column.texts.take(rows).to_numpy()
    codes = np.unique(values, return_inverse=True)[1]
    if is_binned and column.is_numeric and codes.max() >= _FEW_VALUES:
        return np.unique(np.searchsorted(np.quantile(codes, _QUANTILES), codes), return_inverse=True)[1]
    return codes


def _cramer(first: Ints, second: Ints) -> float:
    seen = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(seen, (first, second), 1)
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / len(first)
    excess = ((seen - expected) ** 2 / expected).sum() - first.max() * second.max()
    return float(excess / len(first) / max(1, min(seen.shape) - 1))
