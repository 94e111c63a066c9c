"""The standard streams, made safe to write to on any system."""

import os
import sys
from io import TextIOWrapper


def supply_missing_streams() -> None:
    """Under Windows' pythonw they are None, which faulthandler and progress bars don't expect."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115, PTH123


def write_in_utf8() -> None:
    """Redirected on Windows, they would take a code page that has no μ."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):  # a notebook's is not, and pythonw has none
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
