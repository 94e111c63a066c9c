"""A sheet is loaded as one rectangle, so one cell far from the table could fill the memory."""

import io
import re
import shutil
import zipfile
from pathlib import Path
from typing import BinaryIO

import numpy as np

from lmnn_core.data.limits import check_size
from lmnn_core.utils.arrays import Ints

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<((?:\w+:)?c) [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</).*?</\1>', re.DOTALL)
_HARMLESS_CELLS = 1_000_000
_GAP = 500  # empty rows or columns in a run
_FEW_CELLS = 100


def without_far_cells(name: str, path: Path) -> tuple[BinaryIO, list[str]]:
    """The workbook, and the cells, such as Z1048576, that were taken out of it."""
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
    """The last before a wide gap that only a few cells lie beyond."""
    ordered = np.sort(places)
    few = min(_FEW_CELLS, len(ordered) // 4)
    gaps = np.flatnonzero(np.diff(ordered) > _GAP)
    return int(ordered[next((gap for gap in gaps if len(ordered) - 1 - gap <= few), -1)])


def _column_number(letters: bytes) -> int:
    return int(sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1])))
