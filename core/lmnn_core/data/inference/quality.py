"""The last step of reading: what would flatter a result is mended, and what else is amiss is told."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from lmnn_core.data.dataset import Dataset, Role
from lmnn_core.data.inference.alternatives import set_aside
from lmnn_core.data.inference.class_column import check_classes
from lmnn_core.data.inference.copies import distinct_rows, first_occurrences
from lmnn_core.data.inference.groups import find_grouping, with_grouping
from lmnn_core.data.inference.leaks import Leaks, find_leaks, report_separating, without_leaks
from lmnn_core.data.inference.missing_codes import without_missing_codes
from lmnn_core.data.inference.task import report_wild
from lmnn_core.data.table import Findings, changing_roles, ignoring_features, reread
from lmnn_core.data.target import Numbers
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.wording import counted, listed, quoted

_JITTER = 1e-4  # a standard deviation, as a share of the value


def checked(
    dataset: Dataset, chosen: Collection[str], traits: Collection[str], findings: Findings
) -> Dataset:
    """Empties missing codes, leaves out leaks and subjects' numbers, and groups the rows.

    The user has given the `chosen` columns their roles. The `traits` came with the labels.
    """
    check_classes(dataset, findings)
    if dataset.is_numeric:
        report_wild(dataset, findings)
    if dataset.image_layout is None:
        dataset = without_missing_codes(dataset, findings)
    names = [feature.name for feature in dataset.features]
    leaks, first = find_leaks(dataset), first_occurrences(dataset.values)
    # A band that follows the outcome is what spectra are measured for.
    points = set(dataset.spectrum.columns.tolist()) if dataset.spectrum else set()
    leaks = Leaks(*(tuple(place for place in places if place not in points) for places in leaks))
    grouping = find_grouping(_in_halves(dataset), first, leaks.codes, traits, chosen)
    dataset = _without_subjects(dataset, sorted(set(grouping.subject_columns) - points), findings)
    dataset = without_leaks(dataset, [names[place] for place in leaks.codes], chosen, findings)
    report_separating(dataset, [names[place] for place in leaks.measurements], findings)
    dataset = with_grouping(dataset, grouping, findings)
    if guessed := [each.name for each in dataset.features if each.categories and each.name not in chosen]:
        text = f"Taken as categories, with one 0/1 feature for each value: {listed(guessed)}."
        findings.add("categories_guessed", text)
    if dataset.image_layout is None:
        _check_columns(dataset, findings)
    _check_repeats(dataset, first, findings)
    return dataset


def _in_halves(dataset: Dataset) -> Dataset:
    """Labels numbers as low or high. A subject's rows scatter over finer bins, and would seem unrelated."""
    if dataset.outcomes is None:
        return dataset
    return replace(
        dataset, labels=Numbers(dataset.outcomes).edges_of(2).searchsorted(dataset.outcomes, "right")
    )


def _without_subjects(dataset: Dataset, places: Collection[int], findings: Findings) -> Dataset:
    features = [dataset.features[place] for place in places]
    if not 0 < len(features) < len(dataset.features):
        return dataset
    for feature in features:
        roles = {feature.name: Role.NUMERIC if feature.categories is None else Role.CATEGORY}
        text = f"{quoted(feature.name)} looks like a subject's id, so it is not fitted."
        remedy = changing_roles(f"Fit {quoted(feature.name, 24)}", dataset, roles, findings)
        findings.add("id_guessed", text, remedy)
    return set_aside(dataset, [feature.name for feature in features], as_notes=True)


def _check_repeats(dataset: Dataset, first: Ints, findings: Findings) -> None:
    if repeats := int((first != np.arange(len(first))).sum()):
        _, labels = dataset.answers
        conflicts = int((labels[first] != labels).sum())
        text = f"{counted(repeats, 'row repeats', 'rows repeat')} the features of an earlier row"
        text += f", {conflicts:,} with another {dataset.words.noun}." if conflicts else "."
        can_drop = len(distinct_rows(first, labels)) < len(first)
        if can_drop and dataset.options.no_groups:
            text += " A copy among the test rows makes the test error look too low."
        findings.add(
            "duplicates", text, reread("Drop the copies", drop_duplicates=True) if can_drop else None
        )


def _check_columns(dataset: Dataset, findings: Findings) -> None:
    names = np.array([feature.name for feature in dataset.features], dtype=object)
    low, high = np.fmin.reduce(dataset.values), np.fmax.reduce(dataset.values)
    is_own = np.array([feature.part_of not in (dataset.encoders or ()) for feature in dataset.features])
    if dataset.spectrum:  # which would be left with holes
        is_own[dataset.spectrum.columns] = False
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
