"""Principal axes. Those of a large table are found in pieces, between which Stop acts and progress shows."""

from collections.abc import Iterator

import numpy as np

from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import OUT_OF_MEMORY, InputError
from lmnn_core.utils.monitor import Monitor

_TEXT = "Finding principal components"
_PIECE = 4e9  # multiplications: about a third of a second
_FEWEST_IN_PIECE = 128  # rows, below which a product waits for memory
_LARGEST_AT_ONCE = 1500  # an eigenproblem that takes about as long as starting a process
_SQUARABLE = 1e120  # sums of the squares of more would overflow
_NULL = 1e-13  # of the largest variance: less is rounding


def leading_axes(centred: Floats, count: int, monitor: Monitor, share: float | None = None) -> Floats:
    """Gives (count, columns), or as few as hold `share` of the variance, or as a large wide table spans."""
    if (largest := max(centred.max(), -centred.min())) and not 1 / _SQUARABLE < largest < _SQUARABLE:
        centred = centred / largest
    is_tall = len(centred) > centred.shape[1]
    long, side = centred if is_tall else centred.T, min(centred.shape)
    if not is_tall and not share and long.size * side < _PIECE:
        return np.linalg.svd(long, full_matrices=False).U.T[:count]  # LAPACK is quicker on a tall one
    products = np.zeros((side, side))
    for piece in pieces(len(long), side * side, _TEXT, monitor):
        products += long[piece].T @ long[piece]
    variances, vectors = _leading_eigenpairs(products, count, monitor)
    if share:
        kept = np.searchsorted(np.cumsum(variances.clip(min=0)), share * np.trace(products), side="right") + 1
        variances, vectors = variances[:kept], vectors[:, :kept]
    if is_tall:
        return vectors.T
    if not variances[0] > 0:
        return np.eye(1, len(long))
    vectors = vectors[:, variances > _NULL * variances[0]]
    axes = np.empty((vectors.shape[1], len(long)))
    for piece in pieces(len(long), vectors.size, _TEXT, monitor):
        axes[:, piece] = vectors.T @ centred[:, piece]
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    return axes


def pieces(count: int, cost_each: int, text: str, monitor: Monitor) -> Iterator[slice]:
    """Cuts work on `count` rows into pieces. What fits into one is neither reported nor stopped."""
    size = max(int(_PIECE // cost_each), _FEWEST_IN_PIECE)
    for start in range(0, count, size):
        if count > size:
            monitor.step(text, start / count)
        yield slice(start, start + size)


def _leading_eigenpairs(products: Floats, count: int, monitor: Monitor) -> tuple[Floats, Floats]:
    if len(products) <= _LARGEST_AT_ONCE:
        variances, vectors = np.linalg.eigh(products)
    else:
        from lmnn_core.geometry.compute.child_process import ChildDied, child_process

        monitor.step(_TEXT)
        try:
            with child_process(f"{__name__}:_last_eigenpairs", monitor) as solve:
                variances, vectors = solve(products, count)
        except ChildDied:
            raise InputError(OUT_OF_MEMORY) from None
    return variances[::-1][:count], vectors[:, ::-1][:, :count]


def _last_eigenpairs(products: Floats, count: int) -> tuple[Floats, Floats]:
    from scipy.linalg import eigh  # which can find only these, and so needs less memory

    wanted = max(len(products) - count, 0), len(products) - 1
    variances, vectors = eigh(products, subset_by_index=wanted)
    return variances, vectors
