"""The scan of all pairs of rows of different classes, block by block."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from lmnn_core.geometry import MARGIN_TOLERANCE
from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.compute.vectors import lowest_bit
from lmnn_core.geometry.distances import padded, squared_distance
from lmnn_core.geometry.tiles import TILE_ROWS, close_pairs, floor_of, make_tiles
from lmnn_core.geometry.triplets import Triplets, perimeters
from lmnn_core.utils.arrays import Floats, Ints, Singles

Partners = NDArray[np.uint32]
_Result = TypeVar("_Result")

_BLOCK_PAIRS = 4_000_000  # bounds a block's memory, and the wait after Stop
PAIR_BUDGET = 24_000_000  # 4 bytes each, and a scan holds three copies at its peak
_PIECE_PAIRS = 1_000_000  # bounds the wait after Stop
# Of a sample: groups of rows at the least, and the close pairs after which it ends early.
_FEWEST_GROUPS, _ENOUGH_PAIRS = 16, 2_000_000


class Pairs(NamedTuple):
    """Row `start + a` is paired with `partners[offsets[a] : offsets[a + 1]]`, all of later classes."""

    start: int
    offsets: Ints
    partners: Partners

    def rows(self, start: int, stop: int) -> "Pairs":
        return Pairs(start, self.offsets[start - self.start : stop - self.start + 1], self.partners)

    def listed(self) -> tuple[Ints, Ints]:
        first = self.start + np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))
        return first, self.partners[self.offsets[0] : self.offsets[-1]].astype(np.int64)


class Scan:
    """Finds each pair whose squared distance is within the reach of either row, once, and a few more."""

    def __init__(self, points: Floats, triplets: Triplets, reach: Floats) -> None:
        """`points` are sorted and padded."""
        n = len(points)
        self._class_ends = triplets.class_ends
        (self._tiles,) = make_tiles(points)
        self._floors = _floors(reach, self._tiles.unit, len(self._tiles.halves))
        size = int(np.clip(_BLOCK_PAIRS // n // TILE_ROWS, 1, 64 if n > 1500 else 128)) * TILE_ROWS
        self.blocks = [(start, min(start + size, n)) for start in range(0, n, size)]
        self.cost = n * points.size / 8

    def pairs(self, block: tuple[int, int]) -> Pairs:
        panels, halves, _ = self._tiles
        return Pairs(block[0], *_scan_block(panels, halves, self._floors, self._class_ends, *block))

    def map(self, work: Callable[[Pairs], _Result], threads: Threads) -> list[_Result]:
        return threads.map(lambda block: work(self.pairs(block)), self.blocks, self.cost)


def close_strangers(points: Floats, labels: Ints, reach: Floats) -> Iterator[tuple[Ints, Ints]]:
    """`Scan` for rows in any order: blocks of (first, second) row indices. Check their distances."""
    triplets = Triplets.of(labels, np.empty((len(labels), 0), np.int64))
    order = triplets.order
    scan = Scan(padded(points[order]), triplets, reach[order])
    for block in scan.blocks:
        first, second = scan.pairs(block).listed()
        yield order[first], order[second]


@kernel
def _floors(reach: Floats, unit: float, size: int) -> Singles:
    floors = np.full(size, np.inf, np.float32)
    for i in range(len(reach)):
        if reach[i] >= 0:
            floors[i] = floor_of(reach[i], unit)
    return floors


@kernel
def _scan_block(
    panels: Singles, halves: Singles, floors: Singles, class_ends: Ints, start: int, stop: int
) -> tuple[Ints, Partners]:
    first_panel = class_ends[start] >> 4
    # Tiles with a hit are listed without a branch: each is written, and only a hit moves the end.
    hits = np.empty(((len(panels) - first_panel) * ((stop - start) // TILE_ROWS + 1) + 1, 2), np.int64)
    count = 0
    for panel in range(first_panel, len(panels)):
        for group in range(start, stop, TILE_ROWS):
            if class_ends[group] >= panel * 16 + 16:
                break
            bits = close_pairs(panels, halves, floors, group, panels, halves, floors, panel)
            hits[count, 0], hits[count, 1] = bits, panel << 32 | group
            count += bits != 0

    ends = np.zeros(stop - start + 2, np.int64)
    partners = np.empty(0, np.uint32)
    for is_filling in (False, True):
        for hit in range(count):
            bits, panel, group = hits[hit, 0], hits[hit, 1] >> 32, hits[hit, 1] & 0xFFFFFFFF
            while bits:
                bit = lowest_bit(bits)
                bits &= bits - 1
                i, other = group + (bit >> 4), panel * 16 + (bit & 15)
                if other >= class_ends[i]:
                    if is_filling:
                        partners[ends[i - start + 1]] = other
                    ends[i - start + 2 - is_filling] += 1
        if not is_filling:
            for row in range(1, len(ends)):
                ends[row] += ends[row - 1]
            partners = np.empty(ends[-1], np.uint32)
    return ends[:-1], partners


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


@dataclass(frozen=True, eq=False)
class ImpostorCounts:
    """All (n,), and none weighted by μ."""

    pull: Floats
    violation: Floats
    inside_perimeter: Ints  # impostors with D < max_j D(i,j) − MARGIN_TOLERANCE
    in_band: Ints  # the others with D < max_j D(i,j) + 1 − MARGIN_TOLERANCE


def count_impostors(points: Floats, labels: Ints, targets: Ints, threads: Threads) -> ImpostorCounts:
    """`points` are the rows under the metric, X Lᵀ."""
    triplets = Triplets.of(labels, targets)
    scan, points, distances, perimeter = _set_up(points, triplets)
    shares = threads.worth_using(scan.cost)

    def count_share(share: int) -> Floats:
        tally = np.zeros((len(points), 3))
        for block in scan.blocks[share::shares]:
            threads.monitor.check()
            _count(points, distances, perimeter, *scan.pairs(block), tally)
            # Later rows meet fewer strangers.
            threads.count_done((block[1] - block[0]) * (2 - sum(block) / len(points)))
        return tally

    position = np.argsort(triplets.order)
    violation, inside, impostors = np.sum(threads.map(count_share, range(shares)), axis=0)[position].T
    pull = distances.clip(min=0).sum(axis=1)[position]
    return ImpostorCounts(pull, violation, inside.astype(np.int64), (impostors - inside).astype(np.int64))


def estimate_impostors(points: Floats, labels: Ints, targets: Ints, rows: int) -> tuple[int, int, float]:
    """The sums of `inside_perimeter`, `in_band` and `violation`, from the pairs of at most so many rows."""
    scan, points, distances, perimeter = _set_up(points, Triplets.of(labels, targets))
    starts, tally = np.arange(0, len(points), TILE_ROWS), np.zeros((len(points), 3))
    # Steps of the golden ratio spread evenly over the classes, wherever they end.
    chosen = starts[np.argsort(np.arange(1, len(starts) + 1) * 0.6180339887498949 % 1)]
    groups = found = 0
    for start in chosen[: max(rows // TILE_ROWS, _FEWEST_GROUPS)].tolist():
        pairs = scan.pairs((start, min(start + TILE_ROWS, len(points))))
        _count(points, distances, perimeter, *pairs, tally)
        groups, found = groups + 1, found + len(pairs.partners)
        if groups >= _FEWEST_GROUPS and found > _ENOUGH_PAIRS:
            break
    violation, inside, impostors = (tally.sum(axis=0) * len(starts) / groups).tolist()
    return round(inside), round(impostors - inside), violation


def _set_up(points: Floats, triplets: Triplets) -> tuple[Scan, Floats, Floats, Floats]:
    points = padded(points[triplets.order])
    distances = triplets.target_distances(points)
    perimeter = perimeters(distances)
    return Scan(points, triplets, perimeter + 1), points, distances, perimeter


@kernel
def _count(
    points: Floats,
    target_distances: Floats,
    perimeter: Floats,
    start: int,
    offsets: Ints,
    partners: Partners,
    tally: Floats,
) -> None:
    for i in range(start, start + len(offsets) - 1):
        for pair in range(offsets[i - start], offsets[i - start + 1]):
            other = int(partners[pair])
            distance = squared_distance(points, i, points, other)
            for row in (i, np.int64(other)):
                for slot in range(target_distances.shape[1]):
                    tally[row, 0] += max(1 + target_distances[row, slot] - distance, 0.0)
                tally[row, 1] += distance < perimeter[row] - MARGIN_TOLERANCE
                tally[row, 2] += distance < perimeter[row] + 1 - MARGIN_TOLERANCE
