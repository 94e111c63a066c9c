"""Says why no window can open, where Qt would abort the process."""

import ctypes
import os
import re
import sys
from importlib.resources import files

import click

_WITHOUT_A_WINDOW = "The command `lmnn` does the same work without a window: try `lmnn fit sample:wine`."


def check_screen() -> None:
    if sys.platform != "linux":
        return
    platform = os.environ.get("QT_QPA_PLATFORM") or (
        "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    )
    if platform != "xcb":
        return
    if not os.environ.get("DISPLAY"):
        raise click.ClickException(f"There is no screen: DISPLAY is not set. {_WITHOUT_A_WINDOW}")
    # Qt blames libxcb-cursor0 whichever library is missing. The system's loader names the right one.
    plugin = files("PySide6") / "Qt" / "plugins" / "platforms" / "libqxcb.so"
    if plugin.is_file():
        try:
            ctypes.CDLL(str(plugin))
        except OSError as error:
            raise click.ClickException(explain_qt_failure(str(error))) from error


def explain_qt_failure(message: str) -> str:
    if missing := re.search(r"(lib[\w.+-]+?)\.so\.(\d+): cannot open shared object", message):
        name, version = missing.groups()
        # Debian's rule for naming the package of a library.
        package = name.lower() + ("-" if name[-1].isdigit() else "") + version
        return (
            f"The window needs the system library {name}.so.{version}. "
            f"On Debian or Ubuntu, run: sudo apt install {package}"
        )
    if screen := re.search(r"could not connect to display (\S+)", message):
        return f"There is no screen: the display {screen[1]} does not answer. {_WITHOUT_A_WINDOW}"
    return f"The window can't start: {message.strip()}\n{_WITHOUT_A_WINDOW}"
