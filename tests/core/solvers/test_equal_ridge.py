import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import plain
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.fitting import fit_metric
from lmnn_core.solvers.per_class import descend
from lmnn_core.solvers.solution import SolverProgress
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor

EQUAL = SolverSettings(2, ridge=0.7, equal_ridge=True)
TALL, WIDE = plain.blobs(1, n=24, d=4), plain.blobs(2, n=9, d=13)
TABLES = {
    "tall": (TALL[0] * [1, 5, 0.2, 1], TALL[1]),
    "collinear and constant": (np.c_[TALL[0], TALL[0][:, :2].sum(axis=1), np.full(24, 7)], TALL[1]),
    "wide": WIDE,
    "wide, with rows that repeat": (np.vstack([WIDE[0], WIDE[0][:2]]), np.r_[WIDE[1], WIDE[1][:2]]),
}


def weight_of_trace(X, targets, mu, ridge, diagonal=False):
    pull = (1 - mu) * sum(np.sum((X[i] - X[j]) ** 2) for i in range(len(X)) for j in targets[i] if j >= 0)
    directions = np.count_nonzero(np.ptp(X, axis=0)) if diagonal else np.linalg.matrix_rank(X - X[0])
    return ridge * pull / directions


def looped(X, y, solution, diagonal=False):
    weight = weight_of_trace(X, solution.targets, 0.5, solution.ridge, diagonal)
    return plain.loss(X, y, solution.targets, solution.components, 0.5) + weight * np.sum(
        solution.components**2
    )


def on_span(X):
    centred = X - X.mean(axis=0)
    return centred @ np.linalg.svd(centred, full_matrices=False).Vh.T


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")  # cvxpy's; the bounds below still hold it
@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("variant", [{}, {"diagonal": True}, {"ridge": 0.0}])
def test_it_reaches_the_optimum_over_all_features(name, variant):
    X, y = TABLES[name]
    settings = replace(EQUAL, **variant)
    solution = fit_metric(X, y, settings).solution
    assert solution.status == "optimal"
    assert solution.ridge == (settings.ridge or (0.01 if "wide" in name else 0))
    assert np.array_equal(solution.targets, plain.targets_of(X, y, 2))
    assert solution.certificate.objective == pytest.approx(
        looped(X, y, solution, settings.diagonal), rel=1e-9
    )
    weight = weight_of_trace(X, solution.targets, 0.5, solution.ridge, settings.diagonal)
    optimum = plain.optimum(X, y, solution.targets, 0.5, diagonal=settings.diagonal, trace_weight=weight)
    assert solution.certificate.lower_bound <= optimum * (1 + 1e-6) + 1e-7
    assert solution.certificate.objective <= optimum + 1.01e-3 * max(optimum, 1)


def test_the_reference_solver_works_on_the_span():
    X, y = plain.blobs(3, n=12, d=500, spread=0.2)
    ours, reference = (fit_metric(X, y, replace(EQUAL, solver=name)).solution for name in ("native", "cvxpy"))
    assert (reference.status, reference.components.shape) == ("optimal", (11, 500))
    assert reference.certificate.objective == pytest.approx(looped(X, y, reference), rel=1e-9)
    assert ours.certificate.objective == pytest.approx(reference.certificate.objective, rel=1e-3)


@settings(max_examples=12)
@given(
    st.integers(0, 10**6),
    st.sampled_from([3, 19, 20, 45]),
    st.sampled_from(["rotate", "span", "unit", "pad"]),
)
def test_rotations_units_and_empty_columns_change_nothing(seed, d, change):
    X, y = plain.blobs(seed, n=20, d=d)
    changed = {
        "rotate": X @ np.linalg.qr(np.random.default_rng(seed).normal(size=(d, d)))[0] + 100,
        "span": on_span(X),
        "unit": X * 1e-30,
        "pad": np.c_[X, np.ones((20, 30))],
    }[change]
    first, other = (fit_metric(rows, y, replace(EQUAL, tol=1e-6)) for rows in (X, changed))
    assert other.solution.certificate.objective == pytest.approx(
        first.solution.certificate.objective, rel=1e-5
    )
    unit = 1e-60 if change == "unit" else 1
    assert other.euclidean_scale * unit == pytest.approx(first.euclidean_scale)
    distances = plain.distances(X @ first.solution.components.T)
    assert plain.distances(changed @ other.solution.components.T) == pytest.approx(
        distances, abs=0.01 * distances.max()
    )


