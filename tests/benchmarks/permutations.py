"""The permutation test: what it costs, and how often it is fooled by noise.

python tests/benchmarks/permutations.py time [--permutations 199] [--jobs 2]
python tests/benchmarks/permutations.py noise [--tables 200]
"""

import argparse
import time

import numpy as np
from scipy.stats import binomtest

from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.evaluation.permutation import permutation_test
from lmnn_core.run.assessing import judged, with_permutations
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.presets import recommended
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings

ROWS, SHUFFLES = 36, 19  # with which p ≤ 0.05 means that no shuffle did as well


def cost(permutations, jobs):
    """With one job both figures are processor time, which a busy computer disturbs less."""
    clock = time.process_time if jobs == 1 else time.perf_counter
    random, labels = np.random.default_rng(0), np.arange(100) % 2
    values = random.normal(size=(100, 500))
    values[:, :20] += 0.8 * labels[:, None]
    dataset = dataset_from_arrays(values, labels)
    settings = recommended(dataset)
    run, times = run_fit(FitRequest(dataset, settings.changed(n_jobs=1))), []
    for _ in range(4):
        started = clock()
        judged(run)
        times.append(clock() - started)
    one = float(np.median(times[1:]))  # the first loads the kernels
    run, started = run_fit(FitRequest(dataset, settings.changed(n_jobs=jobs))), clock()
    test = with_permutations(run, permutations).permutation_test
    whole = clock() - started
    print(f"The verdict's cross-validation on one core: {one:.2f} s")
    print(
        f"{permutations} permutations on {jobs}: {whole:.1f} s, {whole / one:.1f} times that; {test.p_text}"
    )


def noise_table(kind, random):
    """Rows of one group are near copies, which would give each other away if the group were split."""
    groups = np.arange(ROWS) // 3
    values = random.normal(size=(ROWS, 4))
    if kind in ("rows", "number"):
        outcomes = random.normal(size=ROWS) if kind == "number" else np.arange(ROWS) % 2
        return dataset_from_arrays(values, outcomes, is_numeric=kind == "number")
    values = 0.2 * values + random.normal(size=(ROWS // 3, 4))[groups]
    labels = groups % 2
    if kind == "mixed groups":  # half of the groups have one row of the other class
        labels = np.where((groups < 6) & (np.arange(ROWS) % 3 == 0), 1 - labels, labels)
    return dataset_from_arrays(values, labels, groups=groups)


def false_alarms(tables):
    settings = FitSettings().changed(n_jobs=1, rule="knn", scale="standard")
    for kind in ("rows", "groups", "mixed groups", "number"):
        tests = [
            permutation_test(
                noise_table(kind, np.random.default_rng(seed)), settings.changed(seed=seed), SHUFFLES
            )
            for seed in range(tables)
        ]
        by_area = [test.suited_to(settings.changed(threshold="1=0.5")) for test in tests]
        for measure, each in {"error": tests, **({} if kind == "number" else {"AUC": by_area})}.items():
            count = sum(test.p_value <= 0.05 for test in each)
            excess = binomtest(count, tables, 0.05, "greater").pvalue
            print(
                f"{kind}, by {measure}: p ≤ 0.05 for {count} of {tables} (as many by chance: {excess:.2f}); "
                f"mean p {np.mean([test.p_value for test in each]):.2f}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["time", "noise"])
    parser.add_argument("--permutations", type=int, default=199)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--tables", type=int, default=200)
    asked = parser.parse_args()
    if asked.what == "time":
        cost(asked.permutations, asked.jobs)
    else:
        false_alarms(asked.tables)
