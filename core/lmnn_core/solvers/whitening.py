"""Whitening finds coordinates in which C, the pull with its ridge, is the identity."""

from dataclasses import dataclass

import numpy as np

from lmnn_core.geometry.distances import padded, scatter
from lmnn_core.utils.arrays import Bools, Floats, Ints

SINGULAR_RIDGE = 0.01  # applied where C has no inverse
_SINGULAR = 1e-12  # of the largest eigenvalue of C: below it, a direction is free
_ILL_CONDITIONED = 1e-6  # of the largest eigenvalue: below it, too few digits are right
FAINTEST_DIRECTION = 1e-6  # of the largest spread: a fainter one may be float32 rounding, and is not counted
_CLEAR_DIRECTION = 1e-5  # of the largest spread: squared, it is still far above rounding
_EPSILON = np.finfo(np.float64).eps


@dataclass(frozen=True, eq=False)
class Whitening:
    """A whitening maps the m features that vary onto d ≤ m coordinates."""

    ridge: float  # above the one asked for where C was singular
    points: Floats  # (n, d)
    matrix: Floats  # (m, d): points = centred rows @ matrix
    inverse: Floats  # (m, d): centred rows = points @ inverse.T; its diagonal (m,) for a diagonal metric
    euclidean: Floats  # the factor, in these coordinates, of the Euclidean distance
    euclidean_pull: float


def whiten(rows: Floats, targets: Ints, mu: float, ridge: float, diagonal: bool) -> Whitening:
    """Whiten with a ridge in proportion to each feature's variance, in O(n m min(n, m)) for a full M.

    That ridge is equal in all directions of the standardised rows, so the optimum lies in their span.
    """
    standard = _centred(rows)
    deviations = np.sqrt(np.einsum("ij,ij->j", standard, standard) / len(rows))
    standard /= deviations
    is_wide = not diagonal and rows.shape[1] >= len(rows)
    pull = _pull_matrix(standard, targets, mu, diagonal or is_wide, ridge)
    own_pulls = pull if pull.ndim == 1 else np.diag(pull)
    if not is_wide:
        pulls, axes = _eigenpairs(pull)
    if is_wide or (not diagonal and _is_below(pulls, _ILL_CONDITIONED)):
        span, _ = _span(standard, np.abs(rows).max(axis=0) / deviations)
        pull = _pull_matrix(standard @ span, targets, mu, False) if is_wide else span.T @ pull @ span
        pulls, axes = np.linalg.eigh(pull)
        axes = span @ axes
    typical_pull = float(own_pulls.mean()) if own_pulls.any() else 1.0
    ridge = _usable_ridge(ridge, pulls, typical_pull)
    basis, inverse = _basis(standard, targets, mu, diagonal, pulls, axes, ridge * typical_pull)
    if diagonal:
        points, inverse = standard * np.diag(basis), deviations / np.diag(basis)
    else:
        points, inverse = standard @ basis, deviations[:, None] * inverse
    euclidean_pull = float((own_pulls + ridge * typical_pull) @ deviations**2)
    return Whitening(ridge, points, basis / deviations[:, None], inverse, inverse, euclidean_pull)


def whiten_equally(rows: Floats, targets: Ints, mu: float, ridge: float, diagonal: bool) -> Whitening:
    """Whiten with a ridge that is a multiple of tr(M), in O(n m min(n, m)) for a full M.

    A part of M outside the span of the rows would add to tr(M) and to no distance, so the optimum has none.
    """
    standard = _centred(rows)
    directions = rows.shape[1]
    if not diagonal:
        span, spreads = _span(standard, np.zeros(rows.shape[1]))
        standard, directions = standard @ span, int(np.sum(spreads > FAINTEST_DIRECTION * spreads[0]))
    deviation = np.sqrt(np.vdot(standard, standard) / len(rows) / directions)
    standard /= deviation
    pulls, axes = _eigenpairs(_pull_matrix(standard, targets, mu, diagonal, ridge))
    typical_pull = float(pulls.sum()) / directions or 1.0
    ridge = _usable_ridge(ridge, pulls, typical_pull)
    basis, inverse = _basis(standard, targets, mu, diagonal, pulls, axes, ridge * typical_pull)
    if diagonal:
        points, matrix = standard * np.diag(basis), basis / deviation
        inverse = euclidean = deviation / np.diag(basis)
    else:
        euclidean = deviation * inverse
        points, matrix, inverse = standard @ basis, span @ (basis / deviation), span @ euclidean
    return Whitening(ridge, points, matrix, inverse, euclidean, float(np.vdot(euclidean, euclidean)))


