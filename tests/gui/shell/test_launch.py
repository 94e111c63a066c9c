"""`lmnn-gui` as a process, and what the window remembers between launches."""

import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QAbstractSlider, QAbstractSpinBox, QComboBox, QScrollBar

from lmnn_gui import app, theme
from lmnn_gui.dialogs.help import ExplanationDialog
from lmnn_gui.shell import launch
from lmnn_gui.shell.platform_check import explain_qt_failure

WATCHED_LAUNCH = """
import sys
from lmnn_gui import app
from lmnn_gui.shell import main_window
from lmnn_gui.state import engine

def on_first_paint(window, event):
    main_window.MainWindow.paintEvent = lambda *_: None
    heavy = {"sklearn", "numba", "cvxpy", "scipy", "pandas"} & set(sys.modules)
    print(sorted(heavy), window.windowIcon().pixmap(32).isNull(), started)
    QTimer.singleShot(0, window.close)

from PySide6.QtCore import QTimer
started = []
engine.import_libraries = lambda: started.append("imports")
engine.warm_up = lambda monitor: started.append("warm-up")
main_window.MainWindow.paintEvent = on_first_paint
try:
    app.main([])
finally:
    print(started)
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a screen")


def python(*arguments, environment=None):
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=120
    )


def test_the_window_is_painted_before_the_engine_loads():
    process = python("-c", WATCHED_LAUNCH)
    assert process.stdout.splitlines() == ["[] False []", "['imports', 'warm-up']"]
    assert process.returncode == 0


def test_the_window_gets_streams_where_pythonw_gives_none(monkeypatch):
    def run_window(_):
        with sys.stdout as output, sys.stderr as errors:
            return output.write("μ") + errors.write("μ")

    monkeypatch.setattr(launch, "run_window", run_window)
    with redirect_stdout(None), redirect_stderr(None), pytest.raises(SystemExit, match="2"):
        app.main([])


@on_linux
def test_a_missing_screen_is_named():
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    process = python("-m", "lmnn_gui", environment={k: v for k, v in os.environ.items() if k not in unset})
    assert process.returncode == 1
    assert process.stderr.startswith("Error: There is no screen")


@pytest.mark.parametrize(
    ("complaint", "advice"),
    [
        ("libxcb-cursor.so.0: cannot open shared object file", "apt install libxcb-cursor0"),
        ("libxkbcommon-x11.so.0: cannot open shared object file", "apt install libxkbcommon-x11-0"),
        ("libEGL.so.1: cannot open shared object file", "apt install libegl1"),
        ("could not connect to display :7\nxcb-cursor0 is needed", "the display :7 does not answer"),
    ],
)
def test_qt_s_complaints_become_advice(complaint, advice):
    assert advice in explain_qt_failure(complaint)


def test_the_layout_and_the_colours_are_remembered(open_window):
    user = open_window()
    user.open("sample:iris")
    user.click(user.side_bar.form.more)
    user.window.menus.live.trigger()
    user.window.menus.appearances["dark"].trigger()
    user.window.close()
    theme.apply("light")
    later = open_window()
    assert theme.colours() is theme.DARK
    assert later.side_bar.form.more.is_open
    assert not later.controller.follows_sliders
    later.window.menus.appearances["system"].trigger()


def test_every_control_has_a_name_and_a_tooltip_and_no_shortcut_is_taken_twice(user):
    user.open("sample:wine")
    for page in (user.side_bar, user.window.welcome):
        for kind in (QAbstractButton, QAbstractSlider, QAbstractSpinBox, QComboBox):
            for control in page.findChildren(kind):
                if not isinstance(control, QScrollBar):
                    assert control.accessibleName() or control.text()
                    assert control.toolTip()
    actions = [action for action in user.window.findChildren(QAction) if not action.isSeparator()]
    wide = [action for action in actions if action.shortcutContext() == Qt.ShortcutContext.WindowShortcut]
    keys = [key.toString() for action in wide for key in action.shortcuts()]
    assert "F5" in keys
    assert len(keys) == len(set(keys))


def test_the_explanation_draws_a_row_that_loses_its_impostors(user):
    user.press(Qt.Key.Key_F1)
    user.settle()
    dialog = user.dialog(ExplanationDialog)
    assert dialog.before.shown.impostors > 0
    assert dialog.after.shown.impostors == 0
    assert f"(was {dialog.before.shown.impostors})" in dialog.after.title
