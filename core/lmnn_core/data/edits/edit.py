"""One step of correction, as frozen data, and the ways to make one. Rows are given by their `row_keys`."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from lmnn_core.data.parsing.categories import NO_CATEGORY, spelling_key, tidy
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import counted, exact, listed, quoted

EXCLUDED = "(excluded)"  # in place of a class, it leaves rows out
AS_READ = ""  # and this gives them back what the file says


@dataclass(frozen=True)
class Assignment:
    rows: tuple[int, ...]
    to: str  # a class, EXCLUDED or AS_READ

    @cached_property
    def keys(self) -> Ints:
        return np.array(self.rows, np.int64)


@dataclass(frozen=True)
class Renaming:
    old: str
    new: str  # classes that end with one name are merged


@dataclass(frozen=True)
class Edit:
    """One step of correction. Its renamings act at once, so that names can swap; its assignments follow."""

    title: str  # follows "Undo"
    assignments: tuple[Assignment, ...] = ()
    renamings: tuple[Renaming, ...] = ()
    source: str = ""  # the full path, if it is the whole of a file


def relabel(rows: ArrayLike, to: str | Sequence[str]) -> Edit:
    """Gives the rows one class, or one each, or numbers as text. They may have had none; it may be new."""
    keys = _keys(rows)
    if isinstance(to, str):
        title = f"Label {counted(len(keys), 'row')} as {quoted(class_name(to), 30)}"
        return Edit(title, (Assignment(keys, class_name(to)),))
    names = {name: class_name(name) for name in set(to)}
    pairs = zip(keys, (names[name] for name in to), strict=True)
    return Edit(f"Label {counted(len(keys), 'row')}", assignments(pairs))


def leave_out(rows: ArrayLike) -> Edit:
    keys = _keys(rows)
    return Edit(f"Leave out {counted(len(keys), 'row')}", (Assignment(keys, EXCLUDED),))


def restore(rows: ArrayLike) -> Edit:
    """Puts rows back as the file has them, whether they were relabelled or left out."""
    keys = _keys(rows)
    return Edit(f"Restore {counted(len(keys), 'row')}", (Assignment(keys, AS_READ),))


def rename(old: str, new: str) -> Edit:
    return Edit(f"Rename {quoted(old, 30)} to {quoted(new, 30)}", (), (Renaming(old, class_name(new)),))


def merge(names: Sequence[str], into: str) -> Edit:
    """Merges classes into one of them, into another class, or under a new name."""
    return Edit(f"Merge {listed(names, 3)}", (), tuple(Renaming(name, class_name(into)) for name in names))


def assignments(pairs: Iterable[tuple[int, str]]) -> tuple[Assignment, ...]:
    rows = defaultdict[str, list[int]](list)
    for key, to in pairs:
        rows[to].append(key)
    return tuple(Assignment(tuple(keys), to) for to, keys in rows.items())


def _keys(rows: ArrayLike) -> tuple[int, ...]:
    return tuple(np.asarray(rows, np.int64).ravel().tolist())


def class_name(typed: str) -> str:
    if not (name := tidy(typed)):
        raise InputError("A class needs a name.")
    if name.lower() == EXCLUDED:
        raise InputError(f"{quoted(name)} can't name a class, since it marks the rows that are left out.")
    return name


def number_name(typed: str) -> str:
    """Spells a number in one way. Its decimal mark may be a comma, unless that could mark thousands."""
    text = typed.replace("−", "-")
    with suppress(ValueError):
        if not re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text) and math.isfinite(
            value := float(text.replace(",", "."))
        ):
            return exact(value)
    raise InputError(f"The outcome is a number, and {quoted(typed)} is not clearly one. Write it as 1250.5.")


def means_none(name: str) -> bool:
    return name.lower() in NO_CATEGORY - {EXCLUDED}


def known_as(name: str, names: Collection[str | None], is_loose: bool) -> str:
    """The known class that a name spells, or else the name itself, as a new class."""
    if name in names:
        return name
    if is_loose and (same := [each for each in names if each and spelling_key(each) == spelling_key(name)]):
        return same[0]
    if means_none(name):
        raise InputError(f"{quoted(name)} can't name a new class, since in a table it stands for none.")
    return name


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (spelling_key(name), name))
