"""The best multiple of a metric, from a few rows, where all pairs would take too long."""

import numpy as np

from lmnn_core.utils.arrays import Floats, Ints

_SCALE_ROWS, _SCALE_STRANGERS = 32, 4096


def estimate_scale(points: Floats, labels: Ints, targets: Ints, mu: float) -> float:
    """The multiple of the squared distances that has the least loss, as `scale.py` defines it."""
    rows = np.random.default_rng(0).permutation(len(points))[:_SCALE_ROWS]
    points = points - points[rows].mean(axis=0)
    squares, kept = np.einsum("ij,ij->i", points, points), min(_SCALE_STRANGERS, len(points))
    pull, leads = 0.0, []
    for i, products in zip(rows, points[rows] @ points.T, strict=True):
        distances = squares[i] + squares - 2 * products
        own = distances[targets[i][targets[i] >= 0]]
        strangers = np.partition(np.where(labels == labels[i], np.inf, distances), kept - 1)[:kept]
        pull += own.sum()
        leads.append(np.subtract.outer(strangers[np.isfinite(strangers)], own).ravel())
    rising = np.sort(np.concatenate(leads))
    passed = rising[np.cumsum(rising) > max(pull, 0) * (1 - mu) / mu]
    lead = passed[0] if len(passed) else rising.max(initial=0)
    return float(1 / lead) if lead > 0 else 0.0
