"""Impostors are found by a scan of all pairs of rows of different classes, block by block.

The solvers store the close pairs for many passes, in a `PairSet`. The scores only count them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from lmnn_core.geometry import MARGIN_TOLERANCE
from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.distances import padded, squared_distance
from lmnn_core.geometry.tiles import TILE_ROWS, close_pairs, make_tiles, pop_pair, thresholds_of
from lmnn_core.geometry.triplets import Triplets, perimeters
from lmnn_core.utils.arrays import Floats, Ints, Singles

Partners = NDArray[np.uint32]
_Result = TypeVar("_Result")

_BLOCK_PAIRS = 4_000_000  # bounds a block's memory, and the wait after Stop
PAIR_BUDGET = 24_000_000  # 4 bytes each, and a scan holds three copies at its peak
_PIECE_PAIRS = 1_000_000  # bounds the wait after Stop
# A sample takes at least so many groups of rows, and ends early after so many close pairs.
_FEWEST_GROUPS, _ENOUGH_PAIRS = 16, 2_000_000


class Pairs(NamedTuple):
    """Row `start + a` is paired with `partners[offsets[a] : offsets[a + 1]]`, all of later classes."""

    start: int
    offsets: Ints
    partners: Partners

    def rows(self, start: int, stop: int) -> "Pairs":
        return Pairs(start, self.offsets[start - self.start : stop - self.start + 1], self.partners)

    def as_indices(self) -> tuple[Ints, Ints]:
        first = self.start + np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))
        return first, self.partners[self.offsets[0] : self.offsets[-1]].astype(np.int64)


class Scan:
    """A scan finds each pair that is within the radius of either row, once, and a few more."""

    def __init__(self, points: Floats, triplets: Triplets, squared_radii: Floats) -> None:
        """The `points` must be sorted and padded."""
        n = len(points)
        self._class_ends = triplets.class_ends
        (self._tiles,) = make_tiles(points)
        self._thresholds = thresholds_of(squared_radii, self._tiles.unit, len(self._tiles.norm_terms))
        size = int(np.clip(_BLOCK_PAIRS // n // TILE_ROWS, 1, 64 if n > 1500 else 128)) * TILE_ROWS
        self.blocks = [(start, min(start + size, n)) for start in range(0, n, size)]
        self.cost = n * points.size / 8

    def pairs(self, block: tuple[int, int]) -> Pairs:
        panels, norm_terms, _ = self._tiles
        return Pairs(block[0], *_scan_block(panels, norm_terms, self._thresholds, self._class_ends, *block))

    def map(self, work: Callable[[Pairs], _Result], threads: Threads) -> list[_Result]:
        def work_on(block: tuple[int, int]) -> _Result:
            result = work(self.pairs(block))
            threads.count_done((block[1] - block[0]) * (2 - sum(block) / self.blocks[-1][1]))
            return result

        return threads.map(work_on, self.blocks, self.cost)


def impostor_candidates(points: Floats, labels: Ints, squared_radii: Floats) -> Iterator[tuple[Ints, Ints]]:
    """Scan rows in any order, and yield blocks of (first, second) indices. Some pairs are too far."""
    triplets = Triplets.of(labels, np.empty((len(labels), 0), np.int64))
    order = triplets.order
    scan = Scan(padded(points[order]), triplets, squared_radii[order])
    for block in scan.blocks:
        first, second = scan.pairs(block).as_indices()
        yield order[first], order[second]


@kernel
def _scan_block(
    panels: Singles, norm_terms: Singles, thresholds: Singles, class_ends: Ints, start: int, stop: int
) -> tuple[Ints, Partners]:
    first_panel = class_ends[start] >> 4
    # Tiles with a hit are listed without a branch: each is written, and only a hit moves the end.
    hits = np.empty(((len(panels) - first_panel) * ((stop - start) // TILE_ROWS + 1) + 1, 2), np.int64)
    count = 0
    for panel in range(first_panel, len(panels)):
        for group in range(start, stop, TILE_ROWS):
            if class_ends[group] >= panel * 16 + 16:
                break
            bits = close_pairs(panels, norm_terms, thresholds, group, panels, norm_terms, thresholds, panel)
            hits[count, 0], hits[count, 1] = bits, panel << 32 | group
            count += bits != 0

    ends = np.zeros(stop - start + 2, np.int64)
    partners = np.empty(0, np.uint32)
    for is_filling in (False, True):
        for hit in range(count):
            bits, panel, group = hits[hit, 0], hits[hit, 1] >> 32, hits[hit, 1] & 0xFFFFFFFF
            while bits:
                bits, i, other = pop_pair(bits, group, panel)
                if other >= class_ends[i]:
                    if is_filling:
                        partners[ends[i - start + 1]] = other
                        ends[i - start + 1] += 1
                    else:
                        ends[i - start + 2] += 1
        if not is_filling:
            for row in range(1, len(ends)):
                ends[row] += ends[row - 1]
            partners = np.empty(ends[-1], np.uint32)
    return ends[:-1], partners


@kernel
def pair_distances(points: Floats, start: int, offsets: Ints, partners: Partners) -> Floats:
    """Return the squared distance of each of these `Pairs`."""
    distances = np.empty(offsets[-1] - offsets[0])
    for i in range(start, start + len(offsets) - 1):
        for pair in range(offsets[i - start], offsets[i - start + 1]):
            distances[pair - offsets[0]] = squared_distance(points, i, points, partners[pair])
    return distances


class PairSet:
    """A pair set holds the pairs that are inside a margin or near it.

    Past the budget nothing is stored: each pass repeats the scan, which by then costs little more.
    """

    def __init__(self, scan: Scan | None, size: int, stored: Pairs | None, violation: float) -> None:
        self._scan, self.size, self.stored = scan, size, stored
        self.violation = violation  # the hinge sum over all triplets, where the scan was made
        self._pieces: dict[int, list[Pairs]] = {}

    def shard(self, index: int, shards: int, threads: Threads) -> Iterator[Pairs]:
        """Yield the pairs of one of `shards` parts of about equal size, in pieces between which Stop acts."""
        if self.stored is None:
            assert self._scan
            pieces: Iterator[Pairs] = map(self._scan.pairs, self._scan.blocks[index::shards])
        else:
            pieces = iter(self._cut(self.stored, shards)[index::shards])
        for piece in pieces:
            threads.monitor.check()
            yield piece

    def _cut(self, stored: Pairs, shards: int) -> list[Pairs]:
        if shards not in self._pieces:
            count = shards * (self.size // (shards * _PIECE_PAIRS) + 1)
            cuts = np.searchsorted(stored.offsets, np.arange(count) * (self.size / count)).tolist()
            self._pieces[shards] = [stored.rows(*ends) for ends in pairwise([*cuts, len(stored.offsets) - 1])]
        return self._pieces[shards]


def sample_pairs(triplets: Triplets, stride: int) -> PairSet:
    """Draw one from every `stride` pairs of rows of different classes, however far apart they are."""
    starts = np.append(0, triplets.later_rows.cumsum())
    places = np.arange(starts[-1] // stride) * stride
    places += np.random.default_rng(0).integers(stride, size=len(places))
    offsets = np.searchsorted(places, starts)
    partners = places + np.repeat(triplets.class_ends - starts[:-1], np.diff(offsets))
    return PairSet(None, len(places), Pairs(0, offsets, partners.astype(np.uint32)), np.nan)


class TooManyImpostors(Exception):
    """The violation passed the limit, so the rest of the scan was not worth making."""


def collect_pairs(
    points: Floats,
    triplets: Triplets,
    threads: Threads,
    reach: float = 1.0,
    earlier: PairSet | None = None,
    earlier_reach: float = np.inf,
    violation_limit: float = np.inf,
) -> PairSet:
    """Collect pairs within `reach` times a margin radius, and those of `earlier` within `earlier_reach`."""
    distances = triplets.target_distances(points)
    radii = perimeters(distances) + 1
    scan = Scan(points, triplets, reach * radii)
    nothing = Pairs(0, np.zeros(len(points) + 1, np.int64), np.empty(0, np.uint32))
    old = nothing if earlier is None or earlier.stored is None else earlier.stored
    sizes: list[int] = []
    violations: list[float] = []

    def select(found: Pairs) -> tuple[Ints, Partners, float]:
        counts, partners, violation = _select_pairs(
            points, distances, radii, triplets.multiplicity, *found, reach, *old[1:], earlier_reach
        )
        sizes.append(len(partners))
        violations.append(violation)
        if sum(violations) > violation_limit:
            raise TooManyImpostors
        return counts, partners if sum(sizes) <= PAIR_BUDGET else nothing.partners, violation

    counts, partners, violation = zip(*scan.map(select, threads), strict=True)
    offsets = np.concatenate([[0], *counts]).cumsum()
    stored = Pairs(0, offsets, np.concatenate(partners)) if sum(sizes) <= PAIR_BUDGET else None
    return PairSet(scan, sum(sizes), stored, sum(violation))


@kernel
def _select_pairs(
    points: Floats,
    target_distances: Floats,
    radii: Floats,
    multiplicity: Floats,
    start: int,
    offsets: Ints,
    partners: Partners,
    reach: float,
    old_offsets: Ints,
    old_partners: Partners,
    old_reach: float,
) -> tuple[Ints, Partners, float]:
    stop = start + len(offsets) - 1
    selected = np.empty(len(partners) + old_offsets[stop] - old_offsets[start] + 1, np.uint32)
    counts = np.empty(stop - start, np.int64)
    is_listed = np.zeros(len(points), np.bool_)
    count, violation = 0, 0.0
    for i in range(start, stop):
        first = count
        for pair in range(offsets[i - start], offsets[i - start + 1]):
            other = partners[pair]
            distance = squared_distance(points, i, points, other)
            selected[count] = other
            is_listed[other] = distance < reach * max(radii[i], radii[other])
            count += is_listed[other]
            hinges = 0.0
            for slot in range(target_distances.shape[1]):
                hinges += max(1 + target_distances[i, slot] - distance, 0.0)
                hinges += max(1 + target_distances[other, slot] - distance, 0.0)
            violation += hinges * multiplicity[i] * multiplicity[other]
        for pair in range(old_offsets[i], old_offsets[i + 1]):
            other = old_partners[pair]
            if not is_listed[other]:
                selected[count] = other
                count += squared_distance(points, i, points, other) / old_reach < max(radii[i], radii[other])
        for pair in range(first, count):
            is_listed[selected[pair]] = False
        counts[i - start] = count - first
    return counts, selected[:count].copy(), violation


@dataclass(frozen=True, eq=False)
class ImpostorCounts:
    """Each row has these impostors and this share of the loss. All are (n,), and none is weighted by μ."""

    pull: Floats
    violation: Floats
    inside_perimeter: Ints  # impostors with D < max_j D(i,j) − MARGIN_TOLERANCE
    in_band: Ints  # the others with D < max_j D(i,j) + 1 − MARGIN_TOLERANCE


def count_impostors(points: Floats, labels: Ints, targets: Ints, threads: Threads) -> ImpostorCounts:
    """Count each row's impostors from all pairs. `points` are the rows under the metric, X Lᵀ."""
    triplets = Triplets.of(labels, targets)
    scan, points, distances, perimeter = _prepare_scan(points, triplets)
    shards = threads.worth_using(scan.cost)

    def count_shard(shard: int) -> Floats:
        totals = np.zeros((len(points), 3))
        for block in scan.blocks[shard::shards]:
            threads.monitor.check()
            _count(points, distances, perimeter, *scan.pairs(block), totals)
            # Later rows meet fewer rows of later classes.
            threads.count_done((block[1] - block[0]) * (2 - sum(block) / len(points)))
        return totals

    position = np.argsort(triplets.order)
    violation, inside, impostors = np.sum(threads.map(count_shard, range(shards)), axis=0)[position].T
    pull = distances.clip(min=0).sum(axis=1)[position]
    return ImpostorCounts(pull, violation, inside.astype(np.int64), (impostors - inside).astype(np.int64))


