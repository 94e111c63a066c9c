"""Typed names follow the readers' rules, so that what is exported reads back the same."""

from collections.abc import Collection, Iterable

from lmnn_core.data.columns.names import NO_CATEGORY, spelling_key, tidy
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import quoted

EXCLUDED = "(excluded)"  # in place of a class, it leaves rows out
AS_READ = ""  # and this gives them back what the file says


def class_name(typed: str) -> str:
    if not (name := tidy(typed)):
        raise InputError("A class needs a name.")
    if name.lower() == EXCLUDED:
        raise InputError(f"{quoted(name)} can't name a class, since it marks the rows that are left out.")
    return name


def means_none(name: str) -> bool:
    return name.lower() in NO_CATEGORY


def known_as(name: str, names: Collection[str | None], is_loose: bool) -> str:
    """The one of `names` that it spells, or else itself, as a new class."""
    if name in names:
        return name
    if is_loose and (alike := [each for each in names if each and spelling_key(each) == spelling_key(name)]):
        return alike[0]
    if means_none(name):
        raise InputError(f"{quoted(name)} can't name a new class, since in a table it stands for none.")
    return name


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (spelling_key(name), name))
