"""Guesses what a column is if it is not the class: a feature, an id, a group, sentences or pictures."""

import re
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.dataset import Role
from lmnn_core.data.inference import vocabulary as known
from lmnn_core.data.parsing.column import Column
from lmnn_core.data.table import numbered
from lmnn_core.encoders.encoder import PICTURE_SUFFIXES

_MOST_CATEGORIES = 100
_NEARLY_ALL = 0.85  # ids may repeat now and then
_ENOUGH_ROWS = 20  # below this, measurements differ or rise by chance
_DATE = re.compile(
    r"(\d{1,4}([-/.])\d{1,2}\2\d{2,4}|\d{1,2}:\d\d"
    r"|\d{1,2}[- ][a-z]{3,9}[- ]\d{2,4}|[a-z]{3,9} \d{1,2}, \d{4})(?!\d)",
    re.IGNORECASE,
)

_SAMPLED_CELLS, _FEWEST_WORDS = 200, 3


class Guess(NamedTuple):
    role: Role
    is_doubtful: bool = False


def marks_split(column: Column) -> bool:
    """Whether a column says of each row 'train' or 'test'."""
    if column.is_numeric or not 2 <= len(column.counts) <= 6:
        return False
    values = {value.lower() for value in pc.unique(column.texts).to_pylist()}
    return values <= known.TRAINING_WORDS | known.TEST_WORDS and bool(values & known.TEST_WORDS)


def holds_dates(column: Column) -> bool:
    texts = [text for text in column.texts[:50].to_pylist() if text]
    return sum(_DATE.match(text) is not None for text in texts) > len(texts) / 2


def _holds_vectors(column: Column) -> bool:
    """Whether the cells are lists of one length. Short ones that repeat, as [0, 5], are categories."""
    [(length, count)] = column.list_lengths.most_common(1) or [(0, 0)]
    if not count or count < 0.8 * column.list_lengths.total():
        return False
    if pa.types.is_list(column.cells.type):
        return not known.is_called_class(column.name)
    if length < 2 or known.is_called_class(column.name):
        return False
    return length > 3 or 2 * len(pc.unique(column.cells)) > min(len(column.cells), 2 * _MOST_CATEGORIES)


def guess_role(index: int, columns: Sequence[Column]) -> Guess:
    """Guesses from the file's declaration, else from the column's name, else from its cells."""
    column = columns[index]
    if role := _declared_role(column):
        return Guess(role)
    if column.declared is None and _holds_vectors(column):
        return Guess(Role.VECTOR)
    if not column.is_numeric and column.is_too_large:  # to be refused with that cause
        return Guess(Role.NUMERIC)
    if (column.is_numeric and not len(column.present)) or marks_split(column):
        return Guess(Role.IGNORED)
    words = known.words_of(column.name)
    if guess := _guess_by_name(column, words):
        return guess
    if not column.is_numeric:
        return _category_or_note(column, words)
    if column.is_whole:
        return _row_counter(index, column, words) or _count_or_id(index, columns, words)
    is_row_name = column.name == numbered(0) and columns[-1].name != numbered(len(columns) - 1)
    if is_row_name and len(column.counts) == len(column.cells):  # as R's 1.1, 1.2
        return Guess(Role.NOTE, True)
    if _counts_replicates(column):
        return Guess(Role.NOTE, known.ID_WORDS.isdisjoint(words))
    return Guess(Role.NUMERIC)


def _counts_replicates(column: Column) -> bool:
    """Whether numbers are ids such as 1.1 to 1.12 and then 2.1, whose decimals count from 1 in each whole."""
    if np.count_nonzero(np.diff(np.floor(column.present[:_ENOUGH_ROWS])) == 0) < _ENOUGH_ROWS / 2 - 1:
        return False
    found = [re.fullmatch(r"(\d+)[.,]([1-9]\d?)", text) for text in column.texts[:_SAMPLED_CELLS].to_pylist()]
    pairs = [(int(each[1]), int(each[2])) for each in found if each]
    if len(pairs) < max(len(found), _ENOUGH_ROWS):
        return False
    wholes, counts = np.transpose(pairs)
    return bool(np.where(np.diff(wholes) == 0, np.diff(counts) == 1, counts[1:] == 1).mean() >= 0.9)


def _declared_role(column: Column) -> Role | None:
    if column.declared == Role.NOTE and _names_subjects(column):
        return Role.GROUP
    if column.declared == Role.GROUP:
        return Role.GROUP if len(column.counts) >= 4 else Role.NOTE
    if column.declared == Role.CLASS:
        return Role.NOTE  # as a feature, the file's own class could give another one away
    return column.declared if column.declared in (Role.NUMERIC, Role.NOTE, Role.IGNORED, Role.IMAGE) else None


def _telling_words(column: Column) -> set[str]:
    """Gives the words of a name but for 'id', 'number' and the like, and none for a measurement."""
    words = set(known.words_of(column.name)) - known.ID_WORDS - known.MAYBE_ID_WORDS - {"name"}
    # Rep1 and Rep2 hold the replicates' measurements.
    is_replicate = words <= known.REPLICATE_WORDS and not re.search(r"\d", column.name)
    is_telling = words <= known.GROUP_WORDS or is_replicate
    return words if is_telling and (not column.is_numeric or column.is_whole) else set()


def _names_subjects(column: Column) -> bool:
    words = _telling_words(column)
    return bool(words) and words <= known.GROUP_WORDS and 4 <= len(column.counts) <= len(column.cells) / 2


