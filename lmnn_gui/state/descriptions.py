"""A result in words, for the headline and the panels."""

from typing import Literal, NamedTuple

from lmnn_core import wording
from lmnn_core.choices import LEARNERS, MAP_CHOICES, RULES
from lmnn_core.pipeline.metric import Part
from lmnn_core.run.result import FitResult, Impostors
from lmnn_core.solvers.solution import Status
from lmnn_core.wording import counted
from lmnn_gui.state.scene import Scene

Tone = Literal["plain", "good", "warning"]

_MOST_NOTES = 4


class Fact(NamedTuple):
    name: str
    value: str = "–"
    detail: str = ""
    tone: Tone = "plain"


def error_fact(scene: Scene) -> Fact:
    has_test = scene.data is None or len(scene.data.test) > 0
    name = "Test error" if has_test else "Training error (no test rows)"
    if scene.result is None or scene.mistakes is None:
        return Fact(name)
    result, (before, after) = scene.result, scene.mistakes
    judged, was, now = int(after.is_judged.sum()), int(before.is_wrong.sum()), int(after.is_wrong.sum())
    if not judged:
        return Fact(name, detail="this rule needs test rows")
    if result.settings.rule != "knn":
        name += f", {rule_name(result)}"
    elif result.settings.classroom:
        name += ", 1 neighbour"
    value = f"{wording.percent(was / judged)} → {wording.percent(now / judged)}"
    return Fact(name, value, f"{was:,} → {now:,} of {judged:,} wrong")


def impostor_facts(result: FitResult | None) -> tuple[Fact, Fact]:
    if result is None:
        return Fact("Impostors"), Fact("Violation")
    before, after = result.before, result.after
    counts = _change(before.count, after.count)
    if after.count > before.count and after.violation < before.violation:
        counts = "more, but shallower"
    if result.metric.components is None:
        counts += ", with the map's targets"
    violations = f"{_violation(before)} → {_violation(after)}"
    return (
        Fact("Impostors", f"{before.count:,} → {after.count:,}", counts),
        Fact("Violation", violations, _change(round(before.violation, 2), round(after.violation, 2))),
    )


def fit_fact(scene: Scene) -> Fact:
    if (progress := scene.progress) is not None:
        last = progress.history[-1]
        name = "Fit" if progress.pass_number == 1 else f"Fit, pass {progress.pass_number}"
        gap = f"gap {wording.percent_at_most(last.certificate.gap)}"
        return Fact(
            name,
            "Fitting…",
            f"loss {wording.number(last.certificate.objective)}" if scene.is_rank_limited else gap,
        )
    if (result := scene.result) is None:
        return (
            Fact("Fit", "Fitting…")
            if scene.is_fitting
            else Fact("Fit", "Not fitted yet", "press Fit to learn a metric")
        )
    metric, status = result.metric, result.metric.status
    name = ", ".join(["Last fit" if scene.is_fitting else "Fit", *_variants(result)])
    took = f"{result.seconds:.2g} s" if result.seconds < 10 else f"{result.seconds:,.0f} s"
    if metric.gap is None:
        return Fact(name, status.label, f"learned by {LEARNERS[result.settings.learner].title} · {took}")
    gap = wording.percent_at_most(metric.gap)
    if status.is_unfinished:
        detail = "not finished" if scene.is_rank_limited else f"not proven optimal: gap {gap}"
        return Fact(name, status.label, detail, "warning")
    if status == Status.CONVERGED:
        return Fact(name, status.label, f"no proof under a rank limit · {took}")
    return Fact(name, f"Within {gap} of optimal", f"proven{_scope_of_proof(result)} · {took}", "good")


def rule_name(result: FitResult) -> str:
    return RULES[result.settings.rule].title.lower()


def map_title(part: Part) -> str:
    return MAP_CHOICES[part.map_name].title


