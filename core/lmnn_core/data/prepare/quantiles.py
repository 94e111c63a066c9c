"""Quantiles of thousands of columns with gaps, which numpy would take one at a time."""

import numpy as np

from lmnn_core.utils.arrays import Floats


def column_quantiles(cells: Floats, share: float) -> Floats:
    """Of the cells that are not NaN, interpolated as numpy's are; 0 for a column without any."""
    ordered, counts = np.sort(cells, axis=0), np.sum(~np.isnan(cells), axis=0)
    places, columns = share * np.maximum(counts - 1, 0), np.arange(cells.shape[1])
    below, above = (ordered[rounded(places).astype(np.int64), columns] for rounded in (np.floor, np.ceil))
    return np.where(counts > 0, (1 - places % 1) * below + places % 1 * above, 0.0)
