import numpy as np
import pytest
from sklearn.decomposition import PCA

from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.evaluation.baselines import principal_components
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.preprocessing import pca
from lmnn_core.preprocessing.prepared_data import prepare
from lmnn_core.run.scores import score_vote
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import SILENT, Monitor


def test_sorting_a_table_of_ties_by_class_changes_no_error():
    random = np.random.default_rng(0)
    values, is_test = random.integers(3, size=(400, 2)), random.random(400) < 0.3
    labels = (values.sum(axis=1) > 2) ^ (random.random(400) < 0.1)
    scores = []
    for order in (np.arange(400), np.argsort(labels)):
        data = prepare(
            dataset_from_arrays(values[order], labels[order], is_test=is_test[order]), FitSettings()
        )
        scores.append(score_vote(data.features, data, 3, Threads(1)))
    shuffled, by_class = map(vars, scores)
    for name in shuffled:
        if "error" in name:
            assert np.array_equal(shuffled[name], by_class[name]), name
    assert scores[1].test_error < 0.2


@pytest.mark.parametrize("shape", [(200, 12), (30, 80)])
def test_the_pca_rival_is_that_of_scikit_learn(shape):
    values = np.random.default_rng(0).normal(size=shape) * np.geomspace(1, 30, shape[1]) + 1000
    data = prepare(dataset_from_arrays(values, np.arange(shape[0]) % 2), FitSettings())
    expected = PCA(0.95, svd_solver="full").fit(data.features[data.train]).transform(data.features)
    assert np.abs(principal_components(data, SILENT)) == pytest.approx(np.abs(expected), abs=1e-6)


@pytest.mark.parametrize("shape", [(400, 12), (30, 400)])
def test_the_pca_rival_of_a_large_table_shows_progress_and_can_be_stopped(shape, monkeypatch):
    values, events = np.random.default_rng(0).normal(size=shape), []
    data = prepare(dataset_from_arrays(values, np.arange(shape[0]) % 2), FitSettings())
    whole = principal_components(data, SILENT)
    monkeypatch.setattr(pca, "_PIECE", 1)
    assert np.abs(principal_components(data, SILENT)) == pytest.approx(np.abs(whole))
    with pytest.raises(Cancelled):
        principal_components(data, Monitor(events.append, should_stop=lambda: bool(events)))
    assert [step.text for step in events] == ["Finding principal components"]
