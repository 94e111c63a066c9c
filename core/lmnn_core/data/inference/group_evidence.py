"""Tests whether a grouping of the rows matters.

It does if rows of a group are each other's nearest far more often than chance within their class, and the
nearest row's error rises once a row's own group is held out. The first is a test of significance. The second
is only a size of effect, since a few groups could never make it significant.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from math import log, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lmnn_core.data.dataset import Dataset
from lmnn_core.utils.arrays import Bools, Ints

_ROWS, _QUERIES, _COLUMNS, _CLASSES = 1600, 400, 1000, 40  # the most of each in a sample
_ROWS_OF_GROUP = 30
_FEW_GROUPS = 100  # up to so many, rows drawn singly still meet their own group
_LEVEL = 0.01  # of a false finding among all the candidates of a table
_MISMATCH = 2  # between two categories: the mean squared difference of a standardised number


class Effect(NamedTuple):
    """The least effect that matters."""

    excess: float  # see `Evidence.excess`
    rise: float  # of the error
    deviations: float  # that rise, in standard errors over the rows


@dataclass(frozen=True)
class Evidence:
    near: float = 0  # the share of rows whose nearest of their class is of their group
    chance: float = 0  # that share, if groups meant nothing
    trials: float = 0  # independent ones
    rows: int = 0
    error: float = 0  # of the nearest row
    error_held_out: float = 0
    changed: int = 0  # rows that are right one way and wrong the other

    @property
    def excess(self) -> float:
        """How far `near` is on the way from chance to 1."""
        return (self.near - self.chance) / (1 - self.chance)

    def is_significant(self, candidates: int) -> bool:
        """Applies Chernoff's bound, with Bonferroni's correction, and asks for three times the odds."""
        near, chance = self.near, self.chance
        if near <= chance or near * (1 - chance) < 3 * chance * (1 - near):
            return False
        divergence = sum(p * log(p / q) for p, q in ((near, chance), (1 - near, 1 - chance)) if p)
        return self.trials * divergence >= log(candidates / _LEVEL)

    def matters(self, candidates: int, least: Effect) -> bool:
        if not self.is_significant(candidates) or self.excess < least.excess:
            return False
        deviation = sqrt(self.changed) / self.rows
        needed = max(least.rise, least.deviations * deviation, 0.1 * self.error_held_out)
        return self.error_held_out - self.error >= needed


@dataclass(frozen=True, eq=False)
class _Sample:
    rows: Ints
    queries: Ints
    distances: NDArray[np.float32]  # (queries, rows), squared
    is_classmate: Bools  # the same shape
    scores: dict[int, NDArray[np.float32]]  # by numeric feature: its standardised values, for every row


class NearestRows:
    """Weighs groupings of one table, on samples whose cost doesn't grow with it."""

    def __init__(self, dataset: Dataset, without: Collection[int]) -> None:
        self._dataset, self._random = dataset, np.random.default_rng(0)
        columns = [place for place in range(len(dataset.features)) if place not in without]
        self._columns = columns[:: 1 + len(columns) // _COLUMNS]

    def weigh(self, groups: Ints, held: Ints, column: int | None, most: int = _QUERIES) -> Evidence:
        """Weighs `groups` beyond those that are `held` together already, without the feature `column`."""
        if not set(self._columns) - {column}:
            return Evidence()
        is_shared = groups.max() < _FEW_GROUPS or len(groups) <= _QUERIES
        sample = self._shared_sample if is_shared else self._sample(groups, held)
        labels, rows, queries = self._dataset.labels, sample.rows, sample.queries[:most]
        is_open, is_mate = ~_agree(held, queries, rows), _agree(groups, queries, rows)
        is_peer = is_open & sample.is_classmate[:most]
        mates, peers = np.count_nonzero(is_peer & is_mate, axis=1), np.count_nonzero(is_peer, axis=1)
        tells = (mates > 0) & (mates < peers)
        if not tells.any():
            return Evidence()
        distances = self._without(sample, column, len(queries))

        def nearest(among: Bools) -> Ints:
            return np.asarray(rows[(distances + np.float32(1e12) * ~among).argmin(axis=1)[tells]])

        asked, peer = queries[tells], nearest(is_peer)
        # Two rows are often each other's nearest, and one row may be the nearest of many.
        cells = len(np.unique(held[asked] * (groups.max() + 1) + groups[asked]))
        near, chance = np.mean(groups[peer] == groups[asked]), np.mean(mates[tells] / peers[tells])
        found = Evidence(float(near), float(chance), min(cells / 2, len(np.unique(peer))), len(asked))
        if not found.is_significant(1):
            return found
        free, held_out = (labels[nearest(among)] != labels[asked] for among in (is_open, is_open & ~is_mate))
        errors = float(free.mean()), float(held_out.mean()), int((free != held_out).sum())
        return Evidence(found.near, found.chance, found.trials, found.rows, *errors)

    def _without(self, sample: _Sample, column: int | None, count: int) -> NDArray[np.float32]:
        """Gives the distances from the first queries, less one feature's part in them."""
        distances = sample.distances[:count]
        if column is None or column not in self._columns:
            return distances
        if (scores := sample.scores.get(column)) is not None:
            return distances - (scores[:count, None] - scores) ** 2
        codes = np.nan_to_num(self._dataset.values[sample.rows, column], nan=-1)
        return np.asarray(distances - np.float32(_MISMATCH) * (codes[:count, None] != codes))

    @cached_property
    def _shared_sample(self) -> _Sample:
        each = np.arange(len(self._dataset.labels))
        return self._sample(each, each)

    def _sample(self, groups: Ints, held: Ints) -> _Sample:
        """Draws rows. The queries come first: those whose group has more to it than is held together."""
        dataset = self._dataset
        rows = self._random.permutation(self._whole_groups(groups))
        cells = np.unique(groups[rows] * (held.max() + 1) + held[rows]) // (held.max() + 1)
        rows = rows[np.argsort(np.bincount(cells)[groups[rows]] < 2, kind="stable")]
        values = dataset.values[rows[:, None], self._columns]
        is_number = np.array([dataset.features[place].categories is None for place in self._columns])
        scores = _standardised(values[:, is_number])
        flags = [
            column[:, None] == np.unique(column) for column in np.nan_to_num(values.T[~is_number], nan=-1)
        ]
        points = np.hstack([scores, *flags], dtype=np.float32)
        queries, squares = rows[:_QUERIES], (points**2).sum(axis=1)
        distances = points[:_QUERIES] @ (-2 * points.T) + squares + squares[:_QUERIES, None]
        # Ties are broken afresh for each row, or else the file's order would be taken for nearness.
        distances += self._random.random(distances.shape, np.float32) * np.float32(
            1e-5 * (1 + squares.mean())
        )
        numbers = dict(zip(np.compress(is_number, self._columns).tolist(), scores.T, strict=True))
        return _Sample(rows, queries, distances, _agree(dataset.labels, queries, rows), numbers)

    def _whole_groups(self, groups: Ints) -> Ints:
        """Draws groups from each class in turn, so that a rare class is heard. Large groups are thinned."""
        labels = self._dataset.labels
        if len(labels) <= _ROWS:
            return np.arange(len(labels))
        rows = self._random.permutation(len(labels))
        rows = rows[np.isin(labels[rows], list(dict.fromkeys(labels[rows[:_ROWS]].tolist()))[:_CLASSES])]
        rows = rows[_ranks(groups[rows]) < _ROWS_OF_GROUP]
        present, first, sizes = np.unique(groups[rows], return_index=True, return_counts=True)
        order = self._random.permutation(len(present))
        order = order[np.argsort(_ranks(labels[rows[first[order]]]), kind="stable")]
        return rows[np.isin(groups[rows], present[order[np.cumsum(sizes[order]) <= _ROWS]])]


def _agree(codes: Ints, queries: Ints, rows: Ints) -> Bools:
    return np.asarray(codes[queries, None].astype(np.int32) == codes[rows].astype(np.int32))


def _ranks(codes: Ints) -> Ints:
    """Counts, for each entry, the earlier ones with the same code."""
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(codes)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return ranks


def _standardised(values: NDArray[np.float64]) -> NDArray[np.float32]:
    """Standardises each column, with a gap at its mean."""
    is_known = ~np.isnan(values)
    values = np.where(is_known, values, 0)
    values /= np.maximum(np.abs(values).max(axis=0), 1e-300)  # so that no square overflows
    values = is_known * (values - values.sum(axis=0) / np.maximum(is_known.sum(axis=0), 1))
    return np.asarray(values / np.maximum(values.std(axis=0), 1e-12), np.float32)
