"""What a user does in the main window, for tests and benchmarks."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMessageBox

Answer = QMessageBox.StandardButton
PATIENCE_MS = 240_000  # the first fit after an install compiles the kernels


def choose(control, value):
    control.box.setCurrentIndex(control.box.findData(value))


class Driver:
    def __init__(self, window, qtbot):
        self.window, self.qtbot = window, qtbot
        self.controller, self.side_bar = window.controller, window.side_bar
        self.controls = self.side_bar.form.controls

    def wait_until(self, condition):
        """Gives up at once after an error in the event loop, which fails the test anyway."""
        errors = self.qtbot._request.node.qt_exception_capture_manager.exceptions
        self.qtbot.waitUntil(lambda: bool(errors or condition()), timeout=PATIENCE_MS)
        assert not errors

    def settle(self):
        """Waits for the results, and not for points that are still gliding to their places."""
        self.wait_until(lambda: self.controller.is_settled and not self.window.runner.is_busy())

    def click(self, button):
        assert button.isVisible()
        assert button.isEnabled()
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.window.activateWindow()
        self.wait_until(self.window.isActiveWindow)
        QTest.keyClick(self.window.focusWidget() or self.window, key, modifier)

    def open(self, source):
        self.window.opener.open(str(source))
        self.settle()

    def fit(self):
        self.click(self.side_bar.fit_button)
        self.settle()
        return self.controller.result

    def click_run(self, place):
        runs = self.side_bar.runs
        spot = runs.visualItemRect(runs.item(place)).center()
        QTest.mouseClick(runs.viewport(), Qt.MouseButton.LeftButton, pos=spot)

    def action(self, text):
        return next(action for action in self.window.findChildren(QAction) if action.text() == text)

    def dialog(self, kind):
        return next((dialog for dialog in self.window.findChildren(kind) if dialog.isVisible()), None)

    def answer(self, answer):
        self.click(self.dialog(QMessageBox).button(answer))

    def name_the_file(self, path, *, wait=True):
        dialog = self.dialog(QFileDialog)
        dialog.setDirectory(str(path.parent))
        dialog.findChild(QLineEdit, "fileNameEdit").setText(path.name)
        dialog.accept()
        if wait:
            self.settle()

    @property
    def problem(self):
        banner = self.window.problem
        return banner.label.text() if banner.isVisible() else ""
