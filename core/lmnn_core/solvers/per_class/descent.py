"""Steps from the global metric towards the best metric for each class."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.per_class.loss import ClassLoss
from lmnn_core.solvers.problem import Problem
from lmnn_core.solvers.solution import Solution
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError

MOST_ENTRIES = 20_000_000  # of all the factors; L-BFGS holds 25 times as many numbers
_FIRST_STEP = 0.05  # of the factors' length
_REVIVAL = 1e-2  # of a typical row's length


def check_size(classes: int, rows: int, features: int, settings: SolverSettings) -> None:
    if classes * min(settings.n_components or rows, features) * features > MOST_ENTRIES:
        raise InputError(
            f"{classes:,} metrics on {features:,} features are too large for the per-class rule. "
            "Reduce the features with PCA first, or choose another rule."
        )


def descend(
    rows: Floats,
    labels: Ints,
    start: Solution,
    settings: SolverSettings,
    threads: Threads,
    steps: int,
    watch: Callable[[Floats], bool],
    width: float = 0.5,
) -> None:
    """`watch` gets each step's factors, (labels.max() + 1, r, features), and says whether to go on."""
    problem = Problem.of(rows, labels, start.targets, replace(settings, ridge=start.ridge))
    factor = _full_rank(problem, problem.from_user_units(start.components), settings.n_components)
    if not factor.any():
        return
    loss = ClassLoss(problem, threads)
    present = labels[loss.first_rows]
    unit = _FIRST_STEP * np.sqrt(len(present)) * np.linalg.norm(factor)

    def factors_at(point: Floats) -> Floats:
        factors: Floats = factor + unit * point.reshape(-1, *factor.shape)
        return factors

    def loss_at(point: Floats) -> tuple[float, Floats]:
        value, gradient = loss.with_gradient(factors_at(point), width)
        return value, unit * gradient.ravel()

    def show(intermediate_result: OptimizeResult) -> None:  # SciPy goes by this name
        factors = np.repeat(factor[None], labels.max() + 1, axis=0)
        factors[present] = factors_at(intermediate_result.x)
        if not watch(factors @ problem.whitening.T):
            raise StopIteration

    origin = np.zeros(len(present) * factor.size)
    options = {"maxiter": steps, "ftol": 1e-10}
    minimize(loss_at, origin, jac=True, method="L-BFGS-B", callback=show, options=options)


def _full_rank(problem: Problem, factor: Floats, rank_limit: int | None) -> Floats:
    """A row of zeros has no gradient, so no class could take up a direction that the global metric drops."""
    if not factor.any():
        return factor
    floor = _REVIVAL * np.linalg.norm(factor) / np.sqrt(problem.d)
    if problem.diagonal:
        return np.diag(np.maximum(factor, floor))
    _, lengths, directions = np.linalg.svd(factor, full_matrices=False)
    revived: Floats = (np.maximum(lengths, floor)[:, None] * directions)[:rank_limit]
    return revived
