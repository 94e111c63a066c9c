"""Makes processes and temporary files end with the program, even if it is killed.

A killed program runs no `finally`, so it tells `janitor.py`, a process of its own, what it has in use.
"""

import atexit
import marshal
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

_POLL_SECONDS = 0.2
_telling = threading.Lock()


@contextmanager
def cleared_if_killed(item: Path | int) -> Iterator[None]:
    """Has a file or folder removed, or the process of that id ended, if the program dies in this block."""
    _tell_janitor(item, is_in_use=True)
    try:
        yield
    finally:
        _tell_janitor(item, is_in_use=False)


@contextmanager
def temporary_folder() -> Iterator[Path]:
    folder = TemporaryDirectory(prefix="lmnn-", ignore_cleanup_errors=True)
    with cleared_if_killed(Path(folder.name)), folder:
        yield Path(folder.name)


@cache
def lasting_folder() -> Path:
    """Gives a temporary folder that stays until the program ends."""
    folder = Path(mkdtemp(prefix="lmnn-"))
    _tell_janitor(folder, is_in_use=True)
    return folder


def end_with(parent: int) -> None:
    """Makes this process end as soon as its parent, which has that id, is gone."""

    def watch() -> None:
        if sys.platform == "win32":  # where a process keeps the id of a parent that has died
            import _winapi

            with suppress(OSError):
                handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)
                _winapi.WaitForSingleObject(handle, _winapi.INFINITE)
        else:
            while os.getppid() == parent:
                time.sleep(_POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _tell_janitor(item: Path | int, *, is_in_use: bool) -> None:
    message = marshal.dumps((is_in_use, item if isinstance(item, int) else str(item.absolute())))
    with _telling, suppress(OSError):  # the work can be done without a janitor
        pipe = _janitor().stdin
        assert pipe
        pipe.write(message)


@cache
def _janitor() -> subprocess.Popen[bytes]:
    script = Path(__file__).with_name("janitor.py")
    janitor = subprocess.Popen(
        [sys.executable, "-I", "-S", script],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=script.anchor,  # or Windows would not let the user's folder be renamed
        # Apart from the terminal, whose Ctrl+C or closing ends all of its processes at once.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    atexit.register(_dismiss, janitor)
    return janitor


def _dismiss(janitor: subprocess.Popen[bytes]) -> None:
    with suppress(subprocess.TimeoutExpired):  # a forked process may still hold the pipe
        janitor.communicate(timeout=2)
