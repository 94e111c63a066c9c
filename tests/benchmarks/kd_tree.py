"""Neighbour searches by our k-d tree, beside the tiles alone and SciPy's tree. CPU time, on one thread."""

import time
from unittest.mock import patch

import numpy as np
from bench_sets import load
from scipy.spatial import cKDTree

from lmnn_core.geometry import kd_tree
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import count_within, nearest
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.fitting import fit_metric

K = 4


def tables():
    random = np.random.default_rng(0)
    for name in ("letters", "satellite"):
        X, y = load(name)[:2]
        yield name, X
        yield f"{name}, learned", X @ fit_metric(X, y, SolverSettings(n_jobs=1)).solution.components.T
    yield "normal", random.normal(size=(50_000, 3))
    yield "normal", random.normal(size=(30_000, 8))
    yield "rank 4", random.normal(size=(30_000, 4)) @ random.normal(size=(4, 30))
    yield "grid with ties", random.integers(0, 8, (30_000, 4)).astype(float)


def least_seconds(*jobs, repeats=2):
    times = np.empty((repeats, len(jobs)))
    for repeat, place in np.ndindex(times.shape):
        started = time.process_time()
        jobs[place]()
        times[repeat, place] = time.process_time() - started
    return times.min(axis=0)


def compare(ours, by_scipy):
    def by_tiles():
        with patch.object(kd_tree, "FEWEST_ROWS", np.inf):
            ours()

    tree, tiles, scipy = least_seconds(ours, by_tiles, by_scipy)
    return f"{tree * 1000:.0f} ms | {tiles / tree:.1f} | {scipy / tree:.1f}"


def measure(name, X, threads):
    """SciPy is spared the order of ties and the counts by class, which would cost it more."""
    labels, reaches = np.arange(len(X)) % 2, nearest(X, K, threads)[1][:, -1].copy()
    search = compare(lambda: nearest(X, K, threads), lambda: cKDTree(X).query(X, K + 1))
    count = compare(
        lambda: count_within(X, labels, threads, X, reaches),
        lambda: cKDTree(X).query_ball_point(X, np.sqrt(reaches), return_length=True),
    )
    print(f"| {name}, {len(X):,} × {X.shape[1]} | {search} | {count} |", flush=True)


if __name__ == "__main__":
    print("| Table | Nearest | Tiles ÷ ours | SciPy ÷ ours | Count | Tiles ÷ ours | SciPy ÷ ours |")
    with Threads(1) as one:
        for name, X in tables():
            measure(name, X, one)
