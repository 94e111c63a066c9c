"""Which of the first rows of a sheet or text file names the columns, and where the data begins."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise, takewhile
from statistics import median
from typing import NamedTuple

from lmnn_core.data.inference.vocabulary import CLASS_NAMES, ID_WORDS, is_called_class, is_unit
from lmnn_core.data.parsing.numbers import NO_NUMBER, is_bare_number, is_limit, is_number

Row = Sequence[str]


class Heading(NamedTuple):
    header: int | None
    skipped: list[int]  # titles above the header, and units below it
    is_doubtful: bool = False


class _Body:
    """What a row of data looks like, judged by the later half of the first rows."""

    def __init__(self, rows: Sequence[Row]) -> None:
        body = rows[len(rows) // 2 :]
        columns = list(zip(*body, strict=True))
        self._first_row = rows[0]
        self._usual_fill = median(sum(map(bool, row)) for row in body)
        self._is_used = [any(cells) for cells in columns]
        # The test of a number, by numeric column. Above plain numbers, "400nm" is a name.
        self.numeric = {
            index: is_bare_number if _numbers_less_words(cells[-15:], is_bare_number) > 0 else is_number
            for index, cells in enumerate(columns)
            if _numbers_less_words(cells[-15:]) > 0 and not _has_usual_word(index, rows)
        }

    def is_thin(self, row: Row) -> bool:
        filled = sum(map(bool, row))
        if len(row) == 2 and not row[0] and row is self._first_row:  # a blank corner
            filled += 1
        return filled < min(2, self._usual_fill) or filled < self._usual_fill / 2

    def is_wordy(self, row: Row) -> bool:
        return sum(_numbers_less_words([row[index]], test) for index, test in self.numeric.items()) < 0

    def is_data(self, row: Row) -> bool:
        return not self.is_thin(row) and not self.is_wordy(row)

    def header_score(self, row: Row) -> int:
        """How well a row names the columns. Units and group names repeat; a title spills past the data."""
        cells = list(zip(row, self._is_used, strict=True))
        inside = {cell for cell, is_used in cells if cell and is_used}
        return 2 * len(inside) - sum(bool(cell) for cell, is_used in cells if not is_used)


def find_heading(rows: Sequence[Row], *, is_first_header: bool = False) -> Heading:
    """Finds the header, titles and units among the first rows that are not blank."""
    body = _Body(rows)
    start = next((i for i in range(len(rows)) if all(map(body.is_data, rows[i : i + 3]))), len(rows) - 1)
    header, is_doubtful = (0, False) if is_first_header else _guess_header(rows, start, body)
    below = 0 if header is None else header + 1
    remarks = takewhile(lambda index: _is_remark(rows[index], rows, header, body), range(below, start))
    return Heading(header, [*range(below - 1), *remarks], is_doubtful)


def _guess_header(rows: Sequence[Row], start: int, body: _Body) -> tuple[int | None, bool]:
    """The header's index, and whether that is doubtful. Steady data begins at the row `start`."""
    wordy = [index for index in range(start) if body.is_wordy(rows[index]) and not body.is_thin(rows[index])]
    first = next((index for index in range(start) if body.is_data(rows[index])), start)
    if wordy:
        header = max(wordy, key=lambda index: body.header_score(rows[index]))
        if header - 1 in wordy and _is_units(rows[header]):
            header -= 1
        if header <= first or _repeats_nothing(rows[header], rows):
            return header, False
    is_header, is_doubtful = _names_columns(rows[first], rows[first + 1 :], list(body.numeric))
    return first if is_header else None, is_doubtful


def _is_remark(row: Row, rows: Sequence[Row], header: int | None, body: _Body) -> bool:
    is_out_of_place = body.is_wordy(row) or (body.is_thin(row) and header is None)
    # A name that is merged down over the row of units stands in both rows.
    others = [other for index, other in enumerate(rows) if index != header]
    return is_out_of_place and _numbers_less_words(row) < 0 and _repeats_nothing(row, others)


def _numbers_less_words(cells: Row, is_number: Callable[[str], bool] = is_number) -> int:
    """Counts the cells that are numbers, less those that are words."""
    return sum(
        1 if is_number(cell) else -1 for cell in cells if cell.lower() not in NO_NUMBER and not is_limit(cell)
    )


def _is_units(row: Row) -> bool:
    return 2 * sum(map(is_unit, row)) > sum(map(bool, row))


