"""The edits as a list that `--edits` replays, and the table as they have corrected it."""

from typing import Any

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits.file import edit_records
from lmnn_core.data.rows import row_name
from lmnn_core.export.columns import feature_columns, named, note_columns
from lmnn_core.export.tables.sheet import Sheet


def edits_sheet(dataset: Dataset) -> Sheet:
    records = edit_records(dataset)
    names = dict.fromkeys(["row", "class", *(name for record in records for name in record)])
    columns: dict[str, Any] = {name: [record.get(name) for record in records] for name in names}
    if any(isinstance(row, str) for row in columns["row"]):
        columns["row"] = list(map(str, columns["row"]))
    return Sheet.of("edits", list(columns), list(columns.values()))


def corrected_sheet(dataset: Dataset) -> Sheet:
    """In the file's order, with the rows that have no class and without those left out."""
    rows = dataset.rows.followed_by(dataset.unlabelled)
    order = np.argsort(rows.row_keys, kind="stable")
    rows, labels = rows.only(order), np.append(dataset.labels, np.full(len(rows) - len(dataset.labels), -1))
    columns = note_columns(rows.notes)
    if dataset.group_name is not None and rows.groups is not None:
        columns.append((dataset.group_name, rows.groups + 1))
    if rows.is_test is not None:
        columns.append(("split", named(rows.is_test.astype(np.int64), ("train", "test"))))
    columns += feature_columns(dataset.features, rows.values)
    columns.append((dataset.label_name, named(labels[order], dataset.class_names)))
    numbers = rows.row_numbers if rows.origins is None else list(map(row_name, rows.row_keys.tolist()))
    return Sheet.around("corrected table", {"row": numbers}, columns, {})
