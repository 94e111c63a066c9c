"""Reads rows that a fitted metric is applied to, by the rules of the table that it was fitted on."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, groupby, pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from lmnn_core.data.dataset import GUESS, Dataset, Feature, Pasted, ReadOptions, source_columns
from lmnn_core.data.encoded_columns import Block, are_readable, encode_new_rows
from lmnn_core.data.inference.missing_codes import empty_codes
from lmnn_core.data.parsing.categories import code_among
from lmnn_core.data.parsing.column import Column, columns_of, report_numbers, require_numbers
from lmnn_core.data.parsing.lists import read_vectors
from lmnn_core.data.parsing.matching import match_columns, match_number_format
from lmnn_core.data.readers.further_rows import names_pictures, read_further_table, read_lines, read_pictures
from lmnn_core.data.readers.python_rows import table_of_rows
from lmnn_core.data.table import Findings, Table, locate
from lmnn_core.encoders.encoding import Encoded
from lmnn_core.utils.arrays import Bools, Floats, Ints, Texts
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.wording import counted, listed, numbered_rows, quoted


@dataclass(frozen=True, eq=False)
class NewRows:
    cells: Any  # a DataFrame of every column of the file, as text
    values: Floats  # (n, columns), for `Preparation.transform`; an unseen category is -1
    row_numbers: Ints
    notices: tuple[Notice, ...]
    decimal: str  # the mark in `cells`
    thumbnails: Mapping[str, Texts] = field(default_factory=dict)  # as in `Dataset`


def read_new_rows(
    source: str | os.PathLike[str] | Pasted,
    trained: Dataset,
    options: ReadOptions = GUESS,
    monitor: Monitor = SILENT,
) -> NewRows:
    """Reads new rows in the training file's encoding, orientation, units and codes, or by `options`."""
    earlier, features = trained.options, trained.features
    options = replace(
        options,
        encoding=options.encoding or earlier.encoding,
        missing_codes=(*earlier.missing_codes, *options.missing_codes),
        below_limit=_below_limit(trained)
        if options.below_limit == GUESS.below_limit
        else options.below_limit,
    )
    source = source if isinstance(source, Pasted) else os.fspath(source)
    name, table = _read(source, trained, options, monitor)
    if table.problem is not None:
        raise InputError(table.problem)
    usual_decimal = "," if any(feature.decimal == "," for feature in features) else "."
    found = columns_of(table, options.decimal, usual_decimal, options.below_limit)
    values, encoded = _values(name, table, found, features, trained, options, monitor)
    cells = pa.table([column.texts for column in found], names=table.names).to_pandas(
        types_mapper=pd.ArrowDtype
    )
    kept = are_readable(encoded, len(values))
    if not kept.all():
        cells, values = cells[kept].reset_index(drop=True), values[kept]
    thumbnails = {
        name: each.thumbnails[kept] for name, each in encoded.items() if each.encoder.kind == "image"
    }
    return NewRows(
        cells, values, table.row_numbers[kept], tuple(table.findings.notices), found[0].decimal, thumbnails
    )


def _read(
    source: str | Pasted, trained: Dataset, options: ReadOptions, monitor: Monitor
) -> tuple[str, Table]:
    wanted = source_columns(trained.features)
    if names_pictures(source):
        return read_pictures(source, list(trained.thumbnails or ()), trained.label_name, monitor)
    if len(wanted) == 1 and trained.encoders and options.separator is None:
        return read_lines(source, wanted[0], options, monitor)
    options = replace(options, long=options.long or trained.options.long)
    return read_further_table(source, wanted, trained.is_transposed, trained.options.part, options, monitor)


def values_from_rows(
    rows: Any, columns: Sequence[Feature], trained: Dataset | None = None
) -> tuple[Floats, tuple[Notice, ...]]:
    """Reads a script's rows, matching columns by name where they have names, and else by position.

    With `trained`, the cells are as its file would have them, and not yet in its units.
    """
    table = table_of_rows(rows, columns, is_encoded=bool(trained and trained.encoders))
    found = columns_of(table, None, below_limit=_below_limit(trained) if trained else "missing")
    codes = trained.options.missing_codes if trained else ()
    values, encoded = _values(
        "The table", table, found, columns, trained, ReadOptions(missing_codes=codes), SILENT
    )
    if not are_readable(encoded, len(values)).all():  # the caller counts on an answer for every row
        fault = next(each.text for each in table.findings.notices if each.code == "unreadable_pictures")
        raise InputError(f"Leave out the pictures that can't be read: {fault.partition(': ')[2]}")
    return values, tuple(table.findings.notices)


