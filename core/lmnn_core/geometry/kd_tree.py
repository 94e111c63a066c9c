"""A k-d tree lets exact searches pass over most rows, where there are many and they fill few dimensions.

It is a filter in float32: it may pass a row that is too far, but never drops a close one. Rows lie in panels
of 16, and a node holds the boxes of 16 panels or nodes, so each step is one vector's work. docs/benchmarks.md
compares it with SciPy's tree.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lmnn_core.geometry.compute.kernel import inlined, kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.compute.vectors import at_least, larger, load16, lowest_bit, smaller, store, zeros16
from lmnn_core.geometry.distances import enter_neighbour, padded, squared_distance
from lmnn_core.utils.arrays import Floats, Ints, Singles

_LANES = 16
_SAMPLED_ROWS, _ROWS_TO_CHOOSE_AN_AXIS = 2000, 32
_DEEPEST = 8  # levels: 16⁸ panels
FEWEST_ROWS = 4000  # of both queries and reference: below, building the tree costs more than it saves
_MOST_COLUMNS = 64
_PROBES, _BLOCK_ROWS = 64, 256
_MOST_VISITED = 0.17  # of the panels: a tile serves four queries for the price of one


class KDTree(NamedTuple):
    panels: Singles  # (⌈n / 16⌉, d, 16); NaN past the last row
    boxes: Singles  # (nodes, 2, d, 16) the low and the high corner of each child; the root is last
    first_children: Ints  # (nodes,) a panel for each bottom node, and a node for the others
    bottom_nodes: int  # how many there are; they come first
    order: Ints  # (n,) the caller's index of each row of the panels
    scale: float  # of distances in the tree


class Stack(NamedTuple):
    """A stack holds the nodes that one thread has yet to visit."""

    nodes: Ints
    box_distances: Singles  # the squared distance to the box of each
    lanes: Singles  # (16,)


def nearest_by_tree(
    reference: Floats, k: int, threads: Threads, queries: Floats | None
) -> tuple[Ints, Floats] | None:
    """Return what `neighbours.nearest` does, or None where comparing all pairs is quicker."""
    query_rows = reference if queries is None else queries
    if not _is_worth_building(reference, query_rows):
        return None
    tree, rotated = _build_tree(reference, query_rows)
    exact = padded(query_rows), padded(reference[tree.order])
    indices, distances = np.full((len(query_rows), k), -1), np.full((len(query_rows), k), np.inf)

    def search(rows: Ints) -> int:
        return _search(tree, _new_stack(), rotated, *exact, rows, queries is None, indices, distances)

    order = tree.order if queries is None else _kd_order(rotated)
    return (indices, distances) if _run(search, order, tree, threads) else None


def count_by_tree(
    reference: Floats, labels: Ints, threads: Threads, queries: Floats, squared_radii: Floats
) -> Ints | None:
    """Return what `neighbours.count_within` does, or None where comparing all pairs is quicker."""
    if not _is_worth_building(reference, queries):
        return None
    tree, rotated = _build_tree(reference, queries)
    exact, classes = (padded(queries), padded(reference[tree.order])), labels[tree.order]
    counts = np.zeros((len(queries), labels.max() + 1), np.int64)

    def count(rows: Ints) -> int:
        return _count(tree, _new_stack(), rotated, *exact, rows, classes, squared_radii, counts)

    return counts if _run(count, _kd_order(rotated), tree, threads.counted_by()) else None


def _is_worth_building(reference: Floats, queries: Floats) -> bool:
    return (
        min(len(reference), len(queries)) >= FEWEST_ROWS
        and 0 < reference.shape[1] <= _MOST_COLUMNS
        and all(np.abs(rows).max() < 1e150 for rows in (reference, queries))
    )


def _run(work: Callable[[Ints], int], order: Ints, tree: KDTree, threads: Threads) -> bool:
    """Run the queries in an `order` that keeps the cache warm, unless a few show that little is pruned."""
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


def _build_tree(reference: Floats, queries: Floats) -> tuple[KDTree, Singles]:
    """Return the tree, and the queries in its frame: the principal axes, along which boxes are tightest."""
    sample = reference[:: len(reference) // _SAMPLED_ROWS + 1]
    centre = np.median(sample, axis=0)
    spread = max(float(np.abs(rows - centre).max()) for rows in (reference, queries))
    scale = 1e6 / spread if spread > 1e-140 else 1.0
    sample = (sample - centre) * scale
    axes = np.linalg.eigh(sample.T @ sample)[1] * scale
    points, query_rows = (((rows - centre) @ axes).astype(np.float32) for rows in (reference, queries))
    order = _kd_order(points)
    panels = _in_lanes(points[order])
    levels: list[Singles] = []
    first_children: list[Ints] = []
    lows = highs = panels
    while len(lows) > 1 or not levels:
        first_children.append(sum(map(len, levels[:-1])) + np.arange(0, len(lows), _LANES))
        lows, highs = _in_lanes(np.fmin.reduce(lows, axis=2)), _in_lanes(np.fmax.reduce(highs, axis=2))
        levels.append(np.stack([lows, highs], axis=1))
    boxes = np.concatenate(levels)
    return KDTree(panels, boxes, np.concatenate(first_children), len(levels[0]), order, scale), query_rows


def _kd_order(points: Singles) -> Ints:
    """Order the rows so that each aligned run of 16 · 2ⁱ is a cell of a k-d tree, in O(n log n)."""
    n = len(points)
    order, size = np.arange(n), 1 << (n - 1).bit_length()
    while size > _LANES:
        whole, half = n // size * size, size // 2
        for cells in (order[:whole].reshape(-1, size), order[None, whole:]):
            if len(cells) and cells.shape[1] > half:
                axes = points[cells[:, :: max(size // _ROWS_TO_CHOOSE_AN_AXIS, 1)]].var(axis=1).argmax(axis=1)
                halves = np.argpartition(points[cells, axes[:, None]], half, axis=1)
                cells[:] = np.take_along_axis(cells, halves, axis=1)
        size = half
    return order


def _in_lanes(rows: Singles) -> Singles:
    filled = np.full((-(-len(rows) // _LANES) * _LANES, rows.shape[1]), np.nan, np.float32)
    filled[: len(rows)] = rows
    return np.ascontiguousarray(filled.reshape(-1, _LANES, rows.shape[1]).transpose(0, 2, 1))


def _new_stack() -> Stack:
    room = _LANES * _DEEPEST
    return Stack(np.empty(room, np.int64), np.empty(room, np.float32), np.empty(_LANES, np.float32))


@kernel
def _search(
    tree: KDTree,
    stack: Stack,
    rotated: Singles,
    queries: Floats,
    reference: Floats,
    rows: Ints,
    skip_self: bool,
    indices: Ints,
    distances: Floats,
) -> int:
    """Fill in the neighbours of the queries `rows`, and return the number of panels visited."""
    panels, boxes, first_children, bottom_nodes, row_ids, scale = tree
    nodes, box_distances, lanes = stack
    last, visited = indices.shape[1] - 1, 0
    for i in rows:
        query = rotated[i]
        rounding, limit = _rounding_of(query), np.inf
        nodes[0], box_distances[0], top = len(boxes) - 1, 0, 1
        while top:
            top -= 1
            if box_distances[top] > limit:
                continue
            node = nodes[top]
            children = _close_boxes(boxes, node, query, limit, lanes)
            if node >= bottom_nodes:
                top = _push_nodes(nodes, box_distances, top, first_children[node], children, lanes)
                continue
            while children:
                panel = first_children[node] + lowest_bit(children)
                children &= children - 1
                visited += 1
                bits = _close_rows(panels, panel, query, limit)
                while bits:
                    j = panel * _LANES + lowest_bit(bits)
                    bits &= bits - 1
                    if not (skip_self and row_ids[j] == i):
                        distance = squared_distance(queries, i, reference, j)
                        if enter_neighbour(indices, distances, i, row_ids[j], distance):
                            limit = _limit_of(distances[i, last], scale, rounding)
    return visited


@kernel
def _count(
    tree: KDTree,
    stack: Stack,
    rotated: Singles,
    queries: Floats,
    reference: Floats,
    rows: Ints,
    labels: Ints,
    squared_radii: Floats,
    counts: Ints,
) -> int:
    """Fill in the counts of the queries `rows`, and return the number of panels visited."""
    panels, boxes, first_children, bottom_nodes, _, scale = tree
    nodes, box_distances, lanes = stack
    visited = 0
    for i in rows:
        query = rotated[i]
        limit = _limit_of(squared_radii[i], scale, _rounding_of(query))
        # This repeats the walk of `_search`: with a helper for both, each takes 10 to 25% longer.
        nodes[0], top = len(boxes) - 1, 1
        while top:
            top -= 1
            node = nodes[top]
            children = _close_boxes(boxes, node, query, limit, lanes)
            if node >= bottom_nodes:
                top = _push_nodes(nodes, box_distances, top, first_children[node], children, lanes)
                continue
            while children:
                panel = first_children[node] + lowest_bit(children)
                children &= children - 1
                visited += 1
                bits = _close_rows(panels, panel, query, limit)
                while bits:
                    j = panel * _LANES + lowest_bit(bits)
                    bits &= bits - 1
                    counts[i, labels[j]] += squared_distance(queries, i, reference, j) <= squared_radii[i]
    return visited


@inlined
def _push_nodes(nodes: Ints, box_distances: Singles, top: int, first: int, bits: int, lanes: Singles) -> int:
    """Push the children that `bits` name, with the nearest on top, and return the stack's height."""
    bottom = top
    while bits:
        bit, place = lowest_bit(bits), top
        bits &= bits - 1
        while place > bottom and box_distances[place - 1] < lanes[bit]:
            nodes[place], box_distances[place] = nodes[place - 1], box_distances[place - 1]
            place -= 1
        nodes[place], box_distances[place] = first + bit, lanes[bit]
        top += 1
    return top


