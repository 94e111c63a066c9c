"""Boosted trees, whose leaves add up to a score for each class."""

from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from lmnn_core.arrays import Floats, Ints
from lmnn_core.maps.trees import Ranks, Trees, grow, indicators
from lmnn_core.monitor import Monitor

_TREES, _RATE = 120, 0.15
_TREE = {"max_leaf_nodes": 32, "max_features": 0.3, "min_samples_leaf": 5}
_LEAF_RIDGE = 1.0
_LARGEST_STEP = 4.0  # of one row's scores, as a tree's target
_MOST_DRAWN, _FEWEST_DRAWN = 0.7, 0.25  # shares of the rows, for one tree


class Boosted(Trees):
    @classmethod
    def fit(cls, rows: Floats, labels: Ints, seed: int, monitor: Monitor) -> Self:
        """Newton steps on the log loss, with one tree a step for all classes."""
        ranks, random = Ranks.of(rows), np.random.RandomState(seed)
        codes = np.ascontiguousarray(ranks.codes)
        truth = indicators(labels)
        scores = np.tile(np.log(truth.mean(axis=0)), (len(rows), 1))
        trees, vectors = [], []
        for number in range(_TREES):
            monitor.step("Growing trees", number / _TREES)
            tree, steps = _next_tree(codes, truth, scores, random)
            scores += steps[tree.apply(codes)]
            trees.append(tree)
            vectors.append(steps)
        return cls.of(trees, np.concatenate(vectors), ranks)


def _next_tree(
    codes: Any, truth: Floats, scores: Floats, random: np.random.RandomState
) -> tuple[Any, Floats]:
    """With its nodes' steps. It grows on a sample that favours the rows with most to learn."""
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
    tree = grow(codes[drawn], wanted, row_bends[drawn] * weights, **_TREE, random_state=random)
    sums = csr_array((weights, (tree.apply(codes[drawn]), drawn)), (tree.node_count, len(codes)))
    return tree, _RATE * (1 - 1 / classes) * (sums @ slopes) / (sums @ bends + _LEAF_RIDGE)
