"""The user's shell and standard streams, made safe to write for on any system."""

import os
import re
import shlex
import sys
from collections.abc import Iterable
from io import TextIOWrapper

ON_WINDOWS = sys.platform == "win32"


def command_line(words: Iterable[str], for_windows: bool = ON_WINDOWS) -> str:
    return " ".join(map(_quote_for_windows if for_windows else shlex.quote, words))


def _quote_for_windows(word: str) -> str:
    """For PowerShell, and for cmd as well wherever one spelling serves both."""
    if re.fullmatch(r"-{0,2}[A-Za-z][\w:\\/.-]*|-?\d+(\.\d+)?", word, re.ASCII):
        return word
    # PowerShell takes curly quotes for plain ones.
    if not re.search(r'[$`%"\u201c-\u201e\r\n]|\\$', word):
        return f'"{word}"'
    return "'" + re.sub("(['\u2018-\u201b])", r"\1\1", word) + "'"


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
