import json

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QSettings, Qt
from PySide6.QtGui import QGuiApplication

from fitted import count_result_by_loops, fitted
from lmnn_core.analysis.projection import Kind, View
from lmnn_gui.shell.workspace import Workspace
from lmnn_gui.state.comparing import Comparing
from lmnn_gui.state.saved_view import restore_view, view_state
from lmnn_gui.state.scene import Scene

LEFT = Qt.MouseButton.LeftButton


def position_of(plot, row):
    return (QPointF(*plot.to_pixels(plot.points)[row]) + plot.box.pos()).toPoint()


def outermost(plot):
    return int(plot.points[:, 0].argmax())


def test_a_click_selects_the_row_in_every_view(qtbot, workspace, show, settle):
    dataset = show(fitted("wine")).data.dataset
    workspace.scene.set_tab("Rows")
    plot, table = workspace.plots.after, workspace.panels["Rows"].table
    row = outermost(plot)
    qtbot.mouseClick(plot.viewport(), LEFT, pos=position_of(plot, row))
    settle()
    assert list(workspace.scene.selection.rows) == list(np.flatnonzero(table.records.marked)) == [row]
    assert table.records.rows[table.currentIndex().row()] == row
    assert workspace.one_row.name.text.startswith(f"Row {dataset.row_numbers[row]},")
    assert workspace.one_row.margin.marked_row() == workspace.plots.before.marked_row() == row

    qtbot.mouseClick(plot.viewport(), LEFT, pos=plot.box.pos().toPoint() + QPoint(3, 3))
    assert workspace.scene.selection.current is None


def test_a_lasso_takes_the_visible_rows_inside_it(qtbot, workspace, show):
    labels = show(fitted("iris")).data.dataset.labels
    legend, plot = workspace.plots.legends.colours, workspace.plots.before
    qtbot.mouseClick(legend.viewport(), LEFT, pos=legend.visualItemRect(legend.item(1)).center())
    loop = plot.box.geometry().toRect().adjusted(1, 1, -2, -2)
    loop.setLeft(loop.center().x())
    qtbot.mousePress(plot.viewport(), LEFT, pos=loop.topLeft())
    for corner in (loop.topRight(), loop.bottomRight(), loop.bottomLeft()):
        qtbot.mouseMove(plot.viewport(), corner)
    qtbot.mouseRelease(plot.viewport(), LEFT, pos=loop.bottomLeft())
    is_inside = plot.to_pixels(plot.points)[:, 0] + plot.box.x() > loop.left()
    assert (is_inside & (labels == 1)).any()
    assert list(workspace.scene.selection.rows) == list(np.flatnonzero(is_inside & (labels != 1))) != []


def test_a_confusion_cell_selects_its_rows(qtbot, workspace, show):
    result = show(fitted("wine"))
    workspace.scene.set_tab("Confusion")
    heat_map, test = workspace.panels["Confusion"].maps[0], result.data.test
    qtbot.mouseClick(heat_map, LEFT, pos=heat_map.cell_box(0, 2).center().toPoint())
    is_meant = (result.data.dataset.labels[test] == 0) & (result.scores["euclidean"].test_predictions == 2)
    assert list(workspace.scene.selection.rows) == list(test[is_meant]) != []


def test_the_rows_table_leads_with_the_most_loss_and_drives_the_selection(qtbot, workspace, show):
    result = show(fitted("wine"))
    panel = workspace.panels["Rows"]
    workspace.scene.set_tab(panel.accessibleName())
    worst = result.data.train[np.argsort(count_result_by_loops(result, 1).loss)[::-1][:5]]
    assert list(panel.table.records.rows[:5]) == list(worst)
    panel.table.selectRow(0)
    qtbot.keyClick(panel.table, Qt.Key.Key_Down)
    assert workspace.scene.selection.current == worst[1]

    panel.search.setText("BAROLO")
    qtbot.waitUntil(lambda: len(panel.table.records.rows) == 59, timeout=120_000)
    workspace.scene.selection.select(range(50, 70))
    panel.only_selected.setChecked(True)
    assert sorted(panel.table.records.rows) == list(range(50, 59))
    panel.table.copy()
    assert len(QGuiApplication.clipboard().text().splitlines()) == 1 + 9


