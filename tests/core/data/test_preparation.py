from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from data_tables import ROWS, joined, notice
from lmnn_core.data.dataset import Feature, dataset_from_arrays
from lmnn_core.preprocessing.preparation import fit_preparation
from lmnn_core.preprocessing.prepared_data import prepare
from lmnn_core.settings import FitSettings, PreparationSettings, SplitSettings
from lmnn_core.utils.errors import InputError
from lmnn_core.validation.splits import split_rows


def table(sizes, width=3, gaps=0.0, **others):
    random = np.random.default_rng(0)
    labels = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    values = random.normal(5, 1 + np.arange(width), (len(labels), width))
    values[random.random(values.shape) < gaps] = np.nan
    return dataset_from_arrays(values, labels, **others)


@given(st.lists(st.integers(1, 40), min_size=2, max_size=6), st.floats(0, 0.95), st.integers(0, 99))
def test_split_keeps_each_class_near_its_share_and_in_training(sizes, share, seed):
    dataset = table(sizes)
    train, test = split_rows(dataset, SplitSettings(share, seed))
    assert sorted([*train, *test]) == list(range(sum(sizes)))
    for label, size in enumerate(sizes):
        held_out = (dataset.labels[test] == label).sum()
        assert size - held_out >= min(size, 2)
        assert abs(held_out - min(share * size, max(size - 2, 0))) <= 1


def test_split_depends_on_the_seed_and_not_on_the_class_names():
    dataset = table([59, 71, 48])
    test = split_rows(dataset, SplitSettings())[1].tolist()
    assert len(test) == 54
    assert split_rows(replace(dataset, labels=2 - dataset.labels), SplitSettings())[1].tolist() == test
    assert split_rows(dataset, SplitSettings(seed=1))[1].tolist() != test


