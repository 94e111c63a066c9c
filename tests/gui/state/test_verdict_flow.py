"""From Fit to the verdict under the recommended settings: the preview, the rule, the cross-validation."""

import threading
from dataclasses import replace

import numpy as np
import pytest

from fitted import blobs, fitted_on
from lmnn_core.preprocessing.prepared_data import prepare
from lmnn_core.run import assessing, experiment
from lmnn_core.run.presets import recommended
from lmnn_gui.state import live
from lmnn_gui.state.assessing import ASSESS


def start(user, dataset, **changes):
    settings = recommended(dataset).changed(tol=0.05, n_jobs=1, **changes)
    user.controller.adopt(prepare(dataset, settings), settings)
    user.controller.fit()


def hold(monkeypatch, module, name, monitor_at):
    """Until the event is set or the job is stopped, that function waits."""
    release, function = threading.Event(), getattr(module, name)

    def held(*arguments):
        while not (release.wait(0.002) or arguments[monitor_at].should_stop()):
            pass
        return function(*arguments)

    monkeypatch.setattr(module, name, held)
    return release


def headline(user):
    user.window.workspace.headline.catch_up()
    return user.window.workspace.headline.shown


@pytest.fixture
def rule(monkeypatch):
    return hold(monkeypatch, experiment, "with_rule", 3)


@pytest.fixture
def folds(monkeypatch):
    return hold(monkeypatch, assessing, "judged", 1)


def test_the_plots_come_first_and_then_one_error_everywhere(user, rule, folds):
    scene, workspace = user.window.scene, user.window.workspace
    start(user, blobs(2, 3, rows_each=20, apart=0.8).only(np.arange(32)), balance=True)
    user.wait_until(lambda: scene.preview and scene.is_settled)
    assert {"After", "Matrix M", "Impostor counts"} <= set(workspace.figures())
    assert (user.controller.runs, scene.verdict, headline(user).is_waiting) == ((), None, True)
    drawn = scene.projection, scene.timeline
    rule.set()
    user.wait_until(lambda: user.controller.runs)
    assert user.window.runner.is_busy(ASSESS)
    assert headline(user).lead == "Cross-validating…"
    assert not {"Held-out error", "Confusion after"} & set(workspace.figures())
    folds.set()
    user.settle()

    figures, verdict = workspace.figures(), scene.verdict
    assert (scene.projection, scene.timeline) == drawn
    guess, rival, own = figures["The verdict's errors"].bars
    assert guess.value == verdict.baseline_error
    assert (own.value, rival.value) == pytest.approx((verdict.error[0], verdict.plain_error))
    assert figures["Confusion before"].title.startswith(f"Before: {verdict.plain_error:.1%} wrong")
    for text in (
        headline(user).sentence,
        figures["Confusion after"].title,
        user.side_bar.runs.item(0).text(),
    ):
        assert f"{verdict.error[0]:.1%} wrong" in text
    assert user.side_bar.summary.split.text() == "32 to train, cross-validated"


@pytest.mark.parametrize("stage", ["rule", "folds"])
def test_stop_keeps_the_run_and_one_click_completes_it(user, rule, folds, stage):
    start(user, blobs(2, 2), rule="soft")
    if stage == "folds":
        rule.set()
    user.wait_until(lambda: user.window.scene.preview if stage == "rule" else user.controller.runs)
    user.window.status.stop("fit" if stage == "rule" else ASSESS)
    user.settle()
    assert user.controller.result.held_out is None
    assert headline(user).cautions[-1].text.startswith("Stopped before the verdict")
    folds.set()
    user.window.workspace.headline.next_step.click()
    user.settle()
    assert [len(run.held_out.rows) for run in user.controller.runs] == [24]


