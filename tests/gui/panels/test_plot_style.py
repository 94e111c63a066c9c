"""Colours and shapes by any column, and selecting by value."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from fitted import blobs, fit, fitted_on
from lmnn_core.model.training import calibrated
from lmnn_gui.dialogs.select_by_value import SelectDialog
from lmnn_gui.state.plot_style import PlotStyle, Variable, VariableKind
from lmnn_gui.state.saved_view import restore_view, view_state

BATCHES = np.array(["<b>1", "a&b", ""] * 12, object)


@pytest.fixture
def run(show):
    return show(fit(replace(blobs(3, 3), asides={"batch": BATCHES})))


def markers(plot):
    return [plot.marks.markers[style] for style in plot.marks.styles]


def pairs_up(first, second):
    return len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))


def entries(legend):
    return [legend.item(place).text() for place in range(legend.count())]


def test_colour_and_shape_follow_two_columns_in_both_plots(workspace, run, settle):
    plots, legends = workspace.plots, workspace.plots.legends
    legends.colour_by.setCurrentText("batch")
    legends.shape_by.setCurrentText("Class")
    settle()
    assert entries(legends.colours) == ["<b>1", "a&b", "missing"]
    for plot in (plots.before, plots.after):
        assert pairs_up([marker.colour for marker in markers(plot)], BATCHES)
        assert pairs_up([marker.shape for marker in markers(plot)], run.data.dataset.labels)

    place = legends.colours.visualItemRect(legends.colours.item(1)).center()
    QTest.mouseClick(legends.colours.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert list(plots.after.marks.is_hidden) == list(BATCHES == "a&b")
    assert [name for name, _ in plots.after.marker_lists()[0].entries] == ["<b>1", "missing"]
    legends.colours.actions()[0].trigger()
    assert list(workspace.scene.selection.rows) == list(range(1, 36, 3))


def test_colours_of_a_run_follow_the_run_and_wait_for_one(workspace, run, settle):
    scene, plots = workspace.scene, workspace.plots
    scene.restyle(colour=Variable(VariableKind.ERROR))
    settle()
    is_wrong = run.score.test_predictions != run.data.dataset.labels[run.data.test]
    named = np.array(entries(plots.legends.colours))[plots.after.guides[0].codes]
    assert list(named[run.data.test] == "wrong") == list(is_wrong)
    assert is_wrong.any()

    scene.restyle(colour=Variable(VariableKind.LOSS))
    scene.show_data(run.data)
    settle()
    assert "come with a fit" in plots.legends.note.text()
    scene.show_result(run)
    settle()
    codes = plots.after.guides[0].codes[run.data.train][np.argsort(scene.timeline.row_loss[1])]
    assert list(codes) == sorted(codes)
    assert codes[0] < codes[-1]


def test_confidence_is_the_probability_of_the_class_given_to_each_test_row(workspace, run, settle):
    workspace.plots.legends.colour_by.setCurrentText("Confidence")
    settle()
    guide, data = workspace.plots.after.guides[0], run.data
    probabilities = calibrated(run.model).predict_proba(data.dataset.values[data.test])
    given = probabilities[np.arange(len(data.test)), run.score.test_predictions]
    assert list(guide.codes[data.test]) == list(np.digitize(given, [0.5, 0.7, 0.9, 0.99]))
    assert {guide.names[code] for code in guide.codes[data.train]} == {"not judged"}


def test_a_class_keeps_its_colour_when_another_goes():
    three = blobs(3, 2, class_names=["a", "b", "c"])
    two = replace(three, class_names=("b", "c"), colours={"a": 0, "b": 1, "c": 2})
    assert PlotStyle().class_markers(two) == PlotStyle().class_markers(three)[1:]


def test_the_look_survives_json_and_nonsense_is_passed_over(workspace, run):
    scene = workspace.scene
    scene.restyle(
        colour=Variable(VariableKind.COLUMN, "batch"), shape=Variable(), has_arrows=True, has_rings=False
    )
    scene.set_own_colour("batch", "a&b", "#102030")
    style, state = scene.style, json.loads(json.dumps(view_state(scene)))
    restore_view(
        scene, {"colour": ["hue", 3], "shape": 4, "own_colours": [["a", "b", "no colour"], 1], "left_run": 9}
    )
    assert (scene.style.colour, scene.style.shape, scene.style.own_colours) == (Variable(), None, {})
    restore_view(scene, state)
    assert scene.style == style


def test_under_a_map_after_says_that_it_has_no_arrows(workspace, show):
    show(fitted_on("kernel"))
    workspace.timeline.overlays["has_arrows"].trigger()
    plots = workspace.plots
    assert (plots.before.arrows.shape, plots.after.arrows) == ((4, 2), None)
    assert "not linear" in plots.after.remark


def test_rows_are_selected_by_a_range_and_narrowed_by_a_category(qtbot, workspace, runner, run):
    def ask_about(column):
        dialog = SelectDialog(workspace.scene, runner, workspace)
        dialog.column.setCurrentText(column)
        qtbot.waitUntil(dialog.select.isEnabled, timeout=120_000)
        return dialog

    dialog = ask_about("x2")
    for typed, complaint in (("1,234", "could be"), ("much", "not a number")):
        dialog.low.setText(typed)
        assert complaint in dialog.count.text()
        assert not dialog.select.isEnabled()
    dialog.low.setText("-0,5")
    dialog.select.click()
    dialog = ask_about("batch")
    dialog.category.setCurrentText("A&B")
    dialog.narrow.click()
    is_meant = (run.data.dataset.values[:, 1] >= -0.5) & (BATCHES == "a&b")
    assert list(workspace.scene.selection.rows) == list(np.flatnonzero(is_meant)) != []
