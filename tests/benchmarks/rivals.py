"""Fit and Auto beside the usual classifiers, on the same 70/30 splits, with copies held together.

tables:  against CatBoost at its defaults (pip install catboost) and the rivals of Compare.
wide:    against logistic regression.
letters: against a random forest, and the published 1.9% of gradient-boosted LMNN.

Our times are of the search, the fit and the predictions, as the rivals' are. "With verdict" is a whole run,
which also fits plain distance as a rival, counts impostors and scores the plain votes.
With --jobs 1, times are processor times. The exit status is 1 if a target is missed.
"""

import argparse
import sys
import time
from collections import defaultdict

import numpy as np
from outside_sets import datasets, print_heading, print_row
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from lmnn_core.evaluation.auto.search import tune
from lmnn_core.evaluation.compare.method_table import METHODS
from lmnn_core.evaluation.compare.methods import predict_split
from lmnn_core.model.training import fit_pipeline
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.presets import PAPER, recommended
from lmnn_core.run.result import FitRequest
from lmnn_core.utils.monitor import SILENT
from lmnn_core.validation.splits import Fold
from lmnn_core.warm_up import warm_up

UNHURRIED = 3600  # seconds, so that a slow machine gives the same answers


def forest(data, seed):
    model = RandomForestClassifier(300, random_state=seed, n_jobs=ARGUMENTS.jobs)
    return model.fit(data.training.features, data.training.target.labels).predict(data.features[data.test])


def catboost(data, seed):
    """Takes the same prepared features. Its own coding of categories is slower."""
    from catboost import CatBoostClassifier

    model = CatBoostClassifier(
        random_seed=seed, thread_count=ARGUMENTS.jobs, verbose=0, allow_writing_files=False
    )
    model.fit(data.training.features, data.training.target.labels)
    return model.predict(data.features[data.test]).ravel()


def of_compare(method):
    def predict(data, seed):
        fold = Fold(data.train, data.test, seed)
        with threadpool_limits(1):
            return predict_split(method, PAPER, UNHURRIED, data.dataset, fold, SILENT).predictions

    return predict


def fit_and_predict(data, settings):
    settings = tune(data.dataset.only(data.train), settings).settings
    model, _ = fit_pipeline(PreparedData.of(data.dataset, data.train, data.test, settings).training, settings)
    return model.predict_proba(data.dataset.values[data.test])


def timed(work, *arguments):
    clock = time.process_time if ARGUMENTS.jobs == 1 else time.perf_counter
    started = clock()
    return work(*arguments), clock() - started


def measure(folder, splits, rivals):
    """Gives by method the errors in percent and the seconds, as (sets, splits), and our confidences."""
    print_heading([*rivals, "Plain vote", "Fit", "Auto", "Seconds"])
    errors, seconds, confidences = defaultdict(list), defaultdict(list), defaultdict(list)
    for name, dataset in datasets(folder, ARGUMENTS.sets):
        found, taken, pooled = defaultdict(list), defaultdict(list), defaultdict(list)
        for seed in range(ARGUMENTS.splits or splits):
            settings = recommended(dataset).changed(seed=seed, test_share=0.3, n_jobs=ARGUMENTS.jobs)
            auto = settings.changed(feature_map="auto", auto_seconds=UNHURRIED)
            run, whole = timed(run_fit, FitRequest(dataset, settings))
            data, truth = run.data, dataset.labels[run.data.test]
            results = {key: timed(rival, data, seed) for key, rival in rivals.items()}
            results["Plain vote"] = run.scores["lmnn"].test_predictions, 0
            for key, each in (("Fit", settings), ("Auto", auto)):
                probabilities, duration = timed(fit_and_predict, data, each)
                results[key] = probabilities.argmax(axis=1), duration
                pooled[key].append((probabilities.max(axis=1), results[key][0] == truth))
            taken["Fit with verdict"].append(whole)
            for key, (predictions, duration) in results.items():
                found[key].append(100 * np.mean(predictions != truth))
                taken[key].append(duration)
        for key in found:
            errors[key].append(found[key])
        for key in taken:
            seconds[key].append(taken[key])
        for key, pairs in pooled.items():
            confidences[key].append(np.hstack(pairs))
        times = ", ".join(f"{key} {np.mean(each):.1f}" for key, each in taken.items() if any(each))
        print_row(name, [np.mean(each) for each in found.values()], times)
    totals = ", ".join(f"{key} {np.mean(each):.1f}" for key, each in seconds.items() if np.any(each))
    print_row("mean", [np.mean(each) for each in errors.values()], totals)
    return *({key: np.array(each) for key, each in table.items()} for table in (errors, seconds)), confidences


def miscalibration(confidence, is_right):
    """In points, over ten bins of confidence."""
    bins = np.minimum((10 * confidence).astype(int), 9)
    return 100 * np.abs(np.bincount(bins, confidence - is_right)).sum() / len(bins)


def tables():
    rivals = {METHODS[name].title: of_compare(name) for name in ("logistic", "svm", "boosting")}
    errors, seconds, confidences = measure("tables", 3, rivals | {"Forest": forest, "CatBoost": catboost})
    means = {key: each.mean() for key, each in errors.items()}
    if min(means, key=means.get) != "Auto":
        yield "Auto's mean error is not the lowest"
    if means["Fit"] > means["Plain vote"] - 1:
        yield "Fit is not a point ahead of the plain vote"
    for ours, theirs, most in (("Auto", "CatBoost", 1), ("Fit", "Forest", 2)):
        ratio = seconds[ours].sum() / seconds[theirs].sum()
        off = np.mean([miscalibration(*each) for each in confidences[ours]])
        print(f"{ours}: {ratio:.2f} of the time of {theirs}; calibration error {off:.2f}")
        if ratio > most or off >= 2:
            yield f"{ours} is too slow, or badly calibrated"


def wide():
    errors, _, confidences = measure("wide", 20, {"Logistic": of_compare("logistic")})
    for ours, allowance in (("Auto", 0), ("Fit", 1)):
        excess = (errors[ours] - errors["Logistic"]).mean(axis=0)
        error, off = excess.std(ddof=1) / np.sqrt(len(excess)), miscalibration(*np.hstack(confidences[ours]))
        print(
            f"{ours}: {excess.mean():+.2f} ± {error:.2f} against logistic; pooled calibration error {off:.2f}"
        )
        if excess.mean() > allowance * error or off >= 5:
            yield f"{ours} is behind logistic regression, or badly calibrated"


def letters():
    if measure("letters", 3, {"Forest": forest})[0]["Auto"].mean() > 1.9:
        yield "letters: Auto's error is above 1.9%"


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tables, wide, letters)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--jobs", type=int, default=-1, help="Cores for Fit, Auto, the forest and CatBoost")
    parser.add_argument("--splits", type=int)
    ARGUMENTS = parser.parse_args()
    warm_up()
    with threadpool_limits(1 if ARGUMENTS.jobs == 1 else None):
        sys.exit("\n".join(parts[ARGUMENTS.part]()) or None)
