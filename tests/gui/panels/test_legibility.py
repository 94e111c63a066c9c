"""What would be squeezed, blotted out or misread."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QImage, QPainter

from fitted import blobs, fit
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_gui import theme
from lmnn_gui.panels.classes import _interval_text
from lmnn_gui.plots.cloud import Marks, NewMarks, paint_cloud
from lmnn_gui.plots.heat_map import _beginnings
from lmnn_gui.state.plot_style import Marker


def test_a_far_row_stands_on_the_edge_until_the_user_zooms(workspace, show):
    plain = blobs(2, 2, rows_each=60)
    values = plain.values.copy()
    values[7] = 500, 0
    show(fit(dataset_from_arrays(values, plain.labels)))
    plot = workspace.plots.before
    plot.grab()
    pixels = plot.place(plot.points)
    assert np.ptp(np.delete(pixels, 7, axis=0), axis=0).max() > plot.box.width() / 3
    assert plot.row_at(QPointF(*pixels[7]) + plot.box.pos()) == 7
    assert plot.note == "1 far row is drawn on the edge"
    plot.set_zoom(((-1000, 1000), (-1000, 1000)))
    plot.grab()
    assert plot.note == ""
    np.testing.assert_array_equal(plot.place(plot.points), plot.to_pixels(plot.points))


def test_no_row_of_an_ordinary_table_is_moved_to_the_edge(workspace, show):
    show(fit(blobs(3, 4, rows_each=150)))
    for plot in (workspace.plots.before, workspace.plots.after):
        np.testing.assert_array_equal(plot.place(plot.points), plot.to_pixels(plot.points))


def test_many_rings_are_fainter_than_a_few(qapp):
    def darkest(count):
        image = QImage(4000, 20, QImage.Format.Format_Grayscale8)
        image.fill(Qt.GlobalColor.white)
        pixels, every = np.column_stack([20 * np.arange(count) + 10, [10] * count]), np.ones(count, bool)
        marks = replace(Marks.of(np.zeros(count, int), [Marker("#ffffff")]), is_ringed=every)
        with QPainter(image) as painter:
            paint_cloud(painter, QRectF(image.rect()), pixels, marks, every, None)
        return np.array(image.constBits()).min()

    assert darkest(10) + 100 < darkest(200) < 200


@pytest.mark.parametrize(
    ("interval", "is_area", "text"),
    [
        ([0.992, 0.986, 0.994], False, "99.2% (98–100)"),
        ([0.6, 0.57, 0.7], False, "60.0% (57–70)"),
        ([0.993, 0.989, 0.994], True, "0.993 (0.98–1.00)"),
    ],
)
def test_an_interval_is_rounded_outward(interval, is_area, text):
    assert _interval_text(interval, is_area) == text


def test_too_many_new_rows_are_sampled_from_the_whole_file():
    classes = np.repeat([0, 1], 2000)
    marks = NewMarks((), classes, np.arange(4000) == 3, classes[:, None], str)
    drawn = marks.drawn(np.arange(4000), np.array([9]))
    assert drawn[-2:].tolist() == [3, 9]
    assert classes[drawn].mean() == pytest.approx(0.5, abs=0.05)


def test_the_class_has_a_second_line_beside_the_arrows_of_several_rows(workspace, show, settle):
    show(fit(blobs(2, 2)))
    heights = []
    for rows in ([1], [1, 2]):
        workspace.scene.selection.select(rows)
        settle()
        heights.append(workspace.one_row.name.height())
    assert heights[1] > 1.5 * heights[0]


def test_upright_names_keep_the_part_that_tells_them_apart(qapp):
    font = theme.font()
    room = QFontMetricsF(font).horizontalAdvance("Glucose (m")
    assert _beginnings(["Glucose (mg/dL)", "Skinfold (mg/dL)"], font, room)[0].startswith("Glucos")
    alike = ["concentration of iron", "concentration of zinc"]
    assert _beginnings(alike, font, room) == alike
