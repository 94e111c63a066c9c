"""A far row has a cell far outside its column, such as the code −9999.

The hinges of its triplets are millions of times as steep as the others, and act as hard constraints. They are
merged into groups, each with one hinge and one multiplier. That can only lower the loss, so the bound stays
true, and it changes nothing once every group lies on one side of the margin.
"""

from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.impostors import Scan, pair_distances
from lmnn_core.geometry.tiles import TILE_ROWS
from lmnn_core.geometry.triplets import Triplets, perimeters
from lmnn_core.solvers.native import tuning
from lmnn_core.solvers.native.interior_point import Packing
from lmnn_core.solvers.problem import Problem
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor

Keys = NDArray[np.uint16]


def far_patterns(problem: Problem, stride: int = 1) -> Ints:
    """Number the rows by which of their cells are far, and to which side. Ordinary rows get 0.

    The columns' spreads are those of every `stride`-th row.
    """
    rows, shares = problem.original, [tuning.FAR_QUANTILE, 0.5, 1 - tuning.FAR_QUANTILE]
    low, middle, high = np.quantile(rows[::stride], shares, axis=0)
    reach = np.where(high > low, tuning.FAR_SPREADS * (high - low), np.inf)
    sides = (rows > middle + reach).astype(np.int8) - (rows < middle - reach)
    patterns, is_far = np.zeros(len(rows), np.int64), sides.any(axis=1)
    patterns[is_far] = np.unique(sides[is_far], axis=0, return_inverse=True)[1] + 1
    return patterns


class _Block(NamedTuple):
    """A block holds close pairs that begin with a far row. Each row of a pair is the anchor of k triplets."""

    rows: Ints
    others: Ints
    places: Ints  # in the table of groups
    keys: Keys  # (pairs, 2k) of the violated triplets; 0 for the rest


