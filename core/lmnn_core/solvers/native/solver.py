"""The native solver scans, descends and certifies, round after round: steps 3 to 5 of docs/method.md."""

import numpy as np

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.impostors import PairSet
from lmnn_core.solvers.best_so_far import BestSoFar
from lmnn_core.solvers.native import tuning
from lmnn_core.solvers.native.descent import Descent
from lmnn_core.solvers.native.loss import (
    Evaluation,
    SmoothedLoss,
    Smoothing,
    carried_over,
    has_room_for_centres,
    outlier_widths,
)
from lmnn_core.solvers.native.working_set import WorkingSet
from lmnn_core.solvers.solution import Certificate, Status
from lmnn_core.utils.arrays import Floats


class NativeSolver:
    """The solver begins at `factor`, whose impostors are in `pairs`, and offers `best` each new metric."""

    def __init__(
        self,
        best: BestSoFar,
        factor: Floats,
        pairs: PairSet,
        tol: float,
        threads: Threads,
        rank_limit: int | None = None,
    ) -> None:
        self._best, self._problem, self._factor, self._tol = best, best.problem, factor, tol
        self._schedule = Schedule(tol, best.smoothing, is_convex=rank_limit is None)
        self._working = WorkingSet(best, pairs, threads, rank_limit)
        self._loss = SmoothedLoss(self._problem, np.float64, threads)
        self._descent = Descent(self._problem, self._working, self._loss, threads, rank_limit)
        self._outlier_widths = outlier_widths(self._problem, factor)
        self._smoothing = Smoothing(best.smoothing * self._outlier_widths)
        if self._schedule.is_cold and self._working.is_crowded and rank_limit is None:
            self._factor = tuning.CROWDED_GROWTH * factor
            self._working.pairs = self._working.scan(self._factor, tuning.NEAR_REACH)

    def solve(self) -> Status:
        best, schedule = self._best, self._schedule
        evaluation = self._certify()
        while best.certificate.gap > self._tol:
            self._descend(evaluation)
            evaluation = self._certify(by_triplet=schedule.wants_multipliers and self._may_move_centres)
            schedule.note_round(evaluation)
            if schedule.wants_scan(best.certificate.lower_bound):
                self._scan(evaluation)
            best.record_round(self._working.pairs.size)
            if status := schedule.ending(best.certificate):
                return status
            evaluation = self._tighten_smoothing(evaluation)
        return Status.OPTIMAL

    def _scan(self, evaluation: Evaluation) -> None:
        """Find the true objective from all pairs, and a new working set (step 3)."""
        is_moving = self._schedule.is_moving
        self._factor, objective = self._working.renew(self._factor, evaluation.objective, is_moving)
        if is_moving:
            self._outlier_widths = outlier_widths(self._problem, self._factor)
        self._schedule.note_scan(objective)

    def _descend(self, evaluation: Evaluation) -> None:
        """Find a better factor on the working set (step 4)."""
        iterations = self._schedule.begin_round(evaluation)
        self._factor = self._descent.improve(self._factor, evaluation, self._smoothing, iterations)

    def _certify(self, by_triplet: bool = False) -> Evaluation:
        """Find a lower bound, with the smoothed hinge's derivatives as multipliers (step 5)."""
        evaluation = self._loss.evaluate(self._factor, self._working.pairs, self._smoothing, by_triplet)
        self._best.offer_bound(evaluation.lower_bound)
        return evaluation

    def _tighten_smoothing(self, evaluation: Evaluation) -> Evaluation:
        """Finish step 5, and return the evaluation from which the next round starts."""
        schedule, pairs, old_weight = self._schedule, self._working.pairs, self._smoothing.weight
        if schedule.needs_float64:
            self._descent.use_float64()
        moves_centres = len(evaluation.triplet_duals) > 0 and self._may_move_centres
        is_too_soft = old_weight < 1 and not evaluation.excess_weight
        self._best.smoothing = schedule.plan_next(moves_centres, is_too_soft)
        widths = self._best.smoothing * self._outlier_widths

        if moves_centres:
            duals = carried_over(evaluation.triplet_duals, evaluation.pairs, pairs)
            self._smoothing = Smoothing.around(duals, widths, self._tol, self._best.certificate.objective)
        elif has_room_for_centres(self._problem, pairs):
            self._smoothing = Smoothing(widths)
        else:
            self._smoothing = self._smoothing.reweighted(widths, evaluation.excess_weight)

        has_new_pairs = pairs is not evaluation.pairs and schedule.missed > self._tol
        is_outdated = moves_centres or has_new_pairs or self._smoothing.weight != old_weight
        return self._certify() if is_outdated else evaluation

    @property
    def _may_move_centres(self) -> bool:
        return not self._working.scans_every_step and has_room_for_centres(self._problem, self._working.pairs)


