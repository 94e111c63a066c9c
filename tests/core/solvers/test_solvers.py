import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import plain
from lmnn_core import LMNN
from lmnn_core.geometry import impostors
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.fitting import fit_metric
from lmnn_core.solvers.native import descent, tuning
from lmnn_core.solvers.native.loss import SmoothedLoss, Smoothing
from lmnn_core.solvers.native.working_set import WorkingSet
from lmnn_core.solvers.problem import Problem

seeds = st.integers(0, 10**6)


def assert_brackets(model, optimum):
    assert model.status_ == "optimal"
    assert model.lower_bound_ <= optimum * (1 + 1e-6) + 1e-7
    assert optimum * (1 - 1e-6) - 1e-7 <= model.objective_ <= optimum + 1.001e-3 * max(model.objective_, 1)


@pytest.mark.parametrize("mu", [0.2, 0.5, 0.8])
@pytest.mark.parametrize("variant", [{}, {"ridge": 0.5}, {"diagonal": True}, {"diagonal": True, "ridge": 2}])
def test_the_objective_is_the_triple_loop_and_the_optimum_of_the_whole_programme(mu, variant):
    X, y = plain.blobs(1, n=30)
    model = LMNN(mu=mu, **variant).fit(X, y)
    targets = plain.targets_of(X, y, 3)
    assert np.array_equal(model.target_neighbors_, targets)
    looped = plain.loss(X, y, targets, model.components_, mu, variant.get("ridge", 0))
    assert model.objective_ == pytest.approx(looped, rel=1e-10)
    assert_brackets(model, plain.optimum(X, y, targets, mu, **variant))


@pytest.mark.parametrize("variant", [{"mu": 0.2}, {"mu": 0.8, "diagonal": True, "ridge": 0.1}])
def test_the_reference_solver_agrees(variant):
    X, y = plain.blobs(2, n=36)
    reference, ours = LMNN(solver="cvxpy", **variant).fit(X, y), LMNN(**variant).fit(X, y)
    assert reference.gap_ < 1e-5
    assert_brackets(reference, plain.optimum(X, y, reference.target_neighbors_, **variant))
    assert_brackets(ours, reference.objective_)


def test_a_case_solved_by_hand():
    # The loss is 2m + ½ [2 (1 − 3m)₊ + 2 (1 − 8m)₊ + 2 (1 − 8m)₊ + 2 (1 − 15m)₊], least at m = 1/3.
    model = LMNN(1, tol=1e-6).fit([[0], [1], [3], [4]], [0, 0, 1, 1])
    assert model.get_mahalanobis_matrix()[0, 0] == pytest.approx(1 / 3, rel=1e-5)
    assert model.objective_ == pytest.approx(2 / 3, rel=1e-5)


def test_the_matrix_is_semidefinite_not_positive_entry_by_entry():
    rng = np.random.default_rng(0)
    y, along = np.arange(60) % 2, 5 * rng.normal(size=60)
    X = np.c_[along + y, along - y] + 0.1 * rng.normal(size=(60, 2))
    model = LMNN().fit(X, y)
    M, Z = model.get_mahalanobis_matrix(), model.transform(X)
    assert M[0, 1] < -0.9 * M[0, 0]
    assert plain.distances(Z)[0] == pytest.approx(np.einsum("ia,ab,ib->i", X - X[0], M, X - X[0]))


def test_impostors_that_appear_during_the_fit_are_counted():
    X, y = plain.blobs(3, n=90, d=4)
    X[:, 0] *= 100
    model = LMNN().fit(X, y)
    targets = model.target_neighbors_

    def impostors(Z, slack):
        D = plain.distances(Z)
        return (slack * np.take_along_axis(D, targets, 1).max(1, keepdims=True) > D) & (y[:, None] != y)

    assert (impostors(model.transform(X), 1) & ~impostors(X, 3)).any()
    assert model.objective_ == pytest.approx(plain.loss(X, y, targets, model.components_, 0.5), rel=1e-10)


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize(("k", "has_centres"), [(2, False), (6, False), (6, True)])
def test_the_gradient_matches_finite_differences(diagonal, k, has_centres):
    X, y = plain.blobs(4, n=50, d=10)
    problem = Problem.of(
        X, y, plain.targets_of(X, y, k), SolverSettings(k, 0.3, ridge=0.1, diagonal=diagonal)
    )
    rng = np.random.default_rng(0)
    factor, direction = 3 * rng.normal(size=(2, 10) if diagonal else (2, 9, 10))
    threads = Threads(1)
    pairs = impostors.collect_pairs(problem.embed(factor), problem.triplets, threads, reach=3.0)
    smoothing = Smoothing(rng.uniform(0.3, 1, 50), rng.random((pairs.size if has_centres else 0, 2, 8)), 0.01)
    exact, rough = (SmoothedLoss(problem, dtype, threads).with_gradient for dtype in (np.float64, np.float32))
    change = (
        exact(factor + 1e-6 * direction, pairs, smoothing)[0]
        - exact(factor - 1e-6 * direction, pairs, smoothing)[0]
    )
    gradient = exact(factor, pairs, smoothing)[1]
    assert change / 2e-6 == pytest.approx(np.vdot(gradient, direction), rel=1e-6)
    assert rough(factor, pairs, smoothing)[1] == pytest.approx(gradient, abs=1e-3)


