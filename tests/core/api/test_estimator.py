import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import plain
from lmnn_core import LMNN

X, y = plain.blobs(0)


@pytest.mark.filterwarnings("ignore::UserWarning")  # its tables are tiny, and some are noise
def test_scikit_learns_own_checks():
    check_estimator(LMNN())


def test_in_a_pipeline_under_grid_search():
    pipeline = make_pipeline(LMNN(), KNeighborsClassifier(3))
    search = GridSearchCV(pipeline, {"lmnn__mu": [0.3, 0.7]}, cv=3).fit(*load_wine(return_X_y=True))
    assert search.best_score_ > 0.9


def test_pickle_and_clone():
    model = LMNN(2, mu=0.4).fit(X, y)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).transform(X), X @ model.components_.T)
    assert np.array_equal(clone(model).fit(X, y).components_, model.components_)


def test_the_rows_of_the_factor_are_ordered_with_fixed_signs():
    L = LMNN().fit(*plain.blobs(1, d=5, classes=4)).components_
    gram = L @ L.T
    assert gram == pytest.approx(np.diag(np.sort(np.diag(gram))[::-1]), abs=1e-12)
    assert (L.max(axis=1) >= -L.min(axis=1)).all()


@pytest.mark.parametrize(
    ("limit", "status"), [({"max_time": 1e-9}, "time_limit"), ({"tol": 1e-15}, "stalled")]
)
def test_an_unfinished_fit_says_so_and_reports_its_true_loss(limit, status):
    with pytest.warns(ConvergenceWarning, match="best metric so far"):
        model = LMNN(**limit).fit(X, y)
    assert model.status_ == status
    assert model.gap_ > model.tol
    assert model.objective_ == pytest.approx(
        plain.loss(X, y, model.target_neighbors_, model.components_, 0.5)
    )


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"mu": 1}, "mu must be above 0 and below 1, not 1"),
        ({"n_neighbors": 0}, "n_neighbors"),
        ({"solver": "sgd"}, "one of native, cvxpy"),
        ({"n_components": 4}, "more than the 3 fitted features"),
    ],
)
def test_a_bad_parameter_is_named(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        LMNN(**parameters).fit(X, y)


@pytest.mark.parametrize(
    ("first", "cause"), [(0, "the row itself"), (40, "no row"), (np.argmax(y != y[0]), "another class")]
)
def test_bad_targets_are_named(first, cause):
    targets = plain.targets_of(X, y, 3)
    targets[0, 0] = first
    with pytest.raises(ValueError, match=cause):
        LMNN().fit(X, y, targets)


def test_cvxpy_refuses_a_large_programme_and_points_to_the_native_solver():
    with pytest.raises(ValueError, match=r"too large for cvxpy.*native"):
        LMNN(solver="cvxpy").fit(*plain.blobs(0, n=1000, d=60))
