"""Finds features that only restate the class, so that a fit on them looks perfect and means nothing.

An easy table is no leak. A leak determines the class: a code does it by its values, or a few columns by a
few combinations of theirs, with hardly an exception. A measurement that does it by its ranges is only told.
A number is restated by a column that never falls as it rises, or never rises: the same in another unit.
"""

from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from math import log2
from typing import NamedTuple

import numpy as np

from lmnn_core.data.dataset import Dataset, Feature, Role
from lmnn_core.data.inference.alternatives import set_aside
from lmnn_core.data.table import Findings, changing_roles, ignoring_features
from lmnn_core.utils.arrays import Bools, Floats, Ints
from lmnn_core.utils.wording import listed, quoted

_FEWEST_ROWS, _SCREENED_ROWS, _SEARCHED_ROWS, _SEARCHED_CELLS = 20, 300, 20_000, 20_000_000
_MOST_VALUES, _SEARCHED_COLUMNS = 100, 40
_MOST_COMBINATIONS = 24  # or three for each class; with more, the columns are a model and not a code
_MOST_RANGED, _MOST_SETS = 2, 3
_MOST_CODES = 10  # or two for each class; a number with more values, in ranges, is a measurement
_WRONG_SHARE, _FEW_WRONG = 0.06, 3  # of the rows outside the commonest class
_ORDERED_ROWS, _ENOUGH_TO_ORDER, _UNORDERED_SHARE = 2000, 60, 0.02
_FINE = 15  # distinct values
_CLOSE, _LINEAR = 0.999, 1 - 1e-6  # correlations: of ranks, and of values
_TOUCHING = 5  # usual steps between outcomes
_YES_NO = frozenset({"0", "1", "f", "t", "n", "y", "false", "true", "no", "yes", "absent", "present"})


class Leaks(NamedTuple):
    codes: tuple[int, ...] = ()  # features that restate the class, alone or together, or narrow it down
    measurements: tuple[int, ...] = ()  # features in which each class has a range of its own


def find_leaks(dataset: Dataset) -> Leaks:
    if dataset.outcomes is not None:
        return _leaks_of_number(dataset, dataset.outcomes)
    if len(dataset.labels) < max(_FEWEST_ROWS, 3 * len(dataset.class_names)):
        return Leaks()
    search = _Search(dataset)
    codes, measurements = search.single_columns()
    for _ in range(_MOST_SETS):
        if not (together := search.few_columns([*codes, *measurements])):
            break
        codes += together
    codes += search.coarser_classes([*codes, *measurements])
    return Leaks(tuple(sorted(codes)), tuple(measurements))


def without_leaks(
    dataset: Dataset, leaks: Sequence[str], kept: Collection[str], findings: Findings
) -> Dataset:
    """Leaves out these features, unless they are `kept`, are part of a list, or are all there is."""
    features = [feature for feature in dataset.features if feature.name in leaks]
    gone = [feature for feature in features if feature.name not in kept and feature.part_of is None]
    gone = gone if len(gone) < len(dataset.features) else []
    if staying := [feature.name for feature in features if feature not in gone]:
        text = f"Fitted, although restating the {dataset.words.noun}: {listed(staying, 12)}."
        findings.add("leak_kept", f"{text} The result may look too good.")
    if not gone:
        return dataset
    names = tuple(feature.name for feature in gone)
    roles = {each.name: Role.NUMERIC if each.categories is None else Role.CATEGORY for each in gone}
    label = f"Keep {quoted(names[0], 24)}" if len(names) == 1 else "Keep them"
    remedy = changing_roles(label, dataset, roles, findings)
    findings.add("leak", f"Left out for restating the {dataset.words.noun}: {listed(names, 12)}.", remedy)
    return replace(set_aside(dataset, names), leaks=names)


def report_separating(dataset: Dataset, names: Collection[str], findings: Findings) -> None:
    if places := [place for place, feature in enumerate(dataset.features) if feature.name in names]:
        text = f"The classes can be told apart by {listed(names)} alone. If the class was derived from that"
        if dataset.is_numeric:
            text = f"The outcome follows from {listed(names)} alone. If one was derived from the other"
        remedy = ignoring_features(dataset, places, findings)
        findings.add("separating_column", f"{text}, the result looks too good.", remedy)


