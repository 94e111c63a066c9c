"""Cross-validation folds that keep the classes' shares and never split a group."""

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.utils.arrays import Ints

Fold = tuple[Ints, Ints]  # rows to fit on, rows held out


def can_train(labels: Ints) -> bool:
    sizes = np.bincount(labels)
    return bool(np.count_nonzero(sizes) >= 2 and sizes.max() >= 2)


def only_rows(dataset: Dataset, rows: Ints) -> Dataset:
    """What a fit needs of them, and nothing of any other row."""
    return Dataset(
        dataset.name,
        dataset.source,
        dataset.features,
        dataset.values[rows],
        dataset.label_name,
        dataset.class_names,
        dataset.labels[rows],
        dataset.row_numbers[rows],
        groups=None if dataset.groups is None else dataset.groups[rows],
    )


def deal_folds(labels: Ints, groups: Ints | None, count: int, random: np.random.Generator) -> list[Fold]:
    """At most `count`: fewer where rows or groups are scarce, and none where nothing can be held out.

    A row or group that is the whole of some class stays in training.
    """
    units = np.arange(len(labels)) if groups is None else np.unique(groups, return_inverse=True)[1]
    (unit, label), sizes = np.unique(np.stack([units, labels]), axis=1, return_counts=True)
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
    folds = [(np.flatnonzero(fold_of_row != f), np.flatnonzero(fold_of_row == f)) for f in range(count)]
    return [(kept, held) for kept, held in folds if len(held) and can_train(labels[kept])]
