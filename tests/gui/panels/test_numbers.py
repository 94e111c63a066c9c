"""The window and the report, where a number is predicted."""

import re

import numpy as np
import pytest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLabel, QWidget

from lmnn_core.data.loading import read_source
from lmnn_core.utils.notices import Remedy
from lmnn_gui.dialogs.class_edits import ValueDialog
from lmnn_gui.dialogs.import_dialog import ImportDialog
from lmnn_gui.plots.figure import Figure
from lmnn_gui.state.descriptions import describe_row
from lmnn_gui.widgets.table import TableView
from reports import render_report

OF_CLASSES = re.compile(r"\bclass(es|ified)?\b|% wrong|taken for|confidence|probabilit", re.IGNORECASE)


@pytest.fixture
def weights(tmp_path):
    """A table whose last three rows have no weight."""
    rows = np.random.default_rng(0).normal(size=(83, 3))
    cells = [f"{500 + 80 * a + 10 * b:.2f} kg" for a, b, _ in rows[:80]] + [""] * 3
    lines = [f"{a:.3f},{b:.3f},{c:.3f},{cell}" for (a, b, c), cell in zip(rows, cells, strict=True)]
    path = tmp_path / "weights.csv"
    path.write_text("\n".join(["girth,height,noise,weight", *lines]))
    return path


@pytest.fixture
def fitted(user, weights):
    user.open(weights)
    if dialog := user.dialog(ImportDialog):
        dialog.choices.class_chosen.emit("weight")
        user.settle()
        user.click(dialog.open_button)
        user.settle()
    user.window.workspace.show()
    user.fit()
    return user


def offered(workspace):
    bars = workspace.tabs.page_bars
    names = workspace.tabs.names.items()
    return [name for tab, pages in names for place, name in enumerate(pages) if bars[tab].isTabVisible(place)]


def texts_on(window):
    for each in filter(QWidget.isVisible, window.findChildren(QWidget)):
        if isinstance(each, QLabel | QAbstractButton):
            yield each.text()
        elif isinstance(each, QComboBox):
            yield each.currentText()
        elif isinstance(each, Figure):
            yield from (each.title, each.caption, each.message, *(key.text for key in each.key))
        elif isinstance(each, TableView):
            yield from (column.title for column in each.records.columns)


def cells_of(table):
    return {column.title: column for column in table.records.columns}


def test_no_page_and_no_report_speaks_of_classes(fitted):
    scene, workspace = fitted.window.scene, fitted.window.workspace
    scene.assessing.start()
    scene.selection.select([0])
    fitted.settle()
    pages = offered(workspace)
    assert {"Predictions", "Doubtful values"} <= set(pages)
    assert not {"Confusion", "Classes", "Doubtful labels"} & set(pages)
    for page in pages:
        scene.set_tab(page)
        fitted.settle()
        assert [text for text in texts_on(fitted.window) if OF_CLASSES.search(text)] == [], page
    assert cells_of(workspace.panels["Doubtful values"].table)["90% interval"].cell(0).endswith(" kg")

    assert {"Residuals", "After"} <= workspace.figures().keys()
    assert not {"Confusion after", "ROC curves"} & workspace.figures().keys()

    report = re.sub(r"<style>.*</style>|<[^>]*>", " ", render_report(scene.result, None), flags=re.DOTALL)
    assert OF_CLASSES.search(report) is None
    for text in ("Predicted against measured", "Residuals", "weight (kg)", "Doubtful values"):
        assert text in report


def test_the_plots_and_tables_hold_the_measured_and_the_predicted_values(fitted):
    scene, workspace = fitted.window.scene, fitted.window.workspace
    held_out, outcomes = scene.result.held_out, scene.data.dataset.outcomes
    measured, panel = outcomes[held_out.rows], workspace.panels["Predictions"]
    scene.set_tab("Predictions")
    assert np.array_equal(panel.before.points.T, [measured, held_out.plain])
    assert np.array_equal(panel.after.points.T, [measured, held_out.predictions])
    assert np.array_equal(panel.residuals.points[:, 1], measured - held_out.predictions)
    assert f"off by {np.sqrt(np.mean((measured - held_out.predictions) ** 2)):.3g} kg" in panel.after.title
    assert panel.residuals.marks.is_ringed.mean() == pytest.approx(1 - scene.verdict.numbers.coverage)

    bar, marks = workspace.plots.legends.bar, workspace.plots.after.marks
    assert bar.isVisible()
    assert bar.title == "weight (kg)"
    assert not marks.is_ringed.any()
    for value, style in zip(outcomes, marks.styles, strict=True):
        step = bar.colours.index(marks.markers[style].colour)
        assert float(bar.ticks[step]) <= value <= float(bar.ticks[step + 1])

    row = int(held_out.rows[0])
    told = describe_row(scene, row)
    assert f"outcome {outcomes[row]:g} kg" in told
    assert f"predicted {round(held_out.predictions[0], 1):g} kg (90%: " in told

    scene.set_tab("New rows")
    columns, details = cells_of(workspace.new_rows.table), scene.new_predictions.details
    assert columns["Predicted"].cell(1) == f"{round(details.predictions[1], 1):g} kg"
    assert columns["90% interval"].cell(1) == "{:g} kg to {:g} kg".format(*details.intervals[1].round(1))


