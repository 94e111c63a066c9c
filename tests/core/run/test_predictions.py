from functools import cache

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import plain
from fitted import fitted_on
from labelled import ONE_CORE, blobs
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.predictions import describe_rows, strange_rows
from lmnn_core.run.result import FitRequest


@cache
def run_and_fresh_rows():
    """The first two columns hold the class. The third and fourth are noise, and follow each other."""
    random = np.random.default_rng(0)
    labels, rows = np.arange(3600) % 2, random.normal(size=(3600, 4))
    rows[:, :2] += 3 * labels[:, None]
    rows[:, 3] = 1000 * (rows[:, 2] + 0.05 * rows[:, 3])
    settings = ONE_CORE.changed(scale="standard", test_share=0, n_components=1)
    return run_fit(FitRequest(dataset_from_arrays(rows[:600], labels[:600]), settings)), rows[600:]


def test_about_one_ordinary_row_in_a_hundred_is_flagged_and_novelty_is_a_share():
    details = describe_rows(*run_and_fresh_rows())
    assert 0.002 < details.is_unfamiliar.mean() < 0.02
    assert 0.35 < np.median(details.novelty) < 0.6


def test_the_class_is_the_rules_and_the_nearest_rows_are_nearest():
    run, rows = run_and_fresh_rows()
    details = describe_rows(run, rows[:200])
    assert np.array_equal(details.predictions, run.model.predict(rows[:200]))
    points = run.metric.transform(
        run.data.preparation.transform(np.vstack([rows[:200], run.data.dataset.values]))
    )
    assert np.array_equal(details.nearest, plain.distances(points)[:200, 200:].argsort(axis=1)[:, :3])


@pytest.mark.parametrize("column", range(4))
def test_a_value_far_out_of_range_is_flagged_in_any_column_also_without_details(column):
    run, rows = run_and_fresh_rows()
    strange = rows[:2].copy()
    strange[1, column] = -4 * np.abs(rows[:, column]).max()
    details = describe_rows(run, strange)
    assert (details.odd_features, details.novelty[1]) == ({1: (column,)}, 1)
    (notice,) = strange_rows(run, strange, np.array([7, 9]), None)
    assert notice.text.startswith("1 row is unlike")
    assert ": row 9." in notice.text
    assert f"'x{column + 1}'" in notice.text
    assert strange_rows(run, rows, np.arange(len(rows)), None) == ()


def test_an_unheard_of_pair_of_ordinary_values_is_flagged_though_the_metric_ignores_both():
    details = describe_rows(run_and_fresh_rows()[0], np.array([[0, 0, 2, -2000.0]]))
    assert set(details.odd_features[0]) == {2, 3}


def test_a_run_with_nothing_to_hold_out_still_describes_rows():
    rows, labels = blobs()
    run = run_fit(
        FitRequest(dataset_from_arrays(rows, labels, groups=labels), ONE_CORE.changed(test_share=0))
    )
    assert describe_rows(run, np.vstack([rows[:1], rows[:1] + 99])).is_unfamiliar.tolist() == [False, True]


def test_the_heaviest_rows_are_those_whose_outcomes_move_the_smoother_most():
    run = fitted_on("linear", rule="smooth")
    values, ridge, known = run.data.dataset.values[run.data.test], run.model.rule.ridge, run.model.points
    system = np.exp(-cdist(known, known) / ridge.width) + ridge.noise * np.eye(len(known))
    weights = np.exp(-cdist(run.model.transform(values), known) / ridge.width) @ np.linalg.inv(system)
    named = run.data.train.searchsorted(describe_rows(run, values).heaviest)
    np.testing.assert_allclose(np.take_along_axis(weights, named, 1), -np.sort(-weights)[:, :3], atol=1e-5)
