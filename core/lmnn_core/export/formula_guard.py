"""Keeps a user's text from being run as a formula, in a CSV file or on the clipboard."""

import re

# Both patterns are also read by Arrow, whose syntax has no look-ahead.
FORMULA = r"^\s*[=+\-@]"
# A signed number or a telephone number, or signs alone, as in the classes + and -.
HARMLESS = r"(?i)^\s*([+\-]+|[+\-]([0-9.,' ]+(e[+\-]?[0-9]+)?%?|inf|infinity|nan))\s*$"


def spreadsheet_safe(text: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" + text if re.match(FORMULA, text) and not re.match(HARMLESS, text) else text
