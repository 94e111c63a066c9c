"""The scan of all pairs of rows of different classes, block by block."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.compute.vectors import lowest_bit
from lmnn_core.geometry.tiles import TILE_ROWS, close_pairs, floor_of, make_tiles, padded
from lmnn_core.geometry.triplets import Triplets
from lmnn_core.utils.arrays import Floats, Ints, Singles

Partners = NDArray[np.uint32]
_Result = TypeVar("_Result")

_BLOCK_PAIRS = 4_000_000  # bounds a block's memory, and the wait after Stop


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
