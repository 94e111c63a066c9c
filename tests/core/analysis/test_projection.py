from dataclasses import replace

import numpy as np
import psutil
import pytest
from scipy.linalg import subspace_angles
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from fitted import blobs, fit, fitted, fitted_on, matrix_at
from lmnn_core.analysis import projection as projection_module
from lmnn_core.analysis.projection import Kind, View, discriminant_axes, principal_axes, project
from lmnn_core.analysis.timeline import LAST_FRAME
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.edits.edited_dataset import with_new_rows
from lmnn_core.data.prepare.prepared_data import prepare
from lmnn_core.pipeline.metric import Metric
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Monitor

LINEAR = [Kind.PRINCIPAL, Kind.CLASSES, Kind.FEATURES]


def projected(result, kind=Kind.PRINCIPAL, **options):
    return project(result.data, View(kind), result.metric, result.euclidean_scale, **options)


def test_principal_axes_and_their_shares_agree_with_scikit_learn():
    result = fitted("wine")
    projection, data = projected(result), result.data
    for layout, points in (
        (projection.before, data.features),
        (projection.after, data.features @ result.solution.components.T),
    ):
        pca = PCA(2).fit(points[data.train])
        np.testing.assert_allclose(pdist(layout.points), pdist(pca.transform(points)), atol=1e-6)
        assert sum(layout.shares) == pytest.approx(pca.explained_variance_ratio_.sum())


@pytest.mark.parametrize("shape", [(40, 8), (8, 40), (40, 30)])
def test_each_way_to_the_principal_axes_finds_the_same(shape, monkeypatch):
    monkeypatch.setattr(projection_module, "_LARGEST_EXACT", 10)
    points = np.random.default_rng(0).normal(size=shape) * 0.6 ** np.arange(shape[1])
    axes = principal_axes(points - points.mean(axis=0))
    np.testing.assert_allclose(np.abs(PCA(2).fit(points).components_ @ axes), np.eye(2), atol=1e-6)


def test_class_axes_span_the_plane_of_scikit_learns_discriminants(monkeypatch):
    monkeypatch.setattr(projection_module, "_SHRINKAGE", 0)
    dataset = blobs(4, 6, rows_each=30)
    centred = (dataset.values - dataset.values.mean(axis=0)) * 10.0 ** np.arange(6)
    expected = LinearDiscriminantAnalysis().fit(centred, dataset.labels).scalings_[:, :2]
    assert subspace_angles(discriminant_axes(centred, dataset.labels), expected).max() < 1e-6


@pytest.mark.parametrize("kind", LINEAR)
@pytest.mark.parametrize("frame", [0, 30, 100])
def test_no_frame_draws_two_rows_farther_apart_than_they_are(kind, frame):
    result = fitted("iris")
    true = pdist(result.data.features, "mahalanobis", VI=matrix_at(result, frame / 100))
    drawn = pdist(projected(result, kind).at(frame))
    assert (drawn <= true + 1e-7).all()
    assert drawn.sum() > 0.2 * true.sum()


@pytest.mark.parametrize("kind", [Kind.PRINCIPAL, Kind.CLASSES])
def test_a_metric_that_only_turns_the_rows_leaves_the_picture_as_it_is(kind, monkeypatch):
    monkeypatch.setattr(projection_module, "_SHRINKAGE", 0)
    turn = np.linalg.qr(np.random.default_rng(1).normal(size=(4, 4))).Q
    projection = project(fitted("iris").data, View(kind), Metric.linear(turn, None))
    np.testing.assert_allclose(projection.after.points, projection.before.points, atol=1e-8)


def test_a_diagonal_metric_stretches_each_feature_by_its_weight():
    data = fitted("iris").data
    projection = project(
        data, View(Kind.FEATURES, (3, 1)), Metric.linear(np.diag([1.0, 2, 3, 4])[::-1], None)
    )
    np.testing.assert_allclose(projection.after.points, data.features[:, [3, 1]] * [4, 2])


@pytest.mark.parametrize("kind", [Kind.PRINCIPAL, Kind.CLASSES])
def test_test_rows_dont_choose_the_axes(kind):
    data = fitted("iris").data
    features = data.features.copy()
    features[data.test] *= -50
    first, second = (project(each, View(kind)).before for each in (data, replace(data, features=features)))
    np.testing.assert_allclose(first.points[data.train], second.points[data.train])


@pytest.mark.parametrize("kind", LINEAR)
@pytest.mark.parametrize("shape", [(2, 1), (2, 5), (3, 200)])
def test_odd_shapes_and_a_metric_of_zero_give_finite_pictures(kind, shape):
    result = fit(blobs(*shape))
    assert np.isfinite(projected(result, kind).at(50)).all()
    assert projected(result, kind).before.is_line == (shape[1] == 1)
    collapsed = project(result.data, View(kind), Metric.linear(0 * result.solution.components, None))
    assert np.isfinite(collapsed.after.points).all()


@pytest.mark.parametrize("kind", LINEAR)
def test_rows_that_are_all_alike_can_be_drawn(kind):
    data = prepare(dataset_from_arrays(np.ones((12, 3)), [0, 1] * 6), FitSettings())
    assert np.isfinite(project(data, View(kind)).before.points).all()


def test_the_before_layout_is_kept_for_the_same_rows_only():
    result = fitted("iris")
    first = projected(result)
    assert projected(fitted("iris", mu=0.2), earlier=first).before is first.before
    scaled = replace(result.data, features=2 * result.data.features)
    assert project(scaled, View(), earlier=first).before is not first.before


def test_tsne_keeps_classes_together_in_a_subsample(monkeypatch):
    monkeypatch.setattr(projection_module, "MOST_TSNE_ROWS", 45)
    data = prepare(blobs(3, 5, rows_each=20, apart=10), FitSettings())
    points = project(data, View(Kind.TSNE)).before.points
    drawn = ~np.isnan(points[:, 0])
    is_same_class = pdist(data.dataset.labels[drawn, None]) == 0
    assert drawn.sum() == 45
    assert pdist(points[drawn])[is_same_class].max() < pdist(points[drawn])[~is_same_class].min()


def test_stopping_tsne_ends_its_process():
    others = set(psutil.Process().children())
    with pytest.raises(Cancelled):
        projection_module.embed(fitted("iris").data.features, Monitor(should_stop=lambda: True))
    assert set(psutil.Process().children()) <= others


@pytest.mark.parametrize("kind", [Kind.PRINCIPAL, Kind.CLASSES, Kind.FEATURES])
@pytest.mark.parametrize("feature_map", ["linear", "kernel"])
def test_a_new_row_stands_where_its_twin_does_and_moves_no_other(kind, feature_map):
    run = fitted_on(feature_map)
    dataset, twins = run.data.dataset, [3, 77]
    values = np.vstack([dataset.values[twins], 50 * dataset.values[0]])
    data = replace(run.data, dataset=with_new_rows(dataset, values))
    alone, beside = (project(each, View(kind), run.metric, run.euclidean_scale) for each in (run.data, data))
    for frame in (0, 40, LAST_FRAME):
        np.testing.assert_allclose(beside.at(frame), alone.at(frame), atol=1e-6)
        np.testing.assert_allclose(beside.new_points_at(frame)[:2], alone.at(frame)[twins], atol=1e-6)
