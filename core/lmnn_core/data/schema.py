"""The schema: a `Feature` for each column, guessed once from the training table.

Training, test and new rows are all parsed by it, so a cell's value follows from the cell and its feature
alone. The rest of its file can only get it refused, by contradicting that reading.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.dataset import NO_CODES, Feature, source_columns
from lmnn_core.data.parsing.categories import code_among
from lmnn_core.data.parsing.column import Column, report_numbers
from lmnn_core.data.parsing.lists import read_vectors
from lmnn_core.data.parsing.numbers import MARK_WORDS, decimal_evidence, unit_key
from lmnn_core.data.table import Table, locate, reread
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.notices import MendableError
from lmnn_core.utils.wording import listed, numbered_rows, quoted

_BOTH_WAYS = r"(^|[^\d.,])[1-9]\d{0,2}[.,]\d{3}($|[^\d.,eE]|[eE][^-+\d])"  # as 1,600 and 1.600 do
_PLAUSIBLE = 0.5  # powers of ten beyond the training values
_SAMPLED_CELLS = 200
_FEW_WORDS = 2  # so many may be slips, as they would be among other rows


def numeric_feature(column: Column) -> Feature:
    """Guesses how a training column writes its numbers."""
    written, numbers = column.written, column.numbers
    is_stray = np.isnan(numbers.values) & ~np.isnan(written.values)
    return Feature(
        column.name,
        decimal=numbers.decimal,
        unit=numbers.unit,
        stray_units=() if written.units is None else tuple(sorted(set(written.units[is_stray]))),
        codes=column.codes,
        limits=column.below_limit,
    ).among(numbers.values)


def completed(features: Sequence[Feature], values: Floats, codes: Sequence[str]) -> tuple[Feature, ...]:
    """Adds the missing codes, each NUMBER or COL=NUMBER, and the sizes of the training rows' `values`."""
    return tuple(
        feature.among(column) if feature.categories is None and not feature.part_of else feature
        for feature, column in zip(with_gaps(features, codes), values.T, strict=True)
    )


def with_gaps(features: Sequence[Feature], codes: Sequence[str]) -> list[Feature]:
    columns, gaps = source_columns(features), dict[str, list[float]]()
    parts = [code.rpartition("=") for code in codes if code != NO_CODES]
    for (column, _, text), place in zip(parts, locate((each[0] for each in parts), columns), strict=True):
        try:
            number = float(text.replace("−", "-").replace(",", "."))
        except ValueError:
            raise InputError(f"The missing code {quoted(text)} is not a number, such as -999.") from None
        gaps.setdefault(column if place is None else columns[place], []).append(number)
    return [
        replace(feature, gaps=tuple(dict.fromkeys([*feature.gaps, *added])))
        if feature.categories is None and (added := gaps.get("", []) + gaps.get(feature.column, []))
        else feature
        for feature in features
    ]


def parse_rows(
    name: str,
    table: Table,
    columns: Sequence[Column],
    features: Sequence[Feature],
    vectors: Mapping[str, Floats],
    values: Floats,
    where: str = "",
    monitor: Monitor = SILENT,
) -> None:
    """Fills `values`, (rows, features), from one column for each source column, or from its `vectors`."""
    place, numeric = 0, []
    for column, (_, group) in zip(columns, groupby(features, lambda each: each.column), strict=True):
        monitor.step("Reading the numbers", place / len(features))
        feature, *more = group
        own = values[:, place : place + 1 + len(more)]
        if feature.part_of and feature.part_of in vectors:
            own[:] = _without_gaps(vectors[feature.part_of], feature)
        elif feature.part_of:
            lists = read_vectors(name, column.name, column.cells, table.row_numbers, 1 + len(more))
            own[:] = _without_gaps(lists, feature)
        elif feature.categories is not None:
            own[:, 0] = _categories(table, column, feature)
        else:
            own[:, 0] = _numbers(name, table, column, feature)
            if column.towards:
                neighbour, share = column.towards
                own[:, 0] += share * (_numbers(name, table, neighbour, feature) - own[:, 0])
            column.keep_in(own[:, 0])
            numeric.append(column)
        place += 1 + len(more)
    report_numbers(numeric, table.row_numbers, table.findings, where)


