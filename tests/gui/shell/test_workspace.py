"""Holds for every panel, also for one that is added later."""

from dataclasses import replace

import pytest
from PySide6.QtWidgets import QComboBox, QLabel, QLineEdit, QListWidget, QWidget

from fitted import busy_run, fitted
from labelled import ONE_CORE
from lmnn_core.evaluation.auto.candidates import Trial
from lmnn_core.evaluation.compare.comparison import run_comparison
from lmnn_core.evaluation.compare.records import CompareRequest
from lmnn_gui.plots.figure import Figure
from lmnn_gui.widgets.panel import Panel
from lmnn_gui.widgets.table import TableView


def words_in(widget):
    words = [widget.accessibleName(), widget.toolTip()]
    if isinstance(widget, QLabel | QLineEdit):
        words.append(widget.text())
    if isinstance(widget, QComboBox):
        words += map(widget.itemText, range(widget.count()))
    if isinstance(widget, QListWidget):
        words += (widget.item(row).text() for row in range(widget.count()))
    if isinstance(widget, TableView) and len(widget.records.rows):
        words += (f"{column.title}: {column.cell(0)}" for column in widget.records.columns)
    if isinstance(widget, Figure):
        words += widget.title, widget.caption, widget.message, *(entry.text for entry in widget.key)
    return words


def contents(user):
    """The words of each panel, on screen or not."""
    user.settle()
    workspace = user.window.workspace
    workspace.figures()
    return {
        panel.accessibleName(): {word for part in panel.findChildren(QWidget) for word in words_in(part)}
        for panel in workspace.findChildren(Panel)
    }


@pytest.mark.parametrize(
    ("is_closed", "feature_map"), [(False, "linear"), (True, "linear"), (False, "blend")]
)
def test_other_data_leaves_every_panel_as_in_a_new_window(user, is_closed, feature_map):
    def move_on():
        if is_closed:
            user.controller.adopt(None, run.settings)
        else:
            user.controller.adopt(fitted("wine").data, run.settings)
        return contents(user)

    run = busy_run(feature_map)
    run = replace(run, trials=(Trial(run.settings, 0.1),))
    comparison = run_comparison(CompareRequest(run.data.dataset, ONE_CORE, ("pca",), splits=2))
    fresh = move_on()
    user.controller.adopt(run.data, run.settings, (run,), run, comparison)
    user.window.scene.selection.select([3, 140], new_rows=[0])
    user.window.workspace.panels["Rows"].search.setText("setosa")
    used = contents(user)
    assert len(used) >= 12
    assert {name for name in used if used[name] == fresh[name]} <= {
        "Spectra",
        "Doubtful values",
        "Linear metric",
        "Mapped metric",
        "Gallery",
    }
    assert move_on() == fresh
