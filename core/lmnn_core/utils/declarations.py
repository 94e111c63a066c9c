"""How a setting is declared, so that its check, option, keyword, control and stored key all follow."""

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from pkgutil import resolve_name
from typing import Any, TypeVar

from lmnn_core.utils.errors import InputError

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Choice:
    title: str
    note: str
    home: str = ""  # "module:name" within lmnn_core

    def load(self) -> Any:
        return resolve_name(f"lmnn_core.{self.home}")


@dataclass(frozen=True)
class Allowed:
    type: type
    expected: str  # ends "… must be"
    holds: Callable[[Any], bool]
    choices: Mapping[str, Choice] | None = None

    def or_none(self) -> "Allowed":
        return replace(self, holds=lambda value: value is None or self.holds(value))


def one_of(choices: Mapping[str, Choice]) -> Allowed:
    expected = "one of " + ", ".join(choices)
    return Allowed(str, expected, lambda value: isinstance(value, str) and value in choices, choices)


def whole(expected: str, holds: Callable[[Any], bool]) -> Allowed:
    return Allowed(int, expected, lambda value: isinstance(value, Integral) and holds(value))


def real(expected: str, holds: Callable[[Any], bool]) -> Allowed:
    return Allowed(
        float, expected, lambda value: isinstance(value, Real) and math.isfinite(value) and holds(value)
    )


FLAG = Allowed(bool, "True or False", lambda value: value in (True, False))
TEXT = Allowed(str, "text", lambda value: isinstance(value, str))
PATH = Allowed(str, "the name of a file", lambda value: isinstance(value, str | os.PathLike))
COUNT = whole("a whole number of at least 1", lambda value: value >= 1)
POSITIVE = real("a number above 0", lambda value: value > 0)


@dataclass(frozen=True)
class Dial:
    """The part of a number's range that the form offers."""

    low: float
    high: float
    decimals: int = 0
    step: float = 1
    suffix: str = ""
    percent: bool = False  # a share, shown times 100, as are `low`, `high` and `step`
    unset: str = ""  # shown for None, which `low` then stands for
    stops: tuple[float, ...] = ()  # of a slider


@dataclass(frozen=True)
class Setting:
    allowed: Allowed
    flag: str | None  # of the commands
    title: str | None  # in the form
    help: str
    dial: Dial | None = None
    is_rare: bool = True  # folded away in the form
    called: str = ""  # in an error message, if not by the field's name
    usual: tuple[str, ...] = ()  # texts that the form offers, of which the first replaces an empty one
    unset: str = ""  # the text that it shows for None


def setting(
    default: _Value,
    allowed: Allowed,
    flag: str | None,
    title: str | None,
    help: str,
    dial: Dial | None = None,
    *,
    is_rare: bool = True,
    called: str = "",
    usual: tuple[str, ...] = (),
) -> _Value:
    """A field of a record of settings. One whose default is None may always be None."""
    unset = usual[0] if usual and default is None else ""
    declaration = Setting(allowed, flag, title, help, dial, is_rare, called, usual, unset)
    return field(default=default, metadata={Setting: declaration})


def declared(record: Any) -> dict[str, Setting]:
    """By field name, for a record or its class."""
    return {each.name: each.metadata[Setting] for each in fields(record) if each.metadata}


def check_declared(record: Any) -> None:
    for name, each in declared(record).items():
        value = getattr(record, name)
        is_unset = value is None and getattr(type(record), name) is None
        if not is_unset and not each.allowed.holds(value):
            raise InputError(f"{each.called or name} must be {each.allowed.expected}, not {value!r}.")
