"""A table on its way to a CSV file or a workbook."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pyarrow as pa

from lmnn_core.data.table import distinct_names
from lmnn_core.utils.monitor import Monitor

_FEWEST_ROWS = 128  # in a block, or a wide table would spend its time on calls for each column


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
        """Columns are lists, or arrays of numpy or Arrow. NaN and None become empty cells."""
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
        """The user's columns between ours. Ours keep their names, since scripts look for them."""
        ours = [*first, *last, *late_names]
        names = distinct_names([*ours, *(name for name, _ in users)])[len(ours) :]
        columns = [*first.values(), *(column for _, column in users), *last.values()]
        return cls(title, cls.of(title, [*first, *names, *last], columns).table, late_names, late_columns)

    def blocks(self, cells: int, monitor: Monitor) -> Iterator[list[Any]]:
        """The columns of about that many cells at a time."""
        rows, step = self.table.num_rows, max(cells // len(self.names), _FEWEST_ROWS)
        for start in range(0, rows, step):
            monitor.step(f"Writing {self.title}", start / rows)
            held = [column.combine_chunks() for column in self.table.slice(start, step).columns]
            late = self.late_columns(slice(start, start + step))
            yield [*held, *(each if isinstance(each, pa.Array) else pa.array(each) for each in late)]
