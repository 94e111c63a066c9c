"""When two distances count as equal. A linear map leaves equal distances apart by its rounding."""

import numpy as np

from lmnn_core.geometry.compute.kernel import inlined, kernel
from lmnn_core.geometry.compute.vectors import load8, store, total, zeros8
from lmnn_core.utils.arrays import Floats, Ints, Reals

_RELATIVE = 1e-9  # far above rounding, and far below the precision of a measurement
_ROUNDING = 2.0**-47  # 32 units in the last place of a coordinate


def padded(points: Floats) -> Floats:
    """With zero columns up to a multiple of 8, as the kernels need."""
    n, d = points.shape
    if d and d % 8 == 0:
        return np.require(points, np.float64, ["C", "W"])
    wide = np.zeros((n, d // 8 * 8 + 8))
    wide[:, :d] = points
    return wide


@inlined
def squared_distance(left: Reals, i: int | np.integer, right: Reals, j: int | np.integer) -> float:
    """From differences, which stay exact far from the origin. Both arrays are `padded`."""
    width = left.shape[1]
    squares = zeros8(left)
    for column in range(0, width, 8):
        difference = load8(left, i * width + column) - load8(right, j * width + column)
        squares = squares + difference * difference
    distance: float = total(squares)
    return distance


def rounding_slacks(queries: Floats, points: Floats) -> Floats:
    """(queries,) how far rounding may move a plain distance. It decides at 0, and far from the origin."""
    varies = (points != points[:1]).any(axis=0)  # a constant column, however large, moves all distances alike
    slacks: Floats = _ROUNDING * np.abs(queries).max(axis=1, where=varies, initial=0.0)
    return slacks


@inlined
def farthest_tie(distance: float, slack: float) -> float:
    """The largest squared distance that is tied with this one."""
    return float((np.sqrt(distance) * (1 + _RELATIVE) + slack) ** 2)


@inlined
def nearest_tie(distance: float, slack: float) -> float:
    """The smallest squared distance that is tied with this one."""
    return float(max(np.sqrt(distance) * (1 - _RELATIVE) - slack, 0.0) ** 2)


@inlined
def enter_neighbour(indices: Ints, distances: Floats, i: int, name: int, distance: float) -> bool:
    """Whether row `name` has a place among those of query `i`. Ties go to the lower name."""
    count: int = indices.shape[1]
    place = count
    while place and (
        distance < distances[i, place - 1]
        or (distance == distances[i, place - 1] and name < indices[i, place - 1])
    ):
        place -= 1
        if place + 1 < count:
            distances[i, place + 1], indices[i, place + 1] = distances[i, place], indices[i, place]
    if place < count:
        distances[i, place], indices[i, place] = distance, name
    return place < count


def scatter(points: Floats, rows: Ints, partners: Ints) -> Floats:
    """Over each of `rows` and its row of `partners`, where -1 is none. `points` are padded."""
    product = _flows(points, rows, partners).T @ points
    symmetric: Floats = (product + product.T) / 2
    return symmetric


@inlined
def add_flow(vectors: Reals, i: int, other: int, weight: float, flow: Reals) -> None:
    width = vectors.shape[1]
    for column in range(0, width, 8):
        here, there = i * width + column, other * width + column
        step = (load8(vectors, here) - load8(vectors, there)) * weight
        store(flow, here, load8(flow, here) + step)
        store(flow, there, load8(flow, there) - step)


@kernel
def _flows(points: Floats, rows: Ints, partners: Ints) -> Floats:
    flow = np.zeros_like(points)
    for place in range(len(rows)):
        for other in partners[place]:
            if other >= 0:
                add_flow(points, rows[place], other, 1.0, flow)
    return flow
