"""MATLAB and NumPy files, read as named arrays. Nothing is unpickled."""

import math
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lmnn_core.data.dataset import ReadOptions
from lmnn_core.data.limits import check_cells
from lmnn_core.data.readers.variables import TELLING_STEMS, Array, stem_of, table_of_variables
from lmnn_core.data.table import Table
from lmnn_core.errors import InputError
from lmnn_core.wording import listed


def read_numpy(name: str, path: Path, options: ReadOptions) -> Table:
    arrays, refused = {}, []
    with path.open("rb") as stream:
        content = np.load(stream, allow_pickle=False)
        for key in ["array"] if isinstance(content, np.ndarray) else content:
            try:
                arrays[key] = content if isinstance(content, np.ndarray) else content[key]
            except ValueError as error:
                if "pickle" not in str(error):
                    raise
                refused.append(key)
    if needed := [key for key in refused if stem_of(key) in TELLING_STEMS or len(arrays) < 2]:
        raise InputError(
            f"In {name}, {listed(needed)} holds Python objects, which could run code if they were loaded. "
            "Save it as numbers or text, with astype(float) or astype(str)."
        )
    return table_of_variables(name, dict(_flattened(name, arrays)), options)


def read_matlab(name: str, path: Path, options: ReadOptions) -> Table:
    import h5py
    import pymatreader
    from scipy.io import whosmat

    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            sizes: list[int] = []
            file.visititems(lambda _, item: sizes.append(getattr(item, "size", 0)))
    else:
        with path.open("rb") as stream:
            sizes = [math.prod(shape) for _, shape, _ in whosmat(stream)]
    check_cells(name, sum(sizes))
    with warnings.catch_warnings(action="ignore"):  # of objects that it can't convert, which are left out
        content = pymatreader.read_mat(path)
    table = table_of_variables(name, dict(_flattened(name, content)), options)
    table.is_column_major = True
    return table


def _flattened(name: str, content: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Array]]:
    """The arrays of numbers or text, also inside structs."""
    for key, value in content.items():
        if key.startswith("__") or key == "_ObjectMetadata":
            continue
        if isinstance(value, Mapping):
            yield from _flattened(name, value, f"{prefix}{key}.")
            continue
        if hasattr(value, "toarray"):
            check_cells(name, math.prod(value.shape))
            value = value.toarray()
        if isinstance(value, list) and all(np.size(item) <= 1 for item in value):
            value = np.array([np.ravel(item)[0] if np.size(item) else "" for item in value])
        if not isinstance(value, np.ndarray):
            continue
        if value.dtype.names:
            yield from _flattened(name, {field: value[field] for field in value.dtype.names}, prefix)
        elif value.dtype.kind in "biufUS" and value.size > 1:
            yield (
                prefix + key,
                np.char.strip(value.squeeze().astype(str)) if value.dtype.kind in "US" else value.squeeze(),
            )
