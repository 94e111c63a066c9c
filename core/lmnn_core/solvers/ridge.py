"""What the ridge adds to the loss of any metric, also in directions that the solver drops."""

import numpy as np

from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.problem import Problem
from lmnn_core.solvers.whitening import FAINTEST_DIRECTION
from lmnn_core.utils.arrays import Floats, Ints


def ridge_term(
    rows: Floats, labels: Ints, targets: Ints, components: Floats, settings: SolverSettings
) -> tuple[float, float]:
    """The ridge that a fit of a full M would use, and its term at L. docs/method.md has the formulas."""
    ridge, is_varying = Problem.of(rows, labels, targets, settings).ridge, np.ptp(rows, axis=0) > 0
    if not ridge or not is_varying.any():
        return ridge, 0.0
    centred = rows - rows[0]
    centred -= centred.mean(axis=0)
    variances, lengths = np.mean(centred**2, axis=0), np.sum(components**2, axis=0)
    pulls = (1 - settings.mu) * sum(
        np.sum((centred[column[column >= 0]] - centred[column >= 0]) ** 2, axis=0) for column in targets.T
    )
    if settings.equal_ridge:
        spreads = np.linalg.svd(centred, compute_uv=False)
        directions = np.count_nonzero(spreads > FAINTEST_DIRECTION * spreads[0])
        return ridge, float(ridge * (np.sum(pulls) or variances.sum()) / directions * lengths.sum())
    typical = np.mean(np.divide(pulls, np.where(is_varying, variances, 1))[is_varying]) or 1.0
    return ridge, float(ridge * typical * variances @ lengths)
