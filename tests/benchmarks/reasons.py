"""How good a row's reasons and its plausible classes are: python tests/benchmarks/reasons.py PART [SET ...]

sets:    on 30% of each table's rows, how often the set holds the true class, and its mean size. The random
         forest gets the same cut-offs, from the same folds of the training rows.
planted: 5,000 × 30, of which one column tells the class or the number. How often it is first, and the time.

The exit status is 1 if a target is missed.
"""

import sys
import time

import numpy as np
from outside_sets import datasets, print_heading, print_row
from sklearn.ensemble import RandomForestClassifier

from lmnn_core.api.models import Model
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.model.plausible import LIKELY, conformal_cutoffs, plausible_classes
from lmnn_core.model.training import calibration_folds
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.presets import recommended
from lmnn_core.run.result import FitRequest


def sets(names):
    print_heading(["True class held (%)", "Forest", "Mean size", "Forest"])
    lines = []
    for name, dataset in datasets("tables", names):
        run = run_fit(FitRequest(dataset, recommended(dataset).changed(test_share=0.3)))
        test = run.data.test
        probabilities = run.model.predict_proba(dataset.values[test])
        both = plausible_classes(run.model, probabilities, probabilities.argmax(axis=1)), forest_sets(run)
        held = [100 * each[np.arange(len(test)), dataset.labels[test]].mean() for each in both]
        lines.append([*held, *(each.sum(axis=1).mean() for each in both)])
        print_row(name, lines[-1])
    print_row("mean", np.mean(lines, axis=0))
    return min(line[0] for line in lines) >= 87


def forest_sets(run):
    target, features = run.model.target, run.model.training.features

    def predict(rows, queries):
        forest = RandomForestClassifier(300, random_state=0).fit(features[rows], target.labels[rows])
        probabilities = np.zeros((len(queries), target.count))
        probabilities[:, forest.classes_] = forest.predict_proba(queries)
        return probabilities

    folds = calibration_folds(target, run.settings.split.seed)
    truth = target.only(np.concatenate([fold.validation for fold in folds]))
    out_of_fold = np.vstack([predict(fold.train, features[fold.validation]) for fold in folds])
    cutoffs = conformal_cutoffs(out_of_fold[np.arange(len(truth)), truth.labels], truth)
    probabilities = predict(slice(None), run.data.features[run.data.test])
    is_predicted = np.arange(target.count) == probabilities.argmax(axis=1)[:, None]
    return ((probabilities >= np.minimum(cutoffs, LIKELY)) & (target.sizes > 0)) | is_predicted


def planted(_):
    print_heading(["First (%)", "Median (s)", "Slowest (s)", "Median CPU (s)"])
    random, is_met = np.random.default_rng(0), True
    rows, noise = random.normal(size=(5100, 30)), 0.2 * random.normal(size=5100)
    signal = rows[:, 7] + noise
    for task, outcomes in (("classification", (signal > 0).astype(int)), ("regression", signal)):
        dataset = dataset_from_arrays(rows[100:], outcomes[100:], is_numeric=task == "regression")
        model = Model(run_fit(FitRequest(dataset, recommended(dataset).changed(test_share=0))))
        model.explain(rows[100:101])  # which loads the libraries
        firsts, seconds = [], []
        for row in rows[:100, None]:
            started = np.array([time.perf_counter(), time.process_time()])
            firsts.append(model.explain(row).abs().to_numpy().argmax() == 7)
            seconds.append([time.perf_counter(), time.process_time()] - started)
        wall, cpu = np.transpose(seconds)
        print_row(task, [100 * np.mean(firsts), np.median(wall), wall.max(), np.median(cpu)])
        is_met &= np.mean(firsts) >= 0.9 and np.median(wall) <= 0.2
    return is_met


if __name__ == "__main__":
    sys.exit(not {"sets": sets, "planted": planted}[sys.argv[1]](sys.argv[2:]))
