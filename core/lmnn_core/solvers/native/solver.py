"""The native solver: rounds of L-BFGS on a working set, each checked by the certificate."""

import numpy as np

from lmnn_core.arrays import Floats
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.pair_set import PairSet, TooManyImpostors
from lmnn_core.solvers.best_so_far import BestSoFar
from lmnn_core.solvers.native import hessian
from lmnn_core.solvers.native.curvature import stiffness
from lmnn_core.solvers.native.lbfgs import descend
from lmnn_core.solvers.native.loss import Reading, SmoothedLoss
from lmnn_core.solvers.native.preconditioner import make_chart
from lmnn_core.solvers.native.schedule import Schedule
from lmnn_core.solvers.native.smoothing import (
    Rounding,
    carried_over,
    has_room_for_centres,
    stretch_for_outliers,
)
from lmnn_core.solvers.native.working_set import NEAR, WorkingSet
from lmnn_core.solvers.solution import Status


class NativeSolver:
    """`pairs` hold the impostors of `factor`, and the ledger has a metric."""

    def __init__(
        self,
        ledger: BestSoFar,
        factor: Floats,
        pairs: PairSet,
        threads: Threads,
        rank_limit: int | None = None,
    ) -> None:
        self._ledger, self._problem, self._threads = ledger, ledger.problem, threads
        self._factor, self._rank_limit = factor, rank_limit
        self._working = WorkingSet(ledger, pairs, threads, rank_limit)
        self._exact = SmoothedLoss(self._problem, np.float64, threads)
        self._rough = SmoothedLoss(self._problem, np.float32, threads)
        self._estimated_at = np.inf  # the loss at which the stiffness was last estimated
        self._correction = 1.0  # of the estimated stiffness, as L-BFGS finds it
        self._stretch = stretch_for_outliers(self._problem, factor)
        self._rounding = Rounding(ledger.smoothing * self._stretch)
        self._scans_every_step = False

    def solve(self, tol: float) -> Status:
        ledger, working = self._ledger, self._working
        schedule = Schedule(tol, ledger.smoothing, is_convex=self._rank_limit is None)
        if schedule.is_cold and working.is_crowded and self._rank_limit is None:
            # The margin is wide for these rows. A larger metric has far fewer impostors to begin with.
            self._factor = 3 * self._factor
            working.pairs = working.under(self._factor, NEAR)
        reading = self._read()
        while ledger.certificate.gap > tol:
            is_stuck = self._improve(reading, schedule.iterations)
            read_on = working.pairs
            earlier, reading = reading, self._read(by_triplet=schedule.is_long and self._may_move_centres())
            schedule.note_round(earlier, reading)
            if schedule.wants_scan(ledger.certificate.lower_bound):
                self._rescan(reading, schedule)
            ledger.close_round(working.pairs.size)
            if status := schedule.ending(ledger.certificate):
                return status

            if is_stuck or schedule.needs_precision:
                self._rough = self._exact
            moves_centres = len(reading.triplet_slopes) > 0 and self._may_move_centres()
            ledger.smoothing = schedule.plan_next(
                moves_centres, is_too_soft=self._rounding.weight < 1 and not reading.spare
            )
            weight = 1.0
            if not has_room_for_centres(self._problem, working.pairs):
                # Separable rows that repeat share their multipliers, each of which is then minute.
                weight = min(self._rounding.weight / np.clip(reading.spare, 1 / 3, 1000), 1.0)
            is_reweighted = weight != self._rounding.weight
            self._rounding = Rounding(ledger.smoothing * self._stretch, weight=weight)
            if moves_centres:
                slopes = carried_over(reading.triplet_slopes, read_on, working.pairs)
                bias = min(0.3 * tol / np.clip(ledger.certificate.objective, 0.01, 1), 0.05)
                self._rounding = Rounding.around(slopes, self._rounding.widths, bias)
            if moves_centres or is_reweighted or (working.pairs is not read_on and schedule.missed > tol):
                reading = self._read()
        return Status.OPTIMAL

    def _may_move_centres(self) -> bool:
        return not self._scans_every_step and has_room_for_centres(self._problem, self._working.pairs)

    def _read(self, by_triplet: bool = False) -> Reading:
        reading = self._exact.read(self._factor, self._working.pairs, self._rounding, by_triplet)
        self._ledger.offer_bound(reading.lower_bound)
        return reading

    def _rescan(self, reading: Reading, schedule: Schedule) -> None:
        self._factor, objective = self._working.renew(self._factor, reading.plain, schedule.is_moving)
        if schedule.is_moving:
            self._stretch = stretch_for_outliers(self._problem, self._factor)
        schedule.note_scan(objective)
        # The least tilt of a flat metric brings other rows close, so no working set holds for long.
        self._scans_every_step |= self._rank_limit is not None and self._working.has_leaked

    def _improve(self, reading: Reading, iterations: int) -> bool:
        """True if the line search failed."""
        problem, pairs, rounding = self._problem, self._working.pairs, self._rounding
        is_huber = not len(rounding.centres) and rounding.weight == 1
        has_hessian = is_huber and hessian.is_worth_forming(problem, pairs)
        if abs(reading.plain - self._estimated_at) > 0.01 * reading.plain:
            self._stiffness = stiffness(problem, problem.embed(self._factor), pairs, self._threads)
            self._estimated_at = reading.plain
        estimate = self._stiffness * (1 if has_hessian else self._correction**0.5)

        ceiling = 1.02 * max(reading.smoothed, reading.plain if is_huber else 0)
        for caution in 4.0 * 8.0 ** np.arange(10):
            chart = make_chart(self._factor, reading.slope, estimate, caution, self._rank_limit or problem.d)
            loss, gradient = self._loss(chart.origin, 2 * ceiling)
            if loss <= ceiling:
                break
        if has_hessian:
            chart = hessian.with_hessian(chart, problem, pairs, rounding.widths, self._threads)

        def loss_at(point: Floats) -> tuple[float, Floats]:
            loss, gradient = self._loss(chart.factor(point), 2 * ceiling)
            return loss, chart.gradient(gradient)

        noise = 1e-13 if self._rough is self._exact else 1e-6
        descent = descend(loss_at, loss, chart.gradient(gradient), iterations, noise)
        self._factor = chart.factor(descent.point)
        if not has_hessian:
            self._correction *= min(max(descent.curvature, 0.03), 30)
        if self._scans_every_step:
            self._working.pairs = self._working.under(self._factor, 1 + self._ledger.smoothing / 2)
        return descent.is_stuck

    def _loss(self, factor: Floats, hopeless: float) -> tuple[float, Floats]:
        pairs = self._working.pairs
        if self._scans_every_step:
            try:
                pairs = self._working.under(factor, 1 + self._ledger.smoothing / 2, hopeless)
            except TooManyImpostors:
                return np.inf, np.zeros_like(factor)
        return self._rough.with_gradient(factor, pairs, self._rounding)
