import pickle

import numpy as np
import pytest
from sklearn.base import clone

from labelled import blobs, near_copies
from lmnn_core import LMNN, LMNNClassifierCV, load_model


def test_it_predicts_the_callers_labels_and_survives_pickling_and_saving(tmp_path):
    (rows, labels), (new_rows, new_labels) = blobs(90, apart=2), blobs(90, apart=2)
    names = np.array([10, 7, 9])
    fitted = LMNNClassifierCV("linear", n_jobs=1).fit(rows * [1, 1000, 1], names[labels])
    predicted = fitted.predict(new_rows * [1, 1000, 1])
    assert np.mean(predicted == names[new_labels]) > 0.85
    assert (fitted.status_, fitted.best_params_["feature_map"]) == ("optimal", "linear")
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).transform(new_rows), fitted.transform(new_rows))
    fitted.model_.save(tmp_path / "run.lmnn")
    assert load_model(tmp_path / "run.lmnn").predict(new_rows).tolist() == list(
        map(str, fitted.predict(new_rows))
    )


def test_groups_keep_near_copies_out_of_each_others_folds():
    dataset, search = near_copies(24, 3), LMNNClassifierCV("linear", n_jobs=1)

    def best_error(**groups):
        return min(
            trial["error"] for trial in clone(search).fit(dataset.values, dataset.labels, **groups).trials_
        )

    assert best_error() < 0.1 < 0.3 < best_error(groups=dataset.groups)


def test_the_plain_estimator_points_here_for_auto():
    with pytest.raises(ValueError, match="LMNNClassifierCV"):
        LMNN(feature_map="auto").fit(*blobs())
