from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import plain
from lmnn_core.model.maps import trees as tree_maps
from lmnn_core.model.maps.feature_map import Hints
from lmnn_core.model.maps.tree_growing import Shape, grow
from lmnn_core.model.maps.trees import Boosted, Ranks, Trees, indicators
from lmnn_core.utils.monitor import SILENT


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


@pytest.mark.parametrize(("limit", "trees"), [(0.5, 1), (1.9, 1), (3.9, 3)])
def test_no_tree_is_begun_that_would_pass_the_time_limit(limit, trees, monkeypatch):
    monkeypatch.setattr(tree_maps, "time", SimpleNamespace(perf_counter=count().__next__))  # a second a tree
    assert len(Boosted.fit(*plain.blobs(0), 0, SILENT, Hints(max_time=limit)).roots) == trees


def test_boosting_that_is_cut_short_gives_the_solver_no_more_columns_than_leaves(monkeypatch):
    X, y = np.random.default_rng(0).normal(size=(300, 4)), np.arange(300) % 100
    few = Boosted.fit(X, y, 0, SILENT, Hints(max_time=1e-9)).transform(X)
    monkeypatch.setattr(tree_maps, "_in_fewest_columns", lambda steps: steps)
    every = Boosted.fit(X, y, 0, SILENT, Hints(max_time=1e-9)).transform(X)
    assert few.shape[1] <= 32 < every.shape[1]
    np.testing.assert_allclose(pdist(few), pdist(every), atol=1e-12)
