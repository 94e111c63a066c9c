"""MATLAB files of versions 4 to 7.3, read as named arrays."""

import math
import re
import warnings
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

import numpy as np

from lmnn_core.data.limits import check_cells
from lmnn_core.data.readers.formats import BinaryFile
from lmnn_core.data.readers.named_arrays import (
    plain_arrays,
    table_of_variables,
)
from lmnn_core.data.table import Table
from lmnn_core.utils.errors import InputError

_SAVED_AS_TEXT = re.compile(rb"[-+.\deE\s]+|# Create")  # by save -ascii, and by Octave


def recognises(file: BinaryFile) -> bool:
    return file.suffix == ".mat" and not _SAVED_AS_TEXT.fullmatch(file.start[:8])


def read(file: BinaryFile) -> Table:
    import h5py
    from scipy.io import whosmat

    if _has_objects(file):
        return _read_objects(file)
    if h5py.is_hdf5(file.path):
        with h5py.File(file.path) as stored:
            sizes: list[int] = []
            stored.visititems(lambda _, item: sizes.append(getattr(item, "size", 0)))
            check_cells(file.name, sum(sizes))
            content = _in_stored_order(variables(file), stored)
    else:
        with file.path.open("rb") as stream:
            check_cells(file.name, sum(math.prod(shape) for _, shape, _ in whosmat(stream)))
        content = variables(file)
    table = table_of_variables(file.name, dict(plain_arrays(file.name, content)), file.options)
    table.is_column_major = True
    return table


def _has_objects(file: BinaryFile) -> bool:
    """Whether the file has a 'subsystem', in which MATLAB keeps tables, strings and categoricals."""
    import h5py

    if not h5py.is_hdf5(file.path):
        return file.start.startswith(b"MATLAB 5") and bool(file.start[116:124].strip(b"\0 "))
    with h5py.File(file.path) as stored:
        return "#subsystem#" in stored


def _read_objects(file: BinaryFile) -> Table:
    from lmnn_core.data.readers.workspace import table_of_workspace

    if not find_spec("matio"):
        raise InputError(
            f"{file.name} holds a MATLAB table, string or categorical. Reading those needs the package "
            "mat-io, which has no ready build for Intel Macs or for Python after 3.13. Save the data with "
            "writetable or as plain matrices; or, if you have a C compiler, run: pip install mat-io"
        )
    with warnings.catch_warnings(action="ignore"):  # of objects that it can't convert, which are left out
        import matio

        check_cells(file.name, sum(math.prod(shape) for shape, _ in matio.whosmat(file.path).values()))
        content = matio.load_from_mat(file.path)
    table = table_of_workspace(file.name, _with_structs_opened(content), file.options)
    table.is_column_major = True
    return table


def _with_structs_opened(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_structs_opened(each) for key, each in value.items()}
    if isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
        return {field: _with_structs_opened(value[field].item()) for field in value.dtype.names}
    return value


def variables(file: BinaryFile) -> Mapping[str, Any]:
    import pymatreader

    with warnings.catch_warnings(action="ignore"):  # of objects that it can't convert, which are left out
        return dict(pymatreader.read_mat(file.path))


def _in_stored_order(content: Mapping[str, Any], group: Mapping[str, Any]) -> Mapping[str, Any]:
    """pymatreader lists a 7.3 file's names in the order of a set, which differs from launch to launch.

    A struct records the order of its fields. Variables have none, and go by name.
    """
    fields = [b"".join(letters).decode() for letters in getattr(group, "attrs", {}).get("MATLAB_fields", ())]
    ordered = {key: content[key] for key in (*fields, *sorted(content)) if key in content}
    for key, value in ordered.items():
        if isinstance(value, Mapping):
            inner = group.get(key)
            ordered[key] = _in_stored_order(value, inner if isinstance(inner, Mapping) else {})
    return ordered