@given(st.integers(0, 99))
def test_groups_are_never_split(seed):
    dataset = table([60, 40], groups=np.arange(100) // 5)
    train, test = split_rows(dataset, SplitSettings(seed=seed))
    assert not set(dataset.groups[train]) & set(dataset.groups[test])
    assert 25 <= len(test) <= 35


def test_a_draw_by_count_is_the_start_of_one_permutation():
    shuffled = np.random.default_rng(4).permutation(40).tolist()
    train, test = split_rows(table([20, 20]), SplitSettings(seed=4, train_rows=11, test_rows=7))
    assert (train.tolist(), test.tolist()) == (sorted(shuffled[:11]), sorted(shuffled[11:18]))
    assert split_rows(table([20, 20]), SplitSettings(seed=4, train_rows=11))[1].tolist() == sorted(
        shuffled[11:]
    )
    for train_rows, test_rows in [(35, 7), (41, None), (0, 5), (-1, None), (5, -1)]:
        with pytest.raises(InputError, match="from 40 rows"):
            split_rows(table([20, 20]), SplitSettings(train_rows=train_rows, test_rows=test_rows))


@given(st.integers(0, 99), st.integers(1, 70), st.none() | st.integers(0, 30))
def test_a_draw_by_count_keeps_groups_whole(seed, train_rows, test_rows):
    groups = np.random.default_rng(seed).integers(20, size=100)
    split = SplitSettings(seed=seed, train_rows=train_rows, test_rows=test_rows)
    train, test = split_rows(table([60, 40], groups=groups), split)
    assert not set(groups[train]) & set(groups[test])
    assert train.tolist() == np.flatnonzero(np.isin(groups, groups[train])).tolist()
    largest = np.bincount(groups).max()
    assert len(train) > 0
    assert abs(len(train) - train_rows) < largest
    assert len(train) + len(test) == 100 if test_rows is None else abs(len(test) - test_rows) < largest


def test_a_notice_says_where_groups_change_the_asked_sizes():
    dataset = table([75, 75], groups=np.arange(150) // 5)
    assert not prepare(dataset, FitSettings(SplitSettings(train_rows=80, test_rows=20))).notices
    found = notice(prepare(dataset, FitSettings(SplitSettings(train_rows=83, test_rows=22))), "whole_groups")
    assert "80 training and 20 test rows, not 83 and 22" in found.text


def test_a_draw_by_count_never_trains_on_given_test_rows():
    dataset = table([20, 20], is_test=np.arange(40) >= 25)
    data = prepare(dataset, FitSettings(SplitSettings(train_rows=20, test_rows=7)))
    assert (len(data.train), len(data.test)) == (20, 7)
    assert data.train.max() < 25 <= data.test.min()
    assert notice(data, "own_test_rows").text == "The test rows are 7 of the 15 rows given for testing."
    assert split_rows(dataset, SplitSettings(train_rows=20))[1].tolist() == list(range(25, 40))
    with pytest.raises(InputError, match="the given 25 training and 15 test rows"):
        split_rows(dataset, SplitSettings(train_rows=26))


@pytest.mark.parametrize("split", [SplitSettings(), SplitSettings(train_rows=28)])
def test_the_groups_of_given_test_rows_are_not_fitted(split):
    groups = np.arange(40)
    groups[[0, 21]] = 39, 3
    dataset = table([20, 20], is_test=np.arange(40) % 4 == 3, groups=groups)
    data = prepare(dataset, FitSettings(split))
    assert data.test.tolist() == list(range(3, 40, 4))
    assert set(range(40)) - {*data.train, *data.test} == {0, 21}
    assert notice(data, "groups_kept_apart").text.startswith("2 rows are copies of a given test row")


def test_groups_that_are_shared_by_design_stay_and_the_error_is_said_to_be_of_known_groups():
    data = prepare(table([20, 20], is_test=np.arange(40) % 4 == 3, groups=np.arange(40) // 4), FitSettings())
    assert (len(data.train), len(data.test)) == (30, 10)
    assert "share 10 groups" in notice(data, "groups_shared").text


def test_a_share_of_zero_fits_a_test_file_too_and_says_so(read, write):
    dataset = read(joined(ROWS[:21]), test_source=write(joined([ROWS[0], *ROWS[21:]]), "test.csv")).dataset
    data = prepare(dataset, FitSettings(SplitSettings(test_share=0)))
    assert (len(data.train), len(data.test)) == (30, 0)
    assert not any("The test rows are" in each.text for each in data.notices)
    found = notice(data, "own_test_rows_fitted")
    assert "all rows are fitted, including the 10 rows given for testing" in found.text
    data = prepare(dataset, FitSettings().changed(**found.remedy.changes))
    assert data.test.tolist() == list(range(20, 30))
    assert notice(data, "own_test_rows").text == "The test rows are the 10 that come from test.csv."


def test_dropped_rows_are_in_neither_part():
    dataset = table([20, 20], gaps=0.1)
    used = np.concatenate(split_rows(dataset, SplitSettings(), PreparationSettings(missing="drop")))
    assert sorted(used) == np.flatnonzero(np.isfinite(dataset.values).all(axis=1)).tolist()
    with pytest.raises(InputError, match="Fill in"):
        split_rows(table([5, 5], 40, gaps=0.5), SplitSettings(), PreparationSettings(missing="drop"))


@pytest.mark.parametrize(
    ("scale", "scaler"), [("none", None), ("standard", StandardScaler()), ("l2", Normalizer())]
)
@pytest.mark.parametrize(("width", "pca"), [(4, None), (4, 2), (50, 5)])
def test_agrees_with_scikit_learn_fitted_on_the_training_rows(scale, scaler, width, pca):
    dataset = table([20, 20], width, gaps=0.05)
    data = prepare(dataset, FitSettings(preparation=PreparationSettings(scale, pca=pca)))
    pipeline = make_pipeline(SimpleImputer(strategy="median"), scaler, pca and PCA(pca, svd_solver="full"))
    expected = pipeline.fit(dataset.values[data.train]).transform(dataset.values)
    np.testing.assert_allclose(data.features, expected, atol=1e-9)
    matrix, offset = data.preparation.affine()
    np.testing.assert_allclose(
        data.preparation.inputs(dataset.values) @ matrix.T + offset, expected, atol=1e-9
    )


def test_categories_are_those_of_the_training_rows():
    dataset = dataset_from_arrays([[1, 0], [3, 1], [np.nan, 1], [50, np.nan], [9, 2]], [0, 1, 0, 1, 0])
    dataset = replace(dataset, features=(Feature("size"), Feature("hue", ("red", "green", "blue"))))
    preparation = fit_preparation(dataset, np.arange(3), PreparationSettings())
    assert preparation.feature_names == ("size", "hue = red", "hue = green")
    assert preparation.transform(dataset.values).tolist() == [
        [1, 1, 0],
        [3, 0, 1],
        [2, 0, 1],
        [50, 0, 1],
        [9, 0, 0],
    ]
    assert preparation.instructions[0] == "Fill in missing cells: size = 2.0, hue = green."


def test_standardising_leaves_a_constant_column_alone():
    dataset = dataset_from_arrays([[0.1, row] for row in range(9)], [0, 1, 2] * 3)
    data = prepare(dataset, FitSettings(preparation=PreparationSettings("standard")))
    np.testing.assert_allclose(data.features[:, 0], 0, atol=1e-12)


@pytest.mark.parametrize(
    ("code", "dataset"),
    [
        ("tiny_classes", table([20, 3])),
        ("wide", table([10, 10], 30)),
        ("scales", replace(table([20, 20]), values=table([20, 20]).values * [1, 1, 1e3])),
    ],
)
def test_remedy_removes_its_notice(code, dataset):
    settings = FitSettings()
    remedy = notice(prepare(dataset, settings), code).remedy
    mended = replace(settings, **{remedy.part: replace(getattr(settings, remedy.part), **remedy.changes)})
    assert code not in [found.code for found in prepare(dataset, mended).notices]


def test_table_too_wide_to_fit_is_reduced_and_keeps_its_training_distances():
    dataset = table([10, 10], 4001)
    data = prepare(dataset, FitSettings())
    assert "4,001 are reduced to 13 principal components" in notice(data, "pca_applied").text
    np.testing.assert_allclose(pdist(data.features[data.train]), pdist(dataset.values[data.train]))


def test_missing_cells_are_counted():
    dataset = table([20, 20])
    dataset.values[3, :2] = np.nan
    found = notice(prepare(dataset, FitSettings()), "missing_cells")
    assert found.text.startswith("2 cells are missing, in 1 row of 'x1' and 'x2'.")
    assert found.remedy.changes == {"missing": "drop"}
