"""What can be exported, in which formats: the one path that the window and `lmnn export` share.

The libraries that write are imported on first use.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.assessment.record import Assessment
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.project.project import sources_of
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.errors import HoldsRows, InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.safe_writing import Location, check_output, replacing

if TYPE_CHECKING:
    from lmnn_core.analysis.unlabelled import UnlabelledPredictions
    from lmnn_core.export.spreadsheet import Sheet

TABLE_SUFFIXES = (".csv", ".xlsx")
METRIC_SUFFIXES = (".xlsx", ".npz", ".mat")
REPORT_SUFFIXES = (".html", ".htm", ".pdf")
RUN_TABLES = ("M", "L", "W", "rows", "losses")
DATA_TABLES = ("corrected", "edits")
WITHOUT_ROWS = "A new fit, without any far outlier, stores only means of several rows."


def tables_of(run: FitResult) -> tuple[str, ...]:
    """Lists the RUN_TABLES that a run has: W needs a linear metric, and a blend has no one matrix."""
    absent = ("M", "L", "W") if run.metric.is_blend else ("W",) if run.metric.components is None else ()
    return tuple(table for table in RUN_TABLES if table not in absent)


def why_absent(run: FitResult, table: str) -> str:
    what = "A blend of maps" if run.metric.is_blend else f"A metric on the {run.settings.feature_map} map"
    return f"{what} has no {table}. Export the whole metric as .npz or .mat, or the transformed rows."


def first_steps(run: FitResult) -> list[str]:
    """Returns what someone who takes the metric away must do before using it."""
    from lmnn_core.export.metric_files import steps_before

    if "W" not in tables_of(run):
        return [
            "This metric is not linear, so there is no W. The file's 'about' says how to get coordinates."
        ]
    return [f"Before W: {step}" for step in steps_before(run)]


def export_metric(run: FitResult, path: Location, monitor: Monitor = SILENT, *, force: bool = False) -> None:
    """Raises `HoldsRows` if training rows could be read from the file, unless `force` is given."""
    from lmnn_core.export.disclosure import rows_held
    from lmnn_core.export.mat_file import write_mat
    from lmnn_core.export.metric_files import metric_arrays, metric_sheets

    suffix = _begin(path, METRIC_SUFFIXES, run.data.dataset, monitor)
    if not force and (found := list(rows_held(run, with_maps=suffix != ".xlsx"))):
        raise HoldsRows(f"Whoever gets this metric can read training data from it: {', and '.join(found)}.")
    if suffix == ".xlsx":
        write_sheets(metric_sheets(run, (name for name in "MLW" if name in tables_of(run))), path, monitor)
        return
    with replacing(path) as stream:
        if suffix == ".npz":
            np.savez(stream, **metric_arrays(run))
        else:
            write_mat(stream, metric_arrays(run))


def export_table(run: FitResult, table: str, path: Location, monitor: Monitor = SILENT) -> None:
    """Writes one of RUN_TABLES."""
    from lmnn_core.export.metric_files import matrix_sheet
    from lmnn_core.export.sheets import loss_sheet, transformed_sheet

    if table not in tables_of(run):
        raise InputError(why_absent(run, table))
    _begin(path, TABLE_SUFFIXES, run.data.dataset, monitor)
    if table == "losses":
        sheet = loss_sheet(run, monitor)
    else:
        sheet = transformed_sheet(run) if table == "rows" else matrix_sheet(run, table)
    write_sheets([sheet], path, monitor)


def export_data(dataset: Dataset, table: str, path: Location, monitor: Monitor = SILENT) -> None:
    """Writes one of DATA_TABLES."""
    from lmnn_core.export.own_tables import corrected_sheet
    from lmnn_core.export.sheets import edits_sheet

    is_workbook = _begin(path, TABLE_SUFFIXES, dataset, monitor) == ".xlsx"
    sheet, decimal = (
        (edits_sheet(dataset), ".") if table == "edits" else corrected_sheet(dataset, is_workbook)
    )
    write_sheets([sheet], path, monitor, decimal)


def export_selected(
    data: PreparedData, rows: Ints, run: FitResult | None, path: Location, monitor: Monitor = SILENT
) -> None:
    from lmnn_core.export.sheets import selected_sheet

    _begin(path, TABLE_SUFFIXES, data.dataset, monitor)
    write_sheets([selected_sheet(data, rows, run)], path, monitor)


def export_new_rows(
    dataset: Dataset,
    predictions: "UnlabelledPredictions",
    path: Location,
    monitor: Monitor = SILENT,
    *,
    with_coordinates: bool = False,
    with_reasons: bool = False,
) -> None:
    from lmnn_core.export.own_tables import new_rows_sheet

    is_workbook = _begin(path, TABLE_SUFFIXES, dataset, monitor) == ".xlsx"
    sheet, decimal = new_rows_sheet(
        dataset, predictions, with_coordinates, with_reasons, is_workbook, monitor
    )
    write_sheets([sheet], path, monitor, decimal)


def export_comparison(
    dataset: Dataset, comparison: Comparison, path: Location, monitor: Monitor = SILENT
) -> None:
    from lmnn_core.export.spreadsheet import Sheet

    _begin(path, TABLE_SUFFIXES, dataset, monitor)
    columns = comparison.table()
    write_sheets([Sheet.of("comparison", list(columns), list(columns.values()))], path, monitor)


def export_scores(run: FitResult, path: Location, monitor: Monitor = SILENT) -> None:
    """Writes the run's assessment, cross-fitting it first if it has none."""
    from lmnn_core.run.assessing import assessed

    _begin(path, TABLE_SUFFIXES, run.data.dataset, monitor)
    assessment = run.assessment or assessed(run, monitor).assessment
    assert assessment
    export_assessment(run.data.dataset, assessment, path, monitor)


