import numpy as np
import pytest

from lmnn_core import LMNNClassifier
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.model.training import fit_pipeline
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.settings import FitSettings


@pytest.mark.parametrize("rows", [20, 38, 50, 68, 104, 128])
def test_one_two_valued_feature_that_is_the_class_is_learned(rows):
    y = np.arange(rows) % 2
    model = LMNNClassifier(feature_map="kernel", ridge=0.3, n_jobs=1).fit(y[:, None] * 1.0, y)
    assert model.predict([[0], [1]]).tolist() == [0, 1]


def test_on_all_components_of_a_wide_table_it_is_as_sure_as_it_is_right():
    random, y = np.random.default_rng(0), np.arange(90) % 3
    X = random.normal(size=(90, 2000))
    X[:, :150] += random.normal(size=(3, 150))[y]
    settings = FitSettings().changed(
        feature_map="kernel", rule="soft", scale="standard", pca=59, ridge=1.0, equal_ridge=True, n_jobs=1
    )
    data = PreparedData.of(dataset_from_arrays(X, y), np.arange(60), np.arange(60, 90), settings)
    probabilities = fit_pipeline(data.training, settings)[0].predict_proba(X[60:])
    assert probabilities[np.arange(30), y[60:]].min() > 0.9
