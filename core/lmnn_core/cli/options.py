"""The options that several commands share: how a file is read, and how a metric is fitted."""

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click
from click.core import ParameterSource

from lmnn_core.cli.console import print_notices
from lmnn_core.data.dataset import BELOW_LIMIT_CHOICES, ReadOptions, Role
from lmnn_core.data.target import TASKS
from lmnn_core.evaluation.permutation import MOST_PERMUTATIONS, USUAL_PERMUTATIONS
from lmnn_core.run.options import SEPARATOR_NAMES, long_names
from lmnn_core.run.presets import PAPER, PRESET_SETTINGS, PRESETS, FitOptions
from lmnn_core.settings import AUTO_SECONDS, SETTINGS
from lmnn_core.utils.notices import Notice

_Command = Callable[..., None]


def _parse_roles(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, Role]:
    roles = {}
    for text in given:
        column, _, role = text.rpartition("=")
        if not column or role not in tuple(Role):
            raise click.BadParameter(f"{text!r} is not COL=ROLE, with one of the roles {', '.join(Role)}.")
        roles[column] = Role(role)
    return roles


_MEANING = (
    click.option("--label", metavar="COL", help="The column to predict, by name or by number from 1."),
    click.option(
        "--task", type=click.Choice(TASKS), help="Whether that holds classes or a number. Else it is guessed."
    ),
    click.option("--group", metavar="COL", help="Rows that agree in this column are never split."),
    click.option(
        "--group-replicates",
        is_flag=True,
        help="Group by the ids in --group without their last number or letter: 309_1 with 309_2.",
    ),
    click.option("--no-groups", is_flag=True, help="Split copies, replicates and subjects freely."),
    click.option("--test", "test_source", metavar="FILE", help="A file of test rows, with the same columns."),
    click.option(
        "--labels",
        "labels_source",
        metavar="FILE",
        help="A file with the classes, by id or in the same order.",
    ),
    click.option(
        "--labels-sheet",
        "labels_part",
        metavar="NAME",
        help="The sheet with the classes: of --labels, or else of FILE.",
    ),
    click.option(
        "--role",
        "roles",
        metavar="COL=ROLE",
        multiple=True,
        callback=_parse_roles,
        help=f"A column's role: {', '.join(Role)}. May be repeated.",
    ),
    click.option(
        "--keep-spellings",
        "merge_spellings",
        flag_value=False,
        default=True,
        help="Keep apart classes and categories that differ only by case.",
    ),
    click.option("--no-spectrum", is_flag=True, help="Take ordered, smooth columns as plain features."),
    click.option("--drop-duplicates", is_flag=True, help="Keep only the first of identical rows."),
)
_LAYOUT = (
    click.option(
        "--file", "files", metavar="NAME", multiple=True, help="Of a folder, read only these files."
    ),
    click.option("--sheet", "part", metavar="NAME", help="The sheet, or the variable with the features."),
    click.option(
        "--header-row", type=click.IntRange(min=0), metavar="N", help="The row of column names; 0 for none."
    ),
    click.option("--separator", metavar="CHAR", help="One character, or comma, semicolon, tab or space."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option(
        "--transpose/--no-transpose",
        default=None,
        help="Each sample is a column, or is a row. Else it is guessed.",
    ),
    click.option(
        "--long",
        metavar="SAMPLE,FEATURE,VALUE",
        callback=lambda context, option, given: long_names(given or ()),
        help="Each line is one measurement: these columns say of which sample, of what, and how much.",
    ),
    click.option("--encoding", metavar="NAME", help="The text's encoding, such as gbk, cp932 or cp1251."),
    click.option(
        "--missing-code",
        "missing_codes",
        metavar="VALUE",
        multiple=True,
        help="A number that stands for a gap; COL=VALUE for one column; none to guess none. Repeatable.",
    ),
    click.option(
        "--below-limit",
        type=click.Choice(BELOW_LIMIT_CHOICES),
        default="low",
        help="Cells such as <0.05 or <LOD are low values, also ND is, or they are missing.",
    ),
    click.option(
        "--encoder",
        "encoders",
        metavar="NAME_OR_FOLDER",
        multiple=True,
        help="The model for sentences or pictures. For both, give text=NAME and image=NAME.",
    ),
)


def read_options(command: _Command) -> _Command:
    """Adds the reading options, and passes them to the command as `reading: ReadOptions`."""
    return _gathered(command, *_MEANING, *_LAYOUT)


def layout_options(command: _Command) -> _Command:
    """Adds only the reading options that suit a file whose columns already have their roles."""
    return _gathered(command, *_LAYOUT)


def _gathered(command: _Command, *options: Callable[[_Command], _Command]) -> _Command:
    @functools.wraps(command)
    def gather(**given: Any) -> None:
        chosen = {field.name: given.pop(field.name) for field in fields(ReadOptions) if field.name in given}
        chosen["separator"] = SEPARATOR_NAMES.get(chosen["separator"], chosen["separator"])
        command(reading=ReadOptions(**chosen), **given)

    decorated: _Command = gather
    for option in reversed(options):
        decorated = option(decorated)
    return decorated


_FIT_SETTINGS = [name for name, (_, setting) in SETTINGS.items() if setting.flag]

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
run_option = click.option(
    "--run", type=int, metavar="N", help="Which of the saved runs, from 1.  [default: the one on show]"
)
permutations_option = click.option(
    "--permutations",
    type=click.IntRange(1, MOST_PERMUTATIONS),
    metavar="N",
    help=f"Add a permutation test, which cross-validates N times more. {USUAL_PERMUTATIONS} is usual.",
)
edits_option = click.option(
    "--edits",
    metavar="FILE",
    help="A table of row and class, laid over the data. (excluded) leaves a row out.",
)


def option_for(name: str) -> Callable[[_Command], _Command]:
    """Makes a setting's option. Left out, it keeps the preset's value."""
    setting = SETTINGS[name][1]
    choices, flag = setting.allowed.choices or {}, str(setting.flag)
    if setting.allowed.type is bool and name in PRESET_SETTINGS:
        return click.option(f"{flag}/--no-{flag[2:]}", name, default=None, help=setting.help)
    if setting.allowed.type is bool:
        return click.option(flag, name, is_flag=True, help=setting.help)
    is_fixed = name not in PRESET_SETTINGS and name != "feature_map"
    return click.option(
        flag,
        name,
        type=click.Choice(list(choices), case_sensitive=False) if choices else setting.allowed.type,
        metavar="CLASS=P" if name in ("threshold", "sensitivity") else None,
        default=PAPER.value(name) if is_fixed else None,
        show_default=True if is_fixed else "linear" if name == "feature_map" else "the preset's",
        help=" ".join([setting.help, *(f"{word}: {choice.note}" for word, choice in choices.items())]),
    )


def fit_options(command: _Command) -> _Command:
    """Adds the fitting options, and passes them to the command as `options: FitOptions`."""

    @click.option(
        "--auto", is_flag=True, help="Choose the settings, the maps and the rule by cross-validation."
    )
    @click.option("--auto-seconds", default=AUTO_SECONDS, show_default=True, help="Auto's time limit.")
    @functools.wraps(command)
    def gathered(preset: str, auto: bool, auto_seconds: float, **arguments: Any) -> None:
        given = {name: value for name in _FIT_SETTINGS if (value := arguments.pop(name)) is not None}
        if auto or given.get("feature_map") == "auto":
            given["auto_seconds"] = auto_seconds
        command(options=FitOptions(preset, given), **arguments)

    decorated: _Command = gathered
    for name in reversed(_FIT_SETTINGS):
        decorated = option_for(name)(decorated)
    return click.option(
        "--preset",
        type=click.Choice(list(PRESETS), case_sensitive=False),
        default="recommended",
        show_default=True,
        help=" ".join(f"{word}: {choice.note}" for word, choice in PRESETS.items()),
    )(decorated)


def warn_of_unused_budget(options: FitOptions) -> None:
    source = click.get_current_context().get_parameter_source("auto_seconds")
    if "auto_seconds" not in options.changes and source is not ParameterSource.DEFAULT:
        print_notices([Notice("auto_unused", "--auto-seconds does nothing without --auto or --map auto.")])
