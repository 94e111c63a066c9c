"""Exact distances between rows, their ties, and sums of outer products of the rows' differences.

A linear map leaves equal distances apart by its rounding, so a tie has a tolerance.
"""

import numpy as np

from lmnn_core.geometry.compute.kernel import inlined, kernel
from lmnn_core.geometry.compute.vectors import load8, store, total, zeros8
from lmnn_core.utils.arrays import Floats, Ints, Reals

_RELATIVE = 1e-9  # far above rounding, and far below the precision of a measurement
_ROUNDING = 2.0**-47  # 32 units in the last place of a coordinate


def padded(points: Floats) -> Floats:
    """Add zero columns up to a multiple of 8, as the kernels need."""
    n, d = points.shape
    if d and d % 8 == 0:
        return np.require(points, np.float64, ["C", "W"])
    wide = np.zeros((n, d // 8 * 8 + 8))
    wide[:, :d] = points
    return wide


@inlined
def squared_distance(left: Reals, i: int | np.integer, right: Reals, j: int | np.integer) -> float:
    """Measure between rows of two `padded` arrays, by differences, which stay exact far from the origin."""
    width = left.shape[1]
    squares = zeros8(left)
    for column in range(0, width, 8):
        difference = load8(left, i * width + column) - load8(right, j * width + column)
        squares = squares + difference * difference
    distance: float = total(squares)
    return distance


def rounding_slacks(queries: Floats, points: Floats) -> Floats:
    """Return, for each query, how far rounding may move a plain distance from it.

    This decides the ties at 0, and those far from the origin.
    """
    varies = (points != points[:1]).any(axis=0)  # a constant column, however large, moves all distances alike
    slacks: Floats = _ROUNDING * np.abs(queries).max(axis=1, where=varies, initial=0.0)
    return slacks


@inlined
def farthest_tie(distance: float, slack: float) -> float:
    """Return the largest squared distance that is tied with this one."""
    return float((np.sqrt(distance) * (1 + _RELATIVE) + slack) ** 2)


@inlined
def nearest_tie(distance: float, slack: float) -> float:
    """Return the smallest squared distance that is tied with this one."""
    return float(max(np.sqrt(distance) * (1 - _RELATIVE) - slack, 0.0) ** 2)


@inlined
def enter_neighbour(indices: Ints, distances: Floats, i: int, row_id: int, distance: float) -> bool:
    """Insert a row among query `i`'s sorted neighbours, and say if it has a place. Lower ids win ties."""
    count: int = indices.shape[1]
    place = count
    while place and (
        distance < distances[i, place - 1]
        or (distance == distances[i, place - 1] and row_id < indices[i, place - 1])
    ):
        place -= 1
        if place + 1 < count:
            distances[i, place + 1], indices[i, place + 1] = distances[i, place], indices[i, place]
    if place < count:
        distances[i, place], indices[i, place] = distance, row_id
    return place < count


def scatter(points: Floats, rows: Ints, partners: Ints) -> Floats:
    """Sum the outer products of the differences between each of `rows` and its `partners` (-1 for none).

    That is Xᵀ Λ X, where Λ is the Laplacian of the pairs' graph, so it costs one product of the rows.
    `points` are padded.
    """
    outer = _laplacian_product(points, rows, partners).T @ points
    symmetric: Floats = (outer + outer.T) / 2
    return symmetric


@inlined
def add_edge(vectors: Reals, i: int, other: int, weight: float, product: Reals) -> None:
    """Add the edge between rows `i` and `other` to `product`, a graph's Laplacian times `vectors`."""
    width = vectors.shape[1]
    for column in range(0, width, 8):
        here, there = i * width + column, other * width + column
        step = (load8(vectors, here) - load8(vectors, there)) * weight
        store(product, here, load8(product, here) + step)
        store(product, there, load8(product, there) - step)


@kernel
def _laplacian_product(points: Floats, rows: Ints, partners: Ints) -> Floats:
    product = np.zeros_like(points)
    for place in range(len(rows)):
        for other in partners[place]:
            if other >= 0:
                add_edge(points, rows[place], other, 1.0, product)
    return product
