"""How good the warnings are: python tests/benchmarks/trust.py novelty|labels|noise|columns [SET ...]

novelty: one class is never seen. The AUC of finding its rows, beside LOF and an isolation forest.
labels:  5% of the labels are changed. The average precision of finding them, beside a random forest's.
noise:   labels that nothing can predict. How often the verdict says "better", and the cross-fitted errors.
columns: 3 informative columns among 20. How often an importance's interval is above zero.

The first two use the blend on at most 2,500 rows of each table. The exit status is 1 if a target is missed.
"""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np
from outside_sets import datasets, print_heading, print_row
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import LocalOutlierFactor

from lmnn_core.choices import MAPS
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.evaluation.assessment.cross_fitting import assess
from lmnn_core.evaluation.assessment.record import find_suspects
from lmnn_core.evaluation.assessment.subsets import try_subsets
from lmnn_core.evaluation.baselines import standardised
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.predictions import describe_rows
from lmnn_core.run.result import FitRequest
from lmnn_core.run.verdict import judge, verdict_of
from lmnn_core.settings import FitSettings

MOST_ROWS = 2500
SOFT = FitSettings().changed(
    scale="standard", n_neighbors=9, ridge=0.3, equal_ridge=True, rule="soft", tol=0.03
)
BLEND = SOFT.changed(feature_map="blend")


def tables(names):
    for name, dataset in datasets("tables", names):
        random = np.random.default_rng(0)
        yield name, dataset.only(np.sort(random.permutation(len(dataset.labels))[:MOST_ROWS])), random


def novelty(names):
    print_heading(["LOF", "Isolation forest", "Ours", "Ordinary rows flagged"])
    means = []
    for name, dataset, random in tables(names):
        sizes, rows = np.bincount(dataset.labels), []
        # Two classes have none to spare, but their ordinary rows count.
        for unseen in (
            random.permutation(np.flatnonzero(sizes >= 20))[:3] if np.sum(sizes >= 20) > 2 else [-1]
        ):
            known = dataset.only(seen := np.flatnonzero(dataset.labels != unseen))
            run = run_fit(FitRequest(known, BLEND))
            asked = np.append(seen[run.data.test], np.flatnonzero(dataset.labels == unseen))
            is_new, details = dataset.labels[asked] == unseen, describe_rows(run, dataset.values[asked])
            points, queries = standardised(dataset, seen[run.data.train], asked)
            rivals = LocalOutlierFactor(novelty=True), IsolationForest(random_state=0)
            scores = [*(-rival.fit(points).score_samples(queries) for rival in rivals), details.novelty]
            areas = [roc_auc_score(is_new, each) if is_new.any() else np.nan for each in scores]
            rows.append([*areas, details.is_unfamiliar[~is_new].mean()])
        means.append(100 * np.mean(rows, axis=0))
        print_row(name, means[-1])
    *theirs, ours, flagged = np.nanmean(means, axis=0)
    print_row("mean", [*theirs, ours, flagged])
    if ours <= max(theirs) or flagged > 2:
        yield "A rival finds more, or too many ordinary rows are flagged"


def labels(names):
    print_heading(["Random forest", "Ours"])
    rows = []
    for name, dataset, random in tables(names):
        classes, given = np.unique(dataset.labels, return_inverse=True)
        is_changed = random.permutation(len(given)) < 0.05 * len(given)
        given = (given + is_changed * random.integers(1, len(classes), len(given))) % len(classes)
        dataset, everything = replace(dataset, labels=classes[given]), np.arange(len(given))
        forest, folds = (
            RandomForestClassifier(random_state=0, n_jobs=-1),
            KFold(5, shuffle=True, random_state=0),
        )
        points = standardised(dataset, everything, everything)[0]
        probabilities = cross_val_predict(forest, points, given, cv=folds, method="predict_proba")
        found = find_suspects(dataset, assess(dataset, BLEND))
        theirs = average_precision_score(
            is_changed, -probabilities[everything, given]
        )  # cleanlab's self-confidence
        rows.append([100 * theirs, 100 * average_precision_score(is_changed[found.rows], found.scores)])
        print_row(name, rows[-1])
    theirs, ours = np.mean(rows, axis=0)
    print_row("mean", [theirs, ours])
    if ours < theirs:
        yield "The random forest finds more of the changed labels"


def pure_noise(seed, rows=120):
    random = np.random.default_rng(seed)
    return dataset_from_arrays(random.normal(size=(rows, 10)), random.permutation(rows) % 2)


def noise(names):
    plain = FitSettings()
    outcomes = {
        "fit": Counter(
            verdict_of(run_fit(FitRequest(pure_noise(i), plain))).outcome.value for i in range(100)
        ),
        "assess": Counter(
            judge(assess(table := pure_noise(i), plain).evidence(table, False)).outcome.value
            for i in range(100)
        ),
    }
    print(outcomes)
    if max(counts["better"] for counts in outcomes.values()) > 9:
        yield "Noise is called better too often"
    tables = [pure_noise(seed, 200) for seed in range(3)]
    errors = {
        name: np.mean(
            [assess(each, SOFT.changed(feature_map=name)).predictions != each.labels for each in tables]
        )
        for name in (*MAPS, "blend")
    }
    curves = [[subset.error for subset in try_subsets(pure_noise(seed, 200), plain)] for seed in range(5)]
    print_row("maps: " + ", ".join(errors), 100 * np.array([*errors.values()]))
    print_row("subsets", 100 * np.mean(curves, axis=0))
    if min(*errors.values(), *np.mean(curves, axis=0)) < 0.45:
        yield "A cross-fitted error is below chance"


def columns(names):
    print_heading(["Informative above zero", "Noise above zero"])
    for title, settings, draws in (("paper", FitSettings(), 20), ("soft", SOFT, 20), ("blend", BLEND, 3)):
        above = []
        for seed in range(draws):
            random = np.random.default_rng(seed)
            classes, values = random.permutation(300) % 2, random.normal(size=(300, 20))
            values[:, :3] += 1.2 * classes[:, None]
            above.append(
                [each.low > 0 for each in assess(dataset_from_arrays(values, classes), settings).importance]
            )
        informative, idle = 100 * np.mean(above, axis=0)[:3].mean(), 100 * np.mean(above, axis=0)[3:].mean()
        print_row(title, [informative, idle])
        if informative < 95 or idle > 5:
            yield f"{title}: the intervals mislead"


if __name__ == "__main__":
    parts = {part.__name__: part for part in (novelty, labels, noise, columns)}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    sys.exit("\n".join(parts[sys.argv[1]](sys.argv[2:])) or None)