@given(seeds, st.floats(0.05, 0.95), st.integers(1, 5), st.sampled_from([0.0, 1.0, 30.0]))
def test_no_metric_beats_the_bound(seed, mu, k, spread):
    X, y = plain.blobs(seed, n=24, spread=spread)
    solution = fit_metric(X, y, SolverSettings(k, mu)).solution
    assert solution.status == "optimal"
    assert np.linalg.eigvalsh(solution.matrix).min() >= -1e-12 * np.abs(solution.matrix).max()
    rng = np.random.default_rng(seed)
    for noise in (0, 0.003, 0.1, 1):
        L = solution.components + noise * np.abs(solution.components).max() * rng.normal(size=(3, 3))
        assert solution.certificate.lower_bound <= plain.loss(X, y, solution.targets, L, mu) * (1 + 1e-9)


@given(seeds, st.sampled_from(["rotate", "shift", "stretch", "offset"]))
def test_with_fixed_targets_the_objective_ignores_the_coordinates(seed, change):
    X, y = plain.blobs(seed, d=4)
    model, rng = LMNN().fit(X, y), np.random.default_rng(seed)
    changed = {
        "rotate": X @ np.linalg.qr(rng.normal(size=(4, 4)))[0],
        "shift": X + 100 * rng.normal(size=4),
        "stretch": X * [1, 1e6, 1, 1],
        "offset": np.add(X, [0, 0, 1e8, 0]),
    }[change]
    other = LMNN().fit(changed, y, target_neighbors=model.target_neighbors_)
    assert other.status_ == "optimal"
    assert max(model.lower_bound_, other.lower_bound_) <= min(model.objective_, other.objective_) * (1 + 1e-6)
    assert other.objective_ == pytest.approx(
        plain.loss(changed, y, model.target_neighbors_, other.components_, 0.5)
    )


@given(seeds, st.permutations(["<=50K", "b", "温度"]))
def test_renaming_classes_changes_nothing(seed, names):
    X, y = plain.blobs(seed)
    assert np.array_equal(LMNN().fit(X, y).components_, LMNN().fit(X, np.array(names)[y]).components_)


def test_the_same_thread_count_gives_the_same_matrix():
    X, y = plain.blobs(5, n=4000, d=12, spread=0.5)
    first, again, alone = (LMNN(n_jobs=jobs).fit(X, y) for jobs in (2, 2, 1))
    assert np.array_equal(first.components_, again.components_)
    assert first.objective_ == pytest.approx(alone.objective_, rel=1e-3)


def test_the_ways_for_large_working_sets_reach_the_same_optimum(monkeypatch):
    X, y = plain.blobs(6, n=700, d=4, spread=0.3)
    X[:3, 0] += [900, -500, 2000]
    usual = LMNN(tol=1e-5).fit(X, y)
    monkeypatch.setattr(impostors, "PAIR_BUDGET", 100)
    monkeypatch.setattr(WorkingSet, "is_crowded", True)
    monkeypatch.setattr(descent, "is_hessian_worth_forming", lambda *_: True)
    assert_brackets(LMNN().fit(X, y), usual.objective_)


def test_each_pass_takes_its_targets_under_the_last_metric_and_has_its_own_certificate():
    X, y = plain.blobs(7, n=45)
    first, second = fit_metric(X * [30, 1, 1], y, SolverSettings(passes=2)).passes
    X = X * [30, 1, 1]
    assert np.array_equal(second.targets, plain.targets_of(X @ first.components.T, y, 3))
    assert not np.array_equal(second.targets, first.targets)
    optimum = plain.optimum(X, y, second.targets, 0.5)
    assert second.certificate.lower_bound <= optimum <= second.certificate.objective <= 1.0011 * optimum


def test_a_rank_limit_gives_a_local_optimum_and_says_so():
    X, y = plain.blobs(8, n=60, d=5, classes=5, spread=2)
    model = LMNN(n_components=1).fit(X, y)
    L, targets = model.components_, model.target_neighbors_
    assert (L.shape, model.status_) == ((1, 5), "converged")
    assert model.objective_ == pytest.approx(plain.loss(X, y, targets, L, 0.5), rel=1e-10)
    assert model.lower_bound_ <= LMNN().fit(X, y).objective_ < model.objective_
    for nudge in 0.02 * np.abs(L).max() * np.random.default_rng(0).normal(size=(10, 1, 5)):
        assert plain.loss(X, y, targets, L + nudge, 0.5) > 0.998 * model.objective_


def test_a_rank_limit_converges_where_the_dropped_direction_mattered():
    X, y = plain.blobs(0, n=600, spread=0.3)
    assert LMNN(n_components=2).fit(X, y).status_ == "converged"


