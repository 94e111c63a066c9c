"""Means of several rows. A model stores these in place of rows, so that it can be passed on."""

import numpy as np

from lmnn_core.utils.arrays import Floats, Ints

SEVERAL = 4  # rows in a mean, at the least


def block_means(ordered: Floats, most: int) -> tuple[Floats, Ints]:
    """Cuts sorted cells into runs of about equal length, and gives their means and their edges."""
    count = min(max(len(ordered) // SEVERAL, 2), most, len(ordered))
    edges = np.arange(count + 1) * len(ordered) // count
    sizes, lowest = np.diff(edges), ordered[edges[:-1]]
    # From each run's lowest cell, so that the mean of a tie is exactly its value.
    return lowest + np.add.reduceat(ordered - np.repeat(lowest, sizes), edges[:-1]) / sizes, edges


def neighbourhoods(points: Floats, most: int, random: np.random.Generator) -> Floats:
    """Gives (groups, SEVERAL, columns): random points, each with its nearest.

    No point is in two groups, so that their means can't be solved for it. Copies count as one point.
    """
    points = random.permutation(np.unique(points, axis=0))
    size, lengths = min(SEVERAL, len(points)), np.einsum("ij,ij->i", points, points)
    groups = []
    for _ in range(min(most, len(points) // size)):
        first = points[np.isfinite(lengths).argmax()]
        members = np.argpartition(lengths - 2 * points @ first, size - 1)[:size]
        lengths[members] = np.inf
        groups.append(points[members])
    return np.array(groups)
