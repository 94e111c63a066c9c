import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import mahalanobis
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier

import plain
from lmnn_core import LMNN, LMNNClassifier, LMNNClassifierCV

X, y = plain.blobs(0)
PAIRS = np.stack([X[:20], X[20:]], axis=1)


def test_distances_are_those_of_the_matrix():
    model = LMNN().set_output(transform="pandas").fit(pd.DataFrame(X, columns=list("abc")), y)
    expected = np.array([mahalanobis(u, v, model.get_mahalanobis_matrix()) for u, v in PAIRS])
    assert np.allclose(model.pair_distance(PAIRS), expected)
    assert np.allclose(model.pair_score(PAIRS.tolist()), -expected)
    metric = model.get_metric()
    model.fit(X[:, :2], y)
    assert np.allclose([metric(u, v) for u, v in PAIRS], expected)
    assert pickle.loads(pickle.dumps(metric))(X[:1], X[20], squared=True) == pytest.approx(expected[0] ** 2)


def test_the_function_serves_scikit_learn():
    model = LMNNClassifier(1).fit(X[:30], y[:30])
    theirs = KNeighborsClassifier(1, metric=model.get_metric()).fit(X[:30], y[:30])
    assert np.array_equal(theirs.predict(X[30:]), model.predict(X[30:]))


@pytest.mark.parametrize("model", [LMNN(feature_map="curves", ridge=1), LMNNClassifierCV("linear", n_jobs=1)])
def test_any_fit_measures_pairs_as_it_transforms_them(model):
    points = model.fit(X, y).transform(X)
    expected = np.linalg.norm(points[:20] - points[20:], axis=1)
    assert np.allclose(model.pair_distance(PAIRS), expected)
    assert model.get_metric()(*PAIRS[3]) == pytest.approx(expected[3])


def test_misuse_is_named():
    with pytest.raises(NotFittedError):
        LMNN().get_metric()
    model = LMNN().fit(X, y)
    with pytest.raises(ValueError, match=r"shape \(n_pairs, 2, 3\)"):
        model.pair_distance(X)
    with pytest.raises(ValueError, match="one row of 3"):
        model.get_metric()(X[:2], X[0])
