"""Sentences and pictures, from the raw files.

accuracy: Fit and Auto beside logistic regression and the Euclidean vote, all on the same vectors.
memory:   the peak while encoding 10,000 pictures, beside that for 200.

With --jobs 1, Auto's budget and its times are processor times. The exit status is 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from outside_sets import DATA, print_heading, print_row
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from lmnn_core.data.dataset import ReadOptions, Role
from lmnn_core.data.loading import load_dataset
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.presets import recommended
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import AUTO_SECONDS

# The source, its test file, the roles, and the number of splits.
SETS = {
    "banking77-10shot": ("text/banking77_train_10shot.csv.gz", "text/banking77_test.csv.gz", {}, 1),
    "trashnet": ("images/trashnet", None, {}, 3),
    "trec": ("text/trec_train.csv.gz", "text/trec_test.csv.gz", {"fine": Role.IGNORED}, 1),
    "banking77": ("text/banking77_train.csv.gz", "text/banking77_test.csv.gz", {}, 1),
}
PEAK = (
    "import resource, sys; from lmnn_core.data.loading import ReadOptions, load_dataset;"
    "load_dataset(sys.argv[1], ReadOptions(encoders=tuple(sys.argv[2:])));"
    "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)"
)


@threadpool_limits.wrap(1)  # these products are too small to share out
def rivals(dataset, train, test):
    """The errors of three voters, and of logistic regression on the vectors as they are and standardised."""
    raw, labels = dataset.values, dataset.labels
    standard = StandardScaler().fit(raw[train]).transform(raw)
    errors = [1 - KNeighborsClassifier(3).fit(raw[train], labels[train]).score(raw[test], labels[test])]
    for X in (raw, standard):
        grid = {"C": np.logspace(-1, 4, 6) / np.square(X[train]).sum(axis=1).mean()}
        folds = StratifiedKFold(3, shuffle=True, random_state=0)
        search = GridSearchCV(LogisticRegression(max_iter=1000), grid, cv=folds).fit(X[train], labels[train])
        errors.append(1 - search.score(X[test], labels[test]))
    return errors


def accuracy(arguments):
    print_heading(["Euclidean vote", "Logistic", "Logistic, standardised", "Fit", "Auto", "Auto, s"])
    means = []
    for name in arguments.sets or SETS:
        source, test, roles, splits = SETS[name]
        options = ReadOptions(roles=roles, test_source=test and str(arguments.data / test))
        dataset, rows, seconds, is_hurried = load_dataset(arguments.data / source, options), [], [], False
        for seed in range(splits):
            settings = recommended(dataset).changed(seed=seed, test_share=0.3, n_jobs=arguments.jobs)
            fit, started = run_fit(FitRequest(dataset, settings)), time.perf_counter()
            auto = settings.changed(feature_map="auto", auto_seconds=arguments.seconds)
            run = run_fit(FitRequest(dataset, auto))
            seconds.append(time.perf_counter() - started)
            is_hurried |= "auto_unfinished" in [notice.code for notice in run.notices]
            if arguments.trials:
                print_trials(run)
            rows.append(
                [*rivals(dataset, run.data.train, run.data.test), fit.score.test_error, run.score.test_error]
            )
        means.append(100 * np.mean(rows, axis=0))
        print_row(name, means[-1], f"{np.mean(seconds):.0f}" + " (out of time)" * is_hurried)
        if any(row[-1] > row[0] for row in rows):
            yield f"{name}: Auto is worse than the Euclidean vote"
    print_row("mean", mean := np.mean(means, axis=0))
    if mean[-1] > min(mean[1:3]):
        yield "Auto's mean error is above that of logistic regression"


def print_trials(run):
    def described(settings):
        return ", ".join(
            str(settings.value(key)) for key in ("scale", "n_neighbors", "ridge", "passes", "rule")
        )

    for trial in run.trials:
        print(f"    {described(trial.settings)}: {trial.error:.2%}, Brier {trial.brier}", file=sys.stderr)
    print(
        f"    chose {described(run.settings)}: {run.score.test_error:.2%} in test",
        file=sys.stderr,
        flush=True,
    )


def memory(arguments):
    """Held at once, the pictures would take 0.9 MB each, and 0.6 MB more as the model's input."""
    random, peaks = np.random.default_rng(0), {}
    for count in (200, 10_000):
        with tempfile.TemporaryDirectory() as scratch:
            for index in range(count):
                (folder := Path(scratch, "pictures", "ab"[index % 2])).mkdir(parents=True, exist_ok=True)
                colours = Image.fromarray(random.integers(0, 256, (6, 8, 3), np.uint8))
                colours.resize((640, 480), Image.Resampling.BILINEAR).save(folder / f"{index}.jpg")
            command = [sys.executable, "-c", PEAK, str(folder.parent), *arguments.sets]
            peaks[count] = float(
                subprocess.check_output(command, env=os.environ | {"LMNN_EXPLORER_HOME": scratch})
            )
        print(f"{count:,} pictures: {peaks[count]:,.0f} MB at the peak", flush=True)
    if peaks[10_000] > 1.5 * peaks[200]:
        yield "The memory grows with the pictures"


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, memory)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("sets", nargs="*", help="for accuracy, some of the sets; for memory, an encoder")
    parser.add_argument("--seconds", type=float, default=AUTO_SECONDS, help="Auto's budget")
    parser.add_argument("--jobs", type=int, default=-1, help="cores for Fit and Auto")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder with text/ and images/")
    parser.add_argument("--trials", action="store_true", help="list what Auto tried")
    given = parser.parse_args()
    if given.jobs == 1:  # Auto's budget is then of processor time, so other programs can't hurry it
        time.perf_counter = time.process_time
    sys.exit("\n".join(parts[given.part](given)) or None)
