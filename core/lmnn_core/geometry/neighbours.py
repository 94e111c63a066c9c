"""Searches for nearest neighbours are exact, and ties go to the lower row index."""

from functools import partial

import numpy as np

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.distances import enter_neighbour, padded, squared_distance
from lmnn_core.geometry.kd_tree import count_by_tree, nearest_by_tree
from lmnn_core.geometry.tiles import TILE_ROWS, Tiles, close_pairs, make_tiles, pop_pair, threshold_of
from lmnn_core.utils.arrays import Floats, Ints

_BLOCK_ROWS = 128
_LARGE_CLASS = 4 * _BLOCK_ROWS
_REMOTENESS_NEIGHBOURS, _REMOTENESS_SAMPLE = 5, 1000


def nearest(
    reference: Floats, k: int, threads: Threads, queries: Floats | None = None
) -> tuple[Ints, Floats]:
    """Return indices and squared distances, (queries, k), nearest first; -1 and ∞ where rows run out.

    Without `queries`, each reference row is looked up among the others.
    """
    if found := nearest_by_tree(reference, k, threads, queries):
        return found
    n = len(reference if queries is None else queries)
    indices, distances = np.full((n, k), -1), np.full((n, k), np.inf)
    if n and len(reference):
        # In a sorted table each row would be nearer than the last, and none could be filtered out.
        order = np.argsort(np.arange(len(reference)) * 0.6180339887498949 % 1)
        shuffled = padded(reference[order])
        points = shuffled if queries is None else padded(queries)
        tiles = make_tiles(shuffled) if queries is None else make_tiles(shuffled, points)

        def search(start: int) -> None:
            _search(points, tiles[-1], shuffled, tiles[0], order, queries is None, indices, distances, start)
            threads.count_done(min(_BLOCK_ROWS, n - start))

        threads.map(search, range(0, n, _BLOCK_ROWS), cost=n * shuffled.size / 4)
        if queries is None:
            indices[order], distances[order] = indices.copy(), distances.copy()
    return indices, distances


def remoteness(queries: Floats, reference: Floats, threads: Threads) -> Floats:
    """Return each query's mean plain distance to its few nearest rows."""
    k = min(_REMOTENESS_NEIGHBOURS, len(reference))
    means: Floats = np.sqrt(nearest(reference, k, threads, queries)[1]).mean(axis=1)
    return means


