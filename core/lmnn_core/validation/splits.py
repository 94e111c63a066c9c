"""Which rows train and which are held out. Every splitter keeps groups whole, and the labels' shares."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits.edited_dataset import EditedDataset
from lmnn_core.data.target import Target
from lmnn_core.settings import TEST_SHARE, FitSettings, PreparationSettings, SplitSettings
from lmnn_core.utils.arrays import Bools, Ints
from lmnn_core.utils.errors import InputError

FOLDS = 5
_ENOUGH_TO_SPLIT = 2000  # rows or groups; fewer are cross-validated, unless a test share is given
_KEPT_FOR_TRAINING = 2  # of each class: the fewest rows that give one a target neighbour
_FILLING = PreparationSettings()


@dataclass(frozen=True, eq=False)
class Fold:
    train: Ints
    validation: Ints
    seed: int = 0  # for a fit's own random draws


def k_fold(target: Target, count: int, random: np.random.Generator) -> list[Fold]:
    """Gives at most `count` folds: fewer where rows or groups are scarce, and none if none can be held out.

    A row or group that is the whole of some class stays in training.
    """
    units, labels = target.units, target.strata
    keys, sizes = np.unique(units * (labels.max() + 1) + labels, return_counts=True)
    unit, label = np.divmod(keys, labels.max() + 1)
    # Classes go by their first row, so that renaming them leaves the folds as they are.
    first_rows = np.full(labels.max() + 1, len(labels))
    np.minimum.at(first_rows, labels, np.arange(len(labels)))
    by_size = np.lexsort((first_rows[label], -sizes, unit))
    main_class = first_rows[label[by_size][np.searchsorted(unit[by_size], np.arange(units.max() + 1))]]
    order = np.lexsort((random.random(len(main_class)), main_class))
    order = order[~np.isin(order, unit[sizes == np.bincount(labels)[label]])]
    fold_of_unit = np.full(len(main_class), -1)
    fold_of_unit[order] = np.arange(len(order)) % count
    fold_of_row = fold_of_unit[units]
    folds = [Fold(np.flatnonzero(fold_of_row != f), np.flatnonzero(fold_of_row == f)) for f in range(count)]
    return [fold for fold in folds if len(fold.validation) and target.only(fold.train).can_train]


def k_fold_of_all_rows(target: Target, seed: int) -> list[Fold]:
    """Holds each row out once, but for a group that is the whole of some class, which is beyond judging.

    The only row of a class is held out too, and counts as an error: new rows bring such classes as well.
    """
    everything = np.arange(len(target))
    parts = [fold.validation for fold in k_fold(target, FOLDS, np.random.default_rng(seed))]
    if len(parts) >= 2:
        rest = np.setdiff1d(everything, np.concatenate(parts))
        units = target.units[rest]
        strata = target.strata
        rest = rest[np.isin(units, units[np.bincount(strata)[strata[rest]] == 1])]
        places = target.only(rest).units % len(parts)
        parts = [np.union1d(rows, rest[places == place]) for place, rows in enumerate(parts)]
    folds = [Fold(np.setdiff1d(everything, rows), rows, seed + place) for place, rows in enumerate(parts)]
    can_judge = len(folds) >= 2 and np.count_nonzero(target.only(np.concatenate(parts)).sizes) >= 2
    if not can_judge or not all(target.only(fold.train).can_train for fold in folds):
        raise InputError(f"There are too few {target.scarce} to hold some out and fit the others.")
    return folds


def folds_of(dataset: Dataset, settings: FitSettings) -> list[Fold]:
    """Gives the folds of a verdict and an assessment, over the rows that a fit can use."""
    rows = usable_rows(dataset, settings.preparation)
    folds = k_fold_of_all_rows(dataset.target.only(rows), settings.split.seed)
    return [Fold(rows[fold.train], rows[fold.validation], fold.seed) for fold in folds]


def first_folds(folds: Sequence[Fold], target: Target, enough: int) -> list[Fold]:
    """Keeps the fewest folds that hold out `enough` rows, or groups: a group is one piece of evidence."""
    sizes = [target.only(fold.validation).unit_count for fold in folds]
    return list(folds[: int(np.searchsorted(np.cumsum(sizes), enough)) + 1])


def hold_out(target: Target, share: float, seed: int) -> Fold:
    random = np.random.default_rng(seed)
    if target.groups is None:
        is_out = _stratified(target.strata, share, random)
    else:
        is_out = _whole_groups(target.strata, target.groups, share, random)
    return Fold(np.flatnonzero(~is_out), np.flatnonzero(is_out), seed)


def fitted_gaps(dataset: Dataset, preparation: PreparationSettings) -> Bools:
    """Marks the missing cells, but for those of a spectrum beyond the range that is fitted."""
    is_missing: Bools = np.isnan(dataset.values)
    if spectrum := dataset.spectrum:
        is_missing[:, spectrum.columns[~spectrum.is_within(preparation.limits)]] = False
    return is_missing


def usable_rows(dataset: Dataset, preparation: PreparationSettings) -> Ints:
    if preparation.missing != "drop":
        return np.arange(len(dataset.labels))
    rows = np.flatnonzero(~fitted_gaps(dataset, preparation).any(axis=1))
    if len(rows) < len(dataset.labels) and len(np.unique(dataset.labels[rows])) < 2:
        raise InputError(
            f"Dropping the rows with missing cells leaves {len(rows):,} of {len(dataset.labels):,}, "
            "in fewer than two classes. Fill in missing cells instead."
        )
    return rows


def split_rows(
    dataset: Dataset, settings: SplitSettings, preparation: PreparationSettings = _FILLING
) -> tuple[Ints, Ints]:
    """Gives sorted training and test rows. Some may be in neither, as incomplete ones with `missing="drop"`.

    Edits move no row: the split is drawn from the table as it was read.
    """
    if not isinstance(dataset, EditedDataset):
        return _draw(dataset, settings, preparation)
    sides = np.full(len(dataset.effect.slots), -1)
    for side, rows in enumerate(split_as_read(dataset, settings, preparation)):
        sides[rows] = side
    rows = usable_rows(dataset, preparation)
    places = dataset.places[rows]
    is_added = places >= len(dataset.original.labels)
    is_test = sides[places] == 1
    # A row that had no class trains, unless the file or its group says that it is a test row.
    if dataset.is_test is not None:
        is_test |= is_added & dataset.is_test[rows] & (settings.test_share != 0 or bool(settings.train_rows))
    elif dataset.groups is not None and dataset.original.groups is not None:
        tested = dataset.original.groups[np.flatnonzero(sides == 1)]
        is_test |= is_added & np.isin(dataset.groups[rows], tested)
    return rows[(is_added | (sides[places] == 0)) & ~is_test], rows[is_test]


def split_as_read(
    dataset: EditedDataset, settings: SplitSettings, preparation: PreparationSettings
) -> tuple[Ints, Ints]:
    """Splits `dataset.original`. Compare sets the given test rows aside, and that holds here too."""
    original = dataset.original if dataset.is_test is not None else replace(dataset.original, is_test=None)
    return _draw(original, settings, preparation)


def _draw(dataset: Dataset, settings: SplitSettings, preparation: PreparationSettings) -> tuple[Ints, Ints]:
    rows = usable_rows(dataset, preparation)
    if settings.train_rows is not None:
        random = np.random.default_rng(settings.seed)
        return _draw_by_count(dataset, rows, settings.train_rows, settings.test_rows, random)
    share = settings.test_share
    if share is None:
        is_small = dataset.is_test is None and dataset.target.only(rows).unit_count < _ENOUGH_TO_SPLIT
        share = 0 if is_small else TEST_SHARE
    if share == 0:
        return rows, rows[:0]
    if dataset.is_test is not None:
        return _as_given(dataset, rows)
    fold = hold_out(dataset.target.only(rows), share, settings.seed)
    return rows[fold.train], rows[fold.validation]


def _as_given(dataset: Dataset, rows: Ints) -> tuple[Ints, Ints]:
    """Keeps the given test rows whole, and fits no row of their groups, which would give them away.

    Where that would cost most training rows or a class, the groups are shared by design, and all stay.
    """
    assert dataset.is_test is not None
    train, test = rows[~dataset.is_test[rows]], rows[dataset.is_test[rows]]
    if dataset.groups is None:
        return train, test
    apart = train[~np.isin(dataset.groups[train], dataset.groups[test])]
    loses_class = not dataset.is_numeric and len(np.setdiff1d(dataset.labels[train], dataset.labels[apart]))
    return train if 2 * len(apart) < len(train) or loses_class else apart, test


def _draw_by_count(
    dataset: Dataset, rows: Ints, train_rows: int, test_rows: int | None, random: np.random.Generator
) -> tuple[Ints, Ints]:
    """Draws blind to the classes. Without `test_rows`, all rows that may be tested are."""
    shuffled = random.permutation(rows)
    if dataset.is_test is not None:
        train, test = _as_given(dataset, shuffled)
        pool = f"the given {len(train):,} training and {len(test):,} test rows"
    else:
        train, test, pool = shuffled, shuffled[max(train_rows, 0) :], f"{len(rows):,} rows"
    tested = len(test) if test_rows is None else test_rows
    if not (0 < train_rows <= len(train) and 0 <= tested <= len(test)):
        raise InputError(f"{train_rows:,} training rows and {tested:,} test rows can't be drawn from {pool}.")
    if dataset.groups is None or dataset.is_test is not None:
        return np.sort(train[:train_rows]), np.sort(test[:tested])
    train = _groups_up_to(train_rows, rows, dataset.groups, random)
    rest = np.setdiff1d(rows, train)
    return train, rest if test_rows is None else _groups_up_to(test_rows, rest, dataset.groups, random)


def _groups_up_to(count: int, rows: Ints, groups: Ints, random: np.random.Generator) -> Ints:
    """Takes in random order each group that still fits into `count` rows, or else the smallest."""
    _, group_of_row, sizes = np.unique(groups[rows], return_inverse=True, return_counts=True)
    order, is_taken, room = random.permutation(len(sizes)), np.zeros(len(sizes), dtype=bool), count
    for group in order:
        if sizes[group] <= room:
            is_taken[group], room = True, room - sizes[group]
    if count and len(rows) and not is_taken.any():
        is_taken[order[sizes[order].argmin()]] = True
    return rows[is_taken[group_of_row]]


def _spare(sizes: Ints) -> Ints:
    return np.maximum(sizes - _KEPT_FOR_TRAINING, 0)


def _stratified(labels: Ints, share: float, random: np.random.Generator) -> Bools:
    # Classes are taken in order of appearance, so that renaming them leaves the split as it is.
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    labels = first.argsort().argsort()[inverse]
    sizes = np.bincount(labels)
    quotas = np.minimum((share * sizes).astype(np.int64), _spare(sizes))
    short = math.ceil(round(share * len(labels), 9)) - quotas.sum()
    by_remainder = np.lexsort((random.random(len(sizes)), quotas - share * sizes))
    quotas[by_remainder[(quotas < _spare(sizes))[by_remainder]][:short]] += 1

    order = np.lexsort((random.random(len(labels)), labels))
    place_in_class = np.arange(len(labels)) - np.repeat(sizes.cumsum() - sizes, sizes)
    is_test = np.empty(len(labels), dtype=bool)
    is_test[order] = place_in_class < np.repeat(quotas, sizes)
    return is_test


def _whole_groups(labels: Ints, groups: Ints, share: float, random: np.random.Generator) -> Bools:
    """In random order, a group goes to the test rows if that brings the classes nearer to their share."""
    sizes = np.bincount(labels)
    order = np.argsort(groups, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    taken, spare = np.zeros_like(sizes), _spare(sizes)
    is_test = np.zeros(len(labels), dtype=bool)
    for group in random.permutation(len(members)):
        counts = np.bincount(labels[members[group]], minlength=len(sizes))
        helps = counts @ (2 * (taken - share * sizes) + counts) < 0
        if (helps or not taken.any()) and (taken + counts <= spare).all():
            taken += counts
            is_test[members[group]] = True
    return is_test
