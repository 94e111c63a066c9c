"""What sets the versions of the .lmnn file apart. A file gets the lowest version that holds all it says."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from lmnn_core.data.dataset import GUESS, Dataset
from lmnn_core.settings import SETTINGS, FitSettings

NEWEST = 2

_KEYS_OF_1 = {
    *("label", "group", "roles", "part", "header_row", "separator", "test_source", "decimal"),
    *(
        "merge_spellings",
        "drop_duplicates",
        "test_share",
        "seed",
        "train_rows",
        "test_rows",
        "scale",
        "missing",
    ),
    *("pca", "n_neighbors", "mu", "solver", "tol", "max_time", "ridge", "passes", "diagonal", "n_components"),
    *("n_jobs", "rule", "auto_seconds", "classroom"),
}
_WORDS_OF_1 = {
    "scale": ("none", "standard", "l2"),
    "rule": ("knn", "energy", "per-class"),
    "method": (
        *("euclidean", "standardised", "pca", "lda", "nca", "svm"),
        *("lmnn", "multipass", "energy", "per-class", "auto"),
    ),
}
_LATER_DEFAULTS: dict[str, Any] = {
    key: default
    for key, default in (vars(GUESS) | {name: FitSettings().value(name) for name in SETTINGS}).items()
    if key not in _KEYS_OF_1
} | {"earlier_datasets": [], "edits": [], "is_transposed": False, "part_of": None, "is_sampled": False}


def lowest_version(manifest: dict[str, Any]) -> int:
    """Release 1.0.0 would pass over a later option, and take a later word for damage."""
    for key, value in _entries(manifest):
        if key in _LATER_DEFAULTS and (value or None) != (_LATER_DEFAULTS[key] or None):
            return 2
        if (key, value) == ("code", "joined_names"):
            return 2
        if (
            key in _WORDS_OF_1
            and isinstance(value, str)
            and value not in _WORDS_OF_1[key]
            and "/" not in value
        ):
            return 2
    return 1


def as_stored(run: dict[str, Any]) -> None:
    """A certified linear metric keeps the keys of version 1, which programs read."""
    part, *others = run["metric"]["parts"]
    if (
        part["feature_map"]["kind"] == "linear"
        and part["passes"]
        and not others
        and not run["metric"]["is_blend"]
    ):
        del run["metric"]
        run["passes"] = part["passes"]
    if run["rule"]["kind"] in _WORDS_OF_1["rule"]:
        run["class_components"] = run.pop("rule").get("class_components")


def as_current(run: dict[str, Any]) -> None:
    if "metric" not in run:
        last = run["passes"][-1]
        part = {"feature_map": {"kind": "linear"}, "components": last["components"], "passes": run["passes"]}
        run["metric"] = {"parts": [part], "targets": last["targets"]}
    if "rule" not in run:
        run["rule"] = {"kind": run["settings"]["rule"], "class_components": run.get("class_components")}


def with_origins(dataset: Dataset) -> Dataset:
    """Release 1.0.0 did not mark the rows of a test file. They begin where the numbers start again."""
    restarts = np.diff(dataset.row_numbers, prepend=-1) <= 0
    if dataset.origins is not None or dataset.options.test_source is None or restarts.sum() != 1:
        return dataset
    return replace(dataset, origins=np.cumsum(restarts))


def _entries(tree: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(tree, dict):
        yield from tree.items()
        tree = [value for key, value in tree.items() if key not in ("view", "notes", "colours", "thumbnails")]
    if isinstance(tree, list):
        for each in tree:
            yield from _entries(each)
