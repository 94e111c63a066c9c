"""Saves and opens a .lmnn file. docs/file-format.md describes it."""

import zlib
from contextlib import suppress
from pathlib import Path
from tokenize import TokenError
from typing import IO
from zipfile import BadZipFile, ZipFile

from lmnn_core.project.archive import ArchiveReader, Damaged, write_archive
from lmnn_core.project.project import Project
from lmnn_core.run.result import FitResult
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.safe_writing import Location, check_output, replacing
from lmnn_core.version import __version__

SUFFIX = ".lmnn"
FORMAT_VERSION = 3
_FORMAT, _MANIFEST = "lmnn-explorer", "project.json"
# What zipfile, zlib, json and numpy raise on bytes or shapes that are not what they should be.
_UNREADABLE = (
    *(BadZipFile, zlib.error, EOFError, OSError, TokenError),
    *(ValueError, RuntimeError, OverflowError, IndexError, TypeError),
)


def save_project(project: Project, path: Location, monitor: Monitor = SILENT) -> None:
    check_output(path, [SUFFIX], project.input_files())
    with replacing(path) as stream:
        write_project(project, stream, monitor)


def save_run(run: FitResult, path: Location, monitor: Monitor = SILENT, *, force: bool = False) -> None:
    """Saves one run, as a command or a script does."""
    if not force:
        check_not_window_work(path)
    save_project(Project.of_run(run), path, monitor)


def check_not_window_work(path: Location) -> None:
    """Refuses a file that the window saved: its runs and edits can't be made again by repeating a command."""
    manifest = None
    with suppress(KeyError, InputError, Damaged, *_UNREADABLE):
        if Path(path).is_file():
            with ZipFile(path) as archive:
                manifest = ArchiveReader(str(path), archive, SILENT).json(_MANIFEST)
    if isinstance(manifest, dict) and manifest.get("view"):
        raise InputError(
            f"{path} holds work that was saved from the window, and would be lost. "
            "Choose another name, or replace it with --force (force=True in Python)."
        )


def write_project(project: Project, stream: IO[bytes], monitor: Monitor = SILENT) -> None:
    from lmnn_core.project.layout import lay_out  # cattrs need not load before the window

    monitor.step("Saving")
    tree, members = lay_out(project)
    manifest = {"format": _FORMAT, "version": FORMAT_VERSION, "written_by": __version__, **tree}
    write_archive(stream, {_MANIFEST: manifest, **members}, monitor)


def open_project(path: Location, monitor: Monitor = SILENT) -> Project:
    monitor.step("Opening")
    try:
        with Path(path).open("rb") as stream:
            return read_project(str(path), stream, monitor)
    except OSError as error:
        cause = "It is a folder" if Path(path).is_dir() else error.strerror
        raise InputError(f"{path} could not be opened: {cause}.") from error


def read_project(name: str, stream: IO[bytes], monitor: Monitor = SILENT) -> Project:
    from lmnn_core.project.layout import assemble

    foreign = InputError(f"{name} is not a {SUFFIX} file of LMNN Explorer.")
    if not b"PK".startswith(stream.read(2)):
        raise foreign
    try:
        with ZipFile(stream) as archive:
            if _MANIFEST not in archive.namelist():
                raise foreign
            reader = ArchiveReader(name, archive, monitor)
            manifest = reader.json(_MANIFEST)
            if not isinstance(manifest, dict) or manifest.get("format") != _FORMAT:
                raise foreign
            check_version(name, manifest.get("version"))
            return assemble(manifest, reader.members(but=_MANIFEST))
    except InputError:
        raise
    except (Damaged, *_UNREADABLE) as error:
        cause = error if isinstance(error, Damaged) else "it is cut short, or some of its bytes have changed"
        raise InputError(f"{name} is damaged: {cause}. Use another copy, or fit again.") from error


def check_version(name: str, version: object) -> None:
    if not isinstance(version, int) or version < 1:
        raise Damaged("it states no format version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{name} was saved by a newer version of LMNN Explorer, in format {version}. "
            f"This one ({__version__}) reads formats up to {FORMAT_VERSION}: update it to open the file."
        )
