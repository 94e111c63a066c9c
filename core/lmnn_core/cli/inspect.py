"""`lmnn inspect` shows how a file is read."""

import click
import numpy as np

from lmnn_core.cli.console import print_json, print_notices, progress_bar, reading_keys
from lmnn_core.cli.options import json_option, read_options
from lmnn_core.data.dataset import Dataset, ReadOptions
from lmnn_core.data.loading import read_source
from lmnn_core.data.reading import Preview
from lmnn_core.preprocessing.prepared_data import prepare
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import InputError

_MOST_LINES = 40


@click.command()
@click.argument("file")
@read_options
@json_option
def inspect(file: str, reading: ReadOptions, as_json: bool) -> None:
    """Show how FILE is read: its columns' roles, its classes, and anything to watch for."""
    with progress_bar() as monitor:
        read = read_source(file, reading, monitor)
    if (dataset := read.dataset) is None:
        raise InputError(read.objection or read.problem)
    notices = prepare(dataset, FitSettings()).notices
    classes = dict(zip(dataset.class_names, np.bincount(dataset.labels).tolist(), strict=True))
    if as_json:
        print_json(
            {
                "rows": len(dataset.labels),
                "features": [feature.name for feature in dataset.features],
                "label": dataset.label_name,
                "classes": None if dataset.is_numeric else classes,
                "roles": dict(zip(read.preview.names, read.preview.roles, strict=True)),
                **reading_keys(dataset),
                "doubtful": read.needs_review,
                "notices": [notice.text for notice in notices],
                "notice_codes": [notice.code for notice in notices],
            }
        )
    else:
        _describe(dataset, read.preview, classes)
    print_notices(notices)
    if read.objection:
        click.echo(f"lmnn fit will refuse this reading. {read.objection}", err=True)
    elif read.needs_review:
        click.echo("Some of this is a guess. See --help for the options that correct it.", err=True)


def _describe(dataset: Dataset, preview: Preview, classes: dict[str, int]) -> None:
    click.echo(f"{dataset.name}: {dataset.summary}")
    layout = {"Read from": preview.part, "Separator": preview.separator and repr(preview.separator)}
    if preview.header_row is not None:
        layout["Column names"] = f"row {preview.header_row}" if preview.header_row else "none"
    layout["Samples"] = "the file's columns" if preview.is_transposed else None
    if dataset.options.long:
        layout["Samples"] = f"the values of {dataset.options.long[0]}"
    for title, value in layout.items():
        if value:
            click.echo(f"{title}: {value}")
    columns = zip(preview.names, preview.roles, preview.columns, strict=True)
    _print_list(
        "Columns", [(name, f"{role:<9} {', '.join(cells[:3])[:50]}") for name, role, cells in columns]
    )
    _print_list(
        f"Ranges of {dataset.label_name}" if dataset.is_numeric else "Classes",
        [(name, f"{count:,}") for name, count in classes.items()],
    )


def _print_list(title: str, lines: list[tuple[str, str]]) -> None:
    if len(lines) > _MOST_LINES:
        lines = [*lines[: _MOST_LINES - 5], ("…", f"{len(lines) - _MOST_LINES + 2:,} more"), *lines[-3:]]
    width = min(40, max(len(name) for name, _ in lines))
    click.echo(f"\n{title}")
    for name, text in lines:
        click.echo(f"  {name:<{width}}  {text}")
