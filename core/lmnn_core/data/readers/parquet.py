"""Apache Parquet."""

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
    return table_of_columns(file.name, zip(content.column_names, content.columns, strict=True), len(content))
