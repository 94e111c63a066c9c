"""How fast a vote fades with each part's squared distance: the rates that best predict held-out classes.

For one metric the rate is 1 / T. For a blend, the rates are also the parts' weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.distances import padded, squared_distance
from lmnn_core.geometry.neighbours import nearest
from lmnn_core.pipeline.soft.held_out import HeldOut
from lmnn_core.utils.arrays import Bools, Floats, Ints, Singles

_NEAR, _FEWEST_FAR = 48, 80  # a query's voters: its nearest rows, and a sample that stands for the others
_VOTES = 600_000  # of all queries together. A small sample is noisy, which counts against wide votes
_ROUNDS = 2  # the nearest rows depend on the rates
_FIRST_FADE = 8.0  # at the start, a row at the mean distance counts exp(−this)
_LOG_RANGE = -8.0, 6.0  # of a rate, around its start
_PULL_TO_START = 0.1  # settles a rate about which the rows say nothing
_LEAST_CHANCE = 0.01  # added to each row's, so that a wrong label can't decide
_FAINTEST = -60.0  # exponent: below it, float32 is slow


@dataclass(frozen=True, eq=False)
class Voters:
    distances: Singles  # (parts, queries, voters)
    agree: Bools  # (queries, voters) with the query's class
    stand_for: Singles  # (queries, voters) this many rows

    @classmethod
    def of(cls, fold: HeldOut, rates: Floats, size: int, threads: Threads) -> Self:
        count, known = len(fold.query_labels), len(fold.known_labels)
        if known <= size:
            rows, stand_for = np.tile(np.arange(known), (count, 1)), np.ones((count, known))
        else:
            queries, points = fold.weighted(rates)
            near = nearest(points, _NEAR, threads, queries)[0]
            step = known / (size - _NEAR)  # through the rows in order of class, so that each has its share
            places = (np.random.default_rng(0).random((count, 1)) + np.arange(size - _NEAR)) * step
            far = np.argsort(fold.known_labels, kind="stable")[np.minimum(places, known - 1).astype(np.int64)]
            offsets = known * np.arange(count)[:, None]
            is_new = ~np.isin(far + offsets, near + offsets)
            rows, stand_for = np.hstack([near, far]), np.hstack([np.ones(near.shape), is_new * step])
        distances = [
            _distances(padded(queries), padded(points), rows)
            for queries, points in zip(fold.queries, fold.known, strict=True)
        ]
        agree = fold.known_labels[rows] == fold.query_labels[:, None]
        return cls(np.minimum(distances, 1e30).astype(np.float32), agree, stand_for.astype(np.float32))

    def surprise(self, rates: Floats) -> tuple[float, Floats]:
        """−Σ log(the share of a query's own class), and its gradient in the rates."""
        summed = np.tensordot(rates.astype(np.float32), self.distances, 1)
        votes = np.exp(np.maximum(summed.min(axis=1, keepdims=True) - summed, _FAINTEST)) * self.stand_for
        votes /= votes.sum(axis=1, keepdims=True)
        chances = (votes * self.agree).sum(axis=1, keepdims=True)
        slopes = votes * (self.agree - chances) / (chances + _LEAST_CHANCE)
        gradient = self.distances.reshape(len(rates), -1) @ slopes.ravel()
        return -float(np.log(chances + _LEAST_CHANCE).sum(dtype=np.float64)), gradient.astype(np.float64)


def learn_rates(folds: Sequence[HeldOut], threads: Threads) -> Floats:
    """(parts,). The cost grows with the held-out rows, and the known ones are only searched."""
    from scipy.optimize import minimize  # a plain fit starts sooner without it

    mean_distances = np.array([2 * points.var(axis=0).sum() for points in folds[0].known])
    start = _FIRST_FADE / len(mean_distances) / np.where(mean_distances > 1e-12, mean_distances, 1.0)
    rows, logs = sum(len(fold.query_labels) for fold in folds), np.zeros(len(start))
    size = max(_VOTES // rows, _NEAR + _FEWEST_FAR)

    def loss(logs: Floats, voters: Sequence[Voters]) -> tuple[float, Floats]:
        threads.monitor.check()
        rates = start * np.exp(logs)
        totals, gradients = zip(*(each.surprise(rates) for each in voters), strict=True)
        pull = _PULL_TO_START * logs
        return (sum(totals) + float(pull @ logs)) / rows, (sum(gradients) * rates + 2 * pull) / rows

    for _ in range(_ROUNDS):
        voters = [Voters.of(fold, start * np.exp(logs), size, threads) for fold in folds]
        bounds, options = [_LOG_RANGE] * len(start), {"ftol": 1e-5, "gtol": 1e-4, "maxfun": 60}
        logs = minimize(loss, logs, (voters,), "L-BFGS-B", jac=True, bounds=bounds, options=options).x
        if len(start) == 1 or len(folds[0].known_labels) <= size:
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
