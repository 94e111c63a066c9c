"""The programme is posed in coordinates where the pull is tr(M).

The change of coordinates frees the solvers from the features' units. A factor is a matrix L, or for a
diagonal metric the vector on its diagonal; a moment such as C or S is then a vector too.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lmnn_core.geometry.distances import padded
from lmnn_core.geometry.triplets import Triplets
from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.whitening import FAINTEST_DIRECTION, SINGULAR_RIDGE, Whitening, whiten, whiten_equally
from lmnn_core.utils.arrays import Floats, Ints


def is_on_span(n: int, features: int, settings: SolverSettings) -> bool:
    """Say whether L gets a row for each direction that the n rows span, in place of one for each feature."""
    return settings.equal_ridge and not settings.diagonal and features >= n


@dataclass(frozen=True, eq=False)
class Problem:
    triplets: Triplets
    mu: float
    ridge: float
    diagonal: bool
    original: Floats  # (n, any) sorted, padded, with the user's Euclidean distances
    points: Floats  # (n, d) sorted, padded, whitened
    varying: Ints  # the features in which rows differ
    whitening: Floats  # (features, d): points = centred rows @ whitening
    inverse: Floats  # this and the next two are as in `Whitening`
    euclidean: Floats
    euclidean_pull: float
    full_rank: int  # the rows of L in the user's units, without a rank limit
    is_identity_exact: bool  # the user's identity has the loss of `euclidean`: the ridge takes no more for it

    @classmethod
    def of(cls, rows: Floats, labels: Ints, targets: Ints, settings: SolverSettings) -> Self:
        triplets = Triplets.of(labels, targets)
        rows = rows[triplets.order]
        varying = np.flatnonzero((rows != rows[0]).any(axis=0))
        on_span = is_on_span(len(rows), rows.shape[1], settings)
        white = _whiten(rows[:, varying], triplets.targets, settings, on_span)
        d = white.points.shape[1]
        whitening = np.zeros((rows.shape[1], d))
        whitening[varying] = white.matrix
        penalised = rows.shape[1] if settings.equal_ridge else len(varying)
        return cls(
            triplets=triplets,
            mu=settings.mu,
            ridge=white.ridge,
            diagonal=settings.diagonal,
            original=padded(white.points @ white.euclidean.T if on_span and d else rows),
            points=padded(white.points),
            varying=varying,
            whitening=whitening,
            inverse=white.inverse,
            euclidean=white.euclidean,
            euclidean_pull=white.euclidean_pull,
            full_rank=max(d, 1) if on_span else rows.shape[1],
            is_identity_exact=not on_span and (not white.ridge or d == penalised),
        )

    def deduplicated(self) -> Self:
        """Pose the same programme on distinct rows. Only the native solver heeds their multiplicity."""
        triplets, distinct = self.triplets.deduplicated(self.original)
        return replace(
            self, triplets=triplets, original=self.original[distinct], points=self.points[distinct]
        )

    def within(self, axes: Floats) -> Self:
        """Restrict the factor's rows to the span of orthonormal `axes` (d, fewer). This voids the bound."""
        return replace(self, points=self.embed(axes.T), whitening=self.whitening @ axes)

    @property
    def d(self) -> int:
        return int(self.whitening.shape[1])

    def embed(self, factor: Floats) -> Floats:
        """Return the rows under a metric, padded."""
        points = self.points[:, : self.d]
        if self.diagonal:
            return padded(points * factor)
        embedded: Floats = points @ padded(factor.T)
        return embedded

    def in_user_units(self, factor: Floats) -> Floats:
        components: Floats = np.diag(self.whitening @ factor) if self.diagonal else factor @ self.whitening.T
        return components

    def from_user_units(self, components: Floats) -> Floats:
        varying = components[:, self.varying]
        factor: Floats = (
            np.linalg.norm(varying, axis=0) * self.inverse if self.diagonal else varying @ self.inverse
        )
        return factor

    def lower_bound(self, multiplier_sum: float, gradient: Floats) -> float:
        """Bound the loss by weak duality, for multipliers 0 ≤ α ≤ μ with this sum and `gradient` = C + S."""
        least = (gradient if self.diagonal else np.linalg.eigvalsh(gradient)).min(initial=0)
        return multiplier_sum / (1 - float(least))


def _whiten(rows: Floats, targets: Ints, settings: SolverSettings, on_span: bool) -> Whitening:
    mu, ridge, diagonal = settings.mu, settings.ridge, settings.diagonal
    if not settings.equal_ridge or not rows.size:
        return whiten(rows, targets, mu, ridge, diagonal)
    if ridge or on_span:
        return whiten_equally(rows, targets, mu, ridge, diagonal)
    # Without a ridge both are the same programme, and only this one is safe from columns in unlike units.
    white = whiten(rows, targets, mu, ridge, diagonal)
    return whiten_equally(rows, targets, mu, SINGULAR_RIDGE, diagonal) if white.ridge else white


def ridge_term(
    rows: Floats, labels: Ints, targets: Ints, components: Floats, settings: SolverSettings
) -> tuple[float, float]:
    """Return the ridge that a fit of a full M would use, and its term in the loss at any L.

    The term includes the directions that the solver drops. docs/method.md has the formulas.
    """
    ridge, is_varying = Problem.of(rows, labels, targets, settings).ridge, np.ptp(rows, axis=0) > 0
    if not ridge or not is_varying.any():
        return ridge, 0.0
    centred = rows - rows[0]
    centred -= centred.mean(axis=0)
    variances, lengths = np.mean(centred**2, axis=0), np.sum(components**2, axis=0)
    pulls = (1 - settings.mu) * sum(
        np.sum((centred[column[column >= 0]] - centred[column >= 0]) ** 2, axis=0) for column in targets.T
    )
    if settings.equal_ridge:
        spreads = np.linalg.svd(centred, compute_uv=False)
        directions = np.count_nonzero(spreads > FAINTEST_DIRECTION * spreads[0])
        return ridge, float(ridge * (np.sum(pulls) or variances.sum()) / directions * lengths.sum())
    typical = np.mean(np.divide(pulls, np.where(is_varying, variances, 1))[is_varying]) or 1.0
    return ridge, float(ridge * typical * variances @ lengths)
