"""Starts Qt, shows the window, and only then loads the engine."""

import gc
import os
import signal
import sys
from importlib.resources import files

import click
from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from lmnn_gui.dialogs.error_report import ExceptionReporter
from lmnn_gui.shell.main_window import MainWindow
from lmnn_gui.shell.platform_check import explain_qt_failure
from lmnn_gui.shell.status_bar import WARM_UP
from lmnn_gui.state import engine, folders


def run_window(file: str | None) -> int:
    application = _start_qt()
    folders.configure()
    application.setWindowIcon(QIcon(str(files("lmnn_resources") / "icon.svg")))
    # A collection that began on a worker thread would destroy Qt objects there.
    collector = GarbageCollector()
    window = MainWindow()
    sys.excepthook = ExceptionReporter(window, window.recovery.save_now)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    window.show()
    application.processEvents()
    window.runner.submit_first("imports", engine.import_libraries)
    # Frozen, the libraries' objects no longer slow each collection.
    window.runner.submit(WARM_UP, engine.warm_up, lambda _: gc.freeze())
    window.recovery.offer_lost_work()
    if file:
        window.opener.open(file)
    status = application.exec()
    window.runner.close()
    collector.timer.stop()
    return status


def _start_qt() -> QApplication:
    complaints: list[str] = []

    def listen(kind: QtMsgType, _: QMessageLogContext, message: str) -> None:
        complaints.append(message)
        if kind == QtMsgType.QtFatalMsg:
            click.ClickException(explain_qt_failure("\n".join(complaints))).show()
            os._exit(1)  # Qt aborts as soon as this returns

    qInstallMessageHandler(listen)
    application = QApplication(sys.argv[:1])
    qInstallMessageHandler(None)
    return application
