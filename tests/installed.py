"""Run against an installed copy: its window opens with its icon, fits a sample, and its report is written."""

import os
import sys
import tempfile
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

import lmnn_core
import lmnn_gui
import lmnn_resources
from lmnn_gui.shell import launch
from lmnn_gui.state import folders


def drive(window, outcome):
    """Presses Fit once the sample has loaded, and closes the window on the result."""

    def look():
        if result := window.controller.result:
            timer.stop()
            outcome.update(
                status=result.solution.status, icon=not QApplication.windowIcon().pixmap(32).isNull()
            )
            window.close_without_asking()
            QApplication.quit()
        elif window.controller.is_settled and window.side_bar.fit_button.isEnabled():
            window.side_bar.fit_button.click()

    timer = QTimer(window, interval=100, timeout=look)
    timer.start()
    QTimer.singleShot(240_000, QApplication.quit)
    return window


def main(site):
    for package in (lmnn_core, lmnn_gui, lmnn_resources):
        assert Path(package.__file__).resolve().is_relative_to(site), package.__file__
    outcome, make_window = {}, launch.MainWindow
    launch.MainWindow = lambda: drive(make_window(), outcome)
    with tempfile.TemporaryDirectory() as home:
        os.environ[folders.HOME_VARIABLE] = home
        launch.run_window("sample:wine")
        assert outcome == {"status": "optimal", "icon": True}, outcome

        from lmnn_core.cli import main as lmnn

        run, report = Path(home, "run.lmnn"), Path(home, "report.html")
        lmnn_core.fit_file("sample:iris").save(run)
        lmnn(["export", str(run), str(report)], standalone_mode=False)
        assert "<svg" in report.read_text("utf-8")
    print("The installed copy works.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
