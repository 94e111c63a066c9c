"""Tables with codes such as −9999, whose best metric leaves most pairs as impostors."""

import cvxpy as cp
import numpy as np
import pytest

import plain
from lmnn_core.geometry.impostors import sample_pairs
from lmnn_core.geometry.triplets import Triplets
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers import fitting
from lmnn_core.solvers.native import interior_point, tuning
from lmnn_core.solvers.solution import Status
from lmnn_core.utils.monitor import SILENT


def coded(seed, rows, features, share, code):
    random, labels = np.random.default_rng(seed), np.arange(rows) % 3
    values = random.normal(size=(rows, features)) + 2 * random.normal(size=(3, features))[labels]
    return np.where(random.random(values.shape) < share, code, values), labels


@pytest.fixture
def alone(monkeypatch):
    monkeypatch.setattr(fitting, "NativeSolver", None)


@pytest.mark.parametrize(("seed", "copies", "ridge"), [(0, 0, 0), (1, 6, 0), (2, 0, 0.3)])
def test_the_certificate_brackets_the_whole_programme(seed, copies, ridge, alone, monkeypatch):
    monkeypatch.setattr(tuning, "COLLAPSED_PAIRS", 0)
    monkeypatch.setattr(tuning, "COLLAPSED_SHARE", 0)
    rows, labels = coded(seed, 30, 3, 0, 0)
    rows[[0, 1], 0] = rows[[1, 5], 1] = -150
    rows, labels = np.vstack([rows, rows[:copies]]), np.append(labels, labels[:copies])
    solution = fitting.fit_metric(rows, labels, SolverSettings(n_jobs=1, ridge=ridge, tol=0.02)).solution
    certificate, targets = solution.certificate, solution.targets
    assert certificate.objective == pytest.approx(
        plain.loss(rows, labels, targets, solution.components, 0.5, ridge)
    )
    optimum = plain.optimum((rows - rows.mean(axis=0)) / rows.std(axis=0), labels, targets, 0.5, ridge)
    assert 0.98 * certificate.objective <= certificate.lower_bound <= optimum * (1 + 1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_a_sample_of_the_pairs_leads_to_the_optimum_in_a_few_scans(seed, alone, monkeypatch):
    monkeypatch.setattr(tuning, "SAMPLED_PAIRS", 30_000)
    solution = fitting.fit_metric(*coded(seed, 600, 6, 0.015, -9999), SolverSettings(n_jobs=1)).solution
    assert solution.status == Status.OPTIMAL
    assert len(solution.history) <= 6


def test_the_usual_solver_finishes_what_the_model_leaves(monkeypatch):
    rows, labels = coded(0, 300, 4, 0, 0)
    rows[5, 3] = 1e6
    monkeypatch.setattr(tuning, "MOST_MODELS", 3)
    assert fitting.fit_metric(rows, labels, SolverSettings(n_jobs=1)).solution.status == Status.OPTIMAL


@pytest.mark.parametrize("seed", range(3))
def test_the_interior_point_method_agrees_with_cvxpy(seed):
    random, packing = np.random.default_rng(seed), interior_point.Packing(3)
    slopes = random.normal(size=(40, 6)) * 10 ** random.uniform(-1, 2, (40, 1))
    root, weights = random.normal(size=(4, 6)), random.uniform(0.1, 5, 40)
    model = interior_point.Model(packing.pack(np.eye(3)), root.T @ root, slopes, weights)
    metric = cp.Variable((3, 3), PSD=True)
    packed = cp.hstack([cp.trace(packing.unpack(unit) @ metric) for unit in np.eye(6)])
    loss = cp.trace(metric) + cp.sum_squares(root @ packed) / 2 + weights @ cp.pos(1 + slopes @ packed)
    optimum = cp.Problem(cp.Minimize(loss)).solve(cp.CLARABEL)
    metric.value, _ = interior_point.minimise(model, packing, np.eye(3), weights.sum(), 1e-4, SILENT)
    assert loss.value == pytest.approx(optimum, abs=2e-4)


@pytest.mark.parametrize("stride", [1, 7])
def test_a_sample_holds_distinct_pairs_of_different_classes(stride):
    labels = np.repeat([0, 1, 2], [5, 9, 4])
    first, second = sample_pairs(Triplets.of(labels, np.empty((18, 0), int)), stride).stored.as_indices()
    assert (labels[first] < labels[second]).all()
    assert len(set(zip(first, second, strict=True))) == (5 * 9 + 5 * 4 + 9 * 4) // stride
