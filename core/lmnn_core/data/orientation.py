"""Decides whether a table's samples are its rows or its columns. Its shape alone never decides."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from lmnn_core.data.columns import vocabulary as known
from lmnn_core.data.columns.lists import as_texts
from lmnn_core.data.columns.matching import locate_respelt
from lmnn_core.data.columns.numbers import NO_NUMBER, is_limit, is_number
from lmnn_core.data.dataset import Pasted, ReadOptions, Role
from lmnn_core.data.labels import Labels, are_of_columns
from lmnn_core.data.readers.opening import read_table
from lmnn_core.data.table import OTHER_COLUMNS, Table, locate, reread
from lmnn_core.data.transposing import add_classes_from_names, classes_in_names, transposed
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import quoted

Row = Sequence[str]
_SAMPLED_COLUMNS, _SAMPLED_ROWS, _EDGE = 200, 120, 8
_FEWEST_SAMPLES, _MOST_NUMBERED_CLASSES = 4, 20


def oriented(name: str, table: Table, options: ReadOptions, labels: Labels | None) -> Table:
    """With a row for each sample."""
    if options.transpose is False or table.is_transposed:
        return table
    if not options.transpose:
        is_settled = table.is_sparse or table.extras or Role.CLASS in table.declared.values()
        if is_settled or (options.label and locate([options.label], table.names)[0]):
            return table
        if not (are_of_columns(labels, table) if labels else _has_samples_in_columns(name, table, options)):
            return table
    turned = transposed(name, table)
    if labels is None:
        add_classes_from_names(turned)
    return turned


def read_table_like(
    source: str | Pasted,
    wanted: Sequence[str],
    was_transposed: bool,
    earlier_part: str | None,
    options: ReadOptions,
    monitor: Monitor,
) -> tuple[str, Table]:
    """More rows for a table that has the columns `wanted`, on whichever sheet and side shows those."""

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
    if options.transpose is not None:
        return name, transposed(name, table) if options.transpose and not table.is_transposed else table
    found = count_found(table.names)
    if table.has_joined_names and found < len(wanted):
        single = read_table(source, replace(options, header_row=table.header_row), monitor)[1]
        if count_found(single.names) > found:
            return name, single
    if (
        (table.has_names and 2 * found >= len(wanted))
        or table.extras
        or Role.CLASS in table.declared.values()
    ):
        return name, table
    if was_transposed or 2 * count_found(as_texts(table.columns[0][: 2 * len(wanted)]).to_pylist()) > len(
        wanted
    ):
        turned = transposed(name, table)
        is_as_it_was = was_transposed and not turned.has_names and not (table.has_names and found)
        if count_found(turned.names) > found or is_as_it_was:
            return name, turned
    return name, table


def _has_samples_in_columns(name: str, table: Table, options: ReadOptions) -> bool:
    """True where the evidence is plain. Where it is not, the table gets a doubt."""
    if len(table.columns) <= _FEWEST_SAMPLES:
        return False
    places = _spread(len(table.columns), _SAMPLED_COLUMNS)
    above = [[row[place] for place in places] for row in table.rows_above]
    edges = _rows(table, places, 2 * _EDGE + 4)
    numeric = [i for i, cells in enumerate(zip(*edges, strict=True)) if i and _is_numeric(cells)]
    if len(numeric) < _FEWEST_SAMPLES:
        return False
    of_classes = [row for row in (*above, *edges) if _holds_classes(row, numeric, edges)]
    named = next((row for row in of_classes if known.names_class(row[0])), None)
    top = (above or edges)[0]
    corner = next((row[0] for row in (top, *above) if known.names_features(row[0])), None)
    if not of_classes and corner is None:
        return False

    start = int(bool(named and corner))  # then repeats in the first column are those of genes
    has_class, is_class_named = _has_class_column(_rows(table, places[start:], _SAMPLED_ROWS), top[start:])
    if not has_class:
        is_header = len(above) == 1 and above[0] in of_classes
        is_titled = any(row[0] and row is not top for row in of_classes)
        has_named_samples = bool(above and classes_in_names([top[index] for index in numeric]))
        if named or is_header or is_titled or (corner and (of_classes or has_named_samples)):
            return True
    elif named is None:
        return False
    if named or of_classes:
        sign = f"{quoted(named[0]) if named else 'a row above the numbers'} looks like a row of classes"
    else:
        sign = f"its first column is called {quoted(corner)}, and no column looks like a class"
    text = f"The rows of {name} are taken as the samples, but they may be its columns: {sign}."
    remedy = reread("Take columns as samples", transpose=True, **OTHER_COLUMNS)
    table.findings.add("maybe_transposed", text, remedy, doubt=True)
    if not is_class_named and not options.names_class:
        labels = "" if of_classes else ", and --labels FILE if the classes are in another file"
        table.findings.objection = f"{text} If they are, add --transpose{labels}. If not, add --no-transpose."
    return False


def _spread(count: int, most: int) -> list[int]:
    """Both ends whole, and the rest evenly."""
    if count <= most:
        return list(range(count))
    middle = np.linspace(_EDGE, count - _EDGE - 1, most - 2 * _EDGE).astype(int).tolist()
    return [*range(_EDGE), *middle, *range(count - _EDGE, count)]


def _rows(table: Table, places: Sequence[int], most: int) -> list[Row]:
    rows = _spread(len(table.row_numbers), most)
    # Cell by cell, since taking rows would first join a column's chunks.
    cells = ([table.columns[place][row].as_py() for place in places] for row in rows)
    return [["" if cell is None else str(cell)[:100] for cell in row] for row in cells]


def _is_numeric(cells: Row) -> bool:
    present = [cell for cell in cells if cell.lower() not in NO_NUMBER]
    return 2 * sum(is_number(cell) or is_limit(cell) for cell in present) >= max(len(present), 1)


def _holds_classes(row: Row, numeric: Sequence[int], data: Sequence[Row]) -> bool:
    """A few values that repeat: words that are not units, or anything beside a title such as 'class'."""
    cells = [row[index] for index in numeric if row[index].lower() not in NO_NUMBER]
    counts = Counter(cells)
    if not (1 < len(counts) <= len(cells) / 2 and len(cells) >= 0.6 * len(numeric)):
        return False
    if _is_numeric(cells):
        return known.is_called_class(row[0]) and sum(other[0] == row[0] for other in data) <= 1
    return known.names_class(row[0]) or 2 * sum(map(known.is_unit, counts)) < len(counts)


def _has_class_column(rows: Sequence[Row], header: Row) -> tuple[bool, bool]:
    """Whether any column could be the class of the rows, and whether one is named so too."""
    columns = list(zip(*rows, strict=True))
    sizes = [len(set(cells) - {""}) for cells in columns]
    repeats, is_possible = Counter(header), False
    for index, (title, cells, size) in enumerate(zip(header, columns, sizes, strict=True)):
        if (
            1 < size < len(rows)
            and known.names_class(title)
            and repeats[title] == 1
            and size <= max(3, 0.6 * len(rows))
        ):
            return True, True
        if _is_numeric(cells):
            is_at_end = index in (0, 1, len(columns) - 1)
            is_possible |= is_at_end and 1 < size <= min(
                _MOST_NUMBERED_CLASSES, len(rows) / 3, median(sizes) / 2
            )
        else:
            is_possible |= 1 < size <= len(rows) / 2 and repeats[title] <= 2
    return is_possible, False
