"""Files packed with gzip, bzip2, xz or zip."""

import bz2
import gzip
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lmnn_core.data.limits import check_bytes, check_size
from lmnn_core.data.readers.formats import BINARY_SUFFIXES
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import listed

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
    """The file itself, or its content on disk, where its size is known before any memory is spent."""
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
            path = Path(stack.enter_context(TemporaryDirectory()), "unpacked" + inner.suffix)
            lines, is_text = 0, BINARY_SUFFIXES.isdisjoint(map(str.lower, suffixes))
            with path.open("wb") as plain:
                while block := packed.read(2**24):
                    monitor.step(f"Unpacking {name}")
                    plain.write(block)
                    check_bytes(name, plain.tell())
                    lines += is_text and block.count(b"\n")
                    check_size(name, lines - 1, 1)
        yield path
