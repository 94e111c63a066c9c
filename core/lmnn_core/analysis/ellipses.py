"""The ellipse that would hold 95% of a class's points, if they were normally distributed."""

import numpy as np

from lmnn_core.utils.arrays import Floats, Ints

SHARE = 0.95
_FEWEST_POINTS = 3
_CORNERS = 72


def class_ellipses(points: Floats, labels: Ints) -> tuple[Ints, Floats]:
    """The classes that have enough points, and (classes, corners, 2) for their outlines."""
    is_drawn = ~np.isnan(points[:, 0])
    points, labels = points[is_drawn], labels[is_drawn]
    sizes = np.bincount(labels)
    centres = np.stack([np.bincount(labels, axis) for axis in points.T], 1) / sizes.clip(min=1)[:, None]
    x, y = (points - centres[labels]).T
    classes = np.flatnonzero(sizes >= _FEWEST_POINTS)
    sums = np.stack([np.bincount(labels, product) for product in (x * x, x * y, x * y, y * y)], 1)
    variances, axes = np.linalg.eigh((sums[classes] / (sizes[classes, None] - 1)).reshape(-1, 2, 2))
    angles = np.linspace(0, 2 * np.pi, _CORNERS, endpoint=False)
    circle = np.sqrt(-2 * np.log(1 - SHARE)) * np.stack([np.cos(angles), np.sin(angles)], 1)
    return classes, centres[classes, None] + (circle * np.sqrt(variances.clip(min=0))[:, None]) @ axes.mT
