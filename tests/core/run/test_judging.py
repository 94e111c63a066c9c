"""The cross-validation that gives a small table its verdict."""

import json
import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.stats import ortho_group

from labelled import ONE_CORE, blobs
from lmnn_core import fit_file, load_model
from lmnn_core.api.models import Model
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.evaluation.auto.search import Tuning
from lmnn_core.project.file import open_project
from lmnn_core.run.assessing import assessed, fit_and_judge, judged, procrustes
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.presets import FitOptions
from lmnn_core.run.result import FitRequest
from lmnn_core.run.verdict import Grade, verdict_of
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor, Step
from lmnn_core.validation.splits import folds_of

TABLE = dataset_from_arrays(*blobs(60, apart=0.9))


def request(dataset=TABLE, **changes):
    return FitRequest(dataset, FitOptions(changes={"n_jobs": 1} | changes).settings_for(dataset))


@cache
def judged_run(**changes):
    return fit_and_judge(request(**changes))


def fitted_alone(dataset, settings):
    return run_fit(FitRequest(dataset, settings.rough().changed(test_share=0))).model


@pytest.mark.parametrize("dimensions", [3, 5])
def test_procrustes_undoes_a_known_rotation_scale_and_shift(dimensions):
    goal, rotation = (
        np.random.default_rng(0).normal(size=(30, 3)),
        ortho_group.rvs(dimensions, random_state=0),
    )
    source = 7 * goal @ rotation[:3] + 100
    np.testing.assert_allclose(procrustes(source[:20], goal[:20], source[20:]), goal[20:], atol=1e-9)
    np.testing.assert_allclose(procrustes(goal[:20], source[:20], goal[20:]), source[20:], atol=1e-9)


@pytest.mark.parametrize("changes", [{}, {"rule": "knn"}, {"rule": "energy", "balance": True}], ids=str)
def test_each_row_is_predicted_by_the_model_that_the_other_folds_give_alone(changes):
    run = judged_run(**changes)
    assert (len(run.data.train), run.held_out.rows.tolist()) == (60, list(range(60)))
    for fold in folds_of(TABLE, run.settings):
        model, values = fitted_alone(TABLE.only(fold.train), run.settings), TABLE.values[fold.validation]
        assert np.array_equal(run.held_out.predictions[fold.validation], model.predict(values))
        # Only the training rows settle where a fold lies, so no held-out row is drawn to its fitted place.
        own, final = model.transform(TABLE.values), run.model.points
        expected = procrustes(own[fold.train], final[fold.train], own[fold.validation])
        np.testing.assert_allclose(run.cross_validation.points[fold.validation], expected, atol=1e-9)
    assert verdict_of(run).error[0] == pytest.approx(np.mean(run.held_out.predictions != TABLE.labels))


def test_noise_that_the_fit_separates_is_mixed_again_when_held_out():
    labels = np.arange(40) % 2
    run = fit_and_judge(request(dataset_from_arrays(np.random.default_rng(0).normal(size=(40, 200)), labels)))
    means = np.array([run.model.points[labels == label].mean(axis=0) for label in (0, 1)])

    def error_of(points):
        return np.mean(np.square(points[:, None] - means).sum(axis=2).argmin(axis=1) != labels)

    assert error_of(run.model.points) == 0
    assert error_of(run.cross_validation.points) > 0.3
    assert verdict_of(run).grade is Grade.POOR


@pytest.mark.parametrize(
    ("words", "keywords"),
    [
        ([], {}),
        (
            ["--rule", "knn", "--balance", "--missing", "drop"],
            {"rule": "knn", "balance": True, "missing": "drop"},
        ),
    ],
)
def test_fit_assess_and_fit_file_give_one_figure(words, keywords, lmnn, awkward_file):
    options = awkward_file, "--label", "class", "--role", "id=note", "--jobs", 1, "--json", *words
    fitted, assessment = (json.loads(lmnn(command, *options).stdout) for command in ("fit", "assess"))
    for key in ("error", "euclidean_error", "error_interval", "outcome", "grade", "judged_by"):
        assert fitted[key] == assessment[key]
    assert (fitted["judged_by"], fitted["error"] > 0) == ("cross-validation", True)
    model = fit_file(awkward_file, label="class", roles={"id": "note"}, n_jobs=1, **keywords)
    assert model.verdict_ == fitted["verdict"]


def test_auto_chooses_again_in_each_fold_from_its_training_rows_and_the_assessment_agrees(monkeypatch):
    searched = []

    def tune(dataset, settings, monitor):
        if settings.auto_budget is None:
            return Tuning(settings)
        searched.append(dataset.values)
        return Tuning(settings.changed(auto_seconds=None, n_neighbors=len(searched) + 1))

    monkeypatch.setattr("lmnn_core.run.experiment.tune", tune)
    monkeypatch.setattr("lmnn_core.evaluation.auto.search.tune", tune)
    run = assessed(fit_and_judge(FitRequest(TABLE, ONE_CORE.changed(test_share=None, auto_seconds=600))))
    for values, fold in zip(searched[1:], folds_of(TABLE, run.settings), strict=True):
        assert np.array_equal(values, TABLE.values[fold.train])
    assert [each.solver.n_neighbors for each in run.cross_validation.settings] == [3, 4, 5, 6, 7]
    assert np.array_equal(run.assessment.predictions, run.held_out.predictions)


