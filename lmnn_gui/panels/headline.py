"""The four figures that answer "did it help?"."""

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QWidget

from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING, SMALL, line_height, paint_text
from lmnn_gui.state import descriptions
from lmnn_gui.state.descriptions import Fact
from lmnn_gui.state.scene import Part, Scene
from lmnn_gui.widgets.panel import Panel

_LARGE = 1.4
_EXPLANATIONS = (
    "The share of rows that their nearest neighbours put in the wrong class, with plain distance and "
    "then with "
    "the learned metric.",
    "How often a row of another class lies inside a training row's margin, before and after.",
    "How deep all impostors lie, added up. It is this sum that the fit pushes down, not their number.",
    "How far the loss can at most be above the least that any metric on the same map reaches.",
)


class _Card(QWidget):
    def __init__(self, explanation: str) -> None:
        super().__init__()
        self.fact = Fact("")
        self._is_faded = False
        self._explanation = explanation
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def show_fact(self, fact: Fact, is_faded: bool) -> None:
        self.fact, self._is_faded = fact, is_faded
        text = f"{fact.name}: {fact.value}" + f" ({fact.detail})" * bool(fact.detail)
        self.setAccessibleName(text)
        self.setToolTip(theme.tooltip(f"{text}\n{self._explanation}"))
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        large, small = QFontMetrics(theme.font(_LARGE, bold=True)), QFontMetrics(theme.font(SMALL))
        name, value, detail, _ = self.fact
        width = max(large.horizontalAdvance(value), *map(small.horizontalAdvance, (name, detail)), 180)
        return QSize(width + 2 * PADDING, large.height() + 2 * small.height())

    def minimumSizeHint(self) -> QSize:
        return QSize(60, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        shades, line = theme.colours(), line_height()
        tone = {"plain": shades.text, "good": shades.good, "warning": shades.warning}[self.fact.tone]
        box = QRectF(self.rect()).adjusted(PADDING, 0, 0, 0)
        large = theme.font(_LARGE, bold=True)
        needed = QFontMetrics(large).horizontalAdvance(self.fact.value)
        if needed > box.width():
            large = theme.font(_LARGE * max(0.95 * box.width() / needed, 0.6), bold=True)
        with QPainter(self) as painter:
            paint_text(painter, box, self.fact.value, shades.before if self._is_faded else tone, large)
            box.setHeight(line)
            paint_text(painter, box, self.fact.name, shades.muted, theme.font(SMALL))
            box.moveBottom(self.height())
            paint_text(painter, box, self.fact.detail, shades.muted, theme.font(SMALL))


class Headline(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(
            scene, "Headline", "What the learned metric changed, and how near the optimum it is."
        )
        self._cards = [_Card(explanation) for explanation in _EXPLANATIONS]
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 5, PADDING, 5)
        for card in self._cards:
            layout.addWidget(card)
        self.follow(self._show, Part.RESULT | Part.PROGRESS | Part.WAITING)

    def facts(self) -> list[Fact]:
        scene, fit = self.scene, descriptions.fit_fact(self.scene)
        if self.scene.is_out_of_date and scene.result is not None:
            fit = Fact(
                "Settings have changed: press Fit", "Out of date", f"was: {fit.value.lower()}", "warning"
            )
        return [descriptions.error_fact(scene), *descriptions.impostor_facts(scene.result), fit]

    def _show(self) -> None:
        for card, fact in zip(self._cards, self.facts(), strict=True):
            is_faded = self.scene.result is None or self.scene.is_out_of_date
            card.show_fact(fact, is_faded and card is not self._cards[-1])
