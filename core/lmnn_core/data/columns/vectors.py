"""A column of lists as many features. `encoded_columns.py` has the sentences and pictures."""

from lmnn_core.data.columns.column import Column
from lmnn_core.data.columns.lists import read_lists
from lmnn_core.data.dataset import Feature
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.wording import quoted


def read_vectors(file: str, column: Column, row_numbers: Ints, length: int | None) -> Floats:
    """(rows, length), from a list in each cell."""
    return read_lists(f"the column {quoted(column.name)} of {file}", column.cells, row_numbers, length)


def vector_features(name: str, length: int) -> list[Feature]:
    return [Feature(f"{name}[{place + 1}]", part_of=name) for place in range(length)]
