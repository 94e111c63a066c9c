"""From rows and labels to a certified metric, in one pass or several."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from lmnn_core.arrays import Floats, Ints
from lmnn_core.errors import Cancelled
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import find_targets
from lmnn_core.geometry.pair_set import PairSet, collect_pairs
from lmnn_core.geometry.scale import best_scale
from lmnn_core.monitor import SILENT, Monitor
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.best_so_far import BestSoFar
from lmnn_core.solvers.checks import check_rows, check_targets
from lmnn_core.solvers.native.solver import NativeSolver
from lmnn_core.solvers.native.working_set import FAR
from lmnn_core.solvers.problem import Problem
from lmnn_core.solvers.reference import solver as reference
from lmnn_core.solvers.solution import Solution, Status

_GAP_BEFORE_TRUNCATION = 0.1


@dataclass(frozen=True, eq=False)
class FittedMetric:
    passes: tuple[Solution, ...]
    euclidean_scale: float  # the best multiple of the identity, for the last pass's targets

    @property
    def solution(self) -> Solution:
        return self.passes[-1]


def fit_metric(
    rows: Floats,
    labels: Ints,
    settings: SolverSettings,
    monitor: Monitor = SILENT,
    targets: Ints | None = None,
    start: Solution | None = None,
) -> FittedMetric:
    """After Stop this gives the best metric so far, or raises `Cancelled` if there is none yet.

    `targets` replace the Euclidean choice in the first pass. `start` is a fit of the same rows to begin from.
    """
    check_rows(rows, labels, settings)
    if targets is not None:
        check_targets(targets, labels, settings.n_neighbors)
    if settings.solver == "cvxpy":
        reference.check_size(len(rows), rows.shape[1], settings)
    started = time.perf_counter()
    deadline = started + (settings.max_time or np.inf)
    timed = replace(monitor, should_stop=lambda: monitor.should_stop() or time.perf_counter() > deadline)
    passes: list[Solution] = []
    with Threads(settings.n_jobs, monitor) as threads:
        while len(passes) < settings.passes:
            try:
                # The time limit waits for the first metric, so that there is always one to give.
                watched = threads.watched_by(timed) if passes else threads
                watched.monitor.step("Finding target neighbours")
                if passes or targets is None:
                    points = rows @ passes[-1].components.T if passes else rows
                    targets = find_targets(points, labels, settings.n_neighbors, watched)
                if passes and np.array_equal(np.sort(targets), np.sort(passes[-1].targets)):
                    break
                watched.monitor.step("Finding impostors")
                problem = Problem.of(rows, labels, targets, settings)
                ledger = BestSoFar(problem, started, len(passes) + 1, monitor)
                run = _Pass(ledger, settings, watched, start)
            except Cancelled:
                if not passes:
                    raise
                passes[-1] = replace(passes[-1], status=_interruption(monitor))
                break
            status = run.solve(threads.watched_by(timed)) or _interruption(monitor)
            passes.append(ledger.solution(targets, status, settings.n_components))
            start, scale = replace(passes[-1], smoothing=1.0), run.euclidean_scale
            if status in (Status.CANCELLED, Status.TIME_LIMIT):
                break
    return FittedMetric(tuple(passes), scale)


def _interruption(monitor: Monitor) -> Status:
    return Status.CANCELLED if monitor.should_stop() else Status.TIME_LIMIT


class _Pass:
    """Once it is made, the ledger has a metric that is no worse than any multiple of the identity."""

    def __init__(
        self, ledger: BestSoFar, settings: SolverSettings, threads: Threads, start: Solution | None
    ) -> None:
        problem = ledger.problem
        limit = settings.n_components
        self._rank_limit = limit if limit is not None and limit < problem.full_rank else None
        self._final, self._settings = ledger, settings
        # Under a rank limit, a rough fit of full rank shows which directions to keep.
        self._ledger = BestSoFar(problem, 0, 0) if self._rank_limit else ledger

        best = best_scale(problem.original, problem.triplets, problem.euclidean_pull / problem.mu, threads)
        self._ledger.offer_euclidean(best.scale, best.violation)
        self.euclidean_scale, self._pairs, self._factor = best.scale, best.pairs, self._ledger.factor
        if start is not None and problem.d and settings.solver == "native":
            self._factor = problem.from_user_units(start.components)
            self._pairs = collect_pairs(problem.embed(self._factor), problem.triplets, threads, FAR)
            self._ledger.offer_metric(self._factor, self._pairs.violation)
            self._ledger.smoothing = min(start.smoothing, 1.0)
        if not problem.d:
            ledger.offer_bound(problem.mu * best.violation)  # all rows are one point, under any metric
        self._ledger.close_round(self._pairs.size if settings.solver == "native" else 0)

    def solve(self, threads: Threads) -> Status | None:
        """None if it was interrupted."""
        tol, status = self._settings.tol, None
        with suppress(Cancelled):
            if not self._ledger.problem.d:
                status = Status.OPTIMAL
            elif self._settings.solver == "cvxpy":
                status = reference.solve(self._ledger, self._pairs, tol, threads)
            else:
                solver = NativeSolver(self._ledger, self._factor, self._pairs, threads)
                del self._pairs  # the solver replaces it
                status = solver.solve(max(tol, _GAP_BEFORE_TRUNCATION) if self._rank_limit else tol)
        if not self._rank_limit:
            return status
        pairs = self._truncate(threads.watched_by(threads.monitor.finishing()))
        if self._final.problem.d:
            with suppress(Cancelled):
                return NativeSolver(self._final, self._final.factor, pairs, threads, self._rank_limit).solve(
                    tol
                )
            return None
        return status

    def _truncate(self, threads: Threads) -> PairSet:
        """Keeps the principal axes of the rows under the rough metric, at their best scale."""
        problem, factor = self._final.problem, self._ledger.factor
        points = problem.embed(factor)[:, : len(factor)]
        factor = np.linalg.eigh(points.T @ points)[1][:, ::-1][:, : self._rank_limit].T @ factor
        best = best_scale(
            problem.embed(factor), problem.triplets, float(np.sum(factor**2)) / problem.mu, threads
        )
        self._final.offer_metric(np.sqrt(best.scale) * factor, best.violation)
        self._final.offer_bound(self._ledger.certificate.lower_bound)
        self._final.close_round(best.pairs.size)
        return best.pairs
