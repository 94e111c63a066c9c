"""The user's text stays text."""

import csv
import io
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QGuiApplication, QTextDocumentFragment

from fitted import blobs, fit
from lmnn_core.analysis.projection import Kind, View
from lmnn_gui.plots.figure_files import Picture
from lmnn_gui.widgets.table import Column, TableView

NAMES = sorted(["<=50K", "<b>x</b>", "a&b", "温度"])


@pytest.fixture
def named(workspace, show):
    dataset = blobs(4, 4, class_names=NAMES, feature_names=NAMES)
    return show(fit(replace(dataset, notes={"<i>id": np.array(["<br>&amp;"] * 48, object)})))


def as_read(tooltip):
    return QTextDocumentFragment.fromHtml(tooltip).toPlainText()


def written_in(figure):
    return {
        text.strip()
        for text in ElementTree.fromstring(Picture([figure], QSize(800, 600)).record().svg()).itertext()
    }


def test_names_appear_as_typed_in_figures(workspace, named, settle):
    workspace.scene.set_view(View(Kind.FEATURES))
    settle()
    figures = workspace.figures()
    for name in (
        "Before",
        "After",
        "Confusion after",
        "Matrix M",
        "Matrix L",
        "Who invades whom",
    ):
        assert set(NAMES) <= written_in(figures[name]), name
    assert f"{NAMES[1]}, learned" in written_in(figures["After"])


def test_names_appear_as_typed_in_the_legend_tables_and_tooltips(qtbot, workspace, named, settle):
    workspace.scene.set_tab("Rows")
    legend, model, plot = (
        workspace.plots.legends.colours,
        workspace.panels["Rows"].table.records,
        workspace.plots.before,
    )
    for label, name in enumerate(NAMES):
        assert legend.item(label).text() == name
        assert as_read(legend.item(label).toolTip()).startswith(name)
        cell = model.index(list(model.rows).index(12 * label), 1)
        assert cell.data() == as_read(cell.data(Qt.ItemDataRole.ToolTipRole)) == name

        qtbot.mouseMove(
            plot.viewport(), (QPointF(*plot.to_pixels(plot.points)[12 * label]) + plot.box.pos()).toPoint()
        )
        hovered = named.data.dataset.labels[workspace.scene.selection.hovered]
        assert NAMES[hovered] in as_read(plot.toolTip())
        assert "<i>id: <br>&amp;" in as_read(plot.toolTip())
        workspace.scene.selection.select([12 * label])
        settle()
        assert workspace.one_row.name.text.endswith(name)


@pytest.fixture
def table(qtbot):
    table = TableView("Test")
    qtbot.addWidget(table)
    texts = np.array(["=1+1", 'a\t"b"\nc', "@x", "-1"], object)
    table.set_columns(
        [Column("=title", texts), Column("value", np.array([2, np.nan, -3, 10]), "{:g}".format)]
    )
    return table


def copied(table):
    table.copy()
    return list(csv.reader(io.StringIO(QGuiApplication.clipboard().text()), dialect="excel-tab"))


def test_copy_keeps_cells_whole_and_formulas_inert(table):
    expected = [["'=title", "value"], ["'=1+1", "2"], ['a\t"b"\nc', ""], ["'@x", "-3"], ["-1", "10"]]
    assert copied(table) == expected
    table.selectRow(2)
    assert copied(table) == [expected[0], expected[3]]


def test_numbers_sort_as_numbers_with_empty_cells_last(table):
    for order, rows in (
        (Qt.SortOrder.AscendingOrder, [2, 0, 3, 1]),
        (Qt.SortOrder.DescendingOrder, [3, 0, 2, 1]),
    ):
        table.sortByColumn(1, order)
        assert list(table.records.rows) == rows