@inlined
def _close_rows(panels: Singles, panel: int, query: Singles, limit: float) -> int:
    """Bit b is set if row 16 · panel + b may be within the limit."""
    width, squares = len(query), zeros16(panels)
    for feature in range(width):
        difference = load16(panels, (panel * width + feature) * _LANES) - query[feature]
        squares = squares + difference * difference
    bits: int = at_least(zeros16(panels) + limit, squares)
    return bits


@inlined
def _close_boxes(boxes: Singles, node: int, query: Singles, limit: float, lanes: Singles) -> int:
    """Bit b is set if the node's child b may be within the limit. `lanes` get their squared distances."""
    width, squares = len(query), zeros16(boxes)
    for feature in range(width):
        low = load16(boxes, (2 * node * width + feature) * _LANES)
        high = load16(boxes, ((2 * node + 1) * width + feature) * _LANES)
        outside = smaller(larger(low, query[feature]), high) - query[feature]  # NaN where there is no child
        squares = squares + outside * outside
    store(lanes, 0, squares)
    bits: int = at_least(zeros16(boxes) + limit, squares)
    return bits


@inlined
def _rounding_of(query: Singles) -> float:
    """Return how far float32 may move a plain distance from this query, beyond a share of that distance."""
    norm = 0.0
    for value in query:
        norm += abs(value)
    return norm * 2.0**-22 + 1e-15


@inlined
def _limit_of(squared_radius: float, scale: float, rounding: float) -> float:
    """Return the squared distance in the tree that no row within the squared radius exceeds."""
    return float((np.sqrt(squared_radius) * scale * (1 + 1e-4) + rounding) ** 2)
