from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelled import ONE_CORE, blobs, drowned, near_copies
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.target import Classes
from lmnn_core.evaluation.auto.candidates import START, choose, rounds
from lmnn_core.evaluation.auto.search import fit_roughly, tune
from lmnn_core.evaluation.auto.trials import fit_candidate, predict_out_of_fold
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.pipeline import Calibration
from lmnn_core.model.temperature import learn_rates, side_by_side
from lmnn_core.run.assessing import judged
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.validation.cross_validation import cross_validate
from lmnn_core.validation.splits import k_fold, split_rows

AUTO = replace(ONE_CORE, auto_seconds=600)


@pytest.fixture(autouse=True)
def one_repeat(monkeypatch):
    monkeypatch.setattr("lmnn_core.evaluation.auto.trials._MOST_REPEATS", 1)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9)), min_size=2, max_size=40), st.booleans())
def test_folds_split_no_group_and_leave_every_class_in_training_if_it_has_one_unit(rows, is_grouped):
    labels, groups = np.array(rows).T
    units = groups if is_grouped else np.arange(len(labels))
    folds = k_fold(Classes.of(labels, groups if is_grouped else None), 5, np.random.default_rng(0))
    for fold in folds:
        kept, held = fold.train, fold.validation
        assert sorted([*kept, *held]) == list(range(len(labels)))
        assert not set(units[kept]) & set(units[held])
        assert all(len(set(units[labels == label])) > 1 for label in labels[held])
    every_held = [row for fold in folds for row in fold.validation]
    assert len(every_held) == len(set(every_held))


def test_folds_keep_the_shares_of_the_classes():
    labels = np.repeat([0, 1], [40, 10])
    folds = k_fold(Classes.of(labels), 5, np.random.default_rng(0))
    assert [np.bincount(labels[fold.validation]).tolist() for fold in folds] == [[8, 2]] * 5


def test_a_near_tie_goes_to_the_simpler_setting_and_a_clear_win_does_not():
    def wrong_on(rows):
        return np.isin(np.arange(200), rows) / 200

    fancy = START._replace(k=9, passes=3)
    assert choose({START: wrong_on(range(20)), fancy: wrong_on(range(10, 29))}) == START
    assert choose({START: wrong_on(range(20)), fancy: wrong_on(range(10))}) == fancy


def test_the_search_finds_a_best_setting_far_from_its_start():
    best = START._replace(scale="none", k=25, ridge=3.0, passes=10)
    mistakes = {}
    for candidates in rounds(mistakes, largest_k=100):
        for each in (step for candidate in candidates for step in candidate.with_fewer_passes()):
            error = (each.scale != "none") + (each.ridge != 3) + 1 / each.k + 1 / each.passes
            mistakes[each] = np.full(10, error)
    assert choose(mistakes) == best


def test_auto_scales_features_that_drown_the_signal_and_the_run_uses_its_choice():
    result = run_fit(FitRequest(drowned(), AUTO))
    assert result.settings.auto_seconds is None
    assert result.settings.preparation.scale == "standard"
    assert result.settings in [trial.settings for trial in result.trials]
    again = run_fit(FitRequest(drowned(), result.settings))
    assert np.array_equal(again.solution.components, result.solution.components)


@pytest.mark.parametrize(
    ("feature_map", "rule", "changes"),
    [
        ("linear", "knn", {"passes": 3}),
        ("linear", "energy", {}),
        ("curves", "soft", {"scale": "rank"}),
        ("kernel", "soft", {"balance": True}),
        ("blend", "soft", {}),
    ],
)
def test_a_folds_predictions_are_those_of_the_same_model_fitted_alone(feature_map, rule, changes):
    dataset, base = (
        dataset_from_arrays(*blobs(120, apart=1.0)),
        ONE_CORE.changed(balance="balance" in changes),
    )
    candidate = START._replace(
        feature_map=feature_map, rule=rule, **{k: changes[k] for k in changes.keys() - {"balance"}}
    )
    folds, settings = k_fold(dataset.target, 2, np.random.default_rng(0)), candidate.applied_to(base)
    parts = [
        cross_validate(dataset, partial(fit_candidate, part, base), folds, SILENT, "").map(
            lambda _, result, part=part: result.kept[part]
        )
        for part in candidate.parts()
    ]
    record = predict_out_of_fold(parts, settings, SILENT)
    assert 0.05 < record.error() < 0.6
    for fold, result in record.finished:
        model, values = (
            fit_roughly(dataset.only(fold.train), settings, SILENT),
            dataset.values[fold.validation],
        )
        if rule == "soft":  # whose temperature and weights Auto learns on all folds together
            rates = learn_rates(side_by_side(parts), Threads(1))
            weighted = [
                replace(part, weight=rate) for part, rate in zip(model.metric.parts, rates, strict=True)
            ]
            model = replace(model, metric=replace(model.metric, parts=weighted), calibration=Calibration(1.0))
            np.testing.assert_allclose(result.probabilities, model.predict_proba(values), atol=1e-6)
        assert np.array_equal(result.predictions, model.predict(values))


