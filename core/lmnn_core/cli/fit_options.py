"""The options that make up `FitSettings`, from its declarations."""

import functools
from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from lmnn_core.cli.console import print_notices
from lmnn_core.settings import AUTO_SECONDS, SETTINGS, FitSettings
from lmnn_core.utils.notices import Notice

_NAMES = [name for name, (_, setting) in SETTINGS.items() if setting.flag]

edits_option = click.option(
    "--edits",
    metavar="FILE",
    help="A table of row and class, laid over the data. (excluded) leaves a row out.",
)


def option_for(name: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    setting = SETTINGS[name][1]
    choices, flag = setting.allowed.choices or {}, str(setting.flag)
    if setting.allowed.type is bool:
        return click.option(flag, name, is_flag=True, help=setting.help)
    return click.option(
        flag,
        name,
        type=click.Choice(list(choices), case_sensitive=False) if choices else setting.allowed.type,
        default=FitSettings().value(name),
        show_default=True,
        help=" ".join([setting.help, *(f"{word}: {choice.note}" for word, choice in choices.items())]),
    )


def fit_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and passes them to the command as one argument, `settings: FitSettings`."""

    @click.option("--auto", is_flag=True, help="Choose scaling, k, ridge and passes by cross-validation.")
    @click.option("--auto-seconds", default=AUTO_SECONDS, show_default=True, help="Auto's time budget.")
    @functools.wraps(command)
    def gathered(auto: bool, auto_seconds: float, **arguments: Any) -> None:
        chosen = {name: arguments.pop(name) for name in _NAMES}
        budget = auto_seconds if auto or chosen["feature_map"] == "auto" else None
        command(settings=FitSettings().changed(**chosen, auto_seconds=budget), **arguments)

    decorated: Callable[..., None] = gathered
    for name in reversed(_NAMES):
        decorated = option_for(name)(decorated)
    return decorated


def warn_of_unused_budget(settings: FitSettings) -> None:
    source = click.get_current_context().get_parameter_source("auto_seconds")
    if settings.auto_budget is None and source is not ParameterSource.DEFAULT:
        print_notices([Notice("auto_unused", "--auto-seconds does nothing without --auto or --map auto.")])
