"""Tables with a line for each row of the data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from lmnn_core.analysis.mistakes import find_mistakes
from lmnn_core.analysis.row_losses import row_losses
from lmnn_core.analysis.tracing import trace_result
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.rows import NEW
from lmnn_core.export.columns import feature_columns, named, note_columns, row_names
from lmnn_core.export.metric_files import coordinate_names
from lmnn_core.export.tables.sheet import Sheet
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.monitor import Monitor


def transformed_sheet(run: FitResult) -> Sheet:
    rows = np.arange(len(run.data.features))
    return _sheet("transformed rows", run.data, rows, [], _outcome(run, rows))


def selected_sheet(data: PreparedData, rows: Ints, run: FitResult | None) -> Sheet:
    """With their own features, which is of use even before a fit."""
    features = feature_columns(data.dataset.features, data.dataset.values[rows])
    return _sheet("selected rows", data, rows, features, _outcome(run, rows) if run else _part(data, rows))


def loss_sheet(run: FitResult, monitor: Monitor) -> Sheet:
    losses, dataset = row_losses(run, trace_result(run, monitor), monitor), run.data.dataset
    nearest = losses.nearest_impostor
    columns = {
        "predicted": _predicted(run, losses.rows),
        "loss_before": losses.loss[0],
        "loss_after": losses.loss[1],
        "impostors_before": losses.impostors[0],
        "impostors_after": losses.impostors[1],
        "nearest_impostor_row": _numbers(dataset, nearest),
        "nearest_impostor_class": named(
            np.where(nearest < 0, -1, dataset.labels[nearest]), dataset.class_names
        ),
    }
    return _sheet("losses", run.data, losses.rows, [], columns)


def _sheet(
    title: str, data: PreparedData, rows: Ints, features: Sequence[tuple[str, Any]], last: dict[str, Any]
) -> Sheet:
    dataset = data.dataset
    notes = note_columns(dataset.notes, rows)
    classes = dataset.label_name, named(dataset.labels[rows], dataset.class_names)
    return Sheet.around(title, {"row": _numbers(dataset, rows)}, [*notes, *features, classes], last)


def _numbers(dataset: Dataset, rows: Ints) -> Any:
    """Scripts count on numbers, also for a test file's rows. Only added rows call for names."""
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
    return named(find_mistakes(run.data, run.score).predictions[rows], run.data.dataset.class_names)
