"""Decides whether a table's samples are its rows or its columns, and transposes it in the second case.

Genes, metabolites and spectra are usually saved with a column for each sample. Shape alone never decides.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.dataset import ReadOptions, Role
from lmnn_core.data.inference import vocabulary as known
from lmnn_core.data.inference.id_links import (
    best_link,
    check_one_quantity,
    id_key,
    id_keys,
    key_columns,
    keys_among,
)
from lmnn_core.data.inference.spectra import find_spectrum, has_spectra_down, with_one_axis
from lmnn_core.data.limits import check_size
from lmnn_core.data.parsing.axis import intensity_in
from lmnn_core.data.parsing.categories import tidy
from lmnn_core.data.parsing.lists import as_texts
from lmnn_core.data.parsing.numbers import BELOW_LIMIT, NO_NUMBER, decimal_evidence, is_limit, is_number
from lmnn_core.data.table import (
    OTHER_COLUMNS,
    Cells,
    Findings,
    Table,
    distinct_names,
    locate,
    reread,
    spelt_numbers,
)
from lmnn_core.utils.arrays import Bools
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import counted, listed, quoted

Row = Sequence[str]
_SAMPLED_COLUMNS, _SAMPLED_ROWS, _EDGE = 200, 120, 8
_FEWEST_SAMPLES, _MOST_NUMBERED_CLASSES = 4, 20

_THIN_SPACES = "\u00a0\u202f\u2009"
_NUMBER = (
    rf"^[<>]? ?[-+−]?[\d.,'’ {_THIN_SPACES}]*\d[.,]?([eE][-+]?\d+)?( ?%| [a-zA-Zµ/]{{1,6}})?$|{BELOW_LIMIT}"
)
_OF_THE_HEADER = ("heading_skipped", "header_guessed", "repeated_names", "joined_names")
_FEWEST_IN_ORDER, _MOST_LEADING = 8, 30


def oriented(name: str, table: Table, options: ReadOptions, labels: Sequence[Table]) -> Table:
    """The table with a row for each sample. `labels` are the possible readings of a file of labels."""
    if options.transpose is False or table.is_transposed:
        return table
    table = with_one_axis(name, table)
    is_settled = table.is_sparse or table.declares_class
    if not options.transpose and (is_settled or (options.label and locate([options.label], table.names)[0])):
        return table
    samples = _labelled_columns(name, table, labels) if labels else None
    if not (
        options.transpose
        or samples is not None
        or (_count_columns(labels, table) if labels else _has_samples_in_columns(name, table, options))
    ):
        return table
    turned = transposed(name, table, samples, options.decimal)
    if not labels:
        add_classes_from_names(turned)
    return turned


class _Signs(NamedTuple):
    """What suggests that a table's samples are its columns."""

    has_class_row: bool
    class_title: str | None  # such as "group", at the start of a row of classes
    corner: str | None  # such as "gene", above the first column; with no class row either, names are the sign
    are_plain: bool  # enough to decide, unless a column could be the class


def _has_samples_in_columns(name: str, table: Table, options: ReadOptions) -> bool:
    """Whether the samples are plainly the columns. Where they only may be, the table gets a doubt."""
    if len(table.columns) <= _FEWEST_SAMPLES:
        return False
    places = _spread(len(table.columns), _SAMPLED_COLUMNS)
    above = [[row[place] for place in places] for row in table.rows_above]
    edges = _rows(table, places, 2 * _EDGE + 4)
    signs = _find_signs(above, edges)
    if not (signs and signs.are_plain) and has_spectra_down(table):
        signs = _Signs(False, None, table.names[0], True)
    if signs is None:
        return False
    start = 1 if signs.class_title and signs.corner else 0  # repeats in the first column are then of genes
    rows = _rows(table, places[start:], _SAMPLED_ROWS)
    has_class, is_class_named = _has_class_column(rows, (above or edges)[0][start:])
    if signs.are_plain and not has_class:
        return True
    if signs.corner and not signs.has_class_row and above and _has_quantities_across(rows, above[-1]):
        return False
    is_weak = not (signs.has_class_row or signs.corner)
    if (signs.class_title or not has_class) and not (is_weak and options.names_class):
        _doubt_orientation(name, signs, table.findings, must_ask=not (is_class_named or options.names_class))
    return False


