"""The two scalings for skewed measurements, fitted on each column's training cells."""

import numpy as np

from lmnn_core.utils.arrays import Floats

RANK_KNOTS = 256  # at most; a stored rank is then within 1 / 127 of the true one
_KNEE_QUANTILE = 0.05  # low, but not at the mercy of one stray tiny value
_WIDEST_RANGE = 1e100  # of a column's largest value to its knee, so that their ratio stays finite
_AS_GOOD_AS_ZERO = 1e-280  # between smaller knots, the slope of the interpolation would overflow


def log_knees(cells: Floats) -> Floats:
    """Each column's s of arcsinh(x / s), which is linear below s and a logarithm above; 0 if all are 0.

    It is one of the column's own magnitudes, so the unit cancels. A gap is NaN.
    """
    sizes = np.where(cells != 0, np.abs(cells), np.nan)
    largest = np.fmax.reduce(sizes, axis=0, initial=0)
    knees = np.maximum(column_quantiles(sizes, _KNEE_QUANTILE), largest / _WIDEST_RANGE)
    # Values on both sides of 0 show how wide its neighbourhood is: a logarithm would tear that apart.
    sides = [
        column_quantiles(np.where(is_on_side, sizes, np.nan), 0.5) for is_on_side in (cells > 0, cells < 0)
    ]
    widest: Floats = np.maximum(knees, np.minimum(*sides))
    return widest


def rank_knots(cells: Floats, count: int) -> tuple[Floats, Floats]:
    """`count` rising values, the last repeated to fill up, and each one's rank as a share of the cells."""
    cells = np.where(np.abs(cells) < _AS_GOOD_AS_ZERO, 0.0, cells)
    values, repeats = np.unique(cells if len(cells) else np.zeros(1), return_counts=True)
    levels = (repeats.cumsum() - repeats / 2) / repeats.sum()  # tied cells take their mean rank
    kept = np.arange(len(values))
    if len(values) > count:
        # The values on both sides of evenly spaced ranks, so that the jump at a large tie is kept.
        above = np.searchsorted(levels, np.linspace(levels[0], levels[-1], count // 2))
        kept = np.union1d(above, np.maximum(above - 1, 0))
    kept = kept[np.minimum(np.arange(count), len(kept) - 1)]
    return values[kept], levels[kept]


def column_quantiles(cells: Floats, share: float) -> Floats:
    """Of the cells that are not NaN, interpolated as numpy's are; 0 for a column without any."""
    ordered, counts = np.sort(cells, axis=0), np.sum(~np.isnan(cells), axis=0)
    places, columns = share * np.maximum(counts - 1, 0), np.arange(cells.shape[1])
    below, above = (ordered[rounded(places).astype(np.int64), columns] for rounded in (np.floor, np.ceil))
    return np.where(counts > 0, (1 - places % 1) * below + places % 1 * above, 0.0)
