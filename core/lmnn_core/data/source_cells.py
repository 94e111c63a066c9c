"""A file's cells as the user wrote them, kept so that their own table can be given back to them.

Arrow is imported on first use, since a `Dataset` is known before the window appears.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.errors import InputError


@dataclass(frozen=True, eq=False)
class SourceCells:
    """The columns of one file, in its order, whatever their roles."""

    names: tuple[str, ...]
    row_keys: Ints  # of every row of the file, also those that the dataset lacks
    decimal: str
    packed: NDArray[np.uint8]  # an Arrow stream under zstd, which takes less room than the file

    @classmethod
    def of(cls, columns: Mapping[str, Any], row_keys: Ints, decimal: str) -> Self:
        """Packs Arrow columns of text. One that is None keeps its place, and is spelt from its values."""
        import pyarrow as pa

        table = pa.table({name: cells for name, cells in columns.items() if cells is not None})
        sink = pa.BufferOutputStream()
        with (
            pa.CompressedOutputStream(sink, "zstd") as stream,
            pa.ipc.new_stream(stream, table.schema) as ipc,
        ):
            ipc.write_table(table)
        return cls(tuple(columns), row_keys, decimal, np.frombuffer(sink.getvalue(), np.uint8).copy())

    def unpacked(self) -> dict[str, Any]:
        import pyarrow as pa

        try:
            with pa.CompressedInputStream(pa.BufferReader(self.packed), "zstd") as stream:
                table = pa.ipc.open_stream(stream).read_all()
            table.validate(full=True)
            if table.num_columns and len(table) != len(self.row_keys):
                raise ValueError("There is not a cell for each row.")
            return {
                name: cells.cast(pa.string())
                for name, cells in zip(table.column_names, table.columns, strict=True)
            }
        except (pa.ArrowException, OSError, ValueError) as error:
            raise InputError(
                "The saved copy of the table's cells is damaged. Read the file again."
            ) from error
