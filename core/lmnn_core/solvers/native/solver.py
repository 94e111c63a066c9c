"""Steps 3 to 5 of the native solver in docs/method.md: scan, descend and certify, round after round."""

import numpy as np

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.pair_set import PairSet
from lmnn_core.solvers.best_so_far import BestSoFar
from lmnn_core.solvers.native import tuning
from lmnn_core.solvers.native.descent import Descent
from lmnn_core.solvers.native.loss import Evaluation, SmoothedLoss
from lmnn_core.solvers.native.schedule import Schedule
from lmnn_core.solvers.native.smoothing import Smoothing, carried_over, has_room_for_centres, outlier_widths
from lmnn_core.solvers.native.working_set import WorkingSet
from lmnn_core.solvers.solution import Status
from lmnn_core.utils.arrays import Floats


class NativeSolver:
    """Begins at `factor`, whose impostors are in `pairs`. `best` has a metric, and gets every better one."""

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
        """Step 3: the true objective, from all pairs, and a new working set."""
        is_moving = self._schedule.is_moving
        self._factor, objective = self._working.renew(self._factor, evaluation.objective, is_moving)
        if is_moving:
            self._outlier_widths = outlier_widths(self._problem, self._factor)
        self._schedule.note_scan(objective)

    def _descend(self, evaluation: Evaluation) -> None:
        """Step 4: a better factor on the working set."""
        iterations = self._schedule.begin_round(evaluation)
        self._factor = self._descent.improve(self._factor, evaluation, self._smoothing, iterations)

    def _certify(self, by_triplet: bool = False) -> Evaluation:
        """Step 5: a lower bound, from the smoothed hinge's slopes as multipliers."""
        evaluation = self._loss.evaluate(self._factor, self._working.pairs, self._smoothing, by_triplet)
        self._best.offer_bound(evaluation.lower_bound)
        return evaluation

    def _tighten_smoothing(self, evaluation: Evaluation) -> Evaluation:
        """The rest of step 5. Gives the evaluation from which the next round starts."""
        schedule, pairs, old_weight = self._schedule, self._working.pairs, self._smoothing.weight
        if schedule.needs_float64:
            self._descent.use_float64()
        moves_centres = len(evaluation.triplet_slopes) > 0 and self._may_move_centres
        is_too_soft = old_weight < 1 and not evaluation.excess_weight
        self._best.smoothing = schedule.plan_next(moves_centres, is_too_soft)
        widths = self._best.smoothing * self._outlier_widths

        if moves_centres:
            slopes = carried_over(evaluation.triplet_slopes, evaluation.pairs, pairs)
            self._smoothing = Smoothing.around(slopes, widths, self._tol, self._best.certificate.objective)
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
