"""Cells that each hold a list of numbers, such as an embedding or a spectrum."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.dataset import Feature
from lmnn_core.data.limits import check_size
from lmnn_core.data.parsing.numbers import NO_NUMBER, read_numbers
from lmnn_core.data.table import Cells
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import counted, quoted

_SAMPLED_ROWS, _ROWS_AT_A_TIME = 20, 2000
_FEWEST_UNBRACKETED = 8  # fewer could be a date or a telephone number
_WRAPPING = r"(?:np\.)?(?:float\d*|int\d*|array|tensor|list|c)\(|,? *dtype=[\w.]+|[\[\](){}'\"]"
_IS_BRACKETED = re.compile(r"\w*(\[.*\]|\(.*\)|\{.*\})", re.DOTALL).fullmatch
_IS_ENTRY = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan?|null|none|-?inf|\.\.\.", re.I).fullmatch


def as_texts(cells: Cells) -> Cells:
    if pa.types.is_string(cells.type) and not cells.null_count:
        return cells
    if pa.types.is_list(cells.type):
        entries = pc.binary_join(_with_gaps_spelt(cells), ", ")
        cells = pc.binary_join_element_wise("[", entries, "]", "")
    return cells.cast(pa.string()).fill_null("")


def _with_gaps_spelt(lists: Cells) -> Cells:
    chunks = [
        pa.ListArray.from_arrays(
            np.append(0, np.cumsum(pc.list_value_length(chunk).fill_null(0))).astype(np.int32),
            chunk.flatten().cast(pa.string()).fill_null("nan"),
            mask=chunk.is_null(),
        )
        for chunk in lists.chunks
    ]
    return pa.chunked_array(chunks, pa.list_(pa.string()))


def list_lengths(cells: Cells) -> Counter[int]:
    """Counts the lengths of the first filled cells, if those are all lists of numbers."""
    if pa.types.is_list(cells.type):
        return Counter(filter(None, pc.list_value_length(cells[: 50 * _SAMPLED_ROWS]).to_pylist()))
    if not pa.types.is_string(cells.type):
        return Counter()
    texts = []
    for cell in cells[: 50 * _SAMPLED_ROWS]:
        if (text := cell.as_py() or "").lower() not in NO_NUMBER and text != "[]":
            if not (_IS_BRACKETED(text) or len(text) >= 2 * _FEWEST_UNBRACKETED - 1 <= 1 + 2 * _gaps(text)):
                return Counter()
            texts.append(text)
        if len(texts) == _SAMPLED_ROWS:
            break
    lists = _split(pa.array(texts, pa.string())).to_pylist()
    if not all(_IS_ENTRY(entry) for entries in lists for entry in entries[:50]):
        return Counter()
    return Counter(map(len, lists))


def _gaps(text: str) -> int:
    return sum(map(text.count, ",; |"))


def _split(texts: Cells) -> Cells:
    plain = pc.utf8_trim(pc.replace_substring_regex(texts, _WRAPPING, " "), " \t\r\n,;")
    if pc.any(pc.match_substring(plain, ";")).as_py():  # then a comma is the decimal mark
        plain = pc.replace_substring(plain, ",", ".")
    is_gap = pc.is_in(pc.ascii_lower(plain), pa.array(NO_NUMBER))
    return pc.split_pattern_regex(pc.if_else(is_gap, None, plain), r"\s*[,;|]\s*|\s+")


def read_vectors(file: str, column: str, cells: Cells, row_numbers: Ints, length: int | None) -> Floats:
    """Reads lists as (rows, length), with NaN for an empty cell. The commonest length is the default."""
    where, values = f"the column {quoted(column)} of {file}", None
    for start in range(0, len(cells), _ROWS_AT_A_TIME):
        part, rows = cells[start : start + _ROWS_AT_A_TIME], row_numbers[start:]
        lists = part if pa.types.is_list(part.type) else _split(as_texts(part))
        lengths = np.asarray(pc.list_value_length(lists).fill_null(0))
        if not lengths.any():
            continue
        entries = pc.list_flatten(lists)
        numbers = read_numbers(entries, ".", is_certain=True)
        if len(numbers.strays):
            entry, row = entries[numbers.strays[0]].as_py(), np.repeat(rows[: len(part)], lengths)
            cause = "The list was shortened when it was saved." if entry == "..." else "It is not a number."
            raise InputError(f"In {where}, row {row[numbers.strays[0]]} has {quoted(entry)}. {cause}")
        length = length or int(np.bincount(lengths[lengths > 0]).argmax())
        if len(odd := np.flatnonzero((lengths > 0) & (lengths != length))):
            raise InputError(
                f"In {where}, row {rows[odd[0]]} has a list of {counted(int(lengths[odd[0]]), 'number')} "
                f"instead of {length:,}. Lists can be fitted only if they are equally long."
            )
        if values is None:
            check_size(where, len(cells), length, "numbers in a list")
            values = np.full((len(cells), length), np.nan)
        values[start + np.flatnonzero(lengths)] = numbers.values.reshape(-1, length)
    if values is None and length is None:
        raise InputError(f"There are no lists of numbers in {where}.")
    return np.full((len(cells), length or 0), np.nan) if values is None else values


def vector_features(name: str, length: int) -> list[Feature]:
    return [Feature(f"{name}[{place + 1}]", part_of=name) for place in range(length)]