def _guess_by_name(column: Column, words: list[str]) -> Guess | None:
    is_measured = column.is_numeric and not column.is_whole
    if _telling_words(column):
        return Guess(Role.GROUP if _names_subjects(column) else Role.NOTE)
    if known.DATE_WORDS.intersection(words[-1:]) and column.declared != Role.CATEGORY:
        return Guess(Role.NOTE)
    has_id_word = known.ID_WORDS.intersection(words[:1] + words[-1:])
    if has_id_word and (not is_measured or column.name.lower() == "id"):
        return Guess(Role.NOTE, is_measured)
    return None


def _category_or_note(column: Column, words: list[str]) -> Guess:
    filled, distinct = column.counts.sum(), len(column.counts)
    is_varied = distinct > min(_MOST_CATEGORIES, max(filled / 2, 3))
    is_occasional = distinct == filled < len(column.cells) / 2
    if is_varied or is_occasional or holds_dates(column) or known.NOTE_WORDS.intersection(words[-1:]):
        return Guess(Role.NOTE, is_varied and len(column.present) > filled / 5)  # or numbers, oddly written?
    return Guess(Role.CATEGORY)


def _is_id_name(words: list[str]) -> bool:
    return bool(words) and (set(words) <= known.MAYBE_ID_WORDS or words[-1] in ("no", "nr"))


def _is_unnamed_first(index: int, column: Column, words: list[str]) -> bool:
    return index == 0 and (column.name in (numbered(0), "X", "V1", "level_0") or not words)


def _row_counter(index: int, column: Column, words: list[str]) -> Guess | None:
    """Takes whole numbers that count up as an id. They may skip rows, or start again in each class."""
    values = column.present
    rows, is_unnamed = len(values), _is_unnamed_first(index, column, words)
    if (np.diff(values) == 1).sum() < (rows - 1) * (0.8 if rows >= _ENOUGH_ROWS else 1):
        return None
    if (_is_id_name(words) or is_unnamed) and rows >= 3:
        return Guess(Role.NOTE, is_unnamed and rows < _ENOUGH_ROWS / 2)
    if (index == 0 or np.ptp(values) + 1 >= rows) and rows >= _ENOUGH_ROWS / 2:
        return Guess(Role.NOTE, True)
    return None


def _count_or_id(index: int, columns: Sequence[Column], words: list[str]) -> Guess:
    """Tells whole numbers that measure from those that identify, of which nearly all differ."""
    column, values = columns[index], columns[index].present
    rows, span = len(values), np.ptp(values) + 1
    if min(span, len(column.counts)) < _NEARLY_ALL * rows:
        return Guess(Role.NUMERIC)
    if _is_id_name(words):
        return Guess(Role.NOTE)
    if rows < _ENOUGH_ROWS:
        return Guess(Role.NUMERIC)

    is_unnamed, is_rising = _is_unnamed_first(index, column, words), (np.diff(values) > 0).all()
    is_shuffled_count = span < 1.5 * rows and len(column.counts) == rows
    if is_shuffled_count or (index == 0 and is_rising):
        return Guess(Role.NOTE, not is_unnamed)
    if any(re.fullmatch(r"0\d+", text) for text in column.texts[:200].to_pylist()):
        return Guess(Role.NOTE, True)
    if index == 0 and _first_dwarfs_others(columns):
        return Guess(Role.NOTE) if is_unnamed else Guess(Role.NUMERIC, True)
    could_be_id = bool(words) and (words[-1] in ("number", "code", "key") or words[-1].endswith("id"))
    if could_be_id and is_rising:
        return Guess(Role.NOTE)
    return Guess(Role.NUMERIC, is_unnamed or could_be_id)


def _first_dwarfs_others(columns: Sequence[Column]) -> bool:
    others = (np.abs(other.numbers.values[:1000]) for other in columns[1:50] if other.is_numeric)
    largest = max((np.nan_to_num(values).mean() for values in others), default=np.inf)
    return bool(np.median(columns[0].present) > 50 * largest)


def worth_encoding(columns: Sequence[Column], notes: Sequence[int], *, or_words: bool) -> dict[int, Role]:
    """Finds the notes that are pictures or sentences, or else, with `or_words`, the wordiest one."""
    samples = {index: cells for index in notes if (cells := _sample(columns[index]))}
    found = {index: Role.IMAGE for index, cells in samples.items() if _are_pictures(cells)}
    worded = [index for index in samples if index not in found and _is_worded(columns[index], samples[index])]
    found |= {
        index: Role.TEXT for index in worded if median(map(_count_words, samples[index])) >= _FEWEST_WORDS
    }
    if or_words and worded and not found:
        return {max(worded, key=lambda index: median(map(len, samples[index]))): Role.TEXT}
    return found


def _sample(column: Column) -> list[str]:
    if not pa.types.is_string(column.cells.type) or column.list_lengths:
        return []
    head = column.cells[: 10 * _SAMPLED_CELLS]
    return list(head.filter(pc.not_equal(head, ""))[:_SAMPLED_CELLS].to_pylist())


def _are_pictures(cells: Sequence[str]) -> bool:
    return sum(cell.lower().endswith(PICTURE_SUFFIXES) for cell in cells) >= 0.8 * len(cells)


def _is_worded(column: Column, cells: Sequence[str]) -> bool:
    words = known.words_of(column.name)
    if known.ID_WORDS.intersection(words[:1] + words[-1:]) or holds_dates(column):
        return False
    text = "".join(cell[:200] for cell in cells)
    letters, digits = sum(map(str.isalpha, text)), sum(map(str.isdigit, text))
    return letters > (1 if " " in text else 20) * digits and letters > len(text) / 3


def _count_words(text: str) -> float:
    """Estimates the number of words, also in Chinese, Japanese and Thai, which have no spaces."""
    return len(text.split()) + sum(letter >= "\u0e00" and letter.isalpha() for letter in text[:100]) / 3
