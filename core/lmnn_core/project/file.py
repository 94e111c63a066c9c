"""Saves and opens a .lmnn file: all the work on one data set."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tokenize import TokenError
from types import SimpleNamespace
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.prepare.prepared_data import PreparedData
from lmnn_core.errors import InputError
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.monitor import SILENT, Monitor
from lmnn_core.project.archive import ArchiveReader, Damaged, write_archive
from lmnn_core.project.consistency import check_dataset, check_run, check_split, require
from lmnn_core.project.kinds import Members
from lmnn_core.project.schema import FORMAT, PROJECT, VERSION
from lmnn_core.run.result import FitResult
from lmnn_core.safe_writing import Location, check_output, replacing
from lmnn_core.settings import FitSettings
from lmnn_core.version import __version__
from lmnn_core.wording import counted

SUFFIX = ".lmnn"
_MANIFEST = "project.json"
# What zipfile, zlib, json and numpy raise on bytes that are not what they should be.
_UNREADABLE = (BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError, OverflowError, TokenError)


@dataclass(frozen=True, eq=False)
class Project:
    dataset: Dataset
    settings: FitSettings  # those in the side bar, which may be of no run
    runs: tuple[FitResult, ...] = ()  # all of `dataset`
    shown: int | None = None
    comparison: Comparison | None = None
    view: Mapping[str, Any] = field(default_factory=dict)  # JSON that only the window reads

    @classmethod
    def of_run(cls, run: FitResult) -> "Project":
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
    return dataset.source, dataset.options.test_source


def save_project(project: Project, path: Location, monitor: Monitor = SILENT) -> None:
    check_output(path, [SUFFIX], sources_of(project.dataset))
    monitor.step("Saving")
    splits = list(dict.fromkeys(run.data for run in project.runs))
    runs = [SimpleNamespace(**vars(run), split=splits.index(run.data)) for run in project.runs]
    members: Members = {}
    content = PROJECT.write(SimpleNamespace(**vars(project) | {"runs": runs, "splits": splits}), "", members)
    manifest = {"format": FORMAT, "version": VERSION, "written_by": __version__, **content}
    with replacing(path) as stream:
        write_archive(stream, {_MANIFEST: manifest, **members}, monitor)


def open_project(path: Location, monitor: Monitor = SILENT) -> Project:
    monitor.step("Opening")
    try:
        with Path(path).open("rb") as stream:
            return _read(str(path), stream, monitor)
    except OSError as error:
        cause = "It is a folder" if Path(path).is_dir() else error.strerror
        raise InputError(f"{path} could not be opened: {cause}.") from error


def _read(name: str, stream: IO[bytes], monitor: Monitor) -> Project:
    foreign = InputError(f"{name} is not a {SUFFIX} file of LMNN Explorer.")
    if not b"PK".startswith(stream.read(2)):
        raise foreign
    try:
        with ZipFile(stream) as archive:
            if _MANIFEST not in archive.namelist():
                raise foreign
            reader = ArchiveReader(name, archive, monitor)
            manifest = reader.json(_MANIFEST)
            if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
                raise foreign
            _check_version(name, manifest)
            return _assemble(manifest, reader)
    except InputError:
        raise
    except (Damaged, *_UNREADABLE) as error:
        cause = error if isinstance(error, Damaged) else "it is cut short, or some of its bytes have changed"
        raise InputError(f"{name} is damaged: {cause}. Use another copy, or fit again.") from error


def _check_version(name: str, manifest: Mapping[str, Any]) -> None:
    version = manifest.get("version")
    if not isinstance(version, int) or version < 1:
        raise Damaged("it states no format version")
    if version > VERSION:
        raise InputError(
            f"{name} was saved by a newer version of LMNN Explorer, in format {version}. "
            f"This one ({__version__}) reads formats up to {VERSION}: update it to open the file."
        )


def _assemble(manifest: Mapping[str, Any], reader: ArchiveReader) -> Project:
    try:
        stored = PROJECT.read(manifest, "", reader)
    except InputError as error:  # of a setting
        raise Damaged(str(error).rstrip(".")) from error
    dataset = stored.dataset
    check_dataset(dataset)
    splits = []
    for split in vars(stored).pop("splits"):
        check_split(dataset, split.train, split.test, split.preparation)
        splits.append(
            PreparedData(dataset, features=split.preparation.transform(dataset.values), **vars(split))
        )
    runs = []
    for run in stored.runs:
        fields = vars(run)
        require(0 <= fields["split"] < len(splits), "the splits")
        runs.append(FitResult(data=splits[fields.pop("split")], **fields))
        check_run(runs[-1])
    require(stored.shown is None or 0 <= stored.shown < len(runs), "the runs")
    return Project(**vars(stored) | {"runs": tuple(runs)})
