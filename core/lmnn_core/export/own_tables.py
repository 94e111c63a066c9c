"""The user's own tables, given back with every column: the corrected table, and the new rows with classes."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.analysis.unlabelled import UnlabelledPredictions
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits.edit import EXCLUDED
from lmnn_core.data.edits.edited_dataset import as_read, effect_of
from lmnn_core.data.edits.net_effect import LEFT_OUT, UNLABELLED
from lmnn_core.data.own_columns import named, own_columns, places_of
from lmnn_core.data.rows import NEW, origins_of, row_name
from lmnn_core.export.metric_files import coordinate_names
from lmnn_core.export.sheets import detail_columns, prediction_columns, reason_columns
from lmnn_core.export.spreadsheet import Sheet
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.monitor import Monitor

MARK = "edit note"  # a name that makes it a note, and no feature, when the table is opened
# Excel keeps 15 digits, and no leading zero.
WHOLE_NUMBER = r"^(0|-?[1-9][0-9]{0,14})?$"
_NUMBER = r"^(-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?)?$"


def corrected_sheet(dataset: Dataset, is_workbook: bool) -> tuple[Sheet, str]:
    """Lists every row of the user's files, and the new rows that have a class. Gives the decimal mark too."""
    original, effect = as_read(dataset), effect_of(dataset)
    listed = np.concatenate([effect.keys, *(source.row_keys for source in original.cells)])
    keys = np.union1d(listed[origins_of(listed) != NEW], effect.keys[effect.slots >= 0])
    columns, decimal = own_columns(original, original.rows.followed_by(original.unlabelled), keys)
    if is_workbook:
        columns = _with_numbers(original, columns, decimal)

    places = places_of(keys, effect.keys)  # -1 for a row that reading passed over, such as a copy
    slots = np.append(effect.slots, UNLABELLED)[places]
    classes = [*(name or "" for name in effect.names), EXCLUDED]
    now = named(np.where(slots == LEFT_OUT, len(classes) - 1, slots), classes)
    names, labels = original.answers
    labels = np.append(labels, np.full(len(effect.keys) - len(labels) + 1, -1))[places]
    was = named(labels, names)
    marks = named(labels, [f"was: {name}" for name in names]).fill_null(f"had no {original.words.noun}")
    marks = pc.if_else(pc.equal(was.fill_null(""), now.fill_null("")), None, marks)
    marks = pc.if_else(origins_of(keys) == NEW, "new row", pc.if_else(places < 0, "not read", marks))

    outcome = {original.label_name: now}
    if original.is_numeric:
        outcome = {original.label_name: pc.replace_substring(now.fill_null(""), ".", decimal)}
        outcome = _with_numbers(original, outcome, decimal) if is_workbook else outcome
    columns |= outcome
    return Sheet.around(
        "corrected table", {"row": _row_column(keys)}, list(columns.items()), {MARK: marks}
    ), decimal


def new_rows_sheet(
    dataset: Dataset,
    result: UnlabelledPredictions,
    with_coordinates: bool,
    with_reasons: bool,
    is_workbook: bool,
    monitor: Monitor,
) -> tuple[Sheet, str]:
    """Lists the rows without a class as `lmnn apply --details` would. Gives the decimal mark too."""
    rows, run = dataset.unlabelled, result.run
    assert rows is not None
    columns, decimal = own_columns(dataset, rows, rows.row_keys)
    if is_workbook:
        columns = _with_numbers(dataset, columns, decimal)
    ours = prediction_columns(run.data.dataset, result.details.predictions, result.details.intervals)
    if with_coordinates:
        ours |= zip(coordinate_names(run), run.model.transform(rows.values).T, strict=True)
    ours |= detail_columns(run.data.dataset, result.details)
    if with_reasons:
        ours |= reason_columns(run, rows.values, result.details.predictions, monitor)
    return Sheet.around("new rows", {"row": _row_column(rows.row_keys)}, list(columns.items()), ours), decimal


def _row_column(keys: Ints) -> Any:
    return list(map(row_name, keys.tolist())) if origins_of(keys).any() else keys


def _with_numbers(dataset: Dataset, columns: dict[str, Any], decimal: str) -> dict[str, Any]:
    """Turns each column of bare numbers into numbers. An id such as 1.10 stays text."""
    typed = dict(columns)
    words = {*dataset.notes, *(feature.name for feature in dataset.features if feature.categories)}
    for name, cells in columns.items():
        if pa.types.is_string(cells.type):
            texts = pc.replace_substring(cells, decimal, ".")
            if pc.all(pc.match_substring_regex(texts, WHOLE_NUMBER if name in words else _NUMBER)).as_py():
                typed[name] = pc.if_else(pc.equal(texts, ""), None, texts).cast(pa.float64())
    return typed
