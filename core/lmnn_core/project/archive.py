"""A zip whose members are JSON or plain arrays."""

import json
import math
import zlib
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor

MAX_UNPACKED_BYTES = 8 * 2**30
MAX_JSON_BYTES = 2**30  # for each member: parsed JSON takes several times its size
_ALWAYS_PACKED_BYTES, _PROBES, _PROBED_CELLS = 2**20, 8, 2048


class Damaged(Exception):
    """Says what in the file is not as the format has it."""


class _Watched:
    """A member's stream. numpy moves an array through it in pieces, each of which reports progress."""

    def __init__(self, text: str, total: int, monitor: Monitor) -> None:
        self.stream: IO[bytes]
        self._text, self._total, self._done, self._monitor = text, max(total, 1), 0, monitor

    def read(self, size: int = -1, /) -> bytes:
        self._advance(size)
        return self.stream.read(size)

    def write(self, content: bytes) -> int:
        self._advance(len(content))
        return self.stream.write(content)

    def _advance(self, size: int) -> None:
        before, self._done = self._done, self._done + size
        if before >> 22 != self._done >> 22:
            self._monitor.step(self._text, min(self._done / self._total, 1))


def write_archive(stream: IO[bytes], members: Mapping[str, Any], monitor: Monitor) -> None:
    """A member that is no array is written as JSON."""
    contents = {
        name: value if isinstance(value, np.ndarray) else json.dumps(value, allow_nan=False).encode()
        for name, value in members.items()
    }
    sizes = {
        name: len(value) if isinstance(value, bytes) else value.nbytes for name, value in contents.items()
    }
    _check_sizes("This work", sizes)
    watched = _Watched("Saving", sum(sizes.values()), monitor)
    with ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in contents.items():
            monitor.check()
            archive.compression = ZIP_DEFLATED if _is_worth_packing(content) else ZIP_STORED
            with archive.open(name, "w", force_zip64=sizes[name] > 2**30) as watched.stream:
                if isinstance(content, bytes):
                    watched.write(content)
                else:
                    npy.write_array(watched, content, version=(1, 0), allow_pickle=False)


def _is_worth_packing(content: bytes | NDArray[Any]) -> bool:
    """Numbers with all their digits shrink by a twentieth, at twenty times the cost of writing them."""
    if isinstance(content, bytes) or content.nbytes < _ALWAYS_PACKED_BYTES:
        return True
    starts = np.linspace(0, content.size - _PROBED_CELLS, _PROBES, dtype=np.int64)
    probe = content.flat[(starts[:, None] + np.arange(_PROBED_CELLS)).ravel()].tobytes()
    return len(zlib.compress(probe, 1)) < 0.9 * len(probe)


class ArchiveReader:
    def __init__(self, name: str, archive: ZipFile, monitor: Monitor) -> None:
        self._archive = archive
        self._sizes = {member.filename: member.file_size for member in archive.infolist()}
        _check_sizes(name, self._sizes)
        self._watched = _Watched("Opening", sum(self._sizes.values()), monitor)

    def members(self, but: str) -> dict[str, Any]:
        readers = {".json": self.json, ".npy": self._array}
        kinds = {name: PurePosixPath(name).suffix for name in self._sizes if name != but}
        return {name: readers[suffix](name) for name, suffix in kinds.items() if suffix in readers}

    def json(self, name: str) -> Any:
        with self._archive.open(name) as self._watched.stream:
            return json.loads(self._watched.read(self._sizes[name]))

    def _array(self, name: str) -> NDArray[Any]:
        with self._archive.open(name) as stream:
            # numpy sets aside whatever a header asks for, so the header is checked first.
            npy.read_magic(stream)
            shape, _, dtype = npy.read_array_header_1_0(stream)
            if dtype.hasobject or stream.tell() + math.prod(shape) * dtype.itemsize != self._sizes[name]:
                raise Damaged(f"{name} is no plain array of the size that it states")
            stream.seek(0)
            self._watched.stream = stream
            return npy.read_array(self._watched, allow_pickle=False)


def _check_sizes(what: str, sizes: Mapping[str, int]) -> None:
    """Also before saving, so that no file is written that could not be opened."""
    if sum(sizes.values()) > MAX_UNPACKED_BYTES:
        raise InputError(f"{what} is too large: the limit is {MAX_UNPACKED_BYTES / 2**30:g} GB, unpacked.")
    if any(size > MAX_JSON_BYTES for name, size in sizes.items() if name.endswith(".json")):
        raise InputError(f"{what} has too much text: the limit is {MAX_JSON_BYTES / 2**30:g} GB in a column.")
