"""Edits, new rows and Reload, in the real window."""

import csv
import re
import shutil
import time

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QGuiApplication, QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from gui.driving import Answer
from lmnn_core.analysis.projection import Kind, View
from lmnn_core.data.edits import edit
from lmnn_core.data.edits.edited_dataset import edits_of
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.export import formats
from lmnn_core.project.file import open_project
from lmnn_gui.dialogs.class_edits import ClassesDialog, LabelDialog
from lmnn_gui.plots.figure_files import Picture
from lmnn_gui.state import live

WRONG = 4  # this row lies among "a", and the file calls it "c"
NEW = "id\tx\ty\nnear b\t10\t0.2\nfar\t0\t900\n"


@pytest.fixture
def table(tmp_path):
    random = np.random.default_rng(0)
    names = ["c" if row == WRONG else "abc"[row // 15] for row in range(45)]
    points = random.normal(size=(45, 2)) + [[10 * (row // 15), 0] for row in range(45)]
    lines = [f"s{row},{x:.3f},{y:.3f},{names[row]}" for row, (x, y) in enumerate(points)]
    (tmp_path / "table.csv").write_text("\n".join(["id,x,y,class", *lines]))
    return tmp_path / "table.csv"


@pytest.fixture
def user(user, table, monkeypatch):
    """With one run, which counts as too slow to follow edits."""
    monkeypatch.setattr(live, "LIVE_SECONDS", 0)
    user.window.workspace.show()
    user.open(table)
    user.fit()
    return user


def classes(user):
    dataset = user.controller.dataset
    return dict(zip(dataset.notes["id"], np.array(dataset.class_names)[dataset.labels].tolist(), strict=True))


def do(user, action):
    assert action.isEnabled()
    action.trigger()
    user.settle()


def label(user, rows, name):
    user.window.scene.selection.select(rows)
    user.window.edits.label.trigger()
    dialog = user.dialog(LabelDialog)
    dialog.name.setEditText(name)
    dialog.accept()
    user.settle()


def lines(table):
    return [[column.cell(row) for column in table.records.columns] for row in table.records.rows]


def paste(user):
    QGuiApplication.clipboard().setText(NEW)
    do(user, user.window.edits.paste_rows)


def spot(plot, point):
    return (QPointF(*plot.to_pixels(point[None])[0]) + plot.box.pos()).toPoint()


def test_a_suggestion_is_accepted_the_ranking_stays_and_undo_brings_the_run_back(user):
    scene, edits, page = user.window.scene, user.window.edits, user.window.workspace.panels["Doubtful labels"]
    scene.set_tab("Doubtful labels")
    user.click(page.start)
    user.settle()
    run = user.controller.result
    assert lines(page.table)[0][:3] == ["6 (s4)", "c", "a"]
    user.click(page.select)
    user.click(page.accept)
    user.settle()
    assert (classes(user)["s4"], user.controller.result, scene.selection.current) == ("a", None, WRONG)
    assert lines(page.table)[0][::4] == ["6 (s4)", "edited since"]
    do(user, edits.undo)
    assert (classes(user)["s4"], user.controller.result) == ("c", run)
    assert not user.window.aside.isVisible()
    do(user, edits.redo)
    assert classes(user)["s4"] == "a"


def test_quick_runs_follow_edits_as_one_run_and_rows_left_out_come_back(user, monkeypatch):
    monkeypatch.setattr(live, "LIVE_SECONDS", 1e6)
    scene, plot, first = user.window.scene, user.window.workspace.plots.before, classes(user)
    QTest.mouseClick(plot.viewport(), Qt.MouseButton.RightButton, pos=spot(plot, plot.points[20]))
    assert user.window.edits.row_menu.isVisible()
    user.window.edits.row_menu.hide()
    do(user, user.window.edits.leave_out)
    scene.selection.select([30])
    user.window.editing.apply(edit.leave_out([2]))
    user.window.editing.apply(edit.leave_out([3]))
    user.settle()
    assert first.keys() - classes(user).keys() == {"s0", "s1", "s20"}
    assert scene.data.dataset.notes["id"][scene.selection.rows].tolist() == ["s31"]
    assert [len(run.data.dataset.labels) for run in user.controller.runs] == [45, 42]
    scene.set_tab("Edits")
    page = user.window.workspace.panels["Edits"]
    page.table.selectRow(2)
    assert lines(page.table)[2] == ["22 (s20)", "b", "left out"]
    user.click(page.restore)
    user.settle()
    assert first.keys() - classes(user).keys() == {"s0", "s1"}


def test_an_undo_is_not_overturned_by_the_fit_of_that_edit(user, held_fits):
    first = user.controller.result
    label(user, [0], "b")
    user.controller.fit()
    user.window.edits.undo.trigger()
    held_fits.set()
    user.settle()
    assert (classes(user)["s0"], user.controller.runs) == ("a", (first,))


def test_an_impossible_edit_says_why_and_changes_nothing(user):
    dataset = user.controller.dataset
    label(user, range(45), "a")
    assert "two classes" in user.problem
    assert user.controller.dataset is dataset
    assert not user.window.edits.undo.isEnabled()


def test_merged_and_typed_names_stay_text_and_other_classes_keep_their_colours(user, tmp_path):
    name, workspace = "=<b>x</b>&y", user.window.workspace
    colour = user.window.scene.style.class_markers(user.controller.dataset)[2]
    user.window.edits.classes.trigger()
    dialog = user.dialog(ClassesDialog)
    for place in (0, 1):
        dialog.classes.item(place).setSelected(True)
    dialog.name.setEditText(name)
    dialog.accept()
    user.settle()
    label(user, [44], name)
    dataset = user.controller.dataset
    assert dataset.class_names == (name, "c")
    assert user.window.scene.style.class_markers(dataset)[1] == colour
    assert workspace.plots.legends.colours.item(0).text() == name
    assert "</b>&&y" in user.window.edits.undo.text()
    user.window.scene.set_tab("Edits")
    cell = workspace.panels["Edits"].table.records.index(0, 2)
    assert (
        cell.data()
        == QTextDocumentFragment.fromHtml(cell.data(Qt.ItemDataRole.ToolTipRole)).toPlainText()
        == name
    )
    user.action("Correcte&d table…").trigger()
    user.name_the_file(tmp_path / "corrected.csv")
    assert list(csv.reader((tmp_path / "corrected.csv").read_text().splitlines()))[-1][-2] == f"'{name}"


def bring_back(user):
    user.click(user.window.aside.buttons["Bring them back"])
    user.settle()


def test_edits_that_are_set_aside_are_asked_about_copied_and_saved(user, open_window, own_folders, tmp_path):
    user.window.document.save_to(tmp_path / "work.lmnn")
    user.settle()
    label(user, [0], "b")
    user.click_run(0)
    assert classes(user)["s0"] == "a"
    assert not user.window.close()
    assert "set aside" in user.dialog(QMessageBox).text()
    user.window.recovery.save_now()
    user.settle()
    assert len(open_project(*own_folders.glob("recovery/*/work.lmnn")).set_aside) == 1
    user.answer(Answer.Save)
    user.wait_until(lambda: not user.window.isVisible())

    later = open_window()
    later.open(tmp_path / "work.lmnn")
    bring_back(later)
    assert classes(later)["s0"] == "b"
    assert not later.window.aside.isVisible()
    assert not later.window.isWindowModified()


def test_edits_set_aside_later_do_not_displace_the_earlier_ones(user):
    for row in (0, 1):
        label(user, [row], "b")
        user.click_run(0)
    seen = []
    for _ in range(2):
        bring_back(user)
        seen.append(classes(user)["s0"] + classes(user)["s1"])
    assert seen == ["ab", "ba"]
    user.click(user.window.aside.buttons["Discard"])
    assert (user.controller.set_aside, classes(user)["s0"]) == ((), "b")


def test_an_edit_that_is_still_being_applied_is_asked_about(user, tmp_path):
    user.window.document.save_to(tmp_path / "work.lmnn")
    user.settle()
    user.window.editing.apply(edit.leave_out([2]))
    assert not user.window.close()
    user.wait_until(lambda: user.dialog(QMessageBox))
    assert "1 edit" in user.dialog(QMessageBox).text()


@pytest.mark.parametrize("source", ["sample:iris", "work.lmnn"])
def test_an_edit_made_while_other_data_is_read_is_asked_about(user, tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    user.window.document.save_to(tmp_path / "work.lmnn")
    user.settle()
    user.window.opener.open(source)
    user.window.editing.apply(edit.leave_out([2]))
    user.wait_until(lambda: user.dialog(QMessageBox))
    user.answer(Answer.Cancel)
    assert len(classes(user)) == 44


def test_the_comparison_of_the_rows_before_an_edit_is_saved_too(user, open_window, tmp_path):
    comparison = Comparison(user.controller.settings, 2, (), "No clear difference.", "Two splits.", 0.5, True)
    user.controller.comparing.adopt(comparison, user.controller.dataset)
    label(user, [0], "b")
    user.window.document.save_to(tmp_path / "work.lmnn")
    user.settle()
    later = open_window()
    later.open(tmp_path / "work.lmnn")
    later.click_run(0)
    assert later.controller.comparing.comparison == comparison
    assert not later.window.isWindowModified()


def test_reload_finds_an_edited_row_again_and_names_one_that_is_gone(user, table):
    label(user, [3, 9], "b")
    user.controller.edit(n_neighbors=2)
    header, *rows = table.read_text().splitlines()
    table.write_text("\n".join([header, *rows[:9][::-1], *rows[10:]]))
    do(user, user.window.menus.reload)
    assert [classes(user)[name] for name in ("s3", "s5")] == ["b", "a"]
    assert "row 11" in user.problem
    assert (user.controller.settings.solver.n_neighbors, len(user.controller.runs)) == (2, 1)


def test_new_rows_are_judged_drawn_linked_saved_and_labelled(user, tmp_path):
    workspace, metric = user.window.workspace, user.controller.result.metric
    page, plot = workspace.panels["New rows"], workspace.plots.after
    paste(user)
    user.wait_until(lambda: workspace.is_settled)
    assert user.controller.result.metric is metric
    near, far = lines(page.table)
    assert (near[:2], near[4], far[4]) == (["new 1 (near b)", "b"], "", "Unfamiliar in y")
    assert {classes(user)[name] for name in re.findall(r"s\d+", near[5])} == {"b"}
    QTest.mouseClick(plot.viewport(), Qt.MouseButton.LeftButton, pos=spot(plot, plot.new_points[0]))
    assert page.table.records.marked.tolist() == [True, False]
    assert b"1 unfamiliar" in Picture([plot], QSize(800, 600)).record().svg()
    user.click(page.accept)
    user.settle()
    assert (classes(user)["near b"], [line[0] for line in lines(page.table)]) == ("b", ["new 2 (far)"])
    user.fit()
    user.window.document.save_to(tmp_path / "work.lmnn")
    user.settle()
    user.open(tmp_path / "work.lmnn")
    assert (len(user.controller.runs), lines(page.table)[0][4]) == (2, "Unfamiliar in y")
    user.click(page.remove)
    user.settle()
    assert (classes(user)["near b"], lines(page.table)) == ("b", [])


def test_edits_alone_are_unsaved_work_and_come_back_after_a_crash(user, open_window, own_folders):
    user.controller.remove_run(user.controller.result)
    assert not user.window.isWindowModified()
    user.window.recovery._soon.setInterval(0)
    label(user, [0], "b")
    user.wait_until(lambda: list(own_folders.glob("recovery/*/work.lmnn")))
    user.settle()
    # A folder without a living lock is what a crash leaves.
    shutil.copytree(next(own_folders.glob("recovery/*/")), own_folders / "recovery" / "lost")
    user.window.close()
    assert "1 edit" in user.dialog(QMessageBox).text()
    user.answer(Answer.Discard)
    later = open_window()
    later.window.recovery.offer_lost_work()
    later.window.offer.buttons["Restore"].click()
    later.settle()
    assert classes(later)["s0"] == "b"
    do(later, later.window.edits.undo)
    assert edits_of(later.controller.dataset) == ()


def test_a_row_has_one_number_in_the_window_the_tables_and_the_report(user, table, tmp_path):
    header, *rows = table.read_text().splitlines()
    table.write_text("\n".join([header, *(f"11{row[1:]}" for row in rows)]))
    do(user, user.window.menus.reload)
    run, page = user.fit(), user.window.workspace.panels["Rows"]
    user.window.scene.set_tab("Rows")
    user.wait_until(lambda: user.window.is_settled)
    assert lines(page.table)[0][0] == "6 (id 114)"
    formats.export_table(run, "losses", tmp_path / "losses.csv")
    assert (tmp_path / "losses.csv").read_text().splitlines()[1].startswith("6,114,")
    formats.export_report(run, None, tmp_path / "report.html")
    assert re.search(r"<tr>\s*<t[dh][^>]*>6</t[dh]>", (tmp_path / "report.html").read_text("utf-8"))


def test_a_matrix_from_a_file_stands_beside_the_optimum_and_can_be_cleared(user, tmp_path):
    first, form = user.controller.result, user.side_bar.form
    formats.export_metric(first, tmp_path / "m.npz")
    user.window.menus.matrix.trigger()
    user.name_the_file(tmp_path / "m.npz")
    run = user.controller.result
    assert run.loss_comparison.loss == pytest.approx(first.objective, rel=0.01)
    assert run.loss_comparison.sentence in user.window.workspace.headline.shown.cautions[0].text
    assert "m.npz" in user.side_bar.runs.item(0).text()
    assert "Matrix M" in user.window.workspace.figures()
    form.matrix.clear.click()
    assert user.controller.settings == first.settings


def test_an_edit_keeps_the_tsne_map_and_the_hidden_classes(user, monkeypatch):
    embedded, scene = [], user.window.scene
    monkeypatch.setattr(
        "lmnn_core.analysis.projection.embed", lambda rows, *_: embedded.append(rows) or rows[:, :2]
    )
    scene.set_view(View(Kind.TSNE))
    scene.selection.hide_classes(frozenset({2}))
    user.settle()
    label(user, [WRONG], "a")
    assert (scene.projection.view.kind, len(embedded)) == (Kind.TSNE, 2)
    user.window.editing.apply(edit.leave_out(user.controller.dataset.row_keys[:15]))
    user.settle()
    assert (scene.projection.view.kind, len(scene.projection.before.points)) == (Kind.TSNE, 30)
    assert [scene.data.dataset.class_names[each] for each in scene.selection.hidden_classes] == ["c"]


def test_the_classes_of_new_rows_are_saved_as_the_page_shows_them(user, tmp_path):
    page = user.window.workspace.new_rows
    paste(user)
    user.click(page.save)
    user.name_the_file(tmp_path / "classes.csv")
    near, far = csv.DictReader((tmp_path / "classes.csv").read_text("utf-8-sig").splitlines())
    assert [f"{near['row']} ({near['id']})", near["predicted"], f"{float(near['confidence']):.0%}"] == lines(
        page.table
    )[0][:3]
    assert (near["unfamiliar"], far["unfamiliar"], far["unfamiliar_in"]) == ("no", "yes", "y")


def test_new_rows_that_lack_a_column_come_in_with_one_click(user):
    paste(user)
    QGuiApplication.clipboard().setText("id\tx\nshort\t10\n")
    do(user, user.window.edits.paste_rows)
    assert "lacks the column 'y'" in user.window.remark.label.text()
    user.click(user.window.remark.buttons["Take as zero"])
    user.settle()
    assert user.controller.dataset.unlabelled.values.tolist() == [[10, 0.2], [0, 900], [10, 0]]


def test_judging_new_rows_can_be_stopped_and_taken_up_again(user, monkeypatch):
    page, status = user.window.workspace.new_rows, user.window.status

    def endless(run, values, monitor):
        while True:
            monitor.step("Judging the new rows")
            time.sleep(0.005)

    with monkeypatch.context() as patch:
        patch.setattr("lmnn_core.run.predictions.describe_rows", endless)
        QGuiApplication.clipboard().setText(NEW)
        user.window.edits.paste_rows.trigger()
        user.wait_until(lambda: status.cancel.isVisible() and "Judging" in status.label.text())
        user.click(status.cancel)
        user.settle()
    assert (page.note.text(), page.save.isVisible()) == ("Stopped.", False)
    user.click(page.again)
    user.settle()
    assert (lines(page.table)[0][:2], page.again.isVisible()) == (["new 1 (near b)", "b"], False)
