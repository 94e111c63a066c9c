"""Spectra in the window: dropped as files, drawn, selected, and ranked by bands."""

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication
from PySide6.QtTest import QTest

from lmnn_core.evaluation.assessment.record import Importance
from lmnn_gui.panels.headline import headline_of
from lmnn_gui.plots.band_curve import BandCurve
from lmnn_gui.plots.heat_map import HeatMap, _ticks
from spectra_files import AXIS, BANDS, as_text, fill_folder, spectrum


def drop(user, *paths):
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    user.window.opener.take(content)
    user.settle()


def point_of(plot, place, height):
    return plot.box.pos() + plot.pixel_of(float(plot.along(place)), float(height))


@pytest.fixture
def plot(user, tmp_path):
    fill_folder(tmp_path, count=5)
    drop(user, *(path for path in tmp_path.iterdir() if path.name != "silk 5.csv"))
    user.window.workspace.show()
    user.window.scene.set_tab("Spectra")
    user.settle()
    plot = user.window.workspace.panels["Spectra"].plot
    plot.grab()
    return plot


def test_dropped_files_are_fitted_and_one_more_is_predicted(user, plot, tmp_path):
    scene = user.window.scene
    assert user.controller.dataset.values.shape == (14, 100)
    user.controller.set_settings(user.controller.settings.changed(pretreat="snv", range="1100:1700"))
    user.fit()
    user.window.workspace.panels["Spectra"].form.setCurrentIndex(1)
    user.settle()
    kept = user.controller.dataset.values[:, (AXIS >= 1100) & (AXIS <= 1700)]
    assert np.corrcoef(plot.view.rows[3], kept[3])[0, 1] == pytest.approx(1)
    assert (plot.view.rows[3].mean(), "SNV" in plot.title) == (pytest.approx(0, abs=1e-5), True)

    matrix = user.window.workspace.figures()["Matrix M"]
    assert isinstance(matrix, HeatMap)
    assert matrix.matrix.row_axis[[0, -1]].tolist() == [1696, 1104]
    matrix.grab()

    axis = np.arange(1090.0, 1710, 3)
    (tmp_path / "new.txt").write_text(as_text(axis, spectrum("silk", 99, axis)))
    drop(user, tmp_path / "new.txt")
    assert [list(BANDS)[label] for label in scene.new_predictions.classes] == ["silk"]
    assert "interpolated" in user.window.remark.label.text()


def test_a_folder_that_is_dropped_on_new_rows_is_predicted_and_its_lists_are_whole(user, plot, tmp_path):
    window, folder = user.window, tmp_path / "next week"
    folder.mkdir()
    (folder / "unknown.txt").write_text(as_text(AXIS, spectrum("silk", 99, AXIS)))
    user.fit()
    window.show()
    window.scene.set_tab("New rows")
    user.settle()
    page, content = window.workspace.new_rows, QMimeData()
    content.setUrls([QUrl.fromLocalFile(str(folder))])
    spot, copy = QPointF(page.mapTo(window, page.rect().center())), Qt.DropAction.CopyAction
    window.dropEvent(QDropEvent(spot, copy, content, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier))
    user.settle()
    assert [list(BANDS)[label] for label in window.scene.new_predictions.classes] == ["silk"]
    for place, column in enumerate(page.table.records.columns[:7]):
        assert page.table.columnWidth(place) > page.table.fontMetrics().horizontalAdvance(column.cell(0))


def test_spectra_that_predict_nothing_point_to_the_range_until_one_is_set(user, tmp_path):
    for name in ("oak", "ash"):
        for index in range(6):
            seed = 2 * index + (name == "oak")
            (tmp_path / f"{name} {index}.txt").write_text(as_text(AXIS, spectrum("silk", seed, AXIS)))
    drop(user, tmp_path)
    for limits, is_told in ((None, True), ("1100:1700", False)):
        user.controller.set_settings(user.controller.settings.changed(pretreat="snv", range=limits))
        user.fit()
        shown = headline_of(user.window.scene)
        assert shown.tone == "danger"
        assert any("Range" in each.text for each in shown.cautions) == is_told


def test_wavenumbers_run_downwards_under_the_means(user, plot):
    dataset = user.controller.dataset
    assert point_of(plot, 1800, 0).x() < point_of(plot, 1008, 0).x()
    assert plot.x_scale.text(plot.box.viewRange()[0][0]) == "1800"
    np.testing.assert_allclose(
        plot.view.means[1], dataset.values[dataset.labels == 1].mean(axis=0), rtol=1e-6
    )


def test_the_selection_is_shared(user, plot):
    selection, values = user.window.scene.selection, user.controller.dataset.values
    silk = values[5:9, AXIS == 1648].ravel()
    QTest.mouseClick(
        plot.viewport(), Qt.MouseButton.LeftButton, pos=point_of(plot, 1648, silk.max()).toPoint()
    )
    assert selection.rows.tolist() == [5 + silk.argmax()]
    user.settle()

    rows = np.flatnonzero(
        values[:, AXIS == 1648] > (level := np.sort(values[:, AXIS == 1648], 0)[10:12].mean())
    )
    corners = point_of(plot, 1649, silk.max() + 0.05), point_of(plot, 1647, level)
    QTest.mousePress(plot.viewport(), Qt.MouseButton.LeftButton, pos=corners[0].toPoint())
    QTest.mouseMove(plot.viewport(), corners[1].toPoint())
    QTest.mouseRelease(plot.viewport(), Qt.MouseButton.LeftButton, pos=corners[1].toPoint())
    assert selection.rows.tolist() == rows.tolist()

    selection.select([2])
    selection.hide_classes(frozenset({1}))
    assert (plot.drawn[-1], sorted(plot.drawn)) == (2, [*range(5), *range(9, 14)])


def test_only_spectra_have_the_page(user, plot):
    user.open("sample:iris")
    assert (user.window.scene.tab, plot.view) == ("Rows", None)


def test_each_bands_importance_stands_at_its_place(user, plot):
    dataset, curve = user.controller.dataset, BandCurve()
    curve.setParent(user.window)
    bands = dataset.spectrum.bands()
    curve.set_importance(dataset, [Importance(b.name, *[0.3 * (b.low <= 1648 <= b.high)] * 3) for b in bands])
    curve.resize(600, 300)
    curve.show()
    assert curve.describe(point_of(curve, 1648, 5)) == "1648–1672 cm⁻¹\n30.0 points (30.0 to 30.0)"
    picture = curve.grab().toImage()
    colours = [picture.pixelColor(point_of(curve, place, 25).toPoint()) for place in (1660, 1500, 1780)]
    assert colours[0] != colours[1] == colours[2]


def test_several_copied_files_are_pasted_as_new_rows(user, plot, tmp_path):
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(str(tmp_path / f"silk {number}.csv")) for number in (4, 5)])
    QGuiApplication.clipboard().setMimeData(content)
    user.window.edits.paste_rows.trigger()
    QGuiApplication.clipboard().clear()
    user.settle()
    assert len(user.controller.dataset.unlabelled) == 2
    assert user.window.edits.leave_out in user.window.workspace.panels["Two runs"].table.actions()


def test_the_matrix_of_separate_bands_has_no_tick_between_them():
    axis = np.r_[1000:1101:10, 1900:2001:10].astype(float)
    ticks = _ticks(axis, 12)
    assert len(ticks) > 2
    assert all(axis[index] == float(text) for index, text in ticks)
