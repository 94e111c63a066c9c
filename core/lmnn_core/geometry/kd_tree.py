"""A k-d tree in float32, as a filter: it may pass a row that is too far, but never drops a close one.

Rows lie in panels of 16, and a node holds the boxes of 16 panels or nodes, so each step is one vector's work.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lmnn_core.geometry.compute.kernel import inlined, kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.compute.vectors import at_least, larger, load16, lowest_bit, smaller, store, zeros16
from lmnn_core.geometry.distances import enter_neighbour, padded, squared_distance
from lmnn_core.utils.arrays import Floats, Ints, Singles

LANES = 16
_SAMPLED_ROWS, _ROWS_TO_CHOOSE_AN_AXIS = 2000, 32
_DEEPEST = 8  # levels: 16⁸ panels
FEWEST_ROWS = 4000  # of both queries and reference: below, planting costs more than it saves
_MOST_COLUMNS = 64
_PROBES, _BLOCK_ROWS = 64, 256
_MOST_VISITED = 0.17  # of the panels: a tile serves four queries for the price of one


class BoxTree(NamedTuple):
    panels: Singles  # (⌈n / 16⌉, d, 16); NaN past the last row
    boxes: Singles  # (nodes, 2, d, 16) the low and the high corner of each child; the root is last
    first_children: Ints  # (nodes,) a panel for each of the first `twigs` nodes, and a node for the others
    twigs: int
    order: Ints  # (n,) the caller's index of each row of the panels
    scale: float  # of distances in the tree


class Walk(NamedTuple):
    """One thread's room for going through a tree."""

    waiting: Ints  # a stack of nodes
    gaps: Singles  # the squared distance to the box of each
    lanes: Singles  # (16,)


def plant(reference: Floats, queries: Floats) -> tuple[BoxTree, Singles]:
    """The tree, and the queries in its frame: the principal axes, along which boxes are tightest."""
    sample = reference[:: len(reference) // _SAMPLED_ROWS + 1]
    centre = np.median(sample, axis=0)
    spread = max(float(np.abs(rows - centre).max()) for rows in (reference, queries))
    scale = 1e6 / spread if spread > 1e-140 else 1.0
    sample = (sample - centre) * scale
    axes = np.linalg.eigh(sample.T @ sample)[1] * scale
    points, asked = (((rows - centre) @ axes).astype(np.float32) for rows in (reference, queries))
    order = split_in_halves(points)
    panels = _in_lanes(points[order])
    levels: list[Singles] = []
    first_children: list[Ints] = []
    lows = highs = panels
    while len(lows) > 1 or not levels:
        first_children.append(sum(map(len, levels[:-1])) + np.arange(0, len(lows), LANES))
        lows, highs = _in_lanes(np.fmin.reduce(lows, axis=2)), _in_lanes(np.fmax.reduce(highs, axis=2))
        levels.append(np.stack([lows, highs], axis=1))
    boxes = np.concatenate(levels)
    return BoxTree(panels, boxes, np.concatenate(first_children), len(levels[0]), order, scale), asked


def split_in_halves(points: Singles) -> Ints:
    """An order in which each aligned run of 16 · 2ⁱ rows is a cell of a k-d tree. O(n log n)."""
    n = len(points)
    order, size = np.arange(n), 1 << (n - 1).bit_length()
    while size > LANES:
        whole, half = n // size * size, size // 2
        for cells in (order[:whole].reshape(-1, size), order[None, whole:]):
            if len(cells) and cells.shape[1] > half:
                axes = points[cells[:, :: max(size // _ROWS_TO_CHOOSE_AN_AXIS, 1)]].var(axis=1).argmax(axis=1)
                halves = np.argpartition(points[cells, axes[:, None]], half, axis=1)
                cells[:] = np.take_along_axis(cells, halves, axis=1)
        size = half
    return order


def _in_lanes(rows: Singles) -> Singles:
    filled = np.full((-(-len(rows) // LANES) * LANES, rows.shape[1]), np.nan, np.float32)
    filled[: len(rows)] = rows
    return np.ascontiguousarray(filled.reshape(-1, LANES, rows.shape[1]).transpose(0, 2, 1))


def new_walk() -> Walk:
    room = LANES * _DEEPEST
    return Walk(np.empty(room, np.int64), np.empty(room, np.float32), np.empty(LANES, np.float32))


@inlined
def rounding_of(query: Singles) -> float:
    """How far float32 may move a plain distance from this query, beyond a share of that distance."""
    norm = 0.0
    for value in query:
        norm += abs(value)
    return norm * 2.0**-22 + 1e-15


@inlined
def limit_of(reach: float, scale: float, rounding: float) -> float:
    """The squared distance in the tree that no row within the squared `reach` exceeds."""
    return float((np.sqrt(reach) * scale * (1 + 1e-4) + rounding) ** 2)


@inlined
def close_rows(panels: Singles, panel: int, query: Singles, limit: float) -> int:
    """Bit b is set if row 16 · panel + b may be within the limit."""
    width, squares = len(query), zeros16(panels)
    for feature in range(width):
        difference = load16(panels, (panel * width + feature) * LANES) - query[feature]
        squares = squares + difference * difference
    bits: int = at_least(zeros16(panels) + limit, squares)
    return bits


@inlined
def close_boxes(boxes: Singles, node: int, query: Singles, limit: float, lanes: Singles) -> int:
    """Likewise for the node's children, and `lanes` get the squared distances to their boxes."""
    width, squares = len(query), zeros16(boxes)
    for feature in range(width):
        low = load16(boxes, (2 * node * width + feature) * LANES)
        high = load16(boxes, ((2 * node + 1) * width + feature) * LANES)
        outside = smaller(larger(low, query[feature]), high) - query[feature]  # NaN where there is no child
        squares = squares + outside * outside
    store(lanes, 0, squares)
    bits: int = at_least(zeros16(boxes) + limit, squares)
    return bits


@inlined
def push_nodes(waiting: Ints, gaps: Singles, top: int, first: int, bits: int, lanes: Singles) -> int:
    """Stacks the children that `bits` name, with the nearest on top. Gives the stack's new height."""
    bottom = top
    while bits:
        bit, place = lowest_bit(bits), top
        bits &= bits - 1
        while place > bottom and gaps[place - 1] < lanes[bit]:
            waiting[place], gaps[place] = waiting[place - 1], gaps[place - 1]
            place -= 1
        waiting[place], gaps[place] = first + bit, lanes[bit]
        top += 1
    return top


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
