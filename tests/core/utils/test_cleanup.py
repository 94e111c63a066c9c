"""However a program ends, nothing of it stays: no process, and nothing in the temporary folder."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from waiting import wait_until

# Busy in every way at once: two workers that share an array, a child that holds the GIL, and a workbook.
BUSY = """
import io, sys, threading, time, numpy
from pathlib import Path
from lmnn_core.export.spreadsheet import Sheet, write_workbook
from lmnn_core.geometry.compute.child_process import child_process
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.validation.jobs import in_processes

def begin(name):
    Path(name).touch()
    time.sleep(600)

def in_child():
    with child_process("builtins:exec", SILENT) as call:
        call("open('child', 'w').close(); sum(range(10**11))")

jobs = [(name, lambda *_, name=name: begin(name)) for name in ("first", "second")]
threading.Thread(target=in_child).start()
threading.Thread(target=list, args=[in_processes(2, numpy.ones(10**6), jobs, SILENT)]).start()
write_workbook(io.BytesIO(), [Sheet.of("a", ["x"], [[1]])], Monitor(lambda _: begin("workbook")))
"""


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture
def start(tmp_path):
    """Starts a script with a temporary folder of its own."""
    (tmp_path / "temp").mkdir()
    environment = os.environ | {"TMPDIR": str(tmp_path / "temp")}
    return lambda script: subprocess.Popen(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


@pytest.mark.parametrize("how", ["terminate", "kill", "kill its group"])
def test_nothing_outlives_a_program_that_is_killed(start, tmp_path, how):
    if how == "kill its group" and os.name != "posix":
        pytest.skip("needs process groups")
    program, family = start(BUSY), []
    try:
        signs = [tmp_path / name for name in ("first", "second", "child", "workbook")]
        wait_until(lambda: all(sign.exists() for sign in signs), 120)
        family = psutil.Process(program.pid).children(recursive=True)
        assert len(family) >= 3
        assert list((tmp_path / "temp").iterdir())
        if how == "kill its group":
            os.killpg(program.pid, signal.SIGKILL)
        else:
            getattr(program, how)()
        wait_until(lambda: not any(map(is_alive, family)), 15)
        assert not list((tmp_path / "temp").iterdir())
    finally:
        program.kill()
        program.wait()
        for process in filter(is_alive, family):
            process.kill()


def test_an_ordinary_end_leaves_nothing_and_spares_what_is_no_longer_in_use(start, tmp_path):
    script = """
from pathlib import Path
from lmnn_core.utils.cleanup import cleared_if_killed, lasting_folder
(lasting_folder() / "shared").touch()
with cleared_if_killed(Path("kept")):
    Path("kept").touch()
"""
    assert start(script).wait() == 0
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["kept", "temp"]
