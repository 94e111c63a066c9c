"""The soft vote: every known row votes for its class with the weight exp(−D / T), at squared distance D.

Of numbers, it is the mean with those weights.
"""

from dataclasses import dataclass

import numpy as np

from lmnn_core.data.target import Numbers, Target
from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.pipeline import Pipeline, Rule, RuleFit
from lmnn_core.model.temperature import FoldPoints
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor
from lmnn_core.validation.cross_validation import OutOfFold


@dataclass(frozen=True)
class SoftVote(Rule):
    """Its temperature T is in the model's calibration."""

    needs_folds = True

    @classmethod
    def fit(cls, model: Pipeline, folds: OutOfFold[FoldPoints] | None, monitor: Monitor) -> RuleFit:
        if not folds or not model.calibration:
            return RuleFit(cls())
        with model.threads(monitor.finishing()) as threads:
            votes = [
                soft_vote(
                    *result.kept.joined, model.target.only(fold.train), model.calibration.temperature, threads
                )
                for fold, result in folds.finished
            ]
        return RuleFit(cls(), out_of_fold=np.vstack(votes))

    def predict_proba(self, model: Pipeline, features: Floats, threads: Threads) -> Floats:
        assert model.calibration, "The model is not calibrated."
        queries, temperature = model.metric.transform(features), model.calibration.temperature
        return soft_vote(queries, model.points, model.target, temperature, threads)


_BLOCK_PAIRS, _FEWEST_BLOCK_ROWS = 500_000, 32
_NEGLIGIBLE = 30.0  # temperatures beyond the nearest row: such a vote is 10⁻¹³ of that row's


def soft_vote(
    queries: Floats, points: Floats, target: Target, temperature: float, threads: Threads
) -> Floats:
    """Gives (queries, classes), none quite 0 or 1 for a class that has rows, in O(queries × points.size)."""
    centre = np.median(points, axis=0)  # products lose digits far from the origin
    queries, points = queries - centre, points - centre
    halves = np.einsum("ij,ij->i", points, points) / 2
    size = max(_BLOCK_PAIRS // len(points), _FEWEST_BLOCK_ROWS)
    if isinstance(target, Numbers):
        return _soft_mean(queries, points, halves, target.outcomes, 2 / temperature, size, threads)
    labels, votes = target.labels, np.zeros((len(queries), target.count))

    def count(start: int) -> None:
        block = slice(start, start + size)
        _add_votes(queries[block] @ points.T, halves, labels, 2 / temperature, votes[block])

    threads.map(count, range(0, len(queries), size), cost=len(queries) * points.size)
    # Fewer digits make a draw exact, in whichever order its votes were added.
    votes = votes.astype(np.float32).astype(np.float64)
    votes *= len(points) / votes.sum(axis=1, keepdims=True)
    # n rows can't show that a probability is below 1 / n, so one vote in n + 1 goes by the classes' sizes.
    probabilities: Floats = (votes + target.sizes / len(points)) / (len(points) + 1)
    return probabilities


def _soft_mean(
    queries: Floats,
    points: Floats,
    halves: Floats,
    outcomes: Floats,
    rate: float,
    size: int,
    threads: Threads,
) -> Floats:
    def mean(start: int) -> Floats:
        nearness = queries[start : start + size] @ points.T - halves
        weights = np.exp(np.fmax(rate * (nearness - nearness.max(axis=1, keepdims=True)), -_NEGLIGIBLE))
        means: Floats = weights @ outcomes / weights.sum(axis=1, keepdims=True)
        return means

    starts = range(0, len(queries), size)
    return np.vstack([outcomes[:0], *threads.map(mean, starts, cost=len(queries) * points.size)])


@kernel
def _add_votes(products: Floats, halves: Floats, labels: Ints, rate: float, votes: Floats) -> None:
    for i in range(len(products)):
        nearest = -np.inf
        for j in range(len(halves)):
            nearest = max(nearest, products[i, j] - halves[j])
        for j in range(len(halves)):
            beyond = rate * (nearest - (products[i, j] - halves[j]))
            if not beyond > 0:  # also NaN, from a query so far away that its products overflow
                votes[i, labels[j]] += 1
            elif beyond < _NEGLIGIBLE:
                votes[i, labels[j]] += np.exp(-beyond)
