"""Reads the spectra of a folder or of chosen files, with the classes that their paths give."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np
import pyarrow as pa

from lmnn_core.data.dataset import GUESS, ReadOptions, Role
from lmnn_core.data.inference.vocabulary import TEST_WORDS, TRAINING_WORDS
from lmnn_core.data.limits import MAX_PICTURES, check_cells
from lmnn_core.data.parsing.interpolation import TrainingAxis
from lmnn_core.data.readers.folders import (
    CLASS,
    bare_name,
    classes_in_file_names,
    classes_in_folders,
    too_many_files,
)
from lmnn_core.data.readers.refusals import (
    OtherInstrument,
    WrongEncoding,
    explained,
    refuse_known_kind,
)
from lmnn_core.data.readers.spectra.instruments import reader_of
from lmnn_core.data.readers.spectra.labels import tables_of_labels
from lmnn_core.data.readers.spectra.scan import Scan
from lmnn_core.data.readers.spectra.stacking import add_classes, stacked, stacked_onto
from lmnn_core.data.readers.spectra.text import scans_in_text
from lmnn_core.data.readers.unpacking import first_bytes, text_encoding, unpacked
from lmnn_core.data.table import Table, reread
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.wording import counted, listed, quoted

_LARGEST_TEXT = 2**24  # bytes
_MOST_TOLD = 3


def read_scans(name: str, path: Path, options: ReadOptions = GUESS) -> list[Scan]:
    """Reads the spectra of one file, of any kind."""
    with explained(name, "a spectrum"), unpacked(name, path, SILENT) as plain:
        if not (start := first_bytes(plain)):
            raise InputError(f"{name} is empty.")
        reader = reader_of(plain, start)
        scans = reader(name, plain) if reader else _read_text(name, plain, start, options)
    if options.part is None or len(scans) == 1:
        return scans
    if not (chosen := [scan for scan in scans if scan.title == options.part]):
        titles = listed(scan.title for scan in scans)
        raise InputError(f"{name} has no spectrum {quoted(options.part)}. It has {titles}.")
    return chosen


def _read_text(name: str, path: Path, start: bytes, options: ReadOptions) -> list[Scan]:
    refuse_known_kind(name, path, start)
    if start.startswith(b"PK") or path.stat().st_size > _LARGEST_TEXT:
        raise InputError(f"{name} is no spectrum in text, JCAMP-DX, SPC or OPUS.")
    try:
        text = path.read_text(text_encoding(name, path, options.encoding))
    except UnicodeError as error:
        raise WrongEncoding(name, path, options.encoding) from error
    return scans_in_text(name, text, options.decimal)


def holds_scans(path: Path, options: ReadOptions = GUESS) -> bool:
    """Whether a file is an instrument's, or text with one spectrum. With more, it may be any table."""
    with suppress(InputError, OSError):
        return (
            reader_of(path, first_bytes(path)) is not None or len(read_scans(path.name, path, options)) == 1
        )
    return False


def is_other_makers(path: Path) -> bool:
    """Whether a file holds spectra in a format that is refused."""
    try:
        refuse_known_kind(path.name, path, first_bytes(path))
    except (InputError, OSError) as error:
        return isinstance(error, OtherInstrument)
    return False


