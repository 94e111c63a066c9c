"""Runs outlive a change of columns, have names, and stand side by side."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QInputDialog

from lmnn_core.data.dataset import Role
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_gui.dialogs.import_dialog import ImportDialog
from lmnn_gui.state.plot_style import Variable, VariableKind

PETALS = "petal length (cm)", "petal width (cm)"


@pytest.fixture
def runs(user):
    user.open("sample:iris")
    first = user.fit()
    user.window.scene.selection.select([70])
    user.window.opener.read_again({"roles": dict.fromkeys(PETALS, Role.IGNORED)})
    user.settle()
    return first, user.fit()


def test_a_run_outlives_its_columns_and_brings_them_back(user, runs, tmp_path):
    controller, window = user.controller, user.window
    assert controller.runs == runs
    assert [run.data.features.shape[1] for run in runs] == [4, 2]
    assert list(window.scene.selection.rows) == [70]
    assert "with 'petal length (cm)' and" in user.side_bar.runs.item(1).text()
    comparison = Comparison(controller.settings, 2, (), "No clear difference.", "Two splits.", 0.5, True)
    controller.comparing.adopt(comparison, controller.dataset)
    window.document.save_to(tmp_path / "work.lmnn")
    user.settle()

    user.click_run(1)
    assert "4 features" in user.side_bar.summary.shape.text()
    assert controller.comparing.comparison is None
    assert not window.isWindowModified()
    window.opener.review()
    user.settle()
    assert len(user.dialog(ImportDialog).reading.dataset.features) == 4
    user.dialog(ImportDialog).reject()
    user.click_run(0)
    assert controller.comparing.comparison is comparison


def test_names_the_left_run_and_a_colouring_by_an_ignored_column_are_saved(user, runs, open_window, tmp_path):
    window = user.window
    window.scene.set_left_run(runs[0])
    window.scene.restyle(colour=Variable(VariableKind.COLUMN, PETALS[0]))
    window.document.save_to(tmp_path / "work.lmnn")
    user.settle()
    user.side_bar.runs.rename.trigger()
    user.dialog(QInputDialog).setTextValue("<b>Sepals\n& co")
    user.dialog(QInputDialog).accept()
    assert window.isWindowModified()
    window.document.save()
    user.settle()

    later = open_window()
    later.open(tmp_path / "work.lmnn")
    figures = later.window.workspace.figures()
    assert (figures["Before"].title, figures["After"].title) == (
        "Run 1, as fitted",
        "<b>Sepals & co, as fitted",
    )
    assert figures["After"].marker_lists()[0].title == PETALS[0]


def test_either_plot_shows_any_run_with_the_rows_that_changed_class(user, runs):
    workspace = user.window.workspace
    plots, panel = workspace.plots, workspace.panels["Two runs"]

    def choose(plot, title):
        workspace.figures()
        next(action for action in plot.menu.actions() if action.text() == title).trigger()
        user.settle()
        workspace.figures()

    choose(plots.before, "Run 1")
    test = runs[0].data.test
    differs = runs[0].score.test_predictions != runs[1].score.test_predictions
    assert list(plots.after.marks.is_boxed[test]) == list(differs)
    assert differs.any()
    panel.select.click()
    assert list(workspace.scene.selection.rows) == list(np.flatnonzero(plots.before.marks.is_boxed))
    difference = panel.difference.matrix.values

    choose(plots.before, "Run 2")
    choose(plots.after, "Run 1")
    assert user.controller.result is runs[0]
    np.testing.assert_allclose(panel.difference.matrix.values, -difference, atol=1e-12)

    user.controller.remove_run(runs[1])
    user.settle()
    assert workspace.figures()["Before"].title == "Before: plain distance"


def test_a_fit_that_ends_after_another_run_was_picked_brings_its_own_columns(user, runs, held_fits):
    user.controller.fit()
    user.controller.show_run(runs[0])
    held_fits.set()
    user.settle()
    assert user.controller.dataset is user.controller.result.data.dataset is runs[1].data.dataset


def test_a_run_is_named_and_removed_although_its_assessment_comes_meanwhile(user, runs):
    controller, listing = user.controller, user.side_bar.runs
    listing.rename.trigger()
    controller.replace_run(runs[1], replace(runs[1]))
    user.dialog(QInputDialog).setTextValue("Sepals")
    user.dialog(QInputDialog).accept()
    assert controller.run_titles[controller.result] == "Sepals"
    listing._pointed = runs[1]  # as the right button did before
    listing.remove.trigger()
    assert controller.runs == runs[:1]
