import gc
import os
import sys
import threading

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":  # where Qt finds no fonts offscreen, and would draw each letter as a wide box
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.expandvars(r"%WINDIR%\Fonts"))

from PySide6.QtCore import QCoreApplication, QEvent, QSettings

from lmnn_core.utils.monitor import Monitor
from lmnn_gui.state import folders
from lmnn_gui.state.assessing import AUTOMATIC_KEY
from lmnn_gui.state.worker import Runner


@pytest.fixture(autouse=True)
def own_folders(qapp, tmp_path_factory, monkeypatch):
    """Settings, logs and recovery files of one test are seen by no other, nor by the user."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv(folders.HOME_VARIABLE, str(home))
    folders.configure()
    assert QSettings().allKeys() == []
    return home


@pytest.fixture(autouse=True)
def no_thread_left(qapp, monkeypatch):
    """Fails a test that leaves a job running. As in the product, only the GUI thread collects garbage.

    A discarded job's error is never heard, so an outdated stand-in would otherwise fail only now and then.
    """
    used, bad_calls = set(), []
    submit = Runner.submit

    def recording_submit(self, channel, work, *arguments, **options):
        def watched(monitor):
            try:
                return work(monitor)
            except TypeError as error:
                bad_calls.append(str(error))
                raise

        used.add(self)
        submit(self, channel, watched, *arguments, **options)

    monkeypatch.setattr(Runner, "submit", recording_submit)
    gc.disable()
    yield
    left = [runner for runner in used if runner.has_threads()]
    for runner in left:
        runner.close()
    used.clear()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(1)
    gc.enable()
    assert not left, "the test left a thread running"
    assert not bad_calls


@pytest.fixture
def runner(no_thread_left):
    """A runner whose unfinished jobs are cancelled and awaited when the test ends."""
    runner = Runner()
    yield runner
    runner.close()


@pytest.fixture
def open_window(qtbot, no_thread_left, request, monkeypatch):
    """Makes main windows, and closes them without asking when the test ends.

    Tables open with a split and the plain vote, which take one fit, unless the test uses `recommended_start`.
    """
    from gui.driving import Driver
    from lmnn_core.run.presets import recommended
    from lmnn_gui.shell.main_window import MainWindow

    def quick(dataset):
        return recommended(dataset).changed(test_share=0.3, rule="knn")

    if "recommended_start" not in request.fixturenames:
        monkeypatch.setattr("lmnn_gui.files.opener.recommended", quick)
    windows = []
    QSettings().setValue(AUTOMATIC_KEY, False)  # it costs many fits; a test that needs it turns it on

    def make():
        windows.append(MainWindow())
        windows[-1].resize(1280, 720)
        windows[-1].workspace.hide()  # drawing takes most of the time; a test that needs it shows it
        windows[-1].show()
        return Driver(windows[-1], qtbot)

    yield make
    for window in windows:
        window.close_without_asking()
        window.deleteLater()


@pytest.fixture
def recommended_start():
    """Makes tables open with the settings that users get."""


@pytest.fixture
def user(open_window):
    return open_window()


@pytest.fixture
def held_fits(monkeypatch):
    """Until the event is set, a finished fit keeps its thread busy and holds its result back."""
    from lmnn_core.run import experiment

    release, run_fit = threading.Event(), experiment.run_fit

    def held(request, monitor, warm=None):
        result = run_fit(request, Monitor(monitor.report), warm)
        while not (release.wait(0.002) or monitor.should_stop()):
            pass
        return result

    monkeypatch.setattr(experiment, "run_fit", held)
    return release
