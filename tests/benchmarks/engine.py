"""The engine on large and unkind data, on one core and two, warm and cold, and after Stop."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from bench_sets import fit_apart, load, median_seconds

from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings, SolverSettings
from lmnn_core.solvers.fitting import fit_metric
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Monitor
from lmnn_core.warm_up import warm_up


def capped(name, X, y):
    with tempfile.TemporaryDirectory() as folder:
        report = fit_apart(sys.executable, "ours", X, y, Path(folder), 300)
    if isinstance(report, str):
        sys.exit(f"{name}: {report}")
    print("{}: {status}, gap {gap:.3%}, {seconds:.2f} s, {megabytes:.0f} MB".format(name, **report))
    return report


def large():
    small = capped("fashion6k", *load("fashion6k")[:2])
    X, y = load("fashion60k")[:2]
    full, single, block = (
        capped("fashion60k", X, y),
        X.astype(np.float32),
        np.empty((256, len(X)), np.float32),
    )

    def product():
        for start in range(0, len(X), 256):
            rows = single[start : start + 256]
            np.matmul(rows, single.T, out=block[: len(rows)])

    (seconds,) = median_seconds(product, repeats=3)
    print(f"fashion60k takes {full['seconds'] / seconds:.1f} float32 products of {seconds:.2f} s")
    print(f"Its memory is {full['megabytes'] / small['megabytes']:.1f} times fashion6k's")


def unkind():
    rng = np.random.default_rng(0)
    for features in (2, 20, 100):
        capped(
            f"20,000 × {features}, random labels",
            rng.normal(size=(20000, features)),
            rng.integers(0, 3, 20000),
        )


def cores():
    X, y = load("letters")[:2]
    one, two = median_seconds(
        *(lambda n=n: fit_metric(X, y, SolverSettings(n_jobs=n)) for n in (1, 2)), repeats=9
    )
    print(f"letters: {one:.3f} s on one core, {two:.3f} s on two, {one / two:.2f} times as fast")


def warm():
    X, y, X_test, y_test = load("vehicle")
    is_test = np.arange(len(y) + len(y_test)) >= len(y)
    dataset = dataset_from_arrays(np.vstack([X, X_test]), np.append(y, y_test), is_test=is_test)
    first = run_fit(FitRequest(dataset, FitSettings()))
    for change in ({"mu": 0.51}, {"mu": 0.55}, {"mu": 0.7}, {"ridge": 0.001}, {"n_neighbors": 4}):
        request = FitRequest(dataset, FitSettings(solver=SolverSettings(**change)))
        cold, again = median_seconds(
            *(lambda r=request, w=w: run_fit(r, warm=w) for w in (None, first)), repeats=31
        )
        print(f"vehicle, {change}: cold {cold * 1e3:.1f} ms, warm {again / cold:.2f} of that")


def stop():
    X, y = load("fashion60k")[:2]
    waits = []
    for delay in (0.1, 0.7, 1.6, 2.5, 3.4, 4.7, 6.1):
        due = time.perf_counter() + delay
        try:
            fit_metric(X, y, SolverSettings(), Monitor(should_stop=lambda due=due: time.perf_counter() > due))
        except Cancelled:
            print(f"  after {delay} s there was no metric yet")
        waits.append(time.perf_counter() - due)
    print(f"fashion60k: Stop answers in {np.median(waits) * 1e3:.0f} ms, at worst {max(waits) * 1e3:.0f} ms")


if __name__ == "__main__":
    warm_up()
    parts = {part.__name__: part for part in (large, unkind, cores, warm, stop)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
