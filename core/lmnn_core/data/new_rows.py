"""Reads rows that a fitted metric is applied to, by the rules of the table that it was fitted on."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from lmnn_core.data.dataset import GUESS, Dataset, Feature, Pasted, ReadOptions, Role, source_columns
from lmnn_core.data.encoded_columns import Block, are_readable, encode_new_rows
from lmnn_core.data.inference.missing_codes import empty_unmistakable
from lmnn_core.data.parsing.categories import code_among
from lmnn_core.data.parsing.column import Column, columns_of
from lmnn_core.data.parsing.interpolation import TrainingAxis, axis_in_names, doubt_heights, training_axis
from lmnn_core.data.parsing.matching import find_columns, lacking
from lmnn_core.data.readers.further_rows import (
    names_pictures,
    read_further_spectra,
    read_further_table,
    read_lines,
    read_pictures,
)
from lmnn_core.data.readers.python_rows import table_of_rows
from lmnn_core.data.readers.refusals import WrongEncoding
from lmnn_core.data.schema import parse_rows, with_gaps
from lmnn_core.data.table import Cells, Table, locate, reread
from lmnn_core.encoders.encoding import Encoded
from lmnn_core.settings import WHOLE, PreparationSettings
from lmnn_core.utils.arrays import Bools, Floats, Ints, Texts
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.notices import MendableError, Notice
from lmnn_core.utils.wording import counted, listed, numbered_rows


@dataclass(frozen=True, eq=False)
class NewRows:
    cells: Mapping[str, Cells]  # every column of the file, as text
    values: Floats  # (n, columns), for `Preparation.transform`; an unseen category is -1
    row_numbers: Ints
    notices: tuple[Notice, ...]
    decimal: str  # the mark in `cells`
    thumbnails: Mapping[str, Texts] = field(default_factory=dict)  # as in `Dataset`
    files: tuple[Path, ...] = ()  # as in `Table`


def read_new_rows(
    source: str | os.PathLike[str] | Pasted,
    trained: Dataset,
    options: ReadOptions = GUESS,
    monitor: Monitor = SILENT,
    fitted: PreparationSettings = WHOLE,
) -> NewRows:
    """Reads new rows by the training table's schema. `options` say how the file is laid out.

    They need only the columns, and the part of a spectrum, that `fitted` keeps.
    """
    features = with_gaps(trained.features, options.missing_codes)
    if options.below_limit != GUESS.below_limit:
        features = [replace(feature, limits=options.below_limit) for feature in features]
    source = source if isinstance(source, Pasted) else os.fspath(source)
    axis = training_axis(trained, trained.is_fitted(fitted))
    name, table = _read_decoded(source, trained, axis, options, monitor)
    if table.problem is not None:
        raise InputError(table.problem)
    usual_decimal = "," if any(feature.decimal == "," for feature in features) else "."
    found = columns_of(table, options.decimal, usual_decimal)
    # An instrument's file has no columns of the user's own to give back.
    own = (column for column in found if not (table.is_of_scans and column.declared == Role.NUMERIC))
    cells = {column.name: column.texts for column in own}
    values, encoded = _values(name, table, found, features, trained, fitted, options, monitor)
    kept = are_readable(encoded, len(values))
    if not kept.all():
        cells, values = {title: texts.filter(kept) for title, texts in cells.items()}, values[kept]
    thumbnails = {
        name: each.thumbnails[kept] for name, each in encoded.items() if each.encoder.kind == "image"
    }
    # The schema, and not the reader, has said whether a code or its label counts.
    notices = tuple(each for each in table.findings.notices if each.code != "value_labels")
    return NewRows(cells, values, table.row_numbers[kept], notices, found[0].decimal, thumbnails, table.files)


def _read_decoded(
    source: str | Pasted, trained: Dataset, axis: TrainingAxis | None, options: ReadOptions, monitor: Monitor
) -> tuple[str, Table]:
    """Uses the training file's encoding only for a file that is not Unicode, which shows itself."""
    if options.encoding or not trained.options.encoding:
        return _read(source, trained, axis, options, monitor)
    as_trained = partial(
        _read, source, trained, axis, replace(options, encoding=trained.options.encoding), monitor
    )
    try:
        name, table = _read(source, trained, axis, options, monitor)
    except InputError:
        with suppress(InputError):
            return as_trained()
        raise
    if table.encoding == "cp1252":
        with suppress(WrongEncoding):
            return as_trained()
    return name, table


def _read(
    source: str | Pasted, trained: Dataset, axis: TrainingAxis | None, options: ReadOptions, monitor: Monitor
) -> tuple[str, Table]:
    wanted = source_columns(trained.features)
    axis = axis or (axis_in_names(wanted) if trained.options.no_spectrum else None)
    of_files = replace(options, part=options.part or trained.options.part)
    if axis and (spectra := read_further_spectra(source, axis, trained.label_name, of_files, monitor)):
        _drop_unlikely_answers(spectra[1], trained)
        return spectra
    if names_pictures(source):
        return read_pictures(source, list(trained.thumbnails or ()), trained.label_name, monitor)
    if len(wanted) == 1 and trained.encoders and options.separator is None:
        return read_lines(source, wanted[0], options, monitor)
    options = replace(options, known_columns=tuple(wanted), long=options.long or trained.options.long)
    read = partial(read_further_table, source, wanted, trained.is_transposed, trained.options.part)
    name, table = read(options, monitor)
    categories = {each for feature in trained.features for each in feature.categories or ()}
    is_header_guessed = table.header_row and options.header_row is None and not table.is_transposed
    if is_header_guessed and set(wanted).isdisjoint(table.names) and categories.intersection(table.names):
        return read(replace(options, header_row=0), monitor)  # what passed for a header is a row
    return name, table


