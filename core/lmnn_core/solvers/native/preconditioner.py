"""The preconditioner gives L-BFGS variables around the present metric in which it needs few steps.

The loss is well conditioned in M but not in L: along a short row of L it is almost flat. One projected
gradient step in M diagonalises M and the gradient G together. It also drops the rows that are no longer
needed, and brings back a lost one. In that basis, entry (a, b) of L has a curvature near 2 (λ_a + λ_b + g_b).
"""

from dataclasses import dataclass, replace

import numpy as np

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.distances import padded, scatter, squared_distance
from lmnn_core.geometry.impostors import PairSet, Partners
from lmnn_core.solvers.native import tuning
from lmnn_core.solvers.problem import Problem
from lmnn_core.utils.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Preconditioner:
    origin: Floats  # the factor at which the variables are 0
    scales: Floats  # of its shape
    gradient_shares: Floats  # the share of each entry's curvature that G gives, not the kink
    axes: Floats | None = None  # (d, d); None for a diagonal metric
    inverse_cholesky: Floats | None = None  # of the Hessian in the scaled variables, where that is formed

    def factor(self, point: Floats) -> Floats:
        if self.inverse_cholesky is not None:
            point = point @ self.inverse_cholesky
        step = point.reshape(self.scales.shape) * self.scales
        return self.origin + (step if self.axes is None else step @ self.axes.T)

    def gradient(self, by_factor: Floats) -> Floats:
        gradient = ((by_factor if self.axes is None else by_factor @ self.axes) * self.scales).ravel()
        return gradient if self.inverse_cholesky is None else self.inverse_cholesky @ gradient


