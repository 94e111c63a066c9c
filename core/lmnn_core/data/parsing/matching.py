"""Finds a training table's columns in another table."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pyarrow as pa

from lmnn_core.data.dataset import Dataset, Role
from lmnn_core.data.parsing.axis import axis_of, intensity_in, unit_in
from lmnn_core.data.parsing.categories import code_among
from lmnn_core.data.parsing.column import Column
from lmnn_core.data.parsing.interpolation import TrainingAxis, is_continuous, same_points
from lmnn_core.data.parsing.numbers import is_number
from lmnn_core.data.spectrum import Spectrum
from lmnn_core.data.table import Table, locate
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import counted, listed, quoted


def match_columns(
    name: str,
    table: Table,
    columns: Sequence[Column],
    wanted: Sequence[str],
    axis: TrainingAxis | None = None,
) -> list[Column]:
    """Finds all the `wanted` columns, or refuses the table."""
    found = find_columns(name, table, columns, wanted, axis=axis)
    if None in found:
        raise InputError(lacking(name, table, wanted, found))
    return [column for column in found if column]


def lacking(name: str, table: Table, wanted: Sequence[str], found: Sequence[Column | None]) -> str:
    absent = [title for title, column in zip(wanted, found, strict=True) if column is None]
    return (
        f"{name} lacks the {'column' if len(absent) == 1 else 'columns'} {listed(absent, 10)}. "
        f"It has {listed(table.names, 10)}."
    )


def find_columns(
    name: str,
    table: Table,
    columns: Sequence[Column],
    wanted: Sequence[str],
    trained: Dataset | None = None,
    axis: TrainingAxis | None = None,
) -> list[Column | None]:
    """Finds the `wanted` columns by name, or by position where one of the two tables has no names."""
    places = locate(wanted, table.names)
    numbers = [int(match[1]) for column in wanted if (match := re.fullmatch(r"(?:column |x)(\d+)", column))]
    were_unnamed = len(numbers) == len(wanted) and not (trained and trained.has_header)
    if table.is_sparse and len(numbers) == len(wanted):
        zeros = pa.chunked_array([np.zeros(len(table.row_numbers))])
        return [
            Column(new, zeros) if place is None else columns[place]
            for new, place in zip(wanted, places, strict=True)
        ]
    if None in places and table.has_names:
        places = _match_respelt(name, table, wanted, places)
    if not table.has_names or (were_unnamed and set(places) == {None}):
        places = _by_position(columns, places, numbers if were_unnamed else [], trained)
        if not places:
            cause = (
                "other names than the training rows, which had none" if table.has_names else "no column names"
            )
            raise InputError(
                f"{name} has {cause}, and {counted(len(columns), 'column')} where "
                f"{len(wanted):,} are needed: {listed(wanted)}."
            )
        text = f"The columns of {name} are matched by position, for want of names."
        if unused := sorted(set(range(len(columns))).difference(places)):
            text += f" Not taken as features: {listed(table.names[place] for place in unused)}."
        table.findings.add("by_position", text)
    found = [None if place is None else columns[place] for place in places]
    return _along_axis(name, table, columns, wanted, found, axis) if None in places else found


def _along_axis(
    name: str,
    table: Table,
    columns: Sequence[Column],
    wanted: Sequence[str],
    found: list[Column | None],
    axis: TrainingAxis | None,
) -> list[Column | None]:
    """Finds a spectrum's points under rounded names, or between the points of another axis."""
    old, new = axis_of(wanted), axis_of(table.names)
    if not old or not new or all(found[place] for place in old.places):
        return found
    names, ordered = [wanted[place] for place in old.places], [columns[place] for place in new.places]
    if axis and set(axis.names) == set(names):
        axis.check_units(name, unit_in(" ".join(new.words)), "")
        if intensity_in(" ".join(new.words)) not in ("", axis.spectrum.intensity):
            axis.check_units(name, "", intensity_in(" ".join(new.words)))
    elif any(ours and theirs and ours != theirs for ours, theirs in zip(old.words, new.words, strict=True)):
        return found
    else:
        axis = TrainingAxis(names, Spectrum(old.places, old.points), "", is_smooth=False)
    if (nearest := same_points(old, new)) is not None:
        for place, index in zip(old.places, nearest, strict=True):
            found[place] = replace(ordered[index])
        example = f"{quoted(ordered[nearest[0]].name)} as {quoted(names[0])}"
        table.findings.add("respelt_columns", f"In {name}, columns are matched by their numbers: {example}.")
    elif axis.is_smooth or (is_continuous(old) and not np.isin(new.points, old.points).all()):
        places = dict(zip(names, old.places, strict=True))
        for title, index, share in zip(axis.names, *axis.interpolation_from(name, new.points), strict=True):
            if not np.isnan(share):
                towards = (replace(ordered[index + 1]), share) if share else None
                found[places[title]] = replace(ordered[index], towards=towards)
        if not axis.is_among(new.points):
            axis.report(table.findings, name, new.points)
    return found


def _match_respelt(
    name: str, table: Table, wanted: Sequence[str], exact: Sequence[int | None]
) -> list[int | None]:
    places = locate_respelt(wanted, table.names)
    respelt = [
        f"{quoted(table.names[place])} as {quoted(column)}"
        for column, before, place in zip(wanted, exact, places, strict=True)
        if before is None and place is not None
    ]
    if respelt:
        text = f"In {name}, names that differ only in form are matched: {listed(respelt, 3, show=str)}."
        table.findings.add("respelt_columns", text)
    return places


def locate_respelt(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Locates names also as R and databases rewrite them: 'Mass (g)' as 'Mass..g.' or 'mass_g'."""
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
    return " ".join(re.findall(r"[^\W\d_]+|\d+", name)).casefold()


def _is_rewriting(first: str, second: str) -> bool:
    """Whether one name only lost the other's signs. In CD4+ and CD4-, the signs mean something."""
    first, second = (unicodedata.normalize("NFKC", name) for name in (first, second))
    return first == second or any(re.fullmatch(r"[\w.]+", name) for name in (first, second))


def _by_position(
    columns: Sequence[Column], places: list[int | None], numbers: list[int], trained: Dataset | None
) -> list[int | None]:
    """Places the features in a table that has them alone, after an id, or in training's layout."""
    unlabelled = [index for index, column in enumerate(columns) if column.declared != Role.CLASS]
    label = re.fullmatch(r"column (\d+)", trained.label_name) if trained else None
    if None not in places:
        there = columns[int(label[1]) - 1] if label and int(label[1]) <= len(columns) else None
        if not (there and trained) or _may_be_classes(there, trained.class_names):
            return places
    elif len(unlabelled) == len(places):
        return [*unlabelled]
    elif label and numbers and int(label[1]) < max(numbers) == len(columns) + 1:
        return [number - 1 - (number > int(label[1])) for number in numbers]
    elif (
        trained
        and numbers
        and not label
        and len(unlabelled) == len(places) + len(trained.leaks) >= max(numbers)
    ):
        return [unlabelled[number - 1] for number in numbers]  # a matrix that still has its leaks
    first, last = columns[0], columns[-1]
    has_id = not first.is_numeric or (first.is_whole and len(first.counts) == len(first.cells))
    is_sure = numbers[:1] == [2] or (last.is_numeric and not last.is_whole)  # else the last may be the id
    return [*range(1, len(columns))] if len(columns) == len(places) + 1 and has_id and is_sure else []


def _may_be_classes(column: Column, classes: Sequence[str]) -> bool:
    if not len(column.present) or (code_among(column.texts, classes)[1] >= 0).any():
        return True
    return column.is_whole and all(map(is_number, classes))
