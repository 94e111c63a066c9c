"""Calls that can't be interrupted are made in a process that Stop ends.

`multiprocessing` would not do, since it runs the user's script again in the child.
"""

import os
import pickle
import pkgutil
import signal
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

from lmnn_core.utils.cleanup import cleared_if_killed
from lmnn_core.utils.monitor import Monitor

_POLL_SECONDS = 0.05  # bounds the wait after Stop


class ChildDied(Exception):
    """The function raised, or its process crashed."""


@contextmanager
def child_process(function: str, monitor: Monitor) -> Iterator[Callable[..., Any]]:
    """Yield a proxy for "module:function", which only the child imports. It raises `Cancelled` on Stop."""
    python, environment = _interpreter()
    command = [python, "-P", "-m", __name__, function]
    pipe = subprocess.PIPE

    def exchange(arguments: tuple[object, ...]) -> object:
        assert child.stdin
        assert child.stdout
        try:
            pickle.dump(arguments, child.stdin)
            child.stdin.flush()
            return pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise ChildDied from error

    def call(*arguments: object) -> object:
        answer = pipe_thread.submit(exchange, arguments)
        while not wait([answer], timeout=_POLL_SECONDS).done:
            monitor.check()
        return answer.result()

    # All three streams are given, so the child has them under pythonw too.
    child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment)
    pipe_thread = ThreadPoolExecutor(1)
    try:
        with cleared_if_killed(child.pid):  # it can't watch for itself: a solver may hold the GIL
            yield call
    finally:
        child.kill()
        pipe_thread.shutdown()
        child.communicate()  # closes the pipes, and knows each system's error for a broken one


def _interpreter() -> tuple[str, dict[str, str] | None]:
    if sys.platform == "win32":
        # A venv's python.exe only launches the real one, which can outlive it and hold the pipes open.
        # multiprocessing goes round it in the same way.
        return sys._base_executable, {**os.environ, "__PYVENV_LAUNCHER__": sys.executable}
    return sys.executable, None


def _serve(name: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl+C means
    warnings.simplefilter("ignore")  # nobody reads them, and the environment may make them errors
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as answers:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints must not pass for an answer
        function = pkgutil.resolve_name(name)
        while True:  # until the parent ends this process, or its pipe closes
            pickle.dump(function(*pickle.load(sys.stdin.buffer)), answers)
            answers.flush()


if __name__ == "__main__":
    _serve(sys.argv[1])
