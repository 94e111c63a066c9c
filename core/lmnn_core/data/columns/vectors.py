"""Roles under which one column gives many features. Training, test and new rows all pass through here."""

from collections.abc import Callable, Mapping

from lmnn_core.arrays import Floats, Ints
from lmnn_core.data.columns.column import Column
from lmnn_core.data.columns.lists import read_lists
from lmnn_core.data.dataset import Feature, Role
from lmnn_core.data.table import Cells
from lmnn_core.wording import quoted

# From where the cells are (for messages), the cells, their row numbers and the length if it is known.
_READERS: Mapping[Role, Callable[[str, Cells, Ints, int | None], Floats]] = {Role.VECTOR: read_lists}
VECTOR_ROLES = tuple(_READERS)


def read_vectors(role: Role, file: str, column: Column, row_numbers: Ints, length: int | None) -> Floats:
    """(rows, length)."""
    return _READERS[role](f"the column {quoted(column.name)} of {file}", column.cells, row_numbers, length)


def vector_features(name: str, length: int) -> list[Feature]:
    return [Feature(f"{name}[{place + 1}]", part_of=name) for place in range(length)]
