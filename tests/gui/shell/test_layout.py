"""The first sight, and what opens from it."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from fitted import fitted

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
