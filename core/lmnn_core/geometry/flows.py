"""Sums of outer products of differences, at the cost of one product of the rows.

The flow of a row is Σ weight · (its own vector − the other's) over its pairs. Then Σ flow · rowᵀ over the
rows is Σ weight · difference · differenceᵀ over the pairs.
"""

import numpy as np

from lmnn_core.geometry.compute.kernel import inlined, kernel
from lmnn_core.geometry.compute.vectors import load8, store
from lmnn_core.utils.arrays import Floats, Ints, Reals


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
