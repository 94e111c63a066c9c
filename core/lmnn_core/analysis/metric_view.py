"""The learned metric, told in terms of the table's own columns.

A linear metric has a matrix over them. Under a feature map the matrix is over other columns, so each column
is measured by how far a row moves when that cell changes, which needs only `transform`.
Neither ranks the columns: held-out rows do that, in the assessment.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from lmnn_core.analysis.spectra_view import kept_points
from lmnn_core.model.metric import Metric
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import SILENT, Monitor

MOST_MAPPED_FEATURES = 600
RANK_SHARE = 0.99
Transform = Callable[[Floats], Floats]  # prepared features to learned coordinates
MOST_COLUMNS = 2000
_MOST_MOVED_ROWS = 32_000  # over all columns, which bounds the time
_MOST_PAIRS = 1000
_CURVE_POINTS = 129  # evenly spaced, and as many again at quantiles, for a column with a long tail
MOST_CURVES = 120


@dataclass(frozen=True, eq=False)
class MetricView:
    names: tuple[str, ...]
    picture: Floats | None  # the root of M's diagonal in the layout of the rows, where those are pictures
    mapped: Ints  # the features in the two matrices: all, or those with the largest diagonal
    axis: (
        Floats  # of those that are a spectrum's points, which come first, evenly spaced and as they are drawn
    )
    matrix: Floats  # M
    components: Floats  # L
    eigenvalues: Floats  # of the whole M, largest first
    effective_rank: int  # the fewest eigenvalues that make up RANK_SHARE of their sum


def view_metric(
    data: PreparedData, components: Floats, *, per_deviation: bool, most: int = MOST_MAPPED_FEATURES
) -> MetricView:
    """Expresses a linear metric over the input columns, with scaling and PCA folded in.

    A unit is one of the data's, or with `per_deviation` a training standard deviation.
    """
    preparation, layout = data.preparation, data.dataset.image_layout
    factor = components @ preparation.affine()[0]
    if per_deviation:
        factor *= data.input_deviations
    weights = np.linalg.norm(factor, axis=0)
    mapped = np.sort(np.argsort(-weights, kind="stable")[:most])
    points, axis = kept_points(data)
    if (spectrum := data.dataset.spectrum) and len(points):
        others = mapped[~np.isin(mapped, points)][: most // 2]
        order = np.argsort(-axis if spectrum.runs_downwards else axis)
        order = order[:: -(-len(points) // (most - len(others)))]
        mapped, axis = np.append(points[order], others), axis[order]
    eigenvalues = np.linalg.svd(factor, compute_uv=False) ** 2
    by_column = np.zeros(len(preparation.columns))
    by_column[preparation.input_columns] = weights
    return MetricView(
        names=preparation.input_names,
        picture=None if layout is None else by_column[layout],
        mapped=mapped,
        axis=axis,
        matrix=factor[:, mapped].T @ factor[:, mapped],
        components=factor[:MOST_MAPPED_FEATURES, mapped],
        eigenvalues=eigenvalues,
        effective_rank=_effective_rank(eigenvalues),
    )


def _effective_rank(eigenvalues: Floats) -> int:
    sum_before = np.cumsum(eigenvalues) - eigenvalues
    return int(np.count_nonzero(sum_before < RANK_SHARE * eigenvalues.sum()))


@dataclass(frozen=True, eq=False)
class Curve:
    """How the learned distance grows along one column."""

    name: str
    values: Floats  # (points,) rising, over the training rows' range, in the column's own units
    distances: Floats  # (points,) the length of the way from the lowest value to each

    def slope_at(self, value: float) -> float:
        """Returns the distance that a step of one unit makes at `value`."""
        end = int(np.clip(np.searchsorted(self.values, value), 1, len(self.values) - 1))
        return float(np.diff(self.distances)[end - 1] / np.diff(self.values)[end - 1])


@dataclass(frozen=True, eq=False)
class MappedView:
    picture: Floats | None  # the `typical_steps` in the layout of the rows, where those are pictures
    curves: tuple[Curve, ...]  # of the curves part, if there is one, in the table's order
    shares: Floats  # (parts,) of the mean squared distance between two training rows
    eigenvalues: Floats  # of M over the maps' columns, largest first
    effective_rank: int


def view_mapped_metric(
    data: PreparedData, metric: Metric, monitor: Monitor = SILENT, most: int = MOST_CURVES
) -> MappedView:
    """Of more than `most` columns, those with the longest steps have their curves drawn."""
    curved = [part for part in metric.parts if part.map_name == "curves" and part.weight]
    layout = data.dataset.image_layout
    steps = typical_steps(data, metric.transform, monitor) if curved or layout is not None else np.empty(0)
    curves = (
        (column, curve)
        for part in curved
        for column in np.argsort(-steps, kind="stable").tolist()
        if column in data.preparation.input_columns and (curve := curve_of(data, part.transform, column))
    )
    spreads = np.array([part.transform(data.features[data.train]).var(axis=0).sum() for part in metric.parts])
    by_part = [part.weight * np.linalg.svd(part.components, compute_uv=False) ** 2 for part in metric.parts]
    eigenvalues = np.sort(np.concatenate(by_part))[::-1]
    return MappedView(
        picture=None if layout is None or layout.max() >= len(steps) else steps[layout],
        curves=tuple(curve for _, curve in sorted(islice(curves, most), key=lambda pair: pair[0])),
        shares=spreads / (spreads.sum() or 1),
        eigenvalues=eigenvalues,
        effective_rank=_effective_rank(eigenvalues),
    )


def typical_steps(data: PreparedData, transform: Transform, monitor: Monitor = SILENT) -> Floats:
    """Measures, column by column, how far a training row moves when that cell becomes another row's.

    It is the root mean square over random pairs. Under a linear metric, that is √(2 M_ff) deviations.
    """
    pairs = min(_MOST_MOVED_ROWS // min(len(data.dataset.features), MOST_COLUMNS), _MOST_PAIRS)
    movers, donors = np.random.default_rng(0).choice(data.train, (2, pairs))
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
    """Follows one column with the others at their medians. Categories and constants have no curve."""
    feature, cells = data.dataset.features[column], data.dataset.values[data.train, column]
    cells = cells[~np.isnan(cells)]
    if feature.categories is not None or not len(cells) or not np.ptp(cells):
        return None
    levels = np.linspace(0, 1, _CURVE_POINTS)
    values = np.union1d(cells.min() + levels * np.ptp(cells), np.quantile(cells, levels))
    # Between two values that only rounding parts, a slope would be noise.
    values = values[np.diff(values, prepend=-np.inf) > 1e-9 * np.ptp(cells)]
    rows = np.tile(data.preparation.encoding.fill, (len(values), 1))
    rows[:, column] = values
    points = transform(data.preparation.transform(rows))
    return Curve(
        feature.name, values, np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1).cumsum()
    )
