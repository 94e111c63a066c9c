"""A run that predicts a number, from the fit to its verdict, its assessment and its file."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.loading import load_dataset
from lmnn_core.evaluation.assessment.record import find_suspects
from lmnn_core.project.file import open_project, save_project
from lmnn_core.project.project import Project
from lmnn_core.run.assessing import assessed, fit_and_judge
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.predictions import describe_rows
from lmnn_core.run.presets import FitOptions
from lmnn_core.run.result import FitRequest
from lmnn_core.run.verdict import Grade, Outcome, verdict_of
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor

AUTO = {"auto_seconds": 600}


def rows(count=150, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(count, 4))
    return X, 2 * X[:, 0] + np.sin(2 * X[:, 1]) + 0.2 * random.normal(size=count)


def request(X, y, groups=None, **changes):
    dataset = dataset_from_arrays(X, y, groups=groups, is_numeric=True)
    return FitRequest(dataset, FitOptions(changes={"n_jobs": 1, **changes}).settings_for(dataset))


def test_the_verdict_has_the_figures_of_scikit_learn():
    X, y = rows()
    run = fit_and_judge(request(X, y))
    verdict, held = verdict_of(run), run.held_out
    assert verdict.grade is Grade.GOOD
    assert held.rows.tolist() == list(range(len(y)))
    assert verdict.numbers.rmse == pytest.approx(root_mean_squared_error(y, held.predictions))
    assert verdict.numbers.mae == pytest.approx(mean_absolute_error(y, held.predictions))
    assert verdict.numbers.r2 == pytest.approx(r2_score(y, held.predictions))
    assert verdict.plain_error == pytest.approx(root_mean_squared_error(y, held.plain))
    assert verdict.baseline_error == pytest.approx(y.std())
    assert 0.85 <= verdict.numbers.coverage <= 0.97
    assert f"a typical error of {verdict.numbers.rmse:.3g} (R² {verdict.numbers.r2:.2f})" in verdict.text


@pytest.mark.parametrize("changes", [{}, AUTO])
@pytest.mark.parametrize(("factor", "shift"), [(1000, 0), (1e-9, 0), (1, 1e5)])
def test_the_unit_and_the_origin_of_the_outcome_change_nothing_else(changes, factor, shift):
    X, y = rows(80)
    plain, moved = (run_fit(request(X, each, test_share=0.3, **changes)) for each in (y, factor * y + shift))
    assert np.array_equal(plain.metric.components, moved.metric.components)
    assert (moved.held_out.predictions - shift) / factor == pytest.approx(
        plain.held_out.predictions, abs=1e-5
    )
    assert (moved.intervals - shift) / factor == pytest.approx(plain.intervals, abs=1e-5)
    assert verdict_of(moved).outcome is verdict_of(plain).outcome


@pytest.mark.parametrize("changes", [{}, AUTO])
def test_a_wild_outcome_leaves_the_other_predictions_good(changes):
    (X, y), (new, truth) = rows(), rows(300, seed=1)
    wild = np.where(np.arange(len(y)) == 7, 1e6, y)
    clean, spoilt = (
        root_mean_squared_error(truth, run_fit(request(X, each, **changes)).model.predict(new))
        for each in (y, wild)
    )
    assert spoilt < 1.5 * clean


def test_the_verdict_and_the_assessment_name_a_wild_outcome():
    X, y = rows(100)
    y[7] = 1e6
    run = assessed(run_fit(request(X, y)))
    verdict, suspects = verdict_of(run), find_suspects(run.data.dataset, run.assessment)
    assert verdict.grade is not Grade.POOR
    assert "Without 1 wild value" in verdict.finding
    assert (suspects.rows[0], suspects.kinds[0]) == (7, "doubtful value")
    assert suspects.is_doubtful.sum() <= 3
    assert max(run.assessment.importance, key=lambda each: each.mean).column == "x1"


def test_noise_is_no_better_than_guessing():
    random = np.random.default_rng(0)
    tables = [(random.normal(size=(60, 5)), random.lognormal(size=60)) for _ in range(8)]
    verdicts = [verdict_of(run_fit(request(*table, test_share=0.4))) for table in tables]
    assert {each.outcome for each in verdicts} == {Outcome.GUESSING}


def test_the_outcomes_of_test_rows_reach_neither_the_bins_nor_the_model():
    X, y = rows(80)
    is_test = np.arange(80) >= 55

    def predictions(outcomes):
        dataset = dataset_from_arrays(X, outcomes, is_test=is_test, is_numeric=True)
        run = run_fit(replace(request(X, y, **AUTO), dataset=dataset))
        return np.column_stack([run.held_out.predictions, run.intervals])

    assert np.array_equal(predictions(y), predictions(np.where(is_test, 100 - y, y)))


def test_few_groups_with_an_outcome_each_are_all_held_out_and_flatter_nothing():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(6), 10)
    X = random.normal(size=(6, 5))[groups] + 0.01 * random.normal(size=(60, 5))
    run = fit_and_judge(request(X, random.normal(size=6)[groups], groups))
    assert len(run.held_out.rows) == 60
    assert verdict_of(run).grade is Grade.POOR


@pytest.mark.parametrize(
    "changes",
    [
        AUTO,
        {"rule": "knn", "test_share": 0.3},
        {"rule": "soft", "feature_map": "curves", "test_share": 0.3},
        {"rule": "mix", "feature_map": "blend", "tol": 0.25, "test_share": 0.3},
        {"rule": "smooth", "learner": "lda", "test_share": 0.3},
        {"rule": "smooth", "test_share": 0.3, **AUTO},
    ],
)
def test_a_saved_run_says_the_same(tmp_path, changes):
    (X, y), new = rows(70), rows(5, seed=1)[0]
    run = fit_and_judge(request(X, y, **changes))
    save_project(Project.of_run(run), tmp_path / "run.lmnn")
    opened = open_project(tmp_path / "run.lmnn").run()
    was, now = describe_rows(run, new), describe_rows(opened, new)
    assert verdict_of(run).numbers.r2 > 0.5
    assert verdict_of(opened).text == verdict_of(run).text
    assert np.array_equal(now.predictions, was.predictions)
    assert np.array_equal(now.intervals, was.intervals)
    assert ((now.intervals[:, 0] < now.predictions) & (now.predictions < now.intervals[:, 1])).all()


def test_subsets_keep_the_columns_that_matter(tmp_path):
    run = assessed(run_fit(request(*rows(80))), with_subsets=True)
    save_project(Project.of_run(run), tmp_path / "run.lmnn")
    one, two, *_ = open_project(tmp_path / "run.lmnn").run().assessment.subsets
    assert (one.columns, two.columns) == (("x1",), ("x1", "x2"))
    assert two.low < two.error < two.high < one.error


def test_stop_leaves_a_model_with_wide_intervals():
    X, y = rows(80)
    reports = []
    monitor = Monitor(reports.append, lambda: any(hasattr(each, "history") for each in reports))
    run = run_fit(request(X, y, test_share=0.3), monitor)
    assert verdict_of(run).numbers.coverage == 1


@pytest.mark.parametrize("changes", [{"rule": "energy"}, {"rule": "per-class"}, {"balance": True}])
def test_what_needs_classes_is_refused(changes):
    with pytest.raises(InputError, match="outcome is a number"):
        run_fit(request(*rows(30), **changes))


def test_the_diabetes_sample_is_that_of_scikit_learn():
    from sklearn.datasets import load_diabetes

    dataset, (X, y) = load_dataset("sample:diabetes"), load_diabetes(return_X_y=True, scaled=False)
    assert np.array_equal(dataset.values, X)
    assert np.array_equal(dataset.outcomes, y)
    assert dataset.summary == "442 rows, 10 features, a number from 25 to 346"


def test_autos_parts_are_told_apart():
    run = run_fit(request(*rows(), **AUTO))
    names = [name for name, _ in run.named_parts]
    assert names[0] == "linear"
    assert len(set(names)) == len(names) > 1
    assert set(names[1:]) <= {"line", "boosted", "gradients", "curves"}
