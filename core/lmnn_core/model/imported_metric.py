"""A matrix from a file in place of a learner: reading M or L, and lining it up with the features."""

import re
from collections.abc import Collection, Mapping, Sequence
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
from lmnn_core.data.readers.opening import read_cells
from lmnn_core.data.readers.refusals import explained
from lmnn_core.data.readers.unpacking import first_bytes
from lmnn_core.data.table import locate
from lmnn_core.model.learners import Factor
from lmnn_core.preprocessing.preparation import Preparation
from lmnn_core.preprocessing.prepared_data import Training
from lmnn_core.preprocessing.steps import STEPS
from lmnn_core.solvers.solution import canonical_factor
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.wording import counted, listed, quoted

_ROUNDING = 0.01  # of the largest entry or eigenvalue: what writing few digits may do to a matrix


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
    steps: Collection[str] | None = None  # in our own export: the kinds of the steps that it comes after


def import_factor(training: Training, path: str, monitor: Monitor) -> tuple[Factor, Notice]:
    """Gives L for the prepared features, and a notice that says how the file was understood."""
    rows, preparation = training.features, training.preparation
    matrix = read_matrix(path, preparation.feature_names, monitor)
    _check_steps(matrix, preparation)
    names = preparation.input_names if matrix.is_raw else preparation.feature_names
    values, kind = _lined_up(matrix, names)
    if matrix.is_raw and kind == "M":
        values = _for_features(_for_features(values, preparation).T, preparation)
    elif matrix.is_raw:
        values = _for_features(values, preparation)
    components = _factor_of(matrix.name, values, rows) if kind == "M" else values
    if not np.ptp(rows @ components.T, axis=0).any():
        raise InputError(f"The matrix in {matrix.name} puts all training rows in one point.")

    meaning = {"M": "M, with squared distances (x − y)ᵀ M (x − y)", "L": "L, with coordinates L x"}[kind]
    is_scaled = preparation.axes is not None or (preparation.scale != 1).any()
    text = (
        f"{matrix.name} is taken as {meaning}, for the features "
        f"{'after scaling or PCA' if is_scaled and not matrix.is_raw else 'in their own units'}, "
        f"matched by {'name' if matrix.columns else 'position'}. "
    )
    if matrix.is_raw and preparation.axes is not None:
        text += "Only its part within the principal components is used. "
    text += "If it was learned from the test rows too, the test error is too low."
    return Factor(canonical_factor(components, min(components.shape))), Notice("imported_metric", text)


def _check_steps(matrix: Matrix, preparation: Preparation) -> None:
    if matrix.steps is None:
        return
    done = {step.kind for step in preparation.steps}
    for kind, step in STEPS.items():
        matters = step.title and not (step.is_affine and matrix.is_raw)
        if matters and (kind in done) != (kind in matrix.steps):
            learned, fitted = ("without", "with") if kind in done else ("after", "without")
            raise InputError(
                f"{matrix.name} was learned {learned} {step.title}, and this fit is {fitted} it. "
                "Choose the scaling and PCA that it was learned with."
            )


def _lined_up(matrix: Matrix, names: Sequence[str]) -> tuple[Floats, str]:
    """Gives the matrix with a column for each name, and whether it is M or L."""
    values, kind, columns, rows = matrix.values, matrix.kind, matrix.columns, matrix.rows
    has_named_rows = _are(rows, names) and not _are(columns, names)
    if kind != "M" and (values.shape[1] != len(names) == len(values) or has_named_rows):
        values, columns, rows = values.T, rows, None  # a row for each feature, as LDA's scalings have
    if kind == "M" and 1 in values.shape:
        values, columns, rows = np.diag(values.ravel()), columns if len(values) == 1 else rows, None
    is_square = len(values) == values.shape[1]
    if columns is None and is_square:
        columns = rows if _are(rows, names) else None
    if columns is not None and len(columns) == values.shape[1]:
        order = _order(matrix.name, columns, names)
        if is_square and rows is not None and _are(rows, names):
            values = values[_order(matrix.name, rows, names)]
        elif is_square and (kind == "M" or (kind is None and _is_symmetric(values))):
            values = values[order]
        values = values[:, order]
    if values.shape[1] != len(names) or (kind == "M" and not is_square):
        raise InputError(
            f"The matrix in {matrix.name} is {' × '.join(map(str, matrix.values.shape))}, and the fit has "
            f"{counted(len(names), 'feature')}: {listed(names)}. M needs a row and a column for each, "
            "and L a column."
        )
    if kind is None and len(values) == 1 < len(names):
        raise InputError(f"{matrix.name} has one row. Call it M if it holds weights, or L if it is one axis.")
    if kind == "M" and not _is_symmetric(values):
        raise InputError(f"M in {matrix.name} is not symmetric. If it gives coordinates, call it L.")
    return values, kind or ("M" if is_square and _is_symmetric(values) else "L")


def _are(given: Sequence[str] | None, names: Sequence[str]) -> bool:
    return given is not None and len(given) == len(names) and None not in locate(names, given)


def _order(file: str, given: Sequence[str], names: Sequence[str]) -> list[int]:
    places = locate(names, given)
    lacking = [name for name, place in zip(names, places, strict=True) if place is None]
    extra = [name for place, name in enumerate(given) if place not in places]
    if lacking or extra:
        causes = [f"lacks {listed(lacking)}"] if lacking else []
        if extra:
            causes.append(f"has {listed(extra)}, which the fit has not")
        raise InputError(f"The matrix in {file} does not match the features: it {', and it '.join(causes)}.")
    return [place for place in places if place is not None]


def _is_symmetric(values: Floats) -> bool:
    return bool(
        (np.abs(values - values.T) <= _ROUNDING * np.abs(values) + 1e-12 * np.abs(values).max()).all()
    )


def _for_features(values: Floats, preparation: Preparation) -> Floats:
    """Turns columns for the inputs into columns for the prepared features."""
    scaled = values * preparation.scale
    return scaled if preparation.axes is None else scaled @ preparation.axes.T


def _factor_of(file: str, matrix: Floats, rows: Floats) -> Floats:
    """Factors M in units of each feature's spread, so that no column's digits are lost beside another's."""
    spreads = np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 1.0)
    eigenvalues, axes = np.linalg.eigh((matrix + matrix.T) / 2 * np.outer(spreads, spreads))
    if eigenvalues[0] < -_ROUNDING * max(eigenvalues[-1], 0):
        raise InputError(
            f"The matrix in {file} is no metric: it has a negative eigenvalue, beyond what rounding explains."
        )
    factor: Floats = (axes * np.sqrt(eigenvalues.clip(0))).T / spreads
    return factor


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
        steps = list(arrays["steps"]) if "steps" in arrays else _steps_in(" ".join(arrays.get("about", ())))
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
        return Matrix(
            name, values[:, :-1], "L", names[:-1], None, True, None if "..." in corner else _steps_in(corner)
        )
    if ours := re.fullmatch(r"([ML])(?: of the (features|columns) (.*?))?(?: \(global metric\))?", corner):
        if ours[2] == "columns":
            raise InputError(f"{name} {_NOT_LINEAR}")
        steps = _steps_in(corner)
        return Matrix(
            name, values, ours[1], names, rows, not any(STEPS[kind].is_affine for kind in steps), steps
        )
    return Matrix(name, values, _KINDS.get(Path(name).stem.lower()), names, rows)


def _steps_in(heading: str) -> list[str]:
    """A sheet has only its heading to say which steps its matrix comes after."""
    return [
        kind
        for kind, step in STEPS.items()
        if any(words and words in heading for words in (step.title, step.instruction))
    ]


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