def _drop_unlikely_answers(table: Table, trained: Dataset) -> None:
    """Drops the classes that new files' paths gave, where they are only names, as in 'unknown 1'."""
    if table.declared.get(last := len(table.names) - 1) == Role.CLASS:
        given = Column(table.names[last], table.columns[last])
        is_known = code_among(given.texts, trained.class_names)[1] >= 0
        if not (given.is_numeric if trained.is_numeric else is_known.any()):
            del table.names[last], table.columns[last], table.declared[last]


def values_from_rows(
    rows: Any,
    columns: Sequence[Feature],
    trained: Dataset | None = None,
    fitted: PreparationSettings = WHOLE,
) -> tuple[Floats, tuple[Notice, ...]]:
    """Reads a script's rows, matching columns by name where they have names, and else by position.

    With `trained`, the cells are as its file would have them, and not yet in its units.
    """
    table = table_of_rows(rows, columns, is_encoded=bool(trained and trained.encoders))
    if trained is None:
        columns = [
            Feature(each.name, each.categories, part_of=each.part_of, limits="missing") for each in columns
        ]
    values, encoded = _values(
        "The table", table, columns_of(table, None), columns, trained, fitted, GUESS, SILENT
    )
    if not are_readable(encoded, len(values)).all():  # the caller counts on an answer for every row
        fault = next(each.text for each in table.findings.notices if each.code == "unreadable_pictures")
        raise InputError(f"Leave out the pictures that can't be read: {fault.partition(': ')[2]}")
    return values, tuple(table.findings.notices)


def _values(
    name: str,
    table: Table,
    found: Sequence[Column],
    features: Sequence[Feature],
    trained: Dataset | None,
    fitted: PreparationSettings,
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
    is_fitted = trained.is_fitted(fitted) if trained else np.ones(len(features), bool)
    axis = training_axis(trained, is_fitted) if trained else None
    spare = set(source_columns(features)).difference(each.column for each in compress(features, is_fitted))
    matched = _matched(
        name, table, found, features, trained, None if options.absent else axis, spare, options.absent
    )
    encoders = (trained.encoders if trained and not is_spread else None) or {}
    by_name = dict(zip(source_columns(features), matched, strict=True))
    encoded = encode_new_rows(Block(name, table, found), by_name, encoders, options.encoders, monitor)
    values = np.empty((len(table.row_numbers), len(features)), order="F")
    vectors = {column: each.vectors for column, each in encoded.items()}
    parse_rows(name, table, matched, features, vectors, values, monitor=monitor)
    if trained is not None:
        empty_unmistakable(values, trained, (*trained.options.missing_codes, *options.missing_codes))
        doubt_heights(values, trained, table)
    _report_gaps(values, features, encoded, is_fitted, table)
    return values, encoded


def _matched(
    name: str,
    table: Table,
    columns: Sequence[Column],
    features: Sequence[Feature],
    trained: Dataset | None,
    axis: TrainingAxis | None,
    spare: set[str],
    absent: str | None,
) -> list[Column]:
    """Finds each source column. If the user says so, one of gaps or zeros stands in for an absent one.

    The `spare` columns, which are not fitted, may be absent without a word.
    """
    wanted = source_columns(features)
    found = find_columns(name, table, columns, wanted, trained, axis)
    lacked = [title for title, each in zip(wanted, found, strict=True) if not (each or title in spare)]
    if not any(found):
        raise InputError(lacking(name, table, wanted, found))
    if lacked and absent is None:
        raise MendableError(
            f"{lacking(name, table, wanted, found)} To go on, take what is absent as missing "
            "(--absent missing), or as zero if it was never detected (--absent zero).",
            reread("Take as missing", absent="missing"),
            reread("Take as zero", absent="zero"),
        )
    numeric = {each.name for each in features if each.categories is None} if absent == "zero" else set()
    if lacked:
        outcome = "missing" if absent == "missing" else "0, or as missing where they are no numbers"
        text = f"{name} lacks {len(lacked):,} of the {len(wanted):,} columns: {listed(lacked)}."
        table.findings.add("absent_columns", f"{text} They are taken as {outcome}.", doubt=True)
    rows = len(table.row_numbers)
    zeros, gaps = pa.chunked_array([np.zeros(rows)]), pa.chunked_array([pa.repeat("", rows)])
    return [
        column or Column(title, zeros if title in numeric else gaps)
        for title, column in zip(wanted, found, strict=True)
    ]


def _report_gaps(
    values: Floats,
    features: Sequence[Feature],
    encoded: Mapping[str, Encoded],
    is_fitted: Bools,
    table: Table,
) -> None:
    is_missing = np.isnan(values) & is_fitted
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