def _leaks_of_number(dataset: Dataset, outcomes: Floats) -> Leaks:
    rows = np.random.default_rng(0).permutation(len(outcomes))[:_ORDERED_ROWS]
    if len(rows) < _FEWEST_ROWS or len(dataset.features) < 2:
        return Leaks()
    screened, encoded = rows[:_SCREENED_ROWS], dataset.encoders or ()
    ranks = np.column_stack([outcomes[screened], dataset.values[screened]]).argsort(axis=0).argsort(axis=0)
    ranks = ranks - ranks.mean()
    likeliest = np.argsort(-np.abs(ranks[:, 0] @ ranks[:, 1:]), kind="stable")[:_SEARCHED_COLUMNS].tolist()
    coded = [place for place, feature in enumerate(dataset.features) if feature.categories][:_MOST_VALUES]
    found: dict[bool | None, list[int]] = {True: [], False: [], None: []}
    for place in sorted({*likeliest, *coded}):
        if (feature := dataset.features[place]).part_of not in encoded:
            own = rows[~np.isnan(dataset.values[rows, place])]
            if 2 * len(own) > len(rows):
                bits = log2(len(dataset.features))
                found[_restates(dataset.values[own, place], outcomes[own], feature, bits)].append(place)
    return Leaks(tuple(found[True]), tuple(found[False]) if len(found[False]) <= _MOST_RANGED else ())


def _restates(cells: Floats, outcomes: Floats, feature: Feature, bits: float) -> bool | None:
    """Gives True for the outcome in another unit or in ranges, False for a close measurement, else None."""
    codes, levels, count = _codes(cells), _codes(outcomes), len(cells)
    if not (codes.any() and levels.any()):
        return None
    if feature.categories:  # which go in the order of their mean outcomes
        codes = (np.bincount(codes, levels) / np.bincount(codes)).argsort().argsort()[codes]
        bits += (codes.max() + 1) * log2(codes.max() + 1)
    if (likeness := np.corrcoef(codes, levels)[0, 1]) < 0:
        codes = codes.max() - codes
    order = np.lexsort((codes, levels))
    wrong = count - _longest_rise(codes[order])
    is_exact = wrong <= min(_UNORDERED_SHARE * count, _tolerated(codes), _tolerated(levels))
    bits += (1 + wrong) * log2(count)
    is_fine, has_fine_outcome = codes.max() >= _FINE, levels.max() >= _FINE
    if not (is_exact and _is_significant(codes, bits) and _is_significant(levels, bits)):
        return False if is_fine and has_fine_outcome and abs(likeness) > _CLOSE else None
    if is_fine:  # a few rows, or a few standards, are also put in order by a precise instrument
        is_linear = not feature.categories and abs(np.corrcoef(cells, outcomes)[0, 1]) > _LINEAR
        return bool(is_linear or (has_fine_outcome and count >= _ENOUGH_TO_ORDER))
    if not has_fine_outcome:
        return bool(codes.max() <= levels.max())
    # Ranges that were cut from the outcome touch. A cause, such as the dose, leaves gaps between its effects.
    steps, is_edge = np.diff(outcomes[order]), np.diff(codes[order]) != 0
    return bool(np.median(steps[is_edge]) <= _TOUCHING * np.mean(steps[~is_edge & (steps > 0)]))


def _longest_rise(codes: Ints) -> int:
    """Counts the most codes that, in their order, never fall."""
    ends: list[int] = []
    for code in codes.tolist():
        place = bisect_right(ends, code)
        ends[place : place + 1] = [code]
    return len(ends)


