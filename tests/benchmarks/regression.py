"""Fit and Auto on numbers, beside ridge regression, a random forest and CatBoost at their defaults.

numbers: the tables of ../shared/data/numbers, on the same 70/30 splits, with copies held together.
others:  Friedman's three functions, diabetes, and the most varied column of some tables of classes.
growth:  time and memory at 1,500 and 15,000 rows, beside those for the same rows in five classes.

Every method has one thread, and times are processor times. CatBoost needs pip install catboost.
The exit status is 1 if a target is missed.
"""

import argparse
import sys
import time
import tracemalloc
from collections import defaultdict
from itertools import islice

import numpy as np
import pandas as pd
from outside_sets import DATA, datasets, print_heading
from sklearn import datasets as made
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import RidgeCV
from threadpoolctl import threadpool_limits

from lmnn_core.data.dataset import ReadOptions, dataset_from_arrays
from lmnn_core.data.inference.copies import copy_groups, first_occurrences
from lmnn_core.data.loading import load_dataset
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.presets import recommended
from lmnn_core.run.result import FitRequest
from lmnn_core.warm_up import warm_up

UNHURRIED = 3600  # seconds, so that a slow machine gives the same answers
OTHER_ROWS, OTHER_TABLES = 600, 8


def numbers():
    for path in sorted((DATA / "numbers").iterdir()):
        yield path.name.split(".")[0], load_dataset(path, ReadOptions(label="outcome", task="regression"))


def others():
    yield "diabetes", load_dataset("sample:diabetes")
    for number, noise in ((1, 1), (2, 100), (3, 0.1)):
        X, y = getattr(made, f"make_friedman{number}")(OTHER_ROWS, noise=noise, random_state=0)
        yield f"friedman{number}", dataset_from_arrays(X, y, is_numeric=True)
    yield from islice(filter(None, (_of_column(*each) for each in datasets("tables"))), OTHER_TABLES)


def _of_column(name, dataset):
    values = dataset.values[np.random.default_rng(0).permutation(len(dataset.values))[:OTHER_ROWS]]
    values = values[~np.isnan(values).any(axis=1)][:, [not each.categories for each in dataset.features]]
    variety = [len(np.unique(column)) for column in values.T]
    if not 5 <= len(variety) <= 40 or max(variety) < 100:
        return None
    X, y = np.delete(values, np.argmax(variety), axis=1), values[:, np.argmax(variety)]
    return name, dataset_from_arrays(X, y, groups=copy_groups(X, first_occurrences(X)), is_numeric=True)


def of_scikit_learn(model):
    def predict(data, seed):
        fitted = model(seed).fit(data.training.features, data.training.target.values)
        return fitted.predict(data.features[data.test])

    return predict


def catboost(data, seed):
    """Takes the table as it is, with its gaps and categories."""
    from catboost import CatBoostRegressor

    table = pd.DataFrame(data.dataset.values)
    categories = [place for place, feature in enumerate(data.dataset.features) if feature.categories]
    table[categories] = table[categories].fillna(-1).astype(int)
    model = CatBoostRegressor(random_seed=seed, thread_count=1, verbose=0, allow_writing_files=False)
    model.fit(table.iloc[data.train], data.training.target.values, cat_features=categories)
    return model.predict(table.iloc[data.test])


RIVALS = {
    "Ridge": of_scikit_learn(lambda seed: RidgeCV(np.logspace(-3, 5, 17))),
    "Forest": of_scikit_learn(lambda seed: RandomForestRegressor(random_state=seed)),
    "CatBoost": catboost,
}


def timed(work, *arguments):
    started = time.process_time()
    return work(*arguments), time.process_time() - started


def requests(dataset, seed):
    settings = recommended(dataset).changed(seed=seed, test_share=0.3, n_jobs=1)
    auto = settings.changed(feature_map="auto", auto_seconds=UNHURRIED)
    return {"Fit": FitRequest(dataset, settings), "Auto": FitRequest(dataset, auto)}


