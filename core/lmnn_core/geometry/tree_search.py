"""Exact searches that pass over most rows, where there are many and they fill few dimensions."""

from collections.abc import Callable

import numpy as np

from lmnn_core.geometry.box_tree import (
    LANES,
    BoxTree,
    Walk,
    close_boxes,
    close_rows,
    limit_of,
    new_walk,
    plant,
    push_nodes,
    rounding_of,
    split_in_halves,
)
from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.compute.vectors import lowest_bit
from lmnn_core.geometry.neighbour_list import enter_neighbour
from lmnn_core.geometry.tiles import padded, squared_distance
from lmnn_core.utils.arrays import Floats, Ints, Singles

FEWEST_ROWS = 4000  # of both queries and reference: below, planting costs more than it saves
_MOST_COLUMNS = 64
_PROBES, _BLOCK_ROWS = 64, 256
_MOST_VISITED = 0.17  # of the panels: a tile serves four queries for the price of one


def nearest_by_tree(
    reference: Floats, k: int, threads: Threads, queries: Floats | None
) -> tuple[Ints, Floats] | None:
    """As `neighbours.nearest`, or None where comparing all pairs is quicker."""
    asked = reference if queries is None else queries
    if not _is_worth_planting(reference, asked):
        return None
    tree, placed = plant(reference, asked)
    exact = padded(asked), padded(reference[tree.order])
    indices, distances = np.full((len(asked), k), -1), np.full((len(asked), k), np.inf)

    def search(rows: Ints) -> int:
        return _search(tree, new_walk(), placed, *exact, rows, queries is None, indices, distances)

    order = tree.order if queries is None else split_in_halves(placed)
    return (indices, distances) if _run(search, order, tree, threads) else None


def count_by_tree(
    reference: Floats, labels: Ints, threads: Threads, queries: Floats, reaches: Floats
) -> Ints | None:
    """As `neighbours.count_within`, or None likewise."""
    if not _is_worth_planting(reference, queries):
        return None
    tree, placed = plant(reference, queries)
    exact, classes = (padded(queries), padded(reference[tree.order])), labels[tree.order]
    counts = np.zeros((len(queries), labels.max() + 1), np.int64)

    def count(rows: Ints) -> int:
        return _count(tree, new_walk(), placed, *exact, rows, classes, reaches, counts)

    return counts if _run(count, split_in_halves(placed), tree, threads.counted_by()) else None


def _is_worth_planting(reference: Floats, queries: Floats) -> bool:
    return (
        min(len(reference), len(queries)) >= FEWEST_ROWS
        and 0 < reference.shape[1] <= _MOST_COLUMNS
        and all(np.abs(rows).max() < 1e150 for rows in (reference, queries))
    )


def _run(work: Callable[[Ints], int], order: Ints, tree: BoxTree, threads: Threads) -> bool:
    """Gives up if a few queries show that little is passed over. In `order`, each finds the cache warm."""
    is_probe = np.arange(len(order)) % (len(order) // _PROBES + 1) == 0
    probes, rest = order[is_probe], order[~is_probe]
    if work(probes) > _MOST_VISITED * len(probes) * len(tree.panels):
        return False
    threads.count_done(len(probes))

    def work_on_block(start: int) -> None:
        work(rows := rest[start : start + _BLOCK_ROWS])
        threads.count_done(len(rows))

    threads.map(work_on_block, range(0, len(rest), _BLOCK_ROWS))
    return True


@kernel
def _search(
    tree: BoxTree,
    walk: Walk,
    placed: Singles,
    queries: Floats,
    reference: Floats,
    rows: Ints,
    skip_self: bool,
    indices: Ints,
    distances: Floats,
) -> int:
    """Gives the number of panels that it looked into."""
    panels, boxes, first_children, twigs, names, scale = tree
    waiting, gaps, lanes = walk
    last, visited = indices.shape[1] - 1, 0
    for i in rows:
        query = placed[i]
        rounding, limit = rounding_of(query), np.inf
        waiting[0], gaps[0], top = len(boxes) - 1, 0, 1
        while top:
            top -= 1
            if gaps[top] > limit:
                continue
            node = waiting[top]
            children = close_boxes(boxes, node, query, limit, lanes)
            if node >= twigs:
                top = push_nodes(waiting, gaps, top, first_children[node], children, lanes)
                continue
            while children:
                panel = first_children[node] + lowest_bit(children)
                children &= children - 1
                visited += 1
                bits = close_rows(panels, panel, query, limit)
                while bits:
                    j = panel * LANES + lowest_bit(bits)
                    bits &= bits - 1
                    if not (skip_self and names[j] == i):
                        distance = squared_distance(queries, i, reference, j)
                        if enter_neighbour(indices, distances, i, names[j], distance):
                            limit = limit_of(distances[i, last], scale, rounding)
    return visited


@kernel
def _count(
    tree: BoxTree,
    walk: Walk,
    placed: Singles,
    queries: Floats,
    reference: Floats,
    rows: Ints,
    labels: Ints,
    reaches: Floats,
    counts: Ints,
) -> int:
    panels, boxes, first_children, twigs, _, scale = tree
    waiting, gaps, lanes = walk
    visited = 0
    for i in rows:
        query = placed[i]
        limit = limit_of(reaches[i], scale, rounding_of(query))
        waiting[0], top = len(boxes) - 1, 1
        while top:
            top -= 1
            node = waiting[top]
            children = close_boxes(boxes, node, query, limit, lanes)
            if node >= twigs:
                top = push_nodes(waiting, gaps, top, first_children[node], children, lanes)
                continue
            while children:
                panel = first_children[node] + lowest_bit(children)
                children &= children - 1
                visited += 1
                bits = close_rows(panels, panel, query, limit)
                while bits:
                    j = panel * LANES + lowest_bit(bits)
                    bits &= bits - 1
                    counts[i, labels[j]] += squared_distance(queries, i, reference, j) <= reaches[i]
    return visited
