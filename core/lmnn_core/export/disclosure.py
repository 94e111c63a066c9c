"""Finds training rows in the arrays of an export, by comparing the two, whichever release fitted the run."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from lmnn_core.model.maps.kernel import Kernel
from lmnn_core.preprocessing.steps import PCA, Rank
from lmnn_core.preprocessing.summaries import SEVERAL
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.wording import counted

_SAME_POINT = 1e-6  # of the kernel's width
_BEYOND_CHANCE = 0.9  # of the knots. Among rounded values, up to half of all means fall on one by chance
_SAME_DIRECTION = 0.99  # a cosine


def rows_held(run: FitResult, *, with_maps: bool) -> Iterator[str]:
    """Says what gives rows away, a clause for each array. A workbook has the steps, but not the maps."""
    with_maps = with_maps and run.metric.components is None
    steps = run.data.preparation.steps
    checked = [place for place, step in enumerate(steps) if isinstance(step, Rank | PCA)]
    rows = run.data.dataset.values[run.data.train]
    for step in steps[: max(checked, default=-1) + 1]:
        if isinstance(step, Rank) and (count := _cells_among_knots(step, rows)):
            yield f"the knots of its ranks are {counted(count, 'value')} of single rows"
        if isinstance(step, PCA) and with_maps and (count := _rows_along_axes(step, rows)):
            yield f"its principal axes point straight at {counted(count, 'outlying row')}"
        rows = step.transform(rows)
    for kernel in (part.feature_map for part in run.metric.parts if with_maps):
        if isinstance(kernel, Kernel) and (count := _rows_at_landmarks(kernel, run.data.training.features)):
            yield f"the kernel's landmarks are {counted(count, 'row')} of the table"


def _cells_among_knots(rank: Rank, rows: Floats) -> int:
    """A value that several rows share is no one's, and nor are an indicator's 0 and 1."""
    own = others = 0
    for cells, knots, levels in zip(rows.T, rank.rank_values, rank.rank_levels, strict=True):
        if levels[0] > 0:
            cells, knots = np.sort(cells), np.unique(knots)
            holders = np.searchsorted(cells, knots, "right") - np.searchsorted(cells, knots)
            own += int(np.sum((holders > 0) & (holders < SEVERAL)))
            others += int(np.sum(holders == 0))
    return own if own > _BEYOND_CHANCE * (own + others) else 0


def _rows_along_axes(pca: PCA, centred: Floats) -> int:
    """In a wide table an axis follows a row only if that row made it, and never by chance."""
    if centred.shape[1] < len(centred):
        return 0
    along = np.abs(centred @ pca.axes.T).max(axis=1)
    return int(np.sum(along > _SAME_DIRECTION * np.linalg.norm(centred, axis=1)))


def _rows_at_landmarks(kernel: Kernel, features: Floats) -> int:
    """With one coordinate, some of many rows would lie that near by chance, so most landmarks must."""
    points = (features - kernel.centre) @ kernel.projection
    count = sum(cdist(mark[None], points).min() < _SAME_POINT for mark in kernel.landmarks)
    return int(count) if 2 * count > len(kernel.landmarks) and np.ptp(points, axis=0).any() else 0
