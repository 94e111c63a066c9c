"""A small side file as columns of text. No line is taken for a header, a title or units."""

from lmnn_core.data.columns.column import columns_of
from lmnn_core.data.dataset import ReadOptions
from lmnn_core.data.readers.opening import read_table
from lmnn_core.monitor import Monitor


def read_cells(path: str, monitor: Monitor) -> tuple[list[list[str]], str]:
    """The columns, and the decimal mark. Where the format itself names columns, a name is the first cell."""
    _, table = read_table(path, ReadOptions(header_row=0), monitor)
    columns = columns_of(table, None)
    return [[each.name] * table.has_names + each.texts.to_pylist() for each in columns], columns[0].decimal
