"""What a fit refuses."""

import numpy as np

from lmnn_core.data.limits import MAX_FITTED_FEATURES
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.problem import is_on_span
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError

MOST_TARGETS = 100_000_000
_LARGEST, _SMALLEST_SPREAD = 1e100, 1e-100  # squares of anything beyond leave float64


def check_training(rows: Floats, labels: Ints) -> None:
    """What no map and no learner could use."""
    n, features = rows.shape
    if not rows.size:
        raise InputError(f"The table is empty: it has {n} rows and {features} features.")
    lowest, highest = rows.min(axis=0), rows.max(axis=0)
    if not (np.maximum(-lowest, highest) < _LARGEST).all():
        row, column = np.argwhere(~(np.abs(rows) < _LARGEST))[0]
        raise InputError(
            f"Feature {column + 1} of training row {row + 1} is {rows[row, column]}. "
            f"A fit needs numbers below {_LARGEST:g} in size, and no NaN."
        )
    if (faint := np.flatnonzero((highest > lowest) & (highest - lowest < _SMALLEST_SPREAD))).size:
        raise InputError(
            f"Feature {faint[0] + 1} varies by less than {_SMALLEST_SPREAD:g}. Rescale or remove it."
        )
    sizes = np.unique(labels, return_counts=True)[1]
    if len(sizes) < 2:
        raise InputError("The training rows have only one class. A metric is learned from two or more.")
    if sizes.max() < 2:
        raise InputError(
            "No class has two training rows, so no row has a target neighbour. Is the class column right?"
        )


def check_rows(rows: Floats, labels: Ints, settings: SolverSettings) -> None:
    check_training(rows, labels)
    n, features = rows.shape
    if n * settings.n_neighbors > MOST_TARGETS:
        raise InputError(f"k = {settings.n_neighbors:,} is too many neighbours for {n:,} rows. Try 3 to 15.")
    if (settings.n_components or 0) > features:
        raise InputError(f"n_components = {settings.n_components} is more than the {features} features.")
    if (n - 1 if is_on_span(n, features, settings) else features) > MAX_FITTED_FEATURES:
        may_use_span = n - 1 <= MAX_FITTED_FEATURES and not settings.diagonal
        raise InputError(
            f"M would be {features:,} × {features:,}, past the limit of {MAX_FITTED_FEATURES:,} features. "
            f"Reduce them with PCA first{', or use an equal ridge' * may_use_span}."
        )


def check_targets(targets: Ints, labels: Ints, k: int) -> None:
    n = len(labels)
    if targets.shape != (n, k):
        raise InputError(
            f"target_neighbors has the shape {targets.shape}, not (rows, n_neighbors) = {(n, k)}."
        )
    faults = {
        "is no row": (targets < -1) | (targets >= n),
        "is the row itself": targets == np.arange(n)[:, None],
        "is of another class": (targets >= 0) & (labels[targets.clip(0, n - 1)] != labels[:, None]),
    }
    for cause, is_faulty in faults.items():
        if is_faulty.any():
            row, slot = np.argwhere(is_faulty)[0]
            raise InputError(f"target_neighbors[{row}, {slot}] = {targets[row, slot]} {cause}.")
    if (targets < 0).all():
        raise InputError("target_neighbors names no row at all.")
