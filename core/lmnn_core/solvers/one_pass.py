"""One fit for fixed targets: its start, then the solver, and under a rank limit a second solve."""

from contextlib import suppress

import numpy as np

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.pair_set import PairSet, collect_pairs
from lmnn_core.geometry.scale import BestScale, best_scale
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.best_so_far import BestSoFar
from lmnn_core.solvers.native import tuning
from lmnn_core.solvers.native.solver import NativeSolver
from lmnn_core.solvers.native.working_set import reach_for
from lmnn_core.solvers.reference import solver as reference
from lmnn_core.solvers.solution import Solution, Status
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import Cancelled


class Pass:
    """Making it is step 2 of docs/method.md, with the first scan. From then on there is a metric to give."""

    def __init__(
        self, best: BestSoFar, settings: SolverSettings, threads: Threads, start: Solution | None
    ) -> None:
        problem, limit, is_native = best.problem, settings.n_components, settings.solver == "native"
        self._problem, self._best, self._settings = problem, best, settings
        self._rank_limit = limit if limit is not None and limit < problem.full_rank else None
        # Under a rank limit the fit of full rank is only a guide, which nobody sees.
        self._full = BestSoFar(problem, best.smoothing) if self._rank_limit else best

        scaled = best_scale(problem.original, problem.triplets, problem.euclidean_pull / problem.mu, threads)
        self._full.offer_euclidean(scaled.scale, scaled.violation)
        self.euclidean_scale, self._pairs, self._factor = scaled.scale, scaled.pairs, self._full.factor
        is_wide = len(problem.whitening) >= min(len(problem.points), tuning.MANY_FEATURES)
        if not problem.d:
            best.offer_bound(problem.mu * scaled.violation)  # all rows are one point, under any metric
        elif start is not None and is_native:
            self._start_from(start, threads)
        elif is_native and is_wide and not problem.diagonal:
            self._try_discriminants(threads)
        self._full.record_round(self._pairs.size if is_native else 0)

    def solve(self, threads: Threads) -> Status | None:
        """Steps 3 to 5. None if they were interrupted."""
        status = None
        with suppress(Cancelled):
            status = self._solve_full_rank(threads)
        if not self._rank_limit:
            return status
        best, pairs = self._best, self._truncate(threads.watched_by(threads.monitor.finishing()))
        if not self._problem.d:
            return status
        with suppress(Cancelled):
            return NativeSolver(
                best, best.factor, pairs, self._settings.tol, threads, self._rank_limit
            ).solve()
        return None

    def _start_from(self, start: Solution, threads: Threads) -> None:
        problem = self._problem
        self._factor = problem.from_user_units(start.components)
        if not problem.diagonal:  # its null rows would cost as much as any
            self._factor = self._factor[: max(np.count_nonzero(self._factor.any(axis=1)), 1)]
        reach = reach_for(self._factor, tuning.FAR_REACH)
        self._pairs = collect_pairs(problem.embed(self._factor), problem.triplets, threads, reach)
        self._full.offer_metric(self._factor, self._pairs.violation)
        self._full.smoothing = min(start.smoothing, tuning.COLD_WIDTH)

    def _try_discriminants(self, threads: Threads) -> None:
        """Rows with many features are all about equally far apart, which makes the identity a poor start."""
        problem = self._problem
        classes = np.split(problem.points[:, : problem.d], np.unique(problem.triplets.class_ends)[:-1])
        means = np.array([rows.mean(axis=0) * np.sqrt(len(rows)) for rows in classes])
        axes = np.linalg.svd(means, full_matrices=False).Vh[: len(classes) - 1]
        factor, scaled = self._at_best_scale(axes, threads)
        ceiling = tuning.LOW_RANK_WORTH * self._full.certificate.objective
        if self._full.offer_metric(factor, scaled.violation) < ceiling:
            self._factor = factor
            self._pairs = collect_pairs(problem.embed(factor), problem.triplets, threads, tuning.FAR_REACH)

    def _solve_full_rank(self, threads: Threads) -> Status:
        tol = self._settings.tol
        if not self._problem.d:
            return Status.OPTIMAL
        if self._settings.solver == "cvxpy":
            return reference.solve(self._full, self._pairs, tol, threads)
        if self._rank_limit:
            tol = max(tol, tuning.GAP_BEFORE_TRUNCATION)
        solver = NativeSolver(self._full, self._factor, self._pairs, tol, threads)
        del self._pairs  # so that its memory is freed when the solver replaces it
        return solver.solve()

    def _truncate(self, threads: Threads) -> PairSet:
        """Keeps the principal axes of the rows under the metric of full rank, at their best scale."""
        problem, factor = self._problem, self._full.factor
        points = problem.embed(factor)[:, : len(factor)]
        factor = np.linalg.eigh(points.T @ points)[1][:, ::-1][:, : self._rank_limit].T @ factor
        factor, scaled = self._at_best_scale(factor, threads)
        self._best.offer_metric(factor, scaled.violation)
        self._best.offer_bound(self._full.certificate.lower_bound)
        self._best.record_round(scaled.pairs.size)
        return scaled.pairs

    def _at_best_scale(self, factor: Floats, threads: Threads) -> tuple[Floats, BestScale]:
        problem, pull = self._problem, float(np.sum(factor**2))
        scaled = best_scale(problem.embed(factor), problem.triplets, pull / problem.mu, threads)
        return np.sqrt(scaled.scale) * factor, scaled
