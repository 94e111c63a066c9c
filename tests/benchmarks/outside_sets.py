"""The public sets on which accuracy is measured, and the rows of a Markdown table."""

from pathlib import Path

import numpy as np

from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.loading import load_dataset

DATA = Path(__file__).parents[3] / "shared" / "data"


def datasets(folder, names=()):
    """`folder` is "tables", "wide" or "letters". Without names, all of its sets."""
    paths = [DATA / "bench" / "letters.npz"] if folder == "letters" else (DATA / folder).iterdir()
    for path in sorted(paths, key=lambda path: path.name.lower()):
        name = path.name.split(".")[0]
        if name in names or not names:
            yield name, _arrays(path) if path.suffix == ".npz" else load_dataset(path)


def _arrays(path):
    with np.load(path) as arrays:
        ends = ("",) if "X" in arrays else ("_train", "_test")
        return dataset_from_arrays(*(np.concatenate([arrays[part + end] for end in ends]) for part in "Xy"))


def print_heading(titles):
    print("| | " + " | ".join(titles) + " |")
    print("|---" * (len(titles) + 1) + "|")


def print_row(title, numbers, *texts):
    print("| " + " | ".join([title, *(f"{number:.2f}" for number in numbers), *texts]) + " |", flush=True)
