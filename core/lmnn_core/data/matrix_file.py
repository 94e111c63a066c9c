"""Reads a metric that was learned elsewhere, or exported from here: M or L, with any names that it has."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from lmnn_core.data.dataset import GUESS
from lmnn_core.data.parsing.categories import tidy
from lmnn_core.data.parsing.numbers import is_bare_number, read_numbers
from lmnn_core.data.readers import matlab, numpy_file, octave
from lmnn_core.data.readers.formats import BinaryFile
from lmnn_core.data.readers.named_arrays import plain_arrays
from lmnn_core.data.readers.opening import first_bytes, read_cells
from lmnn_core.data.readers.refusals import explained
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import listed, quoted

_KINDS = {"m": "M", "l": "L", "components": "L", "components_": "L"}
_UNTELLING = re.compile(r"(v|x|var|col|column|unnamed:)?[ _]?\d+", re.IGNORECASE)
_NOT_LINEAR = "holds a metric under a feature map, which no matrix on the features can stand for."


@dataclass(frozen=True, eq=False)
class Matrix:
    name: str  # of the file
    values: Floats  # two-dimensional
    kind: str | None  # "M" or "L", if the file says
    columns: Sequence[str] | None = None
    rows: Sequence[str] | None = None
    is_raw: bool = False  # it acts on the inputs, before scaling and PCA
    steps: str | None = None  # in our own export: the words that say what was done to the features


def read_matrix(path: str, features: Sequence[str], monitor: Monitor) -> Matrix:
    """`features` tell a row of names from one of numbers, where the names are numbers too."""
    name = Path(path).name
    if not Path(path).is_file():
        raise InputError(f"There is no file {path}.")
    with explained(name, "a matrix"):
        variables = _variables(BinaryFile(name, Path(path), first_bytes(Path(path)), GUESS, monitor))
    if variables is not None:
        return _of_variables(name, dict(plain_arrays(name, variables)))
    return _of_cells(name, *read_cells(path, monitor, ("M", "L")), features)


def _variables(file: BinaryFile) -> Mapping[str, Any] | None:
    if numpy_file.recognises(file):
        arrays, refused = numpy_file.variables(file, file.path.stem)
        if refused:
            raise numpy_file.holds_objects(file, refused)
        return arrays
    if matlab.recognises(file):
        return matlab.variables(file)
    if file.start.startswith(b"# Create"):
        return octave.variables(file.name, file.path.read_text(encoding="utf-8"))
    return None


def _of_variables(name: str, arrays: Mapping[str, Any]) -> Matrix:
    if "numpy_code" in arrays:
        raise InputError(f"{name} {_NOT_LINEAR}")
    numbers = {key: np.atleast_2d(each) for key, each in arrays.items() if each.dtype.kind in "biuf"}
    if "W" in numbers and "input_names" in arrays:
        steps = " ".join(arrays.get("about", ()))
        return Matrix(name, _finite(name, numbers["W"]), "L", list(arrays["input_names"]), None, True, steps)
    numbers = {key: each for key, each in numbers.items() if each.ndim == 2}
    kinds = {key: _KINDS.get(key.rpartition(".")[2].lower()) for key in numbers}
    chosen = [key for key in numbers if kinds[key] == "M"] or [key for key in numbers if kinds[key]]
    if len(chosen := chosen or list(numbers)) != 1:
        found = f"several: {listed(chosen)}" if chosen else "none"
        raise InputError(f"{name} must hold one matrix called M or L, and it has {found}.")
    names = _telling(list(map(str, np.ravel(arrays.get("feature_names", ())))), ())
    return Matrix(name, _finite(name, numbers[chosen[0]]), kinds[chosen[0]], names)


def _of_cells(name: str, columns: list[list[str]], decimal: str, features: Sequence[str]) -> Matrix:
    titles = next((i for i, line in enumerate(zip(*columns, strict=True)) if any(line[1:])), 0)
    columns = [cells[titles:] for cells in columns]
    top = [tidy(cells[0]) for cells in columns]
    if len(top) > 2 and not top[-1] and top[0]:  # R leaves out the corner
        top = ["", *top[:-1]]
    counts_columns = top == list(map(str, range(len(top)))) and len(columns[0]) > 1  # as pandas writes
    has_header = (
        not all(map(is_bare_number, top[1:]))
        or not top[0]
        or set(top[1:] or top) <= set(features)
        or counts_columns
        or top[0].split()[0] in ("M", "L", "z")
    )
    body = [cells[has_header:] for cells in columns]
    is_corner = has_header and top[0] not in features and not _UNTELLING.fullmatch(top[0])
    has_row_names = not all(map(is_bare_number, filter(None, body[0]))) or (
        is_corner and (not top[0] or len(top) == len(features) + 1)
    )
    corner = top[0] if has_header and has_row_names else ""
    if len(body) <= has_row_names or not body[0]:
        raise InputError(f"{name} holds no matrix of numbers.")
    parsed = [read_numbers(pa.chunked_array([cells]), decimal, True).values for cells in body[has_row_names:]]
    values = _finite(name, np.column_stack(parsed), body[has_row_names:])
    names = _telling(top[has_row_names:], features) if has_header else None
    rows = _telling(list(map(tidy, body[0])), features) if has_row_names else None
    if corner.startswith("z = W x + b") and names:
        return Matrix(name, values[:, :-1], "L", names[:-1], None, True, None if "..." in corner else corner)
    if ours := re.fullmatch(r"([ML])(?: of the (features|columns) (.*?))?(?: \(global metric\))?", corner):
        if ours[2] == "columns":
            raise InputError(f"{name} {_NOT_LINEAR}")
        return Matrix(name, values, ours[1], names, rows, not re.search("standardising|PCA", corner), corner)
    return Matrix(name, values, _KINDS.get(Path(name).stem.lower()), names, rows)


def _telling(names: Sequence[str], features: Sequence[str]) -> Sequence[str] | None:
    """V1, V2, … say no more than the order does."""
    numbers = [int(re.sub(r"\D", "", each)) for each in names if _UNTELLING.fullmatch(each)]
    is_count = numbers in (list(range(len(names))), list(range(1, len(names) + 1)))
    return None if not names or (is_count and set(names) != set(features)) else names


def _finite(name: str, values: Any, texts: Sequence[Sequence[str]] = ()) -> Floats:
    if len(bad := np.argwhere(~np.isfinite(values))):
        row, column = bad[0]
        cell = quoted(texts[column][row] if texts else values[row, column])
        raise InputError(
            f"The matrix in {name} has no usable number in row {row + 1}, column {column + 1}, but {cell}."
        )
    return np.asarray(values, np.float64)
