from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from fitted import blobs, fitted_on
from lmnn_core.analysis import metric_view
from lmnn_core.analysis.metric_view import curve_of, typical_steps, view_mapped_metric
from lmnn_core.data.dataset import Feature
from lmnn_core.preprocessing.prepared_data import prepare
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Monitor


def prepared(dataset, **changes):
    return prepare(dataset, FitSettings().changed(**changes))


@pytest.mark.parametrize("pca", [None, 3])
def test_under_a_linear_metric_a_step_is_the_feature_s_weight_times_root_two(pca):
    data = prepared(blobs(3, 4, rows_each=40), scale="standard", pca=pca)
    components = np.random.default_rng(1).normal(size=(2, data.features.shape[1]))
    weights = np.linalg.norm(components @ data.preparation.affine()[0], axis=0)
    expected = np.sqrt(2) * weights * data.dataset.values[data.train].std(axis=0)
    np.testing.assert_allclose(typical_steps(data, lambda rows: rows @ components.T), expected, rtol=0.08)


def test_a_column_that_is_ignored_makes_no_step_and_test_rows_play_no_part():
    data = prepared(blobs(2, 3))
    steps = typical_steps(data, lambda rows: np.sin(rows[:, :1] * rows[:, 2:]))
    assert steps[1] == 0 < steps[[0, 2]].min()
    values = data.dataset.values.copy()
    values[data.test] = 1e6
    other = replace(data, dataset=replace(data.dataset, values=values))
    np.testing.assert_array_equal(typical_steps(other, lambda rows: np.sin(rows[:, :1] * rows[:, 2:])), steps)
    assert curve_of(other, np.sin, 0).values[-1] < 100


def test_a_curve_is_in_the_column_s_own_units():
    """By hand: flat below the mean, then 3 for each deviation along one axis and 4 along another."""
    dataset = blobs(2, 2, rows_each=50)
    data = prepared(replace(dataset, values=1000 + 50 * dataset.values), scale="standard")
    cells = data.dataset.values[data.train, 1]
    curve = curve_of(data, lambda rows: rows[:, 1:].clip(min=0) * [3, 4], 1)
    assert curve.values[[0, -1]] == pytest.approx([cells.min(), cells.max()])
    np.testing.assert_allclose(
        curve.distances, 5 * (curve.values - cells.mean()).clip(min=0) / cells.std(), atol=1e-9
    )
    assert [curve.slope_at(cells.min()), curve.slope_at(cells.max())] == pytest.approx([0, 5 / cells.std()])


def test_categories_and_constants_have_no_curve_and_gaps_do_no_harm():
    dataset = blobs(2, 3)
    values = dataset.values.copy()
    values[:, 0], values[:, 1], values[::3, 2] = np.arange(24) % 3, 7, np.nan
    features = (Feature("colour", ("red", "green", "blue")), *dataset.features[1:])
    data = prepared(replace(dataset, values=values, features=features))
    assert [curve_of(data, np.tanh, column) is None for column in range(3)] == [True, True, False]
    assert np.isfinite(curve_of(data, np.tanh, 2).distances).all()
    steps = typical_steps(data, lambda rows: rows)
    assert steps[:2] == pytest.approx([np.sqrt(2 * 2 / 3), 0], rel=0.08)  # two indicators flip, 2 times in 3


def test_the_learned_curves_have_the_slopes_of_the_metric_at_any_row():
    run = fitted_on("curves")
    data, view = run.data, view_mapped_metric(run.data, run.metric)
    assert [curve.name for curve in view.curves] == [feature.name for feature in data.dataset.features]
    for column, curve in enumerate(view.curves):
        rows = np.tile(data.dataset.values[data.test[0]], (2, 1))
        rows[:, column] = curve.values[40:42]
        (distance,) = pdist(run.metric.transform(data.preparation.transform(rows)))
        assert curve.slope_at(curve.values[40:42].mean()) == pytest.approx(distance / np.ptp(rows[:, column]))


def test_a_blend_s_shares_are_of_the_squared_distances_between_all_pairs():
    run = fitted_on("blend")
    rows = run.data.features[run.data.train]
    sums = np.array([pdist(part.transform(rows), "sqeuclidean").sum() for part in run.metric.parts])
    whole = pdist(run.metric.transform(rows), "sqeuclidean").sum()
    np.testing.assert_allclose(view_mapped_metric(run.data, run.metric).shares, sums / whole)


def test_a_wide_table_is_cut_short_and_stop_is_heeded(monkeypatch):
    monkeypatch.setattr(metric_view, "MOST_COLUMNS", 3)
    run = fitted_on("curves")
    assert len(view_mapped_metric(run.data, run.metric).curves) == 3
    with pytest.raises(Cancelled):
        view_mapped_metric(run.data, run.metric, Monitor(should_stop=lambda: True))
