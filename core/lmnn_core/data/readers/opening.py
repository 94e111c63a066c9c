"""Opens a file, a sample or pasted cells: unpacks it, decodes it, and hands it to its reader."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO

import charset_normalizer

from lmnn_core.data.dataset import Pasted, ReadOptions, Role
from lmnn_core.data.limits import check_bytes, check_size
from lmnn_core.data.parsing.column import columns_of
from lmnn_core.data.readers.formats import (
    BINARY_FORMATS,
    BINARY_SUFFIXES,
    NEVER_TEXT,
    TEXT_FORMATS,
    BinaryFile,
    TextFile,
)
from lmnn_core.data.readers.named_arrays import append_column, matrix_table
from lmnn_core.data.readers.picture_folder import read_folder
from lmnn_core.data.readers.refusals import WrongEncoding, explained, not_a_table, refuse_known_kind
from lmnn_core.data.readers.typed_columns import table_of_frame
from lmnn_core.data.samples import PREFIX, load_sample
from lmnn_core.data.table import Table
from lmnn_core.utils.cleanup import temporary_folder
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import listed, quoted

_BINARY_READERS = [(each.reader, each.kind) for each in BINARY_FORMATS]
_TEXT_READERS = [(each.reader, each.kind) for each in TEXT_FORMATS]
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_HEAD_CHARACTERS = 2**22

_PACKERS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}
_NOT_DATA = re.compile(r"/$|(^|/)(\.|index$|readme|licen[sc]e)|[.-](names|info|docx?|pdf|md)$", re.IGNORECASE)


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
        return name, read_folder(name, path, monitor)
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

    encoding = _named_encoding(options.encoding) if options.encoding else _encoding(file)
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


def _named_encoding(given: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), given)
    except (LookupError, ValueError):
        raise InputError(
            f"There is no encoding {quoted(given)}. Some are utf-8, cp1252, gbk and cp932."
        ) from None
    return "utf_8_sig" if codecs.lookup(given).name == "utf-8" else given


def _encoding(file: BinaryFile) -> str:
    # With one byte to judge tidiness by, the first encoding that fits wins: UTF-8 is never taken for another.
    match = charset_normalizer.from_path(file.path, steps=1, chunk_size=1, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise not_a_table(file.name) if b"\0" in file.start else WrongEncoding(file.name, file.path, None)
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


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


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(512)


@contextmanager
def unpacked(name: str, path: Path, monitor: Monitor) -> Iterator[Path]:
    """Yields the file, or its unpacked copy on disk, whose size is known before any memory is spent."""
    check_bytes(name, path.stat().st_size)
    start = first_bytes(path)
    with ExitStack() as stack:
        packed, inner = None, Path(path.stem)
        for magic, unpack in _PACKERS.items():
            if start.startswith(magic):
                packed = stack.enter_context(unpack(path))
        if start.startswith(b"PK\x03\x04"):
            archive = stack.enter_context(zipfile.ZipFile(path))
            check_bytes(name, sum(member.file_size for member in archive.infolist()))
            if path.suffix.lower() == ".zip":
                members = [m for m in archive.namelist() if not _NOT_DATA.search(m)]
                if len(members) != 1:
                    raise InputError(
                        f"{name} holds {listed(members) or 'no table'}: unpack it and open one file."
                    )
                packed, inner = stack.enter_context(archive.open(members[0])), Path(members[0])
        if packed is not None:
            suffixes = inner.suffix, path.suffix.lower().removesuffix(".zip")  # R packs under its own
            path = Path(stack.enter_context(temporary_folder()), "unpacked" + inner.suffix)
            lines, is_text = 0, BINARY_SUFFIXES.isdisjoint(map(str.lower, suffixes))
            with path.open("wb") as plain:
                while block := packed.read(2**24):
                    monitor.step(f"Unpacking {name}")
                    plain.write(block)
                    check_bytes(name, plain.tell())
                    if is_text:
                        lines += block.count(b"\n")
                    check_size(name, lines - 1, 1)
        yield path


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
