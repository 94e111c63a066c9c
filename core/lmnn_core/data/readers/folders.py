"""Lists the files under a folder, and finds their classes in its sub-folders or in their names."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from lmnn_core.data.inference.vocabulary import TEST_WORDS, TRAINING_WORDS
from lmnn_core.data.limits import MAX_PICTURES
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import counted

CLASS = "class"  # the column of the classes that paths give
_SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx", "@eadir")
_MOST_FILES = 6 * MAX_PICTURES
# Where a name holds its class, the likeliest first: 'PA6 red_01_2', 'PE7b', 'PE_a', '001_PE'.
_CLASS_IN_NAME = (
    r"(?i)(.*?[^\W\d_].*?)[\W_]+(?:rep|scan)?\d+[a-z]?(?:[\W_].*)?",
    r"(\D*[^\W\d_]).*",
    r"([^\W_]+).*",
    r".*?([^\W\d_]+)[\W\d_]*",
)


def files_in(name: str, folder: Path, chosen: Sequence[str], monitor: Monitor) -> list[PurePosixPath]:
    """Lists the `chosen` files and sub-folders, or else all, to any depth and in the order of their paths."""
    paths: list[PurePosixPath] = []
    for each in (PurePosixPath(Path(given).as_posix()) for given in chosen or ["."]):
        if (folder / each).is_dir():
            paths += [each / path for path in _walk(name, folder / each, monitor)]
        elif (folder / each).exists():
            paths.append(each)
        else:
            raise InputError(f"There is no file {folder / each}.")
    return sorted(set(paths), key=_natural_sort_key)


def _walk(name: str, folder: Path, monitor: Monitor) -> list[PurePosixPath]:
    paths: list[PurePosixPath] = []
    seen = {folder.resolve()}
    for parent, folders, files in os.walk(folder, onerror=_refuse, followlinks=True):
        monitor.step(f"Listing {name}: {counted(len(paths), 'file')}")
        places = {Path(parent, each).resolve(): each for each in sorted(folders) if not _is_system_file(each)}
        folders[:] = [each for place, each in places.items() if place not in seen]  # links may form a circle
        seen.update(places)
        inside = PurePosixPath(Path(parent).relative_to(folder).as_posix())
        for path in (inside / file for file in sorted(files) if not _is_system_file(file)):
            printable = str(path).encode(errors="replace").decode()
            if printable != str(path):
                raise InputError(f"In {name}, the name {printable} is not valid text. Rename it.")
            paths.append(path)
        if len(paths) > _MOST_FILES:
            raise too_many_files(name)
    return paths


def too_many_files(name: str) -> InputError:
    return InputError(f"{name} has too many files: the limit is {MAX_PICTURES:,} pictures or spectra.")


def _refuse(error: OSError) -> None:
    raise InputError(f"The folder {error.filename} can't be listed: {error.strerror}.") from error


def _is_system_file(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_FILES


def _natural_sort_key(path: PurePosixPath) -> tuple[list[str], str]:
    """Sorts 2.jpg before 10.jpg, and the same on every system."""
    parts = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part.casefold()) for part in path.parts]
    return parts, str(path)


def classes_in_folders(paths: Sequence[PurePosixPath]) -> tuple[list[str], list[bool]]:
    """Gives each file's class, and whether it is for testing, as in train/cat and test/cat."""
    parents, is_test = _unwrapped([path.parts[:-1] for path in paths]), [False] * len(paths)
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


def bare_name(path: PurePosixPath) -> str:
    """Gives a file's name without its suffix, or both those of 'a.csv.gz'."""
    return (path.with_suffix("") if path.suffix.lower() in (".gz", ".bz2", ".xz") else path).stem


def classes_in_file_names(stems: Sequence[str]) -> list[str] | None:
    """Finds the part of the names that sorts them into classes. A name like no other gets none."""
    for pattern in _CLASS_IN_NAME:
        parts = [match[1] if (match := re.fullmatch(pattern, stem)) else "" for stem in stems]
        counts = Counter(part.casefold() for part in parts if part)
        classes = [part if counts[part.casefold()] > 1 else "" for part in parts]
        if len(set(map(str.casefold, classes)) - {""}) > 1 and 5 * classes.count("") <= len(stems):
            return classes
    return None
