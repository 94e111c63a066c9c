"""Notices about the data itself, whatever the settings of a fit."""

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.inference.class_column import check_classes
from lmnn_core.data.inference.leaks import check_leaks
from lmnn_core.data.inference.missing_codes import check_missing_codes
from lmnn_core.data.inference.replicates import distinct_rows, first_occurrences
from lmnn_core.data.table import Findings, ignoring_features, reread
from lmnn_core.utils.wording import counted, listed

_JITTER = 1e-4  # a standard deviation, as a share of the value


def check_quality(dataset: Dataset, findings: Findings) -> None:
    check_classes(dataset, findings)
    if dataset.image_layout is None:
        _check_columns(dataset, findings)
        check_missing_codes(dataset, findings)
    check_leaks(dataset, findings)
    first = first_occurrences(dataset.values)
    if repeats := int((first != np.arange(len(first))).sum()):
        conflicts = int((dataset.labels[first] != dataset.labels).sum())
        text = f"{counted(repeats, 'row repeats', 'rows repeat')} the features of an earlier row"
        text += f", {conflicts:,} with another class." if conflicts else "."
        can_drop = len(distinct_rows(first, dataset.labels)) < len(first)
        text += " A copy among the test rows makes the test error look too low." if can_drop else ""
        findings.add(
            "duplicates", text, reread("Drop the copies", drop_duplicates=True) if can_drop else None
        )


def _check_columns(dataset: Dataset, findings: Findings) -> None:
    names = np.array([feature.name for feature in dataset.features], dtype=object)
    low, high = np.fmin.reduce(dataset.values), np.fmax.reduce(dataset.values)
    is_own = np.array([feature.part_of not in (dataset.encoders or ()) for feature in dataset.features])
    is_constant = ~(low < high) & is_own
    is_jitter = np.zeros_like(is_constant)
    for index in np.flatnonzero(is_own & ~is_constant & (high - low < 0.1 * np.abs(high))):
        is_jitter[index] = np.nanstd(dataset.values[:, index]) < _JITTER * abs(high[index])
    for code, found, text in (
        ("constant_columns", is_constant, "The same in every row, and so of no use: {}."),
        (
            "nearly_constant",
            is_jitter,
            "Nearly the same in every row: {}. If the rest is noise, a metric can magnify it.",
        ),
    ):
        if found.any():
            findings.add(
                code,
                text.format(listed(names[found])),
                ignoring_features(dataset, np.flatnonzero(found), findings),
            )
