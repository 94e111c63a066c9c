"""How a row is shown to the user: its name, and the sentence or picture that it stands for."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.rows import MAIN, Rows, row_keys, row_name

_LONGEST_ID = 40
_id_columns = WeakKeyDictionary[Dataset, str | None]()


def id_column(dataset: Dataset) -> str | None:
    """Finds the first text column whose cells are short, never empty and never the same."""
    if dataset not in _id_columns:
        sentences = set(dataset.encoders or ()) - set(dataset.thumbnails or ())
        cells = ((name, texts.tolist()) for name, texts in dataset.notes.items() if name not in sentences)
        _id_columns[dataset] = next((name for name, texts in cells if _are_ids(texts)), None)
    return _id_columns[dataset]


def name_of_row(dataset: Dataset, row: int) -> str:
    """Names a row by its number in the file, as the tables and the report do, and adds any id."""
    return name_among(dataset, dataset, row)


def name_among(dataset: Dataset, rows: Rows | Dataset, place: int) -> str:
    """Names one of some rows of the dataset, such as the unlabelled ones."""
    origin = MAIN if rows.origins is None else rows.origins[place]
    number, column = row_name(int(row_keys(rows.row_numbers[place], np.array(origin)))), id_column(dataset)
    if column is None or (own := str(rows.notes[column][place])) in ("", number):
        return number
    return f"{number} ({column} {own})" if own.isdecimal() else f"{number} ({own})"


@dataclass(frozen=True)
class RowContent:
    """The sentence and the picture that a row stands for. Each is empty where the row has none."""

    sentence: str = ""
    thumbnail: str = ""  # a JPEG in base 64
    path: str = ""

    def __bool__(self) -> bool:
        return bool(self.sentence or self.thumbnail)


def row_content(dataset: Dataset, row: int, among: Rows | None = None) -> RowContent:
    """Looks up a row's sentence and picture, in `among` (such as the unlabelled rows) or the dataset."""
    rows, encoders = dataset if among is None else among, dataset.encoders or {}
    sentences = (rows.notes[name][row] for name, encoder in encoders.items() if encoder.kind == "text")
    pictures = ((cells[row], rows.notes[name][row]) for name, cells in (rows.thumbnails or {}).items())
    thumbnail, path = next((each for each in pictures if each[0]), ("", ""))
    return RowContent(" · ".join(filter(None, sentences)), thumbnail, path)


def thumbnail(dataset: Dataset, row: int) -> NDArray[np.uint8]:
    """Draws a row of pixel columns in grey, from black at its least value to white at its greatest."""
    picture = np.nan_to_num(dataset.values[row][dataset.image_layout])
    return np.ascontiguousarray(255 * (picture - picture.min()) / (np.ptp(picture) or 1), np.uint8)


def _are_ids(texts: list[str]) -> bool:
    return all(texts) and len(set(texts)) == len(texts) and max(map(len, texts)) <= _LONGEST_ID
