"""What a metric makes of the table's own columns, by how far a row moves when one cell changes.

Only `transform` is asked, so this holds under any preparation and any feature map.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.monitor import SILENT, Monitor

Transform = Callable[[Floats], Floats]  # prepared features to learned coordinates

MOST_COLUMNS = 2000
_MOST_MOVED_ROWS = 32_000  # over all columns, which bounds the time
_MOST_PAIRS = 1000
_CURVE_POINTS = 129  # evenly spaced, and as many again at quantiles, for a column with a long tail


@dataclass(frozen=True, eq=False)
class Curve:
    name: str
    values: Floats  # (points,) rising, over the training rows' range, in the column's own units
    distances: Floats  # (points,) the length of the way from the lowest value to each

    def slope_at(self, value: float) -> float:
        """The distance that a step of one unit makes there."""
        end = int(np.clip(np.searchsorted(self.values, value), 1, len(self.values) - 1))
        return float(np.diff(self.distances)[end - 1] / np.diff(self.values)[end - 1])


def pairs_for(data: PreparedData) -> int:
    """How many pairs of rows `typical_steps` averages over."""
    return min(_MOST_MOVED_ROWS // min(len(data.dataset.features), MOST_COLUMNS), _MOST_PAIRS)


def typical_steps(data: PreparedData, transform: Transform, monitor: Monitor = SILENT) -> Floats:
    """For each of the first MOST_COLUMNS: how far a training row moves when that cell becomes another's.

    It is the root mean square over random pairs. Under a linear metric, that is √(2 M_ff) deviations.
    """
    movers, donors = np.random.default_rng(0).choice(data.train, (2, pairs_for(data)))
    values, prepared = data.dataset.values, data.preparation.transform
    rows = values[movers]
    start = transform(prepared(rows))
    steps = np.empty(min(values.shape[1], MOST_COLUMNS))
    for column in range(len(steps)):
        monitor.check()
        rows[:, column] = values[donors, column]
        steps[column] = np.square(transform(prepared(rows)) - start).sum(axis=1).mean() ** 0.5
        rows[:, column] = values[movers, column]
    return steps


def curve_of(data: PreparedData, transform: Transform, column: int) -> Curve | None:
    """The other columns stay at their medians. Categories and constants have no curve."""
    feature, cells = data.dataset.features[column], data.dataset.values[data.train, column]
    cells = cells[~np.isnan(cells)]
    if feature.categories is not None or not len(cells) or not np.ptp(cells):
        return None
    shares = np.linspace(0, 1, _CURVE_POINTS)
    values = np.union1d(cells.min() + shares * np.ptp(cells), np.quantile(cells, shares))
    # Between two values that only rounding parts, a slope would be noise.
    values = values[np.diff(values, prepend=-np.inf) > 1e-9 * np.ptp(cells)]
    rows = np.tile(data.preparation.fill, (len(values), 1))
    rows[:, column] = values
    points = transform(data.preparation.transform(rows))
    return Curve(
        feature.name, values, np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1).cumsum()
    )
