"""Excel and OpenDocument workbooks."""

import io
import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from lmnn_core.data.limits import check_size
from lmnn_core.data.parsing.numbers import decimal_evidence
from lmnn_core.data.readers.formats import BinaryFile
from lmnn_core.data.readers.grid import find_table
from lmnn_core.data.table import Table, locate, spelt_numbers
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import listed, quoted

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<((?:\w+:)?c) [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</).*?</\1>', re.DOTALL)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_HARMLESS_CELLS = 1_000_000
_GAP = 500  # empty rows or columns in a run
_FEW_CELLS = 100


def recognises(file: BinaryFile) -> bool:
    return file.start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read(file: BinaryFile) -> Table:
    name, path, options, monitor = file.name, file.path, file.options, file.monitor
    stream, far_cells = _without_far_cells(name, path)
    with stream, closing(CalamineWorkbook.from_filelike(stream)) as book:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        parts = tuple(sheet.name for sheet in sheets)
        wanted = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        wanted = [part for part in wanted if locate([options.own_labels_part or ""], [part]) != [0]] or wanted
        if options.part is not None:
            [index] = locate([options.part], parts)
            if index is None:
                raise InputError(f"{name} has no sheet {quoted(options.part)}. It has {listed(parts, 20)}.")
            wanted = [parts[index]]
        loaded = {}
        for part in wanted:
            monitor.step(f"Reading the sheet {part}")
            loaded[part] = _sheet(book, part)
        # The first sheet that is about as full of numbers as any: notes and summaries have few.
        sizes = {part: _size(sheet) for part, sheet in loaded.items()}
        part, *rivals = [part for part, size in sizes.items() if 5 * size >= max(sizes.values())]
        sheet = loaded[part]
        check_size(name, sheet.total_height, sheet.total_width)
        columns = [list(cells) for cells in zip(*sheet.to_python(skip_empty_area=False), strict=True)]
        _fill_merged(columns, sheet, path)

    texts = {}
    for index, cells in enumerate(columns):
        monitor.step("Reading the cells", index / len(columns))
        texts[str(index)] = pa.array([_text(cell) for cell in cells], pa.string())
    grid = pa.table(texts)
    table = find_table(f"The sheet {quoted(part)} of {name}" if parts[1:] else name, grid, options)
    _restore_numbers(table, columns, options.decimal)
    table.parts, table.part = parts, part
    if far_cells:
        table.findings.add(
            "far_cells", f"Left out, as far from any table: the cells {listed(far_cells, show=str)}."
        )
    if rivals:
        text = f"The sheet {quoted(part)} is read. There is also data in {listed(rivals)}."
        table.doubt_part(text, rivals[0])
    elif len(wanted) > 1:
        table.findings.add("part_guessed", f"The sheet {quoted(part)} is read: it holds the most data.")
    return table


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # in OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _size(sheet: CalamineSheet) -> float:
    cells = [cell for row in sheet.to_python(nrows=100) for cell in row if cell != ""]
    weight = sum(0.1 if isinstance(cell, str) else 1 for cell in cells)
    return weight * max(1, sheet.height / 100)


def _text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _restore_numbers(table: Table, sheet: list[list[Any]], decimal: str | None) -> None:
    """Gives the sheet's numbers back their type. Among text, they are spelt so that they read one way."""
    rows, mixed = (table.row_numbers - 1).tolist(), {}
    for index, number in enumerate(() if table.column_numbers is None else table.column_numbers):
        cells, texts = sheet[number - 1], table.columns[index].to_pylist()
        numbers = [cells[row] if type(cells[row]) in (int, float) else None for row in rows]
        words = [text for text, value in zip(texts, numbers, strict=True) if text and value is None]
        if all(value is None for value in numbers):
            continue
        if words:
            mixed[index] = pa.array([value is not None for value in numbers]), decimal_evidence(words)[0]
        else:
            table.columns[index] = pa.chunked_array([numbers], pa.float64())
            with suppress(pa.ArrowInvalid):  # whole numbers may be ids, which must keep all their digits
                table.columns[index] = table.columns[index].cast(pa.int64())
    usual = next((mark for _, mark in mixed.values() if mark), ".")
    for index, (is_number, mark) in mixed.items():
        written = table.columns[index]
        table.columns[index] = pc.if_else(
            is_number, spelt_numbers(written, decimal or mark or usual), written
        )


