"""Boosted trees, whose leaves add up to a score for each class."""

from typing import Self

import numpy as np
from scipy.special import softmax

from lmnn_core.maps.growing import Shape, Tree, grow
from lmnn_core.maps.trees import Ranks, Trees, indicators
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor

_TREES, _RATE = 120, 0.15
_SHAPE = Shape(most_leaves=32, fewest_rows=5, features_tried=0.3)
_LEAF_RIDGE = 1.0
_LARGEST_STEP = 4.0  # of one row's scores, as a tree's target
_MOST_DRAWN, _FEWEST_DRAWN = 0.7, 0.25  # shares of the rows, for one tree


class Boosted(Trees):
    @classmethod
    def fit(cls, rows: Floats, labels: Ints, seed: int, monitor: Monitor) -> Self:
        """Newton steps on the log loss, with one tree a step for all classes."""
        ranks, random = Ranks.of(rows), np.random.default_rng(seed)
        truth = indicators(labels)
        scores = np.tile(np.log(truth.mean(axis=0)), (len(rows), 1))
        trees, vectors = [], []
        for number in range(_TREES):
            monitor.step("Growing trees", number / _TREES)
            tree, steps, leaves = _next_tree(ranks, truth, scores, random)
            scores += steps[leaves]
            trees.append(tree)
            vectors.append(steps)
        return cls.of(trees, np.concatenate(vectors), ranks)


def _next_tree(
    ranks: Ranks, truth: Floats, scores: Floats, random: np.random.Generator
) -> tuple[Tree, Floats, Ints]:
    """With its nodes' steps and each row's leaf. Its sample favours the rows with most to learn."""
    shares = softmax(scores, axis=1)
    slopes, bends = truth - shares, shares * (1 - shares)
    row_bends = bends.sum(axis=1) + 1e-6
    chances = np.sqrt(np.square(slopes).sum(axis=1) + 0.1 * row_bends**2)
    chances = np.minimum(1, chances * _MOST_DRAWN / chances.mean())
    chances = np.minimum(1, chances * max(1, _FEWEST_DRAWN / chances.mean()))
    drawn = np.flatnonzero(random.random(len(truth)) < chances / chances.max())
    weights = 1 / chances[drawn]
    wanted = (slopes[drawn] / row_bends[drawn, None]).clip(-_LARGEST_STEP, _LARGEST_STEP)
    tree = grow(ranks.codes, drawn, wanted, row_bends[drawn] * weights, _SHAPE, random)
    leaves, classes = ranks.leaves(tree), truth.shape[1]
    cells = (leaves[drawn, None] * classes + np.arange(classes)).ravel()
    slope, bend = (
        np.bincount(cells, (each[drawn] * weights[:, None]).ravel(), len(tree.left) * classes)
        for each in (slopes, bends)
    )
    return tree, (_RATE * (1 - 1 / classes) * slope / (bend + _LEAF_RIDGE)).reshape(-1, classes), leaves
