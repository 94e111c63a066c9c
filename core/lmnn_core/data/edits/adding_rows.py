"""Adds rows from elsewhere to those that wait for a class."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits.laying import as_read, edits_of, with_edits
from lmnn_core.data.rows import NEW, Rows, origins_of
from lmnn_core.utils.arrays import Floats, Ints, Texts


def with_new_rows(
    dataset: Dataset,
    values: Floats,
    notes: Mapping[str, Texts] | None = None,
    numbers: Ints | None = None,
    thumbnails: Mapping[str, Texts] | None = None,
) -> Dataset:
    """`values` are as `read_new_rows` gives them. Without `numbers`, they count on from the last new row."""
    dataset, edits = as_read(dataset), edits_of(dataset)
    count, waiting = len(values), dataset.unlabelled
    if numbers is None:
        earlier = waiting.row_numbers[origins_of(waiting.row_keys) == NEW] if waiting else np.zeros(0, int)
        numbers = earlier.max(initial=0) + 1 + np.arange(count)
    groups = [each.groups for each in (dataset, waiting) if each and each.groups is not None]
    new = Rows(
        values,
        numbers,
        {name: (notes or {}).get(name, np.full(count, "", object)) for name in dataset.notes},
        np.concatenate(groups).max() + 1 + np.arange(count) if groups else None,  # each on its own
        None if dataset.is_test is None else np.zeros(count, bool),
        np.full(count, NEW),
        thumbnails=dataset.thumbnails
        and {name: (thumbnails or {}).get(name, np.full(count, "", object)) for name in dataset.thumbnails},
    )
    return with_edits(
        replace(dataset, unlabelled=waiting.followed_by(new) if waiting else new or None), edits
    )
