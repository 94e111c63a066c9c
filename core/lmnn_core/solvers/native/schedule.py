"""How long the native solver's next round is, how sharp its hinge, when to scan and when to end.

The gap has three parts: the blur of the rounded hinge, the pairs that the working set missed, and the rest,
which more iterations close. Work goes to whichever is largest. All are shares of the objective.
"""

import numpy as np

from lmnn_core.solvers.native.loss import Reading
from lmnn_core.solvers.solution import Certificate, Status

_BLUR_SHARE = 0.6  # of the tolerance
_PATIENCE = 20  # rounds without progress
_MOST_UNSCANNED = 4


class Schedule:
    def __init__(self, tol: float, width: float, is_convex: bool) -> None:
        self._tol, self._width, self._is_convex = tol, width, is_convex
        self.is_cold = width >= 1
        # The first round is short, since the first working set says little about distant metrics.
        self.iterations, self.missed = (5, 1.0) if self.is_cold else (20, 0.0)
        self._rounds = self._unscanned = self._idle = 0
        self._record_gap = self._record_objective = self._earlier_rest = self._earlier_blur = np.inf

    def note_round(self, before: Reading, after: Reading) -> None:
        self._objective, self._unit = after.plain, max(after.plain, 1.0)
        self._gain = abs(before.plain - after.plain) / self._unit
        self._blur = after.blur / self._unit
        gap = (after.plain - after.lower_bound) / self._unit
        self._rest = gap - self._blur if self._is_convex else self._gain
        self._unscanned += 1
        self._rounds += 1

    def wants_scan(self, bound: float) -> bool:
        """A scan costs many passes, so it waits while the last one found nothing new."""
        may_end = self._objective - bound <= self._tol * self._unit or self._is_settled
        return (
            may_end or self.missed > self._tol / 4 or self._gain > 0.05 or self._unscanned > _MOST_UNSCANNED
        )

    def note_scan(self, objective: float) -> None:
        self.missed, self._unscanned = abs(objective - self._objective) / self._unit, 0

    def ending(self, certificate: Certificate) -> Status | None:
        if certificate.gap <= self._tol:
            return Status.OPTIMAL
        if self._is_settled and self.missed <= self._tol / 10:
            return Status.CONVERGED
        self._idle += 1
        is_lower = certificate.objective < (1 - self._tol / 10) * self._record_objective
        if is_lower or certificate.gap < 0.95 * self._record_gap:
            self._record_gap, self._record_objective, self._idle = certificate.gap, certificate.objective, 0
        return Status.STALLED if self._idle > _PATIENCE else None

    def plan_next(self, moves_centres: bool, is_too_soft: bool) -> float:
        """Gives the next width of the hinge. One that is too soft needs more weight, not less width."""
        # A restart costs L-BFGS its memory, so rounds grow longer when short ones achieve little.
        is_slow = self._rest > (3 * self._blur if moves_centres else self._earlier_rest / 3)
        if is_slow and not self.is_moving:
            self.iterations = min(int(self.iterations * 1.4), 60 + 40 * self._idle if moves_centres else 400)
        self.iterations = max(self.iterations, 10)
        if moves_centres:
            wanted = max(_BLUR_SHARE * self._tol, self._earlier_blur / 2, self._rest / 3)
            narrowing = 1.0 if self.is_moving else 0.6
        else:
            wanted = max(_BLUR_SHARE * self._tol, min(0.15 * self._rest, self._gain), 0.15 * self.missed)
            # With many triplets near the kink, the blur goes with the square of the width.
            narrowing = max(0.9 * (wanted / max(self._blur, wanted)) ** 0.5, 0.25)
        if self._blur > wanted and not is_too_soft:
            self._width = max(self._width * narrowing, 1e-7)
        elif moves_centres and self._rest > max(100 * self._blur, 0.1) and self.iterations >= 30:
            self._width = min(2 * self._width, 100)  # too stiff to solve, as where rows repeat many times
        self._earlier_rest, self._earlier_blur = self._rest, self._blur
        return self._width

    @property
    def is_long(self) -> bool:
        """Narrowing the hinge has not been enough."""
        return self._rounds >= 6 or self._width < 0.02

    @property
    def is_moving(self) -> bool:
        return self.missed > 0.02

    @property
    def needs_precision(self) -> bool:
        return self._idle > 3 or abs(self._rest) + self._blur < 1e-4

    @property
    def _is_settled(self) -> bool:
        return not self._is_convex and self._blur <= self._tol and self._gain <= self._tol / 10
