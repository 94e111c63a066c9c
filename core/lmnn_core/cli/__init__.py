"""The `lmnn` command. Each subcommand has a file of its own."""

from typing import Any

import click

from lmnn_core.cli.apply import apply
from lmnn_core.cli.assess import assess
from lmnn_core.cli.classroom import classroom
from lmnn_core.cli.compare import compare
from lmnn_core.cli.export import export
from lmnn_core.cli.fit import fit
from lmnn_core.cli.inspect import inspect
from lmnn_core.utils.errors import OUT_OF_MEMORY, Cancelled, InputError
from lmnn_core.utils.terminal import write_in_utf8
from lmnn_core.version import __version__


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def main(self, *arguments: Any, **keywords: Any) -> Any:
        write_in_utf8()  # before the options are read, since --help prints then
        return super().main(*arguments, **keywords)

    def invoke(self, context: click.Context) -> object:
        try:
            return super().invoke(context)
        except InputError as error:
            raise _Refusal(str(error)) from error
        except MemoryError as error:
            raise _Refusal(OUT_OF_MEMORY) from error
        except Cancelled:
            raise click.Abort from None


@click.group(cls=_Commands, commands=[inspect, fit, assess, compare, apply, export, classroom])
@click.version_option(__version__)
def main() -> None:
    """Learn a distance metric from a table with a class column.

    FILE is a table, a folder of pictures or spectra, or a sample such as sample:wine.
    """