def test_test_rows_have_no_say():
    dataset = dataset_from_arrays(*blobs(40, apart=0.8))
    values = dataset.values.copy()
    values[split_rows(dataset, AUTO.split)[1]] = 1e6
    first, second = (run_fit(FitRequest(each, AUTO)) for each in (dataset, replace(dataset, values=values)))
    assert (first.trials, first.settings) == (second.trials, second.settings)


def test_near_copies_do_not_flatter_the_trials_once_they_are_grouped():
    loose, grouped = (run_fit(FitRequest(near_copies(30, 3, grouped=each), AUTO)) for each in (False, True))
    assert min(trial.error for trial in loose.trials) < 0.15
    assert min(trial.error for trial in grouped.trials) > 0.25


def test_a_budget_that_runs_out_is_reported_and_still_gives_a_fit():
    result = run_fit(FitRequest(drowned(), replace(AUTO, auto_seconds=1e-9)))
    assert result.trials == ()
    assert result.settings == START.applied_to(AUTO)
    assert "ran out" in result.notices[-1].text


def test_stop_fits_the_best_so_far_and_abandoning_does_not():
    texts = []

    def has_three():
        return "Auto: 3 settings tried" in texts

    monitor = Monitor(lambda event: texts.append(getattr(event, "text", "")), has_three)
    result = run_fit(FitRequest(drowned(), AUTO), monitor)
    assert len(result.trials) == 3
    assert "stopped after 3 trials" in result.notices[-1].text
    with pytest.raises(Cancelled):
        run_fit(FitRequest(drowned(), AUTO), replace(monitor, should_abandon=has_three))


def test_with_shuffled_labels_the_trials_are_at_chance():
    rows, labels = blobs(150)
    shuffled = dataset_from_arrays(rows, np.random.default_rng(0).permutation(labels))
    trials = tune(shuffled, AUTO.changed(feature_map="auto")).trials
    assert len(trials) >= 3
    assert min(trial.balanced_error for trial in trials) > 2 / 3 - 0.1


@cache
def auto_on_stripes(**changes):
    rows = np.random.default_rng(0).uniform(-1, 1, size=(200, 3))
    labels = np.digitize(rows[:, 0], [-0.6, -0.2, 0.2, 0.6]) % 2 * (rows[:, 1] > -0.5)
    return run_fit(FitRequest(dataset_from_arrays(rows, labels), AUTO.changed(feature_map="auto", **changes)))


def test_the_ensemble_finds_stripes_that_no_linear_metric_can_and_keeps_a_certified_one():
    run = auto_on_stripes()
    assert (run.parts[0].map_name, run.solution.status) == ("linear", "optimal")
    assert sum(part.weight for part in run.parts) == pytest.approx(1)
    assert run.parts[0].weight < 0.5
    assert run.score.test_error < 0.6 * run.scores["lmnn"].test_error


def test_the_answer_does_not_depend_on_the_cores():
    one, several = auto_on_stripes(), auto_on_stripes(n_jobs=4)
    assert several.settings.changed(n_jobs=1) == one.settings
    assert [trial.brier for trial in several.trials] == [trial.brier for trial in one.trials]
    values = one.data.dataset.values
    np.testing.assert_allclose(
        several.model.predict_proba(values), one.model.predict_proba(values), atol=1e-6
    )


def test_without_time_for_the_ensemble_auto_says_so_and_keeps_the_linear_metric():
    run = auto_on_stripes(auto_seconds=1e-9)
    assert [(part.map_name, part.weight, part.status) for part in run.parts] == [("linear", 1, "optimal")]
    assert any(notice.code == "auto_unfinished" and "parts" in notice.text for notice in run.notices)


def test_plain_auto_keeps_the_map_and_the_rule():
    trials = tune(dataset_from_arrays(*blobs(40)), AUTO.changed(rule="energy")).trials
    assert {(trial.settings.feature_map, trial.settings.rule) for trial in trials} == {("linear", "energy")}


def test_classes_that_are_each_one_group_are_refused():
    rows, labels = blobs()
    with pytest.raises(InputError, match="too few groups"):
        tune(dataset_from_arrays(rows, labels, groups=labels), AUTO)


def test_running_out_of_time_in_the_verdicts_folds_is_told():
    run = run_fit(FitRequest(drowned(), ONE_CORE.changed(test_share=None)))
    hurried = judged(replace(run, searched=run.settings.changed(auto_seconds=1e-9)))
    assert ["verdict's folds" in notice.text for notice in hurried.notices].count(True) == 1


def test_a_blend_can_head_an_ensemble():
    run = run_fit(
        FitRequest(
            dataset_from_arrays(*blobs(60)), ONE_CORE.rough().changed(feature_map="blend", rule="ensemble")
        )
    )
    assert run.model.rule.members
