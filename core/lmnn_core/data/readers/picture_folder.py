"""A folder of pictures as a table of their paths and classes: one sub-folder is one class."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np
import pyarrow as pa

from lmnn_core.data.dataset import Role
from lmnn_core.data.inference.vocabulary import TEST_WORDS, TRAINING_WORDS
from lmnn_core.data.limits import MAX_PICTURES
from lmnn_core.data.table import Table
from lmnn_core.encoders.encoder import PICTURE_SUFFIXES
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import counted, listed

PICTURE, CLASS = "picture", "class"
_SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx", "@eadir")


def read_folder(name: str, folder: Path, monitor: Monitor) -> Table:
    paths, others = _walk(name, folder, monitor)
    if not paths:
        raise InputError(f"{name} is a folder without pictures. To open a table, name its file.")
    paths.sort(key=_natural_sort_key)
    classes, is_test = _classes([path.parts[:-1] for path in paths])
    table = table_of_pictures(folder, list(map(str, paths)))
    table.append(CLASS, pa.chunked_array([classes], pa.string()), Role.CLASS)
    table.is_test = np.array(is_test) if any(is_test) and not all(is_test) else None
    if others:
        text = (
            f"Passed over, as not named like a picture: {counted(len(others), 'file')}, {listed(others, 3)}."
        )
        table.findings.add("not_pictures", text)
    return table


def table_of_pictures(folder: Path, paths: Sequence[str]) -> Table:
    table = Table([], [], np.arange(1, len(paths) + 1), folder=folder, is_of_pictures=True)
    table.append(PICTURE, pa.chunked_array([paths], pa.string()), Role.IMAGE)
    return table


def _walk(name: str, folder: Path, monitor: Monitor) -> tuple[list[PurePosixPath], list[str]]:
    """Lists the pictures under a folder, and the other files."""
    pictures: list[PurePosixPath] = []
    others: list[str] = []
    seen = {folder.resolve()}
    for parent, folders, files in os.walk(folder, onerror=_refuse, followlinks=True):
        monitor.step(f"Listing {name}: {counted(len(pictures), 'picture')}")
        places = {Path(parent, each).resolve(): each for each in sorted(folders) if not _is_system_file(each)}
        folders[:] = [each for place, each in places.items() if place not in seen]  # links may form a circle
        seen.update(places)
        inside = PurePosixPath(Path(parent).relative_to(folder).as_posix())
        for path in (inside / file for file in sorted(files) if not _is_system_file(file)):
            printable = str(path).encode(errors="replace").decode()
            if printable != str(path):
                raise InputError(f"In {name}, the name {printable} is not valid text. Rename it.")
            if path.suffix.lower() in PICTURE_SUFFIXES:
                pictures.append(path)
            else:
                others.append(str(path))
        if len(pictures) > MAX_PICTURES or len(others) > 5 * MAX_PICTURES:
            raise InputError(f"{name} has too many files: the limit is {MAX_PICTURES:,} pictures.")
    return pictures, others


def _refuse(error: OSError) -> None:
    raise InputError(f"The folder {error.filename} can't be listed: {error.strerror}.") from error


def _is_system_file(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_FILES


def _natural_sort_key(path: PurePosixPath) -> tuple[list[str], str]:
    """Sorts 2.jpg before 10.jpg, and the same on every system."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part.casefold()) for part in path.parts], str(
        path
    )


def _classes(parents: list[tuple[str, ...]]) -> tuple[list[str], list[bool]]:
    """Each picture's class, and whether it is for testing, as in train/cat and test/cat."""
    parents, is_test = _unwrapped(parents), [False] * len(parents)
    tops = {each[0].lower() for each in parents if each}
    if tops <= TRAINING_WORDS | TEST_WORDS and any(each[1:] for each in parents):
        is_test = [bool(each) and each[0].lower() in TEST_WORDS for each in parents]
        parents = _unwrapped([each[1:] for each in parents])
    return [each[0] if each else "" for each in parents], is_test


def _unwrapped(parents: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Strips a folder that only holds all the others, as an unpacked archive has."""
    while len({each[0] for each in parents if each}) == 1 and any(each[1:] for each in parents):
        parents = [each[1:] for each in parents]
    return parents
