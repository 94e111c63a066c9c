"""`lmnn apply` predicts the rows of a new file with a saved run."""

import click

from lmnn_core.cli.console import print_notices, progress_bar
from lmnn_core.cli.options import layout_options, run_option
from lmnn_core.data.dataset import ABSENT_CHOICES, ReadOptions
from lmnn_core.export.formats import TABLE_SUFFIXES
from lmnn_core.project.file import open_project
from lmnn_core.utils.safe_writing import check_not_input, check_output


@click.command()
@click.argument("saved", metavar="RUN.lmnn")
@click.argument("file")
@click.option("--out", required=True, metavar="OUT.csv", help="The file to write: .csv or .xlsx.")
@click.option(
    "--details", is_flag=True, help="Add probabilities, plausible classes, novelty and nearest rows."
)
@click.option("--reasons", is_flag=True, help="Add the three columns that weigh most for each row. Slow.")
@click.option(
    "--absent",
    type=click.Choice(ABSENT_CHOICES),
    help="Go on where FILE lacks some features, and take them as missing, or as zero.",
)
@run_option
@layout_options
def apply(
    saved: str, file: str, out: str, details: bool, reasons: bool, run: int | None, reading: ReadOptions
) -> None:
    """Give the rows of FILE their class or number, and their coordinates.

    OUT has the columns of FILE, then predicted, then low and high for a number, then z1, z2 and so on.
    Columns are found by name, in any order, and FILE needs no class column.
    """
    check_output(out, TABLE_SUFFIXES, [saved, file])
    from lmnn_core.export.predictions import apply_to_file

    with progress_bar() as monitor:
        project = open_project(saved, monitor)
        check_not_input(out, project.input_files())
        applied = apply_to_file(
            project.run(run), file, out, reading, monitor, with_details=details, with_reasons=reasons
        )
    print_notices(applied.notices)
    click.echo(f"{applied.summary} Wrote {out}.", err=True)
