import re
import threading
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from PySide6.QtCore import QSize
from PySide6.QtGui import QAction, QGuiApplication, QImage, QPainter, QTextDocumentFragment
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QDialogButtonBox, QFileDialog

from fitted import fitted, fitted_on
from lmnn_core.export.formats import why_absent
from lmnn_core.export.predictions import apply_to_file
from lmnn_core.project.file import save_project
from lmnn_core.project.project import Project
from lmnn_gui import theme
from lmnn_gui.dialogs.code import CodeDialog
from lmnn_gui.dialogs.picture_export import AnimationDialog, FigureDialog
from lmnn_gui.plots.figure_files import Picture, Recording, Titles


@pytest.fixture
def user(user, tmp_path):
    """With a run on show."""
    save_project(Project.of_run(fitted("iris")), tmp_path / "iris.lmnn")
    user.open(tmp_path / "iris.lmnn")
    user.wait_until(lambda: user.window.is_settled)
    return user


def action(user, text):
    return next(each for each in user.window.findChildren(QAction) if each.text().replace("&", "") == text)


def choose_file(user, path):
    dialog = user.dialog(QFileDialog)
    dialog.focusWidget().setText(str(path))
    dialog.accept()


def save_from(user, dialog, path):
    buttons = dialog.findChildren(QDialogButtonBox)
    role = QDialogButtonBox.ButtonRole.AcceptRole
    user.click(next(each for box in buttons for each in box.buttons() if box.buttonRole(each) == role))
    choose_file(user, path)


def pixels(image):
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    return np.array(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4).astype(int)


def test_actions_need_something_to_export(open_window):
    user = open_window()
    texts = "Figure…", "Selected rows…", "Metric…", "Copy as code…", "Comparison…"

    def enabled():
        return [action(user, text).isEnabled() for text in texts]

    assert enabled() == [False] * 5
    user.open("sample:iris")
    assert enabled() == [True, False, False, False, False]
    user.window.scene.selection.select([3])
    user.fit()
    assert enabled() == [True, True, True, True, False]


@pytest.mark.parametrize(("feature_map", "offered"), [("linear", "MLW"), ("kernel", "ML"), ("blend", "")])
def test_a_matrix_that_the_run_lacks_is_disabled_with_the_reason(open_window, feature_map, offered):
    user, run = open_window(), fitted_on(feature_map)
    user.controller.adopt(run.data, run.settings, (run,), run)
    for table, text in {"M": "M…", "L": "L…", "W": "W and b…"}.items():
        assert action(user, text).isEnabled() == (table in offered)
        if table not in offered:
            assert (
                why_absent(run, table)
                == QTextDocumentFragment.fromHtml(action(user, text).toolTip()).toPlainText()
            )
    assert action(user, "Metric…").isEnabled()


def test_files_of_the_run_on_show(user, tmp_path):
    user.window.scene.selection.select([3, 70])
    names = {
        "Metric…": "metric.npz",
        "W and b…": "w 0.5",
        "Transformed rows…": "rows.xlsx",
        "Losses and impostors…": "losses",
        "Selected rows…": "selected.csv",
        "Report…": "report.html",
    }
    announced = []
    user.window.exports.written.connect(announced.append)
    for text, name in names.items():  # without waiting: no export may cancel another
        action(user, text).trigger()
        choose_file(user, tmp_path / name)
    user.settle()
    written = {path.name for path in tmp_path.iterdir()}
    assert written - set(names.values()) == {"iris.lmnn", "w 0.5.csv", "losses.csv"}
    assert len(announced) == 6
    assert written == {"iris.lmnn", *(path.name for path in announced)}
    with np.load(tmp_path / "metric.npz") as file:
        np.testing.assert_array_equal(file["M"], fitted("iris").solution.matrix)
    assert pd.read_csv(tmp_path / "selected.csv")["row"].tolist() == [4, 71]


def test_a_failure_is_shown(user, tmp_path):
    action(user, "Metric…").trigger()
    choose_file(user, tmp_path / "absent" / "metric.npz")
    user.settle()
    assert "there is no folder" in user.problem


@pytest.mark.parametrize("name", ["fig1.png", "fig1.tif", "fig1.TIFF"])
def test_a_picture_has_the_chosen_size_and_states_its_resolution(user, tmp_path, name):
    action(user, "Figure…").trigger()
    dialog = user.dialog(FigureDialog)
    dialog.set_size(127, 76, 200)
    shown = pixels(dialog.picture().record().image())
    save_from(user, dialog, tmp_path / name)
    user.settle()
    with Image.open(tmp_path / name) as picture:
        np.testing.assert_array_equal(picture, shown[..., 2::-1])
        assert picture.size == (1000, 598)
        assert picture.info["dpi"] == pytest.approx((200, 200), abs=0.01)


