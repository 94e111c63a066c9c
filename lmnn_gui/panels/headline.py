"""The verdict, in colour, over one quiet line about the fit."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel

from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.headline import headline_of
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.actions import button
from lmnn_gui.widgets.basic import column_of, narrowable
from lmnn_gui.widgets.panel import Panel

_STRIPE = 4
_DETAILS = (
    "An impostor is a row of another class inside a training row's margin. The proof says how far the loss "
    "can at most be above the least that any metric on the same map reaches; it doesn't say that this helps."
)


class HeadlinePanel(Panel):
    step_chosen = Signal(object)  # a NextStep

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Headline", "Whether the learned metric helps, and what the fit did.")
        self.shown = headline_of(scene)
        self.verdict, self.details = (QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True) for _ in "12")
        self.verdict.setFont(theme.font(1.2))
        self.details.setToolTip(theme.tooltip(_DETAILS))
        for label in (self.verdict, self.details):
            narrowable(label)
        row = QHBoxLayout(self)
        row.setContentsMargins(_STRIPE + PADDING + 2, 6, PADDING, 6)
        row.addLayout(column_of(self.verdict, self.details, spacing=2), 1)
        tip = "Change the settings as it says, and fit again. This run stays listed."
        self.remedy = button("", tip, lambda: scene.remedy_wanted.emit(self.shown.remedy))
        self.next_step = button("", "", lambda: self.step_chosen.emit(self.shown.next_step))
        row.addWidget(self.remedy)
        row.addWidget(self.next_step)
        self.follow(self._show, Part.RESULT | Part.PROGRESS | Part.WAITING | Part.ASSESSING | Part.COMPARISON)

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = QColor(getattr(theme.colours(), self.shown.tone))
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.faded(colour, 0.06))
            painter.fillRect(QRectF(0, 0, _STRIPE, self.height()), colour)

    def _show(self) -> None:
        shades, shown = theme.colours(), headline_of(self.scene)
        self.shown, is_faded = shown, shown.tone == "before"
        lead = _tinted(shown.lead, shades.muted if is_faded else getattr(shades, shown.tone))
        sentence = _tinted(shown.sentence, shades.muted if is_faded else shades.text)
        self.verdict.setText(f"<b>{lead}</b>&nbsp; {sentence}")
        caution = f"{_tinted(shown.caution, shades.warning)} " * bool(shown.caution)
        self.remedy.setText(theme.menu_text(shown.remedy.label) if shown.remedy else "")
        self.remedy.setVisible(shown.remedy is not None)
        text, tip = shown.next_step.value if shown.next_step else ("", "")
        self.next_step.setText(text)
        self.next_step.setToolTip(theme.tooltip(tip))
        self.next_step.setVisible(bool(text))
        self.details.setText(f"{caution}{_tinted(_unbroken(shown.details), shades.muted)}&nbsp;")
        self.update()


def _unbroken(details: str) -> str:
    """A short phrase goes to the next line whole."""
    phrases = details.split(" · ")
    return " · ".join(each.replace(" ", "\N{NO-BREAK SPACE}") if len(each) < 40 else each for each in phrases)


def _tinted(text: str, colour: str) -> str:
    return f'<span style="color:{colour}">{theme.escape(text)}</span>'
