"""A float32 filter for close pairs of rows. It may pass a pair that is too far, but never drops a close one.

It compares 4 rows with 16 at a time, in registers, so that no distance is written to memory.
"""

from typing import NamedTuple

import numpy as np

from lmnn_core.geometry.compute.kernel import inlined, kernel
from lmnn_core.geometry.compute.vectors import at_least, load16, smaller
from lmnn_core.utils.arrays import Floats, Singles

TILE_ROWS = 4
TILE_COLUMNS = 16
_UNDERFLOW = 1e-30


class Tiles(NamedTuple):
    panels: Singles  # (⌈n / 16⌉, d, 16)
    halves: Singles  # (16 · panels,) −|x|² / 2, less the rounding error; NaN past the last row
    unit: float  # multiplies a squared distance to give its floor, −D / 2 in the tiles' own scale


def make_tiles(*point_sets: Floats) -> list[Tiles]:
    """All in one frame, centred on a median so that an outlier doesn't cost the others their precision."""
    first = point_sets[0]
    sample = np.sort(first[:: len(first) // 32 + 1], axis=0)
    centre = sample[len(sample) // 2]
    spread = max(max(points.max(initial=0), -points.min(initial=0)) for points in point_sets)
    scale = 1e6 / spread if spread > 1e-140 else 1.0
    width = max(_width_without_padding(points) for points in point_sets)
    return [Tiles(*_pack(points, centre, scale, width), -0.5 * scale**2) for points in point_sets]


@kernel
def _width_without_padding(points: Floats) -> int:
    for column in range(points.shape[1] - 1, 0, -1):
        for i in range(len(points)):
            if points[i, column] != 0:
                return column + 1
    return 1


@kernel
def _pack(points: Floats, centre: Floats, scale: float, width: int) -> tuple[Singles, Singles]:
    count = (len(points) + TILE_COLUMNS - 1) // TILE_COLUMNS
    panels = np.zeros((count, width, TILE_COLUMNS), np.float32)
    halves = np.full(count * TILE_COLUMNS, np.nan, np.float32)
    # A float32 sum of `width` products errs by less than width · 2⁻²⁴ · (|x|² + |y|²).
    kept = 1 - (width + 8) * 2.0**-22
    for i in range(len(points)):
        norm = 0.0
        for column in range(width):
            value = (points[i, column] - centre[column]) * scale
            panels[i >> 4, column, i & 15] = value
            norm += value * value
        halves[i] = _UNDERFLOW - 0.5 * kept * norm
    return panels, halves


@inlined
def floor_of(reach: float, unit: float) -> float:
    return max(reach * unit * (1 + 2.0**-20), -1e38)


@inlined
def close_pairs(
    rows: Singles,
    row_halves: Singles,
    row_floors: Singles,
    i: int,
    columns: Singles,
    column_halves: Singles,
    column_floors: Singles,
    panel: int,
) -> int:
    """Bit 16a + b is set if row i + a and column 16 · panel + b may be within the reach of either."""
    width = rows.shape[1]
    halves = load16(column_halves, panel * 16)
    first, second = halves + row_halves[i], halves + row_halves[i + 1]
    third, fourth = halves + row_halves[i + 2], halves + row_halves[i + 3]
    home, lane = np.uint64(i >> 4), np.uint64(i & 12)  # unsigned: no test for a negative index
    for feature in range(width):
        values = load16(columns, (panel * width + feature) * 16)
        first = first + values * rows[home, feature, lane]
        second = second + values * rows[home, feature, lane + np.uint64(1)]
        third = third + values * rows[home, feature, lane + np.uint64(2)]
        fourth = fourth + values * rows[home, feature, lane + np.uint64(3)]
    floors = load16(column_floors, panel * 16)
    bits: int = (
        at_least(first, smaller(floors, row_floors[i]))
        | at_least(second, smaller(floors, row_floors[i + 1])) << 16
        | at_least(third, smaller(floors, row_floors[i + 2])) << 32
        | at_least(fourth, smaller(floors, row_floors[i + 3])) << 48
    )
    return bits
