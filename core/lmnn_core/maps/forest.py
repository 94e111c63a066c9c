"""A random forest: rows are near if they share many leaves."""

from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.utils.extmath import randomized_svd

from lmnn_core.arrays import Floats, Ints
from lmnn_core.maps.trees import Ranks, Trees, grow, indicators
from lmnn_core.monitor import Monitor

_TREES = 80
_TREE = {"max_leaf_nodes": 128, "max_features": 0.3, "min_samples_leaf": 3}
_DRAWN, _MOST_DRAWN = 0.5, 10_000  # rows for one tree: a share, and a number
_COLUMNS, _COLUMNS_PER_CLASS, _MOST_COLUMNS = 40, 4, 200


class Forest(Trees):
    @classmethod
    def fit(cls, rows: Floats, labels: Ints, seed: int, monitor: Monitor) -> Self:
        """The columns are the leading singular directions of the table of which row is in which leaf."""
        ranks, random, n = Ranks.of(rows), np.random.RandomState(seed), len(rows)
        codes, truth, trees, memberships = np.ascontiguousarray(ranks.codes), indicators(labels), [], []
        for number in range(_TREES):
            monitor.step("Growing trees", number / _TREES)
            drawn = random.permutation(n)[: min(int(_DRAWN * n) + 1, _MOST_DRAWN)]
            tree = grow(codes[drawn], truth[drawn], None, **_TREE, random_state=random)
            trees.append(tree)
            reached = np.ones(n), tree.apply(codes), np.arange(n + 1)
            memberships.append(csr_array(reached, (n, tree.node_count)))
        columns = min(_COLUMNS + _COLUMNS_PER_CLASS * truth.shape[1], _MOST_COLUMNS, n)
        axes = randomized_svd(hstack(memberships, "csr"), columns, n_iter=2, random_state=random)[2]
        return cls.of(trees, np.ascontiguousarray(axes.T), ranks)