def _categories(table: Table, column: Column, feature: Feature) -> Floats:
    coded, places = code_among(column.spelt_as(feature), feature.categories or ())
    values: Floats = np.array([*places, np.nan])[coded.codes]
    if unseen := [name for name, place in zip(coded.names, places, strict=True) if place < 0]:
        table.findings.add(
            "unseen_category",
            f"In {quoted(column.name)}, the training data had no {listed(unseen)} "
            f"({numbered_rows(table.row_numbers[values == -1].tolist())}). It counts as no known category.",
        )
    return values


def _numbers(name: str, table: Table, column: Column, feature: Feature) -> Floats:
    """Reads a column's numbers, and leaves in it what the notices need."""
    column.read_as(feature)
    written, where = column.written, f"{quoted(column.name)} of {name}"
    if len(written.strays) > _FEW_WORDS and np.isnan(written.values).all():
        example = quoted(column.texts[written.strays[0]].as_py())
        if column.is_too_large:
            raise InputError(
                f"The column {where} has numbers such as {example}. A fit needs them below 1e100."
            )
        raise InputError(
            f"{name} has no numbers in the column {quoted(column.name)}, but text such as {example}."
        )
    values = _without_gaps(_in_decimal_mark(where, table, column, feature), feature)
    if written.units is not None or feature.unit == "%":
        values = _in_unit(where, table, column, feature, values)
    strays, beyond = written.strays, written.beyond
    if feature.limits == "stated" and len(written.unstated):
        values = values.copy()
        values[written.unstated] = np.nan
        strays, beyond = np.union1d(strays, written.unstated), np.setdiff1d(beyond, written.unstated)
    if feature.stray_units and written.units is not None:
        is_stray = np.isin(written.units, feature.stray_units) & np.isnan(values) & ~np.isnan(written.values)
        strays = np.union1d(strays, np.flatnonzero(is_stray))
    unit = "" if written.units is None else feature.unit
    column.numbers = replace(written, values=values, strays=strays, beyond=beyond, unit=unit, units=None)
    return values


def _without_gaps(values: Floats, feature: Feature) -> Floats:
    return np.where(feature.is_gap(values), np.nan, values) if feature.gaps else values


def _distance(values: Floats, feature: Feature) -> Floats:
    """How many powers of ten each value's size lies outside those of the training rows."""
    low, high = feature.magnitudes or (-np.inf, np.inf)
    sizes = np.log10(np.abs(values).clip(min=1e-300))
    return np.asarray(np.maximum(low - sizes, sizes - high).clip(min=0))


def _in_decimal_mark(where: str, table: Table, column: Column, feature: Feature) -> Floats:
    """Reads 1,600 and 1.600 by the training rows' mark, unless only the other gives a plausible size."""
    values, mark = column.written.values, column.written.decimal
    if column.is_decimal_certain or not pa.types.is_string(column.cells.type):
        return values
    has_points = table.separator in (None, ",")  # there, 1.600 is never thousands
    scale = 100 if feature.unit == "%" else 1
    is_far = (_distance(values[np.abs(values) >= 0.5] / scale, feature) > _PLAUSIBLE).any()
    if mark == feature.decimal and not is_far and not (has_points and mark == ","):
        return values
    rows = np.flatnonzero(np.asarray(pc.match_substring_regex(column.cells, _BOTH_WAYS)) & ~np.isnan(values))
    if not len(rows):
        return values
    cells = column.cells.take(rows)
    is_comma = np.asarray(pc.match_substring(cells, ","))
    is_read_small = is_comma == (mark == ",")
    small = np.where(is_read_small, values[rows], values[rows] / 1000)
    large = np.where(is_read_small, (values[rows] * 1000).round(6), values[rows])
    is_usually_small = is_comma == (feature.decimal == ",")
    usual, rival = np.where(is_usually_small, [small, large], [large, small])
    far, near = _distance(usual / scale, feature), _distance(rival / scale, feature)
    # Decimals are commoner than marked thousands, so it takes less to choose them.
    is_turned = (far > _PLAUSIBLE) & (near <= np.where(is_usually_small, _PLAUSIBLE, far))
    is_turned &= ~np.isin(usual, feature.gaps)
    is_small = (is_usually_small != is_turned) | (has_points & ~is_comma)
    chosen = np.where(is_small, small, large)

    marked = column.cells.filter(pc.match_substring_regex(column.cells, "[.,]"))
    is_shown = table.shows_decimal or decimal_evidence(marked[:_SAMPLED_CELLS].to_pylist())[0] == mark
    if is_shown and len(odd := np.flatnonzero(is_small != is_read_small)):
        raise MendableError(
            f"In {where}, {quoted(cells[odd[0]].as_py())} (row {table.row_numbers[rows[odd[0]]]}) is "
            f"{values[rows[odd[0]]]:.10g} by the file's other numbers, but {chosen[odd[0]]:.10g} by the "
            "training rows. Name the file's decimal mark (--decimal).",
            *(reread(f"Use a decimal {word}", decimal=each) for each, word in MARK_WORDS.items()),
        )
    if not is_shown and len(odd := np.flatnonzero(is_turned & (chosen == rival))):
        table.findings.add(
            "decimal_mark",
            f"In {where}, {quoted(cells[odd[0]].as_py())} can be read in two ways. "
            f"It is taken as {chosen[odd[0]]:.10g}, which is more like the training rows.",
            reread(f"Use a decimal {MARK_WORDS[feature.decimal]}", decimal=feature.decimal),
            doubt=True,
        )
    values = values.copy()
    values[rows] = chosen
    return values


