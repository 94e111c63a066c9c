"""The user's own columns: what is kept of them on reading, and how they are given back for some rows."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.data.dataset import Dataset, Feature
from lmnn_core.data.parsing.column import Column
from lmnn_core.data.parsing.lists import as_texts
from lmnn_core.data.rows import Rows, row_keys
from lmnn_core.data.source_cells import SourceCells
from lmnn_core.data.table import Table
from lmnn_core.utils.arrays import Floats, Ints

_MOST_CELLS_KEPT_WHOLE = 1_000_000  # beyond this, the 0 of 1.50 is not worth holding a table twice


def keep_cells(table: Table, read: Sequence[Column], origin: int, dataset: Dataset) -> SourceCells:
    """Keeps the cells of a table whose columns were `read` into `dataset`. `origin` is MAIN or TEST."""
    count = len(table.row_numbers)
    is_large = count * len(table.names) > _MOST_CELLS_KEPT_WHOLE
    has_all_rows = not (dataset.options.drop_duplicates or dataset.thumbnails)
    plain = _complete_numbers(dataset) if is_large and has_all_rows else set()
    plain = {each.name for each in read if each.name in plain and not len(each.numbers.beyond)}  # as <0.05
    columns = {
        name: None if name in plain else as_texts(cells)
        for name, cells in zip(table.names, table.columns, strict=True)
    }
    return SourceCells.of(columns, row_keys(table.row_numbers, np.full(count, origin)), read[0].decimal)


def _complete_numbers(dataset: Dataset) -> set[str]:
    """Names the columns that have a number without a unit in every row."""
    has_gaps = np.isnan(dataset.values.sum(axis=0))
    if dataset.unlabelled:
        has_gaps |= np.isnan(dataset.unlabelled.values.sum(axis=0))
    return {
        feature.name
        for feature, has_gap in zip(dataset.features, has_gaps.tolist(), strict=True)
        if feature.categories is None and not (has_gap or feature.unit or feature.codes)
    }


def own_columns(
    dataset: Dataset, rows: Rows, keys: Ints, but: Collection[str] = ()
) -> tuple[dict[str, Any], str]:
    """Gives every column of the files that the rows with these keys came from, and their decimal mark.

    A cell that was not kept, as in the work of an earlier release, is spelt from what `rows` holds.
    """
    sources, owners, lines = _find_in_files(dataset.cells, keys)
    decimal = sources[0].decimal if sources else "."
    numeric = {feature.name for feature in dataset.features if feature.categories is None}
    kept = [
        {
            name: pc.replace_substring(cells, source.decimal, decimal)
            if source.decimal != decimal and name in numeric
            else cells
            for name, cells in source.unpacked().items()
        }
        for source in sources
    ]
    places = places_of(keys, rows.row_keys)
    texts = {**(rows.asides or {}), **rows.notes}
    features = {feature.name: place for place, feature in enumerate(dataset.features)}

    def spelt(name: str) -> Any:
        if name in texts:
            cells = pa.array(texts[name], pa.string())
        elif name in features:
            cells = feature_cells(dataset.features[features[name]], rows.values[:, features[name]])
        else:
            return pa.nulls(len(keys), pa.string())
        return cells.take(pa.array(places, mask=places < 0))

    @cache
    def order_among(files: tuple[int, ...]) -> Ints:
        """Indexes the cells of these files, joined, and followed by a spelt cell for each key."""
        starts = np.cumsum([0, *(len(sources[file].row_keys) for file in files)])
        order: Ints = starts[-1] + np.arange(len(keys))
        for file, start in zip(files, starts, strict=False):
            order = np.where(owners == file, start + lines, order)
        return order

    def column(name: str) -> Any:
        if not (files := tuple(file for file, cells in enumerate(kept) if name in cells)):
            return spelt(name)
        chunks, order = [chunk for file in files for chunk in kept[file][name].chunks], order_among(files)
        if order.max() >= sum(map(len, chunks)):
            rest = spelt(name).cast(pa.string()).fill_null("")
            chunks.append(pc.replace_substring(rest, ".", decimal) if name in numeric else rest)
        return pa.chunked_array(chunks).take(order)

    names = [name for source in sources for name in source.names]
    if (owners < 0).any():
        names += [*rows.notes, *texts, *features]
    return {name: column(name) for name in dict.fromkeys(names) if name not in but}, decimal


def _find_in_files(sources: Sequence[SourceCells], keys: Ints) -> tuple[list[SourceCells], Ints, Ints]:
    """Gives the files that have some of the rows, and each row's file and line, or -1."""
    used: list[SourceCells] = []
    owners, lines = np.full(len(keys), -1), np.full(len(keys), -1)
    for source in reversed(sources):  # a later one may have taken the numbers of new rows that were cleared
        found = np.where(owners < 0, places_of(keys, source.row_keys), -1)
        if (found >= 0).any():
            owners, lines = np.where(found < 0, owners, len(used)), np.maximum(lines, found)
            used.append(source)
    return used[::-1], np.where(owners < 0, -1, len(used) - 1 - owners), lines


def places_of(keys: Ints, among: Ints) -> Ints:
    """Finds each key among others. One that is not there gets -1."""
    places = np.full(len(keys), -1)
    _, own, theirs = np.intersect1d(keys, among, return_indices=True)
    places[own] = theirs
    return places


def feature_cells(feature: Feature, values: Floats) -> Any:
    return (
        pa.array(values, from_pandas=True)
        if feature.categories is None
        else named(values, feature.categories)
    )


def named(indices: Ints | Floats, names: Sequence[str]) -> Any:
    """Turns indices into an Arrow column of names, empty where an index is NaN or negative."""
    is_known = indices >= 0
    return pa.array(names, pa.string()).take(
        pa.array(np.where(is_known, indices, 0).astype(np.int64), mask=~is_known)
    )