class TripletGroups:
    """A group is only ever split. All triplets begin in 0, which has no hinge.

    A triplet's key is its group. In 0 it stands for the far cells of its three rows, so that triplets leave
    together whose hinges are much alike. Unlike ones may share a key, which costs only time.
    """

    def __init__(self, problem: Problem, patterns: Ints, packing: Packing, monitor: Monitor) -> None:
        self._problem, self._patterns, self._packing, self._monitor = problem, patterns, packing, monitor
        targets, n = problem.triplets.targets, len(patterns)
        self._kinds = (patterns[:, None] * (patterns.max() + 1) + patterns[targets]) * (patterns.max() + 1)
        # Rare patterns go first and ordinary rows last, so that most groups lie within one block of a scan.
        self._order = np.lexsort((patterns, np.bincount(patterns)[patterns], patterns == 0))
        # With those as one class, and each far row as its own, every pair begins with a far row.
        self._far_count = np.count_nonzero(patterns)
        self._scanned = Triplets.of(np.minimum(np.arange(n), self._far_count), targets[:, :0])
        self._groups = np.zeros((self._far_count * n, 2 * targets.shape[1]), np.uint16)
        self._sizes, self._sums = np.zeros(1), packing.pack(np.zeros((problem.d, problem.d)))[None]
        self.violation = 0.0  # the true hinge sum of all their triplets, at the last split

    def hinges(self) -> tuple[Floats, Floats]:
        """Return each group's mean of xij xijᵀ − xil xilᵀ, packed, and its weight in the loss."""
        return self._sums[1:] / self._sizes[1:, None], self._problem.mu * self._sizes[1:]

    def push(self, factor: Floats) -> float:
        """Return the groups' loss, which is at most that of their triplets."""
        return self._problem.mu * float(self._violations(factor).sum())

    def split(self, factor: Floats, negligible: float) -> float:
        """Split off the violated triplets of the groups that hide most loss. Return all that was hidden."""
        count, totals = len(self._sizes), np.zeros((len(self._sizes) + tuning.KINDS, 2))
        deque(self._blocks(factor, totals), maxlen=0)  # runs them, and keeps none
        losses, sizes = totals.T
        self.violation = float(losses.sum())
        losses[:count] = np.where(sizes[:count] < self._sizes, losses[:count] - self._violations(factor), 0)
        keys = np.flatnonzero((losses > 0) & (sizes > 0))
        keys = keys[np.argsort(losses[keys])]
        hidden = self._problem.mu * losses[keys].cumsum()
        whole = float(hidden.max(initial=0))
        chosen = keys[hidden > max(negligible, tuning.KEPT_HIDDEN * whole)][::-1]
        if len(chosen := chosen[: tuning.MOST_GROUPS + 1 - count]):
            self._add_groups(factor, chosen, sizes[chosen])
        return whole

    def _violations(self, factor: Floats) -> Floats:
        violations: Floats = self._sums @ self._packing.pack(factor.T @ factor) + self._sizes
        return violations.clip(min=0)

    def _blocks(self, factor: Floats, totals: Floats) -> Iterator[_Block]:
        """Scan the far rows' pairs, and add each key's hinge sum and violated triplets to `totals`."""
        triplets, order, embedded = self._problem.triplets, self._order, self._problem.embed(factor)
        margins, points = triplets.target_distances(embedded) + 1, embedded[order]
        scan = Scan(points, self._scanned, perimeters(margins)[order])
        table = margins, triplets.class_ends, triplets.multiplicity, self._kinds, self._patterns, self._groups
        size = (tuning.BLOCK_TRIPLETS // (2 * margins.size * TILE_ROWS) + 1) * TILE_ROWS
        for start in range(0, self._far_count, size):
            self._monitor.check()
            pairs = scan.pairs((start, min(start + size, len(order))))
            firsts, seconds = pairs.as_indices()
            rows, others, places = order[firsts], order[seconds], firsts * len(order) + seconds
            distances = pair_distances(points, *pairs)
            keys = _tally(rows, others, places, distances, *table, len(self._sizes), totals)
            yield _Block(rows, others, places, keys)

    def _add_groups(self, factor: Floats, keys: Ints, sizes: Floats) -> None:
        """Move the violated triplets with each of these keys to a new group."""
        problem, count = self._problem, len(self._sizes)
        points, (n, k) = problem.points[:, : problem.d], problem.triplets.targets.shape
        to_targets = np.arange(n).repeat(k), problem.triplets.targets.ravel()
        group_of_key, sums = (
            np.zeros(count + tuning.KINDS, np.uint16),
            np.zeros((len(keys), self._packing.size)),
        )
        group_of_key[keys] = count + np.arange(len(keys))

        def scatter(firsts: Ints, seconds: Ints, edges: Ints, counts: Floats) -> Floats:
            weights = np.bincount(edges - (least := edges.min()), counts)
            used = np.flatnonzero(weights > 0)
            differences = points[firsts[least + used]] - points[seconds[least + used]]
            return np.asarray(differences.T * weights[used] @ differences)

        for rows, others, places, found in self._blocks(factor, np.zeros((count + tuning.KINDS, 2))):
            groups = group_of_key[found].ravel()
            moved = np.flatnonzero(groups > 0)
            moved = moved[np.argsort(groups[moved], kind="stable")]
            groups, (pairs, slots) = groups[moved], np.divmod(moved, 2 * k)
            self._groups[places[pairs], slots] = groups
            targets = np.column_stack([rows * k, others * k - k])[pairs, slots // k] + slots
            counts = (problem.triplets.multiplicity[rows] * problem.triplets.multiplicity[others])[pairs]
            for start, stop in pairwise(np.flatnonzero(np.diff(groups, prepend=0, append=0))):
                pull = scatter(*to_targets, targets[start:stop], counts[start:stop])
                push = scatter(rows, others, pairs[start:stop], counts[start:stop])
                sums[groups[start] - count] += self._packing.pack(pull - push)
        self._sizes[keys[keys < count]] -= sizes[keys < count]
        self._sums[keys[keys < count]] -= sums[keys < count]
        self._sizes, self._sums = np.append(self._sizes, sizes), np.vstack([self._sums, sums])


@kernel
def _tally(
    rows: Ints,
    others: Ints,
    places: Ints,
    distances: Floats,
    margins: Floats,
    class_ends: Ints,
    multiplicity: Floats,
    kinds: Ints,
    patterns: Ints,
    groups: Keys,
    first_kind: int,
    totals: Floats,
) -> Keys:
    """Return the triplets' keys, of which those without a group begin at `first_kind`."""
    k, spare_keys = margins.shape[1], len(totals) - first_kind
    keys = np.zeros((len(rows), 2 * k), np.uint16)
    for pair in range(len(rows)):
        row, other = rows[pair], others[pair]
        if class_ends[row] == class_ends[other]:
            continue
        count = multiplicity[row] * multiplicity[other]
        for side in (0, k):
            for slot in range(k):
                violation = margins[row, slot] - distances[pair]
                if violation > 0:
                    key = np.int64(groups[places[pair], side + slot])
                    key = key or first_kind + (kinds[row, slot] + patterns[other]) % spare_keys
                    keys[pair, side + slot] = key
                    totals[key, 0] += count * violation
                    totals[key, 1] += count
            row, other = other, row
    return keys
