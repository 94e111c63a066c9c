"""Tells a file's format from its first bytes, unpacks it, and hands it to its reader."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

import charset_normalizer

from lmnn_core.data.dataset import Pasted, ReadOptions, Role
from lmnn_core.data.limits import check_bytes, check_size
from lmnn_core.data.readers import matrices, octave, typed, variables
from lmnn_core.data.readers.delimited import read_delimited
from lmnn_core.data.readers.workbook import read_workbook
from lmnn_core.data.samples import PREFIX, load_sample
from lmnn_core.data.table import Table
from lmnn_core.errors import Cancelled, InputError
from lmnn_core.monitor import Monitor
from lmnn_core.wording import listed, quoted

_PACKERS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_NEVER_TEXT = (".xlsx", ".xlsm", ".xlsb", ".ods", ".parquet", ".npz", ".npy", ".zip")
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_NO_TABLE = re.compile(
    r'\x00.*\x00|\A\s*(%PDF|\{\s*"|\{\\rtf|\[\s*[\[{]|<(!doctype|\?xml|html|table))',
    re.IGNORECASE | re.DOTALL,
)
_NOT_A_TABLE = (
    "is not a table in a format that can be read: "
    "CSV or other delimited text, Excel, ODS, Parquet, MATLAB, NumPy, ARFF, Orange or LIBSVM."
)
_MAT_AS_TEXT = re.compile(rb"[-+.\deE\s]+|# Create")  # from save -ascii, and from Octave
_NOT_DATA = re.compile(r"/$|(^|/)(\.|index$|readme|licen[sc]e)|[.-](names|info|docx?|pdf|md)$", re.IGNORECASE)
_HEAD_CHARACTERS = 2**22


def read_table(source: str | Pasted, options: ReadOptions, monitor: Monitor) -> tuple[str, Table]:
    """The source's short name, and its table."""
    if isinstance(source, Pasted):
        name = "Pasted cells"
        check_bytes(name, len(source.text))
        with _explained("The pasted text", "a table"):
            return name, _read_text(
                "The pasted text", io.StringIO(source.text, newline=None), options, monitor
            )
    if source.startswith(PREFIX):
        return _read_sample(source)
    path = Path(source)
    name = path.name or source
    monitor.step(f"Reading {name}")
    if not path.is_file():
        raise InputError(
            f"{source} is a folder, not a file." if path.is_dir() else f"There is no file {source}."
        )
    with _explained(name, "a table"), _unpacked(name, path, monitor) as plain:
        table = _read_file(name, plain, options, monitor)
    if options.part is not None and not table.parts:
        raise InputError(f"{name} has no sheets or variables, so {quoted(options.part)} can't be chosen.")
    if not len(table.row_numbers):
        raise InputError(f"{name} has no rows of data.")
    return name, table


@contextmanager
def _explained(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except (InputError, Cancelled):
        raise
    except MemoryError as error:
        raise InputError(f"{name} is too large for the memory that is free.") from error
    except PermissionError as error:
        raise InputError(f"{name} can't be opened: it is locked, or you may not read it.") from error
    except Exception as error:  # on a damaged file, the libraries raise errors of every type
        cause = " ".join(str(error).split())[:120].rstrip(".") or type(error).__name__
        raise InputError(f"{name} can't be read as {kind}: it is damaged or cut short ({cause}).") from error


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(8)


@contextmanager
def _unpacked(name: str, path: Path, monitor: Monitor) -> Iterator[Path]:
    """The file itself, or its content on disk, where its size is known before any memory is spent."""
    check_bytes(name, path.stat().st_size)
    start = _first_bytes(path)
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
            path = Path(stack.enter_context(TemporaryDirectory()), "unpacked" + inner.suffix)
            lines, is_text = 0, inner.suffix.lower() not in (*_NEVER_TEXT, ".mat", ".xls")
            with path.open("wb") as plain:
                while block := packed.read(2**24):
                    monitor.step(f"Unpacking {name}")
                    plain.write(block)
                    check_bytes(name, plain.tell())
                    lines += is_text and block.count(b"\n")
                    check_size(name, lines - 1, 1)
        yield path


def _read_file(name: str, path: Path, options: ReadOptions, monitor: Monitor) -> Table:
    start, suffix = _first_bytes(path), path.suffix.lower()
    if not start:
        raise InputError(f"{name} is empty.")
    if suffix == ".lmnn":
        raise InputError(f"{name} is saved work, not a table. Open it in the window, or with lmnn apply.")
    if start.startswith(b"\x93NUMPY") or (suffix == ".npz" and start.startswith(b"PK")):
        with _explained(name, "a NumPy file"):
            return matrices.read_numpy(name, path, options)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        with _explained(name, "a workbook"):
            return read_workbook(name, path, options, monitor)
    if suffix == ".mat" and not _MAT_AS_TEXT.fullmatch(start):
        with _explained(name, "a MATLAB file"):
            return matrices.read_matlab(name, path, options)
    if start.startswith(b"PAR1\x15"):
        with _explained(name, "a Parquet file"):
            return typed.read_parquet(name, path)
    if suffix in _NEVER_TEXT:
        raise InputError(f"{name} is not a {suffix} file, although it is named like one.")

    encoding = _encoding(name, path)
    with path.open(encoding=encoding) as text:
        table = _read_text(name, text, options, monitor)
    if encoding == "cp1252":
        table.findings.add(
            "encoding", "The text is read as Windows-1252. If letters look wrong, save it as UTF-8."
        )
    return table


def _encoding(name: str, path: Path) -> str:
    # With one byte to judge tidiness by, the first encoding that fits wins: UTF-8 is never taken for another.
    match = charset_normalizer.from_path(path, steps=1, chunk_size=1, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise InputError(f"{name} {_NOT_A_TABLE}")
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def _read_text(name: str, text: TextIO, options: ReadOptions, monitor: Monitor) -> Table:
    head = text.read(_HEAD_CHARACTERS)
    text.seek(0)
    if not head or head.isspace():
        raise InputError(f"{name} is empty.")
    if _NO_TABLE.search(head[:4096]):
        raise InputError(f"{name} {_NOT_A_TABLE}")
    if head.startswith(octave.SIGNATURE):
        with _explained(name, "an Octave file"):
            return octave.read_octave(name, text.read(), options)
    if typed.is_arff(head):
        with _explained(name, "an ARFF file"):
            return typed.read_arff(name, text.read(), monitor)
    if options.separator is None and typed.is_libsvm(head):
        with _explained(name, "a LIBSVM file"):
            return typed.read_libsvm(name, text.read())
    return read_delimited(name, text, head, options, monitor)


def _read_sample(source: str) -> tuple[str, Table]:
    sample = load_sample(source)
    table = variables.matrix_table(sample.values, [feature.name for feature in sample.features])
    labels = [sample.class_names[label] for label in sample.labels]
    variables.append_column(table, sample.label_name, labels, Role.CLASS)
    table.image_layout = sample.image_layout
    return sample.name, table
