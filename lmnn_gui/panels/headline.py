"""Words and shows the verdict on whether the metric helps, over one quiet line about the fit."""

from enum import Enum
from pathlib import Path
from typing import Literal, NamedTuple

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel

from lmnn_core.choices import MAP_CHOICES
from lmnn_core.run.result import FitResult
from lmnn_core.run.verdict import Outcome, Verdict
from lmnn_core.solvers.solution import Status
from lmnn_core.utils import wording
from lmnn_core.utils.notices import Remedy
from lmnn_core.utils.wording import counted
from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.descriptions import rule_name
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import column_of, narrowable
from lmnn_gui.widgets.buttons import button
from lmnn_gui.widgets.panel import Panel

_STRIPE = 4
_DETAILS = (
    "An impostor is a row of another class inside a training row's margin. The proof says how far the loss "
    "can at most be above the least that any metric on the same map reaches; it doesn't say that this helps."
)
Tone = Literal["before", "accent", "good", "warning", "danger"]  # fields of `theme.Colours`
_TONES: dict[Outcome, Tone] = {
    Outcome.BETTER: "good",
    Outcome.UNCLEAR: "warning",
    Outcome.WORSE: "danger",
    Outcome.GUESSING: "danger",
    Outcome.UNTESTED: "accent",
}
_PROMISING = 0.8  # of the error without a learned metric


class NextStep(Enum):
    """Each member holds the text and the tooltip of the headline's button."""

    CROSS_FIT = "Cross-fit", "Judge every row by a fit that did not see it."
    AUTO = "Try Auto", "Try other maps and settings on the training rows, then fit. This run stays listed."
    COMPARE = "Compare", "One split can't settle it. Test on many, beside a random forest and others."


class Headline(NamedTuple):
    tone: Tone
    lead: str  # a word or two, in the tone's colour
    sentence: str
    details: str = ""
    caution: str = ""  # stands before the details, as a warning
    remedy: Remedy | None = None
    next_step: NextStep | None = None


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
        caution = f"{_tinted(shown.caution, shades.warning)} " if shown.caution else ""
        self.remedy.setText(theme.menu_text(shown.remedy.label) if shown.remedy else "")
        self.remedy.setVisible(shown.remedy is not None)
        text, tip = shown.next_step.value if shown.next_step else ("", "")
        self.next_step.setText(text)
        self.next_step.setToolTip(theme.tooltip(tip))
        self.next_step.setVisible(bool(text))
        self.details.setText(f"{caution}{_tinted(_unbroken(shown.details), shades.muted)}&nbsp;")
        self.update()


def _unbroken(details: str) -> str:
    """Make each short phrase go to the next line whole."""
    phrases = details.split(" · ")
    return " · ".join(each.replace(" ", "\N{NO-BREAK SPACE}") if len(each) < 40 else each for each in phrases)


def _tinted(text: str, colour: str) -> str:
    return f'<span style="color:{colour}">{theme.escape(text)}</span>'


def headline_of(scene: Scene) -> Headline:
    result, verdict = scene.result, scene.verdict
    if result is None or verdict is None:
        if scene.progress or scene.is_fitting:
            return Headline("accent", "Fitting…", "", _progress(scene))
        return Headline(
            "before", "Not fitted yet", "", "Press Fit to learn a metric, or Auto to tune it too."
        )
    details = f"{verdict.basis} {_details(scene, result)}".strip()
    headline = Headline("before", f"{verdict.grade}:", verdict.finding, details)
    if scene.is_out_of_date:
        return headline._replace(caution="Out of date: the settings have changed.")
    if scene.is_fitting:
        return headline._replace(caution="This is the last fit: another is under way.")
    status = result.metric.status
    cautions = [each.text for each in verdict.cautions]
    if status.is_unfinished:
        cautions.insert(0, f"{status.label}.")
    remedy = next((each.remedy for each in verdict.cautions if each.remedy), None)
    headline = headline._replace(tone=_TONES[verdict.outcome], caution=" ".join(cautions), remedy=remedy)
    if verdict.outcome is Outcome.UNTESTED:
        return _untested(scene, result, headline)
    return headline if remedy else headline._replace(next_step=_next_step(scene, result, verdict))


