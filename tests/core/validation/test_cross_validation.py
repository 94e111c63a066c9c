from functools import partial

import numpy as np
import pytest
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from labelled import blobs
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.utils.errors import TooSlow
from lmnn_core.utils.monitor import SILENT
from lmnn_core.validation.cross_validation import FoldResult, cross_validate_all, in_turn
from lmnn_core.validation.jobs import in_processes, in_threads
from lmnn_core.validation.splits import k_fold_of_all_rows

DATASET = dataset_from_arrays(*blobs(60, apart=0.7))
FOLDS = k_fold_of_all_rows(DATASET.target, 0)


def nearest_five(dataset, fold, monitor):
    model = KNeighborsClassifier().fit(dataset.values[fold.train], dataset.labels[fold.train])
    values = dataset.values[fold.validation]
    return FoldResult(None, model.predict(values), model.predict_proba(values))


@pytest.mark.parametrize("execute", [in_turn, partial(in_threads, 2, "")])
def test_the_record_is_that_of_scikit_learn_in_whatever_order_the_folds_end(execute):
    *_, (_, _, record) = cross_validate_all(
        DATASET, {"knn": nearest_five}, FOLDS, SILENT, execute, lambda _, n: -n
    )
    splits = [(fold.train, fold.validation) for fold in FOLDS]
    predict = partial(cross_val_predict, KNeighborsClassifier(), DATASET.values, DATASET.labels, cv=splits)
    assert np.array_equal(record.probabilities, predict(method="predict_proba")[record.rows])
    assert record.error() == np.mean(predict() != DATASET.labels) > 0


def test_a_method_that_is_too_slow_is_not_started_again_and_the_others_go_on():
    def slow(*_):
        raise TooSlow("Too slow")

    methods = {"slow": slow, "knn": nearest_five}
    arrivals = cross_validate_all(DATASET, methods, FOLDS, SILENT, partial(in_processes, 1))
    records = {key: record for key, _, record in arrivals}
    assert (list(records["slow"].failures), records["slow"].is_complete) == ([0], False)
    assert records["knn"].is_complete
