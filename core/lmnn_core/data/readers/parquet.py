"""Apache Parquet."""

import numpy as np
import pyarrow as pa

from lmnn_core.data.dataset import Role
from lmnn_core.data.limits import check_size
from lmnn_core.data.readers.formats import BinaryFile
from lmnn_core.data.table import Table, distinct_names
from lmnn_core.wording import listed


def recognises(file: BinaryFile) -> bool:
    return file.start.startswith(b"PAR1\x15")


def read(file: BinaryFile) -> Table:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(file.path) as stored:
        check_size(file.name, stored.metadata.num_rows, stored.metadata.num_columns)
        content = stored.read()
    table = Table([], [], np.arange(1, len(content) + 1))
    left_out = []
    for column, cells in zip(content.column_names, content.columns, strict=True):
        kind = cells.type
        if pa.types.is_nested(kind) or "binary" in str(kind):
            left_out.append(column)
            continue
        if pa.types.is_dictionary(kind):
            table.declared[len(table.names)] = Role.CATEGORY
        if column.startswith("__index_level_"):  # a pandas index
            table.declared[len(table.names)] = Role.NOTE
        is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind)
        table.names.append(column)
        table.columns.append(cells if is_number else cells.cast(pa.string()).fill_null(""))
    table.names = distinct_names(table.names)
    if left_out:
        table.findings.add(
            "columns_left_out", f"Left out, as they hold lists or bytes: {listed(left_out)}.", doubt=True
        )
    return table
