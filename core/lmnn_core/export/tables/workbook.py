"""Writes sheets as an Excel workbook, in which text is always stored as text."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from lmnn_core.export.tables.sheet import Sheet
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import quoted

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_575, 16_384, 32_767  # Excel's, less the header row
_BLOCK_CELLS = 2**15


def check_fits_workbook(rows: int, columns: int) -> None:
    for count, limit, what in ((rows, _MOST_ROWS, "rows"), (columns, _MOST_COLUMNS, "columns")):
        if count > limit:
            raise InputError(f"An Excel sheet holds {limit:,} {what}, not {count:,}. Choose CSV instead.")


def write_workbook(stream: IO[bytes], sheets: Sequence[Sheet], monitor: Monitor) -> None:
    for sheet in sheets:
        check_fits_workbook(len(sheet.table), len(sheet.names))
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "workbook.xlsx")
        options = {"constant_memory": True, "tmpdir": folder, "nan_inf_to_errors": True, "use_zip64": True}
        try:
            with Workbook(path, options) as workbook:
                for sheet in sheets:
                    _fill(workbook, sheet, monitor)
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError inside
        with path.open("rb") as finished:
            shutil.copyfileobj(finished, stream)


def _fill(workbook: Any, sheet: Sheet, monitor: Monitor) -> None:
    page, bold = workbook.add_worksheet(sheet.title), workbook.add_format({"bold": True})
    page.add_write_handler(str, _write_text)
    names = sheet.names
    page.freeze_panes(1, 0)
    for place, name in enumerate(names):
        page.set_column(place, place, min(max(len(name) + 2, 12 if place else 20), 40))
    page.write_row(0, 0, names, bold)
    line = 0
    for columns in sheet.blocks(_BLOCK_CELLS, monitor):
        for cells in zip(*(column.to_pylist() for column in columns), strict=True):
            line += 1
            page.write_row(line, 0, cells)


def _write_text(page: Any, row: int, column: int, text: str, style: Any = None) -> Any:
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"The text {quoted(text)} is too long for a cell in Excel. Choose CSV instead.")
    if text.startswith("<r>"):  # XlsxWriter would take it for its own markup
        return page.write_rich_string(row, column, text[0], text[1], text[2:])
    return page.write_string(row, column, text, style) if text else 0
