"""Finds the table in a grid of text, among titles, units, blank rows, totals and footnotes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.dataset import ReadOptions, Role
from lmnn_core.data.inference.header import find_heading, joined_names
from lmnn_core.data.inference.vocabulary import SUMMARY, is_unit
from lmnn_core.data.parsing.categories import tidy
from lmnn_core.data.parsing.matching import locate_respelt
from lmnn_core.data.parsing.numbers import NO_NUMBER, is_number
from lmnn_core.data.readers import orange
from lmnn_core.data.table import Cells, Findings, Table, distinct_names, reread
from lmnn_core.utils.arrays import Bools, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import listed, numbered_rows, quoted

_COMMENT = r"^[#%*`=]|^---|:( |$)"
_PROSE = rf"{_COMMENT}| .+ "
_HEAD_ROWS, _HEAD_COLUMNS, _FOOT_ROWS = 200, 200, 12
_MOST_HEADING_ROWS = 40


def grid_of(rows: Sequence[Sequence[str]]) -> Any:
    columns = zip_longest(*rows, fillvalue="")
    return pa.table({str(index): pa.array(cells, pa.string()) for index, cells in enumerate(columns)})


@dataclass(eq=False)
class _Header:
    row: int | None
    names: list[str]  # one for each column of the grid, perhaps blank
    heading: dict[int, list[str]]  # the rows above the data, by their index
    declared: dict[int, Role]
    is_joined: bool = False


def find_table(
    name: str, grid: Any, options: ReadOptions, widths: Ints | None = None, ends_abruptly: bool = False
) -> Table:
    """The table in a grid. For a text file, `widths` says how many cells each row was written with.

    Among new rows, for which `options` have `known_columns`, whatever could be a row is one.
    """
    columns = [_trimmed(cells) for cells in grid.columns]
    fill = np.zeros(len(grid), dtype=np.int32)
    for cells in columns:
        fill += _is_filled(cells)
    if not fill.any():
        raise InputError(f"{name} is empty.")

    findings = Findings()
    header, body = _split_header(name, columns, fill, options, findings)
    rows = _without_remarks(columns, body, fill, widths, header.row, bool(options.known_columns), findings)
    if not len(rows):
        raise InputError(f"{name} has no rows of data.")

    columns = [_take(cells, rows) for cells in columns]
    shares = np.array([_is_filled(cells).mean() for cells in columns])
    if widths is not None:
        _make_room_for_row_names(header, widths, shares)
    kept = [index for index in range(len(columns)) if shares[index] or header.names[index]]
    header.names, header.declared = orange.split_flags(header.names, header.declared)
    table = _build_table(header, columns, kept, rows, findings)
    if widths is not None:
        is_cut = ends_abruptly and rows[-1] == len(grid) - 1
        _check_widths(name, table, columns, header.names, shares, widths[rows], is_cut)
    return table


def _split_header(
    name: str, columns: list[Cells], fill: Any, options: ReadOptions, findings: Findings
) -> tuple[_Header, Ints]:
    """The header, and the rows below it. `fill` counts each row's filled cells."""
    filled, header_row = np.flatnonzero(fill), options.header_row
    if header_row is None and options.known_columns:
        header_row = _row_that_names(options.known_columns, columns, filled, fill)
        if header_row and len(titles := filled[filled < header_row - 1]):
            findings.add("heading_skipped", f"Left out, above the column names: {numbered_rows(titles + 1)}.")
    declared = orange.declared_roles(columns) if header_row in (None, 1) else None
    if declared is None:
        row, body = _below_header(name, columns, filled, header_row, bool(options.known_columns), findings)
    else:
        row, body = 0, filled[filled > 2]
    above = [
        int(each)
        for each in filled[: len(filled) - len(body)]
        if (fill[each] >= 2 or each == row) and each + 1 >= (header_row or 0)
    ]
    heading = {each: _row(columns, each) for each in above[-_MOST_HEADING_ROWS:]}
    if row is None:
        return _Header(None, [""] * len(columns), heading, {}), body
    joined = None
    if header_row is None and declared is None and len(body):
        joined = _join_header(heading, row, _row(columns, body[0]), findings)
    names = joined or [tidy(cell) for cell in _row(columns, row)]
    names[0] = re.sub(r"^# *(?=\w)", "", names[0])
    return _Header(row, names, heading, declared or {}, joined is not None), body


def _row_that_names(known: Sequence[str], columns: list[Cells], filled: Ints, fill: Any) -> int | None:
    """Finds the row, counted from 1, that has nearly all the `known` names, which no guess need confirm."""
    for row in filled[fill[filled] >= 0.9 * len(known)][:3].tolist():
        if locate_respelt(known, list(map(tidy, _row(columns, row)))).count(None) <= 0.1 * len(known):
            return int(row) + 1
    return None


