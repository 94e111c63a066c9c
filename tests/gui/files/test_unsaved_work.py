"""Saving, the prompt, recovery after a crash, and faults in the program."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMessageBox

from gui.driving import Answer
from gui.files.test_opening import cells
from lmnn_core.data.dataset import Role
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.project.file import open_project
from lmnn_gui.dialogs.error_report import ExceptionReporter, log_path


@pytest.fixture
def working(user):
    user.open("sample:iris")
    user.fit()
    return user


def recovery_files(home):
    return list(home.glob("recovery/*/*.lmnn"))


def test_saved_work_comes_back_in_another_window(working, open_window, tmp_path):
    working.controls["passes"].box.setValue(2)
    working.fit()
    working.click_run(1)
    working.controls["seed"].box.setValue(4)
    working.window.scene.selection.select([3, 5])
    working.press(Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    working.name_the_file(tmp_path / "mu 0.5")
    assert not working.window.isWindowModified()

    later = open_window()
    later.open(tmp_path / "mu 0.5.lmnn")
    assert later.controller.settings == working.controller.settings
    assert later.controller.result is later.controller.runs[0]
    assert later.controller.is_out_of_date
    for run, saved in zip(later.controller.runs, working.controller.runs, strict=True):
        np.testing.assert_array_equal(run.solution.matrix, saved.solution.matrix)
    assert later.window.scene.selection.rows.tolist() == [3, 5]
    assert not later.window.isWindowModified()
    later.fit()
    assert later.window.isWindowModified()


def test_a_comparison_is_work_to_save_and_belongs_to_its_data(user, tmp_path):
    user.open("sample:iris")
    comparison = Comparison(user.controller.settings, 2, (), "No clear difference.", "Two splits.", 0.5, True)
    user.controller.comparing.adopt(comparison, user.controller.dataset)
    assert user.window.isWindowModified()
    user.window.document.save_to(tmp_path / "iris.lmnn")
    user.settle()
    user.open("sample:stripes")
    assert user.window.document.project().comparison is None
    user.open(tmp_path / "iris.lmnn")
    assert user.controller.comparing.comparison == comparison
    assert not user.window.isWindowModified()


def test_work_saved_with_settings_that_its_data_refuses_still_opens(user, tmp_path):
    shapes = ["{x},{y},whole", "{x},{y},whole", ",{y},holed", "{x},,holed"]
    rows = (shapes[row % 4].format(x=row % 7 + 0.5, y=row % 5 + 0.25) for row in range(32))
    (tmp_path / "holes.csv").write_text("x,y,class\n" + "\n".join(rows))
    user.open(tmp_path / "holes.csv")
    user.fit()
    user.controller.edit(missing="drop")
    user.settle()
    assert user.problem
    user.window.document.save_to(tmp_path / "holes.lmnn")
    user.settle()
    user.window.document.close()
    user.open(tmp_path / "holes.lmnn")
    assert len(user.controller.runs) == 1


def test_the_prompt_cancels_or_saves_before_other_data_opens(working, tmp_path):
    working.open("sample:stripes")
    assert "1 run" in working.dialog(QMessageBox).text()
    working.answer(Answer.Cancel)
    working.settle()
    assert working.controller.dataset.name == "Iris"

    working.open("sample:stripes")
    working.answer(Answer.Save)
    working.name_the_file(tmp_path / "iris")
    assert working.controller.dataset.name == "Stripes"
    assert len(open_project(tmp_path / "iris.lmnn").runs) == 1
    assert working.window.document.path is None


def test_a_failed_save_keeps_the_window_open(working, tmp_path):
    working.window.document.path = tmp_path / "gone" / "iris.lmnn"
    working.window.close()
    working.answer(Answer.Save)
    working.settle()
    assert working.window.isVisible()
    assert "gone" in working.problem
    assert working.window.document.is_unsaved


@pytest.mark.parametrize(("answer", "runs"), [(Answer.Cancel, 2), (Answer.Save, 2), (Answer.Discard, 1)])
def test_saving_over_what_another_window_saved_asks_first(working, open_window, tmp_path, answer, runs):
    path, other = tmp_path / "iris.lmnn", open_window()
    working.window.document.save_to(path)
    working.settle()
    other.open(path)
    other.fit()
    other.window.document.save()
    other.settle()
    working.window.document.save()
    working.settle()
    assert "has changed" in working.dialog(QMessageBox).text()
    working.answer(answer)
    if answer == Answer.Save:
        working.name_the_file(tmp_path / "mine.lmnn")
        assert len(open_project(tmp_path / "mine.lmnn").runs) == 1
    working.settle()
    assert len(open_project(path).runs) == runs


def test_saves_in_quick_succession_ask_nothing(working, tmp_path):
    working.window.document.save_to(tmp_path / "iris.lmnn")
    working.settle()
    for name in ("first", "second"):
        working.controller.rename_run(working.controller.result, name)
        working.window.document.save()
    working.wait_until(lambda: not working.window.document.needs_asking)
    assert open_project(tmp_path / "iris.lmnn").run_names == ("second",)


def test_closing_waits_for_a_save(working, tmp_path):
    working.window.document.save_to(tmp_path / "iris.lmnn")
    working.window.close()
    working.wait_until(lambda: not working.window.isVisible())
    assert len(open_project(tmp_path / "iris.lmnn").runs) == 1


def test_closing_during_a_fit_leaves_no_thread(user, held_fits):
    user.open("sample:iris")
    user.controller.fit()
    assert user.window.close()
    assert not user.window.runner.has_threads()
    assert user.controller.runs == ()


def test_the_recovery_copy_is_not_offered_while_its_window_lives_and_goes_with_it(
    working, open_window, own_folders
):
    working.window.recovery._soon.setInterval(0)
    working.wait_until(lambda: recovery_files(own_folders))
    other = open_window()
    other.window.recovery.offer_lost_work()
    assert not other.window.offer.isVisible()
    working.window.close()
    working.answer(Answer.Discard)
    assert not list(own_folders.glob("recovery/*"))


CRASH = """
import os
from PySide6.QtWidgets import QApplication
from lmnn_core.project.file import open_project
from lmnn_gui.state import folders
from lmnn_gui.shell.main_window import MainWindow

