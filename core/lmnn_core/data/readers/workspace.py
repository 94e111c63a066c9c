"""Finds the table among the variables of MATLAB or R: a data frame, or a matrix and its labels."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from lmnn_core.data.dataset import ReadOptions
from lmnn_core.data.inference.vocabulary import names_class
from lmnn_core.data.readers.named_arrays import (
    Array,
    AxisNames,
    has_named_labels,
    plain_arrays,
    table_of_variables,
)
from lmnn_core.data.readers.typed_columns import cells_of, table_of_coded_frame, table_of_columns
from lmnn_core.data.table import Table, distinct_names
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import listed, quoted

# Keys of a frame's attrs.
FEATURE_COUNT = "features"  # so many columns are a matrix, and the later ones are about it
VALUE_LABELS = "labels"  # by column, then by code


def table_of_workspace(name: str, content: Mapping[str, Any], options: ReadOptions) -> Table:
    variables = dict(_flat(content))
    frames = {key: value for key, value in variables.items() if isinstance(value, pd.DataFrame)}
    axes: dict[str, AxisNames] = {
        key: _axis_names(value) for key, value in variables.items() if hasattr(value, "dims")
    }
    arrays = dict(
        plain_arrays(name, {key: _array(value) for key, value in variables.items() if key not in frames})
    )
    matrices = [key for key, array in arrays.items() if array.ndim > 1 and array.dtype.kind != "U"]
    parts = (*frames, *matrices)
    if options.part is not None and options.part not in parts and frames:
        raise InputError(f"{name} has no table or matrix {quoted(options.part)}. It has {listed(parts, 20)}.")

    sizes = {key: (frames | arrays)[key].size for key in parts if key != options.own_labels_part}
    labelled = [key for key in matrices if has_named_labels(key, arrays)]
    part = options.part or max(labelled or sizes, key=lambda key: sizes.get(key, 0), default=None)
    if part is None or part not in frames:
        if options.own_labels_part is None:  # a table about the samples may hold their class
            arrays |= {
                f"{key}.{title}": _array(series)
                for key, frame in frames.items()
                for title, series in frame.items()
                if names_class(str(title)) and not labelled
            }
        table = table_of_variables(name, arrays, options, axes)
        table.parts = (*table.parts, *frames)
        return table

    declared, frames[part].attrs = frames[part].attrs, {}  # or pandas would copy them for each column
    table = table_of_coded_frame(name, frames[part], declared.get(VALUE_LABELS, {}))
    if count := declared.get(FEATURE_COUNT):
        table.extras = set(range(table.names.index(frames[part].columns[count - 1]) + 1, len(table.names)))
    _add_vectors(name, table, arrays, options)
    table.parts, table.part = parts, part
    rivals = [key for key in sizes if key != part and 5 * sizes[key] >= sizes.get(part, 0)]
    if rivals and options.part is None:
        text = f"The table {quoted(part)} is read. There is also data in {listed(rivals)}."
        table.doubt_part(text, rivals[0])
    return table


def _flat(content: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in content.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        elif not str(key).startswith("__"):
            yield f"{prefix}{key}", value


def _array(value: Any) -> Any:
    """Converts a variable to a plain array, with factors, strings and cells as text."""
    if isinstance(value, np.ma.MaskedArray) and value.dtype.kind in "biuf":
        return np.ma.filled(value.astype(float), np.nan)
    if not (
        isinstance(value, pd.Series | pd.api.extensions.ExtensionArray | np.ndarray) or hasattr(value, "dims")
    ):
        return value
    array = np.asarray(value)
    if array.dtype.kind not in "OT":
        return array
    cells = [
        np.ravel(cell)[0] if np.size(cell) == 1 else cell if np.size(cell) else None for cell in array.flat
    ]
    if not all(cell is None or cell is pd.NA or np.isscalar(cell) for cell in cells):
        return None
    return np.array(["" if pd.isna(cell) else str(cell) for cell in cells]).reshape(array.shape)


def _axis_names(matrix: Any) -> AxisNames:
    return [
        matrix.coords[axis].values.astype(str).tolist() if axis in matrix.coords else None
        for axis in matrix.dims
    ]


def _add_vectors(name: str, table: Table, arrays: Mapping[str, Array], options: ReadOptions) -> None:
    """Appends the vectors beside a table that has no class column, since one may be the class."""
    vectors = {key: array for key, array in arrays.items() if array.shape == table.row_numbers.shape}
    if not vectors or (options.label not in vectors and any(map(names_class, table.names))):
        return
    beside = table_of_columns(
        name, ((key, cells_of(array)) for key, array in vectors.items()), len(table.row_numbers)
    )
    table.extras |= set(range(len(table.names), len(table.names) + len(beside.names)))
    table.names = distinct_names([*table.names, *beside.names])
    table.columns += beside.columns
