"""Auto beside the usual classifiers.

tables:  --map auto against a tuned SVM, a random forest and gradient boosting.
wide:    --map auto against logistic regression.
letters: --map auto, against the published 1.9% of gradient-boosted LMNN.
first:   the window's first settings against the standardised Euclidean vote, on the tables and the wide sets.

Every method gets the same 70/30 splits. The exit status is 1 if a target is missed.
"""

import argparse
import sys
import time

import numpy as np
from outside_sets import datasets, print_heading, print_row

from lmnn_core.evaluation.compare.method_table import METHODS
from lmnn_core.evaluation.compare.methods import predict_split
from lmnn_core.evaluation.scores import calibration_error
from lmnn_core.model.training import calibrated
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.presets import recommended
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import AUTO_SECONDS, FitSettings
from lmnn_core.utils.monitor import SILENT
from lmnn_core.validation.splits import Fold

SPLITS = {"tables": 3, "wide": 10, "letters": 3}
UNHURRIED = 3600  # seconds for a rival


def measure(folder, names, rivals, settings_for):
    """Prints a row for each set, and gives its errors in percent: (splits, rivals and then ours)."""
    print_heading(
        [*(METHODS[rival].title for rival in rivals), "Ours", "Its calibration error", "Seconds", "Maps"]
    )
    errors = {}
    for name, dataset in datasets(folder, names):
        rows, seconds, maps = [], [], []
        for seed in range(SPLITS[folder]):
            split = FitSettings().changed(seed=seed)
            started = time.perf_counter()
            run = run_fit(FitRequest(dataset, settings_for(dataset, split)))
            seconds.append(time.perf_counter() - started)
            is_hurried = "auto_unfinished" in [notice.code for notice in run.notices]
            maps.append(run.settings.feature_map + " (out of time)" * is_hurried)
            probabilities = calibrated(run.model).predict_proba(dataset.values[run.data.test])
            miscalibration = calibration_error(probabilities, dataset.labels[run.data.test])
            same_k = split.changed(n_neighbors=run.settings.voters)
            fold, truth = Fold(run.data.train, run.data.test, seed), dataset.target.only(run.data.test)
            results = (predict_split(rival, same_k, UNHURRIED, dataset, fold, SILENT) for rival in rivals)
            theirs = [truth.error(result.predictions) for result in results]
            rows.append([*theirs, run.score.test_error, miscalibration])
        errors[name] = 100 * np.array(rows)
        print_row(name, errors[name].mean(axis=0), f"{np.mean(seconds):.0f}", ", ".join(sorted(set(maps))))
    print_row("mean", np.mean([each.mean(axis=0) for each in errors.values()], axis=0))
    return {name: each[:, :-1] for name, each in errors.items()}


def auto(dataset, split):
    return split.changed(feature_map="auto", auto_seconds=ARGUMENTS.seconds)


def tables(names):
    errors = measure("tables", names, ("logistic", "svm", "random-forest", "boosting"), auto)
    means = {name: each.mean(axis=0) for name, each in errors.items()}
    *theirs, ours = np.mean(list(means.values()), axis=0)
    if ours >= min(theirs[1:]):
        yield "Auto's mean error is not the lowest"
    for name, (_, *theirs, ours) in means.items():
        if ours > min(theirs) + 2:
            yield f"{name}: Auto is {ours - min(theirs):.1f} points behind"


def wide(names):
    logistic, _, ours = np.mean(
        [*measure("wide", names, ("logistic", "random-forest"), auto).values()], (0, 1)
    )
    if ours > logistic:
        yield "Auto's mean error is above that of logistic regression"


def letters(names):
    if measure("letters", names, ("random-forest",), auto)["letters"][:, -1].mean() > 1.9:
        yield "letters: Auto's error is above 1.9%"


def first(names):
    for folder in ("tables", "wide"):
        for name, errors in measure(folder, names, ("standardised",), recommended).items():
            excess = errors[:, 1] - errors[:, 0]
            if excess.mean() > max(2 * excess.std(ddof=1) / np.sqrt(len(excess)), 0.5):
                yield f"{name}: the first settings are {excess.mean():.1f} points worse"


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tables, wide, letters, first)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--seconds", type=float, default=AUTO_SECONDS, help="Auto's budget")
    ARGUMENTS = parser.parse_args()
    sys.exit("\n".join(parts[ARGUMENTS.part](ARGUMENTS.sets)) or None)
