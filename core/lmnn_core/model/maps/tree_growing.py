"""Least-squares trees, grown best leaf first.

scikit-learn grows the same trees, but sorts each feature again in every node. Ranks need only be counted.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.vectors import load4, lowest_bit, store, total, zeros4
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import SILENT, Monitor

Codes = NDArray[np.int32]  # (features, n): each cell's place among its feature's distinct values

_LEAST_GAIN = 1e-12  # of a node's own score: less is rounding
_CELLS_AT_ONCE = 20_000_000  # rows × outputs × features tried: bounds the wait after Stop


class Shape(NamedTuple):
    most_leaves: int
    fewest_rows: int  # on a leaf
    features_tried: float = 1.0  # a share of them, drawn for each node


class Tree(NamedTuple):
    """Each node comes before its children. Both children of a leaf are itself."""

    feature: Ints
    threshold: Floats  # a row at or below it goes left
    left: Ints
    right: Ints

    @property
    def is_leaf(self) -> NDArray[np.bool_]:
        is_leaf: NDArray[np.bool_] = self.left == np.arange(len(self.left))
        return is_leaf


def grow(
    codes: Codes,
    rows: Ints,
    wanted: Floats,
    weights: Floats,
    shape: Shape,
    random: np.random.Generator,
    monitor: Monitor = SILENT,
) -> Tree:
    """Grows a tree on the `rows` of `codes`. `wanted` (rows, classes) and `weights` are of those rows."""
    outputs = 1 if wanted.shape[1] == 2 else wanted.shape[1]  # of two classes, one mirrors the other
    sums = np.zeros((len(rows), -(-outputs // 4) * 4))
    sums[:, :outputs] = wanted[:, :outputs] * weights[:, None]
    nodes = 2 * min(shape.most_leaves, max(len(rows) // shape.fewest_rows, 1)) - 1
    orders = random.permuted(np.tile(np.arange(len(codes)), (nodes, 1)), axis=1)
    tried = max(int(shape.features_tried * len(codes)), 1)
    codes = codes.take(rows, axis=1)
    table, levels = (codes, sums, weights, orders, tried, shape.fewest_rows), codes.max() + 1
    tallies = np.zeros((levels, sums.shape[1])), np.zeros((levels, 2)), np.zeros(levels // 64 + 1, np.int64)
    tree = Tree(np.zeros(nodes, np.int64), np.zeros(nodes), np.arange(nodes), np.arange(nodes))
    members, spans, gains = np.arange(len(rows)), np.zeros((nodes, 2), np.int64), np.zeros(nodes)
    spans[0, 1], count, is_grown = len(rows), 1, False
    while not is_grown:
        monitor.check()
        count, is_grown = _grow(*table, *tree, members, spans, gains, tallies, count, _CELLS_AT_ONCE)
    return Tree(tree.feature[:count], tree.threshold[:count], tree.left[:count], tree.right[:count])


@kernel
def leaves_reached(
    rows: Floats | Codes, roots: Ints, feature: Ints, threshold: Floats, left: Ints, right: Ints
) -> Ints:
    """Gives each row's leaf under each root. The indices are not checked."""
    reached = np.empty((len(rows), len(roots)), np.int64)
    for i in range(len(rows)):
        for place, node in enumerate(roots):
            while left[node] != node:
                node = left[node] if rows[i, feature[node]] <= threshold[node] else right[node]
            reached[i, place] = node
    return reached


@kernel
def _grow(
    codes: Codes,
    sums: Floats,
    weights: Floats,
    orders: Ints,
    tried: int,
    fewest: int,
    feature: Ints,
    threshold: Floats,
    left: Ints,
    right: Ints,
    members: Ints,
    spans: Ints,
    gains: Floats,
    tallies: tuple[Floats, Floats, Ints],
    count: int,
    cells: int,
) -> tuple[int, bool]:
    """Adds to a tree of `count` nodes until it has read so many cells. Gives the count, and if it is done."""
    while count < len(orders):
        if cells <= 0:
            return count, False
        for node in range(max(count - 2, 0), count):
            inside = members[spans[node, 0] : spans[node, 1]]
            gains[node], feature[node], threshold[node] = _best_cut(
                codes, sums, weights, inside, orders[node], tried, fewest, *tallies
            )
            cells -= len(inside) * sums.shape[1] * tried
        node = int(np.argmax(gains))
        if gains[node] <= 0:
            break
        middle = spans[node, 0]
        for place in range(spans[node, 0], spans[node, 1]):
            if codes[feature[node], members[place]] <= threshold[node]:
                members[middle], members[place] = members[place], members[middle]
                middle += 1
        spans[count, 0], spans[count, 1] = spans[node, 0], middle
        spans[count + 1, 0], spans[count + 1, 1] = middle, spans[node, 1]
        left[node], right[node], gains[node], count = count, count + 1, 0.0, count + 2
    return count, True


@kernel
def _best_cut(
    codes: Codes,
    sums: Floats,
    weights: Floats,
    members: Ints,
    order: Ints,
    tried: int,
    fewest: int,
    level_sums: Floats,
    level_sizes: Floats,
    occupied: Ints,
) -> tuple[float, int, float]:
    """Gives the fall in squared error, the feature and the cut. The last three arrays are and stay zero."""
    width, weight = sums.shape[1], 0.0
    whole, below = np.zeros(width), np.zeros(width)
    squares = 0.0
    for i in members:
        weight += weights[i]
        for column in range(width):
            whole[column] += sums[i, column]
            squares += sums[i, column] ** 2 / weights[i]
    uncut = (whole * whole).sum() / weight
    best, best_feature, best_cut, has_varied = uncut * (1 + _LEAST_GAIN), 0, -1.0, False
    if len(members) < 2 * fewest or squares <= best:
        return 0.0, 0, 0.0
    for place, feature in enumerate(order):
        if place >= tried and has_varied:
            break
        for i in members:
            level = codes[feature, i]
            occupied[level >> 6] |= 1 << (level & 63)
            level_sizes[level, 0] += 1
            level_sizes[level, 1] += weights[i]
            for column in range(0, width, 4):
                at = level * width + column
                store(level_sums, at, load4(level_sums, at) + load4(sums, i * width + column))
        rows_below, weight_below, last, below[:] = 0.0, 0.0, -1, 0.0
        for word in range(len(occupied)):
            bits, occupied[word] = occupied[word], 0
            while bits:
                level = word * 64 + lowest_bit(bits)
                bits &= bits - 1
                lower, upper = zeros4(sums), zeros4(sums)
                for column in range(0, width, 4):
                    part, at = load4(below, column), level * width + column
                    rest = load4(whole, column) - part
                    lower, upper = lower + part * part, upper + rest * rest
                    store(below, column, part + load4(level_sums, at))
                    store(level_sums, at, zeros4(sums))
                has_varied |= last >= 0
                if fewest <= rows_below <= len(members) - fewest:
                    score = total(lower) / weight_below + total(upper) / (weight - weight_below)
                    if score > best:
                        best, best_feature, best_cut = score, feature, (last + level) / 2
                rows_below, weight_below = (
                    rows_below + level_sizes[level, 0],
                    weight_below + level_sizes[level, 1],
                )
                level_sizes[level, 0], level_sizes[level, 1], last = 0.0, 0.0, level
    return (best - uncut if best_cut >= 0 else 0.0), best_feature, best_cut
