"""A table from columns that already have types: Arrow's, pandas' or lists of Python values."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from lmnn_core.data.dataset import Role
from lmnn_core.data.limits import check_size
from lmnn_core.data.table import Cells, Table, distinct_names
from lmnn_core.utils.wording import listed


def table_of_columns(name: str, columns: Iterable[tuple[str, Cells]], rows: int) -> Table:
    table, left_out = Table([], [], np.arange(1, rows + 1)), []
    for title, cells in _flattened(columns):
        if (plain := _plain(cells)) is None:
            left_out.append(title)
        elif title.startswith("__index_level_"):  # a pandas index
            table.append(title, plain, Role.NOTE)
        else:
            table.append(title, plain, Role.CATEGORY if pa.types.is_dictionary(cells.type) else None)
    check_size(name, rows, len(table.names))
    table.names = distinct_names(table.names)
    if left_out:
        text = f"Left out, as they hold bytes or nested records: {listed(left_out)}."
        table.findings.add("columns_left_out", text, doubt=True)
    return table


def table_of_frame(name: str, frame: Any) -> Table:
    """Makes a table of a DataFrame. Row names come first, as a note, unless they only count the rows."""
    columns = [(str(title), cells_of(series)) for title, series in frame.items()]
    names = [str(each) for each in frame.index] if frame.index.dtype.kind not in "iuf" else []
    if has_names := bool(names) and names != [str(row + 1) for row in range(len(names))]:
        columns.insert(0, (str(frame.index.name or "row name"), pa.chunked_array([names])))
    table = table_of_columns(name, columns, len(frame))
    if has_names:
        table.declared[0] = Role.NOTE
    return table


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
