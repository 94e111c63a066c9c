"""Test errors over repeated splits: python tests/benchmarks/accuracy.py paper|auto|leak [SET ...]

paper: Table 1 of Weinberger and Saul (JMLR 10, 2009) beside ours.
auto:  Auto against standardised NCA and plain LMNN.
leak:  every method on labels that nothing can predict.

Letters and vehicle are read from ../shared/data/bench, and passed over where that is absent.
Each missed target is named, and the exit status is 1 if the manual does not list it.
"""

import sys
from pathlib import Path

import numpy as np
from targets import conclude

from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.loading import load_dataset
from lmnn_core.evaluation.compare.comparison import run_comparison
from lmnn_core.evaluation.compare.method_table import METHODS
from lmnn_core.evaluation.compare.records import CompareRequest
from lmnn_core.settings import FitSettings

BENCH = Path(__file__).parents[3] / "shared" / "data" / "bench"
UNHURRIED = 3600  # seconds, so that the figures don't depend on the machine
PAPER_METHODS = ("euclidean", "lda", "lmnn", "energy", "multipass", "per-class")
PAPER = {
    "iris": (4.87, 4.00, 4.37, 3.68, 4.26, 4.66),
    "wine": (25.00, 2.17, 8.72, 7.67, 7.59, 8.72),
    "balance": (18.33, 10.82, 11.16, 9.14, 5.86, 10.72),
    "letters": (4.68, 4.63, 3.60, 2.67, 2.80, 3.06),
}
PAPER_SPLITS = {"iris": 100, "wine": 100, "balance": 100, "letters": 10}
TARGETS = {
    "letters": {"lmnn": 3.7, "multipass": 2.9, "energy": 3.2, "per-class": 3.3},
    "balance": {"multipass": 7.5},
}
SMALL_SETS = ("iris", "balance", "wine", "breast_cancer", "vehicle", "digits")


def datasets(names):
    for name in names:
        if name not in ("letters", "vehicle"):
            yield name, load_dataset(f"sample:{name}")
        elif (path := BENCH / f"{name}.npz").exists():
            with np.load(path) as arrays:
                X, y = (np.concatenate([arrays[f"{part}_train"], arrays[f"{part}_test"]]) for part in "Xy")
            yield name, dataset_from_arrays(X, y)
        else:
            print(f"{name}: {path} is absent", file=sys.stderr)


def compare(dataset, methods, splits):
    """Mean errors in percent, and the verdict."""
    settings = FitSettings(auto_seconds=UNHURRIED)
    comparison = run_comparison(CompareRequest(dataset, settings, methods, splits, UNHURRIED))
    if problems := [outcome.problem for outcome in comparison.outcomes if outcome.problem]:
        sys.exit("\n".join(problems))
    return {outcome.method: 100 * outcome.error.mean for outcome in comparison.outcomes}, comparison.verdict


def print_heading(methods):
    print("| | " + " | ".join(METHODS[method].title for method in methods) + " |")
    print("|---" * (len(methods) + 1) + "|")


def print_row(title, errors):
    print(f"| {title} | " + " | ".join(f"{error:.2f}" for error in errors) + " |", flush=True)


def paper(names):
    print_heading(PAPER_METHODS)
    for name, dataset in datasets(names or PAPER):
        errors, _ = compare(dataset, PAPER_METHODS, PAPER_SPLITS[name])
        print_row(f"{name}, paper", PAPER[name])
        print_row(f"{name}, ours", [errors[method] for method in PAPER_METHODS])
        for method, target in TARGETS.get(name, {}).items():
            if errors[method] > target:
                print(f"{name}, {method}: {errors[method]:.2f}% is above {target}%")
                yield f"{name}, {method}"


def auto(names):
    methods, rows = ("euclidean", "nca", "lmnn", "auto"), []
    print_heading(methods)
    for name, dataset in datasets(names or SMALL_SETS):
        errors, _ = compare(dataset, methods, 10)
        rows.append([errors[method] for method in methods])
        print_row(name, rows[-1])
    means = np.mean(rows, axis=0)
    print_row("mean", means)
    if means[-1] >= means[:-1].min():
        yield "Auto's mean error is not the lowest"


def leak(names):
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 3)
    copies = random.normal(size=(60, 10))[groups] + 0.01 * random.normal(size=(180, 10))
    cases = {
        "noise": dataset_from_arrays(random.normal(size=(120, 200)), random.permutation(120) % 2),
        "groups": dataset_from_arrays(copies, (random.permutation(60) % 2)[groups], groups=groups),
    }
    print_heading(METHODS)
    for name in names or cases:
        errors, verdict = compare(cases[name], METHODS, 10)
        print_row(name, errors.values())
        print(verdict, file=sys.stderr)
        # Among 60 independent labels, luck alone moves an error of 50% by about 6 points.
        if min(errors.values()) < 38 or not verdict.startswith("No clear difference"):
            yield f"{name}: a method does better than chance"


if __name__ == "__main__":
    tables = {"paper": paper, "auto": auto, "leak": leak}
    if len(sys.argv) < 2 or sys.argv[1] not in tables:
        sys.exit(__doc__)
    conclude(tables[sys.argv[1]](sys.argv[2:]))
