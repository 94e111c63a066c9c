"""Columns that several of the exported tables have."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from lmnn_core.data.dataset import Dataset, Feature
from lmnn_core.data.rows import row_name
from lmnn_core.utils.arrays import Floats, Ints, Texts


def named(indices: Ints | Floats, names: Sequence[str]) -> Any:
    """An Arrow column of those names, empty where an index is NaN or negative."""
    is_known = indices >= 0
    return pa.array(names, pa.string()).take(
        pa.array(np.where(is_known, indices, 0).astype(np.int64), mask=~is_known)
    )


def note_columns(notes: Mapping[str, Texts], rows: Ints | slice = slice(None)) -> list[tuple[str, Any]]:
    return [(name, pa.array(texts[rows], pa.string())) for name, texts in notes.items()]


def feature_columns(features: Sequence[Feature], values: Floats) -> list[tuple[str, Any]]:
    return [
        (feature.name, cells if feature.categories is None else named(cells, feature.categories))
        for feature, cells in zip(features, values.T, strict=True)
    ]


def row_names(dataset: Dataset, rows: Ints) -> Any:
    """Numbers, unless the rows are of several files. Empty for -1."""
    if paths := dataset.picture_names():
        return named(rows, paths)
    if dataset.origins is None:
        return pa.array(dataset.row_numbers[rows], mask=rows < 0)
    return named(rows, [row_name(key) for key in dataset.row_keys.tolist()])
