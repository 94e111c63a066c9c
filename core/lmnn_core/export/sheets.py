"""The columns of each exported table of rows, edits or scores. The metric's are in metric_files."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from lmnn_core.analysis.confusion import predictions_by_row
from lmnn_core.analysis.outcome_view import class_sets
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits.file import edit_records
from lmnn_core.data.own_columns import feature_cells, named
from lmnn_core.data.rows import NEW, row_name
from lmnn_core.evaluation.assessment.record import Assessment, find_suspects
from lmnn_core.evaluation.scores import MEASURES
from lmnn_core.export.metric_files import coordinate_names
from lmnn_core.export.spreadsheet import Sheet
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Floats, Ints, Outcomes, Texts
from lmnn_core.utils.monitor import Monitor

if TYPE_CHECKING:
    from lmnn_core.run.predictions import Details


def transformed_sheet(run: FitResult) -> Sheet:
    rows = np.arange(len(run.data.features))
    return _sheet("transformed rows", run.data, rows, [], _outcome(run, rows))


def selected_sheet(data: PreparedData, rows: Ints, run: FitResult | None) -> Sheet:
    """Lists the selected rows with their own features, which is of use even before a fit."""
    columns = zip(data.dataset.features, data.dataset.values[rows].T, strict=True)
    features = [(feature.name, feature_cells(feature, values)) for feature, values in columns]
    return _sheet("selected rows", data, rows, features, _outcome(run, rows) if run else _part(data, rows))


def loss_sheet(run: FitResult, monitor: Monitor) -> Sheet:
    from lmnn_core.analysis.timeline_scan import compute_timeline, row_losses  # loads numba

    losses, dataset = row_losses(run, compute_timeline(run, monitor), monitor), run.data.dataset
    nearest = losses.nearest_impostor
    columns = {
        "predicted": _predicted(run, losses.rows),
        "loss_before": losses.loss[0],
        "loss_after": losses.loss[1],
        "impostors_before": losses.impostors[0],
        "impostors_after": losses.impostors[1],
        "nearest_impostor_row": _row_numbers(dataset, nearest),
        f"nearest_impostor_{dataset.words.noun}": outcomes_of(dataset, nearest),
    }
    return _sheet("losses", run.data, losses.rows, [], columns)


def edits_sheet(dataset: Dataset) -> Sheet:
    """Lists the edits in the form that `--edits` replays."""
    records = edit_records(dataset)
    names = dict.fromkeys(["row", "class", *(name for record in records for name in record)])
    columns: dict[str, Any] = {name: [record.get(name) for record in records] for name in names}
    if any(isinstance(row, str) for row in columns["row"]):
        columns["row"] = list(map(str, columns["row"]))
    return Sheet.of("edits", list(columns), list(columns.values()))


def assessment_sheets(dataset: Dataset, assessment: Assessment) -> list[Sheet]:
    """Returns an assessment's tables, with the rows' scores first."""
    tables = {} if dataset.is_numeric else _class_tables(dataset, assessment)
    tables["importance"] = _fields(assessment.importance, "column", "mean", "low", "high", "stand_in")
    if subsets := assessment.subsets:
        errors = {"kept": [len(each.columns) for each in subsets], **_fields(subsets, "error", "low", "high")}
        tables["subsets"] = errors | {"columns": [", ".join(each.columns[:200]) for each in subsets]}
    sheets = [Sheet.of(title, list(table), list(table.values())) for title, table in tables.items()]
    return [_score_sheet(dataset, assessment), *sheets]


def _class_tables(dataset: Dataset, assessment: Assessment) -> dict[str, dict[str, Any]]:
    names, classes = dataset.class_names, assessment.class_scores(dataset)
    by_class: dict[str, Any] = {
        "class": [names[each.label] for each in classes],
        "rows": [each.rows for each in classes],
    }
    for measure in MEASURES:
        values = np.array([getattr(each, measure) or (np.nan,) * 3 for each in classes]).T
        by_class |= dict(zip((measure, f"{measure}_low", f"{measure}_high"), values, strict=True))
    curves = np.concatenate([each.roc for each in classes], axis=1)
    thresholds = np.concatenate([each.thresholds for each in classes])
    labels = np.repeat([each.label for each in classes], [each.roc.shape[1] for each in classes])
    return {
        "classes": by_class,
        "roc": {
            "class": named(labels, names),
            "false_positive_rate": curves[0],
            "sensitivity": curves[1],
            "threshold": np.where(np.isfinite(thresholds), thresholds, np.nan),
        },
    }


def prediction_columns(dataset: Dataset, predictions: Outcomes, intervals: Floats | None) -> dict[str, Any]:
    """Returns `predicted`, and for a number `low` and `high`, the ends of its 90% interval."""
    ends = {} if intervals is None else {"low": intervals[:, 0], "high": intervals[:, 1]}
    return {"predicted": as_column(dataset, predictions), **ends}


def as_column(dataset: Dataset, outcomes: Outcomes) -> Any:
    """Turns classes into their names, and leaves numbers as they are. An unknown one is empty."""
    return outcomes if dataset.is_numeric else named(outcomes, dataset.class_names)


def outcomes_of(dataset: Dataset, rows: Ints) -> Any:
    """Gives these rows' own classes or numbers. -1 is empty."""
    target = dataset.target
    return as_column(dataset, np.append(target.values, target.unknown)[rows])


