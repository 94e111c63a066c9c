"""A metric under a feature map, told in the table's own columns. Its matrix is over other ones."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from lmnn_core.analysis.column_steps import Curve, curve_of, pairs_for, typical_steps
from lmnn_core.model.metric import Metric
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import SILENT, Monitor

MOST_CURVES = 120


@dataclass(frozen=True, eq=False)
class MappedView:
    names: tuple[str, ...]  # of the columns that were measured
    steps: Floats  # (columns,) how far a typical change in that column alone moves a row
    pairs: int  # of rows, over which the steps are averaged
    ranking: Ints  # (columns,) longest step first
    picture: Floats | None  # the steps in the layout of the rows, where those are pictures
    curves: tuple[Curve, ...]  # of the curves part, if there is one, in the order of `ranking`
    shares: Floats  # (parts,) of the mean squared distance between two training rows


def view_mapped_metric(data: PreparedData, metric: Metric, monitor: Monitor = SILENT) -> MappedView:
    steps, layout = typical_steps(data, metric.transform, monitor), data.dataset.image_layout
    ranking = np.argsort(-steps, kind="stable")
    curves = (
        curve_of(data, part.transform, column)
        for part in metric.parts
        if part.map_name == "curves" and part.weight
        for column in ranking.tolist()
    )
    spreads = np.array([part.transform(data.features[data.train]).var(axis=0).sum() for part in metric.parts])
    return MappedView(
        names=tuple(feature.name for feature in data.dataset.features[: len(steps)]),
        steps=steps,
        pairs=pairs_for(data),
        ranking=ranking,
        picture=None if layout is None or layout.max() >= len(steps) else steps[layout],
        curves=tuple(islice(filter(None, curves), MOST_CURVES)),
        shares=spreads / (spreads.sum() or 1),
    )
