"""One step of correction, as frozen data, and the ways to make one. Rows are given by their `row_keys`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from lmnn_core.data.edits.class_names import AS_READ, EXCLUDED, class_name
from lmnn_core.utils.arrays import Ints
from lmnn_core.utils.wording import counted, listed, quoted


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
    """Its renamings act at once, so that names can be swapped; then come its assignments."""

    title: str  # follows "Undo"
    assignments: tuple[Assignment, ...] = ()
    renamings: tuple[Renaming, ...] = ()
    source: str = ""  # the full path, if it is the whole of a file


def relabel(rows: ArrayLike, to: str | Sequence[str]) -> Edit:
    """To one class, or to one for each row. The rows may have none, and a class may be new."""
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
    """As the file has them, whether they were relabelled or left out."""
    keys = _keys(rows)
    return Edit(f"Restore {counted(len(keys), 'row')}", (Assignment(keys, AS_READ),))


def rename(old: str, new: str) -> Edit:
    return Edit(f"Rename {quoted(old, 30)} to {quoted(new, 30)}", (), (Renaming(old, class_name(new)),))


def merge(names: Sequence[str], into: str) -> Edit:
    """`into` may be one of them, another class or a new name."""
    return Edit(f"Merge {listed(names, 3)}", (), tuple(Renaming(name, class_name(into)) for name in names))


def assignments(pairs: Iterable[tuple[int, str]]) -> tuple[Assignment, ...]:
    rows = defaultdict[str, list[int]](list)
    for key, to in pairs:
        rows[to].append(key)
    return tuple(Assignment(tuple(keys), to) for to, keys in rows.items())


def _keys(rows: ArrayLike) -> tuple[int, ...]:
    return tuple(np.asarray(rows, np.int64).ravel().tolist())
