"""Fit and Auto on spectra, beside PLS with its best pretreatment and number of components.

accuracy: the tables of ../shared/data/spectra/tables, on the same 70/30 splits, with groups held together.
speed:    Fit on 200 × 1,000, beside scikit-learn's search for PLS.

PLS is built here from SciPy and scikit-learn alone. Every method has one thread, and times are processor
times. The exit status is 1 if a target is missed.
"""

import argparse
import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
from outside_sets import DATA
from scipy.signal import savgol_filter
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from threadpoolctl import threadpool_limits

from lmnn_core.data.dataset import ReadOptions, dataset_from_arrays
from lmnn_core.data.loading import load_dataset
from lmnn_core.data.spectrum import Spectrum
from lmnn_core.run.assessing import judged
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.presets import FitOptions
from lmnn_core.run.result import FitRequest
from lmnn_core.warm_up import warm_up

TABLES = DATA / "spectra" / "tables"
UNHURRIED = 3600  # seconds, so that a slow machine gives the same answers
COMPONENTS, FOLDS = 20, 5


def snv(X):
    return (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)


def pretreated(X):
    """Yields the raw spectra and SNV, each as it is and as two derivatives over two windows."""
    for each in (X, snv(X)):
        yield each
        yield from (savgol_filter(each, window, 2, order) for window in (11, 25) for order in (1, 2))


def pls_by_components(X, Y, queries, most):
    model = PLSRegression(most, scale=False).fit(X, Y)
    return Y.mean(axis=0) + np.einsum("qc,oc->cqo", model.transform(queries), model.y_loadings_).cumsum(
        axis=0
    )


def tuned_pls(data, seed):
    target, best = data.training.target, (np.inf,)
    Y, splits = target.outcomes, GroupKFold(FOLDS, shuffle=True, random_state=seed)
    folds = list(splits.split(Y, groups=target.units))
    most = min(COMPONENTS, *(len(train) - 1 for train, _ in folds))
    for X in pretreated(data.dataset.values[:, data.dataset.spectrum.columns]):
        known = X[data.train]
        errors = sum(
            np.square(pls_by_components(known[a], Y[a], known[b], most) - Y[b]).sum(axis=(1, 2))
            for a, b in folds
        )
        if errors.min() < best[0]:
            best = errors.min(), X, errors.argmin() + 1
    _, X, count = best
    scores = pls_by_components(X[data.train], Y, X[data.test], count)[-1]
    return scores[:, 0] if data.dataset.is_numeric else scores.argmax(axis=1)


def request(dataset, **changes):
    return FitRequest(dataset, FitOptions(changes={"n_jobs": 1, **changes}).settings_for(dataset))


def error(data, predictions):
    truth = data.dataset.target.values[data.test]
    if data.dataset.is_numeric:
        return np.sqrt(np.mean(np.square(predictions - truth))) / data.dataset.target.values.std()
    return 100 * np.mean(predictions != truth)


def accuracy(seeds):
    records = []
    for path in sorted(TABLES.iterdir()):
        columns = pd.read_csv(path, nrows=0).columns
        label, task = ("outcome", "regression") if "outcome" in columns else ("class", "classification")
        dataset = load_dataset(path, ReadOptions(label=label, task=task))
        for seed in seeds:
            fit, auto = (
                run_fit(request(dataset, seed=seed, test_share=0.3, **changes))
                for changes in ({}, {"auto_seconds": UNHURRIED})
            )
            predictions = tuned_pls(fit.data, seed), fit.score.test_predictions, auto.score.test_predictions
            errors = dict(
                zip(("PLS", "Fit", "Auto"), (error(fit.data, each) for each in predictions), strict=True)
            )
            records.append({"task": task, "table": path.name.split(".")[0], "seed": seed, **errors})
    table = pd.DataFrame(records)
    means = table.drop(columns="seed").groupby(["task", "table"]).mean()
    overall = means.groupby("task").mean()
    by_split = table.drop(columns="table").groupby(["task", "seed"]).mean()
    luck = (by_split.Fit - by_split.PLS).groupby("task").sem()
    print("RMSE ÷ deviation, or % wrong", means.round(3), overall.round(3), sep="\n\n")
    print("\nStandard error of Fit − PLS", luck.round(3), sep="\n")
    ratios = overall.Auto / overall.PLS
    return {
        f"Auto ÷ PLS for numbers is {ratios.regression:.2f}, at most 0.95": ratios.regression <= 0.95,
        f"Auto ÷ PLS for classes is {ratios.classification:.2f}, at most 0.8": ratios.classification <= 0.8,
        "Fit is within a standard error of PLS, or better": (overall.Fit <= overall.PLS + luck).all(),
        "Fit errs less than 10% on coffee": means.Fit["classification", "coffee"] < 10,
    }


def speed(seeds):
    """The usual search fits each number of components by itself."""
    ratios = []
    for seed in seeds:
        random, axis = np.random.default_rng(seed), np.linspace(0, 1, 1000)
        amounts = random.normal(size=(200, 12))
        bands = np.exp(-np.square((axis - random.random((12, 1))) / 0.03))
        X = (3 + amounts @ bands) * random.normal(1, 0.1, (200, 1)) + random.normal(0, 0.01, (200, 1000))
        y = amounts[:, 0] + random.normal(0, 0.1, 200)
        dataset = dataset_from_arrays(X, y, is_numeric=True)
        dataset = replace(dataset, spectrum=Spectrum(np.arange(1000), axis))
        times = [time.process_time()]
        for each in pretreated(X):
            GridSearchCV(PLSRegression(scale=False), {"n_components": range(1, COMPONENTS + 1)}).fit(each, y)
        times.append(time.process_time())
        run = run_fit(request(dataset))
        times.append(time.process_time())
        judged(run)
        search, fit, verdict = np.diff([*times, time.process_time()])
        print(f"PLS search {search:.1f} s, Fit {fit:.1f} s, its verdict {verdict:.1f} s more")
        ratios.append((fit / search, (fit + verdict) / search))
    alone, whole = np.median(ratios, axis=0)
    return {f"Fit ÷ PLS search is {alone:.2f} ({whole:.2f} with its verdict), at most 1": alone <= 1}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=("accuracy", "speed"))
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    arguments = parser.parse_args()
    warm_up()
    with threadpool_limits(1):
        targets = {"accuracy": accuracy, "speed": speed}[arguments.what](arguments.seeds)
    for text, is_met in targets.items():
        print("met:   " if is_met else "MISSED:", text)
    return not all(targets.values())


if __name__ == "__main__":
    sys.exit(main())
