"""Rows apart from their classes, and the names that tell rows of different files apart."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from lmnn_core.utils.arrays import Bools, Floats, Ints, Texts

MAIN, TEST, NEW = range(3)  # where a row came from
_PREFIXES = ("", "test ", "new ")
_SPAN = 10**9


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows without classes. Each field is that of a `Dataset`, and is None where the dataset's is."""

    values: Floats  # (m, features), for `run.applying.classify`; an unseen category is -1
    row_numbers: Ints
    notes: Mapping[str, Texts] = field(default_factory=dict)
    groups: Ints | None = None
    is_test: Bools | None = None
    origins: Ints | None = None  # None if all are of the main file
    asides: Mapping[str, Texts] | None = None
    thumbnails: Mapping[str, Texts] | None = None

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def row_keys(self) -> Ints:
        return row_keys(self.row_numbers, self.origins)

    def only(self, kept: Ints) -> Self:
        return type(self)(
            np.take(self.values.T, kept, axis=1).T if self.values.flags.f_contiguous else self.values[kept],
            self.row_numbers[kept],
            {name: texts[kept] for name, texts in self.notes.items()},
            None if self.groups is None else self.groups[kept],
            None if self.is_test is None else self.is_test[kept],
            None if self.origins is None else self.origins[kept],
            self.asides and {name: texts[kept] for name, texts in self.asides.items()},
            self.thumbnails and {name: texts[kept] for name, texts in self.thumbnails.items()},
        )

    def followed_by(self, other: Self | None) -> Self:
        if not other:
            return self
        origins = np.concatenate([self.row_keys, other.row_keys]) // _SPAN
        return type(self)(
            np.concatenate([self.values.T, other.values.T], axis=1).T,
            np.concatenate([self.row_numbers, other.row_numbers]),
            {name: np.concatenate([texts, other.notes[name]]) for name, texts in self.notes.items()},
            None if self.groups is None or other.groups is None else np.append(self.groups, other.groups),
            None if self.is_test is None or other.is_test is None else np.append(self.is_test, other.is_test),
            origins if origins.any() else None,
            _joined(self.asides, other.asides, len(other)),
            _joined(self.thumbnails, other.thumbnails, len(other)),
        )


def _joined(
    own: Mapping[str, Texts] | None, theirs: Mapping[str, Texts] | None, count: int
) -> Mapping[str, Texts] | None:
    blank = np.full(count, "", object)
    return own and {name: np.append(texts, (theirs or {}).get(name, blank)) for name, texts in own.items()}


def row_keys(numbers: Ints, origins: Ints | None) -> Ints:
    """Numbers rows so that those of different files differ. A row of the main file keeps its number."""
    return numbers if origins is None else origins * _SPAN + numbers


def origins_of(keys: Ints) -> Ints:
    return keys // _SPAN


def row_name(key: int) -> str:
    """Spells a row's key as '12', 'test 12' or 'new 12'."""
    return f"{_PREFIXES[key // _SPAN]}{key % _SPAN}"


def row_label(key: int) -> int | str:
    """Names a row for JSON, where a row of the main file is a number."""
    return key if key < _SPAN else row_name(key)


def key_of(name: str) -> int | None:
    """Parses a row's name, also as people and spreadsheets write it: 'Row 12', '12.0' or '1,234'."""
    if re.fullmatch(r"\d(\.\d+)?e\+?0?\d", name.strip().lower()):
        name = f"{float(name):.12g}"
    number = r"\d{1,9}|\d{1,3}(?:[,.'\s]\d{3}){1,2}"
    found = re.fullmatch(rf"(test|new)?\s*(?:row)?[\s:#]*({number})(?:[.,]0{{1,2}})?", name.strip().lower())
    if found is None:
        return None
    return {None: MAIN, "test": TEST, "new": NEW}[found[1]] * _SPAN + int(re.sub(r"\D", "", found[2]))
