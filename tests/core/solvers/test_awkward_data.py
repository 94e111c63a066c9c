import warnings

import numpy as np
import pytest

import plain
from lmnn_core import LMNN

X, y = plain.blobs(0, n=27)
_rng = np.random.default_rng(0)

# Each with the words of the warning that it must raise, if any.
TABLES = {
    "a class of one row": (X, np.r_[3, y[1:]], "too small"),
    "a class of exactly k rows": (X, np.r_[3, 3, 3, y[3:]], "too small"),
    "duplicate rows": (np.vstack([X, X[:9]]), np.r_[y, y[:9]], None),
    "duplicates with other labels": (np.vstack([X, X[:9]]), np.r_[y, (y[:9] + 1) % 3], None),
    "every row four times": (np.tile(X[:9], (4, 1)), np.tile(y[:9], 4), "ridge"),
    "a constant column": (np.c_[X, np.full(27, 0.1)], y, None),
    "collinear columns": (np.c_[X, X[:, 0] - 2 * X[:, 1], X[:, 2]], y, None),
    "more features than rows": (_rng.normal(size=(8, 9)), np.arange(8) % 2, "ridge"),
    "one feature": (X[:, :1], y, None),
    "uint8": (_rng.integers(0, 256, (27, 3)).astype(np.uint8), y, None),
    "text labels": (X, np.array(["NA", "b", "<c>"])[y], None),
    "classes far apart": (X + 1000 * np.eye(3)[y], y, None),
    "a feature equal to the class": (np.c_[X, y], y, "ridge"),
    "an outlier": (np.vstack([X, [3000, 0, 0]]), np.r_[y, 0], None),
    "classes that alternate": (np.arange(8.0)[:, None], np.arange(8) % 2, "metric is 0"),
}


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")  # cvxpy's; the bounds below still hold it
@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("diagonal", [False, True])
def test_the_certificate_stays_true(name, diagonal):
    rows, labels, expected = TABLES[name]
    if diagonal and name == "more features than rows":
        expected = None  # each feature by itself still varies among targets
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = LMNN(diagonal=diagonal).fit(rows, labels)
    assert [expected in str(warning.message) for warning in caught] == ([True] if expected else [])
    assert (model.ridge_ > 0) == (expected == "ridge")
    assert model.status_ == "optimal"

    rows, targets = rows.astype(float), plain.targets_of(rows, labels, 3)
    assert np.array_equal(model.target_neighbors_, targets)
    assert model.objective_ == pytest.approx(
        plain.loss(rows, labels, targets, model.components_, 0.5, model.ridge_)
    )
    standard = (rows - rows[0]) / np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 1)
    optimum = plain.optimum(standard, labels, targets, 0.5, model.ridge_, diagonal)
    assert model.lower_bound_ <= optimum * (1 + 1e-5) + 1e-6
    assert model.objective_ <= optimum + 1.01e-3 * max(optimum, 1)


def test_a_tiny_difference_between_columns_is_not_dropped():
    rows = np.c_[X, X[:, 0] + 1e-7 * y]
    with pytest.warns(UserWarning, match="ridge"):
        model = LMNN().fit(rows, y)
    assert model.status_ == "optimal"


def test_identical_rows_give_the_only_possible_loss():
    with pytest.warns(UserWarning, match="metric is 0"):
        model = LMNN(2).fit(np.ones((6, 2)), [0, 0, 0, 1, 1, 1])
    assert (model.objective_, model.lower_bound_, model.status_) == (18, 18, "optimal")


def test_the_result_is_never_worse_than_a_multiple_of_the_identity():
    model = LMNN(tol=0.9).fit(X, y)
    for scale in np.geomspace(0.01, 10, 30):
        assert (
            model.objective_
            <= plain.loss(X, y, model.target_neighbors_, np.sqrt(scale) * np.eye(3), 0.5) + 1e-9
        )


@pytest.mark.parametrize(
    ("rows", "labels", "cause"),
    [
        (X, np.zeros(27), "only one class"),
        (np.where(np.eye(27, 3), np.nan, X), y, "NaN"),
        (X * 1e200, y, "below 1e"),
        (X * 1e-200, y, "varies by less"),
        (np.empty((0, 3)), [], "0 sample"),
        (X[:4], [0, 1, 2, 3], "No class has two"),
    ],
)
def test_unusable_data_is_refused_with_its_cause(rows, labels, cause):
    with pytest.raises(ValueError, match=cause):
        LMNN().fit(rows, labels)


def test_a_fit_that_ends_at_its_start_reports_the_true_loss_under_a_ridge():
    rows = np.c_[X, X[:, 0] - 2 * X[:, 1]]
    model = LMNN(ridge=1, tol=2).fit(rows, y)
    looped = plain.loss(rows, y, model.target_neighbors_, model.components_, 0.5, ridge=1)
    assert model.objective_ == pytest.approx(looped)
