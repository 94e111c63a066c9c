"""Writes a MATLAB 5 file of matrices and of lists of names."""

import re
import struct
import sys
from collections.abc import Mapping
from typing import IO, Any

from numpy.typing import NDArray
from scipy.io import savemat

# The format's codes for the types of elements, and for the classes of arrays.
_INT8, _INT32, _UINT32, _ARRAY, _UTF16 = 1, 5, 6, 14, 17
_CELLS, _CHARACTERS = 1, 4
_NATIVE_UTF16 = "utf-16-le" if sys.byteorder == "little" else "utf-16-be"


def write_mat(stream: IO[bytes], arrays: Mapping[str, NDArray[Any]]) -> None:
    """Writes vectors as columns, so that W * x + b works as written, and texts as cell arrays."""
    texts = {name: array for name, array in arrays.items() if array.dtype.kind == "U"}
    savemat(stream, {name: array for name, array in arrays.items() if name not in texts}, oned_as="column")
    # scipy would write these as UTF-8, of which Octave loses a letter for each accent.
    for name, array in texts.items():
        stream.write(_array(_CELLS, name, (len(array), 1), b"".join(map(_text, array.tolist()))))


def _text(text: str) -> bytes:
    text = re.sub("[^\0-\uffff]", "\ufffd", text)  # readers disagree on the length of an emoji
    return _array(_CHARACTERS, "", (1, len(text)), _element(_UTF16, text.encode(_NATIVE_UTF16)))


def _array(kind: int, name: str, shape: tuple[int, int], content: bytes) -> bytes:
    head = _element(_UINT32, struct.pack("=2I", kind, 0)) + _element(_INT32, struct.pack("=2i", *shape))
    return _element(_ARRAY, head + _element(_INT8, name.encode()) + content)


def _element(kind: int, content: bytes) -> bytes:
    return struct.pack("=2I", kind, len(content)) + content + bytes(-len(content) % 8)