class _Search:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset, total = dataset, len(dataset.labels)
        order = np.random.default_rng(0).permutation(total)  # a stride could fall in step with the classes
        self._screened = dataset.values[order[:_SCREENED_ROWS]], dataset.labels[order[:_SCREENED_ROWS]]
        most = min(total / 10 + 1, _MOST_VALUES)
        # One number of an encoder's vector may well set two easy classes apart.
        self._is_own = np.array([each.part_of not in (dataset.encoders or ()) for each in dataset.features])
        discrete = np.flatnonzero((_count_values(self._screened[0]) <= most) & self._is_own)
        if dataset.image_layout is not None:
            discrete = discrete[:0]
        rows = order[: max(_SCREENED_ROWS, min(_SEARCHED_ROWS, _SEARCHED_CELLS // (len(discrete) + 1)))]
        self._labels = dataset.labels[rows]
        coded = ((int(column), _codes(dataset.values[rows, column])) for column in discrete)
        self._codes: Mapping[int, Ints] = {column: codes for column, codes in coded if 0 < codes.max() < most}

    def wrong(self, columns: Sequence[int]) -> int:
        return _exceptions(self._combined(columns), self._labels)

    def single_columns(self) -> tuple[list[int], list[int]]:
        """Finds the codes, and the measurements, that each give the class."""
        dataset = self._dataset
        found = [column for column in self._codes if self._determines_class([column])]
        is_suspect = _has_ranges(*self._screened, wrong=2 * _tolerated(self._screened[1]))
        classes, rows, ranged = len(dataset.class_names), len(dataset.labels), set()
        for column in np.flatnonzero(is_suspect & self._is_own & (len(dataset.features) > 1)).tolist():
            values = dataset.values[:, [column]]
            for wrong in (0, _tolerated(dataset.labels)):
                bits = log2(len(dataset.features)) + (classes - 1 + wrong / 2) * log2(rows)
                if _is_significant(dataset.labels, bits) and _has_ranges(values, dataset.labels, wrong)[0]:
                    ranged.add(column)
        codes = [column for column in found if not self._is_measured(column, column in ranged)]
        measurements = sorted({*ranged, *found}.difference(codes))
        # Where many measurements each set the classes apart, as in clean spectra, the table is just easy.
        return codes, measurements if len(measurements) <= _MOST_RANGED else []

    def _is_measured(self, column: int, has_ranges: bool) -> bool:
        """Whether a number has more values than a code needs: fractions, or many in each class's range."""
        if self._dataset.features[column].categories is not None:
            return False
        count, classes = self._codes[column].max() + 1, len(self._dataset.class_names)
        has_fractions = (np.nan_to_num(self._screened[0][:, column]) % 1).any()
        return bool(count > 2 * classes and (has_fractions or (has_ranges and count > _MOST_CODES)))

    def few_columns(self, taken: Sequence[int]) -> list[int]:
        """Finds columns that give the class together. Flags go first, as others can mislead the search."""
        free = [each for each in self._codes if each not in taken and not self._determines_class([each])]
        free.sort(key=lambda column: self._impurity(self._codes[column]))
        most = max(_SEARCHED_COLUMNS, 2 * len(self._dataset.class_names))
        for columns in ([column for column in free if self._codes[column].max() == 1], free):
            chosen = self._greedy(columns[: min(most, _MOST_VALUES)])
            if 1 < len(chosen) < len(self._dataset.features) and self._determines_class(chosen):
                return self._with_siblings(chosen, taken)
        return []

    def coarser_classes(self, taken: Sequence[int]) -> list[int]:
        """Finds columns with one value for each class, such as a town's region, other than yes or no."""
        found = []
        for column, codes in self._codes.items():
            names = self._dataset.features[column].categories
            is_trait = _YES_NO.issuperset(map(str.lower, names)) if names else codes.max() == 1
            if (
                column in taken
                or is_trait
                or self._is_measured(column, False)
                or np.bincount(codes).max() > 0.8 * len(codes)
            ):
                continue
            bits = log2(len(self._codes)) + len(self._dataset.class_names) * log2(codes.max() + 1)
            if _exceptions(self._labels, codes) <= _tolerated(codes) and _is_significant(codes, bits):
                found.append(column)
        return found

    def _combined(self, columns: Sequence[int]) -> Ints:
        cells = np.zeros_like(self._labels)
        for column in columns:
            cells = _crossed(cells, self._codes[column])
        return cells

    def _impurity(self, cells: Ints) -> float:
        """Gini's impurity, in rows. Unlike the errors, it falls with the first of two needed columns."""
        table = _cross_table(cells, self._labels)
        return float(len(cells) - ((table**2).sum(axis=1) / np.maximum(table.sum(axis=1), 1)).sum())

    def _greedy(self, columns: Sequence[int]) -> list[int]:
        classes = len(self._dataset.class_names)
        chosen: list[int] = []
        cells = np.zeros_like(self._labels)
        while len(chosen) < classes + 6 and (wrong := _exceptions(cells, self._labels)):
            crossed = {column: _crossed(cells, self._codes[column]) for column in columns}
            most = max(_MOST_COMBINATIONS, 3 * classes)
            fitting = [column for column, each in crossed.items() if cells.max() < each.max() < most]
            best = min(fitting, key=lambda column: self._impurity(crossed[column]), default=None)
            if best is None or (
                self._determines_class(chosen) and _exceptions(crossed[best], self._labels) >= wrong
            ):
                break
            chosen, cells = [*chosen, best], crossed[best]
        wrong = self.wrong(chosen)
        for column in reversed(chosen if wrong <= _tolerated(self._labels) else []):
            others = [other for other in chosen if other != column]
            if self.wrong(others) <= wrong + 1:
                chosen = others
        return chosen

    def _determines_class(self, columns: Sequence[int]) -> bool:
        cells = self._combined(columns)
        bits = len(columns) * log2(len(self._codes)) + (cells.max() + 1) * log2(self._labels.max() + 1)
        is_exact = _exceptions(cells, self._labels) <= _tolerated(self._labels)
        return is_exact and _is_significant(self._labels, bits)

    def _with_siblings(self, chosen: Sequence[int], taken: Sequence[int]) -> list[int]:
        """Adds the neighbouring flags of a one-hot code, whose last flag the search does not need."""

        def is_set(column: int) -> Bools | None:
            codes = self._codes.get(column)
            return None if codes is None or codes.max() > 1 else codes == np.bincount(codes).argmin()

        found = set(chosen)
        flags = [flag for column in chosen if (flag := is_set(column)) is not None]
        beside = [column + step for column in chosen for step in (-1, 1)] if len(flags) == len(chosen) else []
        for column in beside:
            flag = None if column in found or column in taken else is_set(column)
            if flag is not None and np.any(flags, axis=0)[flag].mean() < 0.2:
                found.add(column)
                beside += [column - 1, column + 1]
        return sorted(found)


def _codes(values: Floats) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _count_values(values: Floats) -> Ints:
    steps = np.diff(np.sort(np.nan_to_num(values, nan=1e200), axis=0), axis=0)
    return np.asarray(1 + np.count_nonzero(steps, axis=0))


def _crossed(first: Ints, second: Ints) -> Ints:
    pairs = first * (second.max() + 1) + second
    return np.asarray(np.cumsum(np.bincount(pairs) > 0)[pairs] - 1)


def _cross_table(cells: Ints, labels: Ints) -> Ints:
    width = labels.max() + 1
    return np.bincount(cells * width + labels, minlength=(cells.max() + 1) * width).reshape(-1, width)


def _exceptions(cells: Ints, labels: Ints) -> int:
    """Counts the rows whose label is not the commonest in their cell."""
    return int(len(labels) - _cross_table(cells, labels).max(axis=1).sum())


def _tolerated(labels: Ints) -> int:
    others = len(labels) - np.bincount(labels).max()
    return int(min(max(_FEW_WRONG, _WRONG_SHARE * others), others / 10))


def _is_significant(labels: Ints, bits: float) -> bool:
    """Whether a rule of `bits` is far shorter than the labels. Among many columns, some fit by luck."""
    counts = np.unique_counts(labels).counts
    return bool(-(counts * np.log2(counts / len(labels))).sum() >= 2 * bits)


def _has_ranges(values: Floats, labels: Ints, wrong: int) -> Bools:
    """Per column: whether each class has a range of its own, but for `wrong` rows deep inside another's."""
    order = values.argsort(axis=0)
    is_step = np.diff(np.take_along_axis(np.nan_to_num(values, nan=1e200), order, axis=0), axis=0) != 0
    ranked = labels[order]
    is_lone = (ranked[:-2] == ranked[2:]) & (ranked[1:-1] != ranked[2:]) & (wrong > 0)
    ranked[1:-1] = np.where(is_lone, ranked[2:], ranked[1:-1])
    is_change = np.diff(ranked, axis=0) != 0
    is_apart = ~(is_change & ~is_step).any(axis=0) & (is_change.sum(axis=0) <= labels.max())
    return np.asarray(is_apart & (is_lone.sum(axis=0) <= wrong))
