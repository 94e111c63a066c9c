"""Finds the column of a table and the column of its labels that hold the same ids."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import product
from statistics import median
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.dataset import Role
from lmnn_core.data.inference import vocabulary as known
from lmnn_core.data.inference.column_types import guess_role, holds_dates
from lmnn_core.data.parsing.categories import tidy
from lmnn_core.data.parsing.column import Column
from lmnn_core.data.parsing.lists import as_texts
from lmnn_core.data.table import Table, locate, numbered
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import listed

_SEARCHED_COLUMNS = 10  # at each end
_SCREENED_ROWS = 20_000
_REMARK_WORDS = known.NOTE_WORDS - {"name", "names", "file", "filename", "path", "url"}
_LONGEST_NAME = 30  # in parts between separators


class Link(NamedTuple):
    share: float  # of the table's rows that are found
    is_counter: bool  # both only count their rows, so a match means little
    own: int
    theirs: int


def id_key(text: str) -> str:
    """One form for an id's spellings: R writes 1-a as X1.a, and a spreadsheet writes 007 as 7."""
    text = re.sub(r"[-_. ]", ".", re.sub(r"^X(?=\d)|(?<=\d)\.0$", "", tidy(text))).casefold()
    return text.lstrip("0") or "0" if text.isdecimal() else text


def id_keys(table: Table, index: int) -> list[str]:
    return [id_key(text) for text in as_texts(table.columns[index]).to_pylist()]


def keys_among(texts: Sequence[str], ids: Collection[str]) -> list[str]:
    """The texts' keys. If none is among `ids`, each gives the id that it holds, as 'S1.raw Area' holds S1."""
    keys = list(map(id_key, texts))
    if any(key in ids for key in keys if key):
        return keys
    by_parts = {
        _parts(each): each for each in ids if re.search(r"[^\W\d]", each)
    }  # a number is held by chance
    sizes = sorted({len(parts) for parts in by_parts}, reverse=True)

    def held(key: str) -> str:
        parts = _parts(key)[:_LONGEST_NAME]
        runs = (parts[start : start + size] for size in sizes for start in range(len(parts) - size + 1))
        return next((by_parts[run] for run in runs if run in by_parts), key)

    return list(map(held, keys)) if by_parts else keys


