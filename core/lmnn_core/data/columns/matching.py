"""Finds a training table's columns in another table."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from lmnn_core.data.columns.column import Column
from lmnn_core.data.dataset import Role
from lmnn_core.data.table import Table, locate
from lmnn_core.errors import InputError
from lmnn_core.wording import counted, listed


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
        table.findings.add(
            "by_position", f"The columns of {name} are matched by position, for want of names."
        )
        if None in places:
            places = _by_position(columns, len(wanted), numbers if were_unnamed else [], label_name) or places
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
