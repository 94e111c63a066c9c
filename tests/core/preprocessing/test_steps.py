import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata, skew, zscore

from lmnn_core.data.dataset import Feature, dataset_from_arrays
from lmnn_core.export.metric_files import metric_arrays
from lmnn_core.preprocessing.preparation import fit_preparation
from lmnn_core.preprocessing.steps import Log, Rank
from lmnn_core.settings import PreparationSettings

both_scalings = pytest.mark.parametrize("scale", ["log", "rank"])


def awkward(rows=60, seed=0):
    """Skewed, mostly zero, signed, negative, tied, constant, zero, empty, nearly underflowing; a category."""
    random = np.random.default_rng(seed)
    skewed = random.lognormal(0, 2, rows)
    columns = [
        skewed,
        skewed * (random.random(rows) < 0.3),
        random.normal(size=rows),
        -skewed,
        skewed.round(),
    ]
    columns += [
        np.full(rows, 0.1),
        np.zeros(rows),
        np.full(rows, np.nan),
        10 ** random.uniform(-320, 0, rows),
    ]
    dataset = dataset_from_arrays(np.column_stack([*columns, np.arange(rows) % 2]), np.arange(rows) % 3)
    return replace(dataset, features=(*dataset.features[:-1], Feature("hue", ("red", "green"))))


def fitted(dataset, scale, rows=None):
    return fit_preparation(dataset, np.arange(rows or len(dataset.labels)), PreparationSettings(scale))


def scaled(column, scale):
    dataset = dataset_from_arrays(column[:, None], np.arange(len(column)) % 2)
    return fitted(dataset, scale).transform(dataset.values)[:, 0]


@both_scalings
@pytest.mark.filterwarnings("error")
def test_numbers_end_standardised_and_categories_stay_one_apart(scale):
    dataset = awkward()
    preparation = fitted(dataset, scale)
    features = preparation.transform(dataset.values)
    np.testing.assert_allclose(features.mean(axis=0), 0, atol=1e-12)
    np.testing.assert_allclose(features.std(axis=0)[:9], [1, 1, 1, 1, 1, 0, 0, 0, 1], atol=1e-12)
    assert preparation.inputs(dataset.values)[:2, -2:].tolist() == [[1, 0], [0, 1]]
    assert np.ptp(features[:, -2:], axis=0).tolist() == [1, 1]


@both_scalings
@given(seed=st.integers(0, 99), unit=st.sampled_from([1e-9, 0.37, 1e12]))
def test_a_change_of_unit_changes_nothing(scale, seed, unit):
    dataset = awkward(seed=seed)
    other = replace(dataset, values=dataset.values * ([unit] * 8 + [1, 1]))
    features = [fitted(each, scale, 40).transform(each.values) for each in (dataset, other)]
    np.testing.assert_allclose(*features, atol=1e-9)


@both_scalings
def test_test_rows_have_no_influence(scale):
    dataset, other = awkward(), awkward()
    other.values[40:, :9] = -1e6
    assert pickle.dumps(fitted(dataset, scale, 40)) == pickle.dumps(fitted(other, scale, 40))


def test_log_is_a_logarithm_of_positive_values_and_spares_values_around_zero():
    normal = np.random.default_rng(0).normal(size=2000)
    assert np.corrcoef(scaled(np.exp(2 * normal), "log"), normal)[0, 1] > 0.99
    assert np.corrcoef(scaled(normal, "log"), normal)[0, 1] > 0.98
    assert abs(skew(scaled(np.exp(2 * normal) - 0.05, "log"))) < 0.5  # after a blank was subtracted


@given(st.lists(st.integers(-5, 20), min_size=8, max_size=80))
def test_ranks_keep_the_order_and_are_off_by_a_few_rows(cells):
    dataset = dataset_from_arrays(np.sort(cells)[:, None] ** 3.0, np.arange(len(cells)) % 2)
    ranks = fitted(dataset, "rank").inputs(dataset.values)[:, 0] * len(cells) + 0.5
    assert (np.diff(ranks) >= 0).all()
    np.testing.assert_allclose(ranks, rankdata(np.sort(cells)), atol=7)


def test_ties_share_their_mean_rank():
    cells = np.repeat([0.1, 0.7, 30], [8, 20, 12])
    np.testing.assert_allclose(scaled(cells, "rank"), zscore(rankdata(cells)), atol=1e-9)


def test_ranks_of_many_rows_are_stored_in_bounded_size_and_stay_close():
    dataset = awkward(20_000)
    preparation = fitted(dataset, "rank")
    assert preparation.find(Rank).rank_values.shape == preparation.find(Rank).rank_levels.shape == (11, 256)
    exact = (rankdata(dataset.values[:, :5], axis=0) - 0.5) / 20_000
    assert np.abs(preparation.inputs(dataset.values)[:, :5] - exact).max() < 1 / 127


@both_scalings
def test_the_stated_steps_replay_with_numpy(scale):
    dataset = awkward()
    preparation = fitted(dataset, scale, 40)
    X = fitted(dataset, "none", 40).inputs(dataset.values)
    for j in range(X.shape[1]):
        if scale == "rank":
            X[:, j] = np.interp(
                X[:, j], preparation.find(Rank).rank_values[j], preparation.find(Rank).rank_levels[j]
            )
        elif preparation.find(Log).log_knees[j]:
            X[:, j] = np.arcsinh(X[:, j] / preparation.find(Log).log_knees[j])
    matrix, offset = preparation.affine()
    np.testing.assert_allclose(X @ matrix.T + offset, preparation.transform(dataset.values), atol=1e-9)
    stated = {"log": "arcsinh(x / log_knees[j])", "rank": "interp(x, rank_values[j], rank_levels[j])"}
    assert stated[scale] in preparation.instructions[-1]


@pytest.mark.parametrize("scale", ["l2", "log", "rank"])
def test_the_exported_code_does_what_the_steps_do(fit, scale):
    run = fit("sample:iris", scale=scale)
    arrays, names, values = metric_arrays(run), {"np": np}, run.data.dataset.values
    exec("\n".join(arrays["first_steps_code"]), names)
    points = names["first_steps"](values, arrays) @ arrays["W"].T + arrays["b"]
    np.testing.assert_allclose(points, run.model.transform(values), atol=1e-9)
