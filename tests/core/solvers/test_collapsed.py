"""Tables with codes such as −9999, whose best metric leaves most pairs as impostors."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest

import plain
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.impostors import sample_pairs
from lmnn_core.geometry.triplets import Triplets
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers import fitting
from lmnn_core.solvers.native import far_rows, interior_point, tuning
from lmnn_core.solvers.native.all_pairs import sum_all_pairs
from lmnn_core.solvers.native.far_scale import far_scale
from lmnn_core.solvers.native.loss import SmoothedLoss, Smoothing
from lmnn_core.solvers.problem import Problem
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
    monkeypatch.setattr(tuning, "SLOW_SCALE_PAIRS", 0)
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
    monkeypatch.setattr(tuning, "SLOW_SCALE_PAIRS", 0)
    assert fitting.fit_metric(rows, labels, SolverSettings(n_jobs=1)).solution.status == Status.OPTIMAL


def posed(seed, code, k=2):
    """Some rows repeat, some have two codes, and one class has too few rows for all its targets."""
    rows, labels = coded(seed, 61, 4, 0.05, code)
    rows[:2, :2], labels[-2:] = code, 3
    rows, labels = np.vstack([rows, rows[:9]]), np.append(labels, labels[:9])
    targets = plain.targets_of(rows, labels, k)
    return Problem.of(rows, labels, targets, SolverSettings(k)).deduplicated(), rows, labels, targets


@pytest.mark.parametrize("seed", range(3))
def test_ordinary_and_far_triplets_add_up_to_the_loss_and_their_groups_reach_it(seed, monkeypatch):
    monkeypatch.setattr(tuning, "BLOCK_TRIPLETS", 1)
    monkeypatch.setattr(tuning, "KEPT_HIDDEN", 0)
    (problem, rows, labels, targets), random = posed(seed, -999), np.random.default_rng(seed)
    patterns, triplets = far_rows.far_patterns(problem), problem.triplets
    groups = far_rows.TripletGroups(problem, patterns, interior_point.Packing(4), SILENT)
    ordinary = replace(
        problem, triplets=replace(triplets, multiplicity=triplets.multiplicity * (patterns == 0))
    )
    for size in (0.3, 1e-3, 0.05):
        components = size * random.normal(size=(4, 4))
        factor = problem.from_user_units(components)
        counted, hidden = groups.push(factor), groups.split(factor, 0)
        push = plain.loss(rows, labels, targets, components, 0.5) - np.sum(factor**2)
        push -= 0.5 * sum_all_pairs(ordinary, factor, 0.1, Threads(1)).violation
        assert [counted + hidden, groups.push(factor), 0.5 * groups.violation] == pytest.approx([push] * 3)


@pytest.mark.parametrize(("seed", "k"), [(0, 1), (1, 5)])
def test_dense_blocks_give_the_multipliers_and_gradient_of_listed_pairs(seed, k, monkeypatch):
    problem, threads = posed(seed, 3, k)[0], Threads(2)
    factor = problem.from_user_units(np.random.default_rng(seed).normal(size=(4, 4)))
    listed = SmoothedLoss(problem, np.float64, threads).evaluate(
        factor, sample_pairs(problem.triplets, 1), Smoothing(np.full(len(problem.points), 0.7))
    )
    monkeypatch.setattr(threads, "worth_using", lambda cost: 2)
    with threads:
        dense = sum_all_pairs(problem, factor, 0.7, threads)
    assert dense.multiplier_sum == pytest.approx(listed.multiplier_sum, rel=1e-10)
    np.testing.assert_allclose(dense.gradient, listed.gradient, atol=1e-9)


@pytest.mark.parametrize(("seed", "code"), [(0, -9999), (4, 1e6), (6, -9999), (7, 1e4)])
def test_the_short_cut_finds_the_best_multiple_of_the_identity(seed, code):
    problem, rows, labels, targets = posed(seed, code)
    scale, violation = far_scale(problem, far_rows.far_patterns(problem) > 0, Threads(1))
    less, least, more = (
        plain.loss(rows, labels, targets, np.eye(4) * np.sqrt(scale * each), 0.5)
        for each in (0.99999, 1, 1.00001)
    )
    assert least == pytest.approx(scale * problem.euclidean_pull + 0.5 * violation, rel=1e-9)
    assert least < min(less, more)


def test_the_short_cut_is_not_taken_where_ordinary_triplets_are_met():
    problem = posed(0, 3)[0]
    assert far_scale(problem, np.arange(len(problem.points)) < 3, Threads(1)) is None


def test_a_start_with_no_triplet_near_the_kink_still_leads_to_the_optimum(alone, monkeypatch):
    monkeypatch.setattr(tuning, "FIRST_PULL", 1e-7)
    solution = fitting.fit_metric(*coded(0, 300, 6, 0.015, -9999), SolverSettings(n_jobs=1)).solution
    assert solution.status == Status.OPTIMAL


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