def estimate_impostors(points: Floats, labels: Ints, targets: Ints, rows: int) -> tuple[int, int, float]:
    """Estimate the sums of `inside_perimeter`, `in_band` and `violation` from at most so many rows."""
    scan, points, distances, perimeter = _prepare_scan(points, Triplets.of(labels, targets))
    starts, totals = np.arange(0, len(points), TILE_ROWS), np.zeros((len(points), 3))
    # Steps of the golden ratio spread evenly over the classes, wherever they end.
    chosen = starts[np.argsort(np.arange(1, len(starts) + 1) * 0.6180339887498949 % 1)]
    groups = found = 0
    for start in chosen[: max(rows // TILE_ROWS, _FEWEST_GROUPS)].tolist():
        pairs = scan.pairs((start, min(start + TILE_ROWS, len(points))))
        _count(points, distances, perimeter, *pairs, totals)
        groups, found = groups + 1, found + len(pairs.partners)
        if groups >= _FEWEST_GROUPS and found > _ENOUGH_PAIRS:
            break
    violation, inside, impostors = (totals.sum(axis=0) * len(starts) / groups).tolist()
    return round(inside), round(impostors - inside), violation


def _prepare_scan(points: Floats, triplets: Triplets) -> tuple[Scan, Floats, Floats, Floats]:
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
    totals: Floats,
) -> None:
    for i in range(start, start + len(offsets) - 1):
        for pair in range(offsets[i - start], offsets[i - start + 1]):
            other = int(partners[pair])
            distance = squared_distance(points, i, points, other)
            for row in (i, np.int64(other)):
                for slot in range(target_distances.shape[1]):
                    totals[row, 0] += max(1 + target_distances[row, slot] - distance, 0.0)
                totals[row, 1] += distance < perimeter[row] - MARGIN_TOLERANCE
                totals[row, 2] += distance < perimeter[row] + 1 - MARGIN_TOLERANCE
