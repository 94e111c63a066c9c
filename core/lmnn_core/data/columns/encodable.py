"""Tells a column of sentences or of picture paths from one of ids."""

from collections.abc import Sequence
from statistics import median

import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.columns import vocabulary as known
from lmnn_core.data.columns.column import Column
from lmnn_core.data.columns.role_guess import holds_dates
from lmnn_core.data.dataset import Role
from lmnn_core.encoders.encoder import PICTURE_SUFFIXES

_SAMPLED_CELLS, _FEWEST_WORDS = 200, 3


def worth_encoding(columns: Sequence[Column], notes: Sequence[int], *, or_words: bool) -> dict[int, Role]:
    """Among `notes`, those of pictures or sentences. With `or_words`, else the one of the longest words."""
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
    """Chinese, Japanese and Thai have no spaces."""
    return len(text.split()) + sum(letter >= "\u0e00" and letter.isalpha() for letter in text[:100]) / 3
