"""Defines the command `lmnn-gui [FILE]`.

Qt is imported late, so that a library that it lacks can be named.
"""

import sys

import click

from lmnn_core.utils.terminal import supply_missing_streams
from lmnn_core.version import __version__
from lmnn_gui.shell.platform_check import check_screen, explain_qt_failure


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("file", required=False)
@click.version_option(__version__, prog_name="LMNN Explorer")
def main(file: str | None) -> None:
    """Open the LMNN Explorer window, on FILE if given: a table, a saved .lmnn file, or sample:wine."""
    supply_missing_streams()
    check_screen()
    try:
        from lmnn_gui.shell.launch import run_window
    except ImportError as error:
        raise click.ClickException(explain_qt_failure(str(error))) from error
    sys.exit(run_window(file))
