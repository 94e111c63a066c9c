import numpy as np

from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.prepare.prepared_data import prepare
from lmnn_core.evaluation.scoring import score_vote
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.settings import FitSettings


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
