"""What the maps that grow trees share."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lmnn_core.arrays import Floats, Singles


@dataclass(frozen=True, eq=False)
class Ranks:
    """scikit-learn's trees work in float32, which would merge values that are tiny or far from 0."""

    codes: Singles  # (n, features): each cell's place in `values`
    values: tuple[Floats, ...]  # for each feature, the distinct ones in order

    @classmethod
    def of(cls, rows: Floats) -> Self:
        values, codes = zip(*(np.unique(column, return_inverse=True) for column in rows.T), strict=True)
        return cls(np.array(codes, np.float32).T, values)

    def value_at(self, feature: int, codes: Floats) -> Floats:
        """A code between two whole ones gives a value between theirs."""
        values = self.values[feature]
        return np.interp(codes, np.arange(len(values)), values)
