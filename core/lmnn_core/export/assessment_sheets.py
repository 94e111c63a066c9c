"""An assessment, and the details of new rows, as tables."""

from typing import Any

import numpy as np
import pyarrow as pa

from lmnn_core.analysis.newcomers import Newcomers
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.rows import row_name
from lmnn_core.evaluation.assessment.record import Assessment, find_suspects
from lmnn_core.evaluation.scores import MEASURES, class_scores
from lmnn_core.export.columns import named, note_columns, row_names
from lmnn_core.export.tables.sheet import Sheet
from lmnn_core.run.predictions import Details
from lmnn_core.utils.arrays import Floats


def assessment_sheets(dataset: Dataset, assessment: Assessment) -> list[Sheet]:
    """The rows' scores come first."""
    names, classes = dataset.class_names, class_scores(dataset, assessment)
    by_class: dict[str, Any] = {
        "class": [names[each.label] for each in classes],
        "rows": [each.rows for each in classes],
    }
    for measure in MEASURES:
        values = np.array([getattr(each, measure) or (np.nan,) * 3 for each in classes]).T
        by_class |= dict(zip((measure, f"{measure}_low", f"{measure}_high"), values, strict=True))
    curves = np.concatenate([each.roc for each in classes], axis=1)
    labels = np.repeat([each.label for each in classes], [each.roc.shape[1] for each in classes])
    tables = {
        "classes": by_class,
        "roc": {"class": named(labels, names), "false_positive_rate": curves[0], "sensitivity": curves[1]},
        "importance": _fields(assessment.importance, "column", "mean", "low", "high", "stand_in"),
    }
    if subsets := assessment.subsets:
        kept = {"kept": [len(each.columns) for each in subsets], **_fields(subsets, "error", "low", "high")}
        tables["subsets"] = kept | {"columns": [", ".join(each.columns[:200]) for each in subsets]}
    sheets = [Sheet.of(title, list(table), list(table.values())) for title, table in tables.items()]
    return [_score_sheet(dataset, assessment), *sheets]


def detail_columns(dataset: Dataset, details: Details) -> dict[str, Any]:
    """`dataset` is the table that was fitted."""
    odd = [""] * len(details.novelty)
    for row, features in details.odd_features.items():
        odd[row] = ", ".join(dataset.column_names(features))
    return {
        "confidence": details.confidence,
        **_chances(dataset, details.chances),
        "novelty": details.novelty,
        "unfamiliar": named(details.is_unfamiliar.astype(np.int64), ("no", "yes")),
        **{f"nearest_{place}": row_names(dataset, rows) for place, rows in enumerate(details.nearest.T, 1)},
        "unfamiliar_in": pa.array(odd, pa.string()),
    }


def newcomers_sheet(dataset: Dataset, judged: Newcomers) -> Sheet:
    """The dataset's rows without a class, with the columns that Apply adds under the same names."""
    rows, fitted = dataset.unlabelled, judged.run.data.dataset
    assert rows is not None
    names = pa.array([row_name(key) for key in rows.row_keys.tolist()], pa.string())
    notes = note_columns(rows.notes, np.arange(len(rows)))
    predicted = {"predicted": named(judged.details.predictions, fitted.class_names)}
    return Sheet.around("new rows", {"row": names}, notes, predicted | detail_columns(fitted, judged.details))


def _score_sheet(dataset: Dataset, assessment: Assessment) -> Sheet:
    found, names = find_suspects(dataset, assessment), dataset.class_names
    chances = assessment.chances[assessment.rows.searchsorted(found.rows)]
    notes = note_columns(dataset.notes, found.rows)
    ours = {
        "given": named(found.given, names),
        "predicted": named(chances.argmax(axis=1), names),
        "doubt": found.scores,
        "suggested": named(found.suggested, names),
        "kind": pa.array(found.kinds, pa.string()),
    }
    return Sheet.around(
        "scores", {"row": row_names(dataset, found.rows)}, notes, ours | _chances(dataset, chances)
    )


def _chances(dataset: Dataset, chances: Floats) -> dict[str, Floats]:
    return {f"p_{name}": column for name, column in zip(dataset.class_names, chances.T, strict=True)}


def _fields(records: tuple[Any, ...], *names: str) -> dict[str, list[Any]]:
    return {name: [getattr(each, name) for each in records] for name in names}
