"""The After plot of held-out rows, and the errors that the window and the report list."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from fitted import blobs, fitted_on, sample
from lmnn_core.analysis.errors import rule_errors, vote_errors
from lmnn_core.analysis.held_out import place_held_out
from lmnn_core.analysis.projection import Kind, View, project
from lmnn_core.export.sheets import transformed_sheet
from lmnn_core.run.assessing import fit_and_judge
from lmnn_core.run.presets import FitOptions
from lmnn_core.run.result import CrossValidation, FitRequest
from lmnn_core.run.verdict import verdict_of
from reports import render_report


def judged(dataset, **changes):
    settings = FitOptions(changes={"tol": 0.05, "n_jobs": 1, **changes}).settings_for(dataset)
    return fit_and_judge(FitRequest(dataset, settings))


@cache
def noise(test_share=None):
    return judged(blobs(2, 200, rows_each=25, apart=0), rule="knn", test_share=test_share)


@pytest.mark.parametrize("feature_map", ["linear", "curves"])
@pytest.mark.parametrize("kind", [Kind.PRINCIPAL, Kind.CLASSES, Kind.FEATURES])
def test_a_row_held_out_at_anothers_coordinates_is_drawn_at_its_place(kind, feature_map):
    run, rows = fitted_on(feature_map, test_share=0), np.arange(150)
    swapped = CrossValidation(rows, np.ones(150), run.metric.transform(run.data.features)[::-1])
    after = project(run.data, View(kind, (3, 1)), run.metric).after
    plot = place_held_out(replace(run, cross_validation=swapped), after)
    np.testing.assert_allclose(plot.points, after.points[::-1], atol=1e-8)


@pytest.mark.parametrize(
    ("make", "flatters"),
    [(noise, True), (lambda: noise(0.5), True), (lambda: judged(sample("iris"), rule="knn"), False)],
)
def test_the_report_turns_to_held_out_rows_only_where_the_fitted_ones_flatter(make, flatters):
    page = render_report(make(), None)
    assert ("rows as held out" in page, "rows as fitted" in page) == (flatters, not flatters)


def test_balanced_errors_are_the_verdicts_in_the_list_the_rows_table_and_the_report():
    run = judged(sample("iris").only(np.arange(40, 115)), balance=True, rule="soft")
    verdict, (rival, own), dataset = verdict_of(run), rule_errors(run), run.data.dataset
    predicted = transformed_sheet(run).table["predicted"].to_pylist()
    error = 1 - balanced_accuracy_score(np.array(dataset.class_names)[dataset.labels], predicted)
    assert own.held_out.error == pytest.approx(error) == verdict.error[0]
    assert own.held_out.wrong / 75 != pytest.approx(error)
    assert rival.held_out.error == pytest.approx(verdict.plain_error)
    assert [each.title for each in vote_errors(run)] == ["Euclidean", "PCA", "LMNN"]
    assert f"{error:.1%} <small>({own.held_out.wrong})" in render_report(run, None)