def _make_room_for_row_names(header: _Header, widths: Ints, shares: Any) -> None:
    """Shifts the names by one where the header is a cell short, as R writes it above row names."""
    last = int(np.flatnonzero(shares)[-1])
    if header.row is None or widths[header.row] != last:
        return
    if all(header.names[:last]) and shares[last] > 0.5:
        header.names = ["", *header.names[:-1]]
        if header.row in header.heading:
            header.heading[header.row] = ["", *header.heading[header.row][:-1]]


def _build_table(
    header: _Header, columns: list[Cells], kept: list[int], rows: Ints, findings: Findings
) -> Table:
    names = distinct_names(header.names)
    if repeats := [new for old, new in zip(header.names, names, strict=True) if old and old != new]:
        findings.add("repeated_names", f"Repeated column names are told apart as {listed(repeats)}.")
    return Table(
        [names[index] for index in kept],
        [columns[index] for index in kept],
        rows + 1,
        has_names=header.row is not None,
        declared={place: header.declared[i] for place, i in enumerate(kept) if i in header.declared},
        findings=findings,
        header_row=0 if header.row is None else header.row + 1,
        heading=[[cells[index] for index in kept] for cells in header.heading.values()],
        column_numbers=np.array(kept) + 1,
        has_joined_names=header.is_joined,
    )


def _trimmed(cells: Cells) -> Cells:
    cells = cells.fill_null("") if cells.null_count else cells
    return pa.chunked_array(map(_trimmed_chunk, cells.chunks), pa.string())


def _trimmed_chunk(chunk: Any) -> Any:
    content = np.frombuffer(chunk.buffers()[2] or b"", dtype=np.int8)
    if content.min(initial=127) > 32:  # no space, and nothing but ASCII: spare the copy
        return chunk
    return pc.utf8_trim(chunk, " \t\r\n\0\x1a\u00a0\u200b\u202f\u3000\ufeff")


def _is_filled(cells: Cells) -> Bools:
    return np.asarray(pc.binary_length(cells)) > 0


def _row(columns: Sequence[Cells], row: int) -> list[str]:
    return [cells[row].as_py() for cells in columns]


def _take(cells: Cells, rows: Ints) -> Cells:
    is_run = rows[-1] - rows[0] + 1 == len(rows)
    return cells[rows[0] : rows[-1] + 1] if is_run else cells.take(rows)


def _counts_the_rest(row: list[str], below: int) -> bool:
    """Whether a row gives the table's size, as '150,4' does above 150 rows of four features."""
    is_size = row[:2] in ([str(below), str(width)] for width in (len(row) - 1, len(row)))
    return is_size and not all(map(is_number, row[2:-1]))


def _below_header(
    name: str, columns: list[Cells], rows: Ints, header_row: int | None, are_new: bool, findings: Findings
) -> tuple[int | None, Ints]:
    if header_row == 0:
        return None, rows
    if header_row is None and not are_new and _counts_the_rest(_row(columns, rows[0]), len(rows) - 1):
        findings.add("rows_skipped", f"Left out, as it gives the size of the table: row {rows[0] + 1}.")
        rows = rows[1:]
    if header_row is not None:
        if header_row - 1 not in rows:
            raise InputError(f"Row {header_row} of {name} is empty, so it can't hold the column names.")
        rows = rows[rows >= header_row - 1]
    half = _HEAD_COLUMNS // 2
    sampled = columns if len(columns) <= _HEAD_COLUMNS else columns[:half] + columns[-half:]
    head = list(zip(*(_take(cells, rows[:_HEAD_ROWS]).to_pylist() for cells in sampled), strict=True))
    heading = find_heading(head, is_first_header=bool(header_row))
    if are_new and header_row:  # words under the names may be a row's, unless they are units
        units = takewhile(lambda row: _are_units(head[row], head[row + 1 : row + 6]), range(1, len(head) - 1))
        heading = heading._replace(skipped=list(units))
    header = None if heading.header is None else int(rows[heading.header])
    if heading.skipped:
        text = f"Left out as a title, units or remarks: {numbered_rows(rows[heading.skipped] + 1)}."
        findings.add("heading_skipped", text)
    if heading.is_doubtful and header is not None:
        text = f"Row {header + 1} is taken as the column names, though it holds numbers."
        findings.add("header_guessed", text, reread("Read it as data", header_row=0), doubt=True)
    elif heading.is_doubtful:
        first = int(rows[len(heading.skipped)]) + 1
        text = f"Row {first} is taken as data, though it could be the column names."
        findings.add("header_guessed", text, reread("Use it as names", header_row=first), doubt=True)
    return header, rows[len(heading.skipped) + (header is not None) :]


def _are_units(row: Sequence[str], data: Sequence[Sequence[str]]) -> bool:
    above_numbers = [
        cell for cell, *below in zip(row, *data, strict=True) if cell and any(map(is_number, below))
    ]
    return not any(map(is_number, row)) and 2 * sum(map(is_unit, above_numbers)) > len(above_numbers)


