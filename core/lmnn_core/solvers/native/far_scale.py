"""Far rows can shrink the best multiple of the identity until every triplet of the other rows is violated.

The loss of those is then linear, and follows from the classes' means. Only the far rows' pairs need a search.
"""

import numpy as np

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.impostors import Pairs, PairSet
from lmnn_core.geometry.scale import critical_separation
from lmnn_core.geometry.triplets import Triplets
from lmnn_core.solvers.native import tuning
from lmnn_core.solvers.problem import Problem
from lmnn_core.utils.arrays import Bools, Floats


def far_scale(problem: Problem, is_far: Bools, threads: Threads) -> tuple[float, float] | None:
    """Return the best multiple and its hinge sum, or None unless the ordinary triplets are all violated."""
    triplets, points = problem.triplets, problem.original
    count, separations, widest = _ordinary_triplets(triplets, points, is_far)
    if (rest := problem.euclidean_pull / problem.mu - separations) <= 0:
        return None
    diameter = float(np.sum(np.ptp(points, axis=0) ** 2))

    def search(pairs: PairSet, highest: float) -> tuple[float, float] | None:
        found = critical_separation(points / np.sqrt(highest), triplets, pairs, rest / highest, threads)
        return found and (found[0] * highest, found[1])

    # Among fewer pairs it takes a wider margin to outweigh the pull, which narrows the search among all.
    wider = search(_far_pairs(triplets, is_far, tuning.THINNING), diameter)
    pairs = _far_pairs(triplets, is_far, 1)
    found = (wider and search(pairs, wider[0])) or search(pairs, diameter)
    if not found or (margin := found[0]) <= widest:
        return None
    return 1 / margin, found[1] + count - separations / margin


def _ordinary_triplets(triplets: Triplets, points: Floats, is_far: Bools) -> tuple[float, float, float]:
    """Return their number, their sum of D(i,l) − D(i,j), and a value that none of those passes, in O(n d)."""
    centred = (points - np.median(points[~is_far], axis=0)) * ~is_far[:, None]
    squares, counts = np.square(centred).sum(axis=1), triplets.multiplicity * ~is_far
    others, firsts, seconds = (
        _of_other_classes(triplets, counts[:, None] * each) for each in (1, centred, squares[:, None])
    )
    to_others = others[:, 0] * squares - 2 * (firsts * centred).sum(axis=1) + seconds[:, 0]
    has_target, to_targets = triplets.targets >= 0, triplets.target_distances(points)
    count = counts @ (others * has_target).sum(axis=1)
    separations = counts @ ((to_others[:, None] - others * to_targets) * has_target).sum(axis=1)
    return float(count), float(separations), 4 * float(squares.max())


def _of_other_classes(triplets: Triplets, values: Floats) -> Floats:
    """Give each row the sum of the values of all rows of other classes."""
    _, starts, classes = np.unique(triplets.class_ends, return_index=True, return_inverse=True)
    sums: Floats = (values.sum(axis=0) - np.add.reduceat(values, starts))[classes]
    return sums


def _far_pairs(triplets: Triplets, is_far: Bools, stride: int) -> PairSet:
    """List every `stride`-th pair of rows of different classes that has a far row in it."""
    rows = np.arange(len(is_far), dtype=np.uint32)
    far, ends = rows[is_far], triplets.class_ends
    partners = [
        (rows[end:] if is_far[row] else far[first:])[row % stride :: stride]
        for row, (end, first) in enumerate(zip(ends, np.searchsorted(far, ends), strict=True))
    ]
    offsets = np.cumsum([0, *map(len, partners)])
    return PairSet(None, int(offsets[-1]), Pairs(0, offsets, np.concatenate(partners)), np.nan)
