"""Brings the tree of a .lmnn file of format 1 or 2 up to date, before it is read."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from lmnn_core.choices import SCALES
from lmnn_core.data.dataset import Dataset
from lmnn_core.utils.declarations import Choice

# Files may hold these, and no fit makes them.
FORMER_RULES = {"led": Choice("", "", "project.legacy.rules:LedSoftVote")}


def upgrade_tree(tree: dict[str, Any], members: dict[str, Any]) -> None:
    """Changes `tree` in place, and adds to `members` the arrays that it lacked."""
    if tree["version"] >= 3:
        return
    scalings = {run["split"]: run["settings"]["preparation"]["scale"] for run in tree["runs"]}
    for place, split in enumerate(tree["splits"]):
        preparation = split["preparation"]
        preparation["steps"] = steps_of(preparation, scalings.get(place, "none"))
        preparation["columns"] = []
    for dataset in (tree["dataset"], *tree.get("earlier_datasets", ())):
        # Runs that recorded no units took cells such as <0.5 as missing.
        has_units = any(feature.get("unit") is not None for feature in dataset["features"])
        limits = dataset["options"].get("below_limit", "low") if has_units else "missing"
        for feature in dataset["features"]:
            feature.update(unit=feature.get("unit") or "", limits=limits)
    for run in tree["runs"]:
        if "metric" not in run:
            last = run["passes"][-1]
            part = {
                "feature_map": {"kind": "linear"},
                "components": last["components"],
                "passes": run["passes"],
            }
            run["metric"] = {"parts": [part], "targets": last["targets"]}
        run.setdefault(
            "rule", {"kind": run["settings"]["rule"], "class_components": run.get("class_components")}
        )
        if run["settings"].get("balance") and run["rule"]["kind"] != "soft":
            run["rule"] = {"kind": "led", "leader": run["rule"]}
        run["has_standardised_rival"] = run.get("plain_vote") is not None
        if calibration := run.get("calibration"):  # whose other numbers had another unit, and are made again
            run["calibration"] = {"width": calibration["width"]}
    dataset = tree["dataset"]
    if dataset.get("origins") is None and dataset["options"]["test_source"] is not None:
        # Format 1 did not mark the rows of a test file. They begin where the numbers start again.
        restarts = np.diff(members[dataset["row_numbers"]], prepend=-1) <= 0
        if restarts.sum() == 1:
            dataset["origins"], members["origins"] = "origins", np.cumsum(restarts)


def with_schema(dataset: Dataset) -> Dataset:
    """Gives the features what they did not record: their missing codes, and the sizes of their values."""
    from lmnn_core.data.schema import completed

    return replace(
        dataset, features=completed(dataset.features, dataset.values, dataset.options.missing_codes)
    )


def steps_of(preparation: Mapping[str, Any], scaling: str) -> list[dict[str, Any]]:
    """A preparation was one record with the arrays of all steps, of which each step takes its own."""
    kinds = ["encode", *SCALES[scaling].steps]
    if preparation["axes"] is not None:
        kinds += ["pca"] if "standardise" in kinds else ["centre", "pca"]
    return [{"kind": kind, **preparation} for kind in kinds]