def read_spectra(
    name: str,
    folder: Path,
    files: Sequence[PurePosixPath],
    options: ReadOptions,
    monitor: Monitor,
    as_table: Callable[[Path], Table],
    onto: TrainingAxis | None = None,
) -> Table:
    """Makes a row of each spectrum. Any other file is a table of labels, or is named and passed over."""
    if len(files) > MAX_PICTURES:
        raise too_many_files(name)
    labels = options.labels_source and Path(options.labels_source).resolve()
    scans, faults, cells = list[Scan](), dict[str, InputError](), 0
    for done, file in enumerate(files):
        monitor.step(f"Reading {name}: {done:,} of {counted(len(files), 'file')}", done / len(files))
        if labels and (folder / file).resolve() == labels:
            continue
        try:
            found = read_scans(str(file), folder / file, options)
        except InputError as error:
            faults[str(file)] = error.with_traceback(None)
            continue
        check_cells(name, cells := cells + sum(len(scan.x) for scan in found), "points")
        for scan in found:  # most share one axis, which is then held once
            is_same = scans and np.array_equal(scan.x, scans[-1].x)
            scans.append(replace(scan, file=str(file), x=scans[-1].x if is_same else scan.x))
    label_tables = tables_of_labels(folder, files, [*faults, *_odd_files(scans)], as_table)
    scans = [scan for scan in scans if folder / scan.file not in label_tables]
    if not scans:
        raise _nothing_read(name, list(faults.values()))
    table, scans = (
        (stacked_onto(name, scans, onto, monitor), scans) if onto else stacked(name, scans, monitor)
    )
    table.files = tuple(folder / file for file in dict.fromkeys(scan.file for scan in scans))
    table.folder, table.label_tables = folder, label_tables
    _report_files(table, scans, {file: faults[file] for file in faults if folder / file not in label_tables})
    _add_classes(table, [PurePosixPath(scan.file) for scan in scans], is_labelled=bool(labels))
    return table


def _odd_files(scans: Sequence[Scan]) -> list[str]:
    """Names the files with an unusual axis of whole numbers, which may be the numbers of samples."""
    axes = {scan.file: (len(scan.x), scan.x[0], scan.x[-1]) for scan in scans if not (scan.x[:9] % 1).any()}
    counts, total = Counter(axes.values()), len({scan.file for scan in scans})
    return sorted((file for file in axes if 2 * counts[axes[file]] <= total), key=axes.__getitem__)


def _nothing_read(name: str, faults: Sequence[InputError]) -> InputError:
    if len(faults) == 1:
        return faults[0]
    if foreign := [fault for fault in faults if isinstance(fault, OtherInstrument)]:
        return InputError(f"No spectrum of {name} can be read. {foreign[0]}")
    text = f"{name} is a folder without pictures or spectra. To open a table, name its file."
    return InputError(f"{text} {faults[0]}" if faults else text)


def _report_files(table: Table, scans: Sequence[Scan], faults: dict[str, InputError]) -> None:
    if faults:
        told = sorted(faults, key=lambda file: not isinstance(faults[file], OtherInstrument))
        sentences = [
            f"Passed over: {counted(len(faults), 'file')}.",
            *(str(faults[f]) for f in told[:_MOST_TOLD]),
        ]
        if rest := told[_MOST_TOLD:]:
            sentences.append(f"The others are {listed(rest, 20)}.")
        table.findings.add("unreadable_spectra", " ".join(sentences))
    if len(table.files) < len(scans):
        text = f"Each spectrum is a row: {len(scans):,} from {counted(len(table.files), 'file')}."
        titles = list(dict.fromkeys(scan.title for scan in scans))
        if len(table.files) > 1 and all(titles) and len(titles) * len(table.files) == len(scans):
            text += (
                f" Each file has {listed(titles)}. If only one is the sample's spectrum, name it (--sheet)."
            )
            remedy = reread(f"Read only {quoted(titles[-1], 24)}", part=titles[-1])
            table.findings.add("several_spectra", text, remedy, doubt=True)
        else:
            table.findings.add("several_spectra", text)


def _add_classes(table: Table, paths: Sequence[PurePosixPath], is_labelled: bool) -> None:
    classes, is_test = classes_in_folders(paths)
    names = set(map(str.lower, classes)) - {""}
    if names <= TRAINING_WORDS | TEST_WORDS and names & TEST_WORDS:
        is_test, names = [each.lower() in TEST_WORDS for each in classes], set()
    table.is_test = np.array(is_test) if any(is_test) and not all(is_test) else None
    if is_labelled:
        return
    if len(names) > 1:
        table.append(CLASS, pa.chunked_array([classes], pa.string()), Role.CLASS)
    elif in_names := classes_in_file_names([bare_name(path) for path in paths]):
        add_classes(table, in_names, "the files' names")