def _find_signs(above: Sequence[Row], edges: Sequence[Row]) -> _Signs | None:
    """Looks for signs in the rows above the data, and in its first and last rows."""
    numeric = [i for i, cells in enumerate(zip(*edges, strict=True)) if i and _is_numeric(cells)]
    if len(numeric) < _FEWEST_SAMPLES:
        return None
    top = (above or edges)[0]
    class_rows = [row for row in (*above, *edges) if _holds_classes(row, numeric, edges)]
    title = next((row[0] for row in class_rows if known.names_class(row[0])), None)
    corner = next((row[0] for row in (top, *above) if known.names_features(row[0])), None)
    if not class_rows:
        has_named_samples = bool(above and classes_in_names([top[index] for index in numeric]))
        if corner:
            return _Signs(False, None, corner, has_named_samples)
        return _Signs(False, None, None, False) if above and _is_bare_matrix(top, edges, numeric) else None
    is_header = len(above) == 1 and above[0] in class_rows
    is_titled = any(row[0] and row is not top for row in class_rows)
    return _Signs(True, title, corner, bool(title or corner or is_header or is_titled))


def _is_bare_matrix(top: Row, edges: Sequence[Row], numeric: Sequence[int]) -> bool:
    """Whether named rows hold only numbers under codes such as S17, so that they could lie either way."""
    names = [row[0] for row in edges]
    if len(numeric) < len(top) - 1 or _is_numeric(names) or len(set(names)) < len(names):
        return False
    is_sample = not (known.SAMPLE_WORDS - known.ID_WORDS).isdisjoint(known.words_of(top[0]))
    return not is_sample and all(re.search(r"\d", title) and not is_number(title) for title in top[1:])


def _has_quantities_across(rows: Sequence[Row], header: Row) -> bool:
    """Whether the columns are a spectrum, or quantities of different sizes. Samples would be alike."""
    kept = [index for index, title in enumerate(header) if index and not known.describes_features(title)]
    cells = pd.Series([row[index].replace(",", ".") for row in rows for index in kept], dtype=object)
    values = pd.DataFrame(np.reshape(pd.to_numeric(cells, errors="coerce").to_numpy(), (len(rows), -1)))
    if find_spectrum([header[index] for index in kept], values.to_numpy(float)):
        return True
    values = values.dropna(how="all").dropna(axis=1, how="all")
    down, across = ((each - each.median()).abs().median().median() for each in (values, values.T))
    # "Probe" is also German for a sample. Then words in the header, where arrays have codes, are a sign too.
    is_worded = "probe" in known.words_of(header[0]) and 2 * sum(map(_has_digit, header)) < len(header)
    return bool(across > (0.5 if is_worded else 2) * down > 0)


def _has_digit(title: str) -> bool:
    return any(map(str.isdigit, title))


def _doubt_orientation(name: str, signs: _Signs, findings: Findings, *, must_ask: bool) -> None:
    if signs.has_class_row:
        row = quoted(signs.class_title) if signs.class_title else "a row above the numbers"
        sign, labels = f"{row} looks like a row of classes", ""
    else:
        sign = "no column looks like a class"
        if signs.corner:
            sign = f"its first column is called {quoted(signs.corner)}, and {sign}"
        labels = ", and --labels FILE if the classes are in another file"
    text = f"The rows of {name} are taken as the samples, but they may be its columns: {sign}."
    remedy = reread("Take columns as samples", transpose=True, **OTHER_COLUMNS)
    if must_ask:
        ways_out = f"If they are, add --transpose{labels}. If not, add --no-transpose."
        findings.ask("maybe_transposed", text, remedy, ways_out)
    else:
        findings.add("maybe_transposed", text, remedy, doubt=True)


