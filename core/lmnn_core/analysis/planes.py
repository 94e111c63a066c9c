"""Planes to look at rows through. Each has orthonormal axes, so a picture never stretches a distance."""

import numpy as np

from lmnn_core.utils.arrays import Floats, Ints

_NEGLIGIBLE = 1e-12  # as a share of the variance
_LARGEST_EXACT = 600
_SHRINKAGE = 0.01


def principal_axes(centred: Floats, count: int = 2) -> Floats:
    """(d, at most `count`): axes along which the rows don't spread are left out."""
    n, d = centred.shape
    if d <= min(n, _LARGEST_EXACT):
        variances, axes = np.linalg.eigh(centred.T @ centred)
        variances, axes = variances[::-1], axes[:, ::-1]
    elif min(n, d) <= _LARGEST_EXACT:
        _, spreads, rows = np.linalg.svd(centred, full_matrices=False)
        variances, axes = spreads**2, rows.T
    else:
        from sklearn.utils.extmath import randomized_svd

        _, spreads, rows = randomized_svd(centred, min(count, n, d), random_state=0)
        variances, axes = spreads**2, rows.T
    count = min(count, int(np.count_nonzero(variances > _NEGLIGIBLE * variances.sum())))
    return _with_fixed_signs(axes[:, :count])


def class_axes(centred: Floats, labels: Ints) -> Floats:
    """(d, at most 2): the leading discriminants. Two classes have one, and the widest axis left joins it."""
    spread = centred.std(axis=0)
    standard = np.divide(1, spread, out=np.zeros_like(spread), where=spread > _NEGLIGIBLE * spread.max())
    basis: Floats = principal_axes(centred * standard, _LARGEST_EXACT // 2) * standard[:, None]
    if not basis.size:
        return basis
    scores = centred @ basis
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    means = np.stack([np.bincount(classes, column) for column in scores.T], axis=1) / sizes[:, None]
    residuals = scores - means[classes]
    within = residuals.T @ residuals / len(scores) + _SHRINKAGE * np.eye(basis.shape[1])
    whitening = np.linalg.inv(np.linalg.cholesky(within)).T
    discriminants = principal_axes(means * np.sqrt(sizes)[:, None] @ whitening)
    axes = np.linalg.qr(basis @ whitening @ discriminants).Q
    if axes.shape[1] < 2:
        rest = centred - centred @ axes @ axes.T
        if np.square(rest).sum() > _NEGLIGIBLE * np.square(centred).sum():
            axes = np.hstack([axes, principal_axes(rest, 2 - axes.shape[1])])
    return _with_fixed_signs(axes)


def turn_onto(moving: Floats, fixed: Floats) -> Floats:
    """Procrustes: `moving`, rotated or mirrored about the origin to lie as near to `fixed` as it can."""
    return moving @ best_turn(moving, fixed)


def best_turn(moving: Floats, fixed: Floats) -> Floats:
    left, _, right = np.linalg.svd(moving.T @ fixed)
    turn: Floats = left @ right
    return turn


def _with_fixed_signs(axes: Floats) -> Floats:
    signed: Floats = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return signed
