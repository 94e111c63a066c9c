"""Finds the same rows and classes in two readings of a table, such as before and after an edit."""

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits.edited_dataset import as_read
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Ints


def is_same_reading(first: Dataset, second: Dataset) -> bool:
    """Tells whether only edits and new rows set two datasets apart, so that their row keys agree."""
    first, second = as_read(first), as_read(second)
    return first.values is second.values and first.features is second.features


def places_in(other: Dataset, dataset: Dataset) -> Ints:
    """Finds each row of `dataset` in another reading of the table. A row that is not there gets -1."""
    if other is dataset:
        return np.arange(len(dataset.labels))
    places = np.full(len(dataset.labels), -1)
    if _table_of(other) == _table_of(dataset):
        _, own, theirs = np.intersect1d(dataset.row_keys, other.row_keys, return_indices=True)
        places[own] = theirs
    if other.options.test_source != dataset.options.test_source:
        places[dataset.row_keys != dataset.row_numbers] = -1
    return places


def classes_in(dataset: Dataset, run: FitResult) -> Ints:
    """Finds each class of the run in `dataset`, even if it was renamed. One that is gone gets -1."""
    own = run.data.dataset
    by_colour = {colour: label for label, colour in enumerate(dataset.colour_indices.tolist())}
    by_name = {name: label for label, name in enumerate(dataset.class_names)}
    classes = zip(own.class_names, own.colour_indices.tolist(), strict=True)
    return np.array([by_name.get(name, by_colour.get(colour, -1)) for name, colour in classes])


def _table_of(dataset: Dataset) -> object:
    options = dataset.options
    return dataset.source, options.files, options.part, options.transpose, options.long
