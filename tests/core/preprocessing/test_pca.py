import numpy as np
import pytest
from sklearn.decomposition import PCA

from fitted import blobs
from lmnn_core.preprocessing import pca
from lmnn_core.preprocessing.prepared_data import prepare
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import Cancelled, TooSlow
from lmnn_core.utils.monitor import SILENT, Monitor

SETTINGS = FitSettings().changed(pca=5, scale="none", n_jobs=1)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(pca, "_PIECE", 1)
    monkeypatch.setattr(pca, "_FEWEST_IN_PIECE", 7)


@pytest.mark.parametrize(("features", "at_once"), [(10, 100), (90, 100), (90, 10)])
def test_pieces_give_the_usual_components_and_show_progress(features, at_once, monkeypatch):
    monkeypatch.setattr(pca, "_LARGEST_AT_ONCE", at_once)
    dataset, steps = blobs(3, features), []
    data = prepare(dataset, SETTINGS, Monitor(steps.append))
    expected = PCA(5, svd_solver="full").fit(dataset.values[data.train]).transform(dataset.values)
    np.testing.assert_allclose(abs(data.features), abs(expected), atol=1e-9)
    assert {step.text for step in steps if step.fraction} == {
        "Finding principal components",
        "Projecting the rows",
    }


@pytest.mark.parametrize("unit", [1, 1e-300, 1e300])
def test_a_wide_table_gets_no_axis_that_its_rows_lack(unit):
    rows = np.tile(np.random.default_rng(0).normal(size=(4, 30)), (3, 1))
    axes = pca.leading_axes(unit * (rows - rows.mean(axis=0)), 8, SILENT)
    np.testing.assert_allclose(axes @ axes.T, np.eye(3), atol=1e-9)


def test_stop_and_the_time_limit_end_it():
    dataset, steps = blobs(3, 90), []
    with pytest.raises(Cancelled):
        run_fit(FitRequest(dataset, SETTINGS), Monitor(steps.append, lambda: len(steps) > 2))
    assert steps[-1].text == "Finding principal components"
    with pytest.raises(TooSlow, match="ran out during PCA"):
        run_fit(FitRequest(dataset, SETTINGS.changed(max_time=1e-9)))
