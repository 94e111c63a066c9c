"""What a row is called on screen: its id where the table has one, else its number in the file."""

from weakref import WeakKeyDictionary

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.rows import Rows, row_name
from lmnn_core.utils.arrays import Ints

_LONGEST_ID = 40
_id_columns = WeakKeyDictionary[Dataset, str | None]()


def id_column(dataset: Dataset) -> str | None:
    """The first text column whose cells are short, never empty and never the same."""
    if dataset not in _id_columns:
        sentences = set(dataset.encoders or ()) - set(dataset.thumbnails or ())
        cells = ((name, texts.tolist()) for name, texts in dataset.notes.items() if name not in sentences)
        _id_columns[dataset] = next((name for name, texts in cells if _are_ids(texts)), None)
    return _id_columns[dataset]


def name_of_row(dataset: Dataset, row: int) -> str:
    column = id_column(dataset)
    return row_name(dataset.row_keys[row]) if column is None else str(dataset.notes[column][row])


def name_among(dataset: Dataset, rows: Rows, keys: Ints, place: int) -> str:
    """Of a row that is set aside. `keys` are those of `rows`."""
    column = id_column(dataset)
    return str((column is not None and rows.notes[column][place]) or row_name(keys[place]))


def _are_ids(texts: list[str]) -> bool:
    return all(texts) and len(set(texts)) == len(texts) and max(map(len, texts)) <= _LONGEST_ID
