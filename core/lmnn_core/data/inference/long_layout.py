"""Recognises a table with one line for each measurement, and widens it to a row for each sample."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.dataset import ReadOptions, Role
from lmnn_core.data.inference import vocabulary as known
from lmnn_core.data.inference.orientation import looks_like_numbers
from lmnn_core.data.limits import check_size
from lmnn_core.data.parsing.categories import spelling_key, tidy
from lmnn_core.data.parsing.column import columns_of
from lmnn_core.data.parsing.lists import as_texts
from lmnn_core.data.table import OTHER_COLUMNS, Cells, Findings, Table, distinct_names, locate, reread
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import comma_joined, counted, listed, numbered_rows, quoted

_MOST_COLUMNS, _FEWEST_SAMPLES, _FIRST_LINES = 60, 4, 2000
_MOST_REPEATS = 0.1  # the share of lines whose sample and feature an earlier line has
_FEW_VALUES = 3  # columns of numbers, such as a mean, its error and a count


class _Field:
    """A column as the values that its lines share."""

    def __init__(self, name: str, cells: Cells) -> None:
        self.name, self.cells, self.words = name, cells, set(known.words_of(name))
        self._followed: dict[_Field, bool] = {}

    @cached_property
    def _coded(self) -> tuple[Cells, Ints]:
        coded = as_texts(self.cells).combine_chunks().dictionary_encode()
        spelt = (
            coded.dictionary
            if self.is_numeric
            else pa.array(map(tidy, coded.dictionary.to_pylist()), pa.string())
        )
        merged = pc.if_else(pc.equal(spelt, ""), None, spelt).dictionary_encode()
        codes = merged.indices.fill_null(-1).to_numpy().astype(np.int64)
        return merged.dictionary, codes[coded.indices.to_numpy()]

    @property
    def levels(self) -> Cells:
        """The distinct values, in the order in which they appear."""
        return self._coded[0]

    @property
    def codes(self) -> Ints:
        """Each line's place among the levels, or -1 for an empty cell."""
        return self._coded[1]

    @cached_property
    def start(self) -> "_Field":
        """The first lines, which rule out most layouts at little cost."""
        return _Field(self.name, self.head)

    @cached_property
    def head(self) -> Cells:
        return as_texts(self.cells[:_FIRST_LINES])

    @cached_property
    def is_numeric(self) -> bool:
        return bool(2 * looks_like_numbers(self.head).sum() > pc.sum(pc.not_equal(self.head, "")).as_py())

    @cached_property
    def has_fractions(self) -> bool:
        return self.is_numeric and pc.any(pc.match_substring_regex(self.head, r"[.,]\d*[1-9]")).as_py()

    def lines_by(self, key: "_Field") -> Ints:
        """For each level of `key`, a line on which this column is filled, or else -1."""
        lines, filled = np.full(len(key.levels), -1), np.flatnonzero((self.codes >= 0) & (key.codes >= 0))
        levels, firsts = np.unique(key.codes[filled], return_index=True)
        lines[levels] = filled[firsts]
        return lines

    def follows(self, key: "_Field") -> bool:
        """Whether lines that agree in `key` agree in this column too, but for slips of spelling."""
        if key not in self._followed:
            self._followed[key] = len(self.levels) <= 2 * len(key.levels) and self._agrees_within(key)
        return self._followed[key]

    def _agrees_within(self, key: "_Field") -> bool:
        is_filled, usual = (self.codes >= 0) & (key.codes >= 0), np.zeros(len(key.levels), np.int64)
        own, keys = self.codes[is_filled], key.codes[is_filled]
        usual[keys] = own
        return all(
            spelling_key(self.levels[own[line]].as_py())
            == spelling_key(self.levels[usual[keys[line]]].as_py())
            for line in np.flatnonzero(usual[keys] != own)
        )


def ask_if_long(name: str, table: Table) -> None:
    """Objects to a table whose lines seem to be single measurements, since each would pass for a sample."""
    if not 3 <= len(table.columns) <= _MOST_COLUMNS or table.is_sparse or table.is_transposed:
        return
    fields = [_Field(*each) for each in zip(table.names, table.columns, strict=True)]
    fields = [each for each in fields if not pa.types.is_list(each.cells.type)]
    if (found := _find_layout(fields)) is None:
        return
    sample, feature, value = found
    names = tuple(each.name for each in found)
    text = (
        f"{name} seems to have a line for each measurement, not for each sample: it gives "
        f"{quoted(value.name)} for {counted(len(sample.levels), 'sample')} ({quoted(sample.name)}) "
        f"and {counted(len(feature.levels), 'feature')} ({quoted(feature.name)})."
    )
    table.findings.ask(
        "maybe_long",
        text,
        reread(f"Make a row for each {quoted(sample.name, 24)}", long=names, **OTHER_COLUMNS),
        f"If so, add --long {shlex.quote(comma_joined(names))}. If not, add --no-transpose.",
    )


