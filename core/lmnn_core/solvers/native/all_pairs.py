"""Where most pairs are impostors, a pass over all of them in dense blocks is quicker than listing them."""

from typing import NamedTuple

import numpy as np

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.compute.vectors import larger, load4, smaller, store, total, zeros4
from lmnn_core.geometry.distances import squared_distance
from lmnn_core.solvers.native import tuning
from lmnn_core.solvers.problem import Problem
from lmnn_core.utils.arrays import Floats, Ints


class Totals(NamedTuple):
    violation: float  # the sum of the true hinges
    multiplier_sum: float  # Σ α, with α = μ × the derivative of Huber's hinge
    gradient: Floats  # C + S
    active_pairs: int


def sum_all_pairs(problem: Problem, factor: Floats, width: float, threads: Threads) -> Totals:
    """Sum over every triplet of the rows that have a multiplicity, in float64."""
    triplets, embedded, whitened = problem.triplets, problem.embed(factor), problem.points[:, : problem.d]
    kept = np.flatnonzero(triplets.multiplicity)
    rows = np.resize(kept, -(-len(kept) // 4) * 4)  # the kernel takes four at a time; the extra ones count 0
    counts = triplets.multiplicity[rows] * (np.arange(len(rows)) < len(kept))
    margins = triplets.target_distances(embedded)[rows].T.copy() + 1
    embedded, class_ends = embedded[rows], np.searchsorted(kept, triplets.class_ends[kept])
    points = whitened[rows] - np.median(whitened[rows], axis=0)  # products lose digits far from the origin
    starts = range(0, int(np.searchsorted(class_ends, len(kept))), tuning.DENSE_ROWS)
    shards = threads.worth_using(len(rows) * embedded.size)

    def sum_shard(shard: int) -> tuple[float, int, Floats, Floats, Floats]:
        duals, degrees, products = np.zeros_like(margins), np.zeros(len(rows)), np.zeros_like(points)
        violation, active = 0.0, 0
        for start in starts[shard::shards]:
            threads.monitor.check()
            block = slice(start, min(start + tuning.DENSE_ROWS, len(kept)))
            weights, hinges = _weigh_pairs(embedded, margins, counts, class_ends[block], start, width, duals)
            later = slice(len(rows) - weights.shape[1], None)
            products[block] = weights @ points[later]
            degrees[block] += weights.sum(axis=1)
            degrees[later] += weights.sum(axis=0)
            violation, active = violation + hinges, active + int(np.count_nonzero(weights > 0))
        return violation, active, duals, degrees, products

    parts = zip(*threads.map(sum_shard, range(shards)), strict=True)
    violation, active, duals, degrees, products = (np.sum(each, axis=0) for each in parts)
    crossed = points.T @ products
    moment = crossed + crossed.T - points.T * degrees @ points
    for targets, pulls in zip(triplets.targets[rows].T, duals, strict=True):
        differences = whitened[rows] - whitened[targets]
        moment += differences.T * pulls @ differences
    gradient = np.eye(problem.d) + problem.mu * moment
    return Totals(float(violation), problem.mu * float(duals.sum()), gradient, int(active))


@kernel
def _weigh_pairs(
    points: Floats, margins: Floats, counts: Floats, class_ends: Ints, start: int, width: float, duals: Floats
) -> tuple[Floats, float]:
    """Pair a block of rows with all later ones. Return each pair's sum of duals, and the hinge sum.

    `margins` holds D(i,j) + 1 as (k, n), and each target's sum of duals is added to `duals`, of that shape.
    """
    n, first = len(points), class_ends[0] // 4 * 4
    distances, weights = np.empty((len(class_ends), n - first)), np.zeros((len(class_ends), n - first))
    for other in range(first, n):
        for row, end in enumerate(class_ends):
            distance = squared_distance(points, start + row, points, other)
            distances[row, other - first] = distance if other >= end else np.inf
    hinges, rate = zeros4(points), 1 / width
    for row in range(len(class_ends)):
        count = counts[start + row]
        for slot in range(len(margins)):
            margin, own = zeros4(points) + margins[slot, start + row], zeros4(points)
            for other in range(first, n, 4):
                pair, target = row * (n - first) + other - first, slot * n + other
                apart, copies = load4(distances, pair), load4(counts, other) * count
                ours, theirs = margin - apart, load4(margins, target) - apart
                hinges = hinges + (larger(ours, 0.0) + larger(theirs, 0.0)) * copies
                ours = smaller(larger(ours * rate + 0.5, 0.0), 1.0) * copies
                theirs = smaller(larger(theirs * rate + 0.5, 0.0), 1.0) * copies
                own = own + ours
                store(duals, target, load4(duals, target) + theirs)
                store(weights, pair, load4(weights, pair) + ours + theirs)
            duals[slot, start + row] += total(own)
    return weights, total(hinges)