def export_assessment(
    dataset: Dataset, assessment: Assessment, path: Location, monitor: Monitor = SILENT
) -> None:
    """Writes every table to a workbook, or the rows' scores to a CSV file."""
    from lmnn_core.export.sheets import assessment_sheets

    is_workbook = _begin(path, TABLE_SUFFIXES, dataset, monitor) == ".xlsx"
    sheets = assessment_sheets(dataset, assessment)
    write_sheets(sheets if is_workbook else sheets[:1], path, monitor)


def export_report(
    run: FitResult,
    comparison: Comparison | None,
    path: Location,
    monitor: Monitor = SILENT,
    *,
    with_names: bool = False,
    permutations: int | None = None,
) -> None:
    """Writes the report as HTML or PDF, cross-fitting the run first if it has no assessment."""
    from lmnn_core.export.report.contents import report_of
    from lmnn_core.export.report.page import as_html
    from lmnn_core.export.report.pdf import as_pdf
    from lmnn_core.run.assessing import assessed, with_permutations

    suffix = _begin(path, REPORT_SUFFIXES, run.data.dataset, monitor)
    problem = ""
    if not run.assessment:
        try:
            run = assessed(run, monitor)
        except InputError as error:
            problem = str(error)
    if permutations:
        run = with_permutations(run, permutations, monitor)
        monitor = monitor.finishing()  # Stop has only ended the test
    report = report_of(run, comparison, monitor, problem, with_names=with_names)
    content = as_pdf(report) if suffix == ".pdf" else as_html(report).encode(errors="replace")
    with replacing(path) as stream:
        stream.write(content)


def write_sheets(sheets: Sequence["Sheet"], path: Location, monitor: Monitor, decimal: str = ".") -> None:
    from lmnn_core.export.spreadsheet import write_csv, write_workbook

    with replacing(path) as stream:
        if Path(path).suffix.lower() == ".xlsx":
            write_workbook(stream, sheets, monitor)
        else:
            (sheet,) = sheets
            write_csv(stream, sheet, monitor, decimal)


def _begin(path: Location, suffixes: Sequence[str], dataset: Dataset, monitor: Monitor) -> str:
    monitor.step(f"Writing {Path(path).name}")
    return check_output(path, suffixes, sources_of(dataset))
