"""The rows without a class: predicting them, adding more from a file, and removing those again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from lmnn_core.analysis.matching import classes_in, places_in
from lmnn_core.analysis.outcome_view import class_sets
from lmnn_core.data.dataset import GUESS, Dataset, Pasted, ReadOptions, source_columns
from lmnn_core.data.edits.edited_dataset import as_read, edits_of, with_edits, with_new_rows
from lmnn_core.data.rows import NEW, origins_of
from lmnn_core.data.source_cells import SourceCells
from lmnn_core.data.target import Numbers
from lmnn_core.evaluation.scores import NumberScores
from lmnn_core.run.result import FitResult
from lmnn_core.settings import WHOLE, PreparationSettings
from lmnn_core.utils.arrays import Floats, Ints, Outcomes, Texts
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.safe_writing import InputFile
from lmnn_core.utils.wording import counted, error_text, percent, quoted

if TYPE_CHECKING:
    from lmnn_core.run.predictions import Details


@dataclass(frozen=True, eq=False)
class UnlabelledPredictions:
    """What a run, perhaps from before the latest edits, makes of each row of `Dataset.unlabelled`."""

    run: FitResult
    details: "Details"  # in the run's own classes and rows
    classes: Ints  # (m,) among those of the data on show; -1 where that class is gone
    nearest: Ints  # (m, 3) among its rows; -1 where there is none
    other_columns: Mapping[str, Texts]  # those of the rows' files that are neither features nor notes
    agreement: str  # with the rows' own class column, if they have one
    class_sets: tuple[Ints, list[str]] | None  # each row's plausible classes, as an index into their texts


def predict_unlabelled(run: FitResult, dataset: Dataset, monitor: Monitor = SILENT) -> UnlabelledPredictions:
    from lmnn_core.data.own_columns import own_columns
    from lmnn_core.run.predictions import describe_rows

    rows = dataset.unlabelled
    assert rows is not None
    details = describe_rows(run, rows.values, monitor)
    places = np.append(places_in(dataset, run.data.dataset), -1)
    known = {*rows.notes, *(name for feature in dataset.features for name in (feature.name, feature.column))}
    columns, decimal = own_columns(dataset, rows, rows.row_keys, but=known)
    others = {name: cells.fill_null("").to_numpy(zero_copy_only=False) for name, cells in columns.items()}
    return UnlabelledPredictions(
        run,
        details,
        classes_in(dataset, run)[run.data.dataset.labels_of(details.predictions)],
        places[details.nearest],
        {name: texts for name, texts in others.items() if any(texts)},
        agreement(run.data.dataset, columns, details.predictions, details.intervals, decimal),
        None if details.plausible is None else class_sets(run.data.dataset, details.plausible),
    )


def agreement(
    fitted: Dataset, columns: Mapping[str, Any], predictions: Outcomes, intervals: Floats | None, decimal: str
) -> str:
    """Says how well predictions match the new rows' own class or outcome. Without one, the text is empty."""
    import pyarrow as pa

    from lmnn_core.data.parsing.categories import code_among, respelt
    from lmnn_core.data.parsing.column import Column
    from lmnn_core.data.parsing.matching import locate_respelt

    (place,) = locate_respelt([fitted.label_name], list(columns))
    if place is None or (name := list(columns)[place]) in source_columns(fitted.features):
        return ""
    if fitted.outcome and intervals is not None:
        measured = Column(name, pa.table([columns[name]], [name])[0], decimal).numbers.values
        if not len(known := np.flatnonzero(~np.isnan(measured) & ~np.isin(measured, fitted.outcome.gaps))):
            return ""
        scores = NumberScores.of(Numbers(measured[known]), predictions[known], intervals[known])
        return (
            f"Against the column {quoted(name)}, the typical error is "
            f"{error_text(scores.rmse, fitted.unit)}. "
            f"The 90% intervals hold {percent(scores.coverage or 0)} of {counted(len(known), 'row')}."
        )
    labelled = {code: label for code, label in fitted.class_codes if code not in fitted.class_names}
    given, meant = code_among(respelt(columns[name], labelled), fitted.class_names)
    if not (meant >= 0).any():
        return ""
    is_given = given.codes >= 0
    same = np.count_nonzero(meant[given.codes[is_given]] == predictions[is_given])
    rows = counted(int(is_given.sum()), "row")
    return f"The predicted class agrees with the column {quoted(name)} in {same:,} of {rows}."


def with_rows_from(
    dataset: Dataset,
    source: str | Pasted,
    options: ReadOptions = GUESS,
    monitor: Monitor = SILENT,
    fitted: PreparationSettings = WHOLE,
) -> tuple[Dataset, tuple[Notice, ...]]:
    from lmnn_core.data.new_rows import read_new_rows
    from lmnn_core.data.table import locate

    new = read_new_rows(source, dataset, options, monitor, fitted)
    places = zip(dataset.notes, locate(dataset.notes, list(new.cells)), strict=True)
    notes = {name: [*new.cells.values()][place].to_numpy() for name, place in places if place is not None}
    grown = with_new_rows(as_read(dataset), new.values, notes, thumbnails=new.thumbnails)
    if len(new.values) and grown.unlabelled:
        cells = SourceCells.of(new.cells, grown.unlabelled.row_keys[-len(new.values) :], new.decimal)
        files = (
            ()
            if isinstance(source, Pasted)
            else (InputFile.of(source), *(InputFile(str(file)) for file in new.files))
        )
        grown = replace(grown, cells=(*grown.cells, cells), input_files=(*grown.input_files, *files))
    notices = new.notices
    if fitted.chosen_features and np.isnan(new.values[:, ~dataset.is_fitted(fitted)]).all(axis=0).any():
        text = "The new rows lack columns that this run doesn't need. Other runs would take them as missing."
        notices += (Notice("absent_columns", text),)
    return with_edits(grown, edits_of(dataset)), notices


def without_added_rows(dataset: Dataset, last: int | None = None) -> Dataset:
    """Removes the added rows, or the `last` so many. Those that an edit names stay."""
    original, edits = as_read(dataset), edits_of(dataset)
    if not (unlabelled := original.unlabelled):
        return dataset
    named = [key for edit in edits for each in edit.assignments for key in each.rows]
    stays = (origins_of(unlabelled.row_keys) != NEW) | np.isin(unlabelled.row_keys, named)
    stays[: 0 if last is None else -last] = True
    gone = unlabelled.row_keys[~stays]
    cells = tuple(source for source in original.cells if not np.isin(source.row_keys, gone).all())
    left = unlabelled.only(np.flatnonzero(stays)) or None
    return with_edits(replace(original, unlabelled=left, cells=cells), edits)


def has_added_rows(dataset: Dataset) -> bool:
    unlabelled = dataset.unlabelled
    return unlabelled is not None and bool((origins_of(unlabelled.row_keys) == NEW).any())
