"""Coordinates in which C, the pull with its ridge, is the identity."""

from dataclasses import dataclass

import numpy as np

from lmnn_core.arrays import Floats, Ints

SINGULAR_RIDGE = 0.01  # applied where C has no inverse
_SINGULAR = 1e-12  # of the largest eigenvalue of C: below it, a direction is free
_ILL_CONDITIONED = 1e-6  # of the largest eigenvalue: below it, too few digits are right
FAINTEST_DIRECTION = 1e-6  # of the largest spread: a fainter one may be float32 rounding, and is not counted
_EPSILON = np.finfo(np.float64).eps


@dataclass(frozen=True, eq=False)
class Whitening:
    """Of the m features that vary, onto d ≤ m coordinates."""

    ridge: float  # above the one asked for where C was singular
    points: Floats  # (n, d)
    matrix: Floats  # (m, d): points = centred rows @ matrix
    inverse: Floats  # (m, d): centred rows = points @ inverse.T; its diagonal (m,) for a diagonal metric
    euclidean: Floats  # the factor, in these coordinates, of the Euclidean distance
    euclidean_pull: float


def whiten(rows: Floats, targets: Ints, mu: float, ridge: float, diagonal: bool) -> Whitening:
    """With a ridge in proportion to each feature's variance. O(n m² + m³)."""
    standard = _centred(rows)
    deviations = np.sqrt(np.einsum("ij,ij->j", standard, standard) / len(rows))
    standard /= deviations
    pull = _pull_matrix(standard, targets, mu, diagonal)
    pulls, axes = _eigenpairs(pull)
    if not diagonal and _is_below(pulls, _ILL_CONDITIONED):
        span, _ = _span(standard, np.abs(rows).max(axis=0) / deviations)
        pulls, axes = np.linalg.eigh(span.T @ pull @ span)
        axes = span @ axes
    own_pulls = pull if diagonal else np.diag(pull)
    typical_pull = float(own_pulls.mean()) if own_pulls.any() else 1.0
    ridge = _usable_ridge(ridge, pulls, typical_pull)
    basis = _basis(standard, targets, mu, diagonal, pulls, axes, ridge * typical_pull)
    if diagonal:
        points, inverse = standard * np.diag(basis), deviations / np.diag(basis)
    else:
        points, inverse = standard @ basis, deviations[:, None] * np.linalg.pinv(basis).T
    euclidean_pull = float((own_pulls + ridge * typical_pull) @ deviations**2)
    return Whitening(ridge, points, basis / deviations[:, None], inverse, inverse, euclidean_pull)


def whiten_equally(rows: Floats, targets: Ints, mu: float, ridge: float, diagonal: bool) -> Whitening:
    """With a ridge that is a multiple of tr(M). O(n m min(n, m)), unless M is diagonal.

    A part of M outside the span of the rows would add to tr(M) and to no distance, so the optimum has none.
    """
    standard = _centred(rows)
    directions = rows.shape[1]
    if not diagonal:
        span, spreads = _span(standard, np.zeros(rows.shape[1]))
        standard, directions = standard @ span, int(np.sum(spreads > FAINTEST_DIRECTION * spreads[0]))
    deviation = np.sqrt(np.vdot(standard, standard) / len(rows) / directions)
    standard /= deviation
    pulls, axes = _eigenpairs(_pull_matrix(standard, targets, mu, diagonal))
    typical_pull = float(pulls.sum()) / directions or 1.0
    ridge = _usable_ridge(ridge, pulls, typical_pull)
    basis = _basis(standard, targets, mu, diagonal, pulls, axes, ridge * typical_pull)
    if diagonal:
        points, matrix = standard * np.diag(basis), basis / deviation
        inverse = euclidean = deviation / np.diag(basis)
    else:
        euclidean = deviation * np.linalg.inv(basis).T
        points, matrix, inverse = standard @ basis, span @ (basis / deviation), span @ euclidean
    return Whitening(ridge, points, matrix, inverse, euclidean, float(np.vdot(euclidean, euclidean)))


def _centred(rows: Floats) -> Floats:
    centred: Floats = rows - rows[0]  # exact, however far a column is from 0
    centred -= centred.mean(axis=0)
    return centred


def _pull_matrix(points: Floats, targets: Ints, mu: float, diagonal: bool) -> Floats:
    """C without the ridge, from differences."""
    pull = np.zeros(points.shape[1:] * (1 if diagonal else 2))
    for column in targets.T:
        differences = points.take(np.where(column >= 0, column, np.arange(len(points))), axis=0)
        differences -= points
        pull += np.einsum("ij,ij->j", differences, differences) if diagonal else differences.T @ differences
    return (1 - mu) * pull


def _eigenpairs(pull: Floats) -> tuple[Floats, Floats]:
    return (pull, np.eye(len(pull))) if pull.ndim == 1 else np.linalg.eigh(pull)


def _span(centred: Floats, magnitudes: Floats) -> tuple[Floats, Floats]:
    """Orthonormal directions (m, d) and their spreads: all but those in which every row is the same.

    `magnitudes` are the columns' sizes before centring, which set how much of a spread can be rounding.
    """
    n, features = centred.shape
    triangle = np.linalg.qr(centred, mode="r") if n > features else centred
    _, spreads, directions = np.linalg.svd(triangle, full_matrices=False)
    stored_error = np.sqrt(n) * (np.abs(directions) @ magnitudes)
    is_spanned = spreads > _EPSILON * (max(n, features) * spreads[0] + stored_error)
    return directions[is_spanned].T, spreads[is_spanned]


def _usable_ridge(ridge: float, pulls: Floats, typical_pull: float) -> float:
    return max(ridge, SINGULAR_RIDGE) if _is_below(pulls + ridge * typical_pull, _SINGULAR) else ridge


def _basis(
    standard: Floats, targets: Ints, mu: float, diagonal: bool, pulls: Floats, axes: Floats, shift: float
) -> Floats:
    """B with Bᵀ (C + shift · I) B = I, from the eigenpairs of C."""
    basis: Floats = axes / np.sqrt(pulls + shift)
    if not diagonal and _is_below(pulls + shift, _ILL_CONDITIONED):
        # The bound relies on C = I, so the work is repeated in coordinates that are nearly right.
        pull = _pull_matrix(standard @ basis, targets, mu, diagonal)
        pulls, axes = np.linalg.eigh(pull + shift * basis.T @ basis)
        basis = basis @ axes / np.sqrt(pulls)
    return basis


def _is_below(eigenvalues: Floats, share: float) -> bool:
    return bool(len(eigenvalues) and eigenvalues.min() <= share * max(eigenvalues.max(), _SINGULAR))