def test_the_slider_moves_the_points_and_every_impostor_view(workspace, show, settle):
    result = show(fitted("wine"))
    panel, margin = workspace.panels["Impostors"], workspace.one_row.margin
    workspace.scene.set_tab(panel.accessibleName())
    workspace.scene.selection.select(result.data.train[:1])
    settle()
    workspace.timeline.slider.setValue(0)
    start = np.sqrt(result.euclidean_scale) * workspace.plots.before.points
    np.testing.assert_allclose(workspace.plots.after.points, start)

    workspace.timeline.slider.setValue(50)
    truth = count_result_by_loops(result, 0.5)
    assert f"0.50: {len(truth.pairs)} impostors, {len(truth.inside)} inside" in panel.summary.text
    assert panel.table.matrix.values.sum() == len(truth.pairs)
    np.testing.assert_allclose(10 ** panel.clearances.points[:, 0], truth.radius)
    assert margin.shown.margin == pytest.approx(
        truth.radius[list(result.data.train).index(margin.marked_row())]
    )


def test_play_runs_from_euclidean_to_learned_and_stops(qtbot, workspace, show, monkeypatch):
    monkeypatch.setattr("lmnn_gui.panels.timeline_bar.FRAME_MS", 2)
    show(fitted("iris"))
    qtbot.mouseClick(workspace.timeline.play, LEFT)
    assert workspace.scene.time == 0
    qtbot.waitUntil(lambda: not workspace.timeline.is_playing, timeout=120_000)
    assert (workspace.scene.time, workspace.timeline.slider.value()) == (1, 100)


def test_a_refit_keeps_selection_view_time_and_zoom_and_other_data_does_not(qtbot, workspace, show, settle):
    show(fitted("wine"))
    workspace.timeline.kinds[Kind.CLASSES].trigger()
    workspace.scene.selection.select([170, 171], 171)
    workspace.set_time(0.4)
    settle()
    plot = workspace.plots.after
    qtbot.keyClick(plot, Qt.Key.Key_Plus)
    state, ranges, points = view_state(workspace.scene), plot.box.viewRange(), plot.points

    workspace.scene.show_result(fitted("wine", mu=0.9))
    assert not plot.message
    settle()
    assert view_state(workspace.scene) == state
    np.testing.assert_allclose(plot.box.viewRange(), ranges)
    assert not np.allclose(plot.points, points)

    show(fitted("iris"))
    assert (workspace.scene.selection.current, plot.zoom, len(plot.points)) == (None, None, 150)


def test_the_view_survives_json_and_the_layout_is_remembered(qtbot, runner, workspace, show, settle):
    result = show(fitted("wine"))
    workspace.scene.set_view(View(Kind.FEATURES, (4, 2)))
    workspace.scene.selection.select([3, 9], 9)
    workspace.scene.selection.hide_classes(frozenset({2}))
    workspace.set_time(0.25)
    workspace.scene.set_tab("Convergence")
    workspace.one_row.parent().setSizes([600, 400])
    workspace.save_layout(QSettings())
    settle()

    other = Workspace(Scene(runner, Comparing(runner)))
    qtbot.addWidget(other)
    other.resize(workspace.size())
    other.restore_layout(QSettings())
    other.show()
    other.scene.show_result(result)
    restore_view(other.scene, json.loads(json.dumps(view_state(workspace.scene))))
    qtbot.waitUntil(lambda: other.is_settled, timeout=120_000)
    assert view_state(other.scene) == view_state(workspace.scene)
    assert [box.currentText() for box in other.timeline.features] == ["magnesium", "ash"]
    assert other.one_row.width() == workspace.one_row.width()


def test_a_view_that_does_not_suit_the_data_is_passed_over(workspace, show):
    show(fitted("iris"))
    state = view_state(workspace.scene)
    odd = {"view": [], "features": [0, 99], "time": "x", "selected": [-1, 150], "current": {}, "tab": 3}
    restore_view(workspace.scene, odd)
    assert view_state(workspace.scene) == state
