"""JSON and JSON lines: a list of records or of rows, or any of the layouts that pandas writes."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.dataset import Role
from lmnn_core.data.limits import check_size
from lmnn_core.data.readers.formats import TextFile
from lmnn_core.data.readers.grid import find_table, grid_of
from lmnn_core.data.readers.typed_columns import cells_of, table_of_columns
from lmnn_core.data.table import Cells, Table, locate
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import listed, quoted

_START = re.compile(r'\s*(\{\s*"|\[\s*[\[{]|\[[^\n]*\][ \t]*\n\[)')
_SPACE = re.compile(r"\s*")
_DAY, _YEAR_2001, _YEAR_2049 = 86_400_000, 10**12, 25 * 10**11  # in milliseconds from 1970


def recognises(file: TextFile) -> bool:
    is_named = file.name.lower().endswith((".json", ".jsonl")) and re.search(r'\{\s*"', file.head[:4096])
    return file.options.separator is None and bool(is_named or _START.match(file.head))


def read(file: TextFile) -> Table:
    values = list(_values(file))
    content = values[0] if len(values) == 1 else values
    if isinstance(content, dict):
        return _table_of_object(file, content)
    return _table_of_rows(file, content)


def _values(file: TextFile) -> Iterator[Any]:
    """Yields the one value of a JSON file, or that of each line of JSON lines."""
    text, decoder, end = file.text.read(), json.JSONDecoder(object_hook=_packed), 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        file.monitor.check()
        try:
            value, end = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise InputError(
                f"{file.name} is cut short or breaks the JSON format: "
                f"{error.msg.removesuffix(' at').lower()} at line {error.lineno}, column {error.colno}."
            ) from error
        yield value


def _packed(record: dict[str, Any]) -> dict[str, Any]:
    """Turns a record's long lists of numbers into arrays, which take a quarter of the memory."""
    for key, value in record.items():
        if isinstance(value, list) and len(value) > 16 and set(map(type, value)) == {float}:
            record[key] = np.array(value)
    return record


def _is_list(value: Any) -> bool:
    return isinstance(value, list | np.ndarray)


def _table_of_rows(file: TextFile, rows: list[Any]) -> Table:
    if rows and all(map(_is_list, rows)):
        check_size(file.name, len(rows), max(map(len, rows)))
        cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
        return find_table(file.name, grid_of(cells), file.options)
    if not rows or not all(isinstance(row, dict) for row in rows):
        raise InputError(f"{file.name} is JSON, but not a table. Save a list with one record for each row.")
    return _table_of_records(file, rows)


def _table_of_records(file: TextFile, rows: Iterable[Mapping[str, Any]], index: Sequence[Any] = ()) -> Table:
    records = [dict(_flat(row)) for row in rows]
    names = dict.fromkeys(key for record in records for key in record)
    check_size(file.name, len(records), len(names))
    return _table(file, [(key, [record.get(key) for record in records]) for key in names], index)


def _flat(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _table(file: TextFile, columns: Iterable[tuple[str, Any]], index: Sequence[Any] = ()) -> Table:
    typed = [(key, _with_dates(cells_of(cells))) for key, cells in columns]
    rows = max((len(cells) for _, cells in typed), default=0)
    levels = zip_longest(*(each if isinstance(each, list) else [each] for each in index))
    named = [("", _with_dates(cells_of(level))) for level in levels if len(level) == rows]
    return table_of_columns(file.name, typed, rows, named)


def _with_dates(cells: Cells) -> Cells:
    """Restores dates. JSON has none, so pandas and JavaScript write the milliseconds since 1970."""
    if not pa.types.is_int64(cells.type) or not (times := pc.drop_null(cells).to_numpy()).any():
        return cells
    if not (times % _DAY).any() and np.abs(times).max() < 4 * _YEAR_2049:
        return cells.cast(pa.timestamp("ms")).cast(pa.date32())
    return cells.cast(pa.timestamp("ms")) if _YEAR_2001 < times.min() <= times.max() < _YEAR_2049 else cells


def _table_of_object(file: TextFile, content: dict[str, Any]) -> Table:
    rows = content.get("data", ())
    if _is_list(content.get("columns")) and _is_list(rows) and all(map(_is_list, rows)):
        columns = zip(map(str, content["columns"]), map(list, zip_longest(*rows)), strict=True)
        return _table(file, columns, content.get("index", ()))
    lists = {key: value for key, value in _flat(content) if _is_list(value) and len(value)}
    if parts := [key for key, value in lists.items() if isinstance(value[0], dict)]:
        table = _table_of_part(file, {key: lists[key] for key in parts})
        index = locate(map(str, lists.get("schema.primaryKey", ())), table.names)
        table.declared |= {place: Role.NOTE for place in index if place is not None}
        return table
    if content and all(isinstance(value, dict) for value in content.values()):
        inner = list(dict.fromkeys(key for value in content.values() for key in value))
        is_by_row = all(map(str.isdecimal, content)) or len(content) > len(inner)
        if is_by_row and not all(map(str.isdecimal, inner)):
            return _table_of_records(file, content.values(), list(content))
        return _table(file, [(key, list(map(value.get, inner))) for key, value in content.items()], inner)
    longest = max(map(len, lists.values()), default=0)
    if len(columns_of_it := {key: value for key, value in lists.items() if len(value) == longest}) > 1:
        return _table(file, columns_of_it.items())
    return _table_of_rows(file, [content])


def _table_of_part(file: TextFile, parts: Mapping[str, list[Any]]) -> Table:
    """Reads the chosen list of records, or else the longest."""
    names = sorted(parts, key=lambda key: (key == "schema.fields", -len(parts[key])))
    [index] = locate([file.options.part or names[0]], names)
    if index is None:
        raise InputError(f"{file.name} has no list {quoted(file.options.part)}. It has {listed(names, 20)}.")
    table = _table_of_rows(file, parts[names[index]])
    table.parts, table.part = tuple(names), names[index]
    if file.options.part is None and (rivals := [name for name in names[1:] if name != "schema.fields"]):
        text = f"The records in {quoted(names[0])} are read. There are also some in {listed(rivals)}."
        table.doubt_part(text, rivals[0])
    return table