def _parts(key: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", key))


def check_one_quantity(name: str, titles: Sequence[str], keys: Sequence[str]) -> None:
    """Refuses columns that give each sample several times, as its 'Area' and its 'Height'."""
    kinds = defaultdict[frozenset[str], dict[str, str]](dict)
    for title, key in zip(titles, keys, strict=True):
        words = {part for part in _parts(id_key(title)) if part.isalpha() and len(part) > 1}  # not rep2, or b
        kinds[frozenset(words.difference(_parts(key)))].setdefault(key, title)
    if len(kinds) > 1 and len(alike := [each[keys[0]] for each in kinds.values() if keys[0] in each]) > 1:
        raise InputError(
            f"In {name}, several columns hold one sample's id: {listed(alike, 4)}. "
            "In the labels, write the whole names of the columns that are meant."
        )


def _ends(table: Table) -> list[int]:
    count = len(table.columns)
    return [index for index in range(count) if min(index, count - 1 - index) < _SEARCHED_COLUMNS]


def key_columns(labels: Table) -> list[int]:
    """The columns of a labels file that could name a sample. A single column can only be the class."""
    columns = [Column(title, cells) for title, cells in zip(labels.names, labels.columns, strict=True)]

    def is_key(index: int) -> bool:
        column = columns[index]
        if column.list_lengths or len(pc.unique(column.texts)) <= 0.6 * len(column.cells):
            return False
        if not column.is_numeric:
            return True
        is_id = guess_role(index, columns).role in (Role.NOTE, Role.GROUP) or (column.is_whole and not index)
        return is_id and known.TRAIT_WORDS.isdisjoint(known.words_of(column.name))  # ages meet ids by chance

    return list(filter(is_key, _ends(labels))) if columns[1:] else []


def id_columns(table: Table, shared_names: Sequence[str]) -> list[int]:
    """The columns that could hold ids. Measurements never do, since they could match by chance."""
    columns = [
        Column(title, cells, declared=table.declared.get(index))
        for index, (title, cells) in enumerate(zip(table.names, table.columns, strict=True))
    ]
    shared = [place for place in locate(shared_names, table.names) if place is not None]
    return shared + [
        index
        for index in _ends(table)
        if (role := guess_role(index, columns).role) in (Role.NOTE, Role.GROUP, Role.IMAGE)
        or (role == Role.CATEGORY and not index)
    ]


def best_link(table: Table, labels: Table) -> Link | None:
    theirs = {index: id_keys(labels, index) for index in key_columns(labels)}
    shared = [labels.names[index] for index in theirs if labels.names[index] != numbered(index)]
    links = []
    for own in id_columns(table, shared) if theirs else ():
        texts = as_texts(table.columns[own][:_SCREENED_ROWS]).to_pylist()
        for index, others in theirs.items():
            keys = keys_among(texts, set(others))
            found = set(others).intersection(keys) - {""}
            is_counter = _counts_rows(keys) and _counts_rows(others)
            # Numbers meet by chance more easily than names do.
            least = min(len(set(keys)), len(others)) / 2 if all(map(str.isdecimal, found)) else 1
            if found.isdisjoint(map(id_key, texts)):  # and so do the parts of names
                least = max(2, min(len(keys), len(others)) / 2)
            is_shifted = is_counter and keys[0] != others[0] and len(table.row_numbers) == len(others)
            if len(found) >= least and not (is_shifted and labels.names[index] not in shared):
                links.append(Link(sum(key in found for key in keys) / len(keys), is_counter, own, index))
    return max(links, key=lambda link: link.share / (4 if link.is_counter else 1), default=None)


def unmatched_ids(table: Table, labels: Table, counters: Link | None) -> tuple[int, int] | None:
    """A column of ids from each side, where both have one that says more than the order of the rows."""
    keys = key_columns(labels)
    shared = [labels.names[index] for index in keys if labels.names[index] != numbered(index)]
    pairs = product(_identifying(table, id_columns(table, shared)), _identifying(labels, keys))
    for own, theirs in pairs:
        is_linked = counters is not None and (own == counters.own or theirs == counters.theirs)
        if not is_linked and not (
            _counts_rows(id_keys(table, own)) and _counts_rows(id_keys(labels, theirs))
        ):
            return own, theirs
    return None


def _identifying(table: Table, places: Sequence[int]) -> list[int]:
    return [i for i in places if holds_ids(table.names[i], as_texts(table.columns[i]).to_pylist())]


def holds_ids(title: str, texts: Sequence[str]) -> bool:
    """Whether a column names its rows, which dates, remarks and mere row numbers don't."""
    words, head = set(known.words_of(title)), Column(title, pa.chunked_array([texts[:50]], pa.string()))
    if only_counts_rows(title, texts) or not any(texts):
        return False
    if words & known.SAMPLE_WORDS:
        return True
    is_remark = words & _REMARK_WORDS or median(text.count(" ") for text in texts[:50]) > 2
    return len(set(texts)) > 0.6 * len(texts) and not (is_remark or holds_dates(head))


def only_counts_rows(title: str, texts: Sequence[str]) -> bool:
    """Whether a column holds the row numbers that R and pandas write unasked."""
    is_unasked = set(known.words_of(title)) <= {"column", "row", "name", "rownames", "unnamed", "x", "index"}
    return is_unasked and _counts_rows(texts)


def _counts_rows(keys: Sequence[str]) -> bool:
    return any(all(key == str(row) for row, key in enumerate(keys, start)) for start in (0, 1))
