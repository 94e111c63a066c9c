"""Between a metric M and its factor L."""

import numpy as np

from lmnn_core.utils.arrays import Floats


def canonical_factor(components: Floats, rows: int) -> Floats:
    """The same metric with orthogonal rows, longest first, each with its largest entry positive."""
    canonical = np.zeros((rows, components.shape[1]))
    if components.size:
        # Rotating the rows, not rebuilding them, keeps the digits of columns in very different units.
        rotation = np.linalg.svd(components, full_matrices=False)[0]
        rotated = (rotation.T @ components)[:rows]
        largest = rotated[np.arange(len(rotated)), np.abs(rotated).argmax(axis=1)]
        canonical[: len(rotated)] = rotated * np.where(largest < 0, -1, 1)[:, None] + 0.0
    return canonical
