import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import plain
from lmnn_core.data.target import Classes
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.rules.soft_vote import soft_vote

ONE = Threads(1)


@given(st.integers(0, 1000), st.sampled_from([0.01, 1, 100]), st.sampled_from([0, 1e7]))
def test_the_shares_are_those_of_the_formula_wherever_the_origin_is(seed, temperature, offset):
    X, y = plain.blobs(seed, n=50)
    distances = plain.distances(X)[:10, 10:]
    votes = np.exp((distances.min(axis=1, keepdims=True) - distances) / temperature) @ np.eye(4)[y[10:]]
    expected = (40 * votes / votes.sum(axis=1, keepdims=True) + np.bincount(y[10:], minlength=4) / 40) / 41
    found = soft_vote(X[:10] + offset, X[10:] + offset, Classes(y[10:], 4), temperature, ONE)
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert found.max() < 1
    assert not found[:, 3].any()


def test_hundreds_of_tied_rows_count_alike_in_any_order():
    random = np.random.default_rng(0)
    points, labels = random.integers(2, size=(600, 2)) * 0.3, random.integers(3, size=600)
    order, queries = np.argsort(labels), np.array([[0, 0], [0.15, 0.15], [0.3, 0]])
    shuffled = soft_vote(queries, points, Classes(labels, 3), 0.001, ONE)
    assert np.array_equal(shuffled, soft_vote(queries, points[order], Classes(labels[order], 3), 0.001, ONE))
    np.testing.assert_allclose(shuffled[1], np.bincount(labels) / 600, atol=1e-6)


def test_a_query_beyond_all_reason_still_gets_shares():
    X, y = plain.blobs(0)
    np.testing.assert_allclose(soft_vote(np.full((1, 3), 1e99), X, Classes(y, 3), 1.0, ONE).sum(), 1)
