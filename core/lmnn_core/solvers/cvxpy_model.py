"""This is the semidefinite programme as the paper writes it. Only the child process imports it."""

import cvxpy as cp
import numpy as np

from lmnn_core.utils.arrays import Floats


def solve_programme(
    to_target: Floats, to_impostor: Floats, mu: float, diagonal: bool
) -> tuple[Floats, Floats]:
    """Return M and each triplet's multiplier. The differences are whitened, so that the pull is tr(M)."""
    triplets, d = to_target.shape
    if diagonal:
        metric = cp.Variable(d, nonneg=True)
        pull, separations = cp.sum(metric), (to_impostor**2 - to_target**2) @ metric
    else:
        metric = cp.Variable((d, d), PSD=True)
        outer = np.einsum("ta,tb->tab", to_impostor, to_impostor) - np.einsum(
            "ta,tb->tab", to_target, to_target
        )
        pull, separations = cp.trace(metric), outer.reshape(triplets, d * d) @ cp.vec(metric, order="C")
    slacks = cp.Variable(triplets, nonneg=True)
    margins = separations >= 1 - slacks
    cp.Problem(cp.Minimize(pull + mu * cp.sum(slacks)), [margins]).solve(solver=cp.CLARABEL)
    return np.asarray(metric.value, float), np.asarray(margins.dual_value, float)
