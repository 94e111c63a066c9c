"""Writes a sheet as CSV, with the shortest digits that read back as the same number.

Arrow's own writer quotes every text, after which MATLAB and R no longer take Apply's input for numbers.
"""

import codecs
from collections.abc import Sequence
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.export.tables.sheet import Sheet
from lmnn_core.export.tables.spreadsheet_text import FORMULA, HARMLESS
from lmnn_core.utils.monitor import Monitor

_BLOCK_CELLS = 2**18
# By decimal mark. With ; and tab, at which a spreadsheet in another locale would start a new cell.
_NEEDS_QUOTES = {".": r'[",;\t\r\n]', ",": r'[";\t\r\n]|,[^0-9]|[^0-9],'}
_SEPARATORS = {".": ",", ",": ";"}
# Most columns hold nothing else, and take one search in place of three.
_ORDINARY = r"^(-[0-9.]+(e[+\-]?[0-9]+)?|\w[\w .+\-]*)?$"


def write_csv(stream: IO[bytes], sheet: Sheet, monitor: Monitor, decimal: str = ".") -> None:
    header = pa.array(sheet.names)
    if not all(_is_ascii(column) for column in (header, *sheet.table.columns) if _is_text(column)):
        stream.write(codecs.BOM_UTF8)  # without which Excel garbles accents
    stream.write(_SEPARATORS[decimal].join(_cells(header, decimal).to_pylist()).encode() + b"\n")
    for columns in sheet.blocks(_BLOCK_CELLS, monitor):
        stream.write(_lines(columns, decimal))


def _lines(columns: Sequence[Any], decimal: str) -> bytes:
    lines = pc.binary_join_element_wise(
        *(_cells(column, decimal) for column in columns), _SEPARATORS[decimal]
    )
    return "\n".join([*lines.to_pylist(), ""]).encode()


def _cells(column: Any, decimal: str) -> Any:
    texts = column.cast(pa.string()).fill_null("")
    if not _is_text(column):
        return texts if decimal == "." else pc.replace_substring(texts, ".", decimal)
    if pc.all(pc.match_substring_regex(texts, _ORDINARY)).as_py():
        return texts
    is_formula = pc.and_not(
        pc.match_substring_regex(texts, FORMULA), pc.match_substring_regex(texts, HARMLESS)
    )
    texts = pc.if_else(is_formula, pc.binary_join_element_wise("'", texts, ""), texts)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, _NEEDS_QUOTES[decimal]), quoted, texts)


def _is_text(column: Any) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def _is_ascii(column: Any) -> bool:
    return bool(pc.all(pc.string_is_ascii(column), min_count=0).as_py())
