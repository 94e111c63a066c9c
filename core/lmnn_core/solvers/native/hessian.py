"""The Hessian itself, in place of its estimate, for tall tables with few features.

Outliers give a few entries of M thousands of times the curvature of the rest, which a d × d estimate can't
express. With few variables and many pairs, the full matrix costs no more than a pass or two.
"""

from dataclasses import replace

import numpy as np

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.pair_set import PairSet
from lmnn_core.geometry.scan import Partners
from lmnn_core.geometry.tiles import padded, squared_distance
from lmnn_core.solvers.native import tuning
from lmnn_core.solvers.native.preconditioner import Preconditioner
from lmnn_core.solvers.problem import Problem
from lmnn_core.utils.arrays import Floats, Ints


def is_worth_forming(problem: Problem, pairs: PairSet) -> bool:
    least_pairs = max(tuning.HESSIAN_LEAST_PAIRS, tuning.HESSIAN_PAIRS_PER_ENTRY * problem.d**4)
    return not problem.diagonal and problem.d <= tuning.HESSIAN_MOST_FEATURES and pairs.size > least_pairs


def refine(
    preconditioner: Preconditioner, problem: Problem, pairs: PairSet, widths: Floats, threads: Threads
) -> Preconditioner:
    assert preconditioner.axes is not None
    embedded, targets = problem.embed(preconditioner.origin), problem.triplets.targets
    copies = problem.triplets.copies
    scaled = problem.points[:, : problem.d] @ padded(preconditioner.axes)
    margins = problem.triplets.target_distances(embedded) + 1
    lengths = problem.triplets.target_distances(scaled)
    # Along these axes, the triplets of an ordinary table add up to a curvature of about d².
    curvature_per_draw = problem.d**2 / problem.mu / tuning.HESSIAN_TRIPLETS

    def gradients(rows: Ints, ends: Ints) -> Floats:
        under_metric = (embedded[rows] - embedded[ends])[:, : len(preconditioner.origin), None]
        return 2 * under_metric * (scaled[rows] - scaled[ends])[:, None, : problem.d]

    def sum_share(share: int) -> Floats:
        hessian = np.zeros((preconditioner.scales.size,) * 2)
        for piece in pairs.share(share, threads.count, threads):
            drawn = _draw_near_kink(embedded, margins, scaled, lengths, widths, curvature_per_draw, *piece)
            for start in range(0, len(drawn), tuning.HESSIAN_CHUNK):
                threads.monitor.check()
                chunk = drawn[start : start + tuning.HESSIAN_CHUNK]
                rows, slots, impostors = chunk[:, :3].astype(np.int64).T
                jacobian = gradients(rows, targets[rows, slots]) - gradients(rows, impostors)
                jacobian *= preconditioner.scales
                weights = problem.mu * chunk[:, 3] * copies[rows] * copies[impostors]
                jacobian = jacobian.reshape(len(rows), -1) * np.sqrt(weights)[:, None]
                hessian += jacobian.T @ jacobian
        return hessian

    hessian = np.sum(threads.map(sum_share, range(threads.count)), axis=0)
    jitter = tuning.HESSIAN_JITTER * np.trace(hessian)
    hessian += np.diag(preconditioner.gradient_shares.ravel() + tuning.HESSIAN_DAMPING + jitter)
    return replace(preconditioner, inverse_cholesky=np.linalg.inv(np.linalg.cholesky(hessian)))


@kernel
def _draw_near_kink(
    points: Floats,
    margins: Floats,
    scaled: Floats,
    target_lengths: Floats,
    widths: Floats,
    curvature_per_draw: float,
    start: int,
    offsets: Ints,
    partners: Partners,
) -> Floats:
    """Rows of (row, target slot, impostor, weight), each drawn in proportion to its curvature."""
    drawn = np.empty((0, 4))
    count, chances = 0, 0.5  # systematic sampling: a draw each time that the chances add up to 1
    for i in range(start, start + len(offsets) - 1):
        room = count + 2 * margins.shape[1] * (offsets[i - start + 1] - offsets[i - start])
        if room > len(drawn):
            drawn = np.concatenate((drawn, np.empty((room, 4))))
        for pair in range(offsets[i - start], offsets[i - start + 1]):
            other = np.int64(partners[pair])
            distance = squared_distance(points, i, points, other)
            length = squared_distance(scaled, i, scaled, other)
            for row, impostor in ((i, other), (other, i)):
                for slot in range(margins.shape[1]):
                    is_near = abs(margins[row, slot] - distance) < widths[row] / 2
                    squared = (length + target_lengths[row, slot]) ** 2
                    chance = min(squared / (widths[row] * curvature_per_draw), 1.0)
                    chances += chance * is_near
                    if chances >= 1:
                        drawn[count, 0], drawn[count, 1], drawn[count, 2] = row, slot, impostor
                        drawn[count, 3] = 1 / (chance * widths[row])
                        count, chances = count + 1, chances - 1
    return drawn[:count]
