"""Where each row stands in the Before and After plots: by PCA, LDA, two features or t-SNE.

The linear views have orthonormal axes, so they never stretch a distance.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from lmnn_core.analysis.timeline import LAST_FRAME, TIMES
from lmnn_core.geometry.compute.child_process import ChildDied, child_process
from lmnn_core.model.metric import Metric
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor

_FAINT_DIRECTION = 1e-4  # as a share of the variance under the metric
_NEGLIGIBLE = 1e-12  # as a share of the variance
_LARGEST_EXACT = 600  # rows or columns; beyond it, PCA is randomised
_SHRINKAGE = 0.01
MOST_TSNE_ROWS = 3000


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
    arrows: Floats | None = None  # (inputs, 2) where one deviation of each moves a row, if the view is linear
    new_points: Floats | None = None  # (m, 2) for the rows without a class, which never shape the view
    plane: Floats | None = None  # (dimensions, 2) how a step in the metric's coordinates moves a point


@dataclass(frozen=True, eq=False)
class Projection:
    data: PreparedData
    view: View
    before: Layout
    after: Layout | None = None
    euclidean_scale: float = 1.0

    def at(self, frame: int) -> Floats:
        """Returns the points at a frame: except in t-SNE, an orthogonal projection of the rows under M(t).

        Those rows are (√(1−t)·√s·x, √t·Lx). Along the unit vector (√(1−t)·a, √t·b) they lie at this blend.
        """
        assert self.after is not None
        if frame == LAST_FRAME:
            return self.after.points
        return self._between(self.before.points, self.after.points, frame)

    def new_points_at(self, frame: int) -> Floats | None:
        if self.after is None or self.before.new_points is None or self.after.new_points is None:
            return None
        return self._between(self.before.new_points, self.after.new_points, frame)

    def arrows_at(self, frame: int) -> Floats | None:
        if self.after is None or self.before.arrows is None or self.after.arrows is None:
            return None
        return self._between(self.before.arrows, self.after.arrows, frame)

    def _between(self, before: Floats, after: Floats, frame: int) -> Floats:
        unit = 1.0 if self.view.kind == Kind.TSNE else np.sqrt(self.euclidean_scale)
        blended: Floats = (1 - TIMES[frame]) * unit * before + TIMES[frame] * after
        return blended


class _Space(NamedTuple):
    points: Floats  # the rows of the dataset, then those without a class
    pull_back: Callable[[Floats], Floats] | None = None  # its axes to axes over the features, if linear
    to_learned: Callable[[Floats], Floats] = lambda axes: axes  # and to axes over the metric's coordinates


def project(
    data: PreparedData,
    view: View,
    metric: Metric | None = None,
    euclidean_scale: float = 1.0,
    earlier: Projection | None = None,
    monitor: Monitor = SILENT,
) -> Projection:
    """Lays out Before and, given a metric, After. Before is reused from `earlier` where it is the same."""
    if earlier is not None and earlier.view == view and _has_same_rows(earlier.data, data):
        before = earlier.before
    else:
        before = _lay_out(data, view, _Space(_all_features(data), lambda plane: plane), monitor)
    projection = Projection(data, view, before, euclidean_scale=euclidean_scale)
    if metric is None:
        return projection
    return replace(projection, after=lay_out_learned(data, view, metric, before, monitor))


def lay_out_learned(data: PreparedData, view: View, metric: Metric, like: Layout, monitor: Monitor) -> Layout:
    """Lays out the rows under the metric, rotated or mirrored to match `like`."""
    return _lay_out(data, view, _learned(data, view, metric), monitor, like)


def _has_same_rows(first: PreparedData, second: PreparedData) -> bool:
    return first is second or (
        first.dataset is second.dataset
        and np.array_equal(first.train, second.train)
        and np.array_equal(first.test, second.test)
        and np.array_equal(first.features, second.features)
    )


def _all_features(data: PreparedData) -> Floats:
    new = data.dataset.unlabelled
    return np.vstack([data.features, data.preparation.transform(new.values)]) if new else data.features


def _learned(data: PreparedData, view: View, metric: Metric) -> _Space:
    factor, features = metric.components, _all_features(data)
    if view.kind == Kind.FEATURES and factor is not None:
        # Of all factors of M, its symmetric root keeps each axis nearest to that feature.
        turn, stretches, directions = np.linalg.svd(factor, full_matrices=False)
        stretched = directions.T * stretches
        return _Space(
            features @ stretched @ directions,
            lambda plane: stretched @ (directions @ plane),
            lambda plane: turn @ (directions @ plane),
        )
    points = metric.transform(features)
    if view.kind == Kind.FEATURES:
        facing = _facing_features(data, view, points)
        return _Space(points @ facing, None, lambda axes: facing @ axes)
    is_strong = np.ones(points.shape[1], bool)
    if view.kind == Kind.CLASSES:
        # Discriminants ignore scale: they would find again what the metric has all but dropped.
        variances = points[data.train].var(axis=0)
        is_strong = variances >= _FAINT_DIRECTION * variances.sum()
        points, factor = points[:, is_strong], None if factor is None else factor[is_strong]

    def to_learned(axes: Floats) -> Floats:
        plane = np.zeros((len(is_strong), axes.shape[1]))
        plane[is_strong] = axes
        return plane

    return _Space(points, None if factor is None else lambda axes: factor.T @ axes, to_learned)


def _facing_features(data: PreparedData, view: View, points: Floats) -> Floats:
    """Finds the axes that best follow the two shown features, since under a map no axis is one."""
    width = data.features.shape[1]
    shown = np.unique(np.minimum(view.features, width - 1))
    centred = points[data.train] - points[data.train].mean(axis=0)
    left, _, right = np.linalg.svd(centred.T @ data.features[np.ix_(data.train, shown)], full_matrices=False)
    facing = np.zeros((points.shape[1], width))
    facing[:, shown] = left @ right
    return facing


def _lay_out(
    data: PreparedData, view: View, space: _Space, monitor: Monitor, match: Layout | None = None
) -> Layout:
    monitor.check()
    points, drawn = space.points, np.union1d(data.train, data.test)
    count = len(data.features)
    placed, has_new = np.full((count, 2), np.nan, order="F"), len(points) > count
    if view.kind == Kind.TSNE:
        drawn = rows_to_embed(drawn)
        like = None if match is None else np.nan_to_num(match.points[drawn])
        flat = embed(points[drawn], monitor, like)
        placed[drawn] = flat if like is None else procrustes_align(flat, like)
        if not has_new:
            return Layout(placed)
        return Layout(placed, new_points=place_among_neighbours(points[drawn], placed[drawn], points[count:]))

    centre = _mean_row(points[data.train])
    centred = points[data.train] - centre
    if view.kind == Kind.FEATURES:
        shown = np.minimum(view.features, points.shape[1] - 1)[: points.shape[1]]
        flat, axes = points[:, shown], np.equal.outer(np.arange(points.shape[1]), shown).astype(float)
    else:
        labels = data.dataset.labels[data.train]
        axes = principal_axes(centred) if view.kind == Kind.PRINCIPAL else discriminant_axes(centred, labels)
        axes = axes if axes.size else np.zeros((points.shape[1], 1))
        flat = points @ axes - centre @ axes
        if match is not None:
            turned = 1 if match.is_line else flat.shape[1]
            fixed = np.nan_to_num(match.points[:, :turned])
            is_drawn = ~np.isnan(match.points[:, :1])
            rotation = _procrustes_rotation(flat[:count, :turned] * is_drawn, fixed)
            flat[:, :turned], axes[:, :turned] = flat[:, :turned] @ rotation, axes[:, :turned] @ rotation

    shares = np.append(flat[data.train].var(axis=0), 0) / (np.square(centred).mean(axis=0).sum() or 1)
    is_line = flat.shape[1] == 1
    if is_line:
        height = 0.15 * (np.ptp(flat[drawn]) or 1)
        flat = np.hstack([flat, np.random.default_rng(0).uniform(-height, height, flat.shape)])
    placed[drawn] = flat[drawn]
    axes = np.pad(axes, ((0, 0), (0, int(is_line))))
    arrows = _arrows(data, space.pull_back(axes)) if space.pull_back else None
    new_points = flat[count:].copy() if has_new else None
    return Layout(
        placed, (float(shares[0]), float(shares[1])), is_line, arrows, new_points, space.to_learned(axes)
    )


def _mean_row(points: Floats) -> Floats:
    """Is exact where the rows agree, so that rounding can't pass for a direction in which they vary."""
    mean: Floats = points[0] + (points - points[0]).mean(axis=0)
    return mean


