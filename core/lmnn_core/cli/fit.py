"""`lmnn fit`"""

from contextlib import suppress
from dataclasses import replace

import click

from lmnn_core.cli.console import importing_engine, json_option, print_json, print_notices, progress_bar
from lmnn_core.cli.fit_options import edits_option, fit_options, warn_of_unused_budget
from lmnn_core.cli.opening import open_and_tell
from lmnn_core.cli.read_options import read_options
from lmnn_core.cli.summary import summary_json, summary_text
from lmnn_core.data.dataset import ReadOptions
from lmnn_core.project.file import SUFFIX, save_project
from lmnn_core.project.project import Project
from lmnn_core.run.result import FitRequest, FitResult
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.safe_writing import check_output


@click.command()
@click.argument("file")
@read_options
@edits_option
@fit_options
@click.option("--out", metavar="RUN.lmnn", help="Save the run, for apply, export and the window.")
@json_option
def fit(
    file: str, reading: ReadOptions, edits: str | None, settings: FitSettings, out: str | None, as_json: bool
) -> None:
    """Learn a metric, prove it, and test it. Ctrl+C keeps the best metric so far."""
    if out is not None:
        check_output(out, [SUFFIX], [file, *reading.other_sources, edits, settings.metric])
    with importing_engine():
        from lmnn_core.run.experiment import run_fit

    warn_of_unused_budget(settings)
    dataset, told = open_and_tell(file, reading, edits)
    result = None
    try:
        with progress_bar(is_saving=out is not None) as monitor:
            result = run_fit(FitRequest(dataset, settings), _saving_early(monitor, out) if out else monitor)
            if out is not None:
                save_project(Project.of_run(result), out, monitor.finishing())
    finally:  # the disk may have filled since the check
        if result:
            print_notices(notice for notice in result.notices if notice not in told)
            if as_json:
                print_json(summary_json(result))
            else:
                click.echo(summary_text(result))


def _saving_early(monitor: Monitor, out: str) -> Monitor:
    """Before a long scoring the metric goes to disk, where it outlasts even a killed process."""

    def report(event: object) -> None:
        if isinstance(event, FitResult):
            with suppress(InputError):  # the last saving will tell of it
                save_project(Project.of_run(event), out, monitor.finishing())
        monitor.report(event)

    return replace(monitor, report=report)
