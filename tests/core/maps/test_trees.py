from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import plain
from lmnn_core.maps.trees import Ranks, Trees


def one_tree(X, y):
    ranks = Ranks.of(X)
    learner = DecisionTreeClassifier(max_leaf_nodes=6, random_state=0).fit(ranks.codes, y)
    return Trees.of([learner.tree_], learner.tree_.value[:, 0], ranks), learner.predict_proba(ranks.codes)


def test_rows_reach_the_leaves_of_scikit_learn_also_where_float32_would_merge_them():
    X, y = plain.blobs(0, n=80)
    X = 1e6 + 1e-4 * X
    trees, expected = one_tree(X, y)
    np.testing.assert_allclose(trees.transform(X), expected)
    assert len(trees.vectors) == 6


def test_a_tree_that_leads_in_a_circle_is_refused():
    X, y = plain.blobs(0)
    trees, _ = one_tree(X, y)
    with pytest.raises(ValueError, match="circle"):
        replace(trees, left=np.zeros_like(trees.left)).transform(X)