def estimate_curvature(problem: Problem, factor: Floats, pairs: PairSet, threads: Threads) -> Floats:
    """Estimate K such that the second derivative along a change Δ of M is about |K^½ Δ K^½|².

    Only triplets near the kink of the hinge have curvature, so they are sampled. For a diagonal metric K is a
    vector, and the second derivative is about |K Δ|².
    """
    embedded, targets, d = problem.embed(factor), problem.triplets.targets, problem.d
    sample = max(tuning.LEAST_SAMPLE, tuning.TRIPLETS_PER_FEATURE * d)
    searched = min(pairs.size // tuning.SEARCH_ONE_PAIR_IN, tuning.MOST_SEARCHED_PAIRS)
    stride = pairs.size // max(sample, searched) + 1
    pieces = pairs.shard(0, 1, threads)
    found = np.concatenate(
        [near_kink(embedded, targets, *piece, stride, tuning.KINK_HALF_WIDTH) for piece in pieces]
    )
    if not len(found):
        return np.ones(d) if problem.diagonal else np.eye(d)
    multiplicity = problem.triplets.multiplicity
    density = problem.mu * stride * float(multiplicity[found[:, 0]] @ multiplicity[found[:, 2]])
    points = problem.points
    # Directions that a small sample happens to miss are given a share of the others' curvature.
    if problem.diagonal:
        rows, near, far = (points[ends, :d] for ends in found[:: len(found) // sample + 1].T)
        curvatures = np.mean(((near - rows) ** 2 - (far - rows) ** 2) ** 2, axis=0)
        vector: Floats = np.sqrt(density * (curvatures + (curvatures.mean() or 1) / len(rows)))
        return vector
    found = found[:: len(found) // (2 * sample) + 1]
    spread = scatter(points, found[:, 0].copy(), found[:, 1:].copy())[:d, :d] / len(found)
    matrix: Floats = np.sqrt(density) * (spread + np.eye(d) * (np.trace(spread) or 1) / len(found) / 2)
    return matrix


@kernel
def near_kink(
    points: Floats,
    targets: Ints,
    start: int,
    offsets: Ints,
    partners: Partners,
    stride: int,
    half_width: float,
) -> Ints:
    """List the triplets (row, target, impostor) near the hinge's kink, among every `stride`-th pair."""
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


def projected_step(
    factor: Floats, gradient: Floats, curvature: Floats, inverse_step: float, rank_limit: int
) -> Preconditioner:
    """Precondition at the end of a step in M, 1 / `inverse_step` of what the curvature suggests. O(d³)."""
    if factor.ndim == 1:
        return _diagonal_step(factor, gradient, curvature, inverse_step)
    root = np.linalg.cholesky(curvature)
    inverse_root, scaled = np.linalg.inv(root), factor @ root
    metric = scaled.T @ scaled
    # The negative eigenvalues are the new metric's, and the positive ones the gradient's.
    eigenvalues, basis = np.linalg.eigh(inverse_root @ gradient @ inverse_root.T - inverse_step * metric)
    rank = max(min(np.count_nonzero(eigenvalues < 0), rank_limit), 1)
    weights, gradient_terms = (-eigenvalues).clip(min=0) / inverse_step, eigenvalues.clip(min=0)
    rows = np.sqrt(weights[:rank, None]) * basis[:, :rank].T
    # While G is far from settled, so are the small curvatures; this keeps their steps short.
    gradient_terms += inverse_step * np.linalg.norm(rows.T @ rows - metric) / np.sqrt(len(metric))
    scales = _scales(weights[:rank, None] + weights + gradient_terms)
    return Preconditioner(rows @ inverse_root, scales, 2 * gradient_terms * scales**2, inverse_root.T @ basis)


def _diagonal_step(
    factor: Floats, gradient: Floats, curvature: Floats, inverse_step: float
) -> Preconditioner:
    metric = curvature * factor**2
    stepped = inverse_step * metric - gradient / curvature
    weights, gradient_terms = stepped.clip(min=0) / inverse_step, (-stepped).clip(min=0)
    change = inverse_step * np.abs(weights - metric)
    gradient_terms += change + change.mean()
    scales = _scales(2 * weights + gradient_terms)
    return Preconditioner(
        np.sqrt(weights / curvature), scales / np.sqrt(curvature), 2 * gradient_terms * scales**2
    )


def _scales(half_curvatures: Floats) -> Floats:
    scales: Floats = 1 / np.sqrt(2 * half_curvatures + (tuning.CURVATURE_FLOOR * half_curvatures.max() or 1))
    return scales


def is_hessian_worth_forming(problem: Problem, pairs: PairSet) -> bool:
    least_pairs = max(tuning.HESSIAN_LEAST_PAIRS, tuning.HESSIAN_PAIRS_PER_ENTRY * problem.d**4)
    return not problem.diagonal and problem.d <= tuning.HESSIAN_MOST_FEATURES and pairs.size > least_pairs


def with_hessian(
    preconditioner: Preconditioner, problem: Problem, pairs: PairSet, widths: Floats, threads: Threads
) -> Preconditioner:
    """Precondition by the Hessian itself, in place of its estimate, for tall tables with few features.

    Outliers give a few entries of M thousands of times the curvature of the rest, which a d × d estimate
    can't express. With few variables and many pairs, the full matrix costs no more than a pass or two.
    """
    assert preconditioner.axes is not None
    embedded, targets = problem.embed(preconditioner.origin), problem.triplets.targets
    multiplicity = problem.triplets.multiplicity
    scaled = problem.points[:, : problem.d] @ padded(preconditioner.axes)
    margins = problem.triplets.target_distances(embedded) + 1
    lengths = problem.triplets.target_distances(scaled)
    # Along these axes, the triplets of an ordinary table add up to a curvature of about d².
    curvature_per_draw = problem.d**2 / problem.mu / tuning.HESSIAN_TRIPLETS

    def gradients(rows: Ints, ends: Ints) -> Floats:
        under_metric = (embedded[rows] - embedded[ends])[:, : len(preconditioner.origin), None]
        return 2 * under_metric * (scaled[rows] - scaled[ends])[:, None, : problem.d]

    def sum_shard(shard: int) -> Floats:
        hessian = np.zeros((preconditioner.scales.size,) * 2)
        for piece in pairs.shard(shard, threads.count, threads):
            drawn = _draw_near_kink(embedded, margins, scaled, lengths, widths, curvature_per_draw, *piece)
            for start in range(0, len(drawn), tuning.HESSIAN_CHUNK):
                threads.monitor.check()
                chunk = drawn[start : start + tuning.HESSIAN_CHUNK]
                rows, slots, impostors = chunk[:, :3].astype(np.int64).T
                jacobian = gradients(rows, targets[rows, slots]) - gradients(rows, impostors)
                jacobian *= preconditioner.scales
                weights = problem.mu * chunk[:, 3] * multiplicity[rows] * multiplicity[impostors]
                jacobian = jacobian.reshape(len(rows), -1) * np.sqrt(weights)[:, None]
                hessian += jacobian.T @ jacobian
        return hessian

    hessian = np.sum(threads.map(sum_shard, range(threads.count)), axis=0)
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
    """Draw rows of (row, target slot, impostor, weight), each in proportion to its curvature."""
    drawn = np.empty((0, 4))
    count, cumulative = 0, 0.5  # systematic sampling: a draw each time that the probabilities add up to 1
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
                    probability = min(squared / (widths[row] * curvature_per_draw), 1.0)
                    cumulative += probability if is_near else 0.0
                    if cumulative >= 1:
                        drawn[count, 0], drawn[count, 1], drawn[count, 2] = row, slot, impostor
                        drawn[count, 3] = 1 / (probability * widths[row])
                        count, cumulative = count + 1, cumulative - 1
    return drawn[:count]
