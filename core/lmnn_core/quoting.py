"""Words joined into a line that the user's shell reads back as they were."""

import re
import shlex
import sys
from collections.abc import Iterable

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
