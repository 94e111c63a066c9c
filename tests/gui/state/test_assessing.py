"""The assessment in the background, and the pages that it fills."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import recall_score, roc_auc_score

from fitted import busy_run, fitted_on
from lmnn_core.preprocessing.columns import fitted_columns
from lmnn_core.project.file import open_project
from lmnn_core.run import assessing as core
from lmnn_gui.state.assessing import ASSESS, is_quick
from lmnn_gui.state.plot_style import Variable, VariableKind


def adopt(user, run, *, is_automatic=True):
    assessing = user.window.scene.assessing
    assessing._pause.setInterval(0)
    assessing.set_automatic(is_automatic)
    user.window.workspace.show()
    user.controller.adopt(run.data, run.settings, (run,), run, names=["mine"])
    return assessing


def settle(user):
    user.wait_until(lambda: user.window.is_settled)


def cells(table, title):
    column = next(each for each in table.records.columns if each.title == title)
    return [column.cell(row) for row in table.records.rows]


@pytest.fixture
def endless(monkeypatch):
    """The assessment goes on until it is told to stop. The event tells that it has begun."""
    has_begun = threading.Event()

    def assess(dataset, settings, monitor, *_):
        has_begun.set()
        while True:
            monitor.step("Cross-validating")
            threading.Event().wait(0.005)

    monkeypatch.setattr(core, "assess", assess)
    return has_begun


def test_without_test_rows_every_figure_is_cross_validated_and_the_view_stays(user, tmp_path):
    scene, panels = user.window.scene, user.window.workspace.panels
    assessing = adopt(user, replace(fitted_on("linear", test_share=0), seconds=0.1), is_automatic=False)
    scene.selection.select([7])
    scene.restyle(colour=Variable(VariableKind.CONFIDENCE))
    scene.set_time(0.5)
    settle(user)
    verdict = scene.verdict
    projection = scene.projection
    assessing.set_automatic(True)
    settle(user)

    (run,) = user.controller.runs
    truth, found = run.data.dataset.labels, run.assessment.probabilities.argmax(axis=1)
    wrong = int((truth != found).sum())
    assert (scene.result, scene.projection, scene.time, scene.selection.current) == (run, projection, 0.5, 7)
    assert user.controller.run_titles == scene.runs == {run: "mine"}
    assert scene.verdict == verdict
    assert user.window.workspace.headline.shown.sentence.startswith(f"{wrong / 150:.1%} wrong")
    assert f"{wrong / 150:.1%} wrong" in user.side_bar.runs.item(0).text()
    assert scene.groupings.colour.codes.max() < scene.groupings.colour.proper
    user.window.workspace.figures()
    assert panels["Errors"].votes.bars[2].text.endswith(f"({wrong} of 150)")
    assert panels["Confusion"].maps[1].caption.startswith(f"{wrong} of 150 cross-validated rows")
    assert panels["Classes"].note.text().startswith(f"Cross-validated on 150 rows: {wrong / 150:.1%} wrong")
    table = panels["Classes"].table
    for label, recall in enumerate(recall_score(truth, found, average=None)):
        area = roc_auc_score(truth == label, run.assessment.probabilities[:, label])
        assert cells(table, "Sensitivity")[label].startswith(f"{recall:.1%} (")
        assert cells(table, "AUC")[label].startswith(f"{area:.3f} (")
    user.window.document.save_to(tmp_path / "work.lmnn")
    settle(user)
    np.testing.assert_array_equal(
        open_project(tmp_path / "work.lmnn").run().assessment.plain, run.assessment.plain
    )


@pytest.mark.parametrize(("test_share", "starts"), [(0.3, False), (0, True)])
def test_a_slow_one_waits_for_a_click_unless_the_verdict_needs_it(user, endless, test_share, starts):
    assessing = adopt(user, replace(fitted_on("linear", test_share=test_share), seconds=60))
    assert (assessing.is_running, assessing.is_due) == (starts, False)


def test_it_gives_way_to_a_fit_and_stays_stopped_until_asked(user, endless):
    assessing, runner = adopt(user, replace(fitted_on("linear"), seconds=0.1)), user.window.runner
    user.wait_until(endless.is_set)
    assert runner.is_busy(ASSESS)
    user.controller.fit()
    assert not runner.is_busy(ASSESS)
    user.wait_until(lambda: len(user.controller.runs) == 2)
    user.window.scene.set_tab("Classes")
    page = user.window.workspace.panels["Classes"]
    assessing.start()
    user.click(page.start)
    settle(user)
    assert page.start.text() == "Cross-validate"
    user.click(page.start)
    assert runner.is_busy(ASSESS)
    user.window.close_without_asking()
    assert not runner.has_threads()


def test_one_click_keeps_the_chosen_columns_and_the_edits(user):
    run = busy_run("linear")
    adopt(user, run, is_automatic=False)
    user.window.scene.set_tab("Subsets")
    page = user.window.workspace.panels["Subsets"]
    page.count.setValue(2)
    user.click(page.keep)
    user.settle()
    kept = user.controller.result
    assert (
        tuple(fitted_columns(kept.data.dataset, kept.settings.preparation))
        == run.assessment.subsets[1].columns
    )
    assert kept.data.dataset is run.data.dataset
    assert user.controller.settings.preparation == replace(run.settings.preparation, best_columns=2)
    assert not user.controller.is_out_of_date


def test_new_rows_need_only_the_columns_of_the_run_on_show(user, tmp_path):
    user.open("sample:iris")
    user.controller.edit(best_columns=1)
    (name,) = user.fit().data.preparation.input_names
    (tmp_path / "new.csv").write_text(f"id,{name}\na,0.2\nb,6.5\n")
    user.window.editing.add_rows(str(tmp_path / "new.csv"))
    user.settle()
    values = user.controller.dataset.unlabelled.values
    assert user.controller.result.model.predict(values).tolist() == [0, 2]


@pytest.mark.parametrize(("action", "lines"), [("Sc&ores…", 150), ("&Edits…", 1)])
def test_the_scores_and_the_edits_are_exported(user, tmp_path, action, lines):
    adopt(user, busy_run("linear"), is_automatic=False)
    user.action(action).trigger()
    user.name_the_file(tmp_path / "out.csv")
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 1 + lines


def test_confusion_in_percent_of_each_class(workspace_of_iris):
    page = workspace_of_iris.panels["Confusion"]
    counts = page.maps[0].matrix.values
    page.as_shares.setChecked(True)
    np.testing.assert_allclose(
        page.maps[0].matrix.values, 100 * counts / counts.sum(axis=1)[:, None], atol=0.5
    )


@pytest.fixture
def workspace_of_iris(user):
    adopt(user, fitted_on("linear"), is_automatic=False)
    user.window.scene.set_tab("Confusion")
    return user.window.workspace


def test_a_slow_fit_whose_folds_were_quick_is_assessed_unasked():
    """The first fit's time holds the compiler's, which no fold repeats."""
    run = replace(core.judged(fitted_on("linear", test_share=None)), seconds=48.0)
    assert is_quick(replace(run, judging_seconds=2.0))
    assert not is_quick(replace(run, judging_seconds=40.0))
