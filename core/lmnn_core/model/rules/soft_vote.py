"""The soft vote as a rule: the class with the largest share."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.pipeline import KnownRows
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.notices import Notice


@dataclass(frozen=True)
class SoftVote:
    """Its width is in the calibration of the known rows."""

    @classmethod
    def fit(cls, known: KnownRows, monitor: Monitor) -> tuple[Self, tuple[Notice, ...]]:
        return cls(), ()

    def predict(self, known: KnownRows, queries: Floats, threads: Threads) -> Ints:
        found: Ints = class_shares(known, queries, threads).argmax(axis=1)
        return found


def class_shares(known: KnownRows, queries: Floats, threads: Threads) -> Floats:
    points, labels = known.metric.transform(queries), known.training.labels
    return soft_shares(points, known.points, labels, known.training.classes, known.width, threads)


_BLOCK_PAIRS, _FEWEST_BLOCK_ROWS = 500_000, 32
_NEGLIGIBLE = 30.0  # widths beyond the nearest row: such a vote is 10⁻¹³ of that row's


def soft_shares(
    queries: Floats, points: Floats, labels: Ints, classes: int, width: float, threads: Threads
) -> Floats:
    """(queries, classes), none quite 0 or 1 for a class that has rows. O(queries × points × dimensions)."""
    centre = np.median(points, axis=0)  # products lose digits far from the origin
    queries, points = queries - centre, points - centre
    halves = np.einsum("ij,ij->i", points, points) / 2
    votes, size = np.zeros((len(queries), classes)), max(_BLOCK_PAIRS // len(points), _FEWEST_BLOCK_ROWS)

    def count(start: int) -> None:
        block = slice(start, start + size)
        _add_votes(queries[block] @ points.T, halves, labels, 2 / width, votes[block])

    threads.map(count, range(0, len(queries), size), cost=len(queries) * points.size)
    # Fewer digits make a draw exact, in whichever order its votes were added.
    votes = votes.astype(np.float32).astype(np.float64)
    votes *= len(points) / votes.sum(axis=1, keepdims=True)
    # n rows can't show that a chance is below 1 / n, so one vote in n + 1 goes by the classes' sizes.
    shares: Floats = (votes + np.bincount(labels, minlength=classes) / len(points)) / (len(points) + 1)
    return shares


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