def _spread(count: int, most: int) -> list[int]:
    """Samples at most `most` indices: all at both ends, and the rest evenly."""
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
    """Whether a row repeats a few words that are not units, or any few values beside a class's title."""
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
            is_few = 1 < size <= min(_MOST_NUMBERED_CLASSES, len(rows) / 3, median(sizes) / 2)
            is_possible |= is_at_end and is_few and not _are_counts(cells)
        else:
            is_possible |= 1 < size <= len(rows) / 2 and repeats[title] <= 2
    return is_possible, False


def _are_counts(cells: Row) -> bool:
    """Whether numbers are mostly 0 with a thin tail, as a rare species' counts are and classes are not."""
    counts = Counter(cells)
    return counts.most_common(1)[0][0] in ("0", "0.0") and min(counts.values()) <= 2 < len(counts)


def _labelled_columns(name: str, table: Table, readings: Sequence[Table]) -> Bools | None:
    """Marks the columns whose names hold the labels' ids, unless those fit the rows better."""
    labels = readings[0]
    link = best_link(table, labels)
    fits_rows = len(table.row_numbers) in {len(each.row_numbers) for each in readings}
    first = [as_texts(cells[:1])[0].as_py() for cells in table.columns] if not table.rows_above else []
    best, most = None, max(0.5, link.share if link else 0)
    for index in key_columns(labels):
        ids = set(id_keys(labels, index)) - {""}
        for row in table.rows_above or [first]:
            keys = keys_among(row, ids)
            found = ids.intersection(keys)
            # Features may be called 0, 1 and 2 as well.
            is_chance = all(map(str.isdecimal, found)) and (
                fits_rows or (link and link.share > 0.5) or id_key(row[0]) in found
            )
            share = len(found) / max(1, min(len(set(keys) - {""}), len(labels.row_numbers)))
            if len(found) > 1 and share > most and not is_chance:
                best, most = (row, keys, np.array([key in ids for key in keys])), share
    if best is None:
        return None
    row, keys, is_sample = best
    check_one_quantity(name, list(compress(row, is_sample)), list(compress(keys, is_sample)))
    return is_sample


def _count_columns(readings: Sequence[Table], table: Table) -> bool:
    """Whether labels that name neither are as many as the table's columns, and not as its rows."""
    counts = {len(each.row_numbers) for each in readings}
    if len(table.row_numbers) in counts or best_link(table, readings[0]):
        return False
    return any(0 <= len(table.columns) - count <= 3 for count in counts)


def looks_like_numbers(texts: Cells) -> Bools:
    return np.asarray(pc.match_substring_regex(texts, _NUMBER))


def transposed(name: str, table: Table, is_sample: Bools | None = None, decimal: str | None = None) -> Table:
    """Makes each column that `is_sample`, or else looks so, a row that is numbered as it is in the file."""
    if table.declares_class:
        raise InputError(f"{name} can't be transposed: its classes show which way the samples lie.")
    heading, width, height = table.rows_above, len(table.columns), len(table.row_numbers)
    check_size(f"Transposed, {name}", width, height)
    # One run of cells, column after column, so that each step is a single pass.
    texts = _as_written(table.columns, decimal)
    cells = pa.concat_arrays([chunk.cast(pa.large_string()) for column in texts for chunk in column.chunks])
    is_number = looks_like_numbers(cells).reshape(width, height)
    is_gap = np.asarray(pc.is_in(pc.ascii_lower(cells), pa.array(NO_NUMBER))).reshape(width, height)
    is_word = ~is_number & ~is_gap
    is_measured = 4 * is_number.sum(axis=0) >= np.maximum(is_word.sum(axis=0), 1)

    is_about_features = is_word[:, is_measured].sum(axis=1) > is_number[:, is_measured].sum(axis=1)
    is_about_features |= is_gap.all(axis=1)
    is_about_features[0] |= not is_measured.any() or _first_column_names(table)
    leading = _leading(is_about_features, is_gap.mean(axis=1) > 0.5, heading)
    if is_sample is not None:
        leading, is_about_features = min(leading, int(is_sample.argmax())), ~is_sample
    is_about_features[:leading] = True
    samples = np.flatnonzero(~is_about_features)
    if not len(samples):
        raise InputError(f"{name} has no column of values, so its samples can't be columns.")
    naming = max(
        range(leading) or np.flatnonzero(is_word.all(axis=1)).tolist(),
        key=lambda index: len(pc.unique(table.columns[index])),
        default=None,
    )

    turned = cells.take((np.arange(height)[:, None] + height * samples).ravel())
    # Each is copied: Arrow casts a slice of large strings to one whose cells later turn null at random.
    starts = range(0, len(turned), len(samples))
    columns = [pa.concat_arrays([turned[start : start + len(samples)]]) for start in starts]
    names = _feature_names(table, naming, leading)
    titles, spans = _heading_columns(heading, samples.tolist(), naming, leading)
    result = table.reshaped(
        [tidy(each) for each in (*titles, *names)],
        [pa.chunked_array([column.cast(pa.string())]) for column in (*map(pa.array, spans), *columns)],
        samples + 1 if table.column_numbers is None else table.column_numbers[samples],
        _findings(table, is_about_features, naming),
    )
    result.has_names, result.is_transposed = naming is not None, True
    result.corner = "" if naming is None else " ".join(row[naming] for row in heading)
    is_plain = is_measured & (is_word[samples].mean(axis=0) <= 0.05)
    is_plain[[0, -1]] = False  # where a class or an id without a telling name would be
    for row in np.flatnonzero(is_plain).tolist():
        if not known.is_telling(names[row]):
            result.declared[len(titles) + row] = Role.NUMERIC
    _name_the_header(result, len(titles))
    result.names = distinct_names(result.names)
    return result


