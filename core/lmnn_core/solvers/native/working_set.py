"""The working set is the pairs on which the native solver descends, until a scan renews them."""

import numpy as np

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.impostors import PairSet, TooManyImpostors, collect_pairs
from lmnn_core.solvers.best_so_far import BestSoFar
from lmnn_core.solvers.native import tuning
from lmnn_core.utils.arrays import Floats


def reach_for(factor: Floats, reach: float) -> float:
    """In many dimensions distances vary less, so a shorter reach holds as much."""
    return 1 + (reach - 1) * float(min(tuning.FULL_REACH_RANK / len(factor), 1) ** tuning.REACH_POWER)


class WorkingSet:
    def __init__(self, best: BestSoFar, pairs: PairSet, threads: Threads, rank_limit: int | None) -> None:
        self._best, self._problem, self._threads, self._rank_limit = best, best.problem, threads, rank_limit
        self.pairs = pairs
        self.scans_every_step = False
        self._has_failed = False  # the last scan found the metric worse than the best before it

    @property
    def is_crowded(self) -> bool:
        usual = tuning.CROWDED_PAIRS_PER_ROW * len(self._problem.points)
        return self.pairs.size > max(tuning.CROWDED_PAIRS, usual)

    def scan(
        self, factor: Floats, reach: float, ceiling: float = np.inf, retained_reach: float = 0.0
    ) -> PairSet:
        """Collect the pairs within `reach`, and those of the present set within `retained_reach`.

        Raises `TooManyImpostors` if the objective is above `ceiling`.
        """
        problem = self._problem
        limit = (ceiling - float(np.vdot(factor, factor))) / problem.mu
        earlier = self.pairs if retained_reach else None
        return collect_pairs(
            problem.embed(factor), problem.triplets, self._threads, reach, earlier, retained_reach, limit
        )

    def pairs_for_step(self, factor: Floats, ceiling: float = np.inf) -> PairSet:
        """Return the present set, or with a scan at every step, the pairs that the smoothed hinge reaches."""
        if not self.scans_every_step:
            return self.pairs
        return self.scan(factor, 1 + self._best.smoothing / 2, ceiling)

    def renew(self, factor: Floats, expected: float, is_moving: bool) -> tuple[Floats, float]:
        """Scan, backtracking if the set had missed too much loss. Return the factor and its objective."""
        problem, certificate = self._problem, self._best.certificate
        expected = max(certificate.objective, expected)
        ceiling = tuning.SCAN_CEILING * expected
        if self._rank_limit is None:
            ceiling = tuning.CONVEX_SCAN_CEILING * ceiling + problem.mu * problem.triplets.targets.size
        small = tuning.SMALL_SET_PAIRS + tuning.SMALL_SET_PAIRS_PER_ROW * len(problem.points)
        is_small = self.pairs.size < small
        is_separable = certificate.push < tuning.SEPARABLE_PUSH * certificate.objective
        reach = reach_for(factor, tuning.FAR_REACH if is_moving else tuning.NEAR_REACH)
        retains_all = self._has_failed or is_small or is_separable
        retained_reach = np.inf if retains_all else reach_for(factor, tuning.RETAINED_REACH) * reach
        backtracks = 0
        while True:
            try:
                self.pairs = self.scan(factor, reach, ceiling, retained_reach)
                break
            except TooManyImpostors:
                factor, backtracks = self._halfway_to_best(factor), backtracks + 1
                reach = reach_for(factor, tuning.BACKTRACKED_REACH if is_small else tuning.FAR_REACH)
                retained_reach = np.inf
                if backtracks > tuning.MOST_BACKTRACKS:
                    factor, ceiling = self._best.factor, np.inf
        objective = self._best.offer_metric(factor, self.pairs.violation)
        self._has_failed = backtracks > 0 or objective > tuning.FAILED_SET_RISE * expected
        # The least tilt of a metric of low rank brings other rows close, so no working set holds for long.
        self.scans_every_step |= self._has_failed and self._rank_limit is not None
        return factor, objective

    def _halfway_to_best(self, factor: Floats) -> Floats:
        """Return the factor whose M, not L, is halfway to the best metric's."""
        best = self._best.factor
        if self._problem.diagonal:
            return np.hypot(best, factor) / 2**0.5
        stacked = np.vstack([best, factor]) / 2**0.5
        if len(stacked) <= min(self._rank_limit or np.inf, self._problem.d):
            return stacked
        sizes, axes = np.linalg.eigh(stacked.T @ stacked)
        halfway: Floats = (axes * np.sqrt(sizes.clip(min=0))).T[::-1][: self._rank_limit]
        return halfway