def detail_columns(dataset: Dataset, details: "Details") -> dict[str, Any]:
    """Returns the columns that `--details` adds. `dataset` is the table that was fitted."""
    odd = [""] * len(details.novelty)
    for row, features in details.odd_features.items():
        odd[row] = ", ".join(dataset.column_names(features))
    likelihoods = {}
    if not dataset.is_numeric:
        likelihoods = {
            "confidence": details.confidence,
            **_probability_columns(dataset, details.probabilities),
        }
    return {
        **likelihoods,
        "novelty": details.novelty,
        "unfamiliar": named(details.is_unfamiliar.astype(np.int64), ("no", "yes")),
        **{f"nearest_{place}": row_names(dataset, rows) for place, rows in enumerate(details.nearest.T, 1)},
        "unfamiliar_in": pa.array(odd, pa.string()),
        **{f"heaviest_{place}": row_names(dataset, rows) for place, rows in enumerate(details.heaviest.T, 1)},
        **(
            {} if details.plausible is None else {"plausible": named(*class_sets(dataset, details.plausible))}
        ),
    }


def reason_columns(run: FitResult, values: Floats, predictions: Outcomes, monitor: Monitor) -> dict[str, Any]:
    """Returns the columns that `--reasons` adds, which take a tenth of a second or so for each row."""
    from lmnn_core.run.reasons import REASONS, main_reasons

    reasons = main_reasons(run, values, predictions, monitor)
    return {
        f"reason_{place + 1}": pa.array(
            [str(row[place]) if row[place:] else "" for row in reasons], pa.string()
        )
        for place in range(REASONS)
    }


def note_columns(notes: Mapping[str, Texts], rows: Ints | slice = slice(None)) -> list[tuple[str, Any]]:
    return [(name, pa.array(texts[rows], pa.string())) for name, texts in notes.items()]


def row_names(dataset: Dataset, rows: Ints) -> Any:
    """Identifies rows by picture or by number, with its origin if there are several files. -1 is empty."""
    if paths := dataset.picture_names():
        return named(rows, paths)
    if dataset.origins is None:
        return pa.array(dataset.row_numbers[rows], mask=rows < 0)
    return named(rows, [row_name(key) for key in dataset.row_keys.tolist()])


def _sheet(
    title: str, data: PreparedData, rows: Ints, features: Sequence[tuple[str, Any]], last: dict[str, Any]
) -> Sheet:
    dataset = data.dataset
    notes = note_columns(dataset.notes, rows)
    classes = dataset.label_name, outcomes_of(dataset, rows)
    return Sheet.around(title, {"row": _row_numbers(dataset, rows)}, [*notes, *features, classes], last)


def _row_numbers(dataset: Dataset, rows: Ints) -> Any:
    """Identifies rows by number, also those of a test file, unless some were added by the user."""
    if dataset.origins is not None and NEW in dataset.origins:
        return row_names(dataset, rows)
    return pa.array(dataset.row_numbers[rows], mask=rows < 0)


def _outcome(run: FitResult, rows: Ints) -> dict[str, Any]:
    points = run.metric.transform(run.data.features[rows]).T
    coordinates = dict(zip(coordinate_names(run), points, strict=True))
    return _part(run.data, rows) | {"predicted": _predicted(run, rows)} | coordinates


def _part(data: PreparedData, rows: Ints) -> dict[str, Any]:
    parts = np.zeros(len(data.features), np.int64)
    parts[data.train], parts[data.test] = 1, 2
    return {"part": named(parts[rows], ("left out", "training", "test"))}


def _predicted(run: FitResult, rows: Ints) -> Any:
    return as_column(run.data.dataset, predictions_by_row(run)[1][rows])


def _score_sheet(dataset: Dataset, assessment: Assessment) -> Sheet:
    found = find_suspects(dataset, assessment)
    places = assessment.rows.searchsorted(found.rows)
    intervals = None if assessment.intervals is None else assessment.intervals[places]
    ours = {
        "given": as_column(dataset, found.given),
        **prediction_columns(dataset, assessment.predictions[places], intervals),
        "doubt": found.scores,
        "suggested": as_column(dataset, found.suggested),
        "kind": pa.array(found.kinds, pa.string()),
    }
    if not dataset.is_numeric:
        ours |= _probability_columns(dataset, assessment.probabilities[places])
    return Sheet.around(
        "scores", {"row": row_names(dataset, found.rows)}, note_columns(dataset.notes, found.rows), ours
    )


def _probability_columns(dataset: Dataset, probabilities: Floats) -> dict[str, Floats]:
    return {f"p_{name}": column for name, column in zip(dataset.class_names, probabilities.T, strict=True)}


def _fields(records: tuple[Any, ...], *names: str) -> dict[str, list[Any]]:
    return {name: [getattr(each, name) for each in records] for name in names}
