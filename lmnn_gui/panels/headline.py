"""Words and shows the verdict: how well it predicts, whether the metric helped, and how it was judged."""

from enum import Enum
from typing import Literal, NamedTuple

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel

from lmnn_core.run.result import FitResult
from lmnn_core.run.verdict import Grade, Outcome, Verdict
from lmnn_core.solvers.solution import Status
from lmnn_core.utils import wording
from lmnn_core.utils.notices import Notice, Remedy
from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING
from lmnn_gui.plots.painting import SMALL
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.assessing import lacks_verdict
from lmnn_gui.state.descriptions import proof_text
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import column_of, narrowable
from lmnn_gui.widgets.buttons import button
from lmnn_gui.widgets.panel import Panel

_STRIPE = 4
_LINKS = "An underlined remedy makes its change and fits again. This run stays listed."
_NOISY = Notice(
    "whole_spectrum", "A noisy stretch can drown the rest: look at Rows ▸ Spectra, and cut it off with Range."
)
Tone = Literal["before", "accent", "good", "warning", "danger"]  # fields of `theme.Colours`
_TONES: dict[Grade, Tone] = {
    Grade.GOOD: "good",
    Grade.FAIR: "warning",
    Grade.POOR: "danger",
    Grade.UNTESTED: "accent",
}


class NextStep(Enum):
    """Each member holds the text and the tooltip of the headline's button."""

    JUDGE = "Cross-validate", "Judge every row by a fit that did not see it."
    AUTO = "Try Auto", "Try other settings and maps on the training rows, then fit. This run stays listed."
    COMPARE = "Compare", "A wider test, on many splits, beside a random forest and others."


class Headline(NamedTuple):
    tone: Tone
    lead: str  # a word or two, in the tone's colour
    sentence: str
    basis: str = ""  # how it was judged, or what is being done
    cautions: tuple[Notice, ...] = ()
    remedy: Remedy | None = None  # for what the sentence tells of
    regrouping: Remedy | None = None  # for what the basis tells of
    next_step: NextStep | None = None
    is_waiting: bool = False


class HeadlinePanel(Panel):
    step_chosen = Signal(object)  # a NextStep

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Headline", "How well it predicts, and whether the learned metric helps.")
        self.shown = headline_of(scene)
        self.remedies: list[Remedy] = []  # a link is a place in this list
        labels = [QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True) for _ in range(3)]
        self.verdict, self.basis, self.cautions = labels
        self.verdict.setFont(theme.font(1.15))
        self.cautions.setFont(theme.font(SMALL))
        for label in labels:
            narrowable(label)
            label.linkActivated.connect(self._apply_remedy)
        row = QHBoxLayout(self)
        row.setContentsMargins(_STRIPE + PADDING + 2, 6, PADDING, 6)
        row.addLayout(column_of(*labels, spacing=2), 1)
        self.next_step = button("", "", lambda: self.step_chosen.emit(self.shown.next_step))
        row.addWidget(self.next_step)
        self.follow(self._show, Part.RESULT | Part.PROGRESS | Part.WAITING | Part.ASSESSING | Part.COMPARISON)

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = QColor(getattr(theme.colours(), self.shown.tone))
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.faded(colour, 0.06))
            painter.fillRect(QRectF(0, 0, _STRIPE, self.height()), colour)

    def _show(self) -> None:
        shades, shown = theme.colours(), headline_of(self.scene)
        # The plots must not jump while a slider is dragged.
        self.setMinimumHeight(self.height() if shown.is_waiting and self.isVisible() else 0)
        self.shown, self.remedies, is_faded = shown, [], shown.tone == "before"
        lead = _tinted(shown.lead, shades.muted if is_faded else getattr(shades, shown.tone))
        sentence = _tinted(shown.sentence, shades.muted if is_faded else shades.text)
        _fill(self.verdict, f"<b>{lead}</b>&nbsp; {sentence}{self._link(shown.remedy)}")
        _fill(self.basis, f"{_tinted(shown.basis, shades.muted)}{self._link(shown.regrouping)}&nbsp;")
        cautions = (_tinted(each.text, shades.warning) + self._link(each.remedy) for each in shown.cautions)
        _fill(self.cautions, " &nbsp;·&nbsp; ".join(cautions))
        text, tip = shown.next_step.value if shown.next_step else ("", "")
        self.next_step.setText(text)
        self.next_step.setToolTip(theme.tooltip(tip))
        self.next_step.setVisible(bool(text))
        self.update()

    def _link(self, remedy: Remedy | None) -> str:
        if remedy is None:
            return ""
        self.remedies.append(remedy)
        label = _tinted(remedy.label, theme.colours().accent)
        return f' <a href="{len(self.remedies) - 1}"><b>{label}</b></a>'

    def _apply_remedy(self, link: str) -> None:
        self.scene.remedy_wanted.emit(self.remedies[int(link)])


