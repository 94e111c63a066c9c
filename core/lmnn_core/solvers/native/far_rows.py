"""A far row has a cell far outside its column, such as the code −9999.

The hinges of its triplets are millions of times as steep as the others, and act as hard constraints. They are
merged into groups, each with one hinge and one multiplier. That can only lower the loss, so the bound stays
true, and it changes nothing once every group lies on one side of the margin.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from lmnn_core.geometry.triplets import NO_TARGET
from lmnn_core.solvers.native import tuning
from lmnn_core.solvers.native.interior_point import Packing
from lmnn_core.solvers.problem import Problem
from lmnn_core.utils.arrays import Bools, Floats, Ints
from lmnn_core.utils.monitor import Monitor

_BLOCK_ROWS = 8  # whose distances are found in one product, which reads the table once


def find_far_rows(problem: Problem) -> Bools:
    low, middle, high = np.quantile(
        problem.original, [tuning.FAR_QUANTILE, 0.5, 1 - tuning.FAR_QUANTILE], axis=0
    )
    is_far: Bools = (np.abs(problem.original - middle) > tuning.FAR_SPREADS * (high - low))[:, high > low]
    return np.asarray(is_far.any(axis=1))


class TripletGroups:
    """A group belongs to one far row, and is only ever split. All triplets begin in 0, which has no hinge."""

    def __init__(self, problem: Problem, is_far: Bools, packing: Packing, monitor: Monitor) -> None:
        self._problem, self._is_far, self._packing, self._monitor = problem, is_far, packing, monitor
        self._rows = np.flatnonzero(is_far)
        n, k = problem.triplets.targets.shape
        # A far row has k triplets with each impostor, and is the impostor in k of each ordinary row's.
        self._groups = np.zeros((len(self._rows), 2 * k, n), np.uint16)
        self._sizes, self._sums = [0.0], [packing.pack(np.zeros((problem.d, problem.d)))]

    def hinges(self) -> tuple[Floats, Floats]:
        """Return each group's mean of xij xijᵀ − xil xilᵀ, packed, and its weight in the loss."""
        sizes = np.array(self._sizes)[1:]
        return np.array(self._sums)[1:] / sizes[:, None], self._problem.mu * sizes

    def push(self, factor: Floats) -> float:
        """Return the groups' loss, which is at most that of their triplets."""
        return self._problem.mu * float(self._violations(factor).sum())

    def split(self, factor: Floats, negligible: float) -> float:
        """Split off the violated triplets of the groups that hide most loss. Return all that was hidden."""
        counted, violated = self._violations(factor), self._finder(factor)
        found = [(0.0, 0, 0)]
        for place in range(len(self._rows)):
            self._monitor.check()
            slots, others, violations = violated(place)
            true = np.bincount(self._groups[place, slots, others], violations)
            found += [(true[old] - counted[old], place, old) for old in np.flatnonzero(true).tolist()]
        found.sort()
        hidden = self._problem.mu * np.cumsum([loss for loss, _, _ in found])
        kept = np.count_nonzero(hidden <= max(negligible, tuning.KEPT_HIDDEN * hidden[-1]))
        for place, old in sorted(each[1:] for each in found[kept:]):
            self._monitor.check()
            slots, others, _ = violated(place)
            moved = self._groups[place, slots, others] == old
            self._add_group(place, slots[moved], others[moved], old)
        return float(hidden[-1])

    def _violations(self, factor: Floats) -> Floats:
        violations: Floats = np.array(self._sums) @ self._packing.pack(factor.T @ factor) + self._sizes
        return violations.clip(min=0)

    def _finder(self, factor: Floats) -> Callable[[int], tuple[Ints, Ints, Floats]]:
        """Return a function that lists a far row's violated triplets: slots, other rows and violations."""
        triplets, embedded = self._problem.triplets, self._problem.embed(factor)
        margins, squares = triplets.target_distances(embedded) + 1, np.square(embedded).sum(axis=1)
        theirs = np.where(self._is_far, NO_TARGET, margins.T)
        radii, counts = theirs.max(axis=0), triplets.multiplicity

        @lru_cache(1)
        def distances_of(block: int) -> Floats:
            rows = self._rows[block * _BLOCK_ROWS :][:_BLOCK_ROWS]
            distances: Floats = -2 * embedded[rows] @ embedded.T + squares + squares[rows, None]
            return distances

        def violated(place: int) -> tuple[Ints, Ints, Floats]:
            row, distances = self._rows[place], distances_of(place // _BLOCK_ROWS)[place % _BLOCK_ROWS]
            near = np.flatnonzero(distances < np.maximum(radii, margins[row].max()))
            near = near[triplets.class_ends[near] != triplets.class_ends[row]]
            violations = np.vstack(
                [margins[row, :, None] - distances[near], theirs[:, near] - distances[near]]
            )
            slots, places = np.nonzero(violations > 0)
            return slots, near[places], violations[slots, places] * counts[near[places]] * counts[row]

        return violated

    def _add_group(self, place: int, slots: Ints, others: Ints, old: int) -> None:
        """Move these triplets of a far row from the group `old` to a new one, unless they are all of it."""
        points, targets = self._problem.points[:, : self._problem.d], self._problem.triplets.targets
        row, k = self._rows[place], targets.shape[1]
        counts = self._problem.triplets.multiplicity[others] * self._problem.triplets.multiplicity[row]
        if counts.sum() in (0, self._sizes[old]) or len(self._sizes) > tuning.MOST_GROUPS:
            return
        self._groups[place, slots, others] = len(self._sizes)

        def scatter(firsts: Ints, seconds: Ints, weights: Floats | Ints) -> Floats:
            differences = points[firsts] - points[seconds]
            return self._packing.pack(differences.T * weights @ differences)

        anchors = np.where(slots < k, row, others)
        by_target, by_other = np.bincount(anchors * k + slots % k, counts), np.bincount(others, counts)
        pulled, pushed = np.flatnonzero(by_target), np.flatnonzero(by_other)
        pull = scatter(pulled // k, targets.ravel()[pulled], by_target[pulled])
        self._sizes.append(counts.sum())
        self._sums.append(pull - scatter(np.array([row]), pushed, by_other[pushed]))
        if old:
            self._sizes[old] -= self._sizes[-1]
            self._sums[old] = self._sums[old] - self._sums[-1]
