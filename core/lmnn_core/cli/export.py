"""`lmnn export` writes a saved run's metric, tables or report."""

import click

from lmnn_core.cli.console import progress_bar
from lmnn_core.cli.options import permutations_option, run_option
from lmnn_core.export import formats
from lmnn_core.project.file import open_project
from lmnn_core.utils.errors import HoldsRows, InputError
from lmnn_core.utils.safe_writing import check_not_input, check_output

_SUFFIXES = dict.fromkeys((*formats.TABLE_SUFFIXES, *formats.METRIC_SUFFIXES, *formats.REPORT_SUFFIXES))


@click.command()
@click.argument("saved", metavar="RUN.lmnn")
@click.argument("out")
@click.option(
    "--table",
    type=click.Choice(
        (*formats.RUN_TABLES, *formats.DATA_TABLES, "comparison", "scores"), case_sensitive=False
    ),
    help="Write this one table, as .csv or .xlsx. W comes with b; rows are the transformed rows; "
    "scores are those of lmnn assess.",
)
@click.option("--names", is_flag=True, help="Show rows' ids, notes, sentences and pictures in the report.")
@click.option("--force", is_flag=True, help="Write a metric even if training rows can be read from it.")
@permutations_option
@run_option
def export(
    saved: str,
    out: str,
    table: str | None,
    names: bool,
    force: bool,
    permutations: int | None,
    run: int | None,
) -> None:
    """Write a saved run in the format that the name OUT ends in.

    \b
    .npz .mat .xlsx  the whole metric: M, L, and W and b for raw rows; or the map
    .csv             one table: M, unless --table names another
    .html .pdf       a report
    """
    suffix = check_output(out, formats.TABLE_SUFFIXES if table else _SUFFIXES, [saved])
    if permutations and suffix not in formats.REPORT_SUFFIXES:
        raise InputError("A permutation test goes into a report: let OUT end in .html or .pdf.")
    remarks = [f"Wrote {out}."]
    with progress_bar() as monitor:
        project = open_project(saved, monitor)
        check_not_input(out, project.input_files())
        if table == "comparison":
            if project.comparison is None:
                raise InputError(f"{saved} holds no comparison. Compare in the window, then save.")
            formats.export_comparison(project.dataset, project.comparison, out, monitor)
        elif table == "scores":
            formats.export_scores(project.run(run), out, monitor)
        elif table in formats.DATA_TABLES:
            dataset = project.dataset if run is None else project.run(run).data.dataset
            formats.export_data(dataset, table, out, monitor)
        elif suffix in formats.REPORT_SUFFIXES:
            formats.export_report(
                project.run(run),
                project.comparison,
                out,
                monitor,
                with_names=names,
                permutations=permutations,
            )
        elif table:
            formats.export_table(project.run(run), table, out, monitor)
        elif suffix == ".csv":
            formats.export_table(project.run(run), "M", out, monitor)
            remarks.append("It holds M. For another table, such as L or W, add --table.")
        else:
            try:
                formats.export_metric(project.run(run), out, monitor, force=force)
            except HoldsRows as error:
                raise InputError(f"{error} {formats.WITHOUT_ROWS} To write it anyway, add --force.") from None
        if table == "W" or (not table and suffix in formats.METRIC_SUFFIXES):
            remarks += formats.first_steps(project.run(run))
    click.echo("\n".join(remarks), err=True)