def _below_limit(trained: Dataset) -> str:
    """How training read cells such as <0.5. Runs that recorded no units took them as missing."""
    is_recorded = any(feature.unit is not None for feature in trained.features)
    return trained.options.below_limit if is_recorded else "missing"


def _values(
    name: str,
    table: Table,
    found: Sequence[Column],
    features: Sequence[Feature],
    trained: Dataset | None,
    options: ReadOptions,
    monitor: Monitor,
) -> tuple[Floats, dict[str, Encoded]]:
    wanted = source_columns(features)
    is_spread = None in locate(wanted, table.names) and (
        None not in locate((feature.name for feature in features), table.names)
        or (not table.has_names and len(found) == len(features) > len(wanted))
    )
    if is_spread:  # each number of a list has a column of its own
        features = [replace(feature, part_of=None) if feature.part_of else feature for feature in features]
    label_name = trained.label_name if trained else None
    matched = match_columns(name, table, found, source_columns(features), label_name)
    findings, row_numbers = table.findings, table.row_numbers
    encoders = (trained.encoders if trained and not is_spread else None) or {}
    by_name = dict(zip(source_columns(features), matched, strict=True))
    encoded = encode_new_rows(Block(name, table, found), by_name, encoders, options.encoders, monitor)
    values, place, numeric = np.empty((len(row_numbers), len(features)), order="F"), 0, []
    for column, (_, group) in zip(matched, groupby(features, lambda each: each.column), strict=True):
        monitor.step("Reading the numbers", place / len(features))
        feature, *more = group
        if feature.part_of in encoded:
            values[:, place : place + 1 + len(more)] = encoded[feature.part_of].vectors
        elif feature.part_of:
            values[:, place : place + 1 + len(more)] = read_vectors(
                name, column.name, column.cells, row_numbers, 1 + len(more)
            )
        elif feature.categories is None:
            if trained:
                match_number_format(name, table, column, feature.unit, trained.values[:, place])
            require_numbers(name, column)
            values[:, place] = column.numbers.values
            column.numbers = replace(column.numbers, values=values[:, place])  # so as not to be held twice
            numeric.append(column)
        else:
            values[:, place] = _categories(column, feature.categories, row_numbers, findings)
        place += 1 + len(more)
    report_numbers(numeric, row_numbers, findings)
    empty_codes(values, features, options.missing_codes)
    _report_gaps(values, features, encoded, table)
    return values, encoded


def _report_gaps(
    values: Floats, features: Sequence[Feature], encoded: Mapping[str, Encoded], table: Table
) -> None:
    is_missing = np.isnan(values)
    is_missing[~are_readable(encoded, len(values))] = False  # such a picture has its own notice
    if not is_missing.any():
        return
    is_blank, is_empty = is_missing.all(axis=1), is_missing.all(axis=0)
    # An empty sentence is one cell.
    is_missing[:, 1:] &= np.array(
        [not (b.part_of in encoded and a.part_of == b.part_of) for a, b in pairwise(features)], bool
    )

    def names(chosen: Bools) -> str:
        found = (each.column if each.part_of in encoded else each.name for each in compress(features, chosen))
        return listed(dict.fromkeys(found))

    cells = counted(int(is_missing.sum()), "cell is", "cells are")
    rows = numbered_rows(table.row_numbers[is_missing.any(axis=1)].tolist())
    text = f"{cells} missing, in {names(np.ravel(is_missing.any(axis=0)))} ({rows})."
    text += " The training rows' median, or their commonest category, stands in."
    if len(values) > 1 and is_empty.any():
        text += f" No row has a value in {names(np.ravel(is_empty))}."
    if is_blank.any():
        rows = numbered_rows(table.row_numbers[is_blank].tolist())
        text += f" There is no value at all in {rows}, so the class given there means nothing."
    table.findings.add("missing_cells", text)


def _categories(column: Column, categories: Sequence[str], row_numbers: Ints, findings: Findings) -> Floats:
    coded, places = code_among(column.texts, categories)
    values: Floats = np.array([*places, np.nan])[coded.codes]
    if unseen := [name for name, place in zip(coded.names, places, strict=True) if place < 0]:
        findings.add(
            "unseen_category",
            f"In {quoted(column.name)}, the training data had no {listed(unseen)} "
            f"({numbered_rows(row_numbers[values == -1].tolist())}). It counts as no known category.",
        )
    return values
