"""The pairs that are inside a margin or near it, kept for many passes."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.scan import Pairs, Partners, Scan
from lmnn_core.geometry.tiles import squared_distance
from lmnn_core.geometry.triplets import Triplets, perimeters
from lmnn_core.utils.arrays import Floats, Ints

PAIR_BUDGET = 24_000_000  # 4 bytes each, and a scan holds three copies at its peak
_PIECE_PAIRS = 1_000_000  # bounds the wait after Stop


class PairSet:
    """Past the budget nothing is stored: each pass repeats the scan, which by then costs little more."""

    def __init__(self, scan: Scan, size: int, stored: Pairs | None, violation: float) -> None:
        self._scan, self.size, self.stored = scan, size, stored
        self.violation = violation  # the hinge sum over all triplets, where the scan was made
        self._pieces: dict[int, list[Pairs]] = {}

    def share(self, index: int, shares: int, threads: Threads) -> Iterator[Pairs]:
        """One of several parts of about equal size."""
        if self.stored is None:
            pieces = map(self._scan.pairs, self._scan.blocks[index::shares])
        else:
            pieces = map(Pairs._make, self._cut(self.stored, shares)[index::shares])
        for piece in pieces:
            threads.monitor.check()
            yield piece

    def _cut(self, stored: Pairs, shares: int) -> list[Pairs]:
        if shares not in self._pieces:
            count = shares * (self.size // (shares * _PIECE_PAIRS) + 1)
            cuts = np.searchsorted(stored.offsets, np.arange(count) * (self.size / count)).tolist()
            self._pieces[shares] = [stored.rows(*ends) for ends in pairwise([*cuts, len(stored.offsets) - 1])]
        return self._pieces[shares]


class TooManyImpostors(Exception):
    """The violation passed the limit, so the rest of the scan was not worth making."""


def collect_pairs(
    points: Floats,
    triplets: Triplets,
    threads: Threads,
    slack: float = 1.0,
    earlier: PairSet | None = None,
    earlier_slack: float = np.inf,
    violation_limit: float = np.inf,
) -> PairSet:
    """Every pair within `slack` times a margin radius, and those of `earlier` within `earlier_slack`."""
    distances = triplets.target_distances(points)
    radii = perimeters(distances) + 1
    scan = Scan(points, triplets, slack * radii)
    nothing = Pairs(0, np.zeros(len(points) + 1, np.int64), np.empty(0, np.uint32))
    old = nothing if earlier is None or earlier.stored is None else earlier.stored
    sizes: list[int] = []
    violations: list[float] = []

    def sift(found: Pairs) -> tuple[Ints, Partners, float]:
        counts, partners, violation = _sift(
            points, distances, radii, triplets.copies, *found, slack, *old[1:], earlier_slack
        )
        sizes.append(len(partners))
        violations.append(violation)
        if sum(violations) > violation_limit:
            raise TooManyImpostors
        return counts, partners if sum(sizes) <= PAIR_BUDGET else nothing.partners, violation

    counts, partners, violation = zip(*scan.map(sift, threads), strict=True)
    offsets = np.concatenate([[0], *counts]).cumsum()
    stored = Pairs(0, offsets, np.concatenate(partners)) if sum(sizes) <= PAIR_BUDGET else None
    return PairSet(scan, sum(sizes), stored, sum(violation))


@kernel
def _sift(
    points: Floats,
    target_distances: Floats,
    radii: Floats,
    copies: Floats,
    start: int,
    offsets: Ints,
    partners: Partners,
    slack: float,
    old_offsets: Ints,
    old_partners: Partners,
    old_slack: float,
) -> tuple[Ints, Partners, float]:
    stop = start + len(offsets) - 1
    kept = np.empty(len(partners) + old_offsets[stop] - old_offsets[start] + 1, np.uint32)
    counts = np.empty(stop - start, np.int64)
    is_listed = np.zeros(len(points), np.bool_)
    count, violation = 0, 0.0
    for i in range(start, stop):
        first = count
        for pair in range(offsets[i - start], offsets[i - start + 1]):
            other = partners[pair]
            distance = squared_distance(points, i, points, other)
            kept[count] = other
            is_listed[other] = distance < slack * max(radii[i], radii[other])
            count += is_listed[other]
            hinges = 0.0
            for slot in range(target_distances.shape[1]):
                hinges += max(1 + target_distances[i, slot] - distance, 0.0)
                hinges += max(1 + target_distances[other, slot] - distance, 0.0)
            violation += hinges * copies[i] * copies[other]
        for pair in range(old_offsets[i], old_offsets[i + 1]):
            other = old_partners[pair]
            if not is_listed[other]:
                kept[count] = other
                count += squared_distance(points, i, points, other) / old_slack < max(radii[i], radii[other])
        for pair in range(first, count):
            is_listed[kept[pair]] = False
        counts[i - start] = count - first
    return counts, kept[:count].copy(), violation
