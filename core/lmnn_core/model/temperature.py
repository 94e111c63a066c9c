"""The soft vote's temperature and a blend's weights: those that best predict held-out rows.

Both come from *rates*, at which a vote fades with each part's squared distance. The rates sum to 1 / T.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.distances import padded, squared_distance
from lmnn_core.geometry.neighbours import nearest
from lmnn_core.model.metric import Metric
from lmnn_core.utils.arrays import Bools, Floats, Ints, Singles
from lmnn_core.validation.cross_validation import FoldResult, OutOfFold
from lmnn_core.validation.splits import Fold

_NEAR, _FEWEST_FAR = 48, 80  # a query's voters: its nearest rows, and a sample that stands for the others
_VOTES = 600_000  # of all queries together. A small sample is noisy, which counts against wide votes
_ROUNDS = 2  # the nearest rows depend on the rates
_FIRST_FADE = 8.0  # at the start, a row at the mean distance counts exp(−this)
_LOG_RANGE = -8.0, 6.0  # of a rate, around its start
_PULL_TO_START = 0.1  # settles a rate about which the rows say nothing
_LEAST_PROBABILITY = 0.01  # added to each row's, so that a wrong label can't decide
_FAINTEST = -60.0  # exponent: below it, float32 is slow


@dataclass(frozen=True, eq=False)
class FoldPoints:
    """One fold's rows, in the coordinates of each part of a metric."""

    train: tuple[Floats, ...]
    validation: tuple[Floats, ...]

    @classmethod
    def of(cls, metric: Metric, features: Floats, fold: Fold) -> Self:
        train, validation = (metric.transform(features[rows]) for rows in (fold.train, fold.validation))
        is_used = train.any(axis=0) | (np.arange(train.shape[1]) == 0)  # L has rows of zeros
        return cls((train[:, is_used],), (validation[:, is_used],))

    @property
    def joined(self) -> tuple[Floats, Floats]:
        """The validation and the training rows of a metric of one part."""
        return self.validation[0], self.train[0]

    def as_one(self, weights: Floats) -> Self:
        """Joins the parts, so that squared distance is their weighted sum."""
        validation, train = self.weighted(weights)
        return type(self)((train,), (validation,))

    def weighted(self, weights: Floats) -> tuple[Floats, Floats]:
        """Gives the validation and training rows where squared distance is the parts' weighted sum."""
        validation, train = (
            np.hstack([points * root for points, root in zip(side, np.sqrt(weights), strict=True)])
            for side in (self.validation, self.train)
        )
        return validation, train


def side_by_side(parts: Sequence[OutOfFold[FoldPoints]]) -> OutOfFold[FoldPoints]:
    """Joins the records of a blend's parts, over the folds that all of them have."""
    results = {}
    for number in set.intersection(*(set(part.results) for part in parts)):
        points = [part.results[number].kept for part in parts]
        train, validation = (each.train[0] for each in points), (each.validation[0] for each in points)
        results[number] = FoldResult(FoldPoints(tuple(train), tuple(validation)))
    return replace(parts[0], results=results)


@dataclass(frozen=True, eq=False)
class Voters:
    distances: Singles  # (parts, queries, voters)
    agree: Bools  # (queries, voters) with the query's class
    stand_for: Singles  # (queries, voters) this many rows

    @classmethod
    def of(
        cls, fold: FoldPoints, labels: Ints, truth: Ints, rates: Floats, size: int, threads: Threads
    ) -> Self:
        count, known = len(truth), len(labels)
        if known <= size:
            rows, stand_for = np.tile(np.arange(known), (count, 1)), np.ones((count, known))
        else:
            queries, points = fold.weighted(rates)
            near = nearest(points, _NEAR, threads, queries)[0]
            step = known / (size - _NEAR)  # through the rows in order of class, so that each has its share
            places = (np.random.default_rng(0).random((count, 1)) + np.arange(size - _NEAR)) * step
            far = np.argsort(labels, kind="stable")[np.minimum(places, known - 1).astype(np.int64)]
            offsets = known * np.arange(count)[:, None]
            is_new = ~np.isin(far + offsets, near + offsets)
            rows, stand_for = np.hstack([near, far]), np.hstack([np.ones(near.shape), is_new * step])
        distances = [
            _distances(padded(queries), padded(points), rows)
            for queries, points in zip(fold.validation, fold.train, strict=True)
        ]
        agree = labels[rows] == truth[:, None]
        return cls(np.minimum(distances, 1e30).astype(np.float32), agree, stand_for.astype(np.float32))

    def log_loss(self, rates: Floats) -> tuple[float, Floats]:
        """Gives −Σ log(the probability of a query's own class), and its gradient in the rates."""
        summed = np.tensordot(rates.astype(np.float32), self.distances, 1)
        votes = np.exp(np.maximum(summed.min(axis=1, keepdims=True) - summed, _FAINTEST)) * self.stand_for
        votes /= votes.sum(axis=1, keepdims=True)
        own = (votes * self.agree).sum(axis=1, keepdims=True)
        derivatives = votes * (self.agree - own) / (own + _LEAST_PROBABILITY)
        gradient = self.distances.reshape(len(rates), -1) @ derivatives.ravel()
        return -float(np.log(own + _LEAST_PROBABILITY).sum(dtype=np.float64)), gradient.astype(np.float64)


def learn_rates(record: OutOfFold[FoldPoints], threads: Threads) -> Floats:
    """Gives each part's rate. The cost grows with the validation rows: the others are only searched."""
    from scipy.optimize import minimize  # a plain fit starts sooner without it

    labels = record.target.labels
    folds = [(result.kept, labels[fold.train], labels[fold.validation]) for fold, result in record.finished]
    first = folds[0][0].train
    mean_distances = np.array([2 * points.var(axis=0).sum() for points in first])
    start = _FIRST_FADE / len(mean_distances) / np.where(mean_distances > 1e-12, mean_distances, 1.0)
    rows, logs = len(record.rows), np.zeros(len(start))
    size = max(_VOTES // rows, _NEAR + _FEWEST_FAR)

    def loss(logs: Floats, voters: Sequence[Voters]) -> tuple[float, Floats]:
        threads.monitor.check()
        rates = start * np.exp(logs)
        totals, gradients = zip(*(each.log_loss(rates) for each in voters), strict=True)
        pull = _PULL_TO_START * logs
        return (sum(totals) + float(pull @ logs)) / rows, (sum(gradients) * rates + 2 * pull) / rows

    for _ in range(_ROUNDS):
        voters = [Voters.of(*fold, start * np.exp(logs), size, threads) for fold in folds]
        bounds, options = [_LOG_RANGE] * len(start), {"ftol": 1e-5, "gtol": 1e-4, "maxfun": 60}
        logs = minimize(loss, logs, (voters,), "L-BFGS-B", jac=True, bounds=bounds, options=options).x
        if len(start) == 1 or len(first[0]) <= size:
            break
    rates: Floats = start * np.exp(logs)
    return rates


@kernel
def _distances(queries: Floats, points: Floats, rows: Ints) -> Floats:
    distances = np.empty(rows.shape)
    for i in range(len(rows)):
        for place in range(rows.shape[1]):
            distances[i, place] = squared_distance(queries, i, points, rows[i, place])
    return distances
