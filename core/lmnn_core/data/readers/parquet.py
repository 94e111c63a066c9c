"""Apache Parquet."""

import numpy as np
import pyarrow as pa

from lmnn_core.data.limits import check_cells, check_size
from lmnn_core.data.readers.formats import BinaryFile
from lmnn_core.data.readers.typed_columns import table_of_columns
from lmnn_core.data.table import Table


def recognises(file: BinaryFile) -> bool:
    return file.start.startswith(b"PAR1\x15")


def read(file: BinaryFile) -> Table:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(file.path) as stored:
        about = stored.metadata
        check_size(file.name, about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        # A list counts for each of its entries.
        check_cells(
            file.name, sum(group.column(i).num_values for group in groups for i in range(group.num_columns))
        )
        content = stored.read()
    levels = (content.schema.pandas_metadata or {}).get("index_columns", [])
    columns = list(zip(content.column_names, content.columns, strict=True))
    index = [each for each in columns if each[0] in levels]
    for level in levels:
        if isinstance(level, dict):  # evenly spaced, so pandas stores only its ends
            steps = np.arange(level["start"], level["stop"], level["step"])
            if len(steps) == len(content):
                index.append((str(level["name"] or ""), pa.chunked_array([steps])))
    others = [each for each in columns if each[0] not in levels]
    return table_of_columns(file.name, others, len(content), index)
