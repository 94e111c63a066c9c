"""The headline's words: whether the metric helps, and under that, quietly, what the fit did."""

from enum import Enum
from pathlib import Path
from typing import Literal, NamedTuple

from lmnn_core.choices import MAP_CHOICES
from lmnn_core.run.result import FitResult
from lmnn_core.run.verdict import Outcome, Verdict
from lmnn_core.solvers.solution import Status
from lmnn_core.utils import wording
from lmnn_core.utils.notices import Remedy
from lmnn_core.utils.wording import counted
from lmnn_gui.state.descriptions import rule_name
from lmnn_gui.state.scene import Scene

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
    """A button's text and tooltip."""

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


def headline_of(scene: Scene) -> Headline:
    result, verdict = scene.result, scene.verdict
    if result is None or verdict is None:
        if scene.progress or scene.is_fitting:
            return Headline("accent", "Fitting…", "", _progress(scene))
        return Headline(
            "before", "Not fitted yet", "", "Press Fit to learn a metric, or Auto to tune it too."
        )
    details = f"{verdict.basis} {_details(scene, result)}".strip()
    headline = Headline("before", f"{verdict.outcome.label}:", verdict.finding, details)
    if scene.is_out_of_date:
        return headline._replace(caution="Out of date: the settings have changed.")
    if scene.is_fitting:
        return headline._replace(caution="This is the last fit: another is under way.")
    status = result.metric.status
    cautions = [f"{status.label}."] * status.is_unfinished + [each.text for each in verdict.cautions]
    remedy = next((each.remedy for each in verdict.cautions if each.remedy), None)
    headline = headline._replace(tone=_TONES[verdict.outcome], caution=" ".join(cautions), remedy=remedy)
    if verdict.outcome is Outcome.UNTESTED:
        return _untested(scene, result, headline)
    return headline if remedy else headline._replace(next_step=_next_step(scene, result, verdict))


def _next_step(scene: Scene, result: FitResult, verdict: Verdict) -> NextStep | None:
    """Other settings where these gain little, and more splits where a gain may be luck."""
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
    is_traded = after.count > before.count and after.violation < before.violation
    targets = " on the map's targets" * (result.metric.components is None)
    return (
        f"Impostors {'about ' * result.is_sampled}{before.count:,} → {after.count:,}{targets}"
        + ", more but shallower" * is_traded
    )


def _proof(scene: Scene, result: FitResult) -> str:
    metric, status = result.metric, result.metric.status
    if metric.gap is None:
        settings, yardstick = result.settings, result.yardstick
        maker = (
            f"from {Path(settings.metric).name}"
            if settings.metric
            else f"learned by {settings.learner_title}"
        )
        return f"{maker}, with no certificate" + (f" · loss {yardstick.sentence}" if yardstick else "")
    gap = wording.percent_at_most(metric.gap)
    if status.is_unfinished:
        return "not finished" if scene.is_rank_limited else f"not proven optimal: gap {gap}"
    if status == Status.CONVERGED:
        return "a local optimum: no proof under a rank limit"
    scope = " for this map" * (metric.components is None)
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
