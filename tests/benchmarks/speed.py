"""A fit's time over that of what a user would run in its place: python tests/benchmarks/speed.py [PART ...]

wide:  sentence vectors, pixels and genes, against logistic regression.
blend: --map blend on the tables, against a random forest of 300 trees.
dirty: codes for missing values, and repeated rows, against clean tables.

The two take turns, and each has every core, or one for −9999. Each missed target is named, and the exit
status is 1 if the manual does not list it.
"""

import sys
import warnings
from functools import partial

import numpy as np
from bench_sets import fashion_pixels, median_seconds
from outside_sets import DATA, datasets, print_heading, print_row
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from targets import conclude
from threadpoolctl import threadpool_limits

from lmnn_core import LMNN, LMNNClassifier
from lmnn_core.data.dataset import ReadOptions, Role
from lmnn_core.data.loading import load_dataset
from lmnn_core.preprocessing.prepared_data import prepare
from lmnn_core.run.presets import recommended

BLEND_TOLERANCE = 0.03


def certified(X, y, **settings):
    def fit():
        assert LMNN(**settings).fit(X, y).status_ == "optimal"

    return fit


def race(name, ours, theirs, most, repeats=3):
    ours(), theirs()  # kernels load, and pools start
    seconds = median_seconds(ours, theirs, repeats=repeats)
    print_row(name, [*seconds, seconds[0] / seconds[1]], f"{most:g}")
    return seconds[0] / seconds[1]


def sentences(name, **roles):
    dataset = load_dataset(DATA / "text" / f"{name}.csv.gz", ReadOptions(roles=roles))
    return dataset.values, dataset.labels


def wide_sets():
    """With the rival's C, and the target."""
    yield "Banking77", *sentences("banking77_train"), 10, 0.5
    yield "TREC", *sentences("trec_train", fine=Role.IGNORED), 10, 1
    yield "Banking77, 10-shot", *sentences("banking77_train_10shot"), 10, 2
    X, y = fashion_pixels("train")
    yield "Fashion-MNIST", X[:4000], y[:4000], 1, 1
    ((_, genes),) = datasets("wide", ["Prostate-GE"])
    yield "Prostate-GE", scale(genes.values[:, :3900]), genes.labels, 1, 10


def wide():
    for name, X, y, strength, most in wide_sets():
        ours, theirs = certified(X, y, n_neighbors=5, ridge=3), LogisticRegression(C=strength)
        rival = partial(theirs.fit, X, y)
        if race(f"{name} {len(X):,} × {X.shape[1]:,}", ours, rival, most) > most:
            yield f"{name} against logistic regression"
        with threadpool_limits(1):  # its pools can cost it more than they gain
            print_row("    the rival on one thread", [np.nan, *median_seconds(rival, repeats=3)])


def blend():
    ratios = []
    for name, dataset in datasets("tables"):
        settings = recommended(dataset)
        data = prepare(dataset, settings)
        X, y = data.features[data.train], dataset.labels[data.train]
        ours = LMNNClassifier(
            9, ridge=0.3, equal_ridge=True, feature_map="blend", rule="soft", tol=BLEND_TOLERANCE
        )
        theirs = RandomForestClassifier(300, n_jobs=-1)
        ratios.append(race(name, partial(ours.fit, X, y), partial(theirs.fit, X, y), 6, 1))
    print(f"Median {np.median(ratios):.1f}, at worst {max(ratios):.1f}")
    if np.median(ratios) > 3 or max(ratios) > 6:
        yield "the blend against the forest"


def dirty():
    random = np.random.default_rng(0)
    X, y = make_classification(8000, 25, n_informative=10, n_classes=3, random_state=0)
    coded = np.where(random.random(X.shape) < 0.005, -9999, X)
    model, clean = LMNN(max_time=60, n_jobs=1), certified(X, y, n_jobs=1)
    clean(), model.fit(coded, y)  # kernels load
    dirty_seconds, clean_seconds = median_seconds(lambda: model.fit(coded, y), clean, repeats=5)
    name = f"8,000 × 25 with −9999: {model.status_}, gap {model.gap_:.2%}"
    print_row(name, [dirty_seconds, clean_seconds, dirty_seconds / clean_seconds], "10")
    if model.status_ != "optimal":
        yield "−9999 is not solved in 60 s"
    if dirty_seconds > 10 * clean_seconds:
        yield "−9999 against the clean table"
    values, picks = random.normal(size=(2000, 10)), random.integers(0, 100, 20000)
    distinct = certified(values, np.arange(2000) % 3)
    for name, labels in (("one label each", picks % 3), ("random labels", random.integers(0, 3, 20000))):
        if race(f"20,000 rows of 100 values, {name}", certified(values[picks], labels), distinct, 1, 9) > 1:
            yield f"repeated rows, {name}"


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)  # of tiny classes, and of the rival's 100 iterations
    parts = {part.__name__: part for part in (wide, blend, dirty)}
    print_heading(["Ours, s", "The other, s", "Ratio", "Target"])
    conclude(name for chosen in sys.argv[1:] or parts for name in parts[chosen]())
