"""What the maps that grow trees share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from lmnn_core.arrays import Floats, Ints, Singles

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


@dataclass(frozen=True, eq=False)
class Ranks:
    """scikit-learn's trees work in float32, which would merge values that are tiny or far from 0."""

    codes: Singles  # (n, features): each cell's place in `values`
    values: tuple[Floats, ...]  # for each feature, the distinct ones in order

    @classmethod
    def of(cls, rows: Floats) -> Self:
        values, codes = zip(*(np.unique(column, return_inverse=True) for column in rows.T), strict=True)
        return cls(np.array(codes, np.float32).T, values)

    def value_at(self, feature: int, codes: Floats) -> Floats:
        """A code between two whole ones gives a value between theirs."""
        values = self.values[feature]
        return np.interp(codes, np.arange(len(values)), values)


def indicators(labels: Ints) -> Floats:
    """(n, classes). A regression tree on these cuts as one on the classes would."""
    table: Floats = (labels[:, None] == np.unique(labels)).astype(np.float64)
    return table


def grow(codes: Singles, wanted: Floats, weights: Floats | None = None, **limits: Any) -> Any:
    """One of scikit-learn's trees, without its checks, which take longer than a small tree does."""
    columns = wanted[:, :1] if wanted.shape[1] == 2 else wanted  # of two classes, one mirrors the other
    with config_context(skip_parameter_validation=True, assume_finite=True):
        return DecisionTreeRegressor(**limits).fit(codes, columns, weights, check_input=False).tree_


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
    def of(cls, trees: Sequence[Any], node_vectors: Floats, ranks: Ranks) -> Self:
        """From scikit-learn's trees, grown on `ranks.codes`."""
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        feature, codes_cut, left, right = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("feature", "threshold", "children_left", "children_right")
        )
        threshold, is_leaf = np.zeros(len(feature)), left < 0
        for used in np.unique(feature[~is_leaf]):
            threshold[feature == used] = ranks.value_at(used, codes_cut[feature == used])
        children = np.repeat(roots, sizes) + np.stack([left, right])
        left, right = np.where(is_leaf, np.arange(len(left)), children)
        leaf = np.where(is_leaf, np.cumsum(is_leaf) - 1, -1)
        return cls(roots, feature.clip(min=0), threshold, left, right, leaf, node_vectors[is_leaf])

    def transform(self, features: Floats) -> Floats:
        inner = np.flatnonzero(self.leaf < 0)
        if (np.minimum(self.left, self.right)[inner] <= inner).any():
            raise ValueError("A tree leads in a circle.")
        total = np.zeros((len(features), self.vectors.shape[1]))
        for root in self.roots:
            nodes, moving = np.full(len(features), root), np.arange(len(features))
            while len(moving):
                at = nodes[moving]
                goes_left = features[moving, self.feature[at]] <= self.threshold[at]
                nodes[moving] = reached = np.where(goes_left, self.left[at], self.right[at])
                moving = moving[self.leaf[reached] < 0]
            total += self.vectors[self.leaf[nodes]]
        return total

    def column_names(self, feature_names: Sequence[str]) -> tuple[str, ...]:
        return tuple(f"{type(self).__name__.lower()} {column + 1}" for column in range(self.vectors.shape[1]))