def held_by_thirds(run):
    """Gives the share of test rows inside their intervals: of all, and in each third of the predictions."""
    truth, (low, high) = run.data.dataset.outcomes[run.data.test], run.intervals.T
    is_inside = ((low <= truth) & (truth <= high))[run.held_out.predictions.argsort()]
    return [is_inside.mean(), *(third.mean() for third in np.array_split(is_inside, 3))]


def measure(tables, splits):
    """Prints each table's RMSE over the outcome's deviation, and gives the means by method."""
    titles = [*RIVALS, "Euclidean", "Fit", "Auto"]
    print_heading([*titles, "Held, Fit", "Held, Auto", "CatBoost, s", "Auto, s"])
    errors, seconds, held = defaultdict(list), defaultdict(list), defaultdict(list)

    def print_means(name, last):
        figures = [f"{np.mean(errors[key][-last:]):.3f}" for key in titles]
        figures += [f"{np.mean(held[key][-last:], axis=0)[0]:.0%}" for key in held]
        figures += [f"{np.mean(seconds[key][-last:]):.1f}" for key in ("CatBoost", "Auto")]
        print(f"| {name} | {' | '.join(figures)} |", flush=True)

    for name, dataset in tables:
        for seed in range(splits):
            found = {}
            for key, request in requests(dataset, seed).items():
                run, taken = timed(run_fit, request)
                found[key] = run.held_out.predictions, taken
                found.setdefault("Euclidean", (run.held_out.plain, 0))
                held[key].append(held_by_thirds(run))
            found |= {key: timed(rival, run.data, seed) for key, rival in RIVALS.items()}
            for key, (predictions, taken) in found.items():
                errors[key].append(
                    dataset.target.only(run.data.test).error(predictions) / dataset.outcomes.std()
                )
                seconds[key].append(taken)
        print_means(name, splits)
    print_means("Mean", len(errors["Fit"]))
    for key, shares in held.items():
        by_table = np.reshape(shares, (-1, splits, 4)).mean(axis=1)
        print(f"{key} holds, in all and by thirds:", by_table.mean(axis=0).round(3), end="; ")
        print(f"the worst third of any table, {by_table[:, 1:].min():.0%}")
    return (
        {key: np.mean(each, axis=0) for key, each in figures.items()} for figures in (errors, seconds, held)
    )


def growth():
    print_heading(["1,500 rows, s", "MB", "15,000 rows, s", "MB"])
    rows = defaultdict(list)
    for count in (1500, 15_000):
        X, y = made.make_friedman1(count, noise=1, random_state=0)
        number = dataset_from_arrays(X, y, is_numeric=True)
        for kind, dataset in (("classes", dataset_from_arrays(X, number.labels)), ("a number", number)):
            for key, request in requests(dataset, 0).items():
                tracemalloc.start()
                _, taken = timed(run_fit, request)
                rows[f"{key}, {kind}"] += [f"{taken:.1f}", f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f}"]
                tracemalloc.stop()
    for title, figures in rows.items():
        print(f"| {title} | {' | '.join(figures)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["numbers", "others", "growth"])
    parser.add_argument("--splits", type=int, default=3)
    arguments = parser.parse_args()
    warm_up()
    run_fit(requests(load_dataset("sample:diabetes"), 0)["Auto"])  # compiles the trees
    if arguments.part == "growth":
        return growth()
    is_main = arguments.part == "numbers"
    errors, seconds, held = measure(numbers() if is_main else others(), arguments.splits)
    targets = {
        "Auto's error is below CatBoost's": errors["Auto"] <= (0.95 if is_main else 1) * errors["CatBoost"],
        "Auto takes at most five times CatBoost's time": seconds["Auto"] <= 5 * seconds["CatBoost"],
        "Fit's error is below the forest's": errors["Fit"] < errors["Forest"],
        "The intervals hold": all(0.87 <= each[0] <= 0.93 and each.min() >= 0.8 for each in held.values()),
    }
    for target, is_met in targets.items():
        print(f"{target}: {'met' if is_met else 'MISSED'}")
    return not all(targets.values())


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())
