"""Variables around the present metric in which the loss is well conditioned, so that L-BFGS needs few steps.

The loss is well conditioned in M but not in L: along a short row of L it is almost flat. One projected
gradient step in M diagonalises M and the gradient G together. It also drops the rows that are no longer
needed, and brings back a lost one. In that basis, entry (a, b) of L has a curvature near 2 (λ_a + λ_b + g_b).
"""

from dataclasses import dataclass

import numpy as np

from lmnn_core.solvers.native import tuning
from lmnn_core.utils.arrays import Floats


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


def projected_step(
    factor: Floats, gradient: Floats, curvature: Floats, inverse_step: float, rank_limit: int
) -> Preconditioner:
    """Centred where a step in M ends that is 1 / `inverse_step` of what the curvature suggests. O(d³)."""
    if factor.ndim == 1:
        return _diagonal_step(factor, gradient, curvature, inverse_step)
    root = np.linalg.cholesky(curvature)
    inverse_root, scaled = np.linalg.inv(root), factor @ root
    metric = scaled.T @ scaled
    # The negative eigenvalues are the new metric's, and the positive ones the gradient's.
    eigenvalues, basis = np.linalg.eigh(inverse_root @ gradient @ inverse_root.T - inverse_step * metric)
    rank = max(min(np.count_nonzero(eigenvalues < 0), rank_limit), 1)
    weights, slopes = (-eigenvalues).clip(min=0) / inverse_step, eigenvalues.clip(min=0)
    rows = np.sqrt(weights[:rank, None]) * basis[:, :rank].T
    # While G is far from settled, so are the small curvatures; this keeps their steps short.
    slopes += inverse_step * np.linalg.norm(rows.T @ rows - metric) / np.sqrt(len(metric))
    scales = _scales(weights[:rank, None] + weights + slopes)
    return Preconditioner(rows @ inverse_root, scales, 2 * slopes * scales**2, inverse_root.T @ basis)


def _diagonal_step(
    factor: Floats, gradient: Floats, curvature: Floats, inverse_step: float
) -> Preconditioner:
    metric = curvature * factor**2
    stepped = inverse_step * metric - gradient / curvature
    weights, slopes = stepped.clip(min=0) / inverse_step, (-stepped).clip(min=0)
    change = inverse_step * np.abs(weights - metric)
    slopes += change + change.mean()
    scales = _scales(2 * weights + slopes)
    return Preconditioner(np.sqrt(weights / curvature), scales / np.sqrt(curvature), 2 * slopes * scales**2)


def _scales(half_curvatures: Floats) -> Floats:
    scales: Floats = 1 / np.sqrt(2 * half_curvatures + (tuning.CURVATURE_FLOOR * half_curvatures.max() or 1))
    return scales
