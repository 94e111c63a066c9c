"""Opens test rows or new rows so that they show the training table's columns.

They may be a table on any sheet and in either orientation, pictures, spectra, or a sentence on each line.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeGuard

import pyarrow.compute as pc

from lmnn_core.data.dataset import Pasted, ReadOptions
from lmnn_core.data.inference.long_layout import widened
from lmnn_core.data.inference.orientation import transposed
from lmnn_core.data.inference.spectra import has_spectra_down, with_one_axis
from lmnn_core.data.parsing.axis import axis_of
from lmnn_core.data.parsing.interpolation import TrainingAxis
from lmnn_core.data.parsing.lists import as_texts
from lmnn_core.data.parsing.matching import locate_respelt
from lmnn_core.data.readers.folders import CLASS, files_in
from lmnn_core.data.readers.labels_file import Labels, add_labels
from lmnn_core.data.readers.opening import read_side_table, read_table
from lmnn_core.data.readers.picture_folder import (
    PICTURE,
    is_picture,
    read_picture_folder,
    table_of_pictures,
)
from lmnn_core.data.readers.spectra.files import holds_scans, read_spectra
from lmnn_core.data.table import Table, locate
from lmnn_core.encoders.encoder import PICTURE_SUFFIXES
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import listed

_NO_SEPARATOR = "\x1f"


def names_pictures(source: str | Pasted) -> TypeGuard[str]:
    return isinstance(source, str) and (Path(source).is_dir() or source.lower().endswith(PICTURE_SUFFIXES))


def read_pictures(
    source: str, columns: Sequence[str], label_name: str, monitor: Monitor
) -> tuple[str, Table]:
    """Lists a folder or one picture under the training table's names for its pictures and class."""
    path = Path(source)
    if not columns:
        what = "a folder" if path.is_dir() else "a picture"
        raise InputError(
            f"{source} is {what}, and the training rows had no pictures or spectra. Name a table."
        )
    name = path.absolute().name or source
    table = (
        read_picture_folder(name, path, files_in(name, path, (), monitor))
        if path.is_dir()
        else table_of_pictures(path.parent, [path.name])
    )
    table.names = [{PICTURE: columns[0], CLASS: label_name}[each] for each in table.names]
    return name, table


def read_further_spectra(
    source: str | Pasted, axis: TrainingAxis, label_name: str, options: ReadOptions, monitor: Monitor
) -> tuple[str, Table] | None:
    """Reads a folder or an instrument's file onto the training axis. Gives None for any other source."""
    if isinstance(source, Pasted) or options.transpose is False or options.long:
        return None
    path = Path(source)
    name = path.absolute().name or source
    if path.is_dir():
        files = [file for file in files_in(name, path, options.files, monitor) if not is_picture(file)]
    elif holds_scans(path, options):
        path, files = path.parent, [PurePosixPath(path.name)]
    else:
        return None
    table = read_spectra(
        name, path, files, options, monitor, partial(read_side_table, options, monitor), axis
    )
    table.findings.drop("class_in_names")
    answers = {file: each for file, each in table.label_tables.items() if _has_answers(each, label_name)}
    if len(answers) == 1:
        [(file, labels)] = answers.items()
        add_labels(name, table, Labels(file.name, labels, ()), by_id_only=True)
        return name, table
    if others := [file.name for file in table.label_tables]:
        table.findings.add("labels_in_folder", f"Passed over, as a table of labels: {listed(others)}.")
    table.names = [label_name if each == CLASS else each for each in table.names]
    return name, table


def _has_answers(labels: Table, label_name: str) -> bool:
    return locate([label_name], labels.names) != [None] if labels.has_names else label_name == CLASS


def read_lines(
    source: str | Pasted, column: str, options: ReadOptions, monitor: Monitor
) -> tuple[str, Table]:
    """Reads rows of one encoded column. Commas and spaces separate nothing, unless a header says so."""
    is_list = isinstance(source, Pasted) or source.lower().endswith(".txt")
    try:
        name, table = read_table(source, options, monitor)
    except InputError:  # one line passes for a header without rows
        pass
    else:
        is_found = locate([column], table.names) != [None]
        is_split = len(table.names) > 1 and table.separator != " "
        if table.separator is None or (is_split and (is_found or (table.has_names and not is_list))):
            return name, table
    name, table = read_table(source, replace(options, separator=_NO_SEPARATOR, header_row=0), monitor)
    first = str(table.columns[0][0].as_py())
    if locate([column], [first]) != [None] and len(table.row_numbers) > 1:
        table.columns, table.row_numbers = [cells[1:] for cells in table.columns], table.row_numbers[1:]
    elif (
        not is_list and len(first.split()) == 1 and pc.any(pc.match_substring(table.columns[0], " ")).as_py()
    ):
        table.findings.add(
            "no_header", f"The first line of {name}, '{first}', is taken as a row.", doubt=True
        )
    table.names[0], table.has_names = column, True
    return name, table


def read_further_table(
    source: str | Pasted,
    wanted: Sequence[str],
    was_transposed: bool,
    earlier_part: str | None,
    options: ReadOptions,
    monitor: Monitor,
) -> tuple[str, Table]:
    """Reads more rows, from whichever sheet and orientation shows the columns `wanted`."""

    def count_found(names: Sequence[str]) -> int:
        return sum(place is not None for place in locate_respelt(wanted, names))

    name, table = read_table(source, options, monitor)
    if (
        options.part is None
        and not count_found(table.names)
        and earlier_part in set(table.parts) - {table.part}
    ):
        options = replace(options, part=earlier_part)
        name, table = read_table(source, options, monitor)
    is_long = None not in locate(options.long, table.names) or all(map(str.isdecimal, options.long))
    if options.long and is_long and count_found(table.names) < len(wanted):
        return name, widened(name, table, options)
    table = table if options.transpose is False else with_one_axis(name, table)
    if options.transpose is not None:
        return name, transposed(name, table) if options.transpose and not table.is_transposed else table
    found = count_found(table.names)
    if table.has_joined_names and found < len(wanted):
        single = read_table(source, replace(options, header_row=table.header_row), monitor)[1]
        if count_found(single.names) > found:
            return name, single
    if (table.has_names and 2 * found >= len(wanted)) or table.declares_class:
        return name, table
    first_column = as_texts(table.columns[0][: 2 * len(wanted)]).to_pylist()
    # Spectra on another axis share no names with the training rows, whichever way they lie.
    has_axis = axis_of(wanted) is not None
    has_axis_down = has_axis and has_spectra_down(table)
    if has_axis and not has_axis_down and table.has_names and axis_of(table.names):
        return name, table
    if was_transposed or has_axis_down or 2 * count_found(first_column) > len(wanted):
        turned = transposed(name, table)
        is_as_it_was = was_transposed and not turned.has_names and not (table.has_names and found)
        if count_found(turned.names) > found or is_as_it_was or has_axis_down:
            return name, turned
    return name, table
