"""Where each row stands in the Before and After plots."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from lmnn_core.analysis.planes import class_axes, principal_axes, turn_onto
from lmnn_core.analysis.timeline import LAST_FRAME, TIMES
from lmnn_core.analysis.tsne import embed, rows_to_embed
from lmnn_core.arrays import Floats
from lmnn_core.data.prepare.prepared_data import PreparedData
from lmnn_core.monitor import SILENT, Monitor
from lmnn_core.pipeline.metric import Metric

_FAINT_DIRECTION = 1e-4  # as a share of the variance under the metric


class Kind(StrEnum):
    PRINCIPAL = "principal"
    CLASSES = "classes"
    FEATURES = "features"
    TSNE = "t-sne"


@dataclass(frozen=True)
class View:
    kind: Kind = Kind.PRINCIPAL
    features: tuple[int, int] = (0, 1)


@dataclass(frozen=True, eq=False)
class Layout:
    points: Floats  # (n, 2) for every row of the dataset; NaN for one that is not drawn
    shares: tuple[float, float] | None = None  # of the training rows' variance, along each axis
    is_line: bool = False  # there is no second axis: its place is taken by random offsets


@dataclass(frozen=True, eq=False)
class Projection:
    data: PreparedData
    view: View
    before: Layout
    after: Layout | None = None
    euclidean_scale: float = 1.0

    def at(self, frame: int) -> Floats:
        """But for t-SNE, an orthogonal projection of the rows under M(t).

        Those rows are (√(1−t)·√s·x, √t·Lx). Along the unit vector (√(1−t)·a, √t·b) they lie at this blend.
        """
        assert self.after is not None
        if frame == LAST_FRAME:
            return self.after.points
        unit = 1.0 if self.view.kind == Kind.TSNE else np.sqrt(self.euclidean_scale)
        points: Floats = (1 - TIMES[frame]) * unit * self.before.points + TIMES[frame] * self.after.points
        return points


def project(
    data: PreparedData,
    view: View,
    metric: Metric | None = None,
    euclidean_scale: float = 1.0,
    earlier: Projection | None = None,
    monitor: Monitor = SILENT,
) -> Projection:
    """The Before layout is taken from `earlier` if that showed the same rows in the same way."""
    if earlier is not None and earlier.view == view and _has_same_rows(earlier.data, data):
        before = earlier.before
    else:
        before = _lay_out(data, view, data.features, monitor)
    projection = Projection(data, view, before, euclidean_scale=euclidean_scale)
    if metric is None:
        return projection
    return replace(projection, after=_lay_out(data, view, _learned(data, view, metric), monitor, before))


def _has_same_rows(first: PreparedData, second: PreparedData) -> bool:
    return first is second or (
        first.dataset is second.dataset
        and np.array_equal(first.train, second.train)
        and np.array_equal(first.test, second.test)
        and np.array_equal(first.features, second.features)
    )


def _learned(data: PreparedData, view: View, metric: Metric) -> Floats:
    if view.kind == Kind.FEATURES and metric.components is not None:
        # Of all factors of M, its symmetric root keeps each axis nearest to that feature.
        _, stretches, directions = np.linalg.svd(metric.components, full_matrices=False)
        rooted: Floats = data.features @ directions.T * stretches @ directions
        return rooted
    points = metric.transform(data.features)
    if view.kind == Kind.FEATURES:
        return _facing_features(data, view, points)
    if view.kind == Kind.CLASSES:
        # Discriminants ignore scale: they would find again what the metric has all but dropped.
        variances = points[data.train].var(axis=0)
        points = points[:, variances >= _FAINT_DIRECTION * variances.sum()]
    return points


def _facing_features(data: PreparedData, view: View, points: Floats) -> Floats:
    """Under a map, no axis is a feature. The two shown become the plane that follows them best."""
    width = data.features.shape[1]
    shown = np.unique(np.minimum(view.features, width - 1))
    centred = points[data.train] - points[data.train].mean(axis=0)
    left, _, right = np.linalg.svd(centred.T @ data.features[np.ix_(data.train, shown)], full_matrices=False)
    facing = np.zeros((len(points), width))
    facing[:, shown] = points @ (left @ right)
    return facing


def _lay_out(
    data: PreparedData, view: View, points: Floats, monitor: Monitor, match: Layout | None = None
) -> Layout:
    monitor.check()
    drawn = np.union1d(data.train, data.test)
    placed = np.full((len(points), 2), np.nan, order="F")
    if view.kind == Kind.TSNE:
        drawn = rows_to_embed(drawn)
        like = None if match is None else match.points[drawn]
        flat = embed(points[drawn], monitor, like)
        placed[drawn] = flat if like is None else turn_onto(flat, like)
        return Layout(placed)

    centre = points[data.train].mean(axis=0)
    centred = points[data.train] - centre
    if view.kind == Kind.FEATURES:
        flat = points[:, np.minimum(view.features, points.shape[1] - 1)[: points.shape[1]]]
    else:
        labels = data.dataset.labels[data.train]
        axes = principal_axes(centred) if view.kind == Kind.PRINCIPAL else class_axes(centred, labels)
        flat = points @ axes - centre @ axes if axes.size else np.zeros((len(points), 1))
        if match is not None:
            turned = 1 if match.is_line else flat.shape[1]
            fixed = np.nan_to_num(match.points[:, :turned])
            is_drawn = ~np.isnan(match.points[:, :1])
            flat[:, :turned] = turn_onto(flat[:, :turned] * is_drawn, fixed)

    shares = np.append(flat[data.train].var(axis=0), 0) / (np.square(centred).mean(axis=0).sum() or 1)
    is_line = flat.shape[1] == 1
    if is_line:
        height = 0.15 * (np.ptp(flat[drawn]) or 1)
        flat = np.hstack([flat, np.random.default_rng(0).uniform(-height, height, flat.shape)])
    placed[drawn] = flat[drawn]
    return Layout(placed, (float(shares[0]), float(shares[1])), is_line)
