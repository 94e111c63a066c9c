"""An estimator's `X` with categories, read by the same schema as a file's columns."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from lmnn_core.data.dataset import Feature, Role
from lmnn_core.data.inference.column_types import guess_role
from lmnn_core.data.parsing.categories import NO_CATEGORY, NO_CLASS, code_names, is_na_a_code
from lmnn_core.data.parsing.column import Column, columns_of
from lmnn_core.data.readers.python_rows import table_of_rows
from lmnn_core.data.schema import numeric_feature, parse_rows
from lmnn_core.data.table import Table
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import listed


def has_words(X: Any) -> bool:
    """Whether `X` is a DataFrame with a column that is not of numbers."""
    return isinstance(X, pd.DataFrame) and not all(map(pd.api.types.is_numeric_dtype, X.dtypes))


def guess_features(frame: Any, names: Sequence[str]) -> tuple[Feature, ...]:
    """Numbers and pandas' categories are taken as such. Text is guessed at, as in a file."""
    columns = columns_of(_table(frame, names), None)
    features, left_out = [], []
    for index, (column, kind) in enumerate(zip(columns, frame.dtypes, strict=True)):
        is_declared = isinstance(kind, pd.CategoricalDtype)
        categories = _categories(column, is_declared) if is_declared or not column.is_numeric else None
        if categories is None:
            features.append(numeric_feature(column))
        elif categories and (is_declared or guess_role(index, columns).role == Role.CATEGORY):
            features.append(Feature(column.name, categories))
        else:
            left_out.append(column.name)
    if left_out:
        text = f"Taken as ids or notes, and not fitted: {listed(left_out)}."
        text += " To fit such a column, give it pandas' type 'category'."
        if not features:
            raise InputError(f"X has no column to fit. {text}")
        warnings.warn(text, stacklevel=4)
    return tuple(features)


def frame_values(rows: Any, names: Sequence[str], features: Sequence[Feature]) -> Floats:
    """Parses rows whose columns are `names`, in that order, into the values of `features`."""
    table = _table(rows, names)
    columns = {column.name: column for column in columns_of(table, None)}
    values = np.empty((len(table.row_numbers), len(features)), order="F")
    parse_rows("X", table, [columns[feature.name] for feature in features], features, {}, values)
    for notice in table.findings.notices:
        warnings.warn(notice.text, stacklevel=4)
    return values


def _categories(column: Column, is_declared: bool) -> tuple[str, ...]:
    is_na_known = is_declared or is_na_a_code(column.texts.unique().to_pylist())
    return code_names(column.texts, NO_CLASS if is_na_known else NO_CATEGORY).names


def _table(rows: Any, names: Sequence[str]) -> Table:
    table = table_of_rows(rows, (), is_encoded=False)
    table.names = list(names)
    return table
