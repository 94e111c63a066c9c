"""Boosted trees: a row's columns are the sum of the vectors on the leaves that it reaches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.tree import DecisionTreeRegressor

from lmnn_core.arrays import Floats, Ints
from lmnn_core.maps.trees import Ranks
from lmnn_core.monitor import Monitor

NUMPY_RECIPE = """
def mapped(x, a):
    total, rows = 0, np.arange(len(x))
    for root in a["roots"]:
        node = np.full(len(x), root)
        while (a["left"][node] != node).any():
            goes_left = x[rows, a["feature"][node]] <= a["threshold"][node]
            node = np.where(goes_left, a["left"][node], a["right"][node])
        total = total + a["vectors"][node]
    return total
"""

_TREES, _RATE = 120, 0.15
_TREE = {"max_leaf_nodes": 32, "max_features": 0.3, "min_samples_leaf": 5}
_LEAF_RIDGE = 1.0
_LARGEST_STEP = 4.0  # of one row's scores, as a tree's target
_MOST_DRAWN, _FEWEST_DRAWN = 0.7, 0.25  # shares of the rows, for one tree


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees, in one list. Both children of a leaf are the leaf itself."""

    roots: Ints  # (trees,)
    feature: Ints  # (nodes,)
    threshold: Floats  # a row at or below it goes left
    left: Ints
    right: Ints
    vectors: Floats  # (nodes, columns)

    @classmethod
    def fit(cls, rows: Floats, labels: Ints, seed: int, monitor: Monitor) -> Self:
        """Newton steps on the log loss, with one tree a step for all classes."""
        ranks, random = Ranks.of(rows), np.random.RandomState(seed)
        codes = np.ascontiguousarray(ranks.codes)
        truth = (labels[:, None] == np.unique(labels)).astype(np.float64)
        scores = np.tile(np.log(truth.mean(axis=0)), (len(rows), 1))
        trees, vectors = [], []
        for number in range(_TREES):
            monitor.step("Growing trees", number / _TREES)
            tree, steps = _next_tree(codes, truth, scores, random)
            scores += steps[tree.apply(codes)]
            trees.append(tree)
            vectors.append(steps)

        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        feature, codes_cut, left, right = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("feature", "threshold", "children_left", "children_right")
        )
        threshold = np.zeros(len(feature))
        for used in np.unique(feature[feature >= 0]):
            threshold[feature == used] = ranks.value_at(used, codes_cut[feature == used])
        left, right = np.where(
            left < 0, np.arange(len(left)), np.repeat(roots, sizes) + np.stack([left, right])
        )
        return cls(roots, feature.clip(min=0), threshold, left, right, np.concatenate(vectors))

    def transform(self, features: Floats) -> Floats:
        total = np.zeros((len(features), self.vectors.shape[1]))
        for root in self.roots:
            nodes, moving = np.full(len(features), root), np.arange(len(features))
            while len(moving):
                at = nodes[moving]
                goes_left = features[moving, self.feature[at]] <= self.threshold[at]
                nodes[moving] = reached = np.where(goes_left, self.left[at], self.right[at])
                moving = moving[self.left[reached] != reached]
            total += self.vectors[nodes]
        return total

    def column_names(self, feature_names: Sequence[str]) -> tuple[str, ...]:
        return tuple(f"forest {column + 1}" for column in range(self.vectors.shape[1]))


def _next_tree(
    codes: Any, truth: Floats, scores: Floats, random: np.random.RandomState
) -> tuple[Any, Floats]:
    shares = softmax(scores, axis=1)
    slopes, bends = truth - shares, shares * (1 - shares)
    row_bends = bends.sum(axis=1) + 1e-6
    chances = np.sqrt(np.square(slopes).sum(axis=1) + 0.1 * row_bends**2)
    chances = np.minimum(1, chances * _MOST_DRAWN / chances.mean())
    chances = np.minimum(1, chances * max(1, _FEWEST_DRAWN / chances.mean()))
    drawn = np.flatnonzero(random.random(len(codes)) < chances / chances.max())
    weights = 1 / chances[drawn]
    wanted = (slopes[drawn] / row_bends[drawn, None]).clip(-_LARGEST_STEP, _LARGEST_STEP)
    classes = truth.shape[1]
    learner = DecisionTreeRegressor(**_TREE, random_state=random)
    tree = learner.fit(
        codes[drawn], wanted[:, : 1 if classes == 2 else None], row_bends[drawn] * weights
    ).tree_
    sums = csr_array((weights, (tree.apply(codes[drawn]), drawn)), (tree.node_count, len(codes)))
    return tree, _RATE * (1 - 1 / classes) * (sums @ slopes) / (sums @ bends + _LEAF_RIDGE)
