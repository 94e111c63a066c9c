"""Which points a click or a lasso means."""

import numpy as np

from lmnn_core.utils.arrays import Bools, Floats


def nearest_point(points: Floats, x: float, y: float, reach: float) -> int | None:
    squared = np.square(points[:, 0] - x) + np.square(points[:, 1] - y)
    return int(squared.argmin()) if len(squared) and squared.min() <= reach**2 else None


def inside_polygon(points: Floats, corners: Floats) -> Bools:
    """By the even-odd rule. In order of height, each edge meets only a slice of the points."""
    order = np.argsort(points[:, 1])
    x, y = points[order, 0], points[order, 1]
    is_inside = np.zeros(len(points), bool)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        level = slice(*np.searchsorted(y, sorted((y0, y1))))
        if level.start < level.stop:
            is_inside[order[level]] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0)
    return is_inside
