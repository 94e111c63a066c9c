"""A script that waits for the program that started it to end, and then clears up after it.

It starts in a few milliseconds, since it imports nothing until there is something to remove.
"""

import marshal
import sys

_PATIENCE_SECONDS = 5


def _leftovers() -> set[int | str]:
    """Follows the program's messages until its pipe closes, which every system does however it ends."""
    left: set[int | str] = set()
    try:
        while True:
            is_in_use, item = marshal.load(sys.stdin.buffer)
            (left.add if is_in_use else left.discard)(item)
    except EOFError:
        return left


def _clear(left: set[int | str]) -> None:
    import os
    import shutil
    import signal
    import time
    from contextlib import suppress
    from pathlib import Path

    for process in (item for item in left if isinstance(item, int)):
        with suppress(OSError):
            os.kill(process, signal.SIGTERM if sys.platform == "win32" else signal.SIGKILL)
    paths = [Path(item) for item in left if isinstance(item, str)]
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        for path in paths:
            shutil.rmtree(path, ignore_errors=True)
            with suppress(OSError):
                path.unlink()
        if not any(map(Path.exists, paths)):
            return
        time.sleep(0.1)  # Windows keeps a file until the last worker that maps it has ended


if __name__ == "__main__" and (leftovers := _leftovers()):
    _clear(leftovers)