def _next_step(scene: Scene, result: FitResult, verdict: Verdict) -> NextStep | None:
    """Suggest other settings where these gain little, and more splits where a gain may be luck."""
    if verdict.outcome is Outcome.BETTER or result.settings.classroom or not verdict.error:
        return None
    error, is_unclear = verdict.error[0], verdict.outcome is Outcome.UNCLEAR
    is_promising = is_unclear and error <= _PROMISING * (verdict.plain_error or 0)
    if not (is_promising or result.trials or result.settings.metric):
        return NextStep.AUTO
    comparing = scene.comparing
    is_compared = comparing.is_running or (comparing.comparison and not comparing.is_out_of_date)
    return NextStep.COMPARE if is_unclear and not is_compared else None


def _untested(scene: Scene, result: FitResult, headline: Headline) -> Headline:
    assessing = scene.assessing
    if assessing.is_running or assessing.is_due:
        return headline._replace(sentence="no rows were held out, so the error is being cross-fitted…")
    problem = assessing.problems.get(result, "")
    return headline._replace(
        caution=f"{headline.caution} {problem}".strip(), next_step=None if problem else NextStep.CROSS_FIT
    )


def _progress(scene: Scene) -> str:
    if (progress := scene.progress) is None:
        return ""
    certificate = progress.history[-1].certificate
    state = f"gap {wording.percent_at_most(certificate.gap)}"
    if scene.is_rank_limited:
        state = f"loss {wording.number(certificate.objective)}"
    return f"Pass {progress.pass_number}, round {len(progress.history)} · {state}"


def _details(scene: Scene, result: FitResult) -> str:
    return " · ".join([_impostors(result), *_variants(result), _proof(scene, result)])


def _impostors(result: FitResult) -> str:
    before, after = result.before, result.after
    about = "about " if result.is_sampled else ""
    text = f"Impostors {about}{before.count:,} → {after.count:,}"
    if result.metric.components is None:
        text += " on the map's targets"
    if after.count > before.count and after.violation < before.violation:
        text += ", more but shallower"
    return text


def _proof(scene: Scene, result: FitResult) -> str:
    metric, status = result.metric, result.metric.status
    if metric.gap is None:
        settings, comparison = result.settings, result.loss_comparison
        maker = (
            f"from {Path(settings.metric).name}"
            if settings.metric
            else f"learned by {settings.learner_title}"
        )
        return f"{maker}, with no certificate" + (f" · loss {comparison.sentence}" if comparison else "")
    gap = wording.percent_at_most(metric.gap)
    if status.is_unfinished:
        return "not finished" if scene.is_rank_limited else f"not proven optimal: gap {gap}"
    if status == Status.CONVERGED:
        return "a local optimum: no proof under a rank limit"
    scope = " for this map" if metric.components is None else ""
    if metric.is_blend:
        scope = " for each part"
    elif result.settings.rule == "per-class":
        scope = " for the global metric"
    return f"proven within {gap} of optimal{scope}"


def _variants(result: FitResult) -> list[str]:
    settings, solution, variants = result.settings, result.solution, []
    if result.metric.components is None:
        variants.append(MAP_CHOICES[settings.feature_map].title.lower())
    if settings.rule != "knn":
        variants.append(rule_name(result))
    elif settings.classroom:
        variants.append("1 neighbour votes")
    if settings.balance:
        variants.append("balanced")
    if solution is None:
        return variants
    if len(result.passes) > 1:
        variants.append(counted(len(result.passes), "pass", "passes"))
    if settings.solver.diagonal:
        variants.append("diagonal")
    if settings.solver.n_components and len(solution.components) < solution.components.shape[1]:
        variants.append(f"rank {len(solution.components)}")
    return variants