def _feature_names(table: Table, naming: int | None, leading: int) -> list[str]:
    """The cells of the column `naming`. The title of a row of classes may stand in any leading column."""
    if naming is None:
        return [""] * len(table.row_numbers)
    names = as_texts(table.columns[naming]).to_pylist()
    return [given or _first_filled(table, row, leading) for row, given in enumerate(names)]


def _heading_columns(
    heading: Sequence[Row], samples: Sequence[int], naming: int | None, leading: int
) -> tuple[list[str], list[list[str]]]:
    """The titles and cells of the columns that the rows above the data become."""
    above = [row for row in heading if sum(bool(row[index]) for index in samples) >= min(2, len(samples))]
    above = [row for row in above if not _only_names_intensity([row[index] for index in samples])]
    titles = [
        "" if naming is None else next(filter(None, [row[naming], *row[:leading]]), "") for row in above
    ]
    return titles, [_spanned([row[index] for index in samples], is_alone=len(above) == 1) for row in above]


def _only_names_intensity(cells: Row) -> bool:
    """Whether a row says the same of each spectrum, such as 'Abs', and so is neither a name nor a class."""
    return len(set(cells)) == 1 < len(cells) and bool(intensity_in(cells[0]))


def _as_written(columns: Sequence[Cells], decimal: str | None) -> list[Cells]:
    """Makes all columns text. True numbers take the decimal mark of those that are text already."""
    written = [cells for cells in columns if pa.types.is_string(cells.type)]
    if len(written) == len(columns):
        return written
    sampled = (text for cells in written[1:] for text in cells[:_SAMPLED_ROWS].to_pylist())
    mark = decimal or decimal_evidence(filter(None, sampled))[0] or "."
    return [
        spelt_numbers(as_texts(cells.cast(pa.float64())), mark)
        if pa.types.is_floating(cells.type)
        else as_texts(cells)
        for cells in columns
    ]


def _first_filled(table: Table, row: int, leading: int) -> str:
    return next(filter(None, (str(cells[row].as_py() or "") for cells in table.columns[:leading])), "")


def _first_column_names(table: Table) -> bool:
    """Whether numbers in the first column, such as wavelengths, name the rows."""
    texts = as_texts(table.columns[0]).to_pylist()
    above = [row[0] for row in table.rows_above]
    if (above and not any(above)) or any(
        known.names_features(text) or known.names_class(text) for text in (*above, texts[0], texts[-1])
    ):
        return True
    figures = [float(text.replace(",", ".")) for text in texts if re.fullmatch(r"-?\d+([.,]\d+)?", text)]
    steps = np.diff(figures)
    return len(figures) >= _FEWEST_IN_ORDER and bool((steps > 0).all() or (steps < 0).all())


