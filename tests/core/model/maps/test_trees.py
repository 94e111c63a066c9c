from dataclasses import replace

import numpy as np
import pytest

import plain
from lmnn_core.model.maps.tree_growing import Shape, grow
from lmnn_core.model.maps.trees import Ranks, Trees, indicators


def one_tree(X, y):
    """Its column is the number of the node that a row reaches."""
    ranks, random = Ranks.of(X), np.random.default_rng(0)
    tree = grow(ranks.codes, np.arange(len(X)), indicators(y), np.ones(len(X)), Shape(6, 1), random)
    return Trees.of([tree], np.arange(len(tree.left), dtype=float)[:, None], ranks), ranks.leaves(tree)


def test_values_reach_the_leaves_of_their_ranks_also_where_float32_would_merge_them():
    X, y = plain.blobs(0, n=80)
    X = 1e6 + 1e-4 * X
    trees, expected = one_tree(X, y)
    np.testing.assert_array_equal(trees.transform(X)[:, 0], expected)
    assert len(set(expected)) == len(trees.vectors) == 6


@pytest.mark.parametrize(
    ("field", "value"),
    [("left", 0), ("right", 99), ("feature", 99), ("feature", -1), ("leaf", 99), ("roots", 99)],
)
def test_a_damaged_tree_is_refused(field, value):
    X, y = plain.blobs(0)
    trees, _ = one_tree(X, y)
    with pytest.raises(ValueError, match="in a circle, or to nothing"):
        replace(trees, **{field: np.full_like(getattr(trees, field), value)}).transform(X)