def standing(part: Part) -> str:
    """What its certificate says."""
    if part.solution and part.status == Status.OPTIMAL:
        return f"within {wording.percent_at_most(part.solution.certificate.gap)} of optimal"
    return part.status.label.lower()


def explain_rise(before: Impostors, now: Impostors) -> str:
    if now.count <= before.count:
        return ""
    if now.violation < before.violation:
        return "The count rose, yet the violation fell: deep impostors were traded for shallow ones."
    return "The count rose: the loss also gains by drawing targets closer."


def plot_caveats(result: FitResult) -> list[str]:
    """What a reader of the impostor views has to know about this fit."""
    caveats = []
    if result.metric.status.is_unfinished:
        caveats.append("The fit did not finish.")
    if len(result.passes) > 1:
        caveats.append(f"Both ends use the targets of pass {len(result.passes)}.")
    elif result.metric.components is None:
        caveats.append("Both ends use the targets chosen under the map.")
    if result.settings.rule == "per-class":
        caveats.append("This is the global metric, not the per-class ones.")
    return caveats


def metric_caveats(result: FitResult) -> list[str]:
    """What a reader of the Metric tab has to know about this fit."""
    caveats = []
    if result.metric.status.is_unfinished:
        caveats.append("The fit did not finish: this is its best metric so far.")
    if result.settings.rule == "per-class":
        caveats.append("This is the global metric; the rule predicts with one for each class.")
    return caveats


def describe_row(scene: Scene, row: int) -> str:
    if scene.data is None:
        return ""
    dataset = scene.data.dataset
    lines = [
        f"Row {dataset.row_numbers[row]}, class {dataset.class_names[dataset.labels[row]]}",
        row_standing(scene, row),
    ]
    notes = [f"{name}: {texts[row]}"[:200] for name, texts in dataset.notes.items() if texts[row]]
    return "\n".join(lines + notes[:_MOST_NOTES])


def row_standing(scene: Scene, row: int) -> str:
    """Which part the row is in, and what the vote made of it."""
    assert scene.data is not None
    data = scene.data
    part = "Training row" if row in data.train else "Test row" if row in data.test else "Left out"
    if scene.mistakes is None or scene.mistakes[1].predictions[row] < 0:
        return part
    names, label = data.dataset.class_names, data.dataset.labels[row]
    before, after = (
        "correct" if taken == label else f"taken for “{names[taken]}”"
        for taken in (mistakes.predictions[row] for mistakes in scene.mistakes)
    )
    return (
        f"{part}, {before} before and after" if before == after else f"{part}, {before} before, {after} after"
    )


def _scope_of_proof(result: FitResult) -> str:
    if result.metric.is_blend:
        return " for each part"
    if result.settings.rule == "per-class":
        return " for the global metric"
    return " for this map" * (result.metric.components is None)


def _variants(result: FitResult) -> list[str]:
    settings, solution, variants = result.settings, result.solution, []
    if result.metric.components is None:
        variants.append(MAP_CHOICES[settings.feature_map].title.lower())
    if solution is None:
        return variants
    if len(result.passes) > 1:
        variants.append(counted(len(result.passes), "pass", "passes"))
    if settings.solver.diagonal:
        variants.append("diagonal")
    if settings.solver.n_components and len(solution.components) < solution.components.shape[1]:
        variants.append(f"rank {len(solution.components)}")
    if solution.ridge:
        variants.append(f"ridge {solution.ridge:.2g}")
    return variants


def _violation(impostors: Impostors) -> str:
    return wording.number(round(impostors.violation, 2))


def _change(before: float, after: float) -> str:
    if before == after:
        return "unchanged" if before else "none at either end"
    if not after:
        return "none left"
    if after > 2 * before:
        return f"{after / before:,.1f} times as much" if before else "up from none"
    share = abs(after - before) / before
    amount = "under 1%" if share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"
    return f"{'up' if after > before else 'down'} {amount}"
