"""The sentence or the picture that a row stands for."""

from dataclasses import dataclass

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.rows import Rows


@dataclass(frozen=True)
class Thing:
    """Each is empty where the row has none."""

    sentence: str = ""
    thumbnail: str = ""  # a JPEG in base 64
    path: str = ""

    def __bool__(self) -> bool:
        return bool(self.sentence or self.thumbnail)


def thing_of(dataset: Dataset, row: int, among: Rows | None = None) -> Thing:
    """`row` is of `among`, such as the rows without a class, or else of the dataset."""
    rows, encoders = dataset if among is None else among, dataset.encoders or {}
    sentences = (rows.notes[name][row] for name, encoder in encoders.items() if encoder.kind == "text")
    pictures = ((cells[row], rows.notes[name][row]) for name, cells in (rows.thumbnails or {}).items())
    thumbnail, path = next((each for each in pictures if each[0]), ("", ""))
    return Thing(" · ".join(filter(None, sentences)), thumbnail, path)
