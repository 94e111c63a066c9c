"""Turns parsed R objects into arrays and data frames, with the meaning that their attributes declare.

Only data is converted, so a function or a model beside a table never stands in its way.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from rdata.conversion import convert_array, convert_char

from lmnn_core.data.readers.workspace import FEATURE_COUNT, VALUE_LABELS
from lmnn_core.data.table import distinct_names

_NO_INTEGER64 = np.iinfo(np.int64).min
_TELLING = {"names", "dim", "dimnames", "class", "levels", "row.names", "tzone"}
_TELLING |= {"labels", "na_values", "na_range"}  # of haven, from SPSS and Stata


@dataclass(frozen=True)
class NoData:
    """An R object that holds no table."""

    kind: str


def converted(node: Any, encoding: str) -> Any:
    """Converts a node of rdata's parser."""
    node = node.referenced_object or node
    kind = node.info.type.name
    if kind == "NILVALUE":
        return None
    if kind == "LIST":  # the variables of a workspace
        return {name: converted(value, encoding) for name, value in _pairs(node, encoding)}
    declared = {
        name: converted(value, encoding)
        for name, value in _pairs(node.attributes, encoding)
        if name in _TELLING
    }
    classes = list(declared.get("class", ()))
    if kind == "STR":
        texts = np.array([_text(each, encoding) for each in node.value], object)
        return _labelled(texts, declared) if "labels" in declared else _shaped(texts, declared)
    if kind in ("LGL", "INT", "REAL"):
        return _vector(node, classes, declared)
    if kind != "VEC":
        return NoData(classes[0] if classes else "object")
    items = [converted(each, encoding) for each in node.value]
    names = [name or "" for name in declared.get("names", [""] * len(items))]
    if "data.frame" in classes:
        return _frame(dict(zip(distinct_names(names), items, strict=True)), declared["row.names"])
    return dict(zip(distinct_names(names), items, strict=True)) if any(names) else items


def _pairs(node: Any, encoding: str) -> Iterator[tuple[str, Any]]:
    while node is not None and node.info.type.name == "LIST":
        symbol = node.tag and (node.tag.referenced_object or node.tag)
        yield (symbol and _text(symbol.value, encoding)) or "", node.value[0]
        node = node.value[1]


def _text(node: Any, encoding: str) -> str | None:
    text = convert_char(node, default_encoding=encoding)
    return text.decode(encoding) if isinstance(text, bytes) else text


def _shaped(texts: Any, declared: Mapping[str, Any]) -> Any:
    return texts.reshape(declared["dim"], order="F") if "dim" in declared else texts


def _vector(node: Any, classes: list[str], declared: Mapping[str, Any]) -> Any:
    values = node.value
    if "factor" in classes:  # a level may itself be NA
        return pd.Categorical(np.array([None, *declared["levels"]], object)[np.ma.filled(values, 0)])
    if "integer64" in classes:  # kept in the bits of a double
        whole = np.asarray(values, np.float64).view(np.int64)
        return _shaped(np.ma.masked_equal(whole, _NO_INTEGER64), declared)
    if {"Date", "POSIXct", "hms", "ITime"}.intersection(classes):
        return _times(np.ma.filled(values.astype(float), np.nan), classes, declared)
    if declared.keys() & {"labels", "na_values", "na_range"}:
        return _labelled(np.ma.filled(values.astype(float), np.nan), declared)
    axes = declared.get("dimnames") or [declared.get("names")]
    axes = list(axes.values() if isinstance(axes, Mapping) else axes)
    has_names = any(names is not None for names in axes)
    return convert_array(node, {"dim": declared.get("dim"), "dimnames": axes if has_names else None})


def _times(values: Any, classes: list[str], declared: Mapping[str, Any]) -> Any:
    """Spells days or seconds as write.csv does."""
    seconds = np.where(np.isfinite(values), values * (86_400 if "Date" in classes else 1), np.nan)
    times = pd.to_datetime(pd.array(seconds.round(), "Int64"), unit="s", utc=True)
    with suppress(LookupError, ValueError):  # without a zone that is known here, they stay in UTC
        times = times.tz_convert(declared["tzone"][0] or "UTC")
    form = "%Y-%m-%d" if "Date" in classes else "%Y-%m-%d %H:%M:%S" if "POSIXct" in classes else "%H:%M:%S"
    return np.asarray(times.strftime(form).fillna(""), object)


def _labelled(codes: Any, declared: Mapping[str, Any]) -> Any:
    """Empties the codes that are declared gaps, and keeps the labels with the others."""
    series = pd.Series(codes)
    series = series.mask(series.isin(np.asarray(declared.get("na_values", ()))))
    if "na_range" in declared:
        series = series.mask(series.between(*np.asarray(declared["na_range"])))
    labels = declared.get("labels", ())
    names = labels.coords[labels.dims[0]].values.tolist() if hasattr(labels, "dims") else []
    if names:
        series.attrs[VALUE_LABELS] = dict(zip(np.asarray(labels).tolist(), names, strict=True))
    return series


def _frame(columns: Mapping[str, Any], row_names: Any) -> Any:
    """Makes a DataFrame. A matrix that is wider than all else, as of spectra, is the features."""
    is_counted = np.ma.is_masked(row_names)  # R then stores only NA and the number of rows
    index = pd.RangeIndex(abs(row_names[1])) if is_counted else pd.Index(np.asarray(row_names))
    spread = {title: list(_spread(title, column, len(index))) for title, column in columns.items()}
    widest = max(spread, key=lambda title: len(spread[title]), default="")
    count, total = len(spread.get(widest, ())), sum(map(len, spread.values()))
    is_features = count > 1 and total > count > 2 * (total - count)
    if is_features:
        spread = {widest: spread[widest]} | spread
    pairs = [pair for each in spread.values() for pair in each]
    names = distinct_names(title for title, _ in pairs)
    frame = pd.DataFrame({name: cells for name, (_, cells) in zip(names, pairs, strict=True)}, index)
    frame.attrs[VALUE_LABELS] = {
        title: column.attrs[VALUE_LABELS]
        for title, column in columns.items()
        if isinstance(column, pd.Series) and column.attrs
    }
    if is_features:
        frame.attrs[FEATURE_COUNT] = count
    return frame


def _spread(title: str, column: Any, rows: int) -> Iterator[tuple[str, Any]]:
    """Yields a column, or each column of a matrix or a frame, named as by write.csv."""
    if isinstance(column, pd.DataFrame):
        yield from ((f"{title}.{name}", series.array) for name, series in column.items())
    elif getattr(column, "ndim", 1) > 1:
        names = column.coords.get(column.dims[-1]) if hasattr(column, "dims") and column.ndim == 2 else None
        matrix = (column.values if hasattr(column, "dims") else column).reshape(rows, -1, order="F")
        for place, name in enumerate(range(1, matrix.shape[1] + 1) if names is None else names.values):
            yield (f"{title}.{name}" if matrix.shape[1] > 1 else title), _with_gaps(matrix[:, place])
    elif isinstance(column, NoData) or len(column) != rows:
        yield title, np.full(rows, b"", object)  # which is reported as left out
    elif isinstance(column, list | Mapping):
        cells = column.values() if isinstance(column, Mapping) else column
        yield title, np.fromiter((getattr(cell, "values", cell) for cell in cells), object, rows)
    else:
        yield title, _with_gaps(getattr(column, "values", column))


def _with_gaps(values: Any) -> Any:
    if not isinstance(values, np.ma.MaskedArray):
        return values
    cells = pd.array(values.data)
    cells[np.ma.getmaskarray(values)] = None
    return cells