def _in_unit(where: str, table: Table, column: Column, feature: Feature, values: Floats) -> Floats:
    units = np.full(len(values), "", object) if column.written.units is None else column.written.units
    is_sized, result = np.abs(values) > 0, values / (100 if feature.unit == "%" else 1)
    added = []
    for unit in dict.fromkeys(units[is_sized]):
        rows = np.flatnonzero((units == unit) & is_sized)
        if unit in feature.stray_units:
            result[rows] = np.nan
        elif unit_key(unit) == unit_key(feature.unit) or (not unit and feature.unit != "%"):
            continue
        elif {unit, feature.unit} == {"", "%"}:
            result[rows] = values[rows] / _percent_divisor(where, table, column, feature, rows, values[rows])
        elif feature.unit:
            raise InputError(
                f"In {numbered_rows(table.row_numbers[rows].tolist())}, the column {where} is in "
                f"{quoted(unit)}, but the training rows were in {quoted(feature.unit)}. Convert it first."
            )
        else:
            added.append(unit)
    if len(set(map(unit_key, added))) > 1:
        raise InputError(f"The column {where} mixes the units {listed(added)}. Convert it first.")
    if added:
        text = f"The column {where} is in {quoted(added[0])}, and the training rows named no unit."
        table.findings.add("unit", f"{text} It is taken to be the same.", doubt=True)
    return result


def _percent_divisor(
    where: str, table: Table, column: Column, feature: Feature, rows: Ints, values: Floats
) -> int:
    """Where only one of the two tables has a % sign, each cell must show by its size which is meant."""
    whole, divided = _distance(values, feature), _distance(values / 100, feature)
    is_divided = divided < whole
    had = "had a % sign" if feature.unit else "had no % sign"
    if len(odd := np.flatnonzero((whole == divided) | (is_divided != is_divided[0]))):
        value = values[odd[0]]
        readings = f"{value:g}% or {100 * value:g}%" if feature.unit else f"{value:g} or {value / 100:g}"
        cell, row = quoted(column.texts[rows[odd[0]]].as_py()), table.row_numbers[rows[odd[0]]]
        raise InputError(
            f"In {where}, {cell} (row {row}) could be {readings}: the training rows {had}. "
            "Write the column as they did."
        )
    divisor = 100 if is_divided[0] else 1
    reading = f"{100 * values[0] / divisor:g}%" if feature.unit else f"{values[0] / divisor:g}"
    example = quoted(column.texts[rows[0]].as_py())
    text = f"Unlike {where}, the training rows {had}. By its size, {example} is read as {reading}."
    table.findings.add("unit", text, doubt=True)
    return divisor
