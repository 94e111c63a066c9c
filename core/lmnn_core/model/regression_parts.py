"""What Auto averages with LMNN's metric to predict a number. None of these has a certificate.

Each is a `Part`: a metric for the smoother to read, or a score of one coordinate, which is a prediction.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.kernel_ridge import KernelRidge
from lmnn_core.model.maps.curves import Curves
from lmnn_core.model.maps.feature_map import Linear
from lmnn_core.model.maps.trees import boost_numbers
from lmnn_core.model.metric import Part
from lmnn_core.model.spectral_parts import SPECTRAL_PARTS
from lmnn_core.preprocessing.prepared_data import Training
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.monitor import Monitor

_GRADIENT_ROWS = 1500
_WIDTH, _NOISE = 4.0, 0.01  # of the smoother whose gradients are taken
_ROUNDS, _ROUNDS_ON_CURVES = 3, 2
_FAINTEST = 1e-6  # of the largest singular value: less is rounding
_PENALTIES = np.logspace(-7, 1, 17)  # of the line, as shares of the largest eigenvalue


class Recipe(NamedTuple):
    learn: Callable[[Training, int, Monitor], Part]
    is_score: bool = False


def gradient_metric(rows: Floats, outcomes: Floats, rounds: int, seed: int, monitor: Monitor) -> Floats:
    """Gives L, where M is the root of the smoother's mean gradient outer product, in the metric before.

    This is a recursive feature machine (Radhakrishnan and others, Science 383, 2024).
    """
    sample = np.random.default_rng(seed).permutation(len(rows))[:_GRADIENT_ROWS]
    rows, outcomes = rows[sample], outcomes[sample]
    components: Floats | None = None
    for _ in range(rounds):
        points = rows if components is None else rows @ components.T
        gradients = KernelRidge.fit(points, outcomes, _WIDTH, _NOISE, Threads(1, monitor)).gradients(points)
        gradients = gradients if components is None else gradients @ components
        _, sizes, axes = np.linalg.svd(gradients, full_matrices=False)
        if not sizes[0] > 0:
            return np.zeros((1, rows.shape[1]))
        is_kept = sizes > _FAINTEST * sizes[0]
        components = np.sqrt(sizes[is_kept] / sizes[0])[:, None] * axes[is_kept]
    assert components is not None
    return components


def _standardised(training: Training) -> Floats:
    """Gives the outcomes without their unit. Rounded, they are the same to the last digit in any unit."""
    outcomes = training.target.outcomes
    standard: Floats = np.round((outcomes - outcomes.mean()) / (outcomes.std() or 1), 6)
    return standard


def _gradients(training: Training, seed: int, monitor: Monitor) -> Part:
    return Part(Linear(), gradient_metric(training.features, _standardised(training), _ROUNDS, seed, monitor))


def _curves(training: Training, seed: int, monitor: Monitor) -> Part:
    curves = Curves.fit(training.features, training.target.labels, seed, monitor)
    rows = curves.transform(training.features)
    return Part(curves, gradient_metric(rows, _standardised(training), _ROUNDS_ON_CURVES, seed, monitor))


def _boosted(training: Training, seed: int, monitor: Monitor) -> Part:
    trees = boost_numbers(training.features, _standardised(training)[:, 0], seed, monitor)
    return Part(trees, np.array([[training.target.outcomes.std()]]))


def _line(training: Training, seed: int, monitor: Monitor) -> Part:
    """Fits ridge regression, with the penalty that has the least leave-one-out error."""
    rows, outcomes = training.features, training.target.outcomes[:, 0]
    left, sizes, right = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    if not sizes[0] > 0:
        return Part(Linear(), np.zeros((1, rows.shape[1])))
    centred = outcomes - outcomes.mean()
    along, inverses = left.T @ centred, 1 / (sizes**2 + _PENALTIES[:, None] * sizes[0] ** 2)
    kept = sizes**2 * inverses  # (penalties, directions)
    errors = (centred - (kept * along) @ left.T) / (1 - 1 / len(rows) - kept @ (left**2).T)
    best = np.square(errors).sum(axis=1).argmin()
    return Part(Linear(), ((sizes * inverses[best] * along) @ right)[None])


# In the order in which they are fitted, should time run out.
RECIPES = {
    "line": Recipe(_line, is_score=True),
    "boosted": Recipe(_boosted, is_score=True),
    "gradients": Recipe(_gradients),
    "curves": Recipe(_curves),
}


def recipes_for(training: Training) -> dict[str, Recipe]:
    """Trees and curves follow single columns, which mean little in a spectrum."""
    if not training.is_of_spectra:
        return RECIPES
    unlabelled = {name: Recipe(partial(_unlabelled, make)) for name, make in SPECTRAL_PARTS.items()}
    return {"line": RECIPES["line"], **unlabelled}


def _unlabelled(make: Callable[[Floats], Part], training: Training, seed: int, monitor: Monitor) -> Part:
    return make(training.features)
