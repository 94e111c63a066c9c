"""A random forest: rows are near if they share many leaves."""

from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from lmnn_core.maps.growing import Shape, grow
from lmnn_core.maps.trees import Ranks, Trees, indicators, memberships
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor

_TREES = 80
_SHAPE = Shape(most_leaves=128, fewest_rows=3, features_tried=0.3)
_DRAWN, _MOST_DRAWN = 0.5, 10_000  # rows for one tree: a share, and a number
_COLUMNS, _COLUMNS_PER_CLASS, _MOST_COLUMNS = 40, 4, 200


class Forest(Trees):
    @classmethod
    def fit(cls, rows: Floats, labels: Ints, seed: int, monitor: Monitor) -> Self:
        """The columns are the leading singular directions of the table of which row is in which leaf."""
        ranks, random, n = Ranks.of(rows), np.random.default_rng(seed), len(rows)
        truth, trees, reached, nodes = indicators(labels), [], np.empty((n, _TREES), np.int64), 0
        for number in range(_TREES):
            monitor.step("Growing trees", number / _TREES)
            drawn = random.permutation(n)[: min(int(_DRAWN * n) + 1, _MOST_DRAWN)]
            trees.append(tree := grow(ranks.codes, drawn, truth[drawn], np.ones(len(drawn)), _SHAPE, random))
            reached[:, number], nodes = nodes + ranks.leaves(tree), nodes + len(tree.left)
        columns = min(_COLUMNS + _COLUMNS_PER_CLASS * truth.shape[1], _MOST_COLUMNS, n)
        axes = randomized_svd(memberships(reached, nodes), columns, n_iter=2, random_state=seed)[2]
        return cls.of(trees, np.ascontiguousarray(axes.T), ranks)
