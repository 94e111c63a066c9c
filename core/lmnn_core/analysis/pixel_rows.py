"""Rows that are pictures."""

import numpy as np
from numpy.typing import NDArray

from lmnn_core.data.dataset import Dataset


def thumbnail(dataset: Dataset, row: int) -> NDArray[np.uint8]:
    """Grey levels, from black at the row's least value to white at its greatest."""
    picture = np.nan_to_num(dataset.values[row][dataset.image_layout])
    return np.ascontiguousarray(255 * (picture - picture.min()) / (np.ptp(picture) or 1), np.uint8)
