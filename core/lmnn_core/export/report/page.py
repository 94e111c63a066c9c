"""One HTML page that tells of a run. It needs no other file, no network and no script."""

import platform
import re
from dataclasses import replace
from datetime import date
from importlib.metadata import version
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from lmnn_core.analysis.confusion import Mistakes, mistakes_of, predictions_by_row
from lmnn_core.analysis.errors import rule_errors, vote_errors
from lmnn_core.analysis.metric_view import view_mapped_metric, view_metric
from lmnn_core.analysis.outcome_view import outcome_view
from lmnn_core.analysis.row_display import row_content
from lmnn_core.analysis.timeline_scan import RowLosses, compute_timeline, row_losses
from lmnn_core.choices import MAP_CHOICES
from lmnn_core.data.dataset import GUESS, Dataset
from lmnn_core.data.rows import row_name
from lmnn_core.data.target import is_known
from lmnn_core.encoders.encoder import NOUNS
from lmnn_core.evaluation.assessment.record import Assessment, find_suspects
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.evaluation.scores import MEASURES
from lmnn_core.export.report import plots, svg_shapes
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.run.options import to_keywords
from lmnn_core.run.result import FitResult
from lmnn_core.run.verdict import verdict_of
from lmnn_core.settings import FitSettings
from lmnn_core.solvers.solution import Status
from lmnn_core.utils import wording
from lmnn_core.utils.arrays import Floats, Outcomes
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.wording import counted
from lmnn_core.version import __version__

_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "pandas", "cvxpy")
_MOST_ROWS, _MOST_NOTES, _MOST_FEATURES, _MOST_CONFUSIONS = 15, 2, 20, 10
_MOST_CURVES = 12
_QUOTATION = re.compile(r"(?<!\w)'(?:(?!\s').)*'(?!\w)", re.DOTALL)  # to the last mark before the next one


