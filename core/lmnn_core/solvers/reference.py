"""The reference solver adds triplets to its active set, until a scan finds no other that is violated.

cvxpy can't be interrupted and Clarabel can panic, so the programme is solved in a child process.
"""

from contextlib import suppress

import numpy as np

from lmnn_core.geometry.compute.child_process import ChildDied, child_process
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.impostors import PairSet, collect_pairs
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.best_so_far import BestSoFar
from lmnn_core.solvers.problem import Problem, is_on_span
from lmnn_core.solvers.solution import Status
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError

MOST_TARGET_PAIRS = 10_000
MOST_COEFFICIENTS = 1_000_000  # target pairs × variables of M; about a minute
_MOST_ACTIVE = 20 * MOST_COEFFICIENTS  # triplets × their coefficients
_OVERHEAD = 50  # of a triplet in cvxpy, counted in coefficients
_NEW_PER_TARGET = 3  # triplets that the first round takes; later rounds may double the active set
_ON_MARGIN = 1e-7  # about Clarabel's accuracy
_ADVICE = "The native solver reaches the same optimum, and proves it."
_SOLVE_PROGRAMME = "lmnn_core.solvers.cvxpy_model:solve_programme"


def check_size(n: int, features: int, settings: SolverSettings) -> None:
    if is_on_span(n, features, settings):
        features = n - 1
    variables = features if settings.diagonal else features * (features + 1) // 2
    pairs = n * settings.n_neighbors
    if pairs > MOST_TARGET_PAIRS or max(pairs, variables) * variables > MOST_COEFFICIENTS:
        raise InputError(
            f"This programme is too large for cvxpy: {variables:,} variables in M and {pairs:,} target "
            f"pairs, each with a slack for every row of another class. {_ADVICE}"
        )


def solve(best: BestSoFar, pairs: PairSet, tol: float, threads: Threads) -> Status:
    """Solve from the best metric so far, whose impostors are in `pairs`."""
    problem = best.problem
    points, n = problem.points[:, : problem.d], len(problem.points)
    active, factor = np.empty(0, np.int64), best.factor
    with suppress(ChildDied), child_process(_SOLVE_PROGRAMME, threads.monitor) as solve_programme:
        while len(new := _violated_triplets(problem, factor, pairs, active, threads)):
            active = np.concatenate([active, new])
            if len(active) * (problem.d**2 + _OVERHEAD) > _MOST_ACTIVE:
                raise InputError(
                    f"The classes overlap too much for cvxpy: {len(active):,} triplets count. {_ADVICE}"
                )
            (i, slot), impostor = np.divmod(active // n, problem.triplets.targets.shape[1]), active % n
            to_target, to_impostor = (
                points[i] - points[problem.triplets.targets[i, slot]],
                points[i] - points[impostor],
            )
            threads.monitor.step(
                f"cvxpy is solving for {len(active):,} of {problem.triplets.count:,} triplets"
            )
            answer = solve_programme(to_target, to_impostor, problem.mu, problem.diagonal)
            if not all(np.isfinite(part).all() for part in answer):
                break
            metric, multipliers = answer[0], answer[1].clip(0, problem.mu)
            gradient = np.eye(problem.d) + (to_target.T * multipliers) @ to_target
            gradient -= (to_impostor.T * multipliers) @ to_impostor
            if problem.diagonal:
                factor, gradient = np.sqrt(metric.clip(min=0)), np.diag(gradient)
            else:
                weights, axes = np.linalg.eigh(metric)
                factor = (axes * np.sqrt(weights.clip(min=0))).T
            pairs = collect_pairs(problem.embed(factor), problem.triplets, threads)
            best.offer_metric(factor, pairs.violation)
            best.offer_bound(problem.lower_bound(float(multipliers.sum()), gradient))
            best.record_round(len(active))
    return Status.OPTIMAL if best.certificate.gap <= tol else Status.STALLED


def _violated_triplets(
    problem: Problem, factor: Floats, pairs: PairSet, active: Ints, threads: Threads
) -> Ints:
    """Sample the violated triplets that are not active, coded as (row · k + target slot) · n + impostor."""
    points = problem.embed(factor)
    n, k = problem.triplets.targets.shape
    margins = problem.triplets.target_distances(points) + 1
    # The first round also takes those exactly on the margin, which are all that holds separate classes apart.
    least, most = _ON_MARGIN if len(active) else -_ON_MARGIN, max(_NEW_PER_TARGET * n * k, len(active))
    codes, depths = np.empty(0, np.int64), np.empty(0)
    for piece in pairs.shard(0, 1, threads):
        first, second = piece.as_indices()
        distances = np.sum((points[first] - points[second]) ** 2, axis=1)
        for row, impostor in ((first, second), (second, first)):
            violations = margins[row] - distances[:, None]
            pair, slot = np.nonzero(violations > least)
            found = (row[pair] * k + slot) * n + impostor[pair]
            is_new = ~np.isin(found, active)
            codes, depths = np.append(codes, found[is_new]), np.append(depths, violations[pair, slot][is_new])
        # An even sample of depths: the deepest alone would all be served by shrinking M to 0.
        chosen = np.argsort(depths, kind="stable")[:: len(depths) // most + 1]
        codes, depths = codes[chosen], depths[chosen]
    return codes
