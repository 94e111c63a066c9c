"""Tiles filter pairs of rows in float32: they may pass a pair that is too far, but never drop a close one.

They compare 4 rows with 16 at a time, in registers, so that no distance is written to memory.
"""

from typing import NamedTuple

import numpy as np

from lmnn_core.geometry.compute.kernel import inlined, kernel
from lmnn_core.geometry.compute.vectors import at_least, load16, lowest_bit, smaller
from lmnn_core.utils.arrays import Floats, Singles

TILE_ROWS = 4
TILE_COLUMNS = 16
_UNDERFLOW = 1e-30


class Tiles(NamedTuple):
    panels: Singles  # (⌈n / 16⌉, d, 16)
    norm_terms: Singles  # (16 · panels,) −|x|² / 2, less the rounding error; NaN past the last row
    unit: float  # multiplies a squared distance to give its threshold, −D / 2 in the tiles' own scale


def make_tiles(*point_sets: Floats) -> list[Tiles]:
    """Pack the sets in one frame, centred on a median so that an outlier costs the others no precision."""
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
    norm_terms = np.full(count * TILE_COLUMNS, np.nan, np.float32)
    # A float32 sum of `width` products errs by less than width · 2⁻²⁴ · (|x|² + |y|²).
    shrinkage = 1 - (width + 8) * 2.0**-22
    for i in range(len(points)):
        norm = 0.0
        for column in range(width):
            value = (points[i, column] - centre[column]) * scale
            panels[i >> 4, column, i & 15] = value
            norm += value * value
        norm_terms[i] = _UNDERFLOW - 0.5 * shrinkage * norm
    return panels, norm_terms


@inlined
def threshold_of(squared_radius: float, unit: float) -> float:
    """Return the value of −D / 2, in the tiles' scale, that every pair within the radius reaches."""
    return max(squared_radius * unit * (1 + 2.0**-20), -1e38)


@kernel
def thresholds_of(squared_radii: Floats, unit: float, size: int) -> Singles:
    """Return `size` thresholds. Nothing passes that of a negative radius, or one past the last row."""
    thresholds = np.full(size, np.inf, np.float32)
    for i in range(len(squared_radii)):
        if squared_radii[i] >= 0:
            thresholds[i] = threshold_of(squared_radii[i], unit)
    return thresholds


@inlined
def close_pairs(
    rows: Singles,
    row_norm_terms: Singles,
    row_thresholds: Singles,
    i: int,
    columns: Singles,
    column_norm_terms: Singles,
    column_thresholds: Singles,
    panel: int,
) -> int:
    """Bit 16a + b is set if row i + a and column 16 · panel + b may be within the radius of either."""
    width = rows.shape[1]
    norm_terms = load16(column_norm_terms, panel * 16)
    first, second = norm_terms + row_norm_terms[i], norm_terms + row_norm_terms[i + 1]
    third, fourth = norm_terms + row_norm_terms[i + 2], norm_terms + row_norm_terms[i + 3]
    home, lane = np.uint64(i >> 4), np.uint64(i & 12)  # unsigned: no test for a negative index
    for feature in range(width):
        values = load16(columns, (panel * width + feature) * 16)
        first = first + values * rows[home, feature, lane]
        second = second + values * rows[home, feature, lane + np.uint64(1)]
        third = third + values * rows[home, feature, lane + np.uint64(2)]
        fourth = fourth + values * rows[home, feature, lane + np.uint64(3)]
    thresholds = load16(column_thresholds, panel * 16)
    bits: int = (
        at_least(first, smaller(thresholds, row_thresholds[i]))
        | at_least(second, smaller(thresholds, row_thresholds[i + 1])) << 16
        | at_least(third, smaller(thresholds, row_thresholds[i + 2])) << 32
        | at_least(fourth, smaller(thresholds, row_thresholds[i + 3])) << 48
    )
    return bits


@inlined
def pop_pair(bits: int, i: int, panel: int) -> tuple[int, int, int]:
    """Take the first pair from the bits of `close_pairs`. Return the other bits, its row and its column."""
    bit = lowest_bit(bits)
    return bits & (bits - 1), i + (bit >> 4), panel * 16 + (bit & 15)