def _join_header(
    heading: Mapping[int, list[str]], header: int, first_data: list[str], findings: Findings
) -> list[str] | None:
    for upper in (header - 1, header):
        if upper in heading and upper + 1 in heading:
            names = joined_names(heading[upper], heading[upper + 1], first_data)
            if names is not None:
                findings.notices[:] = [each for each in findings.notices if each.code != "heading_skipped"]
                example = next(
                    (name for name in names if name not in (*heading[upper], *heading[upper + 1])), names[-1]
                )
                text = f"Rows {upper + 1} and {upper + 2} are joined to give names such as {quoted(example)}."
                findings.add("joined_names", text, reread(f"Use row {upper + 2} alone", header_row=upper + 2))
                return list(map(tidy, names))
    return None


def _without_remarks(
    columns: list[Cells],
    rows: Ints,
    fill: Any,
    widths: Ints | None,
    header: int | None,
    are_new: bool,
    findings: Findings,
) -> Ints:
    """Drops totals at the foot, lines of prose, and the header where files were joined end to end."""
    if not len(rows):
        return rows
    is_remark = np.zeros(len(fill), dtype=bool)
    if (
        np.median(fill[rows]) >= 2
        and len(lone := rows[fill[rows] == 1])
        and not _are_sentences(columns[0], rows)
    ):
        firsts = columns[0].take(lone)
        is_remark[lone] = pc.match_substring_regex(firsts, _PROSE)
        if are_new:  # a long name may have no values yet
            is_line = False if widths is None else widths[lone] == 1
            is_remark[lone] &= np.asarray(pc.match_substring_regex(firsts, _COMMENT)) | is_line
    totals: list[int] = []
    for row in rows[: -_FOOT_ROWS - 1 : -1]:
        if _is_total(columns, row):
            totals.insert(0, row)
        elif not is_remark[row]:
            break
    if totals and are_new:
        text = f"Predicted like any other, though it may be a total: {numbered_rows(np.add(totals, 1))}."
        findings.add("total_kept", text)
    else:
        is_remark[totals] = True
    if header is not None:
        is_header = fill == fill[header]
        for cells in columns:
            if is_header[rows].any():
                is_header &= np.asarray(pc.equal(cells, cells[header]))
        is_remark |= is_header & (not all(map(is_number, filter(None, _row(columns[-3:], header)))))
    if len(dropped := rows[is_remark[rows]]):
        text = f"Left out as totals, remarks or a repeated header: {numbered_rows(dropped + 1)}."
        findings.add("rows_skipped", text)
    return rows[~is_remark[rows]]


def _is_total(columns: list[Cells], row: int) -> bool:
    """Whether a row is titled as a total is, and, unlike a dog called Max, shares no word with others."""
    filled = ((cells, text) for cells in columns if (text := cells[row].as_py()))
    first = next(filled)
    if not SUMMARY.fullmatch(first[1]):
        return False
    words = [
        first,
        *((cells, text) for cells, text in filled if not is_number(text) and text.lower() not in NO_NUMBER),
    ]
    return all(pc.sum(pc.equal(cells, text)).as_py() == 1 for cells, text in words)


def _are_sentences(cells: Cells, rows: Ints) -> bool:
    """Whether a column holds sentences, so that one alone in its row is no footnote."""
    return bool(np.mean(pc.match_substring_regex(cells.take(rows[:_HEAD_ROWS]), r"( +\S+){4}")) > 0.5)


def _check_widths(
    name: str, table: Table, columns: list[Cells], names: list[str], shares: Any, widths: Ints, is_cut: bool
) -> None:
    """Reports rows with too many or too few cells, whose values stand under the wrong names."""
    named = max((index + 1 for index, given in enumerate(names) if given), default=0)
    needed = max(np.flatnonzero(shares > 0.5) + 1, default=0)
    usual = max(named, needed) if named else int(np.median(widths))
    for index in np.flatnonzero(shares[usual:]) + usual:
        row = int(_is_filled(columns[index]).argmax())
        if widths[row] > widths.min():
            table.problem = (
                f"Row {table.row_numbers[row]} of {name} has {widths[row]} cells instead of {usual}. "
                "Check the separator, and put quotation marks around any cell that contains it."
            )
            return
    if named and needed > named:
        text = f"The rows have {needed} cells, but only {named} column names. Check the separator."
        table.findings.add("few_names", text, doubt=True)
    short = np.flatnonzero(widths < needed)
    if is_cut and widths[-1] < needed and len(short) == 1:
        raise InputError(
            f"{name} seems to be cut short: its last row, {table.row_numbers[-1]}, "
            f"has only {widths[-1]} of {needed} cells."
        )
    if len(short):
        text = f"There are fewer than {needed} cells in {numbered_rows(table.row_numbers[short])}"
        table.findings.add("short_rows", f"{text}, so the last ones are taken as missing.", doubt=True)
