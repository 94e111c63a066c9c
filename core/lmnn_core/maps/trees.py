"""What the maps that grow trees share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy.sparse import csr_array

from lmnn_core.maps.growing import Codes, Tree, leaves_reached
from lmnn_core.utils.arrays import Floats, Ints

_RECIPE = """
def mapped(x, a):
    total, rows = 0, np.arange(len(x))
    for root in a["roots"]:
        node = np.full(len(x), root)
        while (a["leaf"][node] < 0).any():
            goes_left = x[rows, a["feature"][node]] <= a["threshold"][node]
            node = np.where(goes_left, a["left"][node], a["right"][node])
        total = total + a["vectors"][a["leaf"][node]]
    return total
"""

_BLOCK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Ranks:
    """Trees need only the order of each feature's values."""

    codes: Codes  # each cell's place in `values`
    values: tuple[Floats, ...]  # for each feature, the distinct ones in order

    @classmethod
    def of(cls, rows: Floats) -> Self:
        values, codes = zip(*(np.unique(column, return_inverse=True) for column in rows.T), strict=True)
        return cls(np.array(codes, np.int32), values)

    def leaves(self, tree: Tree) -> Ints:
        """The node that each row reaches."""
        return leaves_reached(self.codes.T, np.zeros(1, np.int64), *tree).ravel()

    def value_at(self, feature: int, codes: Floats) -> Floats:
        """A code between two whole ones gives a value between theirs."""
        values = self.values[feature]
        return np.interp(codes, np.arange(len(values)), values)


def indicators(labels: Ints) -> Floats:
    """(n, classes). A regression tree on these cuts as one on the classes would."""
    table: Floats = (labels[:, None] == np.unique(labels)).astype(np.float64)
    return table


def memberships(places: Ints, columns: int) -> csr_array:
    """(n, columns), with a 1 at each of a row's `places`."""
    ends = np.arange(0, places.size + 1, places.shape[1])
    return csr_array((np.ones(places.size), places.ravel(), ends), (len(places), columns))


@dataclass(frozen=True, eq=False)
class Trees:
    """A row's columns are the sum of the vectors on the leaves that it reaches.

    The nodes of all trees are in one list, each before its children. Both children of a leaf are itself.
    """

    numpy_recipe: ClassVar[str] = _RECIPE

    roots: Ints  # (trees,)
    feature: Ints  # (nodes,)
    threshold: Floats  # a row at or below it goes left
    left: Ints
    right: Ints
    leaf: Ints  # the node's row of `vectors`; -1 unless it is a leaf
    vectors: Floats  # (leaves, columns)

    @classmethod
    def of(cls, trees: Sequence[Tree], node_vectors: Floats, ranks: Ranks) -> Self:
        """From trees grown on `ranks.codes`."""
        sizes = [len(tree.left) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        feature, codes_cut, left, right = map(np.concatenate, zip(*trees, strict=True))
        is_leaf = np.concatenate([tree.is_leaf for tree in trees])
        threshold = np.zeros(len(feature))
        for used in np.unique(feature[~is_leaf]):
            threshold[feature == used] = ranks.value_at(used, codes_cut[feature == used])
        left, right = np.repeat(roots, sizes) + np.stack([left, right])
        leaf = np.where(is_leaf, np.cumsum(is_leaf) - 1, -1)
        return cls(roots, feature, threshold, left, right, leaf, node_vectors[is_leaf])

    def transform(self, features: Floats) -> Floats:
        self._check(features.shape[1])
        nodes, rows = (
            (self.feature, self.threshold, self.left, self.right),
            np.require(features, float, ["C", "W"]),
        )
        columns = np.empty((len(rows), self.vectors.shape[1]))
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            reached = self.leaf[leaves_reached(rows[block], self.roots, *nodes)]
            columns[block] = memberships(reached, len(self.vectors)) @ self.vectors
        return columns

    def _check(self, features: int) -> None:
        """They may come from a damaged file, and the kernel would follow any index."""
        count, own = len(self.leaf), np.arange(len(self.leaf))
        children = np.stack([self.left, self.right])
        is_sound = np.where(self.leaf < 0, (children > own) & (children < count), children == own)
        is_sound &= (self.feature >= 0) & (self.feature < features) & (self.leaf < len(self.vectors))
        if not is_sound.all() or self.threshold.shape != own.shape or not np.isin(self.roots, own).all():
            raise ValueError("A tree leads in a circle, or to nothing.")

    def column_names(self, feature_names: Sequence[str]) -> tuple[str, ...]:
        return tuple(f"{type(self).__name__.lower()} {column + 1}" for column in range(self.vectors.shape[1]))
