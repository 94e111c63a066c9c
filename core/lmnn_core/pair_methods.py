"""metric-learn's ways of measuring pairs, for the estimators."""

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array, check_is_fitted

from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import InputError


class PairMethods:
    n_features_in_: int

    def pair_distance(self, pairs: ArrayLike) -> Floats:
        """The learned distance, not squared, within each pair of an (n_pairs, 2, n_features) array."""
        check_is_fitted(self)
        rows = check_array(pairs, dtype=np.float64, allow_nd=True, ensure_2d=False, input_name="pairs")
        if rows.shape[1:] != (2, self.n_features_in_):
            raise InputError(
                f"pairs must have the shape (n_pairs, 2, {self.n_features_in_}), not {rows.shape}."
            )
        distances: Floats = np.linalg.norm(self._embed(rows[:, 0]) - self._embed(rows[:, 1]), axis=1)
        return distances

    def pair_score(self, pairs: ArrayLike) -> Floats:
        """Minus the distance, so that pairs that are more alike score higher."""
        return -self.pair_distance(pairs)

    def get_metric(self) -> Callable[..., float]:
        """A function `(u, v, squared=False)` for scikit-learn's `metric=`. A later fit does not change it."""
        check_is_fitted(self)
        return partial(_distance, copy(self))

    def _embed(self, rows: Floats) -> Floats:
        """`transform`, of rows that are already checked."""
        raise NotImplementedError


def _distance(fitted: PairMethods, u: Any, v: Any, squared: bool = False) -> float:
    rows = [np.atleast_1d(np.asarray(each, np.float64).squeeze()) for each in (u, v)]
    if any(row.shape != (fitted.n_features_in_,) for row in rows):
        raise InputError(f"u and v must each be one row of {fitted.n_features_in_} numbers.")
    square = float(np.sum(np.subtract(*fitted._embed(np.array(rows))) ** 2))
    return square if squared else float(np.sqrt(square))
