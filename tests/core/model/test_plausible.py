from dataclasses import replace

import numpy as np
import pytest

from labelled import ONE_CORE
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.target import Classes
from lmnn_core.evaluation.auto.search import fit_roughly
from lmnn_core.model.pipeline import Threshold
from lmnn_core.model.plausible import conformal_cutoffs, plausible_classes
from lmnn_core.model.training import calibrated
from lmnn_core.utils.monitor import SILENT

SETTINGS = ONE_CORE.changed(scale="standard", ridge=1.0, n_neighbors=5)


def overlapping(count, seed, shares=(0.6, 0.25, 0.15)):
    random = np.random.default_rng(seed)
    labels = random.choice(len(shares), count, p=shares)
    return random.normal(size=(count, 3)) + 1.8 * np.eye(3)[labels], labels


@pytest.mark.parametrize("count", [1, 8, 9, 18, 19, 29, 100])
def test_a_cutoff_is_the_order_statistic_of_split_conformal_prediction(count):
    own = np.random.default_rng(count).random(count + 30)
    cutoffs = conformal_cutoffs(own, Classes(np.repeat([0, 2], [count, 30]), 3))
    assert cutoffs.tolist() == [[0, *sorted(own[:count])][(count + 1) // 10], 0, sorted(own[count:])[2]]


def test_the_rows_of_a_group_count_as_one():
    own, copies = np.random.default_rng(0).random(25), np.repeat(np.arange(25), np.arange(25) % 4 + 1)
    grouped = conformal_cutoffs(own[copies], Classes.of(0 * copies, copies))
    assert grouped == conformal_cutoffs(own, Classes.of(np.zeros(25, int)))


@pytest.mark.parametrize(
    "changes",
    [{"rule": "mix"}, {"rule": "soft", "balance": True}, {"balance": True}, {"rule": "energy"}],
    ids=str,
)
def test_each_class_is_in_the_sets_of_nine_in_ten_of_its_rows(changes):
    dataset, (rows, labels) = dataset_from_arrays(*overlapping(700, 0)), overlapping(3000, 1)
    model = calibrated(fit_roughly(dataset, SETTINGS.changed(**changes), SILENT))
    predictions = model.predict(rows)
    sets = plausible_classes(model, model.predict_proba(rows), predictions)
    assert sets[np.arange(3000), predictions].all()
    assert min(sets[labels == label, label].mean() for label in range(3)) > 0.86
    assert sets.sum(axis=1).mean() < (1.7 if "rule" in changes else 2.5)


def test_a_model_that_was_stored_without_cutoffs_finds_the_same_again():
    model = fit_roughly(dataset_from_arrays(*overlapping(90, 0)), SETTINGS.changed(rule="mix"), SILENT)
    stored = replace(model, calibration=replace(model.calibration, own_probabilities=None))
    found = calibrated(stored).calibration.own_probabilities
    np.testing.assert_allclose(found, model.calibration.own_probabilities)


def test_the_class_of_a_threshold_is_in_the_set_however_unlikely():
    rows, labels = overlapping(200, 0, (0.5, 0.5))
    model = fit_roughly(dataset_from_arrays(rows, labels), SETTINGS.changed(rule="soft"), SILENT)
    probabilities = model.predict_proba(rows)
    assert not plausible_classes(model, probabilities, model.decide(probabilities))[:, 1].all()
    assert plausible_classes(model, probabilities, Threshold(1, 1e-9).decide(probabilities))[:, 1].all()


def test_the_loser_of_a_close_call_is_not_ruled_out_by_a_model_that_is_always_right():
    labels = np.arange(100) % 2
    rows = np.random.default_rng(0).normal(size=(100, 2)) + 9 * labels[:, None]
    model = fit_roughly(dataset_from_arrays(rows, labels), SETTINGS.changed(rule="soft"), SILENT)
    sets = plausible_classes(model, np.array([[0.55, 0.45], [0.95, 0.05]]), np.zeros(2, int))
    assert sets.tolist() == [[True, True], [True, False]]
