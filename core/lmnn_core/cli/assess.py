"""`lmnn assess`"""

from dataclasses import replace

import click

from lmnn_core.cli.console import json_option, print_json, print_notices, progress_bar
from lmnn_core.cli.fit_options import edits_option, fit_options, warn_of_unused_budget
from lmnn_core.cli.opening import open_and_tell
from lmnn_core.cli.read_options import read_options
from lmnn_core.data.dataset import ReadOptions
from lmnn_core.export.formats import TABLE_SUFFIXES, export_assessment
from lmnn_core.settings import FitSettings
from lmnn_core.utils.safe_writing import check_output


@click.command()
@click.argument("file")
@read_options
@edits_option
@fit_options
@click.option("--subsets", is_flag=True, help="Also measure the error with fewer columns.")
@click.option("--out", metavar="OUT.xlsx", help="Save every table as .xlsx, or each row's scores as .csv.")
@json_option
def assess(
    file: str,
    reading: ReadOptions,
    edits: str | None,
    settings: FitSettings,
    subsets: bool,
    out: str | None,
    as_json: bool,
) -> None:
    """Judge every row by a fit that never saw it: the error, each class, each label and each column."""
    if out is not None:
        check_output(out, TABLE_SUFFIXES, [file, *reading.other_sources, edits, settings.metric])
    from lmnn_core.cli.assessment_summary import AssessmentSummary
    from lmnn_core.evaluation.assessment import cross_fitting
    from lmnn_core.evaluation.assessment.subsets import try_subsets

    warn_of_unused_budget(settings)
    dataset, told = open_and_tell(file, reading, edits)
    with progress_bar() as monitor:
        assessment = cross_fitting.assess(dataset, settings, monitor)
        if subsets:
            assessment = replace(assessment, subsets=try_subsets(dataset, settings, monitor))
    summary = AssessmentSummary.of(dataset, settings, assessment)
    try:
        if out is not None:
            export_assessment(dataset, assessment, out)
    finally:  # the disk may have filled since the check
        print_notices(notice for notice in summary.notices if notice not in told)
        if as_json:
            print_json(summary.as_json())
        else:
            click.echo(summary.as_text())