application = QApplication([])
folders.configure()
window = MainWindow()
project = open_project(os.environ["SAVED"])
window.controller.result_shown.disconnect()  # nothing to draw, so that the engine is never imported
window.controller.adopt(project.run().data, project.settings, project.runs, project.run())
window.recovery.save_now()
while window.runner.is_busy():
    application.processEvents()
os._exit(9)
"""


def test_work_is_offered_back_after_a_crash(working, open_window, own_folders, tmp_path):
    working.window.document.save_to(tmp_path / "iris.lmnn")
    working.settle()
    environment = os.environ | {"SAVED": str(tmp_path / "iris.lmnn")}
    assert subprocess.run([sys.executable, "-c", CRASH], env=environment, timeout=120).returncode == 9

    undecided = open_window()
    undecided.window.recovery.offer_lost_work()
    undecided.window.close()
    later = open_window()
    later.window.recovery.offer_lost_work()
    later.wait_until(later.window.offer.buttons["Restore"].isVisible)
    later.click(later.window.offer.buttons["Restore"])
    later.settle()
    matrix = working.controller.result.solution.matrix
    np.testing.assert_array_equal(later.window.scene.result.solution.matrix, matrix)
    assert later.window.isWindowModified()
    assert not later.window.offer.isVisible()
    assert len(recovery_files(own_folders)) == 1
    later.window.document.save_to(tmp_path / "back.lmnn")
    later.settle()
    assert not recovery_files(own_folders)


def test_a_fault_is_shown_once_and_logged_and_the_work_is_secured(working, own_folders, monkeypatch):
    reporter = ExceptionReporter(working.window, working.window.recovery.save_now)
    monkeypatch.setattr(sys, "excepthook", reporter)
    for _ in range(3):
        working.window.runner.submit("faulty", lambda monitor: {}["<温度>"], print)
        working.settle()
    working.click(reporter.dialog.copy)
    copied = QGuiApplication.clipboard().text()
    assert copied.count("KeyError: '<温度>'") == 1
    assert copied.strip() == log_path().read_text(encoding="utf-8").strip()
    assert len(open_project(*recovery_files(own_folders)).runs) == 1
    assert working.window.scene.result is working.controller.runs[0]


def test_a_notice_of_replicates_is_saved_with_its_remedy(user, tmp_path):
    rows = (
        f"{300 + n // 6}_{n % 6 + 1},{n // 6 * 7 % 31}.{n % 6},{n // 6 * 5 % 17}.5,{'ab'[n // 6 % 2]}"
        for n in range(120)
    )
    (tmp_path / "mice.csv").write_text("id,x,y,class\n" + "\n".join(rows))
    user.open(tmp_path / "mice.csv")
    user.window.document.save_to(tmp_path / "mice.lmnn")
    user.settle()
    user.open(tmp_path / "mice.lmnn")
    notice = next(each for each in user.controller.notices if each.code == "grouped")
    assert notice.remedy.changes["no_groups"] is True


def test_changed_roles_alone_are_asked_about(user, tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(cells(","))
    user.open(path)
    assert not user.window.document.is_unsaved
    user.window.opener.read_again({"roles": {"height": Role.IGNORED}})
    user.settle()
    assert not user.window.close()
    assert "your choices under Columns" in user.dialog(QMessageBox).text()
    user.answer(Answer.Cancel)
