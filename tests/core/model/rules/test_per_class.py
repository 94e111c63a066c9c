from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest

from labelled import ONE_CORE, blobs
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.target import Classes
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.rules import per_class
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers import per_class as class_descent
from lmnn_core.solvers.fitting import fit_metric
from lmnn_core.solvers.per_class import ClassLoss
from lmnn_core.solvers.problem import Problem
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor

PER_CLASS = replace(ONE_CORE, rule="per-class")


def objective(rows, labels, targets, mu, matrices):
    """Of numbers or of cvxpy variables."""
    flat = cp.hstack([cp.vec(matrix, order="C") for matrix in matrices])

    def distance(i, j):
        return np.kron(
            np.eye(len(matrices))[labels[j]], np.outer(rows[i] - rows[j], rows[i] - rows[j]).ravel()
        )

    pairs = [(i, j) for i in range(len(rows)) for j in targets[i] if j >= 0]
    pull = sum(distance(i, j) for i, j in pairs)
    hinges = np.array(
        [
            distance(i, j) - distance(i, other)
            for i, j in pairs
            for other in np.flatnonzero(labels != labels[i])
        ]
    )
    return (1 - mu) * pull @ flat + mu * cp.sum(cp.pos(1 + hinges @ flat))


def loss_of(rows, labels, settings):
    solution = fit_metric(rows, labels, settings).solution
    problem = Problem.of(rows, labels, solution.targets, settings)
    return ClassLoss(problem, Threads(1)), problem, solution


def crossed_bars(rows=300):
    """Each class is thin along a direction of its own, which no one metric can suit."""
    random = np.random.default_rng(0)
    labels = np.arange(rows) % 2
    widths = np.where((np.arange(8) < 4) == labels[:, None], 1, 0.45)
    return dataset_from_arrays(random.normal(size=(rows, 8)) * widths, labels)


def test_the_loss_matches_a_sum_over_all_triplets():
    rows, labels = blobs(40, classes=10, apart=0.5)
    labels[0] = 10  # a class without targets
    loss, problem, solution = loss_of(rows, labels, SolverSettings(mu=0.3))
    factors = 5 * np.random.default_rng(0).normal(size=(11, 3, 3))
    by_label = factors[np.argsort(labels[loss.first_rows])]
    matrices = [L.T @ L for L in map(problem.in_user_units, by_label)]
    expected = objective(rows, labels, solution.targets, 0.3, matrices).value
    assert loss.with_gradient(factors, 1e-9)[0] == pytest.approx(expected)


def test_equal_metrics_give_the_global_objective_with_its_ridge():
    loss, problem, solution = loss_of(*blobs(), SolverSettings(mu=0.7, ridge=2.0))
    factors = np.repeat(problem.from_user_units(solution.components)[None], 3, axis=0)
    assert loss.with_gradient(factors, 1e-9)[0] == pytest.approx(solution.certificate.objective)


def test_the_gradient_matches_finite_differences():
    loss, _, _ = loss_of(*blobs(), SolverSettings(mu=0.3, ridge=0.5))
    factors, direction = 4 * np.random.default_rng(0).normal(size=(2, 3, 2, 3))
    ahead, behind = (loss.with_gradient(factors + step * direction, 0.5)[0] for step in (1e-6, -1e-6))
    assert np.sum(loss.with_gradient(factors, 0.5)[1] * direction) == pytest.approx((ahead - behind) / 2e-6)


@pytest.mark.parametrize("diagonal", [False, True])
def test_left_to_run_the_descent_reaches_the_optimum_of_the_programme(diagonal):
    rows, labels = blobs(24, apart=0.8)
    labels = (labels - labels[0] + 2) % 3  # classes don't first appear in the order of their labels
    settings = SolverSettings(n_neighbors=2, mu=0.4, diagonal=diagonal)
    start = fit_metric(rows, labels, settings).solution
    steps = []
    class_descent.descend(rows, labels, start, settings, Threads(1), 500, lambda L: not steps.append(L), 0.01)
    reached = objective(rows, labels, start.targets, 0.4, [L.T @ L for L in steps[-1]]).value
    matrices = [
        cp.diag(cp.Variable(3, nonneg=True)) if diagonal else cp.Variable((3, 3), PSD=True) for _ in range(3)
    ]
    optimum = cp.Problem(cp.Minimize(objective(rows, labels, start.targets, 0.4, matrices))).solve(
        cp.CLARABEL
    )
    assert optimum < 0.95 * start.certificate.lower_bound
    assert reached == pytest.approx(optimum, rel=2e-3)


def test_it_helps_where_classes_have_different_shapes():
    result = run_fit(FitRequest(crossed_bars(600), PER_CLASS))
    assert result.score is result.scores["per-class"]
    assert result.score.test_error < result.scores["lmnn"].test_error
    assert result.model.class_components.shape == (2, 8, 8)


def test_a_rank_limit_holds_for_every_class():
    settings = replace(PER_CLASS, solver=SolverSettings(n_components=2))
    assert run_fit(FitRequest(crossed_bars(), settings)).model.class_components.shape == (2, 2, 8)


def test_without_a_gain_every_class_keeps_the_global_metric_and_says_so():
    result = run_fit(FitRequest(dataset_from_arrays(*blobs(apart=30)), PER_CLASS))
    assert all(np.array_equal(factor, result.solution.components) for factor in result.model.class_components)
    assert "per_class_no_gain" in [notice.code for notice in result.notices]


def test_stop_keeps_a_result_and_says_so():
    events = []
    monitor = Monitor(events.append, lambda: "each class" in getattr(events and events[-1], "text", ""))
    result = run_fit(FitRequest(crossed_bars(), PER_CLASS), monitor)
    assert "per_class_stopped" in [notice.code for notice in result.notices]
    assert result.score.test_error == result.scores["lmnn"].test_error


def test_the_rehearsal_splits_no_group(monkeypatch):
    rows, labels = blobs(90, apart=0.3)
    groups = np.arange(90) // 3
    seen = []
    monkeypatch.setattr(per_class, "fit_metric", lambda X, *rest: seen.append(X) or fit_metric(X, *rest))
    per_class.fit_class_metrics(
        rows, Classes.of(labels, groups), fit_metric(rows, labels, ONE_CORE.solver).solution, PER_CLASS
    )
    assert set(np.bincount(groups, np.isin(rows[:, 0], seen[0][:, 0]))) == {0, 3}


def test_too_many_metrics_are_refused(monkeypatch):
    monkeypatch.setattr(class_descent, "MOST_ENTRIES", 20)
    with pytest.raises(InputError, match="3 metrics on 3 features"):
        run_fit(FitRequest(dataset_from_arrays(*blobs()), PER_CLASS))