def _has_usual_word(index: int, rows: Sequence[Row]) -> bool:
    """Whether a word is a regular value of a column, as in one of 2, 4 and 'more'."""
    distinct = {row[index] for row in rows}
    words = (
        [cell for cell in distinct if _numbers_less_words([cell], is_bare_number) < 0]
        if len(distinct) <= 12
        else []
    )
    return any(len({tuple(row) for row in rows if row[index] == word}) > 2 for word in words)


def _repeats_nothing(row: Row, rows: Sequence[Row]) -> bool:
    """Whether no cell recurs in its column. A row of data shares at least its class with others."""
    return all(
        not cell or sum(other[index] == cell for other in rows) <= rows.count(row)
        for index, cell in enumerate(row)
    )


def _names_columns(row: Row, below: Sequence[Row], numeric: Sequence[int]) -> tuple[bool, bool]:
    """Whether a row that has no words above numbers is a header even so, and whether that is doubtful."""
    if not below:
        return _numbers_less_words(row) == -len(row), False
    seen = [set(cells) for cells in zip(*below, strict=True)]
    is_new = [cell not in seen[index] for index, cell in enumerate(row)]
    variety = [len(values) for values in seen]
    texts = sorted(set(range(len(row))).difference(numeric))

    # A name is not among the values that repeat below it.
    repeating = [is_new[index] for index in texts if variety[index] < len(below)]
    if not numeric or (repeating and not any(row[index] for index in numeric)):
        return 2 * sum(repeating) >= len(repeating), False
    flags = [is_new[index] for index in texts if 5 * variety[index] <= len(below)]
    if len(flags) >= 4 and all(flags):  # numbered samples, each beside a column of flags
        return True, False
    return _are_numbers_names(row, below, numeric, is_new, variety)


def _are_numbers_names(
    row: Row, below: Sequence[Row], numeric: Sequence[int], is_new: Sequence[bool], variety: Sequence[int]
) -> tuple[bool, bool]:
    """Whether a row of numbers is a header, as wavelengths or years are, and whether that is doubtful."""
    words = [i for i, cell in enumerate(row) if cell.lower() not in NO_NUMBER and not is_number(cell)]
    new_words = [index for index in words if is_new[index]]
    if any(row[index].lower() in CLASS_NAMES | ID_WORDS for index in new_words):
        return True, False
    steps = _steps(row)
    if _is_ordered(steps):
        if len(steps) >= 7 and not any(_is_ordered(_steps(other)) for other in below[:20]):
            return True, False
        if any(index in numeric or 2 * variety[index] <= len(below) for index in new_words):
            return True, len(steps) < 5 and len(set(steps)) > 1
    # pandas writes 0, 1, 2 above a table that had no names.
    counts_up = set(steps) == {1} and row[numeric[0]] in ("0", "1") and "." not in "".join(row)
    if counts_up and new_words == words:
        return any(is_new), 2 * sum(is_new) <= len(row)
    return False, False


def _steps(row: Row) -> list[float]:
    figures = [float(cell.replace(",", ".")) for cell in row if re.fullmatch(r"-?\d+([.,]\d+)?", cell)]
    return [after - before for before, after in pairwise(figures)]


def _is_ordered(steps: Sequence[float]) -> bool:
    return len(steps) >= 2 and (min(steps) > 0 or max(steps) < 0)


def joined_names(upper: Row, lower: Row, first_data: Row) -> list[str] | None:
    """Joins two header rows: 'Leaf' above 'length' and 'width' gives 'Leaf length' and 'Leaf width'.

    None where one of the two rows names every column by itself, or where joining them is no better.
    """

    def count_named(names: Row) -> int:
        return len({name for name, cell in zip(names, first_data, strict=True) if name and cell})

    if any(_numbers_less_words(row) >= 0 or sum(map(bool, row)) < 2 for row in (upper, lower)):
        return None
    names, span = [], ""
    for above, below, cell in zip(upper, lower, first_data, strict=True):
        is_spanned = below and _numbers_less_words([cell]) >= 0 and not is_called_class(below)
        span = above or (span if is_spanned else "")
        names.append(below if span == below else f"{span} {below}".strip())
    # Above row names, the corner may be blank.
    alone = max(count_named(row) + bool(first_data[0] and not row[0]) for row in (upper, lower))
    return names if count_named(names) + bool(first_data[0] and not names[0]) > alone else None
