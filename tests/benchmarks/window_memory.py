"""Whether the window's memory grows over fifty cycles of loading and fitting.

python tests/benchmarks/window_memory.py [SOURCE ...]
"""

import gc
import os
import sys
from statistics import median
from tempfile import TemporaryDirectory

import psutil
from PySide6.QtCore import QEventLoop, QObject, QTimer
from PySide6.QtWidgets import QApplication, QMessageBox

from lmnn_gui.shell.main_window import MainWindow
from lmnn_gui.state import folders

CYCLES = 50
SAMPLES = ["sample:digits", "sample:wine", "sample:breast_cancer", "sample:balance", "sample:iris"]


def settle(window):
    loop = QEventLoop()
    while True:
        QTimer.singleShot(20, loop.quit)
        loop.exec()
        if window.is_settled:
            return


def load_and_fit(window, source):
    window.opener.open(source)
    if prompt := window.findChild(QMessageBox):
        prompt.button(QMessageBox.StandardButton.Discard).click()
    settle(window)
    window.side_bar.fit_button.click()
    settle(window)
    assert len(window.controller.runs) == 1, window.problem.label.text()
    for name in window.workspace.panels:
        window.scene.set_tab(name)
        settle(window)


def measure(window, sources):
    """Resident megabytes and living Qt objects after each cycle."""
    for cycle in range(CYCLES):
        load_and_fit(window, sources[cycle % len(sources)])
        gc.collect()
        yield psutil.Process().memory_info().rss / 2**20, len(window.findChildren(QObject))


def main():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication([])
    gc.disable()  # as in the product, only the GUI thread collects
    with TemporaryDirectory() as home:
        os.environ[folders.HOME_VARIABLE] = home
        folders.configure()
        window = MainWindow()
        window.show()
        cycles = list(measure(window, sys.argv[1:] or SAMPLES))
        window.close_without_asking()
    application.quit()
    medians = []
    for start in range(0, CYCLES, 10):
        megabytes, objects = map(median, zip(*cycles[start : start + 10], strict=True))
        medians.append(megabytes)
        print(f"cycles {start + 1:2} to {start + 10}: {megabytes:6.1f} MB, {objects:.0f} Qt objects")
    print(f"last ten / second ten: {medians[-1] / medians[1]:.3f}")


if __name__ == "__main__":
    main()
