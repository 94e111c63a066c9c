"""Finds rows that belong together: exact copies, and replicates with ids such as 309_1 and 309_2."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.inference.vocabulary import DATE_WORDS, words_of
from lmnn_core.data.table import Cells, Findings, reread
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.wording import quoted

_WORD = r"(?:rep(?:l|licate)?|run|inj|scan|visit|trial|tech|[rtv])"
_REPLICATE = (
    rf"(?i)^(?:(.+?)[-_. /#:]+(?:{_WORD}[-_. ]?)?\(?\d{{1,3}}\)?|(.+?)[-_. /#:]+[a-z]"
    rf"|(.*\d)(?:{_WORD}\d{{1,3}}|[a-z]))(?:\.[a-z][a-z0-9]{{1,4}})?$"  # the last is a file's suffix
)
_DATE_OR_SENTENCE = r"^\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}\b|^\d{1,2}:\d\d|( \S+){4}"
_NEARLY_ALL, _FEWEST_SUBJECTS, _SCREENED_ROWS = 0.9, 4, 200


def subjects_of(ids: Cells) -> Cells:
    """Each id without its replicate's number or letter."""
    return pc.replace_substring_regex(ids, _REPLICATE, r"\1\2\3")


def check_replicates(dataset: Dataset, ids: Mapping[str, Cells], findings: Findings) -> None:
    """Warns if one of `ids`, the columns that may name a row, shows replicates that are not grouped."""
    if dataset.groups is not None and 2 * len(np.unique(dataset.groups)) <= len(dataset.groups):
        return
    for name, cells in ids.items():
        head = cells[:_SCREENED_ROWS]
        if DATE_WORDS.intersection(words_of(name)):
            continue
        if _share(head, _DATE_OR_SENTENCE) > 0.5 or _share(head, ".") < _NEARLY_ALL:
            continue
        is_counted = bool(_share(head, _REPLICATE) >= _NEARLY_ALL and _are_counted(cells, subjects_of(cells)))
        if count := _count_subjects(subjects_of(cells) if is_counted else cells, dataset.labels):
            sign = f"Ids such as {quoted(cells[0].as_py())}" if is_counted else "The repeats"
            changes = (
                {"group_replicates": is_counted} if is_counted or dataset.options.group_replicates else {}
            )
            findings.add(
                "hidden_groups",
                f"{sign} in {quoted(name)} suggest that the {len(cells):,} rows are replicates of {count:,} "
                "subjects. With a subject among both training and test rows, the test error looks too low.",
                reread("Keep each subject together", group=name, **changes),
                doubt=True,
            )
            return


def _share(cells: Cells, pattern: str) -> float:
    return float(np.mean(pc.match_substring_regex(cells, pattern)))


def _codes(cells: Cells) -> Ints:
    return np.asarray(pc.index_in(cells, pc.unique(cells)), dtype=np.int64)


def _are_counted(ids: Cells, subjects: Cells) -> bool:
    """Whether the ids' endings start afresh for each subject, unlike a serial number in a batch."""
    pairs = zip(ids[:20_000].to_pylist(), subjects[:20_000].to_pylist(), strict=True)
    endings = pa.array([whole.removeprefix(subject) for whole, subject in pairs])
    return 1 < len(pc.unique(endings)) <= min(len(endings) / 3, 2 * np.bincount(_codes(subjects)).max())


def _count_subjects(subjects: Cells, labels: Ints) -> int:
    """Counts the subjects, or gives 0 unless each class has several, with several rows each."""
    codes, classes = _codes(subjects), int(labels.max()) + 1
    count = int(codes.max()) + 1
    if not max(_FEWEST_SUBJECTS, 2 * classes) <= count <= 0.6 * len(codes):
        return 0
    pairs, sizes = np.unique_counts(codes * classes + labels)
    largest = np.zeros(count, np.int64)
    np.maximum.at(largest, pairs // classes, sizes)
    strays, by_chance = len(codes) - largest.sum(), len(codes) - np.bincount(labels).max()
    return count if strays <= (1 - _NEARLY_ALL) * by_chance else 0


def first_occurrences(values: Floats) -> Ints:
    """For each row, the first row with the same values. By a 64-bit hash, in one pass."""
    hashes = np.zeros(len(values), dtype=np.uint64)
    for column in values.T:
        hashes ^= (column + 0.0).view(np.uint64)  # adding 0 turns −0 into 0
        for _ in range(2):
            hashes *= np.uint64(0x9E3779B97F4A7C15)
            hashes ^= hashes >> np.uint64(32)
    _, first, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    return first[inverse]


def distinct_rows(first: Ints, labels: Ints) -> Ints:
    """The first row of each set that agrees in both values and class."""
    return np.sort(np.unique(first * (labels.max() + 1) + labels, return_index=True)[1])
