"""The net effect of edits: which class each row has, and what each class is called."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits.edit import AS_READ, EXCLUDED, Assignment, Edit, Renaming, known_as, number_name
from lmnn_core.data.rows import row_name
from lmnn_core.utils.arrays import Bools, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.wording import listed, quoted

UNLABELLED, LEFT_OUT = -1, -2  # in place of a slot


@dataclass(eq=False)
class NetEffect:
    """The outcome of all edits, for each row as read, the labelled first.

    A class keeps its *slot* under any name. Only `after` writes, and to its own copy.
    """

    keys: Ints
    by_key: Ints  # the order that sorts them
    slots: Ints  # of each row
    unedited: Ints  # the slot that each row would have, if only classes had been edited
    heirs: Ints  # the slot of each class of the file
    names: list[str | None]  # of each slot; None once it is merged into another
    colours: list[int]
    first_colours: dict[str, int]  # by the name that a class began with, so that a reload can keep them
    is_loose: bool  # spellings that differ only by case or form are one class
    is_numeric: bool = False  # each distinct number is a class, named by its digits

    @classmethod
    def of(cls, original: Dataset) -> Self:
        extra = original.unlabelled.row_keys if original.unlabelled else np.zeros(0, np.int64)
        keys = np.concatenate([original.row_keys, extra])
        (names, labels), is_numeric = original.answers, original.is_numeric
        slots = np.concatenate([labels, np.full(len(extra), UNLABELLED)])
        colours = [0] * len(names) if is_numeric else original.colour_indices.tolist()
        first_colours = {**(original.colours or {}), **dict(zip(names, colours, strict=True))}
        by_key = np.argsort(keys, kind="stable")
        heirs, is_loose = np.arange(len(names)), original.options.merge_spellings and not is_numeric
        return cls(keys, by_key, slots, slots, heirs, [*names], colours, first_colours, is_loose, is_numeric)

    @property
    def is_edited(self) -> Bools:
        changed: Bools = self.slots != self.unedited
        return changed

    def after(self, edits: Sequence[Edit]) -> Self:
        own = replace(self, slots=self.slots.copy(), names=[*self.names], colours=[*self.colours])
        own.first_colours = dict(self.first_colours)
        for edit in edits:
            if edit.renamings:
                own._rename(edit.renamings)
            for assignment in edit.assignments:
                own._assign(assignment)
        return own

    def find(self, keys: Ints) -> Ints:
        """The place of each row key, or -1 where there is no such row."""
        nearest = np.searchsorted(self.keys, keys, sorter=self.by_key).clip(max=len(self.keys) - 1)
        return np.where(self.keys[self.by_key[nearest]] == keys, self.by_key[nearest], -1)

    def _assign(self, assignment: Assignment) -> None:
        places = self.find(assignment.keys)
        if (places < 0).any():
            absent = listed(map(row_name, assignment.keys[places < 0]), show=str)
            raise InputError(f"The edits name a row that the table does not have: {absent}.")
        if assignment.to == AS_READ:
            self.slots[places] = self.unedited[places]
        else:
            self.slots[places] = LEFT_OUT if assignment.to == EXCLUDED else self._slot_of(assignment.to)

    def _slot_of(self, name: str) -> int:
        name = number_name(name) if self.is_numeric else name
        if (name := known_as(name, self.names, self.is_loose)) not in self.names:
            colour = self.first_colours.get(name)
            if colour is None or colour in self.colours:
                colour = max(*self.colours, *self.first_colours.values()) + 1
            self.first_colours.setdefault(name, colour)
            self.names.append(name)
            self.colours.append(colour)
        return self.names.index(name)

    def _rename(self, renamings: Sequence[Renaming]) -> None:
        if self.is_numeric:
            raise InputError("The outcome is a number, so there are no classes to rename or merge.")
        new: Mapping[str | None, str] = {each.old: each.new for each in renamings}
        if absent := [old for old in new if old not in self.names]:
            raise InputError(f"The edits name a class that the table does not have: {quoted(absent[0])}.")
        # Of classes that end with one name, the one that bore it keeps its colour, unless it has no rows.
        sizes = np.bincount(self.slots[self.slots >= 0], minlength=len(self.names))
        before, holders = self.names, dict[str | None, int]()
        after = [None if name in new else name for name in before]
        for slot in (slot for slot, name in enumerate(before) if name in new):
            after[slot] = known_as(new[before[slot]], after, self.is_loose)
        for slot in sorted(
            range(len(after)), key=lambda slot: (not sizes[slot], after[slot] != before[slot])
        ):
            holders.setdefault(after[slot], slot)
        self.names = [name if holders[name] == slot else None for slot, name in enumerate(after)]
        moves = np.array([*map(holders.get, after), LEFT_OUT, UNLABELLED])  # the last two index themselves
        self.slots, self.unedited, self.heirs = moves[self.slots], moves[self.unedited], moves[self.heirs]
