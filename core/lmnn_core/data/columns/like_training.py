"""Reads a column of new or test rows in the decimal mark and the unit that it had in training."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.columns.column import Column
from lmnn_core.data.columns.numbers import MARK_WORDS, Numbers, decimal_evidence, read_numbers
from lmnn_core.data.table import Table, reread
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import quoted

_SAMPLED_CELLS = 200


def read_like(name: str, table: Table, column: Column, unit: str | None, known: Floats) -> None:
    """Corrects `column.numbers`. The `known` values of the training rows settle what reads in two ways."""
    if pa.types.is_string(column.cells.type) and not column.is_decimal_certain:
        _settle_decimal(name, table, column, known)
    if unit is not None and len(column.present):
        _settle_unit(name, table, column, unit, known)


def _settle_decimal(name: str, table: Table, column: Column, known: Floats) -> None:
    """For 1,600 or 1.600, where no other number shows which mark the file uses."""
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
    """In orders of magnitude."""
    sizes = [np.log10(np.abs(each[np.abs(each) > 0])) for each in (values, known)]
    return abs(float(np.median(sizes[0]) - np.median(sizes[1]))) if all(map(len, sizes)) else 0
