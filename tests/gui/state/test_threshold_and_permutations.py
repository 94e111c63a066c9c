"""The threshold of two classes and the permutation test, in the whole window."""

import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog

from lmnn_core import load_model
from lmnn_core.data.edits.edit import Edit, Renaming
from lmnn_core.run import assessing
from lmnn_gui.panels.classes import ClassesPanel
from lmnn_gui.plots.permutations import PermutationPlot
from lmnn_gui.state.descriptions import describe_new_row

ILL = "<b>ill"


@pytest.fixture
def panel(user, tmp_path):
    random, is_ill = np.random.default_rng(0), np.arange(200) % 3 == 0
    table = pd.DataFrame(random.normal(size=(200, 3)) + np.outer(is_ill, [1.5, 1, 0]), columns=list("abc"))
    table["class"] = np.where(np.arange(200) < 170, np.where(is_ill, ILL, "well"), "")
    table.to_csv(tmp_path / "patients.csv", index=False)
    user.open(tmp_path / "patients.csv")
    user.controller.edit(n_jobs=1, rule="soft")
    user.fit()
    user.window.scene.assessing.start()
    user.settle()
    user.window.workspace.show()
    user.window.scene.set_tab("Classes")
    return user.window.findChild(ClassesPanel)


def choose(user, panel, way):
    run = user.controller.result
    panel.threshold.way.activated.emit(way)
    user.wait_until(lambda: user.controller.result is not run)
    user.settle()


def test_all_follows_a_drag_along_the_curve_and_the_saved_run_keeps_it(user, panel, tmp_path):
    scene, plot, fitted = user.window.scene, panel.roc, user.controller.result
    user.wait_until(lambda: plot.box.width() > 100)
    user.window.document.save_as()
    user.name_the_file(tmp_path / "work.lmnn")
    named = np.sum(scene.new_predictions.classes == 0)
    start, end = ((plot.pixel_of(*each) + plot.box.pos()).toPoint() for each in ((10, 50), (80, 99)))
    QTest.mousePress(plot.viewport(), Qt.MouseButton.LeftButton, pos=start)
    QTest.mouseMove(plot.viewport(), end)
    QTest.mouseRelease(plot.viewport(), Qt.MouseButton.LeftButton, pos=end)
    user.wait_until(lambda: user.controller.result.settings.sensitivity == f"{ILL}=1")
    user.settle()

    (run,) = user.controller.runs
    assert run.metric is fitted.metric
    assert not user.controller.is_out_of_date
    is_ill, is_named = run.data.dataset.labels[run.judged_rows] == 0, run.held_out.predictions == 0
    assert is_named.sum() > np.sum(fitted.held_out.predictions == 0)
    assert f"it finds {np.sum(is_ill & is_named)} of {is_ill.sum()} '{ILL}'" in scene.verdict.finding
    assert f"{is_ill[is_named].mean():.1%} positive" in panel.threshold.counts.text()
    assert scene.mistakes[1].is_wrong.sum() == np.sum(is_ill != is_named)
    assert np.sum(scene.new_predictions.classes == 0) > named
    for index, label in enumerate(scene.new_predictions.classes):
        assert f"Taken for '{(ILL, 'well')[label]}'" in describe_new_row(scene, index)
    assert user.window.workspace.figures()["The verdict's errors"].bars[0].name == "Always 'well'"
    assert user.window.isWindowModified()
    user.window.document.save()
    user.settle()
    assert load_model(tmp_path / "work.lmnn").threshold_ == (ILL, run.model.threshold.probability)

    panel.table.selectRow(1)
    user.wait_until(lambda: user.controller.result.settings.sensitivity == "well=1")
    user.settle()
    choose(user, panel, 2)
    assert user.controller.result.settings.threshold == "well=0.5"
    choose(user, panel, 0)
    assert list(user.controller.result.held_out.predictions) == list(fitted.held_out.predictions)


def test_a_moved_threshold_ends_no_work_and_lasts_as_long_as_its_class(user, panel, monkeypatch):
    scene, may_go_on, try_subsets = user.window.scene, threading.Event(), assessing.try_subsets
    monkeypatch.setattr(assessing, "try_subsets", lambda *all: may_go_on.wait(60) and try_subsets(*all))
    scene.assessing.start(with_subsets=True)
    user.action("&Permutation test…").trigger()
    dialog = user.dialog(QInputDialog)
    dialog.setIntValue(9999)
    dialog.accept()
    steps = []
    user.window.runner.stepped.connect(lambda _, step: steps.append(step.text))
    scene.threshold_wanted.emit(f"{ILL}=0.2", None)
    user.wait_until(lambda: any(f"test: {done} of" in text for text in steps for done in range(2, 99)))
    user.window.status.stop("permute")
    user.wait_until(lambda: user.controller.result.permutation_test)
    may_go_on.set()
    user.settle()

    run = user.controller.result
    assert run.assessment.subsets
    assert run.model.threshold.probability == 0.2 == run.assessment.threshold.probability
    assert f"none of {len(run.permutation_test.errors)} shuffles" in scene.verdict.text
    assert isinstance(user.window.workspace.figures()["Permutation test"], PermutationPlot)

    assert user.fit().model.threshold.probability == 0.2
    scene.edit_wanted.emit(Edit("rename", renamings=(Renaming(ILL, "ill"),)))
    user.settle()
    assert not user.controller.settings.has_threshold
    assert not user.problem


def test_a_permutation_test_ends_with_its_run(user):
    user.open("sample:iris")
    run = user.fit()
    user.window.scene.assessing.permute(9999)
    user.controller.replace_run(run, replace(run))
    assert user.window.runner.is_busy("permute")
    user.controller.remove_run(user.controller.result)
    assert not user.window.runner.is_busy("permute")