def render_report(
    run: FitResult,
    comparison: Comparison | None,
    monitor: Monitor = SILENT,
    why_unassessed: str = "",
    *,
    with_names: bool = False,
) -> str:
    """Rows go by their numbers. `with_names` adds their ids, notes, sentences and pictures."""
    data, status = run.data, run.metric.status
    before, after = mistakes_of(run)
    has_bound = run.settings.solver.n_components is None or status == Status.OPTIMAL
    timeline = compute_timeline(run, monitor)
    scatters, shows_held_out = plots.scatters(run, before, after, monitor)
    classes = len(data.dataset.class_names)
    view = outcome_view(data.dataset)
    notes = [name for name in data.dataset.notes if name not in (data.dataset.encoders or ())]
    environment = Environment(
        loader=PackageLoader("lmnn_resources", "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": wording.percent,
        "at_most": wording.percent_at_most,
        "number": wording.number,
        "whole": "{:,}".format,
        "counted": counted,
        "error": view.error_text,
    }
    environment.globals |= {"frame": svg_shapes, "maps": MAP_CHOICES, "nouns": NOUNS}
    return environment.get_template("page.html").render(
        run=run,
        data=data,
        dataset=data.dataset,
        view=view,
        words=view.words,
        markers=svg_shapes.outcome_markers(data.dataset),
        predictions=plots.predictions(run),
        verdict=verdict_of(run, comparison),
        trust=run.assessment and _cross_validation(data.dataset, run.assessment),
        why_unassessed=why_unassessed,
        comparison=comparison,
        differences=_differences(run.settings, comparison.settings) if comparison else [],
        has_bound=has_bound,
        class_sizes=[
            np.bincount(data.dataset.labels[rows], minlength=classes) for rows in (data.train, data.test)
        ],
        confusions=_confusions(before, after) if run.held_out and not data.dataset.is_numeric else [],
        metric=None if run.metric.components is None else _metric(run.data, run.metric.components),
        mapped=_mapped(run, monitor) if run.metric.components is None else None,
        troublesome=_troublesome(row_losses(run, timeline, monitor), predictions_by_row(run)[1]),
        with_names=with_names,
        note_names=notes[:_MOST_NOTES] if with_names else [],
        notices=[notice.text for notice in run.notices] if with_names else _notices_without_cells(run),
        row_content=row_content,
        row_name=lambda row: row_name(int(data.dataset.row_keys[row])),
        scatters=scatters,
        shows_held_out=shows_held_out,
        votes=vote_errors(run),
        rules=rule_errors(run),
        most_points=plots.MOST_POINTS,
        timeline=plots.along_timeline(timeline),
        convergence=run.solution and plots.convergence(run.solution, has_bound),
        error_by_k=plots.error_by_k(run),
        reading=_reading(run),
        today=date.today(),
        versions={"LMNN Explorer": __version__, "Python": platform.python_version()}
        | {library: version(library) for library in _LIBRARIES},
    )


def _notices_without_cells(run: FitResult) -> list[str]:
    """Blanks all that the notices quote, such as ids and stray cells, but names of columns and classes."""
    dataset = run.data.dataset
    columns = [name for feature in dataset.features for name in (feature.name, feature.column)]
    columns += [dataset.label_name, dataset.group_name or "", *dataset.notes, *(dataset.asides or ())]
    public = tuple(wording.quoted(name) for name in (*columns, *dataset.class_names))
    return [
        _QUOTATION.sub(lambda quote: quote[0] if quote[0].startswith(public) else "'…'", notice.text)
        for notice in run.notices
    ]


def _differences(own: FitSettings, other: FitSettings) -> list[str]:
    """Lists the options in which the comparison's settings differ from the run's."""
    first, second = (to_keywords(GUESS, replace(each, auto_seconds=None)) for each in (own, other))
    return [keyword for keyword in first | second if first.get(keyword) != second.get(keyword)]


def _reading(run: FitResult) -> dict[str, str]:
    """Lists the user's corrections to the reading, without folders, since a report is passed around."""
    chosen = to_keywords(run.data.dataset.options, FitSettings())
    for keyword in chosen.keys() & {"test", "labels"}:
        chosen[keyword] = PureWindowsPath(chosen[keyword]).name  # which splits at either slash
    chosen.pop("encoder", None)  # the page names it at the top
    if "roles" in chosen:
        chosen["roles"] = ", ".join(f"{column}: {role}" for column, role in chosen["roles"].items())
    if "missing_code" in chosen:
        chosen["missing_code"] = ", ".join(chosen["missing_code"])
    if "separator" in chosen:
        chosen["separator"] = repr(chosen["separator"])
    return chosen


def _confusions(before: Mistakes, after: Mistakes) -> list[tuple[int, int, int, int]]:
    """Lists the commonest mistakes left: the class, the prediction, and how often before and after."""
    pairs = np.stack([after.labels, after.predictions], axis=1)[after.is_wrong]
    pairs, counts = np.unique(pairs, axis=0, return_counts=True)
    confusions = []
    for place in np.argsort(-counts, kind="stable")[:_MOST_CONFUSIONS]:
        true, predicted = pairs[place].tolist()
        was_confused = before.is_wrong & (before.labels == true) & (before.predictions == predicted)
        confusions.append((true, predicted, int(was_confused.sum()), int(counts[place])))
    return confusions


def _metric(data: PreparedData, components: Floats) -> dict[str, Any]:
    view = view_metric(data, components, per_deviation=True, most=_MOST_FEATURES)
    return {
        "names": [view.names[feature] for feature in view.mapped],
        "all": len(view.names),
        "matrix": view.matrix.tolist(),
        "largest": float(np.abs(view.matrix).max()),
        "rank": view.effective_rank,
    }


def _mapped(run: FitResult, monitor: Monitor) -> dict[str, Any]:
    view = view_mapped_metric(run.data, run.metric, monitor, _MOST_CURVES)
    return {
        "curves": plots.learned_curves(view.curves),
        "has_more_curves": len(view.curves) == _MOST_CURVES < len(run.data.dataset.features),
        "shares": view.shares.tolist(),
    }


def _troublesome(losses: RowLosses, predictions: Outcomes) -> list[dict[str, Any]]:
    is_predicted = is_known(predictions)
    return [
        {
            "row": row,
            "loss": losses.loss[:, place].tolist(),
            "impostors": losses.impostors[:, place].tolist(),
            "nearest": int(losses.nearest_impostor[place]),
            "predicted": predictions[row] if is_predicted[row] else None,
        }
        for place, row in enumerate(losses.rows[:_MOST_ROWS].tolist())
    ]


def _cross_validation(dataset: Dataset, assessment: Assessment) -> dict[str, Any]:
    classes, found = (
        assessment.class_scores(dataset),
        find_suspects(dataset, assessment),
    )
    kinds, flagged = found.kinds, np.flatnonzero(found.is_doubtful | found.is_outlier)
    charts = [plots.roc_curves(dataset, classes)] if classes else []
    if assessment.subsets:
        charts.append(plots.error_by_columns(outcome_view(dataset), assessment.subsets))
    return {
        "measures": MEASURES,
        "classes": classes,
        "charts": charts,
        "flagged": len(flagged),
        "suspects": [
            {
                "row": found.rows[place],
                "name": row_name(dataset.row_keys[found.rows[place]]),
                "given": found.given[place],
                "suggested": found.suggested[place],
                "score": found.scores[place],
                "kind": kinds[place],
            }
            for place in flagged[:_MOST_ROWS]
        ],
        "importance": sorted(assessment.importance, key=lambda each: -each.mean)[:_MOST_FEATURES],
    }
