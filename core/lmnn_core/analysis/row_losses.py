"""Each training row's share of the loss, and its impostors."""

from dataclasses import dataclass

import numpy as np

from lmnn_core.analysis.timeline import Timeline
from lmnn_core.geometry.impostors import close_strangers
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor

_BLOCK_CELLS = 2**21


@dataclass(frozen=True, eq=False)
class RowLosses:
    """With the most remaining loss first. Each leading 2 is before and after."""

    rows: Ints  # (n,) of the dataset
    loss: Floats  # (2, n) the row's own pull and push
    impostors: Ints  # (2, n)
    nearest_impostor: Ints  # (n,) a row of the dataset, under the learned metric; -1 where there is none


def row_losses(run: FitResult, timeline: Timeline, monitor: Monitor) -> RowLosses:
    train, loss, impostors = run.data.train, timeline.row_loss, timeline.row_impostors
    points = run.metric.transform(run.data.features[train])
    margins = timeline.target_distances[1].max(axis=0) + 1
    strangers = _nearest_strangers(points, run.data.dataset.labels[train], margins, monitor)
    nearest = np.where(impostors[1] > 0, train[strangers], -1)
    order = np.argsort(-loss[1], kind="stable")
    return RowLosses(train[order], loss[:, order], impostors[:, order], nearest[order])


def _nearest_strangers(points: Floats, labels: Ints, margins: Floats, monitor: Monitor) -> Ints:
    """Right for every row that has one inside its margin."""
    least, nearest = np.full(len(points), np.inf), np.zeros(len(points), np.int64)
    for first, second in close_strangers(points, labels, margins):
        monitor.check()
        distances = _squared(points, first, second)
        for own, other in ((first, second), (second, first)):
            np.minimum.at(least, own, distances)
            is_least = distances == least[own]
            nearest[own[is_least]] = other[is_least]
    return nearest


def _squared(points: Floats, first: Ints, second: Ints) -> Floats:
    distances, step = np.empty(len(first)), max(_BLOCK_CELLS // points.shape[1], 1)
    for start in range(0, len(first), step):
        block = slice(start, start + step)
        distances[block] = np.square(points[first[block]] - points[second[block]]).sum(axis=1)
    return distances