def test_a_slider_drops_the_rule_and_the_run_completes_at_rest(user, rule, monkeypatch):
    monkeypatch.setattr(live, "LIVE_SECONDS", 1e6)
    scene = user.window.scene
    start(user, blobs(2, 2), rule="soft")
    user.wait_until(lambda: scene.preview)
    for mu in (0.6, 0.7):
        user.controller.edit(mu=mu)
        user.wait_until(lambda mu=mu: scene.preview.settings.solver.mu == mu)
    assert user.controller.runs == ()
    rule.set()
    user.settle()
    (run,) = user.controller.runs
    assert (run.settings.solver.mu, run.settings.rule, len(run.held_out.rows)) == (0.7, "soft", 24)

    rule.clear()
    user.controller.edit(mu=0.8)
    user.wait_until(lambda: scene.preview)
    user.controller._live_timeout.start(10**9)  # however long that took
    user.controller.edit(scale="rank")
    assert (scene.preview, scene.result, scene.is_out_of_date) == (None, run, True)


def test_noise_is_shown_as_held_out_and_the_timeline_as_fitted(user):
    scene, workspace = user.window.scene, user.window.workspace
    start(user, blobs(2, 200, rows_each=25, apart=0), rule="knn")
    user.settle()
    after = workspace.figures()["After"]
    assert after.title.endswith("as held out")
    assert np.array_equal(after.points, scene.held_out.points)
    workspace.timeline.held_out.trigger()
    assert workspace.figures()["After"].title.endswith("as fitted")
    workspace.timeline.held_out.trigger()
    scene.set_time(0.9)
    scene.set_time(1)
    assert np.array_equal(workspace.figures()["After"].points, scene.projection.after.points)


def test_a_table_beyond_judging_says_why(user):
    dataset = blobs(2, 2)
    start(user, replace(dataset, groups=dataset.labels, group_name="site"), rule="knn")
    user.settle()
    assert headline(user).lead == "Untested:"
    assert "too few groups" in headline(user).cautions[0].text


@pytest.mark.parametrize(("seconds", "is_unsaved"), [(0.1, False), (100, True)])
def test_only_a_costly_verdict_is_unsaved_work(user, folds, tmp_path, seconds, is_unsaved):
    run, document = fitted_on("linear", test_share=0), user.window.document
    user.controller.adopt(run.data, run.settings, (run,), run)
    document.save_to(tmp_path / "work.lmnn")
    user.wait_until(lambda: document.path)
    folds.set()
    user.settle()
    user.controller.replace_run(
        user.controller.result, replace(user.controller.result, judging_seconds=seconds)
    )
    assert document.is_unsaved == is_unsaved


def test_the_presets_differ_in_their_split(recommended_start, user):
    user.open("sample:iris")
    form, share = user.side_bar.form, user.controls["test_share"]
    assert (form.preset.box.currentData(), share.box.text()) == ("recommended", "Automatic")
    user.controller.choose_preset("paper")
    user.settle()
    assert (form.preset.box.currentData(), form.more.text(), share.value()) == ("paper", "More", 0.3)
    assert user.side_bar.summary.split.text() == "105 to train, 45 to test"


def test_an_ensemble_names_its_parts_and_whose_the_matrix_is(user):
    from lmnn_core.export.metric_files import explanation
    from lmnn_core.model.rules.ensemble import Ensemble, Member

    run, other = fitted_on("linear", rule="mix"), fitted_on("curves")
    both = Ensemble(run.model.rule, (Member(other.metric, type(run.model.rule)(), 1.0, 0.25),))
    model = replace(run.model, rule=both, settings=run.settings.changed(rule="ensemble"))
    run = replace(run, model=model, scores={**run.scores, "ensemble": run.score})
    user.controller.adopt(run.data, run.settings, (run,), run)
    user.settle()
    assert user.window.workspace.figures()["Parts of a prediction"].shares == [0.75, 0.25]
    assert "(linear 75%, curves 25%)" in user.window.workspace.panels["Metric"].linear.note.text()
    assert "75% of the weight" in explanation(run)[-1]