def test_a_pdf_keeps_its_name_and_drawings_have_their_size_in_millimetres(user, tmp_path):
    for name in ("fig1.pdf", "fig1.svg"):
        action(user, "Figure…").trigger()
        dialog = user.dialog(FigureDialog)
        dialog.set_size(85, 70, 600)
        save_from(user, dialog, tmp_path / name)
        user.settle()
    assert sorted(path.name for path in tmp_path.glob("fig1*")) == ["fig1.pdf", "fig1.svg"]
    pdf, svg = (tmp_path / "fig1.pdf").read_bytes(), ET.parse(tmp_path / "fig1.svg").getroot()
    page = np.array(re.search(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)", pdf).groups(), float) * 25.4 / 72
    assert page == pytest.approx([85, 70], abs=0.2)
    assert b"/FontFile2" in pdf
    assert [float(svg.get(side).removesuffix("mm")) for side in ("width", "height")] == pytest.approx(
        [85, 70], abs=0.2
    )


def test_a_figure_takes_own_titles_and_colours_and_leaves_the_window_as_it_was(user):
    theme.apply("dark")
    action(user, "Figure…").trigger()
    dialog, plot = user.dialog(FigureDialog), user.window.workspace.plots.after
    usual = Titles.of(plot)
    assert "wrong" in dialog.record().svg().decode()
    for field, text in zip(dialog.titles[0], ("<b>A</b> & co", "", "up"), strict=True):
        field.setText(text)
    dialog.overlays["has_rings"].click()
    user.window.scene.set_own_colour("species", "setosa", "#123456")
    drawing = dialog.record().svg()
    words = {text.strip() for text in ET.fromstring(drawing).itertext()}
    assert {"<b>A</b> & co", "up", "setosa"} <= words
    assert not [word for word in words if "wrong" in word or "Axis" in word]
    assert b"#123456" in drawing
    assert theme.DARK.surface.encode() not in drawing
    assert (Titles.of(plot), theme.colours()) == (usual, theme.DARK)
    dialog.reject()
    theme.apply("light")


def test_a_picture_too_large_to_hold_is_refused_with_the_remedy(user, tmp_path):
    action(user, "Figure…").trigger()
    dialog = user.dialog(FigureDialog)
    dialog.set_size(500, 500, 1200)
    dialog.save(tmp_path / "poster.png")
    assert "PDF" in dialog.measures.text()
    assert dialog.isVisible()
    dialog.reject()


def test_two_plots_stand_side_by_side_in_one_figure(user):
    action(user, "Figure…").trigger()
    dialog = user.dialog(FigureDialog)
    dialog.plot.setCurrentText("Before")
    dialog.beside.setCurrentText("After")
    text = "".join(ET.fromstring(dialog.picture().record().svg()).itertext())
    assert text.index("Before: plain distance") < text.index("After: learned")
    dialog.reject()


def test_a_key_between_two_plots_leaves_the_second_its_ground(user):
    figures = user.window.workspace.figures()
    image = Picture([figures["After"], figures["Error against k"]], QSize(900, 400)).record().image()
    assert np.median(pixels(image)[:, 550:, :3], axis=(0, 1)).tolist() == [255] * 3


def test_every_plot_is_the_same_as_svg_and_as_png(user):
    figures = user.window.workspace.figures()
    assert len(figures) >= 10
    for name, figure in figures.items():
        picture = Picture([figure], QSize(720, 480), 1.5).record()
        drawing, image = picture.svg(), picture.image()
        assert figure.title in "".join(ET.fromstring(drawing).itertext()), name
        expected = pixels(image)
        image.fill(0)
        with QPainter(image) as painter:
            QSvgRenderer(drawing).render(painter)
        assert expected.std() > 5, name
        assert np.abs(pixels(image) - expected).mean() < 4, name
    assert b"clip-path" in Picture([figures["After"]], QSize(720, 480)).record().svg()


def test_the_animation_moves_and_leaves_the_timeline_where_it_was(user, tmp_path):
    user.window.workspace.set_time(0.3)
    action(user, "Animation…").trigger()
    dialog = user.dialog(AnimationDialog)
    dialog.set_size(QSize(500, 220), 100)
    save_from(user, dialog, tmp_path / "timeline.gif")
    user.wait_until((tmp_path / "timeline.gif").exists)
    assert user.window.scene.time == 0.3
    with Image.open(tmp_path / "timeline.gif") as animation:
        assert (animation.size, animation.n_frames) == ((500, 220), 26)
        first = np.array(animation.convert("RGB"))
        animation.seek(25)
        moved = (np.array(animation.convert("RGB")) != first).any(axis=2)
    assert min(moved[40:, :250].mean(), moved[40:, 250:].mean()) > 0.01


def test_new_rows_come_out_as_the_command_writes_them(user, tmp_path):
    dataset, page = user.controller.dataset, user.window.workspace.new_rows
    rows = pd.DataFrame(dataset.values[::50], columns=[feature.name for feature in dataset.features])
    rows = rows.iloc[:, ::-1].assign(
        tube=["007", "008", "009"], **{dataset.label_name: dataset.class_names[0]}
    )
    rows.to_csv(tmp_path / "new.csv", index=False)
    user.window.workspace.show()
    action(user, "Add new rows…").trigger()
    user.name_the_file(tmp_path / "new.csv")
    user.wait_until(lambda: user.window.is_settled)
    assert not user.problem
    assert "tube" in [column.title for column in page.table.records.columns]
    assert "in 1 of 3 rows" in page.note.text()
    apply_to_file(
        user.controller.result,
        tmp_path / "new.csv",
        tmp_path / "command.csv",
        with_details=True,
        with_reasons=True,
    )
    command = pd.read_csv(tmp_path / "command.csv", dtype=str)
    for wanted, lacking in (
        (False, ["z1", "z2", "z3", "z4", "reason_1", "reason_2", "reason_3"]),
        (True, []),
    ):
        page.coordinates.setChecked(wanted)
        page.reasons.setChecked(wanted)
        user.click(page.save)
        user.name_the_file(tmp_path / f"{wanted}.csv")
        written = pd.read_csv(tmp_path / f"{wanted}.csv", dtype=str)
        assert written.pop("row").tolist() == ["new 1", "new 2", "new 3"]
        pd.testing.assert_frame_equal(written, command.drop(columns=lacking, errors="ignore"))

    before = (tmp_path / "new.csv").rename(tmp_path / "renamed.csv").read_bytes()
    user.window.exports.export_new_rows(False, False)
    user.dialog(QFileDialog).setOption(QFileDialog.Option.DontConfirmOverwrite)
    user.name_the_file(tmp_path / "renamed.csv")
    assert "is one of the inputs" in user.problem
    assert (tmp_path / "renamed.csv").read_bytes() == before


def test_neither_a_table_nor_a_figure_replaces_the_matrix_of_an_earlier_run(user, tmp_path):
    first = user.controller.result
    np.savetxt(tmp_path / "matrix.csv", np.eye(4), delimiter=",")
    user.controller.choose_matrix(str(tmp_path / "matrix.csv"))
    user.settle()
    user.controller.show_run(first)
    content = (tmp_path / "matrix.csv").read_bytes()
    action(user, "M…").trigger()
    user.dialog(QFileDialog).setOption(QFileDialog.Option.DontConfirmOverwrite)
    user.name_the_file(tmp_path / "matrix.csv")
    assert "is one of the inputs" in user.problem
    user.wait_until(lambda: user.window.is_settled)
    action(user, "Figure…").trigger()
    user.dialog(FigureDialog).save((tmp_path / "matrix.csv").rename(tmp_path / "matrix.svg"))
    user.settle()
    assert (tmp_path / "matrix.svg").read_bytes() == content


def test_copy_as_code(user):
    action(user, "Copy as code…").trigger()
    dialog, names = user.dialog(CodeDialog), {}
    user.click(dialog.copy_command)
    assert QGuiApplication.clipboard().text() == "lmnn fit sample:iris --preset paper"
    user.click(dialog.copy_script)
    exec(QGuiApplication.clipboard().text(), names)
    assert names["model"].objective_ == pytest.approx(user.controller.result.solution.certificate.objective)


def test_reopened_work_draws_the_same_panels(open_window, tmp_path):
    first, second = open_window(), open_window()
    first.open("sample:wine")
    first.fit()
    first.window.scene.selection.select([7])
    first.window.workspace.set_time(0.6)
    first.window.document.save_to(tmp_path / "wine.lmnn")
    first.settle()
    second.open(tmp_path / "wine.lmnn")
    first.wait_until(lambda: first.window.is_settled and second.window.is_settled)
    before, after = (each.window.workspace.figures() for each in (first, second))
    assert list(before) == list(after)
    for name in before:
        images = [Picture([figures[name]], QSize(480, 320)).record().image() for figures in (before, after)]
        assert images[0] == images[1], name


def test_a_figure_is_painted_in_strips_off_the_gui_thread_and_has_no_seams(user, monkeypatch):
    def noting(self, *arguments):
        threads.append(threading.current_thread())
        play(self, *arguments)

    action(user, "Figure…").trigger()
    dialog, threads, play = user.dialog(FigureDialog), [], Recording._play
    dialog.set_size(127, 127, 300)
    dialog.show_preview()
    recording, whole = dialog.record(), QImage(1500, 1500, QImage.Format.Format_RGB32)
    whole.fill(recording.ground)
    play(recording, whole, 1.0)
    monkeypatch.setattr(Recording, "_play", noting)
    dialog.copy()
    user.settle()
    assert len(threads) > 1
    assert threading.main_thread() not in threads
    assert np.abs(pixels(QGuiApplication.clipboard().image()) - pixels(whole)).mean() < 0.01
    QGuiApplication.clipboard().clear()
