"""Conformal intervals around predicted numbers, from out-of-fold errors.

A row's *difficulty* is the error to expect of it. An interval is that, times the quantile of the held-out
rows' errors over their own difficulties, so it is wider where the row is harder.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import nnls

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import nearest, remoteness, spread
from lmnn_core.model.temperature import FoldPoints
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.validation.cross_validation import OutOfFold

_NEAR_ROWS = 20
_ALIKE_SHARE, _FEWEST_ALIKE, _MOST_ALIKE = 0.1, 15, 100  # rows with a similar prediction
_PIECES = 5  # a held-out row's difficulty comes from the others, as a new row's does from rows not its own
_PRIOR_ROWS, _ROUNDS = 3.0, 3
_EASIEST = 0.05  # of the mean error


@dataclass(frozen=True, eq=False)
class Intervals:
    rows: Ints  # training rows that were held out
    predictions: Floats  # of those, out of fold
    errors: Floats  # their sizes
    weights: Floats  # (4,) of the signs of difficulty: see `_signs`
    scores: Floats  # sorted: each error over its difficulty

    @classmethod
    def fit(cls, folds: OutOfFold[FoldPoints], predictions: Floats, remote: Floats, threads: Threads) -> Self:
        """`remote` is the remoteness that each held-out row had in its fold, in spreads.

        A row's neighbours are those under its fold's metric. One that saw the row puts it among rows of like
        outcomes, and so of like errors, which would make the intervals too narrow.
        """
        rows, errors = folds.rows, np.abs(folds.truth.outcomes[:, 0] - predictions)
        pieces, usual = folds.truth.units % _PIECES, errors.mean()
        if not (pieces.any() and usual > 0):
            return cls.constant(errors)
        signs = np.empty((len(rows), 4))
        for fold, result in folds.finished:
            is_held, (held, fitted) = np.isin(rows, fold.validation), result.kept.joined
            points = np.empty((len(folds.target), held.shape[1]))
            points[fold.validation], points[fold.train] = held, fitted
            for piece in np.unique(pieces[is_held]):
                own = is_held & (pieces == piece)
                others = points[rows[~own]], predictions[~own], errors[~own]
                signs[own] = _signs(points[rows[own]], predictions[own], remote[own], *others, threads)
        weights = usual * _weights(signs, errors / usual)
        return cls(rows, predictions, errors, weights, np.sort(errors / (signs @ weights)))

    @classmethod
    def constant(cls, errors: Floats) -> Self:
        """Gives intervals of one width, where there are no folds to tell hard rows by."""
        return cls(np.empty(0, np.int64), np.empty(0), np.empty(0), np.eye(4)[0], np.sort(errors))

    def around(
        self, predictions: Floats, queries: Floats, points: Floats, level: float, threads: Threads
    ) -> Floats:
        """Gives (queries, 2). `points` are all training rows, in the coordinates of the queries."""
        reaches = np.full(len(queries), self._quantile(level))
        if len(self.rows):
            remote, known = remoteness(queries, points, threads) / spread(points), points[self.rows]
            signs = _signs(queries, predictions, remote, known, self.predictions, self.errors, threads)
            reaches *= signs @ self.weights
        return np.column_stack([predictions - reaches, predictions + reaches])

    def _quantile(self, level: float) -> float:
        count = len(self.scores)
        if (rank := math.ceil((count + 1) * level - 1e-9)) <= count:
            return float(self.scores[max(rank, 1) - 1])
        # So few rows can't show this level, and the tail is taken to be exponential.
        return float(self.scores[-1]) * -math.log1p(-level) / math.log(count + 1)


def _signs(
    queries: Floats,
    predictions: Floats,
    remote: Floats,
    known: Floats,
    known_predictions: Floats,
    errors: Floats,
    threads: Threads,
) -> Floats:
    """Gives for each query: 1, the mean error of near rows, that of like predictions, and its remoteness."""
    alike = int(np.clip(_ALIKE_SHARE * len(errors), _FEWEST_ALIKE, _MOST_ALIKE))
    near = errors[nearest(known, min(_NEAR_ROWS, len(known)), threads, queries)[0]].mean(axis=1)
    order, alike = np.argsort(known_predictions, kind="stable"), min(alike, len(errors))
    sums = np.append(0, np.cumsum(errors[order]))
    first = (known_predictions[order].searchsorted(predictions) - alike // 2).clip(0, len(errors) - alike)
    return np.column_stack([np.ones(len(queries)), near, (sums[first + alike] - sums[first]) / alike, remote])


def _weights(signs: Floats, errors: Floats) -> Floats:
    """Fits the errors, whose mean is 1, by a sum of the signs. An error scatters as widely as it is large."""
    sizes = np.where(signs.any(axis=0), signs.mean(axis=0), np.inf)
    signs, prior = signs / sizes, np.sqrt(_PRIOR_ROWS) * np.eye(len(sizes))
    weights = even = np.full(len(sizes), 1 / len(sizes))
    for _ in range(_ROUNDS):
        expected = signs @ weights
        weights = nnls(
            np.vstack([signs / expected[:, None], prior]), np.append(errors / expected, prior @ even)
        )[0]
        weights[0] = max(weights[0], _EASIEST)
    found: Floats = weights / sizes
    return found
