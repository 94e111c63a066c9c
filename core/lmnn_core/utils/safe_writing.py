"""Every file is written whole or not at all, and never over the data that it came from."""

import hashlib
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import BinaryIO, Self
from uuid import uuid4

from lmnn_core.utils.cleanup import cleared_if_killed
from lmnn_core.utils.errors import InputError

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class InputFile:
    """A file that was read. Its content tells it from others, wherever it has been moved since."""

    path: str
    size: int | None = None  # None if only the path is known
    sha256: str | None = None

    @classmethod
    def of(cls, path: Location) -> Self:
        file = Path(path).absolute()
        with suppress(OSError):
            if file.is_file():
                with file.open("rb") as stream:
                    return cls(
                        str(file), file.stat().st_size, hashlib.file_digest(stream, "sha256").hexdigest()
                    )
        return cls(str(file))


Inputs = Iterable[InputFile | Location | None]


def check_not_input(path: Location, inputs: Inputs) -> None:
    """Refuses a path that holds an input, known by its place, its content, or its name once it has moved."""
    with _explained(path):
        if not (target := Path(path)).is_file():
            return
        size, content = target.stat().st_size, cache(lambda: InputFile.of(target).sha256)
        for each in filter(None, inputs):
            file = each if isinstance(each, InputFile) else InputFile(os.fspath(each))
            # A Windows path parts at either kind of slash. A bare path is no record of a file that was there.
            has_name = file is each and PureWindowsPath(file.path).name == target.name
            if _is_same_file(target, file.path):
                raise InputError(f"{path} is one of the inputs, and would be lost. Choose another name.")
            if (file.size == size and file.sha256 == content()) or (
                has_name and not Path(file.path).exists()
            ):
                raise InputError(
                    f"{path} is one of the inputs, read as {file.path}, and would be lost. "
                    "Choose another name."
                )


def check_output(path: Location, suffixes: Collection[str], inputs: Inputs = ()) -> str:
    """Refuses, before any long work, what could not or must not be written. Returns the suffix."""
    check_not_input(path, inputs)
    with _explained(path):
        target = _target(path)
        if (suffix := Path(path).suffix.lower()) not in suffixes:
            raise InputError(f"{path} can't be written: its name must end in {' or '.join(suffixes)}.")
        probe = _draft_of(target)
        probe.open("xb").close()
        probe.unlink()
    return suffix


@contextmanager
def replacing(path: Location) -> Iterator[BinaryIO]:
    """Yields a draft, which takes the place of `path` once it is safely on the disk."""
    with _explained(path):
        target = _target(path)
        draft = _draft_of(target)
        try:
            with cleared_if_killed(draft):
                with draft.open("xb") as stream:
                    with suppress(OSError):  # there is no earlier file, or the disk knows no permissions
                        shutil.copymode(target, draft)
                    yield stream
                    stream.flush()
                    os.fsync(stream.fileno())
                draft.replace(target)
        finally:
            with suppress(OSError):
                draft.unlink()


def write_bytes(path: Location, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)


def _target(path: Location) -> Path:
    target = Path(os.path.realpath(path))  # a link stays a link
    if target.is_dir():
        raise InputError(f"{path} is a folder. Add the name of a file.")
    if not target.parent.is_dir():
        raise InputError(f"{path} can't be written: there is no folder {Path(path).parent}.")
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise InputError(f"{path} can't be replaced: it is read-only, or no ordinary file.")
    return target


def _draft_of(target: Path) -> Path:
    # In the same folder, since a rename is atomic only within one disk.
    return target.with_name(f".lmnn-{uuid4().hex[:12]}.part")


def _is_same_file(first: Location, second: Location) -> bool:
    try:
        return Path(first).samefile(second)
    except OSError:
        return False


@contextmanager
def _explained(path: Location) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path} could not be written: {error.strerror or error}. Any earlier file is unchanged."
        ) from error