def _leading(is_about_features: Bools, is_sparse: Bools, heading: Sequence[Sequence[str]]) -> int:
    """How many columns at the left describe the features, in words or as m/z and retention time do.

    Mostly empty columns among them do so too.
    """
    count = 0
    for index in range(len(is_about_features) - 1):
        is_named = any(known.describes_features(row[index]) for row in heading)
        if is_named or (is_about_features[index] and count == index):
            count = index + 1
        elif not ((is_sparse[index] or is_about_features[index]) and index < _MOST_LEADING):
            break
    return count


def _spanned(cells: list[str], is_alone: bool) -> list[str]:
    """Repeats a class that is written once above its samples, as in a merged cell."""
    filled = [cell for cell in cells if cell]
    if cells[0] and 2 * len(filled) <= len(cells) and (is_alone or len(set(filled)) == len(filled)):
        for index in range(1, len(cells)):
            cells[index] = cells[index] or cells[index - 1]
    return cells


def _name_the_header(table: Table, header_rows: int) -> None:
    """Names the columns that were header rows. A corner such as 'wavelength' is not their name."""
    is_header = header_rows > 0
    for index, cells in enumerate(table.columns[: header_rows or 1]):
        title, distinct = table.names[index], len(pc.unique(cells))
        is_unnamed = known.names_features(title) or (not title and (is_header or table.has_names))
        if index in table.declared or (index and index == len(table.columns) - 1):
            return
        if distinct == len(cells) and (is_unnamed or (is_header and not index)):
            table.names[index] = "sample" if is_unnamed else title
            table.declared[index] = Role.CATEGORY if known.names_class(title) else Role.NOTE
        elif is_unnamed and 1 < distinct <= len(cells) / 2:
            table.names[index] = "group" if any(map(known.names_class, table.names[:5])) else "class"
        elif is_unnamed:
            table.names[index] = "sample"


def classes_in_names(names: Sequence[str]) -> list[str] | None:
    """Finds classes in names such as 'ctrl_1', 'ctrl_2', 'drug_1', 'drug_2', or 'PE', 'PE.1', 'PP'."""
    parts = [re.fullmatch(r"(.*?[^\W_])(?:[-_. #]*(?:rep)?[-_. ]?\(?(\d{1,4})\)?)?", name) for name in names]
    if not all(part and int(part[2] or 0) <= len(names) for part in parts):
        return None
    stems = [part[1] for part in parts if part]
    counts = Counter(stems)
    return stems if 1 < len(counts) <= len(names) / 2 and min(counts.values()) > 1 else None


def add_classes_from_names(table: Table) -> None:
    """Takes classes from the samples' names, where a transposed table says nothing else of them."""
    others = (cells for index, cells in enumerate(table.columns) if index and index not in table.declared)
    has_text = any(not pc.any(pc.match_substring_regex(cells, _NUMBER)).as_py() for cells in others)
    if table.declared.get(0) != Role.NOTE or has_text or any(map(known.is_called_class, table.names)):
        return
    if classes := classes_in_names(table.columns[0].to_pylist()):
        table.append("class", pa.chunked_array([classes]), Role.CLASS)
        text = f"The classes are taken from the samples' names: {listed(dict.fromkeys(classes))}."
        table.findings.add("class_guessed", text, doubt=True)


def _findings(table: Table, is_about_features: Bools, naming: int | None) -> Findings:
    kept = [each for each in table.findings.notices if each.code not in _OF_THE_HEADER]
    findings = Findings(kept, [each for each in table.findings.doubts if each in kept])
    samples = counted(int((~is_about_features).sum()), "sample")
    text = (
        f"Each column of the file is taken as a sample, which gives {samples}, numbered as those columns are."
    )
    if left_out := [table.names[index] for index in np.flatnonzero(is_about_features) if index != naming]:
        text += f" Left out, as they are not samples: {listed(left_out, 3)}."
    findings.add("transposed", text, reread("Take rows as samples", transpose=False, **OTHER_COLUMNS))
    return findings