def test_a_value_is_typed_and_never_accepted_from_a_prediction(fitted):
    scene = fitted.window.scene
    scene.selection.select([4], new_rows=np.array([0]))
    assert not fitted.action("&Accept the suggested class").isVisible()
    scene.selection.select([4])
    fitted.action("Set the va&lue…").trigger()
    dialog = fitted.dialog(ValueDialog)
    dialog.name.setEditText("heavy")
    assert "not clearly one" in dialog.outcome.text()
    dialog.name.setEditText("512,5")
    dialog.accept()
    fitted.settle()
    assert scene.data.dataset.outcomes[4] == 512.5
    scene.set_tab("Edits")
    assert cells_of(fitted.window.workspace.panels["Edits"].table)["Now"].cell(0) == "512.5"


def test_the_import_dialog_switches_between_classes_and_a_number(qtbot, runner, tmp_path):
    path = tmp_path / "grades.csv"
    rows = np.random.default_rng(0).normal(size=(60, 2))
    path.write_text("a,b,grade\n" + "".join(f"{a},{b},{i % 6}\n" for i, (a, b) in enumerate(rows)))
    dialog = ImportDialog(read_source(str(path)), runner)
    qtbot.addWidget(dialog)
    task = dialog.choices.task
    assert task.currentText() == "Classes"
    task.setCurrentText("A number")
    task.activated.emit(task.currentIndex())
    qtbot.waitUntil(lambda: dialog.reading.dataset.is_numeric, timeout=120_000)
    assert task.currentText() == "A number"
    dialog.choices.class_chosen.emit("a")
    qtbot.waitUntil(lambda: dialog.reading.dataset.label_name == "a", timeout=120_000)
    assert dialog.reading.options.task is None


def test_pages_and_choices_follow_the_kind_of_table(user):
    scene, workspace = user.window.scene, user.window.workspace
    workspace.show()
    user.open("sample:diabetes")
    assert "pls" in scene.comparing.options.methods
    assert workspace.plots.legends.colour_by.findText("Confidence") < 0
    assert not user.side_bar.form.controls["rule"].box.model().findItems("Energy rule")[0].isEnabled()
    scene.set_tab("Predictions")
    user.open("sample:iris")
    assert scene.tab == "Errors"
    assert {"Confusion", "Classes", "Doubtful labels"} <= set(offered(workspace))
    assert not {"Predictions", "Doubtful values"} & set(offered(workspace))
    assert "logistic" in scene.comparing.options.methods
    assert workspace.plots.legends.colours.isVisible()
    assert not workspace.plots.legends.bar.isVisible()


def test_settings_that_need_classes_go_when_the_column_is_read_as_a_number(user, tmp_path):
    path = tmp_path / "grades.csv"
    rows = np.random.default_rng(0).normal(size=(60, 2))
    path.write_text("a,b,grade\n" + "".join(f"{a},{b},{i % 6}\n" for i, (a, b) in enumerate(rows)))
    user.open(path)
    user.controller.edit(rule="energy", seed=4)
    user.settle()
    user.window.scene.remedy_wanted.emit(Remedy("As a number", "reading", {"task": "regression"}))
    user.settle()
    assert user.problem == ""
    assert user.controller.result.data.dataset.is_numeric
    assert user.controller.result.settings.split.seed == 4


def test_two_runs_lists_the_predictions_of_a_number_and_both_errors(fitted):
    scene, first = fitted.window.scene, fitted.controller.result
    fitted.controller.edit(scale="rank")
    second = fitted.fit()
    scene.set_left_run(first)
    scene.set_tab("Two runs")
    fitted.settle()
    panel, measured = fitted.window.workspace.panels["Two runs"], second.data.dataset.outcomes
    cells, rows = cells_of(panel.table), second.held_out.rows
    was, now = (np.abs(run.held_out.predictions - measured[rows]) for run in (first, second))
    assert sorted(cells["Closer by"].values) == pytest.approx(sorted((was - now)[was != now]))
    errors = [scene.outcome.error_text(np.sqrt(np.mean(each**2))) for each in (was, now)]
    assert panel.summary.text().startswith(f"Off by {errors[0]} before and {errors[1]} now")
