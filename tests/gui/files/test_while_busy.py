"""Saving, exporting and closing while other work goes on."""

import subprocess
import sys
import threading
from dataclasses import replace

import pytest
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMessageBox

from gui.driving import Answer
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.export import formats as exports
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_gui.state import engine


@pytest.fixture
def working(user):
    user.open("sample:iris")
    user.fit()
    return user


@pytest.fixture
def held_report(monkeypatch):
    """The report is written once the event is set, and refused if its name says so."""
    release = threading.Event()

    def export(run, comparison, path, monitor, with_names):
        while not release.wait(0.002):
            monitor.step("Writing the report")
        if path.stem == "refused":
            raise InputError("The disk is full.")
        path.write_text("report")

    monkeypatch.setattr(exports, "export_report", export)
    return release


def fill_the_table(user):
    """One more fit of a running comparison has ended."""
    comparing = user.controller.comparing
    table = comparing.comparison or Comparison(user.controller.settings, 2, (), "So far.", "Two.", 0.5, False)
    comparing.adopt(replace(table), comparing.request.dataset)


def close_during_the_report(user, path):
    user.window.document.save_to(path.with_suffix(".lmnn"))
    user.settle()
    user.action("&Report…").trigger()
    user.name_the_file(path, wait=False)
    assert not user.window.close()


def test_closing_waits_for_an_export(working, held_report, tmp_path):
    close_during_the_report(working, tmp_path / "report.html")
    held_report.set()
    working.wait_until(lambda: not working.window.isVisible())
    assert (tmp_path / "report.html").read_text() == "report"


def test_an_export_that_fails_keeps_the_window_open(working, held_report, tmp_path):
    close_during_the_report(working, tmp_path / "refused.html")
    held_report.set()
    working.settle()
    assert working.problem == "The disk is full."
    working.action("&M…").trigger()
    working.name_the_file(tmp_path / "M.csv")
    assert working.window.isVisible()


def test_a_saved_file_is_announced_over_running_work_and_can_be_opened(working, tmp_path, monkeypatch):
    def endless(monitor):
        while not threading.Event().wait(0.01):
            monitor.step("Comparing")

    status, opened = working.window.status, []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()))
    working.window.runner.submit("endless", endless, print)
    working.wait_until(status.cancel.isVisible)
    working.action("&M…").trigger()
    working.name_the_file(tmp_path / "M.csv", wait=False)
    working.wait_until(status.open_file.isVisible)
    assert "M.csv" in status.label.text()
    assert "Comparing" in status.label.text()
    working.click(status.open_file)
    assert opened == [(tmp_path / "M.csv").as_posix()]
    controller = working.controller
    controller.adopt(controller.prepared, controller.settings, controller.runs, controller.result)
    assert status.label.text() == "Comparing"
    assert not status.open_file.isVisible()


def test_a_filling_comparison_does_not_repeat_the_question(working, tmp_path):
    working.window.document.path = tmp_path / "iris.lmnn"
    fill_the_table(working)
    working.open("sample:stripes")
    working.answer(Answer.Save)
    fill_the_table(working)
    working.settle()
    assert working.dialog(QMessageBox) is None
    assert working.controller.dataset.name == "Stripes"


def test_changes_that_never_pause_are_still_copied_for_recovery(working, own_folders, qtbot):
    def is_copied():
        fill_the_table(working)
        return bool(list(own_folders.glob("recovery/*/*.lmnn")))

    working.window.recovery._soon.setInterval(300)
    qtbot.waitUntil(is_copied, timeout=30_000)


def test_the_warm_up_heeds_stop():
    steps = []
    with pytest.raises(Cancelled):
        engine.warm_up(Monitor(steps.append, should_stop=lambda: bool(steps)))


TWO_JOBS = """
from PySide6.QtCore import QCoreApplication
from threadpoolctl import threadpool_info
from lmnn_gui.state import engine
from lmnn_gui.state.worker import Runner

def blas_threads(monitor):
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

application, runner = QCoreApplication([]), Runner()
runner.submit_first("imports", engine.import_libraries)
runner.submit("fit", blas_threads, lambda counts: print(counts - {1}))
while runner.is_busy():
    application.processEvents()
    application.thread().msleep(10)
"""


def test_blas_keeps_to_one_thread_on_every_worker():
    process = subprocess.run([sys.executable, "-c", TWO_JOBS], capture_output=True, text=True, timeout=120)
    assert process.stdout == "set()\n"