@pytest.mark.parametrize("diagonal", [False, True])
def test_on_standardised_columns_it_is_the_plain_ridge(diagonal):
    X, y = TALL[0] / TALL[0].std(axis=0), TALL[1]
    equal, usual = (
        fit_metric(X, y, replace(EQUAL, equal_ridge=choice, diagonal=diagonal, tol=1e-7)).solution
        for choice in (True, False)
    )
    assert equal.certificate.objective == pytest.approx(usual.certificate.objective, rel=1e-6)


def test_without_a_ridge_it_changes_nothing_whatever_the_units():
    X, y = TALL[0] * [1e12, 1, 1, 1e-9], TALL[1]
    equal, usual = (fit_metric(X, y, SolverSettings(equal_ridge=choice)).solution for choice in (True, False))
    assert np.array_equal(equal.components, usual.components)


@pytest.mark.parametrize(
    ("name", "variant", "shape"),
    [
        ("collinear and constant", {}, (6, 6)),
        ("wide", {}, (8, 13)),
        ("wide, with rows that repeat", {}, (8, 13)),
        ("wide", {"n_components": 1}, (1, 13)),
        ("wide", {"n_components": 12}, (8, 13)),
        ("wide", {"passes": 3}, (8, 13)),
        ("wide", {"max_time": 1e-9}, (8, 13)),
        ("collinear and constant", {"max_time": 1e-9}, (6, 6)),
        ("collinear and constant", {"max_time": 1e-9, "diagonal": True}, (6, 6)),
    ],
)
def test_the_shape_of_the_factor_and_its_true_objective(name, variant, shape):
    X, y = TABLES[name]
    solution = fit_metric(X, y, replace(EQUAL, **variant)).solution
    assert solution.components.shape == shape
    assert solution.certificate.objective == pytest.approx(looped(X, y, solution, "diagonal" in variant))


def test_identical_wide_rows_give_one_row_of_zeros():
    solution = fit_metric(np.ones((6, 9)), np.arange(6) % 2, EQUAL).solution
    assert (solution.status, solution.certificate.objective) == ("optimal", 18)
    assert np.array_equal(solution.components, np.zeros((1, 9)))


@pytest.mark.parametrize("variant", [{}, {"n_components": 2}, {"passes": 2}])
def test_a_table_past_the_feature_limit_takes_memory_in_proportion_to_its_size(variant):
    y = np.arange(20) % 3
    X = np.random.default_rng(0).normal(size=(20, 30_000)) + 0.1 * y[:, None]
    start, events = fit_metric(X, y, replace(EQUAL, mu=0.4, **variant)).solution, []
    tracemalloc.start()
    try:
        solution = fit_metric(X, y, replace(EQUAL, **variant), start=start).solution
        assert tracemalloc.get_traced_memory()[1] < 15 * X.nbytes
    finally:
        tracemalloc.stop()
    assert solution.status in ("optimal", "converged")
    assert solution.certificate.objective == pytest.approx(looped(X, y, solution))
    fit_metric(X, y, replace(EQUAL, **variant), Monitor(events.append))
    assert max(len(event.components) for event in events if isinstance(event, SolverProgress)) < 20


@pytest.mark.parametrize(
    ("variant", "advice"),
    [({"equal_ridge": False}, "or use an equal ridge"), ({"diagonal": True}, r"PCA first\.")],
)
def test_the_feature_limit_binds_elsewhere(variant, advice):
    with pytest.raises(InputError, match=advice):
        fit_metric(np.eye(6, 4001), np.arange(6) % 2, replace(EQUAL, **variant))


def test_per_class_metrics_stay_on_the_span():
    X, y = WIDE
    seen = []
    with Threads(1) as threads:
        descend(X, y, fit_metric(X, y, EQUAL).solution, EQUAL, threads, 3, lambda L: not seen.append(L))
    assert seen[-1].shape == (3, 8, 13)
    outside = np.linalg.svd(X - X[0]).Vh[8:]
    assert seen[-1] @ outside.T == pytest.approx(0, abs=1e-10)


def test_a_wide_fit_that_is_cut_short_already_separates_the_classes():
    y = np.arange(60) % 3
    X = np.random.default_rng(0).normal(size=(60, 3000))
    start, finished = (fit_metric(X, y, replace(EQUAL, max_time=limit)).solution for limit in (1e-9, None))
    assert start.status == "time_limit"
    assert start.certificate.objective == pytest.approx(looped(X, y, start))
    assert start.certificate.objective < 2 * finished.certificate.objective
