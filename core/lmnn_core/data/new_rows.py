"""Reads rows that a fitted metric is applied to, by the rules of the table that it was fitted on."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from lmnn_core.arrays import Floats, Ints
from lmnn_core.data.columns.column import (
    Column,
    columns_of,
    encode,
    report_numbers,
    require_numbers,
    spelling_key,
)
from lmnn_core.data.columns.matching import match_columns
from lmnn_core.data.columns.numbers import NO_CATEGORY
from lmnn_core.data.dataset import GUESS, Dataset, Feature, Pasted, ReadOptions
from lmnn_core.data.readers.opening import read_table
from lmnn_core.data.table import Cells, Findings, Table, distinct_names
from lmnn_core.errors import InputError
from lmnn_core.monitor import SILENT, Monitor
from lmnn_core.notices import Notice
from lmnn_core.wording import counted, listed, numbered_rows, quoted


@dataclass(frozen=True, eq=False)
class NewRows:
    cells: Any  # a DataFrame of every column of the file, as text
    values: Floats  # (n, columns), for `Preparation.transform`; an unseen category is -1
    notices: tuple[Notice, ...]
    decimal: str  # the mark in `cells`


def read_new_rows(
    source: str | os.PathLike[str] | Pasted,
    trained: Dataset,
    options: ReadOptions = GUESS,
    monitor: Monitor = SILENT,
) -> NewRows:
    columns, label_name = trained.features, trained.label_name
    name, table = read_table(source if isinstance(source, Pasted) else os.fspath(source), options, monitor)
    if table.problem is not None:
        raise InputError(table.problem)
    found = columns_of(table, options.decimal, max((feature.decimal for feature in columns), key=",".__eq__))
    values = _values(name, table, found, columns, label_name, monitor)
    cells = pa.table([column.texts for column in found], names=table.names).to_pandas(
        types_mapper=pd.ArrowDtype
    )
    return NewRows(cells, values, tuple(table.findings.notices), found[0].decimal)


def values_from_rows(rows: Any, columns: Sequence[Feature]) -> tuple[Floats, tuple[Notice, ...]]:
    """From a DataFrame, whose columns are matched by name, or from an array or lists, by position."""
    frame = rows if isinstance(rows, pd.DataFrame) else _frame(rows)
    has_names = not pd.api.types.is_integer_dtype(frame.columns) or all(
        feature.name in set(map(str, frame.columns)) for feature in columns
    )
    table = Table(
        distinct_names(str(name) if has_names else "" for name in frame.columns),
        [_cells(series) for _, series in frame.items()],
        np.arange(1, len(frame) + 1),
        has_names=has_names,
    )
    values = _values("The table", table, columns_of(table, None), columns, None, SILENT)
    return values, tuple(table.findings.notices)


def _frame(rows: Any) -> Any:
    if isinstance(rows, list | tuple) and rows and all(isinstance(row, dict) for row in rows):
        return pd.DataFrame(rows)
    array = rows if isinstance(rows, np.ndarray) else np.array(rows, dtype=object)
    if array.ndim != 2:
        raise InputError(
            "The rows must form a table, with equally many cells in each. Give one row as [row]."
        )
    return pd.DataFrame(array).infer_objects()


def _cells(series: Any) -> Cells:
    if series.dtype.kind in "iuf":
        return pa.chunked_array([series.to_numpy(dtype=np.float64, na_value=np.nan)])
    return pa.chunked_array([pa.array(series.astype("string").str.strip().fillna("").tolist(), pa.string())])


def _values(
    name: str,
    table: Table,
    found: Sequence[Column],
    features: Sequence[Feature],
    label_name: str | None,
    monitor: Monitor,
) -> Floats:
    matched = match_columns(name, table, found, [feature.name for feature in features], label_name)
    findings, row_numbers = table.findings, table.row_numbers
    values = np.empty((len(row_numbers), len(features)), order="F")
    for place, (feature, column) in enumerate(zip(features, matched, strict=True)):
        monitor.step("Reading the numbers", place / len(features))
        if feature.categories is None:
            require_numbers(name, column)
            values[:, place] = column.numbers.values
            report_numbers([column], row_numbers, findings)
            column.forget_numbers()
        else:
            values[:, place] = _categories(column, feature.categories, row_numbers, findings)
    if (is_missing := np.isnan(values)).any():
        names = listed(feature.name for feature in compress(features, np.ravel(is_missing.any(axis=0))))
        text = f"{counted(int(is_missing.sum()), 'cell is', 'cells are')} missing, in {names}."
        findings.add(
            "missing_cells", f"{text} The training rows' median, or their commonest category, stands in."
        )
    return values


def _categories(column: Column, categories: Sequence[str], row_numbers: Ints, findings: Findings) -> Floats:
    coded = encode(column.texts, NO_CATEGORY - {category.lower() for category in categories}, merge=False)
    exact = {category: index for index, category in enumerate(categories)}
    loose = {spelling_key(category): index for category, index in exact.items()}
    places = [exact.get(name, loose.get(spelling_key(name), -1)) for name in coded.names]
    values: Floats = np.array([*places, np.nan])[coded.codes]
    if unseen := [name for name, place in zip(coded.names, places, strict=True) if place < 0]:
        findings.add(
            "unseen_category",
            f"In {quoted(column.name)}, the training data had no {listed(unseen)} "
            f"({numbered_rows(row_numbers[values == -1].tolist())}). It counts as no known category.",
        )
    return values
