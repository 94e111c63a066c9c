"""Recognises rows that are flattened grey pictures."""

import math

import numpy as np

from lmnn_core.utils.arrays import Floats, Ints

_SAMPLED_ROWS, _SHORTEST_SIDE = 100, 8


def find_image_layout(values: Floats, is_column_major: bool) -> Ints | None:
    """Finds the line length at which a pixel resembles the one a whole line on, but not half a line on."""
    rows = values[:: max(1, len(values) // _SAMPLED_ROWS)]
    size = rows.shape[1]
    lines = [
        line
        for line in range(max(_SHORTEST_SIDE, math.isqrt(size // 2)), math.isqrt(2 * size) + 1)
        if size % line == 0 and size // line >= _SHORTEST_SIDE
    ]
    if not lines or not -1 <= rows.min() <= rows.max() <= 255:
        return None

    def change(lag: int) -> float:
        return float(np.square(rows[:, lag:] - rows[:, :-lag]).mean())

    line = min(lines, key=change)
    if max(change(1), change(line)) >= 0.8 * min(change(line // 2), change(line // 2 + 1)):
        return None
    layout = np.arange(size).reshape(-1, line)
    return np.ascontiguousarray(layout.T) if is_column_major else layout
