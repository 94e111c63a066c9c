"""Rows that repeat so often that a search for neighbours can leave them out."""

import numpy as np

from lmnn_core.utils.arrays import Floats, Ints


def stand_ins(points: Floats, k: int) -> Ints:
    """(n,) each row itself, but past the first k + 1 copies of a row, the last of those.

    Ties go to the lower index, so the later copies are nobody's nearest k, and share their stand-in's.
    Equal rows that are missed here cost only time.
    """
    own = np.arange(len(points))
    keys = np.einsum("ij,j->i", points, np.sqrt(np.arange(2.0, 2 + points.shape[1])))
    order = np.argsort(keys, kind="stable")
    alike = np.flatnonzero(np.diff(keys[order]) == 0)
    starts = own.copy()
    starts[alike[(points[order[alike]] == points[order[alike + 1]]).all(axis=1)] + 1] = 0
    found = np.empty_like(own)
    found[order] = order[np.minimum(own, np.maximum.accumulate(starts) + k)]
    return found
