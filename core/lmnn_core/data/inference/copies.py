"""Finds rows that are identical, and tells true copies from rows that agree by coincidence."""

import numpy as np
from numpy.typing import NDArray

from lmnn_core.utils.arrays import Floats, Ints

_ROW_LEVEL, _TABLE_LEVEL = 0.05, 0.001  # the chance of a coincidence, for one row and for any
_COLUMNS, _ASKED_ROWS = 100, 40  # proof enough
_NEAR = 0.6  # a near miss shares this much of what makes a row rare


def first_occurrences(values: Floats) -> Ints:
    """For each row, the first row with the same values. By a 64-bit hash, in one pass."""
    hashes = np.zeros(len(values), dtype=np.uint64)
    for column in values.T:
        hashes ^= (column + 0.0).view(np.uint64)  # adding 0 turns −0 into 0
        for _ in range(2):
            hashes *= np.uint64(0x9E3779B97F4A7C15)
            hashes ^= hashes >> np.uint64(32)
    _, first, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    return first[inverse]


def distinct_rows(first: Ints, labels: Ints) -> Ints:
    """The first row of each set that agrees in both values and class."""
    return np.sort(np.unique(first * (labels.max() + 1) + labels, return_index=True)[1])


def copy_groups(values: Floats, first: Ints) -> Ints | None:
    """Gives a row and its copies one group, or gives None if coincidence explains the repeats.

    Rows with few possible values repeat by chance, and more often than independent columns would. But chance
    makes more near misses than exact repeats, and copying makes none. `first` is from `first_occurrences`.
    """
    distinct, sizes = np.unique_counts(first)
    if len(distinct) == len(first):
        return None
    repeated = np.flatnonzero(sizes > 1)
    columns = [
        values[distinct, place] for place in range(0, values.shape[1], 1 + values.shape[1] // _COLUMNS)
    ]
    surprises = np.column_stack([_surprise(column, repeated) for column in columns])
    totals = surprises.sum(axis=1)
    rare = np.flatnonzero(totals > np.log(len(distinct) / _ROW_LEVEL))
    has_many = len(rare) > 4 * _ROW_LEVEL * len(distinct) + 2
    if not has_many and totals.max() < np.log(len(distinct) ** 2 / 2 / _TABLE_LEVEL):
        return None
    asked = rare[:: 1 + len(rare) // _ASKED_ROWS]
    shared = np.zeros((len(asked), len(distinct)), np.float32)
    for column, surprise in zip(columns, surprises[asked].T, strict=True):
        shared += (column[repeated[asked], None] == column) * surprise[:, None]
    near_misses = (shared >= _NEAR * totals[asked, None]).sum(axis=1) - 1
    if np.mean(near_misses >= 2) > 0.5:
        return None
    is_copy = np.isin(first, distinct[repeated[rare]])
    return np.unique(np.where(is_copy, first, np.arange(len(first))), return_inverse=True)[1]


def _surprise(column: Floats, rows: Ints) -> NDArray[np.float32]:
    """Gives these rows −log of the chance that another has the same value, and a gap 0."""
    values, counts = np.unique_counts(column[~np.isnan(column)])
    # A value that no other row has is at most as likely as a tie between any two rows.
    lone = min((int(counts @ (counts - 1)) + 2) / len(column) ** 2, 1 / len(column))
    chances = np.append(np.maximum((counts - 1) / len(column), lone), 1)
    return np.asarray(-np.log(chances[np.searchsorted(values, column[rows])]), np.float32)