def _find_layout(fields: Sequence[_Field]) -> tuple[_Field, _Field, _Field] | None:
    """Finds two columns that cross like the rows and columns of a table, and the column of its cells."""
    # Without a telling name, only a lone column of measurements shows the layout.
    is_plain = not any(islice((each for each in fields if each.has_fractions), _FEW_VALUES, None))
    features = [each for each in fields if _names_features(each) or (is_plain and not each.is_numeric)]
    if not (features and (numeric := [each for each in fields if each.is_numeric])):
        return None
    samples = [each for each in fields if not each.has_fractions and not _names_features(each)]
    found = []
    for feature in features:
        for sample in samples:
            if _may_cross(numeric, sample, feature) and (value := _value_field(fields, sample, feature)):
                is_id = not sample.words.isdisjoint(known.SAMPLE_WORDS)
                described = sum(each.follows(sample) for each in fields if known.names_class(each.name))
                rank = _names_features(feature), is_id, described, len(sample.levels)
                found.append((rank, (sample, feature, value)))
    return max(found, key=lambda each: each[0])[1] if found else None


def _names_features(field: _Field) -> bool:
    return known.names_features(field.name) or (
        field.name.lower() in known.KEY_NAMES and not field.is_numeric
    )


def _may_cross(numeric: Sequence[_Field], sample: _Field, feature: _Field) -> bool:
    """Whether the first lines allow that each has a sample and feature of its own, and few measurements."""
    keys = sample.start, feature.start
    if sample is feature or _repeats_pairs(*keys):
        return False
    varying = [each for each in numeric if not any(map(each.start.follows, keys))]
    return _names_features(feature) or sum(not _counts_lines(each.start) for each in varying) <= 1


def _repeats_pairs(sample: _Field, feature: _Field) -> bool:
    pairs = sample.codes * (len(feature.levels) + 1) + feature.codes
    return len(pd.unique(pairs)) < (1 - _MOST_REPEATS) * len(pairs)


def _value_field(fields: Sequence[_Field], sample: _Field, feature: _Field) -> _Field | None:
    lines, count, width = len(sample.cells), len(sample.levels), len(feature.levels)
    if not (_FEWEST_SAMPLES <= count <= lines / 1.5 and 2 <= width <= lines / 2):
        return None
    if count * width < (1 - _MOST_REPEATS) * lines or _repeats_pairs(sample, feature):
        return None
    varying = [each for each in fields if not (each.follows(sample) or each.follows(feature))]
    measured = [each for each in varying if each.is_numeric and not _counts_lines(each)]
    named = [each for each in measured if each.words & known.VALUE_WORDS]
    is_titled, is_full = _names_features(feature), 2 * lines >= count * width
    if len(measured) == 1 and not known.is_called_class(measured[0].name):
        is_alone = all(each.is_numeric for each in varying)
        is_long = (is_titled and (is_full or bool(named))) or (is_full and (is_alone or bool(named)))
        is_long &= is_titled or not known.names_class(feature.name)
    else:
        is_long = is_titled and is_full and (bool(named) or 1 < len(measured) <= _FEW_VALUES)
    return max(named or measured, key=lambda each: len(each.levels)) if is_long else None


def _counts_lines(field: _Field) -> bool:
    is_distinct = len(field.levels) == len(field.cells) and not field.has_fractions
    return (
        is_distinct
        and not field.words & known.VALUE_WORDS
        and (
            bool(field.words & (known.ID_WORDS | known.MAYBE_ID_WORDS))
            or field.head[:3].to_pylist() in (["0", "1", "2"], ["1", "2", "3"])
        )
    )


def long_titles(name: str, table: Table, options: ReadOptions) -> tuple[str, ...]:
    """Checks the columns of samples, features and values, each given by name or by number from 1."""
    if options.transpose:
        raise InputError("Give --long or --transpose, not both: a sample is several rows or one column.")
    numbers = {str(index + 1): index for index in range(len(table.names))}
    titles = []
    for given, place in zip(options.long, locate(options.long, table.names), strict=True):
        if place is None and given not in numbers:
            raise InputError(f"{name} has no column {quoted(given)}. It has {listed(table.names, 20)}.")
        titles.append(table.names[numbers[given] if place is None else place])
    if not len(titles) == len(set(titles)) == 3:
        raise InputError("--long takes three different columns: SAMPLE,FEATURE,VALUE.")
    return tuple(titles)


