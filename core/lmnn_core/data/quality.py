"""Notices about the data itself, whatever the settings of a fit."""

import numpy as np

from lmnn_core.arrays import Floats, Ints
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.leaks import check_leaks
from lmnn_core.data.remedies import leave_out
from lmnn_core.data.table import Findings, reread
from lmnn_core.wording import counted, listed, quoted

_JITTER = 1e-4  # a standard deviation, as a share of the value
_MISSING_CODES = (-999, -9999, -99999)


def first_occurrences(values: Floats) -> Ints:
    """For each row, the first row with the same values. By a 64-bit hash, in one pass."""
    hashes = np.zeros(len(values), dtype=np.uint64)
    for column in values.T:
        hashes ^= (column + 0.0).view(np.uint64)  # adding 0 turns −0 into 0
        for _ in range(2):
            hashes *= np.uint64(0x9E3779B97F4A7C15)
            hashes ^= hashes >> np.uint64(32)
    _, first, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    return first[inverse]


def distinct_rows(first: Ints, labels: Ints) -> Ints:
    """The first row of each set that agrees in both values and class."""
    return np.sort(np.unique(first * (labels.max() + 1) + labels, return_index=True)[1])


def check_quality(dataset: Dataset, findings: Findings) -> None:
    _check_classes(dataset, findings)
    if dataset.image_layout is None:
        _check_columns(dataset, findings)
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


def _check_classes(dataset: Dataset, findings: Findings) -> None:
    names, sizes = dataset.class_names, np.bincount(dataset.labels)
    is_numeric = all(name.lstrip("+-").replace(".", "").replace(",", "").isdecimal() for name in names)
    has_fractions = is_numeric and any(
        name.rstrip("0")[-1:] not in ".," and {".", ","} & set(name) for name in names
    )
    if len(names) > 10 and (
        has_fractions or (sizes == 1).mean() > (0.2 if is_numeric and len(names) > 30 else 0.5)
    ):
        findings.add(
            "continuous_class",
            f"The class column {quoted(dataset.label_name)} has {len(names):,} different values in "
            f"{sizes.sum():,} rows, so it looks {'continuous' if is_numeric else 'like an id'}. "
            "LMNN needs classes: choose another column, or sort the values into a few groups.",
            doubt=True,
        )
    last = names[dataset.labels[-1]]
    whole = [name for name in names if name != last and name.startswith(last)]
    if whole and sizes[dataset.labels[-1]] == 1 and not is_numeric:
        text = f"Only the last row has the class {quoted(last)}."
        findings.add("cut_short", f"{text} If that is {quoted(whole[0])}, the file is cut short.", doubt=True)


def _check_columns(dataset: Dataset, findings: Findings) -> None:
    names = np.array([feature.name for feature in dataset.features], dtype=object)
    low, high = np.fmin.reduce(dataset.values), np.fmax.reduce(dataset.values)
    is_constant = ~(low < high)
    is_jitter = np.zeros_like(is_constant)
    for index in np.flatnonzero(~is_constant & (high - low < 0.1 * np.abs(high))):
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
            findings.add(code, text.format(listed(names[found])), leave_out(dataset, np.flatnonzero(found)))
    for index in np.flatnonzero(np.isin(low, _MISSING_CODES))[:5]:
        column = dataset.values[:, index]
        if not ((column > low[index]) & (column < low[index] / 2)).any():
            text = f"{quoted(names[index])} holds {low[index]:.0f}, which is fitted as a number."
            findings.add("missing_code", f"{text} If it stands for a missing value, empty those cells.")
