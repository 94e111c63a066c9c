"""Which of the first rows of a sheet or text file names the columns, and where the data begins."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from lmnn_core.data.inference.vocabulary import CLASS_NAMES, ID_WORDS, is_called_class, is_unit
from lmnn_core.data.parsing.numbers import NO_NUMBER, is_bare_number, is_limit, is_number

Row = Sequence[str]


class Heading(NamedTuple):
    header: int | None
    skipped: list[int]  # titles above the header, and units below it
    is_doubtful: bool = False


def find_heading(rows: Sequence[Row], header: int | None = None, is_given: bool = False) -> Heading:
    """`rows` are the first that are not blank. The later half of them shows what data looks like."""
    body = rows[len(rows) // 2 :]
    usual_fill = median(sum(map(bool, row)) for row in body)
    columns = list(zip(*body, strict=True))
    # Above plain numbers, "400nm" is a name.
    numeric = {
        index: is_bare_number if _balance(cells[-15:], is_bare_number) > 0 else is_number
        for index, cells in enumerate(columns)
        if _balance(cells[-15:]) > 0 and not _has_usual_word(index, rows)
    }
    used = [any(cells) for cells in columns]

    def is_thin(row: Row) -> bool:
        filled = sum(map(bool, row)) + (len(row) == 2 and not row[0] and row is rows[0])  # a blank corner
        return filled < min(2, usual_fill) or filled < usual_fill / 2

    def is_wordy(row: Row) -> bool:
        return sum(_balance([row[index]], test) for index, test in numeric.items()) < 0

    def is_data(row: Row) -> bool:
        return not is_thin(row) and not is_wordy(row)

    def fitness(index: int) -> int:
        """Units and group names repeat; a long title spills past the data."""
        inside = {cell for cell, is_used in zip(rows[index], used, strict=True) if cell and is_used}
        spilt = sum(bool(cell) for cell, is_used in zip(rows[index], used, strict=True) if not is_used)
        return 2 * len(inside) - spilt

    start = next((i for i in range(len(rows)) if all(map(is_data, rows[i : i + 3]))), len(rows) - 1)
    is_doubtful = False
    if not is_given:
        wordy = [i for i in range(start) if is_wordy(rows[i]) and not is_thin(rows[i])]
        header = max(wordy, key=fitness, default=None)
        first = next((i for i in range(start) if is_data(rows[i])), start)
        if header is not None and header - 1 in wordy and _is_units(rows[header]):
            header -= 1
        if header is None or (header > first and not _repeats_nothing(rows[header], rows)):
            is_header, is_doubtful = _names_columns(rows[first], rows[first + 1 :], list(numeric))
            header = first if is_header else None

    def is_remark(row: Row) -> bool:
        is_out_of_place = is_wordy(row) or (is_thin(row) and header is None)
        # A name that is merged down over the row of units stands in both rows.
        others = [other for index, other in enumerate(rows) if index != header]
        return is_out_of_place and _balance(row) < 0 and _repeats_nothing(row, others)

    above = 0 if header is None else header + 1
    remarks = []
    for index in range(above, start):
        if not is_remark(rows[index]):
            break
        remarks.append(index)
    return Heading(header, [*range(above - 1), *remarks], is_doubtful)


def _balance(cells: Row, is_number: Callable[[str], bool] = is_number) -> int:
    """Numbers less words."""
    return sum(
        1 if is_number(cell) else -1 for cell in cells if cell.lower() not in NO_NUMBER and not is_limit(cell)
    )


def _is_units(row: Row) -> bool:
    return 2 * sum(map(is_unit, row)) > sum(map(bool, row))


def _has_usual_word(index: int, rows: Sequence[Row]) -> bool:
    """As in a column of 2, 4 and "more"."""
    distinct = {row[index] for row in rows}
    words = [cell for cell in distinct if _balance([cell], is_bare_number) < 0] if len(distinct) <= 12 else []
    return any(len({tuple(row) for row in rows if row[index] == word}) > 2 for word in words)


def _repeats_nothing(row: Row, rows: Sequence[Row]) -> bool:
    """True of a header; a row of data with words for numbers still shares its class with others."""
    return all(
        not cell or sum(other[index] == cell for other in rows) <= rows.count(row)
        for index, cell in enumerate(row)
    )


def _names_columns(row: Row, below: Sequence[Row], numeric: Sequence[int]) -> tuple[bool, bool]:
    """Whether a row that has no words above numbers is a header even so, and whether that is doubtful."""
    if not below:
        return _balance(row) == -len(row), False
    seen = [Counter(cells) for cells in zip(*below, strict=True)]
    is_new = [cell not in seen[index] for index, cell in enumerate(row)]
    repeating = [is_new[i] for i in range(len(row)) if i not in numeric and len(seen[i]) < len(below)]
    if not numeric or (repeating and not any(row[index] for index in numeric)):
        return 2 * sum(repeating) >= len(repeating), False

    few = [is_new[i] for i in range(len(row)) if i not in numeric and 5 * len(seen[i]) <= len(below)]
    if len(few) >= 4 and all(few):  # numbered samples, each beside a column of flags
        return True, False

    # Wavelengths, years, or the 0, 1, 2 of a table that had no names.
    words = [i for i, cell in enumerate(row) if cell.lower() not in NO_NUMBER and not is_number(cell)]
    if any(is_new[i] and row[i].lower() in CLASS_NAMES | ID_WORDS for i in words):
        return True, False
    steps = _steps(row)
    is_ordered = _is_ordered(steps)
    if is_ordered and len(steps) >= 7 and not any(_is_ordered(_steps(other)) for other in below[:20]):
        return True, False
    odd_words = [i for i in words if is_new[i] and (i in numeric or 2 * len(seen[i]) <= len(below))]
    if odd_words and is_ordered:
        return True, len(steps) < 5 and len(set(steps)) > 1
    is_count = set(steps) == {1} and row[numeric[0]] in ("0", "1") and "." not in "".join(row)
    is_count &= all(is_new[i] for i in words)
    return is_count and any(is_new), is_count and 2 * sum(is_new) <= len(row)


def _steps(row: Row) -> list[float]:
    figures = [float(cell.replace(",", ".")) for cell in row if re.fullmatch(r"-?\d+([.,]\d+)?", cell)]
    return [after - before for before, after in pairwise(figures)]


def _is_ordered(steps: Sequence[float]) -> bool:
    return len(steps) >= 2 and (min(steps) > 0 or max(steps) < 0)


def joined_names(upper: Row, lower: Row, first_data: Row) -> list[str] | None:
    """'Leaf' above 'length' and 'width' gives 'Leaf length' and 'Leaf width'.

    None where one of the two rows names every column by itself, or where joining them is no better.
    """

    def count_named(names: Row) -> int:
        return len({name for name, cell in zip(names, first_data, strict=True) if name and cell})

    if any(_balance(row) >= 0 or sum(map(bool, row)) < 2 for row in (upper, lower)):
        return None
    names, span = [], ""
    for above, below, cell in zip(upper, lower, first_data, strict=True):
        is_spanned = below and _balance([cell]) >= 0 and not is_called_class(below)
        span = above or (span if is_spanned else "")
        names.append(below if span == below else f"{span} {below}".strip())
    # Above row names, the corner may be blank.
    alone = max(count_named(row) + bool(first_data[0] and not row[0]) for row in (upper, lower))
    return names if count_named(names) + bool(first_data[0] and not names[0]) > alone else None
