"""Rows that a script holds, in any of the usual containers, as a `Table`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from lmnn_core.data.dataset import Feature, source_columns
from lmnn_core.data.readers.typed_columns import cells_of
from lmnn_core.data.table import Cells, Table, distinct_names, locate
from lmnn_core.utils.errors import InputError


def table_of_rows(rows: Any, features: Sequence[Feature], is_encoded: bool) -> Table:
    """Makes a table of a script's rows. For one encoded column, a list of sentences or paths will do."""
    wanted = source_columns(features)
    if is_encoded and len(wanted) == 1 and _are_sentences_or_paths(rows):
        rows = {wanted[0]: [rows] if isinstance(rows, str | os.PathLike) else list(rows)}
    frame = _frame(rows, [*wanted, *(feature.name for feature in features)])
    has_names = not pd.api.types.is_integer_dtype(frame.columns) or set(map(str, frame.columns)).issuperset(
        feature.name for feature in features
    )
    return Table(
        distinct_names(str(name) if has_names else "" for name in frame.columns),
        [_cells(series) for _, series in frame.items()],
        np.arange(1, len(frame) + 1),
        has_names=has_names,
    )


def _are_sentences_or_paths(rows: Any) -> bool:
    """Whether the rows are one sentence or path, or a flat list of them."""
    if isinstance(rows, str | os.PathLike):
        return True
    is_table = isinstance(rows, pd.DataFrame | Mapping)
    return not is_table and any(isinstance(row, str | os.PathLike) for row in rows)


def _frame(rows: Any, known: Sequence[str]) -> Any:
    if isinstance(rows, pd.DataFrame):
        return rows
    if isinstance(rows, str | os.PathLike):
        raise InputError("Give the rows themselves, such as a DataFrame. For a file, there is lmnn apply.")
    if isinstance(rows, Mapping) and all(map(pd.api.types.is_list_like, rows.values())):
        return pd.DataFrame(rows)
    if isinstance(rows, list | tuple) and rows and all(isinstance(row, dict) for row in rows):
        return pd.DataFrame(rows)
    if isinstance(rows, np.ndarray) and rows.dtype.names:
        return pd.DataFrame(rows)
    if hasattr(rows, "__arrow_c_stream__") and hasattr(rows, "columns"):  # of Arrow or Polars
        table = pa.table(rows)
        if set(locate(known, table.column_names)) != {None}:  # else its names are only made up
            return table.to_pandas()
    array = rows if isinstance(rows, np.ndarray) else np.array(rows, dtype=object)
    if array.ndim != 2:
        raise InputError(
            "The rows must form a table, with equally many cells in each. Give one row as [row], "
            "or from a DataFrame as table.iloc[[i]]."
        )
    return pd.DataFrame(array).infer_objects()


def _cells(series: Any) -> Cells:
    if isinstance(series.dtype, pd.CategoricalDtype):  # spelt as when the table was read: 1, and not 1.0
        return cells_of(series).cast(pa.string()).fill_null("")
    if series.dtype.kind in "iuf":
        return pa.chunked_array([series.to_numpy(dtype=np.float64, na_value=np.nan)])
    if series.dtype.kind == "O" and any(isinstance(cell, list | tuple | np.ndarray) for cell in series[:100]):
        return cells_of(series)
    return pa.chunked_array([pa.array(series.astype("string").str.strip().fillna("").tolist(), pa.string())])
