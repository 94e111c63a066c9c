"""A matrix from a file in place of a learner, checked against the features."""

from collections.abc import Sequence

import numpy as np

from lmnn_core.data.matrix_file import Matrix, read_matrix
from lmnn_core.data.prepare.features import STANDARDISING, Preparation
from lmnn_core.data.table import locate
from lmnn_core.pipeline.learners.learner import Factor
from lmnn_core.pipeline.training import Training
from lmnn_core.settings import FitSettings
from lmnn_core.solvers.solution import canonical_factor
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.wording import counted, listed

_ROUNDING = 0.01  # of the largest entry or eigenvalue: what writing few digits may do to a matrix


def import_factor(training: Training, settings: FitSettings, monitor: Monitor) -> tuple[Factor, Notice]:
    """L for the prepared features, and a notice that says how the file was understood."""
    rows, preparation = training.rows, training.preparation
    if preparation is None or settings.metric is None:
        raise InputError("A matrix from a file needs a table whose columns it can be checked against.")
    matrix = read_matrix(settings.metric, preparation.feature_names, monitor)
    _check_steps(matrix, preparation, settings.preparation.scale)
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
        + "Only its part within the principal components is used. "
        * (matrix.is_raw and preparation.axes is not None)
        + "If it was learned from the test rows too, the test error is too low."
    )
    return Factor(canonical_factor(components, min(components.shape))), Notice("imported_metric", text)


def _check_steps(matrix: Matrix, preparation: Preparation, scale: str) -> None:
    """Our exports say what they act on. Their words are those of `export/metric_files.py`."""
    if matrix.steps is None:
        return
    steps = {
        "scaling rows to length 1": (preparation.unit_length, "Euclidean length"),
        "taking logarithms": (preparation.log_knees is not None, "arcsinh(x"),
        "taking ranks": (preparation.rank_values is not None, "interp(x"),
    }
    if not matrix.is_raw:
        steps["standardising"] = (scale in STANDARDISING, "standardising")
        steps["PCA"] = (preparation.axes is not None, "PCA")
    for step, (is_done, sign) in steps.items():
        if is_done != (step in matrix.steps or sign in matrix.steps):
            raise InputError(
                f"{matrix.name} was learned {'without' if is_done else 'after'} {step}, and this fit is "
                f"{'with' if is_done else 'without'} it. Choose the scaling and PCA that it was learned with."
            )


def _lined_up(matrix: Matrix, names: Sequence[str]) -> tuple[Floats, str]:
    """With a column for each name, and whether it is M or L."""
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
        causes = [f"lacks {listed(lacking)}"] * bool(lacking) + [
            f"has {listed(extra)}, which the fit has not"
        ] * bool(extra)
        raise InputError(f"The matrix in {file} does not match the features: it {', and it '.join(causes)}.")
    return [place for place in places if place is not None]


def _is_symmetric(values: Floats) -> bool:
    return bool(
        (np.abs(values - values.T) <= _ROUNDING * np.abs(values) + 1e-12 * np.abs(values).max()).all()
    )


def _for_features(values: Floats, preparation: Preparation) -> Floats:
    """From columns for the inputs to columns for the prepared features."""
    scaled = values * preparation.scale
    return scaled if preparation.axes is None else scaled @ preparation.axes.T


def _factor_of(file: str, matrix: Floats, rows: Floats) -> Floats:
    """In units of each feature's spread, so that no column's digits are lost beside another's."""
    spreads = np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 1.0)
    eigenvalues, axes = np.linalg.eigh((matrix + matrix.T) / 2 * np.outer(spreads, spreads))
    if eigenvalues[0] < -_ROUNDING * max(eigenvalues[-1], 0):
        raise InputError(
            f"The matrix in {file} is no metric: it has a negative eigenvalue, beyond what rounding explains."
        )
    factor: Floats = (axes * np.sqrt(eigenvalues.clip(0))).T / spreads
    return factor
