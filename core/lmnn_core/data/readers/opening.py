"""Opens a file, a folder, a sample or pasted cells, and hands it to its reader."""

import io
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TextIO

from lmnn_core.data.dataset import Pasted, ReadOptions, Role
from lmnn_core.data.limits import check_bytes
from lmnn_core.data.parsing.column import columns_of
from lmnn_core.data.readers.folders import files_in
from lmnn_core.data.readers.formats import (
    BINARY_FORMATS,
    NEVER_TEXT,
    TEXT_FORMATS,
    BinaryFile,
    TextFile,
)
from lmnn_core.data.readers.named_arrays import append_column, matrix_table
from lmnn_core.data.readers.picture_folder import is_picture, read_picture_folder
from lmnn_core.data.readers.refusals import WrongEncoding, explained, not_a_table, refuse_known_kind
from lmnn_core.data.readers.spectra.files import holds_scans, read_spectra
from lmnn_core.data.readers.spectra.labels import tables_of_labels
from lmnn_core.data.readers.typed_columns import table_of_frame
from lmnn_core.data.readers.unpacking import first_bytes, text_encoding, unpacked
from lmnn_core.data.samples import PREFIX, load_sample
from lmnn_core.data.table import Table
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import quoted

_BINARY_READERS = [(each.reader, each.kind) for each in BINARY_FORMATS]
_TEXT_READERS = [(each.reader, each.kind) for each in TEXT_FORMATS]
_TRIED_FILES = 5
_HEAD_CHARACTERS = 2**22


def read_table(source: str | Pasted, options: ReadOptions, monitor: Monitor) -> tuple[str, Table]:
    """Reads a source, and gives its short name and its table."""
    if isinstance(source, Pasted) and source.frame is not None:
        return "DataFrame", table_of_frame("The DataFrame", source.frame)
    if isinstance(source, Pasted):
        name = "Pasted cells"
        check_bytes(name, len(source.text))
        with explained("The pasted text", "a table"):
            return name, _read_text(
                "The pasted text", io.StringIO(source.text, newline=None), options, monitor
            )
    if source.startswith(PREFIX):
        return _read_sample(source)
    path = Path(source)
    name = path.absolute().name or source
    monitor.step(f"Reading {name}")
    if source and path.is_dir():
        return name, _read_folder(name, path, options, monitor)
    if options.files:
        raise InputError(f"{source} is no folder, so no files can be chosen from it (--file).")
    if not path.is_file():
        raise InputError(f"There is no file {source}.")
    with explained(name, "a table"), unpacked(name, path, monitor) as plain:
        table = _read_file(name, plain, options, monitor)
    if options.part is not None and not table.parts:
        raise InputError(f"{name} has no sheets or variables, so {quoted(options.part)} can't be chosen.")
    if not (len(table.row_numbers) and table.columns):
        raise InputError(f"{name} has no rows of data.")
    table.folder = path.parent
    return name, table


def _read_folder(name: str, folder: Path, options: ReadOptions, monitor: Monitor) -> Table:
    """Reads the pictures, unless there are about as many spectra, of which they may be the plots."""
    files = files_in(name, folder, options.files, monitor)
    others = [file for file in files if not is_picture(file)]
    tried = others[:: 1 + len(others) // _TRIED_FILES] if 3 * len(others) > len(files) else []
    as_table = partial(read_side_table, options, monitor)
    if len(others) == len(files) or any(holds_scans(folder / file, options) for file in tried):
        return read_spectra(name, folder, others, options, monitor, as_table)
    found = tables_of_labels(folder, files, list(map(str, others)), as_table)
    table = read_picture_folder(name, folder, [file for file in files if folder / file not in found])
    table.label_tables = found
    return table


def read_side_table(options: ReadOptions, monitor: Monitor, path: Path) -> Table:
    """Reads a file of a folder as a table, to which only the folder's encoding applies."""
    return read_table(str(path), ReadOptions(encoding=options.encoding), monitor)[1]


def _read_file(name: str, path: Path, options: ReadOptions, monitor: Monitor) -> Table:
    file = BinaryFile(name, path, first_bytes(path), options, monitor)
    if not file.start:
        raise InputError(f"{name} is empty.")
    if file.suffix == ".lmnn":
        raise InputError(
            f"{name} is saved work, not a table. Open it in the window, or with lmnn apply or lmnn export."
        )
    if file.start.startswith(b"PK"):  # which begins a workbook too
        refuse_known_kind(name, path, file.start)
    for reader, kind in _BINARY_READERS:
        if reader.recognises(file):
            with explained(name, kind):
                return reader.read(file)
    refuse_known_kind(name, path, file.start)
    if file.suffix in NEVER_TEXT:
        raise InputError(f"{name} is not a {file.suffix} file, although it is named like one.")

    encoding = text_encoding(name, path, options.encoding)
    try:
        with path.open(encoding=encoding) as text:
            table = _read_text(name, text, options, monitor)
    except UnicodeError as error:
        raise WrongEncoding(name, path, options.encoding) from error
    table.encoding = encoding
    if encoding == "cp1252" and not options.encoding:
        remark = "The text is read as Windows-1252. If letters look wrong, name its encoding (--encoding)."
        table.findings.add("encoding", remark)
    return table


def _read_text(name: str, text: TextIO, options: ReadOptions, monitor: Monitor) -> Table:
    file = TextFile(name, text, text.read(_HEAD_CHARACTERS), options, monitor)
    text.seek(0)
    if not file.head or file.head.isspace():
        raise InputError(f"{name} is empty.")
    for reader, kind in _TEXT_READERS:
        if reader.recognises(file):
            with explained(name, kind, but=UnicodeDecodeError):
                return reader.read(file)
    raise not_a_table(name)


def _read_sample(source: str) -> tuple[str, Table]:
    sample = load_sample(source)
    table = matrix_table(sample.values, [feature.name for feature in sample.features])
    names, codes = sample.answers
    labels = [names[code] for code in codes]
    append_column(table, sample.label_name, labels, Role.CLASS)
    table.image_layout, table.spectrum = sample.image_layout, sample.spectrum
    return sample.name, table


def read_cells(path: str, monitor: Monitor, sheets: Sequence[str] = ()) -> tuple[list[list[str]], str]:
    """Reads a small side file as columns of text, header included, and gives its decimal mark.

    Of a workbook, the first of `sheets` that it has is read.
    """
    _, table = read_table(path, ReadOptions(header_row=0), monitor)
    if sheet := next((each for each in sheets if each in table.parts), None):
        _, table = read_table(path, ReadOptions(header_row=0, part=sheet), monitor)
    columns = columns_of(table, None)
    cells = [column.texts.to_pylist() for column in columns]
    if table.has_names:
        cells = [[name, *texts] for name, texts in zip(table.names, cells, strict=True)]
    return cells, columns[0].decimal