def widened(name: str, table: Table, options: ReadOptions) -> Table:
    """Makes a row of each sample, numbered as its first line is. Columns that describe it come along."""
    fields = [_Field(*each) for each in zip(table.names, table.columns, strict=True)]
    places = [table.names.index(title) for title in long_titles(name, table, options)]
    sample, feature, value = (fields[place] for place in places)
    count, width = len(sample.levels), len(feature.levels)
    if not (count and width):
        raise InputError(f"In {name}, the column {quoted((feature if count else sample).name)} is empty.")
    check_size(f"Widened, {name}", count, width)

    about = [
        index
        for index, each in enumerate(fields)
        if index not in places and each.follows(sample) and (len(each.levels) > 1 or count == 1)
    ]
    first_lines = sample.lines_by(sample)
    findings = Findings(table.findings.notices, table.findings.doubts)
    result = table.reshaped([], [], table.row_numbers[first_lines], findings)
    result.folder = table.folder
    result.append(sample.name, pa.chunked_array([sample.levels]), Role.NOTE)
    text = (
        f"Each {quoted(sample.name)} is taken as a sample, and each {quoted(feature.name)} as a feature with "
        f"its {quoted(value.name)}. A sample is numbered as its first line is."
    )
    if left_out := [each.name for i, each in enumerate(fields) if i not in (*places, *about)]:
        text += f" Left out, as they don't describe a sample: {listed(left_out, 3)}."
    findings.add("widened", text)
    _append_features(result, table, places, fields, options)
    for index in about:
        result.append(
            fields[index].name,
            _at(fields[index].cells, fields[index].lines_by(sample)),
            table.declared.get(index),
        )
    result.names = distinct_names(result.names)
    return result


def _append_features(
    result: Table, table: Table, places: Sequence[int], fields: Sequence[_Field], options: ReadOptions
) -> None:
    sample, feature, value = (fields[place] for place in places)
    count, width = len(sample.levels), len(feature.levels)
    is_placed, is_filled = (sample.codes >= 0) & (feature.codes >= 0), value.codes >= 0
    if len(unplaced := table.row_numbers[is_filled & ~is_placed]):
        text = f"Left out, for want of a sample or a feature: {numbered_rows(unplaced)}."
        result.findings.add("rows_skipped", text, doubt=True)
    lines = np.flatnonzero(is_placed & is_filled)
    slots = feature.codes[lines] * count + sample.codes[lines]
    grid = np.full(width * count, -1)
    grid[slots] = lines
    # A line that differs from the one that took its slot is a second measurement.
    repeats = lines[value.codes[lines] != value.codes[grid[slots]]]
    is_averaged = np.isin(np.arange(width), feature.codes[repeats])
    is_number = np.bincount(feature.codes[lines], looks_like_numbers(value.levels)[value.codes[lines]], width)
    is_measured = is_number >= 0.95 * np.bincount(feature.codes[lines], minlength=width)

    column = (
        columns_of(table, options.decimal, below_limit=options.below_limit)[places[2]]
        if len(repeats)
        else None
    )
    whole = pa.chunked_array([value.cells.combine_chunks()])  # or each take would join the chunks
    by_feature = np.split(
        lines[np.argsort(slots)], np.searchsorted(np.sort(slots), count * np.arange(1, width))
    )
    for index, title in enumerate(map(tidy, feature.levels.to_pylist())):
        cells = _at(whole, grid[index * count : (index + 1) * count])
        if column is not None and is_averaged[index]:
            own = by_feature[index]
            numbers = replace(column, cells=whole.take(own)).numbers
            if len(numbers.strays):
                line = own[numbers.strays[0]]
                raise InputError(
                    f"Some samples have several lines for {quoted(title)}, and row {table.row_numbers[line]} "
                    f"has no number for their mean, but {quoted(whole[line].as_py())}. Keep one line each."
                )
            means = pd.Series(numbers.values).groupby(sample.codes[own]).mean().reindex(range(count))
            cells = pa.chunked_array([means.to_numpy()])
        result.append(
            title, cells, Role.NUMERIC if is_measured[index] and not known.is_telling(title) else None
        )
    if len(repeats):
        text = (
            f"{counted(len(np.unique(sample.codes[repeats])), 'sample has', 'samples have')} several "
            f"values of {listed(feature.levels.filter(is_averaged).to_pylist(), 3)}. Their mean is taken."
        )
        result.findings.add("repeated_measurements", text, doubt=True)


def _at(cells: Cells, lines: Ints) -> Cells:
    """The cells on these lines, and an empty one for -1."""
    taken = cells.take(pa.array(lines, mask=lines < 0))
    return taken.fill_null("") if pa.types.is_string(taken.type) else taken
