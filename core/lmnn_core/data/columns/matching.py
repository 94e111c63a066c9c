"""Finds a training table's columns in another table."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa

from lmnn_core.data.columns.column import Column
from lmnn_core.data.dataset import Role
from lmnn_core.data.table import Table, locate
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import counted, listed, quoted


def match_columns(
    name: str, table: Table, columns: Sequence[Column], wanted: Sequence[str], label_name: str | None = None
) -> list[Column]:
    """By name, in any order; by position only where one of the two tables has no names."""
    places = locate(wanted, table.names)
    numbers = [int(match[1]) for column in wanted if (match := re.fullmatch(r"(?:column |x)(\d+)", column))]
    were_unnamed = len(numbers) == len(wanted)
    if table.is_sparse and were_unnamed:
        zeros = pa.chunked_array([np.zeros(len(table.row_numbers))])
        return [
            Column(new, zeros) if place is None else columns[place]
            for new, place in zip(wanted, places, strict=True)
        ]
    if not table.has_names or (were_unnamed and set(places) == {None}):
        if None in places:
            places = _by_position(columns, len(wanted), numbers if were_unnamed else [], label_name) or places
        text = f"The columns of {name} are matched by position, for want of names."
        if unused := sorted(set(range(len(columns))).difference(places)):
            text += f" Not taken as features: {listed(table.names[place] for place in unused)}."
        table.findings.add("by_position", text)
    if None in places and table.has_names:
        strict, places = places, locate_respelt(wanted, table.names)
        pairs = zip(wanted, strict, places, strict=True)
        respelt = [
            f"{quoted(table.names[now])} as {quoted(column)}"
            for column, was, now in pairs
            if was is None and now is not None
        ]
        if respelt:
            text = f"In {name}, names that differ only in form are matched: {listed(respelt, 3, show=str)}."
            table.findings.add("respelt_columns", text)
    if None not in places:
        return [columns[place] for place in places if place is not None]
    if not table.has_names:
        raise InputError(
            f"{name} has no column names, and {counted(len(columns), 'column')} where "
            f"{len(wanted):,} are needed: {listed(wanted)}."
        )
    absent = [column for column, place in zip(wanted, places, strict=True) if place is None]
    raise InputError(
        f"{name} lacks the {'column' if len(absent) == 1 else 'columns'} {listed(absent, 10)}. "
        f"It has {listed(table.names, 10)}."
    )


def locate_respelt(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """As `locate`, and then as R and databases rewrite a name: 'Mass (g)' as 'Mass..g.' or 'mass_g'."""
    places = locate(wanted, names)
    lacking = [index for index, place in enumerate(places) if place is None]
    free = defaultdict[str, list[int]](list)
    for place in set(range(len(names))).difference(places) if lacking else ():
        free[_bare(names[place])].append(place)
    claims = Counter(_bare(wanted[index]) for index in lacking)
    for index in lacking:
        key = _bare(wanted[index])
        if key and claims[key] == len(free[key]) == 1 and _is_rewriting(wanted[index], names[free[key][0]]):
            places[index] = free[key][0]
    return places


def _bare(name: str) -> str:
    name = re.sub(r"^X(?=\d)", "", unicodedata.normalize("NFKC", name))  # which R puts before a digit
    if re.fullmatch(r"-?\d+([.,]\d+)?", name):  # such as a wavelength, with more zeros or another mark
        return str(Decimal(name.replace(",", ".")).normalize())
    return " ".join(re.findall(r"[^\W_]+", name)).casefold()


def _is_rewriting(first: str, second: str) -> bool:
    """One has lost the other's signs. Where both have some, as CD4+ and CD4- do, they may mean something."""
    first, second = (unicodedata.normalize("NFKC", name) for name in (first, second))
    return first == second or any(re.fullmatch(r"[\w.]+", name) for name in (first, second))


def _by_position(
    columns: Sequence[Column], count: int, numbers: list[int], label_name: str | None
) -> list[int | None]:
    """Either the features alone, or the training table's layout with its class column taken out."""
    unlabelled = [index for index, column in enumerate(columns) if column.declared != Role.CLASS]
    if len(unlabelled) == count:
        return [*unlabelled]
    label = re.fullmatch(r"column (\d+)", label_name or "")
    if label and numbers and int(label[1]) < max(numbers) == len(columns) + 1:
        return [number - 1 - (number > int(label[1])) for number in numbers]
    return []