def _fill(label: QLabel, html: str) -> None:
    flag, has_links = Qt.TextInteractionFlag, "<a href" in html
    links = flag.LinksAccessibleByMouse | flag.LinksAccessibleByKeyboard
    label.setTextInteractionFlags(links if has_links else flag.NoTextInteraction)
    label.setToolTip(theme.tooltip(_LINKS) if has_links else "")
    label.setText(html)
    label.setVisible(bool(html))


def _tinted(text: str, colour: str) -> str:
    return f'<span style="color:{colour}">{theme.escape(text)}</span>'


def headline_of(scene: Scene) -> Headline:
    result, verdict = scene.result, scene.verdict
    if scene.preview:
        return Headline(
            "accent",
            "The metric is learned.",
            "The verdict follows…",
            "Fitting the rule that predicts.",
            is_waiting=True,
        )
    if result is None or verdict is None:
        if scene.progress or scene.is_fitting:
            return Headline("accent", "Fitting…", "", _progress(scene), is_waiting=True)
        return Headline(
            "before", "Not fitted yet", "", "Press Fit to learn a metric, or Auto to tune it too."
        )
    sentence = f"{verdict.finding} {verdict.on_metric}".strip()
    headline = Headline("before", f"{verdict.grade}:", sentence, verdict.basis)
    if scene.is_out_of_date:
        return headline._replace(cautions=(Notice("stale", "Out of date: the settings have changed."),))
    if scene.is_fitting:
        return headline._replace(cautions=(Notice("stale", "This is the last fit: another is under way."),))
    headline = headline._replace(
        tone=_TONES[verdict.grade],
        cautions=verdict.cautions,
        remedy=verdict.missed.remedy if verdict.missed else None,
        regrouping=verdict.regrouping,
        next_step=_next_step(scene, result, verdict),
    )
    is_whole_spectrum = result.data.dataset.spectrum and not result.settings.preparation.range
    if verdict.grade is Grade.POOR and is_whole_spectrum:
        headline = headline._replace(cautions=(*headline.cautions, _NOISY))
    if result.metric.status is not Status.OPTIMAL:
        proof = Notice("unproven", proof_text(result, scene.is_rank_limited))
        headline = headline._replace(cautions=(proof, *headline.cautions))
    return _incomplete(scene, result, headline) if lacks_verdict(result) else headline


def _next_step(scene: Scene, result: FitResult, verdict: Verdict) -> NextStep | None:
    """Suggest other settings where these predict poorly, and more splits where a gain may be luck."""
    if result.settings.classroom or verdict.error is None:
        return None
    if verdict.grade is not Grade.GOOD and not (result.is_by_auto or result.settings.metric):
        return NextStep.AUTO
    comparing = scene.comparing
    is_compared = comparing.is_running or (comparing.comparison and not comparing.is_out_of_date)
    return NextStep.COMPARE if verdict.outcome is Outcome.UNCLEAR and not is_compared else None


def _incomplete(scene: Scene, result: FitResult, headline: Headline) -> Headline:
    """Say what the verdict still waits for, or why it will not come by itself."""
    assessing = scene.assessing
    if not assessing.is_judging:
        problem = assessing.problems.get(result) or "Stopped before the verdict was complete."
        return headline._replace(
            cautions=(*headline.cautions, Notice("unjudged", problem)), next_step=NextStep.JUDGE
        )
    if result.held_out:
        case = "with the columns that were left out" if result.data.dataset.leaks else "for a new batch"
        return headline._replace(basis=f"{headline.basis} Measuring the error {case}…")
    work = (
        "Auto chooses again in each fold" if result.is_by_auto else "Each row is judged by a fit without it"
    )
    return headline._replace(
        lead="Cross-validating…",
        sentence="The verdict follows.",
        basis=f"{work}. Until then, After shows the rows as fitted, which may flatter.",
        is_waiting=True,
    )


def _progress(scene: Scene) -> str:
    if (progress := scene.progress) is None:
        return ""
    certificate = progress.history[-1].certificate
    state = f"gap {wording.percent_at_most(certificate.gap)}"
    if scene.is_rank_limited:
        state = f"loss {wording.number(certificate.objective)}"
    return f"Pass {progress.pass_number}, round {len(progress.history)} · {state}"
