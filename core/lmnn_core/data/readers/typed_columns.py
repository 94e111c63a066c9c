"""A table from columns that already have types: Arrow's, pandas' or lists of Python values."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from lmnn_core.data.dataset import Role
from lmnn_core.data.limits import check_size
from lmnn_core.data.parsing.lists import as_texts
from lmnn_core.data.table import Cells, Table, distinct_names
from lmnn_core.utils.wording import listed


def table_of_columns(
    name: str, columns: Iterable[tuple[str, Cells]], rows: int, index: Iterable[tuple[str, Cells]] = ()
) -> Table:
    """Makes a table of typed columns. The levels of an `index` come first, as notes."""
    table, left_out = Table([], [], np.arange(1, rows + 1)), []
    for title, cells in index:
        is_named = bool(title) and not title.startswith("__index_level_")
        if (plain := _plain(cells)) is not None and (is_named or not _counts_rows(plain)):
            table.append(title if is_named else "row name", plain, Role.NOTE)
    for title, cells in _flattened(columns):
        if (plain := _plain(cells)) is None:
            left_out.append(title)
        else:
            table.append(title, plain, Role.CATEGORY if pa.types.is_dictionary(cells.type) else None)
    check_size(name, rows, len(table.names))
    table.names = distinct_names(table.names)
    if left_out:
        text = f"Left out, as they hold bytes or nested records: {listed(left_out)}."
        table.findings.add("columns_left_out", text, doubt=True)
    return table


def table_of_frame(name: str, frame: Any) -> Table:
    columns = [(str(title), cells_of(series)) for title, series in frame.items()]
    index = [
        ("" if title is None else str(title), cells_of(frame.index.get_level_values(level)))
        for level, title in enumerate(frame.index.names)
    ]
    return table_of_columns(name, columns, len(frame), index)


def table_of_coded_frame(source: str, frame: Any, labels: Mapping[str, Mapping[Any, str]]) -> Table:
    """Makes a table of a DataFrame whose codes have `labels`, by column."""
    # A scale whose ends alone are labelled stays a number.
    named = [name for name, words in labels.items() if set(frame[name].dropna()) - {""} <= set(words)]
    for name in named:
        frame[name] = frame[name].map(labels[name]).astype("category")
    table = table_of_frame(source, frame)
    table.codes = {
        name: tuple((code if isinstance(code, str) else f"{code:.15g}", word) for code, word in words.items())
        for name, words in labels.items()
    }
    if named:
        table.findings.add("value_labels", f"Codes are replaced by the file's labels in {listed(named)}.")
    return table


def _counts_rows(cells: Cells) -> bool:
    texts = as_texts(cells)
    counts = (pa.chunked_array([np.arange(len(texts)) + start]) for start in (0, 1))
    return any(texts.equals(as_texts(count)) for count in counts)


def cells_of(values: Any) -> Cells:
    """Converts a Series or a list to cells. Where types are mixed, every cell becomes text."""
    if getattr(values, "dtype", np.dtype(object)) == np.dtype(object):
        values = [_unwrapped(value) for value in values]
    try:
        cells = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        cells = pa.array([_text(value) for value in values], pa.string())
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def _unwrapped(value: Any) -> Any:
    """Takes a value out of its array, since MATLAB keeps even one word in one."""
    if isinstance(value, np.ndarray):
        return None if not value.size else _unwrapped(value.item()) if value.size == 1 else value.ravel()
    return value.item() if isinstance(value, np.generic) else value


def _text(value: Any) -> str:
    return "" if value is None else str(value.tolist() if isinstance(value, np.ndarray) else value)


def _flattened(columns: Iterable[tuple[str, Cells]]) -> Iterator[tuple[str, Cells]]:
    for title, cells in columns:
        if pa.types.is_struct(cells.type):
            names = (f"{title}.{field.name}" for field in cells.type)
            yield from _flattened(zip(names, cells.flatten(), strict=True))
        else:
            yield title, cells


def _is_number(kind: Any) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def _plain(cells: Cells) -> Cells | None:
    """Converts cells to numbers, lists of numbers or text, or gives None for bytes and records."""
    kind = cells.type
    if _is_number(kind):
        return cells
    if isinstance(kind, pa.UuidType):
        return pa.chunked_array([[_text(each) for each in cells.to_pylist()]], pa.string())
    if isinstance(kind, pa.BaseExtensionType):
        return _plain(pa.chunked_array([chunk.storage for chunk in cells.chunks], kind.storage_type))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        if _is_number(kind.value_type):
            return cells.cast(pa.list_(kind.value_type))
        is_text = "string" in str(kind) and not pa.types.is_nested(kind.value_type)
        if is_text or (
            str(kind).count("list<") > 1 and "struct" not in str(kind) and "binary" not in str(kind)
        ):
            return pa.chunked_array([[_text(each) for each in cells.to_pylist()]], pa.string())
    if pa.types.is_nested(kind) or "binary" in str(kind):
        return None
    return cells.cast(pa.string()).fill_null("")
