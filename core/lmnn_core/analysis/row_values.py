"""Values to colour, group, select and search rows by: any column of the table, or an outcome of a run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from lmnn_core.analysis.confusion import Mistakes
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.parsing.categories import NO_CATEGORY
from lmnn_core.data.target import confidence_in
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Bools, Floats, Ints, Texts
from lmnn_core.utils.monitor import SILENT, Monitor

_FEWEST_MEASURED = 11  # fewer numerals in a text column are codes, such as those of batches
_MOST_SORTED = 1000
_confidences = WeakKeyDictionary[FitResult, Floats]()  # which may have cost a few fits


@dataclass(frozen=True, eq=False)
class RowValues:
    """One number or category for each row."""

    title: str
    values: Floats  # (n,) a category is its index; NaN where a row has none
    categories: tuple[str, ...] | None = None
    absent: str = "missing"  # what NaN stands for
    edges: tuple[float, ...] = ()  # of ranges that mean the same on any data, where there are such

    def between(self, low: float, high: float) -> Bools:
        inside: Bools = (low <= self.values) & (self.values <= high)
        return inside

    def named(self, category: str) -> Bools:
        """Marks the rows of a category, matched exactly or else regardless of case."""
        names, wanted = self.categories or (), category.strip().casefold()
        if category in names:
            return np.isin(self.values, names.index(category))
        return np.isin(self.values, [i for i, name in enumerate(names) if name.strip().casefold() == wanted])


def column_names(dataset: Dataset) -> list[str]:
    """Lists every column but the class. Those that are not fitted come first, as they are few."""
    return [*{**(dataset.asides or {}), **dataset.notes}, *(feature.name for feature in dataset.features)]


def column_values(dataset: Dataset, name: str) -> RowValues | None:
    for texts in (dataset.asides or {}, dataset.notes):
        if name in texts:
            return _from_texts(name, texts[name], dataset.features[0].decimal)
    for column, feature in enumerate(dataset.features):
        if feature.name == name:
            return RowValues(name, dataset.values[:, column], feature.categories)
    return None


def class_values(dataset: Dataset) -> RowValues:
    if dataset.outcomes is not None:
        return RowValues(dataset.label_name, dataset.outcomes)
    return RowValues(dataset.label_name, dataset.labels.astype(float), dataset.class_names)


def part_values(data: PreparedData) -> RowValues:
    parts = np.full(len(data.dataset.labels), np.nan)
    parts[data.train], parts[data.test] = 0, 1
    return RowValues("Part", parts, ("training", "test"), "left out")


def error_values(mistakes: Mistakes) -> RowValues:
    is_wrong = np.where(mistakes.is_judged, mistakes.is_wrong, np.nan)
    return RowValues("Error", is_wrong, ("right", "wrong"), "not judged")


def loss_values(data: PreparedData, training_losses: Floats) -> RowValues:
    """Gives each training row its loss, in ranges that single out the few with many margins of it."""
    losses = np.full(len(data.dataset.labels), np.nan)
    losses[data.train] = training_losses
    return RowValues("Loss", losses, absent="not fitted", edges=(0.3, 1, 3, 10, 30))


def confidence_values(run: FitResult, monitor: Monitor = SILENT) -> RowValues:
    """Gives each test row the probability of its predicted class.

    A training row would vote for itself, so it has none. Without test rows, all get cross-validated ones.
    """
    from lmnn_core.model.training import with_probabilities

    if run not in _confidences:
        data, confidence = run.data, np.full(len(run.data.dataset.labels), np.nan)
        if run.two_classes:
            confidence[run.judged_rows] = confidence_in(run.score.test_predictions, run.two_classes.ours)
        elif len(data.test):
            model = with_probabilities(run.model, monitor)
            confidence[data.test] = model.predict_proba(data.dataset.values[data.test], monitor).max(axis=1)
        elif run.cross_validation:
            confidence[run.cross_validation.rows] = run.cross_validation.confidence
        elif run.assessment:
            confidence[run.assessment.rows] = run.assessment.probabilities.max(axis=1)
        _confidences[run] = confidence
    return RowValues("Confidence", _confidences[run], absent="not judged", edges=(0.5, 0.7, 0.9, 0.99))


@dataclass(frozen=True, eq=False)
class Grouping:
    """The rows, in as many groups as colours or shapes can tell apart."""

    title: str
    names: tuple[str, ...]
    codes: Ints  # (n,) indices into `names`
    proper: int  # how many groups have a value of their own; "all others" and "missing" follow them
    is_ordered: bool = False


def group_rows(column: RowValues, most_categories: int, most_ranges: int) -> Grouping:
    """Groups rows by their commonest categories, or by ranges that hold about as many rows each."""
    is_present = ~np.isnan(column.values)
    present = column.values[is_present]
    if column.edges:
        names, codes = _between(
            present, column.edges if len(column.edges) < most_ranges else column.edges[1::2]
        )
        proper = len(names)
    elif column.categories is None:
        names, codes = _ranges(present, most_ranges)
        proper = len(names)
    else:
        names, codes = _commonest(present.astype(np.int64), column.categories, most_categories)
        proper = min(len(names), most_categories)
    all_codes = np.full(len(is_present), len(names))
    all_codes[is_present] = codes
    if not is_present.all():
        names.append(column.absent)
    return Grouping(column.title, tuple(names), all_codes, proper, column.categories is None)


def find_rows(dataset: Dataset, query: str) -> Bools:
    """Marks the rows whose number is `query`, or whose class, category or text contains it in any case."""
    query = query.strip().casefold()

    def matches(names: tuple[str, ...]) -> list[int]:
        return [index for index, name in enumerate(names) if query in name.casefold()]

    answers, codes = dataset.answers
    found = np.isin(codes, matches(answers))
    if query.isdecimal() and len(query) < 18:
        found |= dataset.row_numbers == int(query)
    for column, feature in enumerate(dataset.features):
        if feature.categories is not None:
            found |= np.isin(dataset.values[:, column], matches(feature.categories))
    for texts in dataset.notes.values():
        found |= np.fromiter((query in str(text).casefold() for text in texts), bool, len(texts))
    return found


def _from_texts(name: str, texts: Texts, decimal: str) -> RowValues:
    cells = [text or "" for text in texts.tolist()]
    distinct = [text for text in dict.fromkeys(cells) if text.strip().lower() not in NO_CATEGORY]
    numbers = _as_numbers(distinct, decimal) if len(distinct) >= _FEWEST_MEASURED else None
    if numbers is None and len(distinct) <= _MOST_SORTED:
        distinct.sort(key=lambda text: re.sub(r"\d+", lambda run: run[0].zfill(12), text.casefold()))
    meaning = dict(zip(distinct, numbers or range(len(distinct)), strict=True))
    values = np.array([meaning.get(text, np.nan) for text in cells], float)
    return RowValues(name, values, None if numbers else tuple(distinct))


def _as_numbers(texts: list[str], decimal: str) -> list[float] | None:
    try:
        numbers = [float(text.replace(decimal, ".")) for text in texts]
    except ValueError:
        return None
    # Ids of many digits would lose their last ones.
    return numbers if np.abs(numbers).max() < 1e15 else None


def _commonest(indices: Ints, categories: tuple[str, ...], most: int) -> tuple[list[str], Ints]:
    if len(categories) <= most:
        return list(categories), indices
    sizes = np.bincount(indices, minlength=len(categories))
    largest = np.sort(np.argsort(-sizes, kind="stable")[:most])
    codes = np.full(len(categories), most)
    codes[largest] = np.arange(most)
    return [*(categories[index] for index in largest), "all others"], codes[indices]


def _ranges(numbers: Floats, most: int) -> tuple[list[str], Ints]:
    distinct = np.unique(numbers)
    if len(distinct) <= most:
        return [_format_number(value) for value in distinct.tolist()], np.searchsorted(distinct, numbers)
    # Where most rows share one value, ranges of equal numbers of rows would be only one or two.
    levels = np.arange(1, most) / most
    cuts = np.unique(np.quantile(numbers, levels, method="higher"))
    if len(cuts) < most - 2 or cuts[0] == distinct[0]:
        cuts = np.unique(np.quantile(distinct, levels, method="higher"))
    below = np.diff(cuts, prepend=distinct[0])
    digits = -np.floor(np.log10(np.minimum(below, np.append(below[1:], np.inf)) / 2))
    edges = [round(cut, int(places)) for cut, places in zip(cuts.tolist(), digits.tolist(), strict=True)]
    return _between(numbers, edges)


def _between(numbers: Floats, edges: Sequence[float]) -> tuple[list[str], Ints]:
    texts = [_format_number(edge) for edge in edges]
    names = [f"under {texts[0]}", *(f"{low} to {high}" for low, high in pairwise(texts)), f"{texts[-1]} up"]
    return names, np.searchsorted(edges, numbers, side="right")


def _format_number(value: float) -> str:
    return f"{value + 0.0:.12g}"
