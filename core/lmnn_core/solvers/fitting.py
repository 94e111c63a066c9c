"""From rows and labels to a certified metric, in one pass or several. docs/method.md has the steps."""

import time
from dataclasses import dataclass, replace

import numpy as np

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import find_targets
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.best_so_far import BestSoFar
from lmnn_core.solvers.checks import check_rows, check_targets
from lmnn_core.solvers.native import tuning
from lmnn_core.solvers.one_pass import Pass
from lmnn_core.solvers.problem import Problem
from lmnn_core.solvers.reference import solver as reference
from lmnn_core.solvers.solution import Solution, Status
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import SILENT, Monitor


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
    started, timed = time.perf_counter(), monitor.within(settings.max_time)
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
                problem = Problem.of(rows, labels, targets, settings)  # step 1: whiten
                if settings.solver == "native":
                    problem = problem.without_repeats()
                best = BestSoFar(problem, tuning.COLD_WIDTH, started, len(passes) + 1, monitor)
                current = Pass(best, settings, watched, start)  # step 2: start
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


def _interruption(monitor: Monitor) -> Status:
    return Status.CANCELLED if monitor.should_stop() else Status.TIME_LIMIT
