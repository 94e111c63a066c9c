"""Defines the light and dark colours and the class palette, and shows the user's text safely."""

import html
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication, QLabel

from lmnn_core.analysis.palette import ON_DARK, ON_LIGHT, RAMP_ON_LIGHT

Appearance = Literal["system", "light", "dark"]


@dataclass(frozen=True)
class Colours:
    window: str
    surface: str  # behind plots, tables and fields
    stripe: str
    grid: str
    border: str
    text: str
    muted: str
    accent: str  # also the learned metric, wherever it stands beside the Euclidean one
    selected: str
    before: str
    good: str
    warning: str
    danger: str
    perimeter: str  # impostors inside the target perimeter
    band: str  # and those in the margin band
    classes: tuple[str, ...]
    ramp: tuple[str, ...]  # for numbers, from low to high; the high end stands out most
    faint: str  # rows that have no value to be coloured by


LIGHT = Colours(
    window="#f2f3f5",
    surface="#ffffff",
    stripe="#f7f8fa",
    grid="#e9ebef",
    border="#d0d4da",
    text="#1c2128",
    muted="#5c6470",
    accent="#1668c1",
    selected="#d6e6f9",
    before="#8b939f",
    good="#13774f",
    warning="#9a5b00",
    danger="#c42b3a",
    perimeter="#d8505c",
    band="#f5c77e",
    classes=ON_LIGHT,
    ramp=RAMP_ON_LIGHT,
    faint="#c3c8d0",
)
DARK = Colours(
    window="#22262c",
    surface="#181b20",
    stripe="#1d2127",
    grid="#292e36",
    border="#3b424c",
    text="#e4e7eb",
    muted="#9ba4b0",
    accent="#5ca8f5",
    selected="#24405f",
    before="#7c8591",
    good="#4fc794",
    warning="#efb14e",
    danger="#ff7580",
    perimeter="#d9606b",
    band="#8f7136",
    classes=ON_DARK,
    ramp=("#6a4fa8", "#3a78b5", "#21a594", "#7ad151", "#fde725"),
    faint="#505863",
)


class _Theme(QObject):
    changed = Signal()

    def __init__(self, application: QApplication) -> None:
        super().__init__(application)
        self.appearance: Appearance = "system"
        self.colours = LIGHT
        application.styleHints().colorSchemeChanged.connect(self.refresh)

    def refresh(self) -> None:
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        is_dark = system_is_dark if self.appearance == "system" else self.appearance == "dark"
        self.colours = DARK if is_dark else LIGHT
        QApplication.setPalette(_palette(self.colours))
        # Fusion outlines these in a shade darker than the window, which in the dark can't be seen.
        raised = _palette(self.colours)
        raised.setColor(QPalette.ColorRole.Base, QColor(DARK.border if is_dark else LIGHT.surface))
        for kind in ("QCheckBox", "QRadioButton"):
            QApplication.setPalette(raised, kind)  # type: ignore[arg-type]
        self.changed.emit()


_theme: _Theme | None = None


def current() -> _Theme:
    """Return the theme, whose `changed` signal fires after each switch between light and dark."""
    global _theme
    if _theme is None:
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        _theme = _Theme(application)
    return _theme


def apply(appearance: Appearance = "system") -> None:
    """Style the whole application. "system" keeps following the desktop."""
    # The native styles ignore parts of a palette.
    if QApplication.style().name() != "fusion":
        QApplication.setStyle("Fusion")
    current().appearance = appearance
    current().refresh()


def colours() -> Colours:
    return current().colours


@contextmanager
def on_paper() -> Iterator[None]:
    """Give plots the light colours for a while. The window's own palette stays."""
    theme, usual = current(), colours()
    if usual is LIGHT:
        yield
        return
    theme.colours = LIGHT
    theme.changed.emit()
    try:
        yield
    finally:
        theme.colours = usual
        theme.changed.emit()


def faded(colour: str | QColor, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def font(scale: float = 1.0, *, bold: bool = False) -> QFont:
    return QFont(_font(scale, bold))


@lru_cache(64)
def _font(scale: float, bold: bool) -> QFont:
    result = QApplication.font()
    result.setPointSizeF(result.pointSizeF() * scale)
    result.setBold(bold)
    return result


def escape(text: str) -> str:
    """Escape the user's text for use in rich text."""
    return html.escape(text).replace("\n", "<br>")


class Illustrated(str):
    """This text's tooltip also shows pictures, each a JPEG in base 64."""

    thumbnails: tuple[str, ...]

    def __new__(cls, text: str, *thumbnails: str) -> "Illustrated":
        made = super().__new__(cls, text)
        made.thumbnails = tuple(filter(None, thumbnails))
        return made


def tooltip(text: str) -> str:
    """Make a tooltip that wraps and shows `text` as typed. Left alone, Qt guesses whether it is HTML."""
    wrapping = "pre" if max(map(len, text.split("\n"))) < 60 else "pre-wrap"
    thumbnails = text.thumbnails if isinstance(text, Illustrated) else ()
    images = " ".join(f'<img src="data:image/jpeg;base64,{escape(each)}">' for each in thumbnails)
    picture = f'<p style="white-space:pre">{images}</p>' if images else ""
    return f'{picture}<p style="white-space:{wrapping}">{escape(text)}</p>'


def menu_text(text: str) -> str:
    """Escape the user's text for a button, tab or menu item, where & would mark a shortcut."""
    return text.replace("&", "&&")


def plain_label(text: str = "", *, muted: bool = False, wrap: bool = False) -> QLabel:
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    if muted:
        label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return label


def _palette(shades: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(shades.window), QColor(shades.window))
    for colour, roles in (
        (shades.surface, (role.Base, role.ToolTipBase)),
        (shades.stripe, (role.AlternateBase,)),
        (shades.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (shades.muted, (role.PlaceholderText,)),
        (shades.border, (role.Mid,)),
        (shades.accent, (role.Highlight, role.Accent, role.Link, role.LinkVisited)),
        (shades.surface, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText, role.Highlight, role.Accent):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(shades.before))
    return palette
