"""A small side file as columns of text. No line is taken for a header, a title or units."""

from collections.abc import Sequence

from lmnn_core.data.columns.column import columns_of
from lmnn_core.data.dataset import ReadOptions
from lmnn_core.data.readers.opening import read_table
from lmnn_core.utils.monitor import Monitor


def read_cells(path: str, monitor: Monitor, sheets: Sequence[str] = ()) -> tuple[list[list[str]], str]:
    """The columns, and the decimal mark. Where the format itself names columns, a name is the first cell.

    Of a workbook, the first of `sheets` that it has is read.
    """
    _, table = read_table(path, ReadOptions(header_row=0), monitor)
    if sheet := next((each for each in sheets if each in table.parts), None):
        _, table = read_table(path, ReadOptions(header_row=0, part=sheet), monitor)
    columns = columns_of(table, None)
    return [[each.name] * table.has_names + each.texts.to_pylist() for each in columns], columns[0].decimal