def test_a_class_with_one_group_is_not_judged_and_is_not_what_guessing_names():
    labels = np.repeat([0, 1, 2], [40, 20, 20])
    groups = np.where(labels == 0, 0, np.arange(80) // 2)
    noise = np.random.default_rng(0).normal(size=(80, 2))
    run = fit_and_judge(request(dataset_from_arrays(noise, labels, groups=groups), rule="knn"))
    assert run.held_out.rows.tolist() == list(range(40, 80))
    assert (verdict_of(run).baseline_error, verdict_of(run).grade) == (pytest.approx(0.5), Grade.POOR)


@pytest.mark.parametrize("labels", [[0, 0, 1], [0, 0, 1, 1], [0, 0, 0, 1, 1, 2]], ids=str)
def test_a_tiny_table_is_fitted_and_is_judged_or_says_why_not(labels):
    values = np.random.default_rng(0).normal(size=(len(labels), 2))
    run = fit_and_judge(request(dataset_from_arrays(values, labels)))
    verdict = verdict_of(run)
    assert not run.awaits_judging
    assert verdict.grade is Grade.POOR or "too few rows" in verdict.text
    np.testing.assert_allclose(run.model.predict_proba(values).sum(axis=1), 1)


@pytest.mark.parametrize("rule", ["smooth", "mix", "ensemble"])
@pytest.mark.parametrize(
    "stage", ["Counting impostors", "Tuning the rule", "Fitting the smoother", "Cross-validating"]
)
def test_stop_at_any_stage_keeps_the_metric_and_a_model_that_predicts(rule, stage, saved):
    seen = []

    def report(event):
        if isinstance(event, Step) and event.text.startswith(stage):
            seen.append(event)

    run = fit_and_judge(request(rule=rule), Monitor(report, lambda: bool(seen)))
    assert (run.metric.status, run.awaits_judging, verdict_of(run).grade) == ("optimal", True, Grade.UNTESTED)
    assert np.mean(open_project(saved(run)).run().model.predict(TABLE.values) == TABLE.labels) > 0.6


def test_the_metric_outlasts_a_cross_validation_that_runs_out_of_memory(monkeypatch):
    monkeypatch.setattr("lmnn_core.run.assessing.fit_roughly", lambda *_: bytearray(2**62))
    run = fit_and_judge(request(rule="knn"))
    assert (run.metric.status, run.awaits_judging) == ("optimal", False)
    assert "not enough memory" in verdict_of(run).text


def test_a_test_share_of_0_is_judged_only_on_request():
    run = fit_and_judge(request(test_share=0, rule="knn"))
    assert run.held_out is None
    assert verdict_of(judged(run)) == verdict_of(judged_run(rule="knn"))


@cache
def ensemble_run():
    rows = np.random.default_rng(0).uniform(-1, 1, size=(130, 3))
    labels = np.digitize(rows[:, 0], [-0.6, -0.2, 0.2, 0.6]) % 2
    return run_fit(request(dataset_from_arrays(rows, labels), rule="ensemble", test_share=0.3))


@pytest.mark.parametrize("make", [judged_run, ensemble_run])
def test_a_run_answers_the_same_once_saved_or_pickled(make, saved):
    model, values = Model(run := make()), run.data.dataset.values[:20] + 0.1
    assert bool(run.cross_validation) != bool(getattr(run.model.rule, "members", ()))
    for again in (load_model(saved(run)), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(again.predict_proba(values), model.predict_proba(values))
        assert again.verdict_ == model.verdict_


def _with_rule(run, **changes):
    return replace(run, model=replace(run.model, rule=replace(run.model.rule, **changes)))


def test_a_damaged_rule_or_cross_validation_is_refused(saved):
    smooth, ensemble, mixed = run_fit(request(rule="smooth")), ensemble_run(), judged_run()
    ridge, member, validation = (
        smooth.model.rule.ridge,
        ensemble.model.rule.members[0],
        mixed.cross_validation,
    )
    (part,) = member.metric.parts
    broken = replace(member.metric, parts=(replace(part, components=part.components * np.nan),))
    for run in (
        _with_rule(smooth, temperature=0.0),
        _with_rule(smooth, ridge=replace(ridge, rows=ridge.rows + 1)),
        _with_rule(smooth, ridge=replace(ridge, rows=ridge.rows[0])),
        _with_rule(smooth, ridge=replace(ridge, mean=ridge.mean[:2])),
        _with_rule(mixed, smoother=None, weight=1.0),
        _with_rule(ensemble, members=(replace(member, weight=-1.0),)),
        _with_rule(ensemble, members=(replace(member, metric=broken),)),
        replace(mixed, cross_validation=replace(validation, points=validation.points[1:])),
        replace(mixed, cross_validation=replace(validation, rows=validation.rows + 1)),
    ):
        with pytest.raises(InputError, match="damaged"):
            open_project(saved(run))
