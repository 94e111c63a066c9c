"""Likeness to landmarks, by a Gaussian kernel under a rough linear metric (Nyström's method)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy.spatial.distance import cdist, pdist

from lmnn_core.model.maps.feature_map import NO_HINTS, Hints
from lmnn_core.preprocessing.summaries import neighbourhoods
from lmnn_core.settings import ROUGH_GAP, SolverSettings, suitable_ridge
from lmnn_core.solvers.fitting import fit_metric
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor

_RECIPE = """
def mapped(x, a):
    z, marks = (x - a["centre"]) @ a["projection"], a["landmarks"]
    squared = (z**2).sum(1)[:, None] - 2 * z @ marks.T + (marks**2).sum(1)
    return np.exp(-squared) @ a["whitening"]
"""

_LANDMARKS = 200
_GAMMA = 0.5  # over the median squared distance between rows
_FAINTEST = 1e-8  # of the largest eigenvalue of the landmarks' kernel matrix: less is rounding


@dataclass(frozen=True, eq=False)
class Kernel:
    numpy_recipe: ClassVar[str] = _RECIPE

    centre: Floats  # (features,)
    projection: Floats  # (features, r): standardises, applies the linear metric and the kernel's width
    landmarks: Floats  # (m, r) among the projected rows, but none of them
    whitening: Floats  # (m, columns): after it, plain distance is that of the kernel's own space

    @classmethod
    def fit(cls, rows: Floats, labels: Ints, seed: int, monitor: Monitor, hints: Hints = NO_HINTS) -> Self:
        monitor.step("Placing the kernel's landmarks")
        # Standardising many components would put all training rows equally far apart, unlike any new row.
        centre, spreads = rows.mean(axis=0), 1.0 if hints.are_components else _spreads(rows)
        standard = (rows - centre) / spreads
        rough = SolverSettings(
            9,
            tol=ROUGH_GAP,
            ridge=suitable_ridge(*rows.shape),
            passes=2,
            n_jobs=1,
            equal_ridge=True,
            max_time=hints.max_time,
        )
        components = fit_metric(standard, labels, rough, monitor.quiet()).solution.components
        monitor.check()
        projection = (components[: max(np.count_nonzero(components.any(axis=1)), 1)] / spreads).T

        points, random = (rows - centre) @ projection, np.random.default_rng(seed)
        apart = pdist(points[random.permutation(len(rows))[:_LANDMARKS]], "sqeuclidean")
        scale = np.sqrt(_GAMMA / np.median(apart[apart > 0])) if apart.any() else 1.0
        landmarks = _landmarks(points * scale, random)
        sizes, axes = np.linalg.eigh(np.exp(-cdist(landmarks, landmarks, "sqeuclidean")))
        kept = np.flatnonzero(sizes > _FAINTEST * sizes[-1])[::-1]
        return cls(centre, projection * scale, landmarks, axes[:, kept] / np.sqrt(sizes[kept]))

    def transform(self, features: Floats) -> Floats:
        squared = cdist((features - self.centre) @ self.projection, self.landmarks, "sqeuclidean")
        columns: Floats = np.exp(-squared) @ self.whitening
        return columns

    def column_names(self, feature_names: Sequence[str]) -> tuple[str, ...]:
        return tuple(f"kernel {column + 1}" for column in range(self.whitening.shape[1]))


def _landmarks(points: Floats, random: np.random.Generator) -> Floats:
    """Draws landmarks around the means of small groups of rows, as widely as rows lie around theirs.

    A small table has too few groups to span the kernel's space, so each serves several times.
    """
    groups, count = neighbourhoods(points, _LANDMARKS, random), min(len(points), _LANDMARKS)
    means, spreads = groups.mean(axis=1), np.sqrt(groups.var(axis=1).mean(axis=0))
    drawn: Floats = random.normal(means[np.arange(count) % len(means)], spreads)
    return drawn


def _spreads(rows: Floats) -> Floats:
    """A column of two values gets their difference: its deviation would blow up a rare category."""
    lowest, highest = rows.min(axis=0), rows.max(axis=0)
    is_flag = ((rows == lowest) | (rows == highest)).all(axis=0)
    return np.where(highest > lowest, np.where(is_flag, highest - lowest, rows.std(axis=0)), 1.0)
