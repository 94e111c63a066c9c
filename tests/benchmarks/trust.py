"""How honest the verdict and the warnings are: python tests/benchmarks/trust.py PART [SET ...]

noise:      200 small files of random labels, half with subjects. How often the verdict is green.
intervals:  200 small tables with a signal. How often the interval holds the error on fresh rows.
groups:     the files of cases/groups, over ten seeds. How often the interval holds the error of guessing.
unfamiliar: the wide sets. The share of ordinary held-out rows that is flagged.
novelty:    one class is never seen. The AUC of finding its rows, beside LOF and an isolation forest.
labels:     5% of the labels are changed. The average precision of finding them, beside a random forest's.
columns:    3 informative columns among 20. How often an importance's interval is above zero.

novelty and labels use the blend on at most 2,500 rows of each table.
The exit status is 1 if a target is missed.
"""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
from outside_sets import DATA, datasets, print_heading, print_row
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import LocalOutlierFactor

from lmnn_core.data.dataset import Pasted, ReadOptions, dataset_from_arrays
from lmnn_core.data.loading import load_dataset
from lmnn_core.evaluation.assessment.cross_fitting import assess
from lmnn_core.evaluation.assessment.record import find_suspects
from lmnn_core.evaluation.baselines import standardised
from lmnn_core.run.assessing import fit_and_judge
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.predictions import describe_rows
from lmnn_core.run.presets import recommended
from lmnn_core.run.result import FitRequest
from lmnn_core.run.verdict import Grade, verdict_of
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


def simulated(seed, signal):
    """A small table of its own shape. Odd seeds have subjects with several near rows each."""
    random = np.random.default_rng(seed)
    units, width, classes = random.integers(20, 70), random.choice([3, 10, 40, 200]), random.choice([2, 2, 3])
    copies = random.integers(2, 5) if seed % 2 else 1
    centres = signal * random.uniform(0.5, 1.5) * random.normal(size=(classes, width)) / width**0.3
    shares = random.dirichlet(np.full(classes, 8))

    def draw(units):
        labels = random.choice(classes, units, p=shares)
        rows = np.repeat(centres[labels] + random.normal(size=(units, width)), copies, axis=0)
        return rows + 0.3 * random.normal(size=rows.shape), np.repeat(labels, copies)

    rows, labels = draw(units if seed % 2 else 2 * units)
    table = pd.DataFrame(rows.round(4)).add_prefix("x").assign(kind=np.array(list("abc"))[labels])
    table.insert(0, "code", [f"T{row // copies}_{row % copies + 1}" for row in range(len(rows))])
    dataset = load_dataset(Pasted(table.to_csv(index=False)), ReadOptions(label="kind"))
    return fit_and_judge(FitRequest(dataset, recommended(dataset).changed(n_jobs=1))), draw


def noise(names):
    verdicts = [verdict_of(simulated(seed, 0)[0]) for seed in range(200)]
    for title, own in (("independent rows", verdicts[::2]), ("subjects", verdicts[1::2])):
        print(
            title, *(dict(Counter(getattr(each, key).name for each in own)) for key in ("grade", "outcome"))
        )
    if sum(each.grade is Grade.GOOD for each in verdicts) > 10:
        yield "Noise is green too often"


def intervals(names):
    holds = []
    for seed in range(200):
        run, draw = simulated(seed, 1)
        (rows, labels), names = draw(1500), np.array(run.data.dataset.class_names)
        error = np.mean(names[run.model.predict(rows)] != np.array(list("abc"))[labels])
        _, low, high = verdict_of(run).error
        holds.append(low <= error <= high)
    print_row("independent rows, subjects", [100 * np.mean(holds[::2]), 100 * np.mean(holds[1::2])])
    if np.mean(holds) < 0.9:
        yield "The intervals are too narrow"


def groups(names):
    print_heading(["Error", "Guessing", "Seeds whose interval holds that"])
    for path in sorted((DATA / "cases" / "groups").iterdir()):
        dataset = load_dataset(path)
        settings = [recommended(dataset).changed(seed=seed, n_jobs=1) for seed in range(10)]
        verdicts = [verdict_of(fit_and_judge(FitRequest(dataset, each))) for each in settings]
        found = [
            (each.error[0], each.baseline_error, each.error[1] <= each.baseline_error <= each.error[2])
            for each in verdicts
        ]
        print_row(
            path.name, np.mean(found, axis=0) * [100, 100, 10], str(dataset.group_name or dataset.leaks)
        )
        if any(each.error[2] < each.baseline_error for each in verdicts):
            yield f"{path.name}: an interval is below the error of guessing"


def unfamiliar(names):
    flagged = []
    for name, dataset in datasets("wide", names):
        settings = [recommended(dataset).changed(seed=seed, test_share=0.3, n_jobs=1) for seed in range(5)]
        runs = (run_fit(FitRequest(dataset, each)) for each in settings)
        flagged.append(
            np.hstack([describe_rows(run, dataset.values[run.data.test]).is_unfamiliar for run in runs])
        )
        print_row(name, [100 * flagged[-1].mean()])
    print_row("all rows", [100 * np.hstack(flagged).mean()])
    if np.hstack(flagged).mean() > 0.03:
        yield "Too many ordinary rows are flagged"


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
    parts = {part.__name__: part for part in (noise, intervals, groups, unfamiliar, novelty, labels, columns)}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    sys.exit("\n".join(parts[sys.argv[1]](sys.argv[2:])) or None)