def _arrows(data: PreparedData, plane: Floats) -> Floats:
    preparation = data.preparation
    if preparation.axes is None:
        deviations = data.features[data.train].std(axis=0)
    else:
        plane = preparation.axes.T @ plane
        deviations = data.input_deviations / preparation.scale
    arrows: Floats = plane * deviations[:, None]
    return arrows


def principal_axes(centred: Floats, count: int = 2) -> Floats:
    """Returns PCA's leading axes as (d, at most `count`), without those of no variance."""
    n, d = centred.shape
    if not centred.any():
        return np.zeros((d, 0))
    if d <= min(n, _LARGEST_EXACT):
        variances, axes = np.linalg.eigh(centred.T @ centred)
        variances, axes = variances[::-1], axes[:, ::-1]
    elif min(n, d) <= _LARGEST_EXACT:
        _, spreads, rows = np.linalg.svd(centred, full_matrices=False)
        variances, axes = spreads**2, rows.T
    else:
        from sklearn.utils.extmath import randomized_svd

        _, spreads, rows = randomized_svd(centred, min(count, n, d), random_state=0)
        variances, axes = spreads**2, rows.T
    count = min(count, int(np.count_nonzero(variances > _NEGLIGIBLE * variances.sum())))
    return _with_fixed_signs(axes[:, :count])