def _centred(rows: Floats) -> Floats:
    centred: Floats = rows - rows[0]  # exact, however far a column is from 0
    centred -= centred.mean(axis=0)
    return centred


def _pull_matrix(points: Floats, targets: Ints, mu: float, diagonal: bool, ridge: float = 0.0) -> Floats:
    """Sum C without the ridge, from differences, unless the ridge hides the rounding of a quicker sum."""
    d = points.shape[1]
    if ridge >= SINGULAR_RIDGE and not diagonal:
        return (1 - mu) * scatter(padded(points), np.arange(len(points)), targets)[:d, :d]
    pull = np.zeros(d if diagonal else (d, d))
    for column in targets.T:
        differences = points.take(np.where(column >= 0, column, np.arange(len(points))), axis=0)
        differences -= points
        pull += np.einsum("ij,ij->j", differences, differences) if diagonal else differences.T @ differences
    return (1 - mu) * pull


def _eigenpairs(pull: Floats) -> tuple[Floats, Floats]:
    return (pull, np.eye(len(pull))) if pull.ndim == 1 else np.linalg.eigh(pull)


def _span(centred: Floats, magnitudes: Floats) -> tuple[Floats, Floats]:
    """Return orthonormal directions (m, d) and their spreads, but none in which every row is the same.

    `magnitudes` are the columns' sizes before centring, which set how much of a spread can be rounding.
    """
    n, features = centred.shape

    def is_spanned(directions: Floats, spreads: Floats) -> Bools:
        stored_error = np.sqrt(n) * (np.abs(directions) @ magnitudes)
        spanned: Bools = spreads > _EPSILON * (max(n, features) * spreads[0] + stored_error)
        return spanned

    if n > features:  # a quarter of the work, and enough unless a direction is faint
        directions = np.linalg.eigh(centred.T @ centred)[1].T[::-1].copy()
        spreads = np.linalg.norm(centred @ directions.T, axis=0)
        spanned = is_spanned(directions, spreads)
        if (spreads[spanned] > _CLEAR_DIRECTION * spreads[0]).all():
            return directions[spanned].T, spreads[spanned]
        centred = np.asarray(np.linalg.qr(centred, mode="r"))
    _, spreads, directions = np.linalg.svd(centred, full_matrices=False)
    spanned = is_spanned(directions, spreads)
    return directions[spanned].T, spreads[spanned]


def _usable_ridge(ridge: float, pulls: Floats, typical_pull: float) -> float:
    return max(ridge, SINGULAR_RIDGE) if _is_below(pulls + ridge * typical_pull, _SINGULAR) else ridge


def _basis(
    standard: Floats, targets: Ints, mu: float, diagonal: bool, pulls: Floats, axes: Floats, shift: float
) -> tuple[Floats, Floats]:
    """Return B with Bᵀ (C + shift · I) B = I, from C's eigenpairs, and its pseudo-inverse's transpose."""
    basis, inverse = axes / np.sqrt(pulls + shift), axes * np.sqrt(pulls + shift)
    if not diagonal and _is_below(pulls + shift, _ILL_CONDITIONED):
        # The bound relies on C = I, so the work is repeated in coordinates that are nearly right.
        pull = _pull_matrix(standard @ basis, targets, mu, diagonal)
        pulls, axes = np.linalg.eigh(pull + shift * basis.T @ basis)
        basis, inverse = basis @ axes / np.sqrt(pulls), inverse @ axes * np.sqrt(pulls)
    return basis, inverse


def _is_below(eigenvalues: Floats, share: float) -> bool:
    return bool(len(eigenvalues) and eigenvalues.min() <= share * max(eigenvalues.max(), _SINGULAR))
