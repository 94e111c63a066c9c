"""A fit goes from rows and labels to a certified metric, in one pass or several, as in docs/method.md."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from lmnn_core.data.limits import MAX_FITTED_FEATURES
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.impostors import PairSet, collect_pairs
from lmnn_core.geometry.neighbours import find_targets
from lmnn_core.geometry.scale import BestScale, best_scale
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers import reference
from lmnn_core.solvers.best_so_far import BestSoFar
from lmnn_core.solvers.native import tuning
from lmnn_core.solvers.native.collapsed import CollapsedSolver, collapsed_scale, is_collapsed
from lmnn_core.solvers.native.solver import NativeSolver
from lmnn_core.solvers.native.working_set import reach_for
from lmnn_core.solvers.problem import Problem, is_on_span
from lmnn_core.solvers.solution import Solution, Status
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import SILENT, Monitor, Progress

MOST_TARGETS = 100_000_000
_LONG_SEARCH = 1e9  # pairs × features
LARGEST, _SMALLEST_SPREAD = 1e100, 1e-100  # squares of anything beyond leave float64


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
    """Fit a metric. After Stop, return the best so far, or raise `Cancelled` if there is none yet.

    `targets` replace the Euclidean choice in the first pass. `start` is a fit of the same rows to begin from.
    """
    _check_rows(rows, labels, settings)
    if targets is not None:
        _check_targets(targets, labels, settings.n_neighbors)
    if settings.solver == "cvxpy":
        reference.check_size(len(rows), rows.shape[1], settings)
    started, timed = time.perf_counter(), monitor.within(settings.max_time)
    passes: list[Solution] = []
    with Threads(settings.n_jobs, monitor) as threads:
        while len(passes) < settings.passes:
            try:
                # The time limit waits for the first metric, so that there is always one to give.
                watched = threads.watched_by(timed) if passes else threads
                watched = _showing("Finding target neighbours", rows, watched)
                if passes or targets is None:
                    points = rows @ passes[-1].components.T if passes else rows
                    targets = find_targets(points, labels, settings.n_neighbors, watched)
                if passes and np.array_equal(np.sort(targets), np.sort(passes[-1].targets)):
                    break
                watched = _showing("Finding impostors", rows, watched)
                problem = Problem.of(rows, labels, targets, settings)  # step 1: whiten
                if settings.solver == "native":
                    problem = problem.deduplicated()
                best = BestSoFar(problem, tuning.COLD_WIDTH, started, len(passes) + 1, monitor)
                current = _Pass(best, settings, watched, start)  # step 2: start
            except Cancelled:
                if not passes:
                    raise
                passes[-1] = replace(passes[-1], status=_interruption(monitor))
                break
            status = current.solve(threads.watched_by(timed)) or _interruption(monitor)  # steps 3 to 5
            passes.append(best.solution(targets, status, settings.n_components))
            start, scale = replace(passes[-1], smoothing=tuning.COLD_WIDTH), current.euclidean_scale
            if status in (Status.CANCELLED, Status.TIME_LIMIT):
                break
    return FittedMetric(tuple(passes), scale)


def _showing(text: str, rows: Floats, threads: Threads) -> Threads:
    """Announce a search, and return threads that report how far it is, if it may take long."""
    threads.monitor.step(text)
    if len(rows) * rows.size < _LONG_SEARCH:
        return threads
    return threads.counted_by(Progress(threads.monitor, len(rows), text).add)


def _interruption(monitor: Monitor) -> Status:
    return Status.CANCELLED if monitor.should_stop() else Status.TIME_LIMIT


class _Pass:
    """A pass is one fit for fixed targets: its start, the solver, and under a rank limit a second solve.

    Making it is step 2 of docs/method.md, with the first scan. From then on there is a metric to give.
    """

    def __init__(
        self, best: BestSoFar, settings: SolverSettings, threads: Threads, start: Solution | None
    ) -> None:
        problem, limit, is_native = best.problem, settings.n_components, settings.solver == "native"
        self._problem, self._best, self._settings = problem, best, settings
        self._rank_limit = limit if limit is not None and limit < problem.full_rank else None
        # Under a rank limit the fit of full rank is only a guide, which nobody sees.
        self._full = BestSoFar(problem, best.smoothing) if self._rank_limit else best

        scaled = (collapsed_scale(problem, threads) if is_native else None) or best_scale(
            problem.original, problem.triplets, problem.euclidean_pull / problem.mu, threads
        )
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
        """Run steps 3 to 5, and return their status, or None if they were interrupted."""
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
        if is_collapsed(self._problem, self._pairs):
            del self._pairs
            self._factor = CollapsedSolver(self._full, tol, threads).solve()
            if self._full.certificate.gap <= tol:
                return Status.OPTIMAL
            points = self._problem.embed(self._factor)
            self._pairs = collect_pairs(points, self._problem.triplets, threads, tuning.NEAR_REACH)
        solver = NativeSolver(self._full, self._factor, self._pairs, tol, threads)
        del self._pairs  # so that its memory is freed when the solver replaces it
        return solver.solve()

    def _truncate(self, threads: Threads) -> PairSet:
        """Keep the principal axes of the rows under the metric of full rank, at their best scale."""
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


def check_training(rows: Floats, labels: Ints) -> None:
    """Refuse training rows that no map and no learner could use."""
    n, features = rows.shape
    if not rows.size:
        raise InputError(f"The table is empty: it has {n} rows and {features} features.")
    lowest, highest = rows.min(axis=0), rows.max(axis=0)
    if not (np.maximum(-lowest, highest) < LARGEST).all():
        row, column = np.argwhere(~(np.abs(rows) < LARGEST))[0]
        raise InputError(
            f"Feature {column + 1} of training row {row + 1} is {rows[row, column]}. "
            f"A fit needs numbers below {LARGEST:g} in size, and no NaN."
        )
    if (faint := np.flatnonzero((highest > lowest) & (highest - lowest < _SMALLEST_SPREAD))).size:
        raise InputError(
            f"Feature {faint[0] + 1} varies by less than {_SMALLEST_SPREAD:g}. Rescale or remove it."
        )
    sizes = np.unique(labels, return_counts=True)[1]
    if len(sizes) < 2:
        raise InputError("The training rows have only one class. A metric is learned from two or more.")
    if sizes.max() < 2:
        raise InputError(
            "No class has two training rows, so no row has a target neighbour. Is the class column right?"
        )


def _check_rows(rows: Floats, labels: Ints, settings: SolverSettings) -> None:
    check_training(rows, labels)
    n, features = rows.shape
    if n * settings.n_neighbors > MOST_TARGETS:
        raise InputError(f"k = {settings.n_neighbors:,} is too many neighbours for {n:,} rows. Try 3 to 15.")
    if (settings.n_components or 0) > features:
        raise InputError(
            f"n_components = {settings.n_components} is more than the {features} fitted features."
        )
    if (n - 1 if is_on_span(n, features, settings) else features) > MAX_FITTED_FEATURES:
        advice = "Reduce them with PCA first"
        if n - 1 <= MAX_FITTED_FEATURES and not settings.diagonal:
            advice += ", or use an equal ridge"
        raise InputError(
            f"M would be {features:,} × {features:,}, past the limit of {MAX_FITTED_FEATURES:,} features. "
            f"{advice}."
        )


def _check_targets(targets: Ints, labels: Ints, k: int) -> None:
    n = len(labels)
    if targets.shape != (n, k):
        raise InputError(
            f"target_neighbors has the shape {targets.shape}, not (rows, n_neighbors) = {(n, k)}."
        )
    faults = {
        "is no row": (targets < -1) | (targets >= n),
        "is the row itself": targets == np.arange(n)[:, None],
        "is of another class": (targets >= 0) & (labels[targets.clip(0, n - 1)] != labels[:, None]),
    }
    for cause, is_faulty in faults.items():
        if is_faulty.any():
            row, slot = np.argwhere(is_faulty)[0]
            raise InputError(f"target_neighbors[{row}, {slot}] = {targets[row, slot]} {cause}.")
    if (targets < 0).all():
        raise InputError("target_neighbors names no row at all.")
