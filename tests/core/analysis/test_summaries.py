from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix

from fitted import blobs, fit, fitted, sample
from lmnn_core.analysis.confusion import mistakes_of
from lmnn_core.analysis.metric_view import view_metric
from lmnn_core.analysis.plot_geometry import inside_polygon, nearest_point
from lmnn_core.analysis.row_values import find_rows
from lmnn_core.settings import PreparationSettings, SplitSettings
from lmnn_core.utils import wording


@pytest.mark.parametrize("preparation", [PreparationSettings(), PreparationSettings("standard", pca=5)])
def test_the_matrix_measures_the_tables_own_rows(preparation):
    result = fit(sample("wine"), preparation=preparation)
    data, components = result.data, result.solution.components
    step = data.dataset.values[0] - data.dataset.values[100]
    expected = np.square(components @ (data.features[0] - data.features[100])).sum()
    deviations = data.dataset.values[data.train].std(axis=0)
    for per_deviation, units in ((False, step), (True, step / deviations)):
        view = view_metric(data, components, per_deviation=per_deviation)
        assert units @ view.matrix @ units == pytest.approx(expected)
        assert np.square(view.components @ units).sum() == pytest.approx(expected)


def test_the_features_shown_and_the_effective_rank_of_a_diagonal_metric():
    view = view_metric(fitted("iris").data, np.diag([0.1, 3, 0, 2]), per_deviation=False, most=3)
    assert (list(view.mapped), view.effective_rank) == ([0, 1, 3], 2)
    np.testing.assert_allclose(view.eigenvalues, [9, 4, 0.01, 0])
    assert view_metric(fitted("iris").data, np.zeros((4, 4)), per_deviation=False).effective_rank == 0


def test_the_confusion_matrix_and_its_cells():
    result = fitted("wine")
    score, test = result.scores["euclidean"], result.data.test
    mistakes = mistakes_of(result)[0]
    expected = confusion_matrix(result.data.dataset.labels[test], score.test_predictions)
    np.testing.assert_array_equal(mistakes.confusion(), expected)
    assert mistakes.is_wrong.sum() == round(score.test_error * len(test))
    for (true, predicted), count in np.ndenumerate(expected):
        assert len(np.intersect1d(mistakes.rows_in_cell(true, predicted), test)) == count


def test_without_test_rows_the_training_rows_are_judged():
    result = fit(sample("iris"), split=SplitSettings(test_share=0))
    mistakes = mistakes_of(result)[1]
    assert mistakes.confusion().sum() == 150
    assert mistakes.is_wrong.mean() == pytest.approx(result.score.train_error)


def test_search_reads_numbers_classes_and_text_literally():
    notes = {"id": np.array(["Straße", "a.c", "abc", ""], object)}
    dataset = replace(blobs(2, 1, rows_each=2, class_names=["<=50K", ">50K"]), notes=notes)
    expected = {"STRASSE": [0], "a.c": [1], " <=50k": [0, 1], str(dataset.row_numbers[3]): [3], "9" * 30: []}
    assert {query: list(np.flatnonzero(find_rows(dataset, query))) for query in expected} == expected


@given(st.integers(0, 10**6))
def test_a_lasso_around_an_l_shape_takes_what_is_inside(seed):
    points = np.random.default_rng(seed).uniform(-1, 3, (200, 2))
    corners = np.array([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)], float)
    expected = (points > 0).all(axis=1) & (points < 2).all(axis=1) & (points < 1).any(axis=1)
    np.testing.assert_array_equal(inside_polygon(points, corners), expected)


def test_a_click_takes_the_nearest_point_within_reach():
    points = np.array([(0.0, 0), (5, 0)])
    assert [nearest_point(points, x, 0, reach=3) for x in (2, 3, 9)] == [0, 1, None]


@given(st.floats(0, 1))
def test_a_gap_is_never_written_smaller_than_it_is(gap):
    assert float(wording.percent_at_most(gap).rstrip("%")) >= 100 * gap * (1 - 1e-8)
