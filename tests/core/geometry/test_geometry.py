from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

import plain
from lmnn_core.geometry import kd_tree
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.distances import padded
from lmnn_core.geometry.impostors import count_impostors, impostor_candidates
from lmnn_core.geometry.neighbours import count_within, find_targets, nearest, representatives
from lmnn_core.geometry.scale import best_scale
from lmnn_core.geometry.triplets import Triplets
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Monitor

ONE = Threads(1)


@st.composite
def tables(draw):
    """With ties, repeated rows, outliers, far offsets and extreme units."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n, d = draw(st.integers(4, 150)), draw(st.integers(1, 20))
    X = rng.integers(0, draw(st.sampled_from([2, 5, 1000])), (n, d)).astype(float)
    X[0, 0] += draw(st.sampled_from([0, 1e6]))
    X = (X + draw(st.sampled_from([0, 1e9]))) * draw(st.sampled_from([1, 2.0**-100, 2.0**100]))
    return X, rng.permutation(np.arange(n) % draw(st.integers(2, 3)))


@given(tables(), st.integers(1, 6))
def test_targets_are_the_nearest_of_the_class_with_ties_to_the_lower_row(table, k):
    X, y = table
    assert np.array_equal(find_targets(X, y, k, ONE), plain.targets_of(X, y, k))


@pytest.mark.parametrize("k", [1, 4])
def test_copies_left_out_of_the_search_change_no_target(k):
    rng = np.random.default_rng(k)
    X, y = rng.geometric(0.4, (1100, 3)).astype(float), np.arange(1100) % 2
    assert len(set(representatives(X[y == 0], k))) < 450
    assert np.array_equal(find_targets(X, y, k, ONE), plain.targets_of(X, y, k))


@given(tables(), st.integers(1, 6))
def test_queries_find_their_nearest_rows(table, k):
    X, _ = table
    half = len(X) // 2
    D = plain.distances(X)[half:, :half]
    indices, distances = nearest(X[:half], k, ONE, X[half:])
    expected = np.argsort(D, kind="stable")[:, :k]
    assert np.array_equal(indices[:, :half], expected)
    assert np.array_equal(distances[:, :half], np.take_along_axis(D, expected, 1))
    assert (indices[:, half:] == -1).all()


@given(tables())
def test_the_scan_drops_no_pair_within_reach_even_exactly_on_it(table):
    X, y = table
    D = plain.distances(X)
    reach = np.sort(D)[:, 3]
    found = [
        frozenset(pair) for block in impostor_candidates(X, y, reach) for pair in zip(*block, strict=True)
    ]
    assert len(found) == len(set(found))
    assert {frozenset(pair) for pair in np.argwhere((reach[:, None] >= D) & (y[:, None] != y))} <= set(found)
    assert all(y[a] != y[b] for a, b in found)


def test_many_blocks_on_two_threads_agree_with_dense_arithmetic():
    X, y = plain.blobs(0, n=1900, d=9, classes=2)
    D = plain.distances(X)
    with Threads(2) as threads:
        targets = find_targets(X, y, 3, threads)
        counts = count_impostors(X, y, targets, threads)
    own = np.where((y[:, None] == y) & ~np.eye(len(X), dtype=bool), D, np.inf)
    assert np.array_equal(targets, np.argsort(own)[:, :3])
    others, near = np.where(y[:, None] != y, D, np.inf), np.sort(own)[:, :3]
    assert counts.violation == pytest.approx((1 + near[:, :, None] - others[:, None]).clip(min=0).sum((1, 2)))
    assert np.array_equal(counts.inside_perimeter + counts.in_band, (others < near[:, 2:] + 1 - 1e-6).sum(1))


def test_impostors_are_judged_by_squared_distance():
    # Row 0 has its target at 2, so its margin ends at D = 5: √5 = 2.24 away, not 3 or 5.
    X, y = np.array([[0.0], [2.0], [-1.5], [-2.2], [-2.3], [-np.sqrt(5)]]), np.array([0, 0, 1, 1, 1, 1])
    counts = count_impostors(X, y, plain.targets_of(X, y, 1), ONE)
    assert (counts.inside_perimeter[0], counts.in_band[0]) == (1, 1)
    assert counts.violation[0] == pytest.approx((5 - 1.5**2) + (5 - 2.2**2))


@given(st.integers(0, 10**6), st.sampled_from([0.0, 0.5, 3.0, 300.0]), st.sampled_from([0.2, 0.5, 0.8]))
def test_the_best_scale_is_the_breakpoint_with_the_least_loss(seed, spread, mu):
    X, y = plain.blobs(seed, n=24, spread=spread)
    targets, D = plain.targets_of(X, y, 2), plain.distances(X)
    pull = (1 - mu) * np.take_along_axis(D, targets, 1).sum()
    separations = np.concatenate([D[i, y != y[i]] - D[i, j] for i in range(len(X)) for j in targets[i]])
    scales = np.append(0, 1 / separations[separations > 0])
    violations = (1 - scales[:, None] * separations).clip(min=0).sum(axis=1)
    least = np.argmin(scales * pull + mu * violations)
    triplets = Triplets.of(y, targets)
    best = best_scale(padded(X[triplets.order]), triplets, pull / mu, ONE)
    assert best.scale == pytest.approx(scales[least], rel=1e-9)
    assert best.violation == pytest.approx(violations[least], abs=1e-7)


def test_threads_end_early_after_stop():
    done = []
    with Threads(2, Monitor(should_stop=lambda: len(done) >= 3)) as threads, pytest.raises(Cancelled):
        threads.map(done.append, range(1000))
    assert len(done) <= 4


def test_blas_keeps_to_one_thread_wherever_a_fit_runs_and_is_restored():
    def limits():
        return {pool["num_threads"] for pool in threadpool_info() if pool["filepath"] in loaded}

    def limits_inside():
        with Threads():
            return limits()

    loaded = {pool["filepath"] for pool in threadpool_info() if pool["user_api"] == "blas"}
    before = limits()
    with ThreadPoolExecutor(1) as other:
        assert limits_inside() == other.submit(limits_inside).result() == limits_inside() == {1}
    assert limits() == before


@pytest.mark.parametrize(
    ("levels", "unit", "offset"), [(3, 1, 0), (10**6, 2.0**-100, 0), (40, 2.0**100, 1e9)]
)
@pytest.mark.parametrize("rows", [5, 257, 4200])
def test_the_tree_finds_what_all_pairs_do(monkeypatch, rows, levels, unit, offset):
    random = np.random.default_rng(rows)
    X, queries = ((random.integers(0, levels, (n, 5)) + offset) * unit for n in (rows, 300))
    X[0, 0], labels = X[0, 0] + 1e12 * unit, random.integers(3, size=rows)

    def search():
        found, distances = nearest(X, 6, ONE, queries)
        return *nearest(X, 6, ONE), found, distances, count_within(X, labels, ONE, queries, distances[:, 3])

    monkeypatch.setattr(kd_tree, "FEWEST_ROWS", np.inf)
    by_pairs = search()
    monkeypatch.setattr(kd_tree, "FEWEST_ROWS", 1)
    monkeypatch.setattr(kd_tree, "_MOST_VISITED", 1)
    assert kd_tree.nearest_by_tree(X, 1, ONE, queries) is not None
    assert all(map(np.array_equal, search(), by_pairs))


def test_the_tree_serves_only_where_it_passes_over_most_rows():
    random = np.random.default_rng(0)
    full = random.normal(size=(kd_tree.FEWEST_ROWS, 30))
    assert kd_tree.nearest_by_tree(full, 3, ONE, None) is None
    assert kd_tree.nearest_by_tree(full[:, :3] @ random.normal(size=(3, 30)), 3, ONE, None) is not None