def test_separable_classes_with_many_features_are_certified():
    X, y = plain.blobs(0, n=100, d=300, classes=10, spread=0.5)
    solution = fit_metric(X, y, SolverSettings()).solution
    assert solution.status == "optimal"
    looped = plain.loss(X, y, solution.targets, solution.components, 0.5, solution.ridge)
    assert solution.certificate.objective == pytest.approx(looped)


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")  # cvxpy's; the bounds below still hold it
def test_separable_rows_that_repeat_are_certified_without_a_centre_for_each_triplet(monkeypatch):
    monkeypatch.setattr(tuning, "MOST_CENTRES", 0)
    X, y = plain.blobs(0, n=20, d=5)
    solution = fit_metric(np.tile(X, (30, 1)), np.tile(y, 30), SolverSettings()).solution
    assert solution.status == "optimal"
    # No triplet is violated at the optimum, so four copies of each row have the same one.
    rows, labels = np.tile(X, (4, 1)), np.tile(y, 4)
    optimum = plain.optimum(rows, labels, plain.targets_of(rows, labels, 3), 0.5, solution.ridge)
    assert solution.certificate.lower_bound <= optimum <= solution.certificate.objective


def test_a_warm_start_reaches_the_cold_optimum():
    X, y = plain.blobs(9, n=200, d=6)
    start = fit_metric(X, y, SolverSettings()).solution
    for settings in (SolverSettings(mu=0.55), SolverSettings(5, 0.1, ridge=1), SolverSettings(diagonal=True)):
        warm, cold = (fit_metric(X, y, settings, start=origin).solution for origin in (start, None))
        assert warm.status == "optimal"
        assert warm.certificate.objective == pytest.approx(cold.certificate.objective, rel=1e-3)


@pytest.mark.parametrize(
    "name", ["balance", "iris", "wine", "breast_cancer", "vehicle", "digits", "satellite", "letters"]
)
def test_known_optima(shared_data, name):
    with np.load(shared_data / "bench" / f"{name}.npz") as stored:
        model = LMNN(mu=float(stored["mu"])).fit(stored["X_train"], stored["y_train"], stored["targets"])
        lower, upper = stored["optimum"]
    assert model.status_ == "optimal"
    assert model.lower_bound_ <= upper
    assert lower <= model.objective_ <= 1.001 * lower


@given(seeds, st.sampled_from([{}, {"ridge": 0.5}, {"diagonal": True}]), st.booleans())
def test_rows_that_repeat_are_merged_and_still_count_each_time(seed, variant, has_own_targets):
    random, (X, y) = np.random.default_rng(seed), plain.blobs(seed, n=12, spread=0.5)
    picks = random.integers(0, 12, 40)
    X, y = X[picks], np.where(random.random(40) < 0.2, 0, y[picks])
    targets = plain.targets_of(random.normal(size=X.shape) if has_own_targets else X, y, 3)
    settings = SolverSettings(**variant)
    whole = Problem.of(X, y, targets, settings)
    merged = whole.deduplicated()
    assert has_own_targets or len(merged.points) == len(np.unique(np.c_[X, y], axis=0))
    assert merged.triplets.count == whole.triplets.count
    solution = fit_metric(X, y, settings, targets=targets).solution
    looped = plain.loss(X, y, targets, solution.components, 0.5, solution.ridge)
    assert (solution.status, solution.certificate.objective) == ("optimal", pytest.approx(looped, abs=1e-9))


def test_the_bound_of_merged_rows_holds_for_the_whole_programme():
    X, y = plain.blobs(3, n=15, spread=0.3)
    picks = np.random.default_rng(0).integers(0, 15, 36)
    model = LMNN().fit(X[picks], y[picks])
    assert_brackets(model, plain.optimum(X[picks], y[picks], model.target_neighbors_, 0.5, model.ridge_))


def test_more_features_than_rows_with_a_plain_ridge_reach_the_optimum_over_all_matrices():
    X, y = plain.blobs(0, n=9, d=10, spread=0.3)
    X *= np.geomspace(0.2, 5, 10)
    model = LMNN(2, ridge=3).fit(X, y)
    assert model.components_.shape == (10, 10)
    assert model.objective_ == pytest.approx(
        plain.loss(X, y, model.target_neighbors_, model.components_, 0.5, 3)
    )
    assert_brackets(model, plain.optimum(X, y, model.target_neighbors_, 0.5, 3))


def test_descending_within_the_span_reaches_the_same_optimum(monkeypatch):
    X, y = plain.blobs(2, n=300, d=120)
    spans, within = [], Problem.within
    monkeypatch.setattr(Problem, "within", lambda *given: spans.append(given[1].shape) or within(*given))
    monkeypatch.setattr(tuning, "SPAN_LEAST_SAVING", 0)
    slim = LMNN(ridge=3).fit(X, y)
    assert spans
    assert slim.objective_ == pytest.approx(
        plain.loss(X, y, slim.target_neighbors_, slim.components_, 0.5, 3)
    )
    monkeypatch.setattr(tuning, "SPAN_MOST_RANK", 0)
    whole = LMNN(ridge=3).fit(X, y)
    assert slim.status_ == whole.status_ == "optimal"
    assert max(slim.lower_bound_, whole.lower_bound_) <= min(slim.objective_, whole.objective_)
