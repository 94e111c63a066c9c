import numpy as np
import pytest
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import RidgeCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.utils.estimator_checks import check_estimator

import plain
from lmnn_core.api.estimators import LMNNRegressor, LMNNRegressorCV
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.target import Numbers
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.kernel_ridge import KernelRidge
from lmnn_core.model.regression_parts import RECIPES
from lmnn_core.model.rules.regression import averaging_weights
from lmnn_core.preprocessing.prepared_data import Training
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.presets import PAPER
from lmnn_core.run.result import FitRequest
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT

ALONE = Threads(1)


def bins_of(y):
    """The manual's definition, as a loop."""
    count = min(max(len(y) // 10, 2), 5)
    shares = [(2 * sum(other < own for other in y) + sum(other == own for other in y)) for own in y]
    return np.array([share * count // (2 * len(y)) for share in shares])


@pytest.mark.parametrize("seed", range(4))
def test_the_objective_is_that_of_cvxpy_and_the_impostors_those_of_a_loop(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(30 + 10 * seed, 3))
    y = np.round(X[:, 0] + X[:, 1] ** 2 + 0.3 * random.normal(size=len(X)), seed % 2)  # with many ties
    settings = PAPER.changed(test_share=0.2, tol=1e-5, n_neighbors=2, n_jobs=1)
    run = run_fit(FitRequest(dataset_from_arrays(X, y, is_numeric=True), settings))
    X, bins = X[run.data.train], bins_of(y[run.data.train])
    targets = plain.targets_of(X, bins, 2)
    assert np.array_equal(run.metric.targets, targets)
    assert run.objective == pytest.approx(plain.optimum(X, bins, targets, 0.5), rel=1e-4)

    D = plain.distances(X @ run.metric.components.T)
    depths = [
        max(D[i, j] for j in targets[i] if j >= 0) + 1 - D[i, other]
        for i in range(len(X))
        for other in range(len(X))
        if bins[other] != bins[i] and targets[i, 0] >= 0
    ]
    assert sum(depth > 1e-6 for depth in depths) <= run.after.count <= sum(depth > -1e-6 for depth in depths)


def test_the_matern_smoother_is_that_of_scikit_learns_kernel():
    random = np.random.default_rng(0)
    X, y, new = random.normal(size=(300, 3)), random.normal(size=(300, 1)), random.normal(size=(9, 3))
    ridge = KernelRidge.fit(X, y, 0.7, 1e-4, ALONE, is_matern=True)
    kernel = Matern(ridge.width * 5**0.5, nu=2.5)
    expected = y.mean() + kernel(new, X) @ np.linalg.solve(kernel(X) + 1e-4 * np.eye(300), y - y.mean())
    assert ridge.predict(new, X, ALONE) == pytest.approx(expected, abs=1e-6)


def test_the_smoothers_gradients_are_its_central_differences():
    X = np.random.default_rng(0).normal(size=(40, 2))
    ridge = KernelRidge.fit(X, np.sin(X[:, :1]) + X[:, 1:], 4, 0.01, ALONE)
    slopes = [
        ridge.predict(X + step, X, ALONE) - ridge.predict(X - step, X, ALONE) for step in 1e-4 * np.eye(2)
    ]
    assert ridge.gradients(X) == pytest.approx(np.hstack(slopes) / 2e-4, abs=1e-3)


@pytest.mark.parametrize("shape", [(40, 6), (20, 50)])
def test_the_line_is_scikit_learns_ridge(shape):
    random = np.random.default_rng(0)
    X = random.normal(size=shape) + 3
    y = X[:, :4].sum(axis=1) + random.normal(size=len(X))
    line = RECIPES["line"].learn(Training(X, Numbers(y)), 0, SILENT)
    penalties = np.logspace(-7, 1, 17) * np.linalg.norm(X - X.mean(axis=0), 2) ** 2
    assert line.components[0] == pytest.approx(RidgeCV(penalties).fit(X, y).coef_, abs=1e-6)


def test_independent_errors_are_weighed_by_their_precision_and_the_own_metric_keeps_a_share():
    errors = np.random.default_rng(0).normal(size=(20_000, 3))
    assert averaging_weights(errors * [1, 2, 100], 1) == pytest.approx([0.8, 0.2, 0], abs=0.01)
    assert averaging_weights(errors * [100, 1, 1], 1) == pytest.approx([0.05, 0.475, 0.475], abs=0.01)


def test_the_vote_is_the_mean_of_the_nearest():
    X = np.random.default_rng(0).normal(size=(60, 3))
    model = LMNNRegressor(4, rule="knn", n_jobs=1).fit(X[:50], X[:50, 0] ** 2)
    peer = KNeighborsRegressor(4).fit(model.transform(X[:50]), X[:50, 0] ** 2)
    assert model.predict(X[50:]) == pytest.approx(peer.predict(model.transform(X[50:])))


def test_intervals_hold_their_share_where_the_metric_overfits():
    random, held = np.random.default_rng(0), []
    for _ in range(10):
        X = random.normal(size=(500, 150))
        y = X[:, :3].sum(axis=1) + random.normal(size=500)
        low, high = LMNNRegressor(ridge=3, n_jobs=1).fit(X[:100], y[:100]).predict_interval(X[100:]).T
        held.append((low <= y[100:]) & (y[100:] <= high))
    assert np.mean(held) == pytest.approx(0.9, abs=0.04)  # three standard errors


def test_intervals_hold_their_share_and_are_wider_where_the_noise_is():
    random = np.random.default_rng(0)
    X = random.uniform(size=(3500, 2))
    y = 5 * X[:, 0] + (0.05 + X[:, 0]) * random.normal(size=len(X))
    model, (X, y) = LMNNRegressor(n_jobs=1).fit(X[:500], y[:500]), (X[500:], y[500:])
    low, high = model.predict_interval(X).T
    thirds = np.array_split(X[:, 0].argsort(), 3)
    assert 0.87 < np.mean((low <= y) & (y <= high)) < 0.93
    assert all(np.mean(((low <= y) & (y <= high))[rows]) > 0.8 for rows in thirds)
    assert (high - low)[thirds[2]].mean() > 2 * (high - low)[thirds[0]].mean()
    low, high = model.predict_interval(X, level=0.5).T
    assert 0.45 < np.mean((low <= y) & (y <= high)) < 0.55
    with pytest.raises(InputError, match="level must be above 0 and below 1"):
        model.predict_interval(X, 90)


@pytest.mark.parametrize(
    ("truth", "part"),
    [(lambda X: X.sum(axis=1), "line"), (lambda X: 1.0 * (X[:, 0] > 1) * (X[:, 1] > 0.5), "boosted")],
)
def test_auto_leans_on_the_part_that_suits(truth, part):
    X = np.random.default_rng(0).uniform(0, 2, size=(200, 12))
    model = LMNNRegressorCV(time_limit=600, n_jobs=1).fit(X, truth(X))
    weights = {member.name: member.weight for member in model._fitted.rule.members}
    assert weights[part] > 0.3
    assert model.status_ == "optimal"


@pytest.mark.filterwarnings("ignore::UserWarning")  # the checks use tiny and singular tables
@pytest.mark.parametrize("estimator", [LMNNRegressor(tol=0.05), LMNNRegressorCV(tol=0.05, n_jobs=1)])
def test_the_regressors_pass_the_checks_of_scikit_learn(estimator, monkeypatch):
    monkeypatch.setattr("lmnn_core.model.maps.trees._NUMBER_TREES", 10)  # for the sake of time
    assert "check_regressors_train" in {each["check_name"] for each in check_estimator(estimator)}
