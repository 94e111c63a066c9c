"""Rows in as many groups as colours or shapes can tell apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lmnn_core.analysis.row_values import RowValues
from lmnn_core.utils.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Grouping:
    title: str
    names: tuple[str, ...]
    codes: Ints  # (n,) indices into `names`
    proper: int  # how many groups have a value of their own; "all others" and "missing" follow them
    is_ordered: bool = False


def group_rows(column: RowValues, most_categories: int, most_ranges: int) -> Grouping:
    """The commonest categories keep their names. Numbers fall into ranges that hold about as many rows."""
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
    every = np.full(len(is_present), len(names))
    every[is_present] = codes
    names += [column.absent] * (not is_present.all())
    return Grouping(column.title, tuple(names), every, proper, column.categories is None)


def _commonest(indices: Ints, categories: tuple[str, ...], most: int) -> tuple[list[str], Ints]:
    if len(categories) <= most:
        return list(categories), indices
    sizes = np.bincount(indices, minlength=len(categories))
    kept = np.sort(np.argsort(-sizes, kind="stable")[:most])
    codes = np.full(len(categories), most)
    codes[kept] = np.arange(most)
    return [*(categories[index] for index in kept), "all others"], codes[indices]


def _ranges(numbers: Floats, most: int) -> tuple[list[str], Ints]:
    distinct = np.unique(numbers)
    if len(distinct) <= most:
        return [_written(value) for value in distinct.tolist()], np.searchsorted(distinct, numbers)
    # Where most rows share one value, ranges of equal numbers of rows would be only one or two.
    shares = np.arange(1, most) / most
    cuts = np.unique(np.quantile(numbers, shares, method="higher"))
    if len(cuts) < most - 2 or cuts[0] == distinct[0]:
        cuts = np.unique(np.quantile(distinct, shares, method="higher"))
    below = np.diff(cuts, prepend=distinct[0])
    digits = -np.floor(np.log10(np.minimum(below, np.append(below[1:], np.inf)) / 2))
    edges = [round(cut, int(kept)) for cut, kept in zip(cuts.tolist(), digits.tolist(), strict=True)]
    return _between(numbers, edges)


def _between(numbers: Floats, edges: Sequence[float]) -> tuple[list[str], Ints]:
    texts = [_written(edge) for edge in edges]
    names = [f"under {texts[0]}", *(f"{low} to {high}" for low, high in pairwise(texts)), f"{texts[-1]} up"]
    return names, np.searchsorted(edges, numbers, side="right")


def _written(value: float) -> str:
    return f"{value + 0.0:.12g}"
