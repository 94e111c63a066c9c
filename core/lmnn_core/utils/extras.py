"""Words how an extra is added, which depends on how the program was installed."""

import sys
from pathlib import Path


def how_to_add(extra: str) -> str:
    if Path(sys.prefix, "extras", f"{extra}.txt").exists():  # left by the Windows installer
        return f"To download it, open Command Prompt from the Start menu, and run: lmnn-add {extra}"
    return f'To install it, run this in the project\'s folder: pip install ".[{extra}]"'