def usual_remoteness(points: Floats, threads: Threads) -> float:
    """Return the mean `remoteness` of a sample of the rows from the others, or 1 if they all coincide."""
    sample = points[:: len(points) // _REMOTENESS_SAMPLE + 1]
    _, distances = nearest(points, min(_REMOTENESS_NEIGHBOURS + 1, len(points)), threads, sample)
    return float(np.sqrt(distances[:, 1:]).mean()) or 1.0


def spread(points: Floats) -> float:
    """Gives the rows' root mean square distance from their mean; 1 if they all coincide."""
    return float(np.sqrt(points.var(axis=0).sum())) or 1.0


def count_within(
    reference: Floats, labels: Ints, threads: Threads, queries: Floats, squared_radii: Floats
) -> Ints:
    """Count the rows of each class within each query's squared radius, as (queries, labels.max() + 1)."""
    if (found := count_by_tree(reference, labels, threads, queries, squared_radii)) is not None:
        return found
    counts = np.zeros((len(queries), labels.max() + 1), np.int64)
    reference, queries = padded(reference), padded(queries)
    tiles, query_tiles = make_tiles(reference, queries)

    def count(start: int) -> None:
        _count(queries, query_tiles, reference, tiles, labels, squared_radii, counts, start)

    threads.map(count, range(0, len(queries), _BLOCK_ROWS), cost=len(queries) * reference.size / 4)
    return counts


def find_targets(points: Floats, labels: Ints, k: int, threads: Threads) -> Ints:
    """Return each row's k nearest rows of its own class, (n, k), with -1 where the class has too few."""
    targets = np.full((len(points), k), -1)

    def fill(rows: Ints, threads: Threads) -> None:
        same = rows[representatives(points[rows], k)] if len(rows) > _LARGE_CLASS else rows
        searched = rows[same == rows]
        found, _ = nearest(points[searched], k, threads)
        targets[searched] = np.where(found < 0, -1, searched[found])
        targets[rows] = targets[same]

    order = np.argsort(labels, kind="stable")
    classes = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    # Small classes are shared out whole; a large one needs every thread for itself.
    large = max(len(points) / (2 * threads.count), _LARGE_CLASS)
    small = [rows for rows in classes if len(rows) < large]
    cost = sum(len(rows) ** 2 for rows in small) * points.shape[1] / 4
    threads.map(
        partial(fill, threads=Threads(1, threads.monitor).counted_by(threads.count_done)), small, cost
    )
    for rows in classes:
        if len(rows) >= large:
            fill(rows, threads)
    return targets


def representatives(points: Floats, k: int) -> Ints:
    """Map each row to itself, but past the first k + 1 copies of a row, to the last of those.

    Ties go to the lower index, so the later copies are nobody's nearest k, and share their representative's.
    Equal rows that are missed here cost only time.
    """
    own = np.arange(len(points))
    keys = np.einsum("ij,j->i", points, np.sqrt(np.arange(2.0, 2 + points.shape[1])))
    order = np.argsort(keys, kind="stable")
    same_key = np.flatnonzero(np.diff(keys[order]) == 0)
    starts = own.copy()
    starts[same_key[(points[order[same_key]] == points[order[same_key + 1]]).all(axis=1)] + 1] = 0
    found = np.empty_like(own)
    found[order] = order[np.minimum(own, np.maximum.accumulate(starts) + k)]
    return found


@kernel
def _search(
    queries: Floats,
    query_tiles: Tiles,
    reference: Floats,
    tiles: Tiles,
    row_ids: Ints,
    skip_self: bool,
    indices: Ints,
    distances: Floats,
    start: int,
) -> None:
    (query_panels, query_norm_terms, _), (panels, norm_terms, unit) = query_tiles, tiles
    stop, last = min(start + _BLOCK_ROWS, len(queries)), indices.shape[1] - 1
    thresholds = np.empty_like(query_norm_terms)
    thresholds[start : start + _BLOCK_ROWS] = -np.inf
    no_thresholds = np.full_like(norm_terms, np.inf)
    for panel in range(len(panels)):
        for group in range(start, stop, TILE_ROWS):
            bits = close_pairs(
                query_panels, query_norm_terms, thresholds, group, panels, norm_terms, no_thresholds, panel
            )
            while bits:
                bits, i, j = pop_pair(bits, group, panel)
                if skip_self and i == j:
                    continue
                distance = squared_distance(queries, i, reference, j)
                if enter_neighbour(indices, distances, i, row_ids[j], distance):
                    thresholds[i] = threshold_of(distances[i, last], unit)


@kernel
def _count(
    queries: Floats,
    query_tiles: Tiles,
    reference: Floats,
    tiles: Tiles,
    labels: Ints,
    squared_radii: Floats,
    counts: Ints,
    start: int,
) -> None:
    (query_panels, query_norm_terms, _), (panels, norm_terms, unit) = query_tiles, tiles
    stop = min(start + _BLOCK_ROWS, len(queries))
    thresholds, no_thresholds = np.empty_like(query_norm_terms), np.full_like(norm_terms, np.inf)
    for i in range(start, stop):
        thresholds[i] = threshold_of(squared_radii[i], unit)
    for panel in range(len(panels)):
        for group in range(start, stop, TILE_ROWS):
            bits = close_pairs(
                query_panels, query_norm_terms, thresholds, group, panels, norm_terms, no_thresholds, panel
            )
            while bits:
                bits, i, j = pop_pair(bits, group, panel)
                if squared_distance(queries, i, reference, j) <= squared_radii[i]:
                    counts[i, labels[j]] += 1
