"""The outcome of reading a source, with all that is needed to review and correct it."""

from dataclasses import dataclass

from lmnn_core.data.dataset import Dataset, Pasted, ReadOptions, Role
from lmnn_core.utils.notices import Notice


@dataclass(frozen=True, eq=False)
class Preview:
    names: tuple[str, ...]
    roles: tuple[Role, ...]
    columns: tuple[tuple[str, ...], ...]  # the first cells of each
    row_numbers: tuple[int, ...]  # of those cells
    parts: tuple[str, ...]  # the sheets or variables
    part: str | None
    header_row: int | None  # 0 without a header; None where the format has no such choice
    separator: str | None
    encoding: str | None = None  # None where the format has no such choice
    is_transposed: bool | None = None  # the same
    labels_parts: tuple[str, ...] = ()  # the sheets of the file of labels
    labels_part: str | None = None
    file_columns: tuple[str, ...] = ()  # the names before any reshaping, of which `long` takes three
    has_columns: bool = True  # else its one column shows the lines of a text that could not be decoded


@dataclass(frozen=True, eq=False)
class Reading:
    source: str | Pasted
    name: str
    options: ReadOptions
    preview: Preview
    dataset: Dataset | None
    problem: str | None  # why there is no data set
    doubts: tuple[Notice, ...]  # guesses that the user should confirm
    objection: str | None = None  # why the data set must not be fitted until the user has chosen
    download: str | None = (
        None  # what must be downloaded before there is a data set, where that was not allowed
    )
    question: Notice | None = None  # the doubt behind the objection, where that is whether rows are samples

    @property
    def is_usable(self) -> bool:
        return self.dataset is not None and self.objection is None

    @property
    def needs_review(self) -> bool:
        return self.dataset is None or bool(self.doubts)
