"""The semidefinite programme as the paper writes it, in cvxpy. Run as a child process of `reference`."""

import pickle
import signal
import sys
import warnings

import cvxpy as cp
import numpy as np

from lmnn_core.arrays import Floats


def solve_programme(
    to_target: Floats, to_impostor: Floats, mu: float, diagonal: bool
) -> tuple[Floats, Floats]:
    """M and a multiplier for each triplet. The differences are whitened, so that the pull is tr(M)."""
    triplets, d = to_target.shape
    if diagonal:
        metric = cp.Variable(d, nonneg=True)
        pull, leads = cp.sum(metric), (to_impostor**2 - to_target**2) @ metric
    else:
        metric = cp.Variable((d, d), PSD=True)
        outer = np.einsum("ta,tb->tab", to_impostor, to_impostor) - np.einsum(
            "ta,tb->tab", to_target, to_target
        )
        pull, leads = cp.trace(metric), outer.reshape(triplets, d * d) @ cp.vec(metric, order="C")
    slacks = cp.Variable(triplets, nonneg=True)
    margins = leads >= 1 - slacks
    cp.Problem(cp.Minimize(pull + mu * cp.sum(slacks)), [margins]).solve(solver=cp.CLARABEL)
    return np.asarray(metric.value, float), np.asarray(margins.dual_value, float)


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl+C means
    warnings.simplefilter("ignore")  # the parent's certificate judges the accuracy
    while True:  # until the parent ends this process, or its pipe closes
        pickle.dump(solve_programme(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
