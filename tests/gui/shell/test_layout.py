"""The first sight, and what opens from it."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QWidget

from fitted import blobs, busy_run, fit, fitted
from lmnn_core.data.edits.edit import merge
from lmnn_core.data.edits.edited_dataset import edited, with_new_rows
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.run.assessing import assessed
from lmnn_core.settings import SolverSettings

RELEASED_PLOT = 324 * 278  # pixels of each, at 1280 × 720


@pytest.fixture
def workspace(user):
    run = fitted("wine")
    user.controller.adopt(run.data, run.settings, (run,), run)
    user.window.workspace.show()
    user.settle()
    return user.window.workspace


def area(widget):
    QApplication.processEvents()
    return widget.width() * widget.height()


def press_tab(workspace, place):
    bar = workspace.tabs.bar
    QTest.mouseClick(bar, Qt.MouseButton.LeftButton, pos=bar.tabRect(place).center())


def test_the_plots_have_the_room_until_a_tab_or_a_row_is_opened(workspace):
    plots, panels = workspace.plots, workspace.panels
    first = area(plots.after)
    assert workspace.window().size().toTuple() == (1280, 720)
    assert min(first, area(plots.before)) >= 2 * RELEASED_PLOT
    assert not any(panel.isVisible() for panel in (workspace.one_row, *panels.values()))

    press_tab(workspace, 1)
    workspace.scene.selection.select([4])
    assert panels["Metric"].isVisible()
    assert workspace.one_row.isVisible()
    assert area(plots.after) < first / 2

    press_tab(workspace, 1)
    workspace.one_row.close_button.click()
    assert area(plots.after) == first


def test_a_tab_opens_at_the_page_where_it_was_left(workspace):
    workspace.scene.set_tab("Confusion")
    press_tab(workspace, 2)
    press_tab(workspace, 0)
    assert [name for name, panel in workspace.panels.items() if panel.isVisible()] == ["Confusion"]


@pytest.mark.parametrize(
    ("page", "name"), [("Metric", "Matrix M"), ("Errors", "Error against k"), ("Rows", "After")]
)
def test_any_plot_fills_the_window_and_escape_brings_the_rest_back(user, workspace, page, name):
    workspace.scene.set_tab(page)
    figure = workspace.figures()[name]
    usual = area(figure)
    workspace.spotlight.fill_with(figure)
    assert area(figure) > 0.55 * area(workspace)
    user.press(Qt.Key.Key_Escape)
    assert area(figure) == usual


@pytest.mark.parametrize("case", ["linear", "40 classes", "blend"])
def test_no_page_widens_the_window_or_cuts_its_text(user, workspace, case):
    names = [f"A long name for class {number}" for number in range(40)]
    if case == "40 classes":
        dataset = blobs(40, 4, rows_each=6, class_names=names)
        dataset = edited(with_new_rows(dataset, dataset.values[:9] * 2), merge(names[:2], names[0]))
        run = assessed(fit(dataset, solver=SolverSettings(tol=0.2)))
    else:
        run = busy_run(case)
    comparison = Comparison(
        run.settings, 2, (), "A verdict of some length. " * 9, "How it was split. " * 14, 0.5, True
    )
    user.controller.adopt(run.data, run.settings, (run,), run, comparison)
    workspace.scene.selection.select([3])
    user.settle()
    for page in workspace.panels:
        workspace.scene.set_tab(page)
        QApplication.processEvents()
        assert user.window.size().toTuple() == (1280, 720)
        for label in filter(QLabel.isVisible, workspace.findChildren(QLabel)):
            needed = label.heightForWidth(label.width()) if label.wordWrap() else 0
            assert needed <= label.height(), (page, label.text())
        for widget in filter(QWidget.isVisible, workspace.findChildren(QAbstractButton)):
            assert widget.visibleRegion().boundingRect() == widget.rect(), (page, widget.text())
