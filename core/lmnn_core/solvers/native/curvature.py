"""Where the smoothed loss bends: only triplets near the kink of the hinge give it curvature."""

import numpy as np

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.flows import scatter
from lmnn_core.geometry.pair_set import PairSet
from lmnn_core.geometry.scan import Partners
from lmnn_core.geometry.tiles import squared_distance
from lmnn_core.solvers.native import tuning
from lmnn_core.solvers.problem import Problem
from lmnn_core.utils.arrays import Floats, Ints


def estimate_curvature(problem: Problem, factor: Floats, pairs: PairSet, threads: Threads) -> Floats:
    """K such that a change Δ of M bends the loss by about |K^½ Δ K^½|², from a sample of the kink's triplets.

    For a diagonal metric, the vector K with a bend of about |K Δ|².
    """
    embedded, targets, d = problem.embed(factor), problem.triplets.targets, problem.d
    sample = max(tuning.LEAST_SAMPLE, tuning.TRIPLETS_PER_FEATURE * d)
    share = min(pairs.size // tuning.SEARCH_ONE_PAIR_IN, tuning.MOST_SEARCHED_PAIRS)
    stride = pairs.size // max(sample, share) + 1
    pieces = pairs.share(0, 1, threads)
    found = np.concatenate(
        [_near_kink(embedded, targets, *piece, stride, tuning.KINK_HALF_WIDTH) for piece in pieces]
    )
    if not len(found):
        return np.ones(d) if problem.diagonal else np.eye(d)
    copies = problem.triplets.copies
    density = problem.mu * stride * float(copies[found[:, 0]] @ copies[found[:, 2]])
    points = problem.points
    # Directions that a small sample happens to miss are given a share of the others' curvature.
    if problem.diagonal:
        rows, near, far = (points[ends, :d] for ends in found[:: len(found) // sample + 1].T)
        bends = np.mean(((near - rows) ** 2 - (far - rows) ** 2) ** 2, axis=0)
        vector: Floats = np.sqrt(density * (bends + (bends.mean() or 1) / len(rows)))
        return vector
    found = found[:: len(found) // (2 * sample) + 1]
    spread = scatter(points, found[:, 0].copy(), found[:, 1:].copy())[:d, :d] / len(found)
    matrix: Floats = np.sqrt(density) * (spread + np.eye(d) * (np.trace(spread) or 1) / len(found) / 2)
    return matrix


@kernel
def _near_kink(
    points: Floats,
    targets: Ints,
    start: int,
    offsets: Ints,
    partners: Partners,
    stride: int,
    half_width: float,
) -> Ints:
    found = np.empty((2 * targets.shape[1] * ((offsets[-1] - offsets[0]) // stride + 1), 3), np.int64)
    count, i = 0, start
    for pair in range(offsets[0], offsets[-1], stride):
        while offsets[i - start + 1] <= pair:
            i += 1
        other = np.int64(partners[pair])
        distance = squared_distance(points, i, points, other)
        for row, impostor in ((i, other), (other, i)):
            for slot in range(targets.shape[1]):
                j = targets[row, slot]
                if j >= 0 and abs(1 + squared_distance(points, row, points, j) - distance) < half_width:
                    found[count, 0], found[count, 1], found[count, 2] = row, j, impostor
                    count += 1
    return found[:count]
