"""The Hessian itself, in place of its estimate, for tall tables with few features.

Outliers make a few entries of M thousands of times stiffer than the rest, which a `stiffness` matrix can't
express. With few variables and many pairs, the full matrix costs no more than a pass or two.
"""

from dataclasses import replace

import numpy as np

from lmnn_core.arrays import Floats, Ints
from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.pair_set import PairSet
from lmnn_core.geometry.scan import Partners
from lmnn_core.geometry.tiles import padded, squared_distance
from lmnn_core.solvers.native.preconditioner import Chart
from lmnn_core.solvers.problem import Problem

_SAMPLED_TRIPLETS = 5000  # and every one with an outlier
_CHUNK = 2048
_DAMPING = 0.1  # of the estimated curvature; rotations of L have none of their own


def is_worth_forming(problem: Problem, pairs: PairSet) -> bool:
    return not problem.diagonal and problem.d <= 24 and pairs.size > max(200_000, 10 * problem.d**4)


def with_hessian(chart: Chart, problem: Problem, pairs: PairSet, widths: Floats, threads: Threads) -> Chart:
    assert chart.axes is not None
    embedded, targets = problem.embed(chart.origin), problem.triplets.targets
    levelled = problem.points[:, : problem.d] @ padded(chart.axes)
    margins = problem.triplets.target_distances(embedded) + 1
    lengths = problem.triplets.target_distances(levelled)
    # Along the chart's axes, the triplets of an ordinary table add up to a curvature of about d².
    quantum = problem.d**2 / problem.mu / _SAMPLED_TRIPLETS

    def gradients(rows: Ints, ends: Ints) -> Floats:
        under_metric = (embedded[rows] - embedded[ends])[:, : len(chart.origin), None]
        return 2 * under_metric * (levelled[rows] - levelled[ends])[:, None, : problem.d]

    def sum_share(share: int) -> Floats:
        hessian = np.zeros((chart.scales.size,) * 2)
        for piece in pairs.share(share, threads.count, threads):
            drawn = _draw_near_kink(embedded, margins, levelled, lengths, widths, quantum, *piece)
            for start in range(0, len(drawn), _CHUNK):
                threads.monitor.check()
                chunk = drawn[start : start + _CHUNK]
                rows, slots, impostors = chunk[:, :3].astype(np.int64).T
                jacobian = (gradients(rows, targets[rows, slots]) - gradients(rows, impostors)) * chart.scales
                jacobian = jacobian.reshape(len(rows), -1) * np.sqrt(problem.mu * chunk[:, 3:])
                hessian += jacobian.T @ jacobian
        return hessian

    hessian = np.sum(threads.map(sum_share, range(threads.count)), axis=0)
    hessian += np.diag(chart.from_slope.ravel() + _DAMPING + 1e-12 * np.trace(hessian))
    return replace(chart, mixing=np.linalg.inv(np.linalg.cholesky(hessian)))


@kernel
def _draw_near_kink(
    points: Floats,
    margins: Floats,
    levelled: Floats,
    target_lengths: Floats,
    widths: Floats,
    quantum: float,
    start: int,
    offsets: Ints,
    partners: Partners,
) -> Floats:
    """Rows of (row, target slot, impostor, weight), each drawn in proportion to its curvature."""
    drawn = np.empty((1024, 4))
    count, owed = 0, 0.5
    for i in range(start, start + len(offsets) - 1):
        room = count + 2 * margins.shape[1] * (offsets[i - start + 1] - offsets[i - start])
        if room > len(drawn):
            drawn = np.concatenate((drawn, np.empty((room, 4))))
        for pair in range(offsets[i - start], offsets[i - start + 1]):
            other = np.int64(partners[pair])
            distance = squared_distance(points, i, points, other)
            length = squared_distance(levelled, i, levelled, other)
            for row, impostor in ((i, other), (other, i)):
                for slot in range(margins.shape[1]):
                    is_near = abs(margins[row, slot] - distance) < widths[row] / 2
                    chance = min((length + target_lengths[row, slot]) ** 2 / (widths[row] * quantum), 1.0)
                    owed += chance * is_near
                    if owed >= 1:
                        drawn[count, 0], drawn[count, 1], drawn[count, 2] = row, slot, impostor
                        drawn[count, 3] = 1 / (chance * widths[row])
                        count, owed = count + 1, owed - 1
    return drawn[:count]
