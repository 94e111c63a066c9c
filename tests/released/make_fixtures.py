"""Records what a release saves, answers and offers. Run it once, at that release, and never again:

python tests/released/make_fixtures.py tests/released/format-N
"""

import contextlib
import json
import lzma
import pickle
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from interface import describe_interface

from lmnn_core import LMNN, LMNNClassifier, LMNNClassifierCV, load_model
from lmnn_core.data.dataset import Pasted, ReadOptions, Role
from lmnn_core.data.edits.edit import leave_out, relabel, rename
from lmnn_core.data.edits.edited_dataset import with_edits, with_new_rows
from lmnn_core.data.loading import load_dataset
from lmnn_core.evaluation.compare.records import CompareRequest
from lmnn_core.evaluation.compare.repeated_splits import run_comparison
from lmnn_core.project.file import Project, save_project
from lmnn_core.run.assessing import assessed
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings

FIRM = {"ridge": 1.0, "equal_ridge": True}
ESTIMATORS = {
    "LMNN": LMNN(4, ridge=0.1),
    "LMNN, curves": LMNN(feature_map="curves", **FIRM),
    "knn": LMNNClassifier(passes=2),
    "soft, weighted": LMNNClassifier(rule="soft", class_weight={0: 1, 1: 3, 2: 1}),
    "energy, kernel": LMNNClassifier(rule="energy", feature_map="kernel", **FIRM),
    "per-class": LMNNClassifier(rule="per-class"),
    "blend": LMNNClassifier(rule="soft", feature_map="blend", **FIRM),
    "CV": LMNNClassifierCV("linear", n_jobs=1),
}
RUNS = {
    "plain": {},
    "reduced": {"scale": "standard", "pca": 5, "passes": 3, "rule": "energy"},
    "per-class": {"scale": "l2", "rule": "per-class", "n_neighbors": 5},
    "curves": {"scale": "log", "feature_map": "curves", "rule": "soft", **FIRM},
    "kernel": {"scale": "rank", "feature_map": "kernel", "balance": True, **FIRM},
    "forest": {"feature_map": "forest", "rule": "energy", **FIRM},
    "boosted": {"feature_map": "boosted", "rule": "soft", "pca": 4, **FIRM},
    "blend": {"scale": "standard", "feature_map": "blend", "rule": "soft", **FIRM},
    "nca": {"scale": "standard", "learner": "nca"},
    "lda": {"scale": "rank", "pca": 6, "learner": "lda", "missing": "drop"},
    "imported": {"scale": "standard", "metric": "L.npy"},
    "auto": {"auto_seconds": 60, "n_jobs": 1},
}
PICKLED_RUNS = ("plain", "curves")


def made_up_rows(count, seed):
    """Three classes of different spread, with a last column that is a category."""
    random = np.random.default_rng(seed)
    y = np.arange(count) % 3
    X = random.normal(size=(count, 6)) * (1 + np.eye(3, 6)[y]) + 2 * np.eye(3, 6, 1)[y]
    return np.column_stack([X * [1, 2, 5, 1, 20, 1], random.integers(1, 4, count)]), y


def answers_of(model, rows):
    answers = {"coordinates": model.transform(rows)}
    for method in ("predict", "predict_proba", "novelty"):
        if hasattr(model, method):
            answer = getattr(model, method)(rows)
            answers[method] = answer.astype(str) if method == "predict" else answer
    return answers


def whole_project(table, new_rows):
    """Groups, edits, new rows, a run from before the edits, assessments and a comparison."""
    read = load_dataset(table, ReadOptions(group="animal", roles={"batch": Role.CATEGORY}))
    keys = read.row_keys
    edits = relabel(keys[:2], "z"), leave_out(keys[5:7]), rename("x", "first")
    new_values = new_rows[:5] - np.eye(7)[-1]  # a category is its index
    dataset = with_edits(with_new_rows(read, new_values), edits)
    settings = FitSettings().changed(scale="standard", n_jobs=1, **FIRM)
    runs = (
        run_fit(FitRequest(read, settings)),
        assessed(run_fit(FitRequest(dataset, settings.changed(rule="soft"))), with_subsets=True),
        assessed(run_fit(FitRequest(dataset, settings.changed(test_share=0)))),
    )
    comparison = run_comparison(CompareRequest(dataset, settings, ("lda", "logistic", "soft", "curves"), 3))
    return Project(dataset, settings, runs, 1, comparison, {"selected": [3, 9]}, ("as read", "", "all rows"))


def main(folder):
    (X, y), (new_rows, _) = made_up_rows(75, 0), made_up_rows(30, 1)
    lines = [
        [f"animal {row // 9}{'xyz'[label]}", *map(str, X[row, :-1]), f"{X[row, -1]:.0f}", "xyz"[label]]
        for row, label in enumerate(y)
    ]
    lines[4][3] = ""
    table = Pasted("\n".join(map(",".join, [["animal", *"abcdef", "batch", "class"], *lines])))
    reading = ReadOptions(roles={"batch": Role.CATEGORY, "animal": Role.NOTE})
    models = {name: estimator.fit(X, y) for name, estimator in ESTIMATORS.items()}
    pickled = models | {"unfitted": LMNNClassifier(5, rule="energy"), "unfitted CV": LMNNClassifierCV()}
    dataset = replace(load_dataset(table, reading), source="")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        np.save("L.npy", np.random.default_rng(2).normal(size=(4, 9)))
        for name, options in RUNS.items():
            run = run_fit(FitRequest(dataset, FitSettings().changed(**options)))
            save_project(Project.of_run(run), folder / f"{name}.lmnn")
            models[f"{name}.lmnn"] = load_model(folder / f"{name}.lmnn")
    pickled |= {f"{name}.lmnn": models[f"{name}.lmnn"] for name in PICKLED_RUNS}
    pickled["metric function"] = models["LMNN, curves"].get_metric()
    save_project(whole_project(table, new_rows), folder / "whole.lmnn")
    models |= {f"whole.lmnn {run}": load_model(folder / "whole.lmnn", run) for run in (1, 2, 3)}

    answers = {"rows": new_rows}
    for name, model in models.items():
        answers |= {f"{name}/{key}": each for key, each in answers_of(model, new_rows).items()}
        if hasattr(model, "verdict_"):
            answers[f"{name}/verdict"] = model.verdict_
    (folder / "models.pickle.xz").write_bytes(lzma.compress(pickle.dumps(pickled)))
    np.savez_compressed(folder / "answers.npz", **answers)
    (folder / "interface.json").write_text(json.dumps(describe_interface(), indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
