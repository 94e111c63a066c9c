"""Records what a release saves and offers. Run it once, with that release installed, and never again:

python tests/released/make_fixtures.py tests/released/VERSION
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
from interface import describe_interface

from lmnn_core import LMNN, LMNNClassifier, fit_file
from lmnn_core.data.dataset import Pasted

ESTIMATORS = {
    "LMNN": LMNN(4, ridge=0.1),
    "LMNN, rank 2": LMNN(n_components=2),
    "knn": LMNNClassifier(passes=2),
    "energy": LMNNClassifier(rule="energy", passes=2),
    "per-class": LMNNClassifier(rule="per-class"),
}
RUNS = {
    "plain": {},
    "reduced": {"scale": "standard", "pca": 5, "passes": 3, "rule": "energy"},
    "per-class": {"scale": "l2", "rule": "per-class", "n_neighbors": 5},
    "untested": {"test_share": 0, "diagonal": True},
}


def made_up_rows(count, seed):
    """Three classes of different spread, with a last column that is a category."""
    random = np.random.default_rng(seed)
    y = np.arange(count) % 3
    X = random.normal(size=(count, 6)) * (1 + np.eye(3, 6)[y]) + 2 * np.eye(3, 6, 1)[y]
    return np.column_stack([X * [1, 2, 5, 1, 20, 1], random.integers(1, 4, count)]), y


def main(folder):
    (X, y), (new_rows, _) = made_up_rows(150, 0), made_up_rows(60, 1)
    lines = [[*map(str, row[:-1]), f"{row[-1]:.0f}", "xyz"[label]] for row, label in zip(X, y, strict=True)]
    lines[4][2] = ""
    table = Pasted("\n".join(map(",".join, [[*"abcdef", "batch", "class"], *lines])))
    answers, pickled = {"rows": new_rows}, {}

    def record(name, model):
        answers[f"{name}/coordinates"] = model.transform(new_rows)
        answers[f"{name}/objective"] = model.objective_
        if hasattr(model, "predict"):
            answers[f"{name}/classes"] = model.predict(new_rows).astype(str)

    for name, estimator in ESTIMATORS.items():
        pickled[name] = estimator.fit(X, y)
        record(name, estimator)
    for name, options in RUNS.items():
        model = pickled[f"{name}.lmnn"] = fit_file(table, roles={"batch": "category"}, **options)
        model.save(folder / f"{name}.lmnn")
        record(f"{name}.lmnn", model)
    pickled["unfitted"] = LMNNClassifier(5, rule="energy")
    (folder / "models.pickle").write_bytes(pickle.dumps(pickled))
    np.savez_compressed(folder / "answers.npz", **answers)
    (folder / "interface.json").write_text(json.dumps(describe_interface(), indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