def _fill_merged(columns: list[list[Any]], sheet: CalamineSheet, path: Path) -> None:
    """Repeats a cell that is merged down over several rows, as a class often is."""
    try:
        ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        ranges = list(_merged_in_ods(path, sheet.name))
    for (top, left), (bottom, right) in ranges:
        if left == right < len(columns) and top < len(cells := columns[left]):
            cells[top : bottom + 1] = [cells[top]] * len(cells[top : bottom + 1])


def _merged_in_ods(path: Path, sheet: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """Yields the corners of an OpenDocument sheet's merged cells, which calamine does not give."""

    def count(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{_ODS}number-{what}", 1))

    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml")
    if b"number-rows-spanned" not in content:
        return
    top, is_wanted = 0, False
    for event, element in ElementTree.iterparse(io.BytesIO(content), ("start", "end")):
        if element.tag == f"{_ODS}table":
            top, is_wanted = 0, element.get(f"{_ODS}name") == sheet
        elif (event, element.tag) == ("end", f"{_ODS}table-row"):
            left = 0
            for cell in element if is_wanted else ():
                if (rows := count(cell, "rows-spanned")) > 1:
                    yield (top, left), (top + rows - 1, left + count(cell, "columns-spanned") - 1)
                left += count(cell, "columns-repeated")
            top += count(element, "rows-repeated")
            element.clear()


def _without_far_cells(name: str, path: Path) -> tuple[BinaryIO, list[str]]:
    """Opens the workbook without stray cells such as Z1048576, which would fill the memory."""
    trimmed, removed = {}, []
    if not zipfile.is_zipfile(path):
        return path.open("rb"), []
    with zipfile.ZipFile(path) as archive:
        for member in filter(_SHEET.fullmatch, archive.namelist()):
            with archive.open(member) as stream:
                corner = _EXTENT.search(stream.read(4096))
            rows, columns = (int(corner[2]), _column_number(corner[1])) if corner else (0, 0)
            # A cell takes well over 10 bytes, so a sheet with fewer for each is mostly empty.
            if rows * columns > max(_HARMLESS_CELLS, archive.getinfo(member).file_size / 10):
                trimmed[member], cells = _trimmed(name, archive.read(member))
                removed += cells
            else:
                check_size(name, rows, columns)
        if not trimmed:
            return path.open("rb"), []
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as written:
            for member in archive.namelist():
                with archive.open(member) as old, written.open(member, "w") as new:
                    shutil.copyfileobj(io.BytesIO(trimmed[member]) if member in trimmed else old, new)
    copy.seek(0)
    return copy, removed


def _trimmed(name: str, sheet: bytes) -> tuple[bytes, list[str]]:
    places = [(int(cell[3]), _column_number(cell[2])) for cell in _FILLED_CELL.finditer(sheet)]
    rows, columns = np.array(places or [(1, 1)]).T
    last_row, last_column = _end(rows), _end(columns)
    check_size(name, last_row, last_column)
    removed = []

    def kept(cell: re.Match[bytes]) -> bytes:
        if int(cell[3]) <= last_row and _column_number(cell[2]) <= last_column:
            return cell[0]
        removed.append((cell[2] + cell[3]).decode())
        return b""

    if rows.max() > last_row or columns.max() > last_column:
        sheet = _FILLED_CELL.sub(kept, sheet)
    return _EXTENT.sub(
        lambda extent: extent[0].replace(extent[1] + extent[2], b"A1"), sheet, count=1
    ), removed


def _end(places: Ints) -> int:
    """The last row or column before a wide gap that only a few cells lie beyond."""
    ordered = np.sort(places)
    few = min(_FEW_CELLS, len(ordered) // 4)
    gaps = np.flatnonzero(np.diff(ordered) > _GAP)
    return int(ordered[next((gap for gap in gaps if len(ordered) - 1 - gap <= few), -1)])


def _column_number(letters: bytes) -> int:
    return int(sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1])))
