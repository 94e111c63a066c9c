"""Apply: a file of new rows, written again with their classes or numbers, and their coordinates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmnn_core.analysis.unlabelled import agreement
from lmnn_core.data.dataset import GUESS, ReadOptions
from lmnn_core.data.new_rows import NewRows, read_new_rows
from lmnn_core.data.parsing.matching import locate_respelt
from lmnn_core.export.formats import TABLE_SUFFIXES, write_sheets
from lmnn_core.export.metric_files import coordinate_names
from lmnn_core.export.own_tables import WHOLE_NUMBER
from lmnn_core.export.sheets import detail_columns, prediction_columns, reason_columns
from lmnn_core.export.spreadsheet import Sheet, check_fits_workbook
from lmnn_core.project.project import sources_of
from lmnn_core.run.predictions import describe_rows, strange_rows
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Outcomes
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.safe_writing import Location, check_not_input, check_output
from lmnn_core.utils.wording import counted, listed, quoted


@dataclass(frozen=True)
class Applied:
    summary: str
    notices: tuple[Notice, ...]


def apply_to_file(
    run: FitResult,
    source: Location,
    path: Location,
    options: ReadOptions = GUESS,
    monitor: Monitor = SILENT,
    *,
    with_details: bool = False,
    with_reasons: bool = False,
) -> Applied:
    dataset, axes = run.data.dataset, coordinate_names(run)
    is_workbook = check_output(path, TABLE_SUFFIXES, [source, *sources_of(dataset)]) == ".xlsx"
    new = read_new_rows(source, dataset, options, monitor, run.settings.preparation)
    check_not_input(path, new.files)
    pa.default_memory_pool().release_unused()  # what the reader is done with, before more is needed
    cells = dict(new.cells)
    if is_workbook:
        check_fits_workbook(len(new.values), len(cells) + (3 if dataset.is_numeric else 1) + len(axes))
    details = describe_rows(run, new.values, monitor) if with_details else None
    labels = details.predictions if details else run.model.predict(new.values, monitor)
    intervals = details.intervals if details else run.model.intervals(new.values, labels, monitor.quiet())
    summary = f"{_overview(run, labels)} {agreement(dataset, cells, labels, intervals, new.decimal)}".strip()
    if is_workbook:
        cells = _with_numbers(run, new, cells)
    predicted = prediction_columns(dataset, labels, intervals)
    more = detail_columns(dataset, details) if details else {}
    more |= reason_columns(run, new.values, labels, monitor) if with_reasons else {}
    extra = Sheet.of("", list(more), list(more.values())).table if more else None

    def late_columns(rows: slice) -> list[Any]:
        added = extra[rows].columns if extra else []
        return [*run.model.transform(new.values[rows]).T, *(column.combine_chunks() for column in added)]

    sheet = Sheet.around(
        "predictions",
        {},
        list(cells.items()),
        predicted,
        [*axes, *(extra.column_names if extra else ())],
        late_columns,
    )
    write_sheets([sheet], path, monitor, new.decimal)
    notices = new.notices + strange_rows(run, new.values, new.row_numbers, details)
    if renamed := [now for was, now in zip(cells, sheet.names, strict=False) if now != was]:
        notices += (
            Notice("renamed", f"To make room for the new columns, the input's became {listed(renamed)}."),
        )
    return Applied(summary, notices)


def _overview(run: FitResult, labels: Outcomes) -> str:
    if run.data.dataset.is_numeric:
        return f"Predicted for {counted(len(labels), 'row')}: from {labels.min():.4g} to {labels.max():.4g}."
    counts, names = np.bincount(labels), run.data.dataset.class_names
    commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    by_class = listed((f"{counts[label]:,} as class {quoted(names[label])}" for label in commonest), show=str)
    return f"Predicted for {counted(len(labels), 'row')}: {by_class}."


def _with_numbers(run: FitResult, new: NewRows, cells: dict[str, Any]) -> dict[str, Any]:
    """Turns columns of text into numbers for a workbook, but only where nothing would be lost."""
    typed, names, features = dict(cells), list(cells), run.data.dataset.features
    for name, texts in cells.items():
        if pc.all(pc.match_substring_regex(texts, WHOLE_NUMBER)).as_py():
            typed[name] = pc.if_else(pc.equal(texts, ""), None, texts).cast(pa.int64())
    places = locate_respelt([feature.name for feature in features], names)
    if None not in places:
        for feature, place, values in zip(features, places, new.values.T, strict=True):
            name = names[place or 0]
            is_whole = np.array_equal(np.isnan(values), pc.equal(cells[name], ""))
            has_limits = pc.any(pc.match_substring_regex(cells[name], r"^[<>≤≥]|^\D+$")).as_py()
            if feature.categories is None and is_whole and not has_limits:
                typed[name] = values
    return typed
