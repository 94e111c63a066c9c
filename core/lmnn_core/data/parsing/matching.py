"""Finds a training table's columns in another table, and reads them in its decimal mark and units."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.dataset import Role
from lmnn_core.data.parsing.column import Column
from lmnn_core.data.parsing.numbers import MARK_WORDS, Numbers, decimal_evidence, read_numbers
from lmnn_core.data.table import Table, locate, reread
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import counted, listed, quoted

_SAMPLED_CELLS = 200


def match_columns(
    name: str, table: Table, columns: Sequence[Column], wanted: Sequence[str], label_name: str | None = None
) -> list[Column]:
    """Finds the `wanted` columns by name, or by position where one of the two tables has no names."""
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
        places = _match_respelt(name, table, wanted, places)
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
    return " ".join(re.findall(r"[^\W_]+", name)).casefold()


def _is_rewriting(first: str, second: str) -> bool:
    """Whether one name only lost the other's signs. In CD4+ and CD4-, the signs mean something."""
    first, second = (unicodedata.normalize("NFKC", name) for name in (first, second))
    return first == second or any(re.fullmatch(r"[\w.]+", name) for name in (first, second))


def _by_position(
    columns: Sequence[Column], count: int, numbers: list[int], label_name: str | None
) -> list[int | None]:
    """Places the features in a table that has them alone, or in training's layout without the class."""
    unlabelled = [index for index, column in enumerate(columns) if column.declared != Role.CLASS]
    if len(unlabelled) == count:
        return [*unlabelled]
    label = re.fullmatch(r"column (\d+)", label_name or "")
    if label and numbers and int(label[1]) < max(numbers) == len(columns) + 1:
        return [number - 1 - (number > int(label[1])) for number in numbers]
    return []


def match_number_format(name: str, table: Table, column: Column, unit: str | None, known: Floats) -> None:
    """Puts a column's numbers in training's mark and unit. Its `known` values settle any doubt."""
    if pa.types.is_string(column.cells.type) and not column.is_decimal_certain:
        _settle_decimal(name, table, column, known)
    if unit is not None and len(column.present):
        _settle_unit(name, table, column, unit, known)


def _settle_decimal(name: str, table: Table, column: Column, known: Floats) -> None:
    """Chooses how to read 1,600 or 1.600, where no other number shows the file's decimal mark."""
    if table.shows_decimal:
        return
    marked = pc.match_substring_regex(column.cells, "," if table.separator in (None, ",") else "[.,]")
    if not pc.any(marked).as_py():
        return
    is_telling = pc.match_substring_regex(column.cells, r"[.,]\d{1,2}$|[.,]\d{4}|^-?0[.,]")
    mark, unclear = decimal_evidence(column.cells.filter(marked)[:_SAMPLED_CELLS].to_pylist())
    if mark or not unclear or pc.any(is_telling).as_py():
        return
    readings = {each: read_numbers(column.cells, each, True, column.below_limit) for each in MARK_WORDS}
    rows = np.flatnonzero(marked)
    # On a tie, as with nothing known, the mark of the training file comes first.
    mark, other = sorted(
        readings, key=lambda each: (_distance(readings[each].values[rows], known), each != column.decimal)
    )
    column.numbers = readings[mark]
    value = read_numbers(pa.chunked_array([[unclear]]), mark, True).values[0]
    table.findings.add(
        "decimal_mark",
        f"In {quoted(column.name)} of {name}, {quoted(unclear)} can be read in two ways. "
        f"It is taken as {value:.10g}, which is more like the training rows.",
        reread(f"Use a decimal {MARK_WORDS[other]}", decimal=other),
        doubt=True,
    )


def _settle_unit(name: str, table: Table, column: Column, unit: str, known: Floats) -> None:
    numbers, where = column.numbers, f"{quoted(column.name)} of {name}"
    if numbers.unit.casefold() == unit.casefold() or (not numbers.unit and unit != "%"):
        return
    if unit and numbers.unit:
        raise InputError(
            f"The column {where} is in {quoted(numbers.unit)}, but the training rows were in {quoted(unit)}. "
            "Convert it first."
        )
    if "%" not in (unit, numbers.unit):
        text = f"The column {where} is in {quoted(numbers.unit)}, and the training rows named no unit."
        table.findings.add("unit", f"{text} It is taken to be the same.", doubt=True)
        return
    factor = min((1, 0.01 if unit else 100), key=lambda each: _distance(each * numbers.values, known))
    column.numbers = _scaled(numbers, factor)
    if unit and (factor != 1 or pa.types.is_string(column.cells.type)):
        reading = "fractions: 0.3 is 30%" if factor == 1 else "percentages: 30 is 30%"
        text = f"The training rows had a % sign in {quoted(column.name)}, and {name} has none."
        table.findings.add("unit", f"{text} By their size, the numbers are read as {reading}.", doubt=True)
    elif not unit:
        text = f"The column {where} has a % sign, and the training rows had none."
        table.findings.add("unit", f"{text} By their size, 30% is read as {0.3 * factor:g}.", doubt=True)


def _scaled(numbers: Numbers, factor: float) -> Numbers:
    values = numbers.values / 100 if factor < 1 else numbers.values * factor  # as the training rows were
    return replace(numbers, values=values, unit="")


def _distance(values: Floats, known: Floats) -> float:
    """How far apart two sets of numbers typically are, in orders of magnitude."""
    sizes = [np.log10(np.abs(each[np.abs(each) > 0])) for each in (values, known)]
    return abs(float(np.median(sizes[0]) - np.median(sizes[1]))) if all(map(len, sizes)) else 0
