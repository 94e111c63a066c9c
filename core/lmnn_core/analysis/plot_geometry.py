"""Plane geometry for the scatter plots: class ellipses, and the points that a click or a lasso picks."""

import numpy as np

from lmnn_core.utils.arrays import Bools, Floats, Ints

_COVERAGE = 0.95
_FEWEST_POINTS = 3
_CORNERS = 72


def class_ellipses(points: Floats, labels: Ints) -> tuple[Ints, Floats]:
    """Outlines where 95% of each class would lie, if it were normally distributed.

    Returns the classes that have enough points, and their outlines as (classes, corners, 2).
    """
    is_drawn = ~np.isnan(points[:, 0])
    points, labels = points[is_drawn], labels[is_drawn]
    sizes = np.bincount(labels)
    centres = np.stack([np.bincount(labels, axis) for axis in points.T], 1) / sizes.clip(min=1)[:, None]
    x, y = (points - centres[labels]).T
    classes = np.flatnonzero(sizes >= _FEWEST_POINTS)
    sums = np.stack([np.bincount(labels, product) for product in (x * x, x * y, x * y, y * y)], 1)
    variances, axes = np.linalg.eigh((sums[classes] / (sizes[classes, None] - 1)).reshape(-1, 2, 2))
    angles = np.linspace(0, 2 * np.pi, _CORNERS, endpoint=False)
    circle = np.sqrt(-2 * np.log(1 - _COVERAGE)) * np.stack([np.cos(angles), np.sin(angles)], 1)
    return classes, centres[classes, None] + (circle * np.sqrt(variances.clip(min=0))[:, None]) @ axes.mT


def nearest_point(points: Floats, x: float, y: float, reach: float) -> int | None:
    squared = np.square(points[:, 0] - x) + np.square(points[:, 1] - y)
    return int(squared.argmin()) if len(squared) and squared.min() <= reach**2 else None


def inside_polygon(points: Floats, corners: Floats) -> Bools:
    """Marks the points inside a polygon, by the even-odd rule."""
    order = np.argsort(points[:, 1])  # so that each edge meets only a slice of the points
    x, y = points[order, 0], points[order, 1]
    is_inside = np.zeros(len(points), bool)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        level = slice(*np.searchsorted(y, sorted((y0, y1))))
        if level.start < level.stop:
            is_inside[order[level]] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0)
    return is_inside
