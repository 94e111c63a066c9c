"""The pairs on which the native solver works, and how a scan renews them."""

import numpy as np

from lmnn_core.arrays import Floats
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.pair_set import PairSet, TooManyImpostors, collect_pairs
from lmnn_core.solvers.best_so_far import BestSoFar

NEAR, FAR = 1.08, 1.25  # the reach, in margin radii, for a metric that is settled or moving
_MOST_RETREATS = 12


class WorkingSet:
    def __init__(self, ledger: BestSoFar, pairs: PairSet, threads: Threads, rank_limit: int | None) -> None:
        self.pairs = pairs
        self.has_leaked = False  # a scan found the metric worse than the best before it
        self._ledger, self._problem, self._threads, self._rank_limit = (
            ledger,
            ledger.problem,
            threads,
            rank_limit,
        )

    @property
    def is_crowded(self) -> bool:
        return self.pairs.size > max(4_000_000, 200 * len(self._problem.points))

    def under(self, factor: Floats, slack: float, ceiling: float = np.inf, kept: float = 0.0) -> PairSet:
        """Raises `TooManyImpostors` if the objective is above `ceiling`. Held pairs within `kept` stay."""
        problem = self._problem
        limit = (ceiling - float(np.vdot(factor, factor))) / problem.mu
        earlier = self.pairs if kept else None
        return collect_pairs(
            problem.embed(factor), problem.triplets, self._threads, slack, earlier, kept, limit
        )

    def renew(self, factor: Floats, expected: float, is_moving: bool) -> tuple[Floats, float]:
        """The factor, drawn back if it slipped through the set, and its true objective."""
        problem, best = self._problem, self._ledger.certificate.objective
        ceiling = 1.01 * max(best, expected)
        if self._rank_limit is None:
            # In a convex problem a somewhat worse step does no harm, and shows which pairs were missing.
            ceiling = 1.2 * ceiling + problem.mu * problem.triplets.targets.size
        is_small = self.pairs.size < 8 * len(problem.points) + 5000
        slack = FAR if is_moving else NEAR
        is_separable = self._ledger.certificate.push < 1e-6 * best
        kept = np.inf if self.has_leaked or is_small or is_separable else 1.15 * slack
        retreats = 0
        while True:
            try:
                self.pairs = self.under(factor, slack, ceiling, kept)
                break
            except TooManyImpostors:
                # Halfway back, the pairs that slipped through are within twice the margin radius.
                factor, slack, kept = self._halfway_to_best(factor), 2.2 if is_small else FAR, np.inf
                if (retreats := retreats + 1) > _MOST_RETREATS:
                    factor, ceiling = self._ledger.factor, np.inf
        objective = self._ledger.offer_metric(factor, self.pairs.violation)
        self.has_leaked = retreats > 0 or objective > 1.005 * max(best, expected)
        return factor, objective

    def _halfway_to_best(self, factor: Floats) -> Floats:
        best = self._ledger.factor
        if self._problem.diagonal:
            return np.hypot(best, factor) / 2**0.5
        _, lengths, rows = np.linalg.svd(np.vstack([best, factor]), full_matrices=False)
        halfway: Floats = (lengths[:, None] * rows)[: self._rank_limit] / 2**0.5
        return halfway
