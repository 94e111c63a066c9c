"""Where a table may name its subjects: in the stems of ids such as 309_1, or in a feature's values."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.table import Cells
from lmnn_core.utils.arrays import Floats, Ints, Texts

_WORD = r"(?:rep(?:l|licate)?|run|inj|scan|visit|trial|tech|[rtv])"
_REPLICATE = (
    rf"(?i)^(?:(.+?)[-_. /#:]+(?:{_WORD}[-_. ]?)?\(?\d{{1,3}}\)?|(.+?)[-_. /#:]+[a-z]"
    rf"|(.*\d)(?:{_WORD}\d{{1,3}}|[a-z]))(?:\.[a-z][a-z0-9]{{1,4}})?$"  # the last is a file's suffix
)
_DATE_OR_SENTENCE = r"^\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}\b|^\d{1,2}:\d\d|( \S+){4}"
_MARKS = r" -/:-@\[-`{-~"  # spaces and punctuation
_PART = rf"[{_MARKS}]*(?:[0-9]+|[^0-9{_MARKS}]+)"  # a run of digits, or of letters in any script
_MOST_PARTS, _SCREENED_ROWS = 6, 200
FEWEST_GROUPS = 4
_MANY_VALUES, _FEW_ROWS, _JUDGED_VALUES = 10, 50, 100
_MOSTLY_PURE, _PURE = 0.3, 0.1  # changes of class within a value, as a share of those that chance gives
_ENOUGH_CHANGES = 12  # where chance gives so many, it gives at most one with probability 1e-4


def subjects_of(ids: Cells) -> Cells:
    """Each id without its replicate's number or letter."""
    return pc.replace_substring_regex(ids, _REPLICATE, r"\1\2\3")


def stem_groups(ids: Texts, labels: Ints) -> Iterator[Ints]:
    """Yields the groupings by the whole id, by each of its stems, and by an ending that names a subject."""
    coded = pa.array(ids, pa.string()).dictionary_encode()
    names, rows = coded.dictionary, coded.indices.to_numpy()

    def groups(stems: Cells) -> Ints:
        codes = stems.dictionary_encode().indices.to_numpy().astype(np.int64)[rows]
        is_blank = np.asarray(pc.equal(stems, ""))[rows]
        return np.where(is_blank, len(names) + np.arange(len(rows)), codes)

    yield groups(names)
    head = names[:_SCREENED_ROWS]
    if _share(head, _DATE_OR_SENTENCE) > 0.5 or _share(head, r"^\d*$") == 1:
        return
    stems = names
    for _ in range(_MOST_PARTS):
        cut = pc.replace_substring_regex(stems, rf"{_PART}[{_MARKS}]*$", "")
        longer, stems = stems, pc.if_else(pc.equal(cut, ""), stems, cut)
        if stems.equals(longer) or len(pc.unique(stems)) < FEWEST_GROUPS:
            break
        yield groups(stems)
    # Counting from the end misleads where only some ids have an ending, as in S1, S1_b and S2.
    if len(pc.unique(pc.count_substring_regex(head, _PART))) > 1:
        for count in range(1, _MOST_PARTS):
            yield groups(pc.replace_substring_regex(names, rf"^((?:{_PART}){{{count}}}).*", r"\1"))
    if _share(head, rf"[{_MARKS}]") > 0.5:
        endings = groups(pc.replace_substring_regex(names, rf"^[^{_MARKS}]*[{_MARKS}]+(.*)", r"\1"))
        if could_name_subjects(endings[: len(labels)].astype(np.float64), labels):
            yield endings


def could_name_subjects(column: Floats, labels: Ints) -> bool:
    """Whether a column has many values, each on a few rows that are mostly of one class."""
    # Sorting all rows would cost more than reading them, so a thirty-second of the values, by hash, go first.
    tried = np.flatnonzero((column + np.pi).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15) < 2**59)
    if np.count_nonzero(np.unique_counts(column[tried]).counts > 1) > _JUDGED_VALUES:
        changes = _changes(column[tried], labels[tried])[0]
        if changes.sum() > _ENOUGH_CHANGES + 2 * _MOSTLY_PURE * _gini(labels) * len(changes):
            return False
    sizes = np.unique_counts(column[~np.isnan(column)]).counts
    rows = sizes.sum()
    if 2 * rows < len(column) or not max(_MANY_VALUES, 1.5 * (labels.max() + 1)) <= len(sizes) <= 0.9 * rows:
        return False
    is_even = sizes.max() <= 3 * sizes.mean()
    if not is_even and (sizes.mean() > _FEW_ROWS or sizes.max() > 0.15 * rows):
        return False
    return bool(_changes(column, labels)[0].mean() <= _MOSTLY_PURE * _gini(labels))


def identifies_class(column: Floats, labels: Ints, is_category: bool) -> bool:
    """Whether equal values share a class, although the next value doesn't. No measurement behaves so."""
    within, between = _changes(column, labels)
    rate = _gini(labels) if is_category else between.sum() / max(len(between), 1)
    by_chance = len(within) * rate
    return bool(
        rate > _gini(labels) / 2 and by_chance >= _ENOUGH_CHANGES and within.sum() <= _PURE * by_chance
    )


def could_be_numbering(column: Floats) -> bool:
    """Whether numbers look given out, not measured: they are whole, and gapless, in order or very long."""
    present = column[~np.isnan(column)]
    if (present % 1).any():
        return False
    is_gapless = len(np.unique(present)) >= 0.8 * (np.ptp(present) + 1)
    return bool(is_gapless or (np.diff(present) >= 0).all() or present.min() >= 10_000)


def counts_subjects(column: Floats) -> bool:
    """Whether a column counts up by one, mostly after the same number of rows."""
    steps = np.diff(column)
    if not np.isin(steps, (0, 1)).all():
        return False
    lengths = np.unique_counts(column).counts
    return bool(np.bincount(lengths).max() >= 0.8 * len(lengths))


def _changes(column: Floats, labels: Ints) -> tuple[Ints, Ints]:
    """In the order of the values, marks changes of class: between equal values, and between unequal ones."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(column)))  # the file may be by class
    rows = rows[np.argsort(column[rows], kind="stable")]
    changes, is_equal = (np.diff(labels[rows]) != 0).astype(np.int64), np.diff(column[rows]) == 0
    return changes[is_equal], changes[~is_equal]


def _gini(labels: Ints) -> float:
    return float(1 - ((np.bincount(labels) / len(labels)) ** 2).sum())


def _share(cells: Cells, pattern: str) -> float:
    return float(np.mean(pc.match_substring_regex(cells, pattern)))
