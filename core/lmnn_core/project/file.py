"""Saves and opens a .lmnn file. docs/file-format.md describes it."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any, Self
from zipfile import BadZipFile, ZipFile

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.samples import PREFIX
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.project.archive import ArchiveReader, Damaged, write_archive
from lmnn_core.project.versions import NEWEST, lowest_version
from lmnn_core.run.result import FitResult
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.safe_writing import Location, check_output, replacing
from lmnn_core.utils.wording import counted
from lmnn_core.version import __version__

SUFFIX = ".lmnn"
_FORMAT, _MANIFEST = "lmnn-explorer", "project.json"
# What zipfile, zlib, json and numpy raise on bytes or shapes that are not what they should be.
_UNREADABLE = (
    *(BadZipFile, zlib.error, EOFError, OSError, TokenError),
    *(ValueError, RuntimeError, OverflowError, IndexError, TypeError),
)


def save_project(project: Project, path: Location, monitor: Monitor = SILENT) -> None:
    check_output(path, [SUFFIX], sources_of(project.dataset))
    with replacing(path) as stream:
        write_project(project, stream, monitor)


def write_project(project: Project, stream: IO[bytes], monitor: Monitor = SILENT) -> None:
    from lmnn_core.project.layout import lay_out  # cattrs need not load before the window

    monitor.step("Saving")
    tree, members = lay_out(project)
    manifest = {"format": _FORMAT, "version": lowest_version(tree), "written_by": __version__, **tree}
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
            _check_version(name, manifest)
            return assemble(manifest, reader.members(but=_MANIFEST))
    except InputError:
        raise
    except (Damaged, *_UNREADABLE) as error:
        cause = error if isinstance(error, Damaged) else "it is cut short, or some of its bytes have changed"
        raise InputError(f"{name} is damaged: {cause}. Use another copy, or fit again.") from error


def _check_version(name: str, manifest: Mapping[str, Any]) -> None:
    version = manifest.get("version")
    if not isinstance(version, int) or version < 1:
        raise Damaged("it states no format version")
    if version > NEWEST:
        raise InputError(
            f"{name} was saved by a newer version of LMNN Explorer, in format {version}. "
            f"This one ({__version__}) reads formats up to {NEWEST}: update it to open the file."
        )


@dataclass(frozen=True, eq=False)
class Project:
    dataset: Dataset
    settings: FitSettings  # those in the side bar, which may be of no run
    runs: tuple[FitResult, ...] = ()
    shown: int | None = None
    comparison: Comparison | None = None
    view: Mapping[str, Any] = field(default_factory=dict)  # JSON that only the window reads
    run_names: tuple[str, ...] = ()  # in the order of `runs`; empty for a run without one

    @classmethod
    def of_run(cls, run: FitResult) -> Self:
        return cls(run.data.dataset, run.settings, (run,), shown=0)

    def run(self, number: int | None = None) -> FitResult:
        """Counted from 1. Without a number: the run on show, or else the last."""
        if not self.runs:
            raise InputError(f"The saved work on {self.dataset.name} holds no fit. Fit, then save again.")
        if number is None:
            return self.runs[-1 if self.shown is None else self.shown]
        if not 1 <= number <= len(self.runs):
            raise InputError(f"There is no run {number}: the file holds {counted(len(self.runs), 'run')}.")
        return self.runs[number - 1]


def sources_of(dataset: Dataset) -> tuple[str | None, ...]:
    """The files that no output may replace."""
    return dataset.source, *dataset.options.other_sources


def absolute_source(source: str) -> str:
    """So that it still names the file when the work is opened from another folder."""
    return source if not source or source.startswith(PREFIX) else str(Path(source).absolute())
