"""Variables around the present metric in which the loss is nearly round, so that L-BFGS needs few steps.

The loss is well conditioned in M but not in L: along a short row of L it is almost flat. One projected
gradient step in M diagonalises M and the slope G together. It also drops the rows that are no longer needed,
and brings back a lost one. In that basis, entry (a, b) of L has a curvature near 2 (λ_a + λ_b + g_b).
"""

from dataclasses import dataclass

import numpy as np

from lmnn_core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Chart:
    origin: Floats  # a factor
    scales: Floats  # of its shape
    from_slope: Floats  # the share of each entry's curvature that G gives, not the kink
    axes: Floats | None = None  # (d, d); None for a diagonal metric
    mixing: Floats | None = None  # of all entries, where the Hessian is known

    def factor(self, point: Floats) -> Floats:
        step = (point if self.mixing is None else point @ self.mixing).reshape(
            self.scales.shape
        ) * self.scales
        return self.origin + (step if self.axes is None else step @ self.axes.T)

    def gradient(self, by_factor: Floats) -> Floats:
        gradient = ((by_factor if self.axes is None else by_factor @ self.axes) * self.scales).ravel()
        return gradient if self.mixing is None else self.mixing @ gradient


def make_chart(factor: Floats, slope: Floats, stiffness: Floats, caution: float, rank_limit: int) -> Chart:
    """The step in M is 1 / `caution` of what the stiffness suggests."""
    if factor.ndim == 1:
        metric = stiffness * factor**2
        levels = caution * metric - slope / stiffness
        weights, slopes = levels.clip(min=0) / caution, (-levels).clip(min=0)
        unsettled = caution * np.abs(weights - metric)
        slopes += unsettled + unsettled.mean()
        scales = _scales(2 * weights + slopes)
        return Chart(np.sqrt(weights / stiffness), scales / np.sqrt(stiffness), 2 * slopes * scales**2)

    root = np.linalg.cholesky(stiffness)
    inverse_root, stretched = np.linalg.inv(root), factor @ root
    metric = stretched.T @ stretched
    levels, basis = np.linalg.eigh(inverse_root @ slope @ inverse_root.T - caution * metric)
    rank = max(min(np.count_nonzero(levels < 0), rank_limit), 1)
    weights, slopes = (-levels).clip(min=0) / caution, levels.clip(min=0)
    rows = np.sqrt(weights[:rank, None]) * basis[:, :rank].T
    # While G is far from settled, so are the small curvatures; this keeps their steps short.
    slopes += caution * np.linalg.norm(rows.T @ rows - metric) / np.sqrt(len(metric))
    scales = _scales(weights[:rank, None] + weights + slopes)
    return Chart(rows @ inverse_root, scales, 2 * slopes * scales**2, inverse_root.T @ basis)


def _scales(half_curvatures: Floats) -> Floats:
    scales: Floats = 1 / np.sqrt(2 * half_curvatures + (1e-14 * half_curvatures.max() or 1))
    return scales
