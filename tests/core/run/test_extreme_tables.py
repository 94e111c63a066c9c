"""Tables at the ends of float64, or without any variation, from the fit to the plots and the export."""

import numpy as np
import pandas as pd
import pytest

from fitted import blobs
from lmnn_core import LMNNClassifier, LMNNClassifierCV, LMNNRegressor
from lmnn_core.analysis.projection import Kind, View, principal_axes, project
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.loading import load_dataset
from lmnn_core.export.metric_files import metric_arrays
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings
from lmnn_core.solvers import fitting
from lmnn_core.solvers.solution import SolverProgress, Status
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor

TABLE = blobs(2, 3, 20, apart=3)


def fit(values, monitor=SILENT, **changes):
    settings = FitSettings().changed(ridge=0.3, n_jobs=1, test_share=0.3, **changes)
    return run_fit(FitRequest(dataset_from_arrays(values, TABLE.labels), settings), monitor)


@pytest.mark.parametrize("unit", [1e-300, 1e300])
@pytest.mark.parametrize("scale", ["standard", "l2", "log", "rank"])
def test_an_extreme_unit_changes_no_scaled_fit(scale, unit):
    run = fit(TABLE.values * unit, scale=scale)
    np.testing.assert_allclose(run.data.features, fit(TABLE.values, scale=scale).data.features, atol=1e-8)
    assert all(np.isfinite(each).all() for each in metric_arrays(run).values() if each.dtype == float)


def test_numbers_too_large_to_read_are_called_so(tmp_path):
    table = pd.DataFrame(TABLE.values * [1, 1e300, 1], columns=list("abc"))
    table.assign(kind=np.array(["x", "y"])[TABLE.labels]).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match=r"'b' of t.csv has numbers such as .* below 1e100"):
        load_dataset(tmp_path / "t.csv")


@pytest.mark.parametrize("scale", ["none", "standard"])
def test_identical_rows_are_one_point_in_every_view(scale):
    run = fit(np.tile([0.1, 0.7, 5.3], (40, 1)), scale=scale)
    for kind in Kind:
        projection = project(run.data, View(kind), run.metric, run.euclidean_scale)
        for layout in (projection.before, projection.after):
            assert np.ptp(layout.points[:, 0]) == 0
    assert principal_axes(np.zeros((700, 700))).shape == (700, 0)


@pytest.mark.parametrize("feature_map", ["forest", "boosted"])
def test_trees_stop_growing_at_the_time_limit(feature_map):
    metric = fit(TABLE.values, feature_map=feature_map, max_time=1e-9).metric
    assert (len(metric.parts[0].feature_map.roots), metric.status) == (1, Status.TIME_LIMIT)


def test_the_searches_before_the_first_metric_show_how_far_they_are(monkeypatch):
    monkeypatch.setattr(fitting, "_LONG_SEARCH", 0)
    events = []
    fitting.fit_metric(TABLE.values, TABLE.labels, FitSettings().solver, Monitor(events.append))
    first = next(place for place, event in enumerate(events) if isinstance(event, SolverProgress))
    assert {step.text: step.fraction for step in events[:first]} == pytest.approx(
        {"Finding target neighbours": 1, "Finding impostors": 1}
    )


@pytest.mark.parametrize("kind", [LMNNClassifier, LMNNRegressor, LMNNClassifierCV])
def test_an_estimator_refuses_a_new_row_whose_distances_would_overflow(kind):
    model, row = kind(n_jobs=1).fit(TABLE.values, TABLE.labels), np.array([0, -1e300, 0])
    for call in (model.predict, model.transform, lambda rows: model.pair_distance([rows])):
        with pytest.raises(InputError, match=r"Feature 2 of row \d is -1e\+300"):
            call(np.array([TABLE.values[0], row]))