def discriminant_axes(centred: Floats, labels: Ints) -> Floats:
    """Returns LDA's leading axes as (d, at most 2). With two classes, the second is the widest one left."""
    spread = centred.std(axis=0)
    standard = np.divide(1, spread, out=np.zeros_like(spread), where=spread > _NEGLIGIBLE * spread.max())
    basis: Floats = principal_axes(centred * standard, _LARGEST_EXACT // 2) * standard[:, None]
    if not basis.size:
        return basis
    scores = centred @ basis
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    means = np.stack([np.bincount(classes, column) for column in scores.T], axis=1) / sizes[:, None]
    residuals = scores - means[classes]
    within = residuals.T @ residuals / len(scores) + _SHRINKAGE * np.eye(basis.shape[1])
    whitening = np.linalg.inv(np.linalg.cholesky(within)).T
    discriminants = principal_axes(means * np.sqrt(sizes)[:, None] @ whitening)
    axes = np.linalg.qr(basis @ whitening @ discriminants).Q
    if axes.shape[1] < 2:
        rest = centred - centred @ axes @ axes.T
        if np.square(rest).sum() > _NEGLIGIBLE * np.square(centred).sum():
            axes = np.hstack([axes, principal_axes(rest, 2 - axes.shape[1])])
    return _with_fixed_signs(axes)


def procrustes_align(moving: Floats, fixed: Floats) -> Floats:
    """Rotates or mirrors `moving` about the origin, to lie as near to `fixed` as it can."""
    return moving @ _procrustes_rotation(moving, fixed)


def _procrustes_rotation(moving: Floats, fixed: Floats) -> Floats:
    left, _, right = np.linalg.svd(moving.T @ fixed)
    rotation: Floats = left @ right
    return rotation


def _with_fixed_signs(axes: Floats) -> Floats:
    signed: Floats = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return signed


def rows_to_embed(rows: Ints) -> Ints:
    return np.sort(np.random.default_rng(0).permutation(rows)[:MOST_TSNE_ROWS])


def embed(points: Floats, monitor: Monitor, like: Floats | None = None) -> Floats:
    """Returns a centred (n, 2) t-SNE. Starting from the map `like` keeps clusters where they were in it.

    It runs in a child process: scikit-learn's can't be interrupted, and holds the GIL for much of its run.
    """
    if (points == points[0]).all():
        return np.zeros((len(points), 2))
    try:
        with child_process(f"{__name__}:_run_tsne", monitor) as embed_in_child:
            embedded: Floats = embed_in_child(points, like)
    except ChildDied:
        raise InputError("t-SNE ended without a result. Choose another view.") from None
    return embedded


def _run_tsne(points: Floats, like: Floats | None) -> Floats:
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)  # on busy cores its threads wait for each other, and take 10 times as long

    centred = points - _mean_row(points)
    centred /= np.abs(centred).max() or 1
    # scikit-learn's own start needs two features that vary.
    start = np.random.default_rng(0).normal(0, 1e-3, (len(points), 2))
    scores = centred @ principal_axes(centred) if like is None else like
    start[:, : scores.shape[1]] += scores / (scores.std() if scores.size else 1)
    perplexity = min(30, max((len(points) - 1) / 3, 0.5))
    tsne = TSNE(perplexity=perplexity, init=start * 1e-4, max_iter=500, angle=0.7, random_state=0)
    embedded: Floats = tsne.fit_transform(centred).astype(np.float64)
    embedded -= embedded.mean(axis=0)
    return embedded


def place_among_neighbours(known: Floats, placed: Floats, new: Floats) -> Floats:
    """Places new rows among their nearest known ones, since t-SNE can't transform further rows."""
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=min(3, len(known)), algorithm="brute").fit(known)
    middle: Floats = np.median(placed[search.kneighbors(new, return_distance=False)], axis=1)
    return middle
