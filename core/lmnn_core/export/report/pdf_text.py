"""Plain text in any script, as markup for ReportLab, which must be told each letter's font."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from xml.sax.saxutils import escape

from arabic_reshaper import reshape
from bidi import get_display
from reportlab import rl_config
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont

REGULAR, BOLD = "DejaVuSansCondensed", "DejaVuSansCondensed-Bold"
# PDF readers bring these themselves. Each has the letters of an encoding.
_READERS_FONTS = {"HeiseiKakuGo-W5": "euc_jp", "STSong-Light": "gbk", "HYGothic-Medium": "cp949"}
_RIGHTWARDS = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT = re.compile(f"[{_RIGHTWARDS}](?:[{_RIGHTWARDS}\\d _-]*[{_RIGHTWARDS}])?")
_letters: dict[str, frozenset[int]] = {}  # of each registered font


def markup(text: str, font: str = REGULAR) -> str:
    return "".join(f'<font name="{name}">{escape(run)}</font>' for name, run in runs(text, font))


def width_of(text: str, size: float, font: str = REGULAR) -> float:
    return float(sum(pdfmetrics.stringWidth(run, name, size) for name, run in runs(text, font)))


def runs(text: str, font: str = REGULAR) -> Iterator[tuple[str, str]]:
    """Yields fonts, each with its stretch of the text. A letter that no font has is given by its code."""
    text = "".join(" " if unicodedata.category(each) in ("Cc", "Cs") else each for each in text)
    text = _RIGHT_TO_LEFT.sub(
        lambda words: get_display(reshape(words[0])), unicodedata.normalize("NFC", text)
    )
    for name, letters in groupby(text, lambda letter: _font_of(letter, font)):
        yield name or font, "".join(each if name else f"[U+{ord(each):04X}]" for each in letters)


@cache
def register_own_fonts() -> None:
    for name in (REGULAR, BOLD):
        _register(TTFont(name, str(files("lmnn_resources") / "fonts" / f"{name}.ttf")))


@cache
def _font_of(letter: str, wanted: str) -> str | None:
    """Our own font has Latin, Greek, Cyrillic, Arabic and Hebrew. Those of this computer serve the rest."""
    code = ord(letter)
    if found := next((name for name in (wanted, *_letters) if code in _letters[name]), None):
        return found
    for path, letters in _installed().items():
        if code in letters:
            return _register(TTFont(f"Installed{len(_letters)}", path))
    for name, encoding in _READERS_FONTS.items():
        if letter.encode(encoding, "ignore"):
            pdfmetrics.registerFont(UnicodeCIDFont(name))
            return name
    return None


def _register(font: TTFont) -> str:
    pdfmetrics.registerFont(font)
    _letters[font.fontName] = _letters_of(font)
    return str(font.fontName)


@cache
def _installed() -> dict[str, frozenset[int]]:
    """Reads every font's letters, which takes seconds. Plain styles tend to have the shortest names."""
    paths = {path for folder in rl_config.TTFSearchPath for path in Path(folder).rglob("*.[tT][tT][fFcC]")}
    found, known = {}, set[int]()
    for path in sorted(paths, key=lambda path: (len(path.name), path)):
        try:
            letters = _letters_of(TTFont("", str(path)))
        except Exception:  # it may not be embedded, is of another kind, or is damaged
            continue
        found[str(path)] = letters - known
        known |= letters
    return found


def _letters_of(font: TTFont) -> frozenset[int]:
    """ReportLab garbles the copied text of letters beyond 16 bits, such as emoji."""
    return frozenset(code for code, glyph in font.face.charToGlyph.items() if glyph and code <= 0xFFFF)