class Schedule:
    """A schedule sets a round's length and smoothing, and says when to scan and when to end.

    The gap has three parts: that of the smoothing, the loss that the working set missed, and the residual,
    which more iterations close. Work goes to whichever is largest. All are shares of the objective.
    """

    def __init__(self, tol: float, width: float, is_convex: bool) -> None:
        self._tol, self._width, self._is_convex = tol, width, is_convex
        self._negligible = tol / tuning.TOL_OVER_NEGLIGIBLE
        self.is_cold = width >= tuning.COLD_WIDTH
        self._iterations = tuning.COLD_ITERATIONS if self.is_cold else tuning.WARM_ITERATIONS
        self.missed = 1.0 if self.is_cold else 0.0
        self._is_separable = False
        self._rounds = self._unscanned_rounds = self._idle_rounds = 0
        self._least_gap = self._least_objective = self._last_residual = self._last_smoothing_gap = np.inf

    def begin_round(self, before: Evaluation) -> int:
        """Return the number of iterations for the next round."""
        self._objective = before.objective
        return self._iterations

    def note_round(self, after: Evaluation) -> None:
        self._unit = max(after.objective, 1.0)
        self._gain = abs(self._objective - after.objective) / self._unit
        self._objective = after.objective
        self._is_separable |= after.excess_weight > 1
        self._smoothing_gap = after.smoothing_gap / self._unit
        gap = (after.objective - after.lower_bound) / self._unit
        self._residual = gap - self._smoothing_gap if self._is_convex else self._gain
        self._unscanned_rounds += 1
        self._rounds += 1

    def wants_scan(self, bound: float) -> bool:
        """A scan costs many passes, so it waits while the last one found nothing new."""
        may_end = self._objective - bound <= self._tol * self._unit or self._is_stationary
        return (
            may_end
            or self.missed > self._tol / tuning.TOL_OVER_MISSED
            or self._gain > tuning.SCAN_AFTER_GAIN
            or self._unscanned_rounds > tuning.MOST_ROUNDS_UNSCANNED
        )

    def note_scan(self, objective: float) -> None:
        self.missed, self._unscanned_rounds = abs(objective - self._objective) / self._unit, 0

    def ending(self, certificate: Certificate) -> Status | None:
        if certificate.gap <= self._tol:
            return Status.OPTIMAL
        if self._is_stationary and self.missed <= self._negligible:
            return Status.CONVERGED
        self._idle_rounds += 1
        is_lower = certificate.objective < (1 - self._negligible) * self._least_objective
        if is_lower or certificate.gap < tuning.GAP_PROGRESS * self._least_gap:
            self._least_gap, self._least_objective = certificate.gap, certificate.objective
            self._idle_rounds = 0
        return Status.STALLED if self._idle_rounds > tuning.PATIENCE else None

    def plan_next(self, moves_centres: bool, is_too_soft: bool) -> float:
        """Return the smoothing's next width. A hinge that is too soft needs more weight, not less width."""
        self._iterations = max(self._next_iterations(moves_centres), tuning.LEAST_ITERATIONS)
        wanted_gap, narrowing = self._aim_with_centres() if moves_centres else self._aim_by_width()
        if self._smoothing_gap > wanted_gap and not is_too_soft:
            self._width = max(self._width * narrowing, tuning.LEAST_WIDTH)
        elif moves_centres and self._is_ill_conditioned:
            self._width = min(tuning.WIDENING * self._width, tuning.MOST_WIDTH)
        self._last_residual, self._last_smoothing_gap = self._residual, self._smoothing_gap
        return self._width

    @property
    def wants_multipliers(self) -> bool:
        """Narrowing the smoothing has not been enough, or won't be."""
        rounds = tuning.SEPARABLE_AFTER_ROUNDS if self._is_separable else tuning.MULTIPLIERS_AFTER_ROUNDS
        return self._rounds >= rounds or self._width < tuning.MULTIPLIERS_BELOW_WIDTH

    @property
    def is_moving(self) -> bool:
        return self.missed > tuning.MOVING_MISSED

    @property
    def needs_float64(self) -> bool:
        is_close = abs(self._residual) + self._smoothing_gap < tuning.FLOAT64_BELOW_GAP
        return is_close or self._idle_rounds > tuning.FLOAT64_AFTER_IDLE

    def _next_iterations(self, moves_centres: bool) -> int:
        if moves_centres:
            is_slow = self._residual > tuning.INNER_RESIDUAL_RATIO * self._smoothing_gap
            most = tuning.INNER_ITERATIONS + tuning.INNER_ITERATIONS_PER_IDLE * self._idle_rounds
        else:
            is_slow = self._residual > self._last_residual / tuning.EXPECTED_RESIDUAL_FALL
            most = tuning.MOST_ITERATIONS
        if is_slow and not self.is_moving:
            return min(int(self._iterations * tuning.ITERATION_GROWTH), most)
        return self._iterations

    def _aim_by_width(self) -> tuple[float, float]:
        """Return the smoothing's wanted part of the gap, and the width's factor if that part is larger."""
        wanted = max(
            tuning.SMOOTHING_SHARE * self._tol,
            min(tuning.SMOOTHING_BALANCE * self._residual, self._gain),
            tuning.SMOOTHING_BALANCE * self.missed,
        )
        # With many triplets near the kink, that part goes with the square of the width.
        narrowing = tuning.NARROWING_SAFETY * (wanted / max(self._smoothing_gap, wanted)) ** 0.5
        return wanted, max(narrowing, tuning.FASTEST_NARROWING)

    def _aim_with_centres(self) -> tuple[float, float]:
        wanted = max(
            tuning.SMOOTHING_SHARE * self._tol,
            self._last_smoothing_gap / tuning.EXPECTED_SMOOTHING_FALL,
            self._residual / tuning.INNER_RESIDUAL_RATIO,
        )
        return wanted, 1.0 if self.is_moving else tuning.MULTIPLIER_NARROWING

    @property
    def _is_ill_conditioned(self) -> bool:
        large = max(tuning.WIDEN_AT_RESIDUAL_RATIO * self._smoothing_gap, tuning.WIDEN_AT_RESIDUAL)
        return self._residual > large and self._iterations >= tuning.WIDEN_AFTER_ITERATIONS

    @property
    def _is_stationary(self) -> bool:
        """A fit under a rank limit ends when it stops moving, since its gap can't close."""
        return not self._is_convex and self._smoothing_gap <= self._tol and self._gain <= self._negligible
