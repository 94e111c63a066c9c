"""A query's nearest rows so far, in order."""

from lmnn_core.geometry.compute.kernel import inlined
from lmnn_core.utils.arrays import Floats, Ints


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
