"""Finds the column of a table and the column of its labels that hold the same ids."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow.compute as pc

from lmnn_core.data.dataset import Role
from lmnn_core.data.inference import vocabulary as known
from lmnn_core.data.inference.column_types import guess_role
from lmnn_core.data.parsing.categories import tidy
from lmnn_core.data.parsing.column import Column
from lmnn_core.data.parsing.lists import as_texts
from lmnn_core.data.table import Table, locate, numbered

_SEARCHED_COLUMNS = 10  # at each end
_SCREENED_ROWS = 20_000


class Link(NamedTuple):
    share: float  # of the table's rows that are found
    is_counter: bool  # both only count their rows, so a match means little
    own: int
    theirs: int


def id_key(text: str) -> str:
    """One form for an id's spellings: R writes 1-a as X1.a, and a spreadsheet writes 007 as 7."""
    text = re.sub(r"[-_. ]", ".", re.sub(r"^X(?=\d)|(?<=\d)\.0$", "", tidy(text))).casefold()
    return text.lstrip("0") or "0" if text.isdecimal() else text


def id_keys(table: Table, index: int, most: int | None = None) -> list[str]:
    return [id_key(text) for text in as_texts(table.columns[index][:most]).to_pylist()]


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
        keys = id_keys(table, own, _SCREENED_ROWS)
        for index, others in theirs.items():
            found = set(others).intersection(keys) - {""}
            is_counter = _counts_rows(keys) and _counts_rows(others)
            # Numbers meet by chance more easily than names do.
            least = min(len(set(keys)), len(others)) / 2 if all(map(str.isdecimal, found)) else 1
            is_shifted = is_counter and keys[0] != others[0] and len(table.row_numbers) == len(others)
            if len(found) >= least and not (is_shifted and labels.names[index] not in shared):
                links.append(Link(sum(key in found for key in keys) / len(keys), is_counter, own, index))
    return max(links, key=lambda link: link.share / (4 if link.is_counter else 1), default=None)


def _counts_rows(keys: Sequence[str]) -> bool:
    return any(all(key == str(row) for row, key in enumerate(keys, start)) for start in (0, 1))
