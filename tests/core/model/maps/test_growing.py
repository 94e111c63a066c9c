import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from lmnn_core.model.maps import tree_growing
from lmnn_core.model.maps.tree_growing import Shape, grow
from lmnn_core.model.maps.trees import Ranks
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import SILENT, Monitor


def grown(X, wanted, shape, rows=None, weights=None, monitor=SILENT):
    rows = np.arange(len(X)) if rows is None else rows
    weights = np.ones(len(rows)) if weights is None else weights
    ranks = Ranks.of(X)
    tree = grow(ranks.codes, rows, wanted[rows], weights, shape, np.random.default_rng(0), monitor)
    return tree, ranks.leaves(tree)


@pytest.mark.parametrize(("seed", "outputs"), [(0, 1), (1, 3), (2, 4), (3, 9)])
def test_the_leaves_are_those_of_scikit_learn(seed, outputs):
    random = np.random.default_rng(seed)
    X = random.normal(size=(400, 5)).round(seed + 1)
    wanted = np.sin(X @ random.normal(size=(5, outputs)))
    rows, weights = random.permutation(400)[:300], random.uniform(0.5, 2, 300)
    _, ours = grown(X, wanted, Shape(most_leaves=12, fewest_rows=7), rows, weights)
    tree = DecisionTreeRegressor(max_leaf_nodes=12, min_samples_leaf=7).fit(X[rows], wanted[rows], weights)
    ours, theirs = ours[rows], tree.apply(X[rows])
    assert len(set(ours)) == len(set(zip(ours, theirs, strict=True))) == len(set(theirs)) == 12


def test_a_large_tree_is_grown_in_stages_between_which_stop_acts(monkeypatch):
    X, wanted = np.random.default_rng(0).normal(size=(2, 200, 3))
    at_once, _ = grown(X, wanted, Shape(12, 2))
    monkeypatch.setattr(tree_growing, "_CELLS_AT_ONCE", 1)
    np.testing.assert_array_equal(grown(X, wanted, Shape(12, 2))[0], at_once)
    with pytest.raises(Cancelled):
        grown(X, wanted, Shape(12, 2), monitor=Monitor(should_stop=iter([False] * 5 + [True]).__next__))


def test_a_pure_node_is_left_whole():
    X = np.arange(20.0)[:, None]
    tree, _ = grown(X, (X > 6).astype(float), Shape(most_leaves=8, fewest_rows=1))
    assert tree.threshold[~tree.is_leaf].tolist() == [6.5]


def test_more_features_are_tried_while_those_drawn_are_constant():
    X = np.zeros((20, 30))
    X[10:, 17] = 1
    tree, _ = grown(X, X[:, [17]], Shape(most_leaves=2, fewest_rows=1, features_tried=0.01))
    assert tree.feature[~tree.is_leaf].tolist() == [17]
