"""A table on its way out, and its writers for CSV files and Excel workbooks."""

import codecs
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.table import distinct_names
from lmnn_core.export.formula_guard import FORMULA, HARMLESS
from lmnn_core.utils.cleanup import temporary_folder
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import quoted

_FEWEST_ROWS = 128  # in a block, or a wide table would spend its time on calls for each column
_CSV_BLOCK_CELLS = 2**18
# By decimal mark. With ; and tab, at which a spreadsheet in another locale would start a new cell.
_NEEDS_QUOTES = {".": r'[",;\t\r\n]', ",": r'[";\t\r\n]|,[^0-9]|[^0-9],'}
_SEPARATORS = {".": ",", ",": ";"}
# Most columns hold nothing else, and take one search in place of three.
_ORDINARY = r"^(-[0-9.]+(e[+\-]?[0-9]+)?|\w[\w .+\-]*)?$"
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_575, 16_384, 32_767  # Excel's, less the header row
_WORKBOOK_BLOCK_CELLS = 2**15


@dataclass(frozen=True, eq=False)
class Sheet:
    title: str
    table: Any  # a pyarrow.Table; an empty cell is null
    # Further columns, computed for a slice of rows at a time, so that they are never held whole.
    late_names: Sequence[str] = ()
    late_columns: Callable[[slice], Sequence[Any]] = lambda rows: ()

    @property
    def names(self) -> list[str]:
        return [*self.table.column_names, *self.late_names]

    @classmethod
    def of(cls, title: str, names: Sequence[str], columns: Sequence[Any]) -> Self:
        """Makes a sheet of lists, or arrays of numpy or Arrow. NaN and None become empty cells."""
        arrays = [
            column if isinstance(column, pa.Array | pa.ChunkedArray) else pa.array(column, from_pandas=True)
            for column in columns
        ]
        return cls(title, pa.table(arrays, names=list(names)))

    @classmethod
    def around(
        cls,
        title: str,
        first: Mapping[str, Any],
        users: Sequence[tuple[str, Any]],
        last: Mapping[str, Any],
        late_names: Sequence[str] = (),
        late_columns: Callable[[slice], Sequence[Any]] = lambda rows: (),
    ) -> Self:
        """Puts the user's columns between ours. In a clash ours keep their names, which scripts look for."""
        ours = [*first, *last, *late_names]
        names = distinct_names([*ours, *(name for name, _ in users)])[len(ours) :]
        columns = [*first.values(), *(column for _, column in users), *last.values()]
        return cls(title, cls.of(title, [*first, *names, *last], columns).table, late_names, late_columns)

    def blocks(self, cells: int, monitor: Monitor) -> Iterator[list[Any]]:
        """Yields the columns in blocks of rows, each of about that many cells."""
        rows, step = self.table.num_rows, max(cells // len(self.names), _FEWEST_ROWS)
        for start in range(0, rows, step):
            monitor.step(f"Writing {self.title}", start / rows)
            stored = [column.combine_chunks() for column in self.table.slice(start, step).columns]
            late = self.late_columns(slice(start, start + step))
            yield [*stored, *(each if isinstance(each, pa.Array) else pa.array(each) for each in late)]


def write_csv(stream: IO[bytes], sheet: Sheet, monitor: Monitor, decimal: str = ".") -> None:
    """Writes the shortest digits that read back as the same number.

    Arrow's writer quotes every text, after which MATLAB and R no longer take Apply's input for numbers."""
    header = pa.array(sheet.names)
    if not all(_is_ascii(column) for column in (header, *sheet.table.columns) if _is_text(column)):
        stream.write(codecs.BOM_UTF8)  # without which Excel garbles accents
    stream.write(_SEPARATORS[decimal].join(_cells(header, decimal).to_pylist()).encode() + b"\n")
    for columns in sheet.blocks(_CSV_BLOCK_CELLS, monitor):
        stream.write(_lines(columns, decimal))


def _lines(columns: Sequence[Any], decimal: str) -> bytes:
    # Texts are escaped all at once, since a pattern is compiled anew at each call.
    texts, rows = [column.cast(pa.string()) for column in columns if _is_text(column)], len(columns[0])
    escaped = _cells(pa.concat_arrays([*texts, pa.array([], pa.string())]), decimal)
    parts = (escaped.slice(place * rows, rows) for place in range(len(texts)))
    cells = [next(parts) if _is_text(column) else _cells(column, decimal) for column in columns]
    lines = pc.binary_join_element_wise(*cells, _SEPARATORS[decimal])
    return "\n".join([*lines.to_pylist(), ""]).encode()


def _cells(column: Any, decimal: str) -> Any:
    texts = column.cast(pa.string()).fill_null("")
    if not _is_text(column):
        return texts if decimal == "." else pc.replace_substring(texts, ".", decimal)
    if pc.all(pc.match_substring_regex(texts, _ORDINARY)).as_py():
        return texts
    is_formula = pc.and_not(
        pc.match_substring_regex(texts, FORMULA), pc.match_substring_regex(texts, HARMLESS)
    )
    texts = pc.if_else(is_formula, pc.binary_join_element_wise("'", texts, ""), texts)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, _NEEDS_QUOTES[decimal]), quoted, texts)


def _is_text(column: Any) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def _is_ascii(column: Any) -> bool:
    return bool(pc.all(pc.string_is_ascii(column), min_count=0).as_py())


def check_fits_workbook(rows: int, columns: int) -> None:
    for count, limit, what in ((rows, _MOST_ROWS, "rows"), (columns, _MOST_COLUMNS, "columns")):
        if count > limit:
            raise InputError(f"An Excel sheet holds {limit:,} {what}, not {count:,}. Choose CSV instead.")


def write_workbook(stream: IO[bytes], sheets: Sequence[Sheet], monitor: Monitor) -> None:
    """Writes a page for each sheet. Text is always stored as text."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    for sheet in sheets:
        check_fits_workbook(len(sheet.table), len(sheet.names))
    with temporary_folder() as folder:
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
    for columns in sheet.blocks(_WORKBOOK_BLOCK_CELLS, monitor):
        for cells in zip(*(column.to_pylist() for column in columns), strict=True):
            line += 1
            page.write_row(line, 0, cells)


def _write_text(page: Any, row: int, column: int, text: str, style: Any = None) -> Any:
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"The text {quoted(text)} is too long for a cell in Excel. Choose CSV instead.")
    if text.startswith("<r>"):  # XlsxWriter would take it for its own markup
        return page.write_rich_string(row, column, text[0], text[1], text[2:])
    return page.write_string(row, column, text, style) if text else 0
