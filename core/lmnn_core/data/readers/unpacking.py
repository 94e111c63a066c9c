"""From a file's bytes to what a reader needs: its unpacked copy, and the encoding of its text."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import charset_normalizer

from lmnn_core.data.limits import check_bytes, check_size
from lmnn_core.data.readers.formats import BINARY_SUFFIXES
from lmnn_core.data.readers.refusals import WrongEncoding, not_a_table
from lmnn_core.utils.cleanup import temporary_folder
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import listed, quoted

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_PACKERS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}
_NOT_DATA = re.compile(r"/$|(^|/)(\.|index$|readme|licen[sc]e)|[.-](names|info|docx?|pdf|md)$", re.IGNORECASE)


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


def text_encoding(name: str, path: Path, given: str | None) -> str:
    if given:
        return _named_encoding(given)
    # With one byte to judge tidiness by, the first encoding that fits wins: UTF-8 is never taken for another.
    match = charset_normalizer.from_path(path, steps=1, chunk_size=1, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise not_a_table(name) if b"\0" in first_bytes(path) else WrongEncoding(name, path, None)
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def _named_encoding(given: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), given)
    except (LookupError, ValueError):
        raise InputError(
            f"There is no encoding {quoted(given)}. Some are utf-8, cp1252, gbk and cp932."
        ) from None
    return "utf_8_sig" if codecs.lookup(given).name == "utf-8" else given
