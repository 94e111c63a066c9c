"""Puts a result into words, for the panels."""

from pathlib import Path

from lmnn_core.analysis.confusion import predictions_by_row
from lmnn_core.analysis.errors import verdict_tally
from lmnn_core.analysis.outcome_view import outcome_view
from lmnn_core.analysis.row_display import id_column, name_among, name_of_row, row_content
from lmnn_core.analysis.unlabelled import UnlabelledPredictions
from lmnn_core.choices import MAP_CHOICES, RULES
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.rows import Rows
from lmnn_core.data.target import is_known
from lmnn_core.model.metric import Part
from lmnn_core.run.result import FitResult, Impostors
from lmnn_core.solvers.solution import Status
from lmnn_core.utils import wording
from lmnn_gui import theme
from lmnn_gui.state.row_words import finding
from lmnn_gui.state.scene import Scene

_MOST_NOTES = 4


def rule_name(result: FitResult) -> str:
    return RULES[result.settings.rule].title.lower()


def map_title(part: Part) -> str:
    return MAP_CHOICES[part.map_name].title


def certificate_text(part: Part) -> str:
    """Word a part's certificate."""
    if part.solution and part.status == Status.OPTIMAL:
        return f"within {wording.percent_at_most(part.solution.certificate.gap)} of optimal"
    return part.status.label.lower()


def error_text(run: FitResult) -> str:
    """Word the verdict's error in a few words. A run that has none gives an empty text."""
    if (tally := verdict_tally(run)) is None:
        return ""
    return outcome_view(run.data.dataset).error_phrase(tally.error) + (
        " per class" if run.settings.balance else ""
    )


def proof_text(run: FitResult, is_rank_limited: bool) -> str:
    """Say what is proven of a run's metric, or why nothing is."""
    metric, status, settings = run.metric, run.metric.status, run.settings
    if metric.gap is None:
        maker = (
            f"From {Path(settings.metric).name}"
            if settings.metric
            else f"Learned by {settings.learner_title}"
        )
        loss = f" Its loss is {run.loss_comparison.sentence}." if run.loss_comparison else ""
        return f"{maker}, with no certificate.{loss}"
    gap = wording.percent_at_most(metric.gap)
    if status.is_unfinished:
        state = "" if is_rank_limited else f", with a gap of {gap}"
        return f"{status.label}: this is the best metric so far{state}."
    if status == Status.CONVERGED:
        return "A local optimum: there is no proof under a rank limit."
    scope = "each part's" if metric.is_blend else "its"
    where = "" if metric.components is not None else " on this map"
    return f"Certificate: {scope} loss is proven within {gap} of the least possible{where}."


def parts_text(run: FitResult) -> str:
    return ", ".join(f"{name} {part.weight:.0%}" for name, part in run.named_parts)


def explain_rise(before: Impostors, now: Impostors) -> str:
    if now.count <= before.count:
        return ""
    if now.violation < before.violation:
        return "The count rose, yet the violation fell: deep impostors were traded for shallow ones."
    return "The count rose: the loss also gains by drawing targets closer."


def plot_caveats(result: FitResult) -> list[str]:
    """List what a reader of the impostor views has to know about this fit."""
    caveats = []
    if len(result.passes) > 1:
        caveats.append(f"Both ends use the targets of pass {len(result.passes)}.")
    elif result.metric.components is None:
        caveats.append("Both ends use the targets chosen under the map.")
    if result.settings.rule == "per-class":
        caveats.append("This is the global metric, not the per-class ones.")
    if result.own_share is not None:
        caveats.append(f"These are of the ensemble's {result.settings.feature_map} part.")
    return caveats


def metric_caveats(result: FitResult) -> list[str]:
    """List what a reader of the Metric tab has to know about this fit."""
    caveats = []
    if result.own_share is not None:
        caveats.append(
            f"Predictions average several parts ({parts_text(result)}). The metric, the plots, the impostors "
            f"and the timeline are the {result.settings.feature_map} part's."
        )
    if result.settings.rule == "per-class":
        caveats.append("This is the global metric; the rule predicts with one for each class.")
    return caveats


def describe_row(scene: Scene, row: int) -> str:
    if scene.data is None:
        return ""
    dataset = scene.data.dataset
    lines = [
        f"Row {name_of_row(dataset, row)}, {scene.outcome.words.noun} {scene.outcome.of_row(row)}",
        _describe_vote(scene, row),
    ]
    return theme.Illustrated("\n".join(lines + notes_of(dataset, row)), row_content(dataset, row).thumbnail)


def notes_of(dataset: Dataset, row: int, among: Rows | None = None) -> list[str]:
    """List the first notes of a row, in `among` or the dataset. Sentences lead, and the id is left out."""
    ids, notes = id_column(dataset), (among or dataset).notes
    names = sorted(notes, key=lambda name: name not in (dataset.encoders or ()))
    return [f"{name}: {text}"[:200] for name in names if name != ids and (text := notes[name][row])][
        :_MOST_NOTES
    ]


def describe_new_row(scene: Scene, index: int) -> str:
    if scene.data is None or not (rows := scene.data.dataset.unlabelled):
        return ""
    lines = [f"Row {name_among(scene.data.dataset, rows, index)}, to be predicted"]
    lines.append((content := row_content(scene.data.dataset, index, rows)).sentence[:200])
    if new_predictions := scene.new_predictions:
        details, view = new_predictions.details, outcome_view(new_predictions.run.data.dataset)
        ends = "" if details.intervals is None else f" (90%: {view.interval_text(details.intervals[index])})"
        lines.append(finding(details.predictions[index], details.probabilities[index], view) + ends)
        lines.append(unfamiliarity(new_predictions, index))
    return theme.Illustrated("\n".join(filter(None, lines)), content.thumbnail)


def unfamiliarity(new_predictions: UnlabelledPredictions, index: int) -> str:
    """Say in which columns a new row is unfamiliar. A familiar row gives an empty text."""
    if (odd := new_predictions.details.odd_features.get(index)) is None:
        return ""
    if not odd:
        return "Unfamiliar"
    return f"Unfamiliar in {', '.join(new_predictions.run.data.dataset.column_names(odd))}"


def _describe_vote(scene: Scene, row: int) -> str:
    """Say which part the row is in, and what the vote made of it."""
    assert scene.data is not None
    data = scene.data
    part = "Training row" if row in data.train else "Test row" if row in data.test else "Left out"
    if scene.mistakes and not len(data.test) and scene.mistakes[1].is_judged[row]:
        part = "When held out"
    run, view = scene.result, scene.outcome
    if not (run and run.held_out):
        return part
    both = predictions_by_row(run)
    if not is_known(both[1])[row]:
        return part
    before, after = (view.prediction_text(row, each[row]) for each in both)
    if run.held_out.intervals is not None:
        for ends in run.held_out.intervals[run.held_out.rows == row]:
            return f"{part}, {after} (90%: {view.interval_text(ends)})"
    return (
        f"{part}, {before} before and after" if before == after else f"{part}, {before} before, {after} after"
    )
