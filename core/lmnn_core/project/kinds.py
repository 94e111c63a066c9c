"""The kinds of value in a .lmnn file. Each writes a value, and checks it on the way back.

`place` is the value's path in the file, such as "runs/0/settings".
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from lmnn_core.project.archive import ArchiveReader, Damaged

Members = dict[str, Any]


class Kind(Protocol):
    def write(self, value: Any, place: str, members: Members) -> Any: ...

    def read(self, stored: Any, place: str, archive: ArchiveReader) -> Any: ...


def _expect(holds: bool, place: str, expected: str) -> None:
    if not holds:
        raise Damaged(f"{place} is not {expected}")


@dataclass(frozen=True)
class Plain:
    description: str
    types: tuple[type, ...]
    to_json: Callable[[Any], Any]
    from_json: Callable[[Any], Any] = lambda stored: stored

    def write(self, value: Any, place: str, members: Members) -> Any:
        return self.to_json(value)

    def read(self, stored: Any, place: str, archive: ArchiveReader) -> Any:
        _expect(type(stored) in self.types, place, self.description)
        return self.from_json(stored)


TEXT = Plain("text", (str,), str)
COUNT = Plain("a whole number", (int,), int)
FLAG = Plain("true or false", (bool,), bool)
OBJECT = Plain("an object", (dict,), dict)
# JSON has no infinity, so that is written as text.
NUMBER = Plain("a number", (float, int, str), lambda x: float(x) if math.isfinite(x) else str(x), float)


@dataclass(frozen=True)
class Choice:
    """Each word in the file, with the value that it stands for."""

    values: Mapping[str, Any]

    def write(self, value: Any, place: str, members: Members) -> Any:
        return {meant: word for word, meant in self.values.items()}[value]

    def read(self, stored: Any, place: str, archive: ArchiveReader) -> Any:
        _expect(isinstance(stored, str) and stored in self.values, place, "one of " + ", ".join(self.values))
        return self.values[stored]


@dataclass(frozen=True)
class Maybe:
    kind: Kind

    def write(self, value: Any, place: str, members: Members) -> Any:
        return None if value is None else self.kind.write(value, place, members)

    def read(self, stored: Any, place: str, archive: ArchiveReader) -> Any:
        return None if stored is None else self.kind.read(stored, place, archive)


@dataclass(frozen=True)
class Many:
    kind: Kind

    def write(self, value: Any, place: str, members: Members) -> Any:
        return [self.kind.write(item, f"{place}/{index}", members) for index, item in enumerate(value)]

    def read(self, stored: Any, place: str, archive: ArchiveReader) -> Any:
        _expect(isinstance(stored, list), place, "a list")
        return tuple(self.kind.read(item, f"{place}/{index}", archive) for index, item in enumerate(stored))


@dataclass(frozen=True)
class Named:
    """Values by name, in order. Members are numbered, since a name may be any text of the user's."""

    kind: Kind

    def write(self, value: Any, place: str, members: Members) -> Any:
        return dict(zip(value, Many(self.kind).write(value.values(), place, members), strict=True))

    def read(self, stored: Any, place: str, archive: ArchiveReader) -> Any:
        _expect(isinstance(stored, dict), place, "an object")
        return dict(zip(stored, Many(self.kind).read(list(stored.values()), place, archive), strict=True))


@dataclass(frozen=True)
class Array:
    dtype: type[np.generic]
    dimensions: int

    def write(self, value: Any, place: str, members: Members) -> Any:
        members[f"{place}.npy"] = np.asarray(value, np.dtype(self.dtype).newbyteorder("<"))
        return f"{place}.npy"

    def read(self, stored: Any, place: str, archive: ArchiveReader) -> Any:
        array = archive.array(TEXT.read(stored, place, archive))
        expected = f"a {self.dimensions}-dimensional array of {np.dtype(self.dtype).name}"
        _expect(array.dtype.type is self.dtype and array.ndim == self.dimensions, place, expected)
        return np.asarray(array, self.dtype)


class TextColumn:
    """A member of its own, since an array of text is as wide as its longest cell in every row."""

    def write(self, value: Any, place: str, members: Members) -> Any:
        members[f"{place}.json"] = list(map(str, value))
        return f"{place}.json"

    def read(self, stored: Any, place: str, archive: ArchiveReader) -> Any:
        cells = archive.json(TEXT.read(stored, place, archive))
        _expect(isinstance(cells, list) and set(map(type, cells)) <= {str}, place, "a list of texts")
        return np.array(cells, dtype=object)


class Record:
    """An object with these keys. Keys that a later release has added are passed over."""

    def __init__(self, make: Callable[..., Any], /, **fields: Kind) -> None:
        self.make, self.fields = make, fields

    def write(self, value: Any, place: str, members: Members) -> Any:
        return {
            key: kind.write(getattr(value, key), _join(place, key), members)
            for key, kind in self.fields.items()
        }

    def read(self, stored: Any, place: str, archive: ArchiveReader) -> Any:
        _expect(isinstance(stored, dict), place, "an object")
        values = {}
        for key, kind in self.fields.items():
            _expect(key in stored, _join(place, key), "there")
            values[key] = kind.read(stored[key], _join(place, key), archive)
        return self.make(**values)


def _join(place: str, key: str) -> str:
    return f"{place}/{key}" if place else key
