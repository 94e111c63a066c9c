"""The benchmark sets, and a way to run a job in a process of its own under caps."""

import gzip
import json
import resource
import subprocess
import time
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification

BENCH = Path(__file__).parents[3] / "shared" / "data" / "bench"
FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
MEMORY_CAP = 8 << 30


def load(name):
    """X_train, y_train, X_test, y_test, with classes numbered from 0."""
    if name.startswith("fashion"):
        X, y, X_test, y_test = _fashion()
        rows = 6000 if name == "fashion6k" else 60000
        return X[:rows], y[:rows], X_test, y_test
    if name.startswith("generated"):  # and the number of classes
        X, y = make_classification(1000, 10, n_informative=5, n_classes=int(name[-1]), random_state=0)
        return X[:700], y[:700], X[700:], y[700:]
    with np.load(next(BENCH.rglob(f"{name}.npz"))) as stored:
        classes, y = np.unique(stored["y_train"], return_inverse=True)
        return stored["X_train"], y, stored["X_test"], np.searchsorted(classes, stored["y_test"])


def fashion_pixels(part):
    """`part` is "train" or "t10k"."""

    def read(name, offset):
        packed = (FASHION / f"{part}-{name}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, offset=offset)

    return read("images-idx3", 16).reshape(-1, 784) / 255, read("labels-idx1", 8).astype(np.int64)


@cache
def _fashion():
    (X, y), (X_test, y_test) = fashion_pixels("train"), fashion_pixels("t10k")
    mean = X.mean(axis=0)
    X -= mean
    axes = np.linalg.eigh(X.T @ X)[1][:, :-51:-1]
    return X @ axes, y, (X_test - mean) @ axes, y_test


def median_seconds(*jobs, repeats):
    """The jobs take turns, so that noise falls on all alike."""
    times = np.empty((repeats, len(jobs)))
    for repeat, place in np.ndindex(times.shape):
        started = time.perf_counter()
        jobs[place]()
        times[repeat, place] = time.perf_counter() - started
    return np.median(times, axis=0)


def fit_apart(python, method, X, y, folder, seconds):
    """The report of `fit_one.py` with its `L`, or a word on why there is none."""
    np.savez(folder / "in.npz", X=X, y=y)
    try:
        ended = subprocess.run(
            [python, Path(__file__).with_name("fit_one.py"), method, folder],
            capture_output=True,
            text=True,
            timeout=seconds,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
        )
    except subprocess.TimeoutExpired:
        return f"over {seconds:.0f} s"
    if ended.returncode:
        is_memory = "MemoryError" in ended.stderr or "bad_alloc" in ended.stderr
        return f"over {MEMORY_CAP >> 30} GB" if is_memory else f"failed: {ended.stderr.strip()[-200:]}"
    return json.loads((folder / "out.json").read_text())
