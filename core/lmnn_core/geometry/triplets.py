"""The scan and the solvers take the rows in order of class, each with its target neighbours."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.distances import squared_distance
from lmnn_core.utils.arrays import Floats, Ints

NO_TARGET = -1e30  # as a distance: far enough below 0 that no hinge opens, and finite in float32


@dataclass(frozen=True, eq=False)
class Triplets:
    """This stands for every (row, target neighbour, row of another class), without listing them."""

    order: Ints  # (n,) the caller's index of each sorted row
    class_ends: Ints  # (n,) the first sorted row of the next class
    targets: Ints  # (n, k) sorted indices; -1 for none
    multiplicity: Floats  # (n,) how many of the caller's rows each stands for

    @classmethod
    def of(cls, labels: Ints, targets: Ints) -> Self:
        # Classes go in order of their first rows, so that their names can't change the rounding.
        _, first_rows, labels = np.unique(labels, return_index=True, return_inverse=True)
        labels = first_rows[labels]
        order = np.argsort(labels, kind="stable")
        position = np.full(len(order) + 1, -1)  # the last entry maps -1 to itself
        position[order] = np.arange(len(order))
        in_order = labels[order]
        class_ends = np.searchsorted(in_order, in_order, side="right")
        return cls(order, class_ends, position[targets[order]], np.ones(len(order)))

    def deduplicated(self, rows: Floats) -> tuple["Triplets", Ints | slice]:
        """Merge the rows that agree in values, class and targets' values, and say which sorted rows stay.

        A repeated row's nearest target is its first copy, so no search is needed.
        """
        own = np.arange(len(rows))
        first = np.minimum(own, np.where(self.targets[:, 0] < 0, own, self.targets[:, 0]))
        first = np.where((rows[first] == rows).all(axis=1), first, own)
        first = np.where(first[first] == first, first, own)
        if (first == own).all():
            return self, slice(None)
        targets = np.sort(np.append(first, -1)[self.targets], axis=1)[:, ::-1]
        representatives = np.where((targets[first] == targets).all(axis=1), first, own)
        distinct, multiplicity = np.unique(representatives, return_counts=True)
        targets = np.where(targets[distinct] < 0, -1, np.searchsorted(distinct, targets[distinct]))
        class_ends = np.searchsorted(distinct, self.class_ends[distinct])
        return Triplets(self.order[distinct], class_ends, targets, multiplicity.astype(np.float64)), distinct

    @property
    def count(self) -> int:
        multiplicity = self.multiplicity.astype(np.int64)
        others = (
            multiplicity.sum() - np.bincount(self.class_ends, multiplicity).astype(np.int64)[self.class_ends]
        )
        return int((multiplicity * others) @ (self.targets >= 0).sum(axis=1))

    @property
    def later_rows(self) -> Ints:
        """Count the rows of later classes, for each row. Their sum is the number of pairs."""
        return len(self.class_ends) - self.class_ends

    def target_distances(self, points: Floats) -> Floats:
        """Return the (n, k) squared distances to the targets. `points` are sorted and padded."""
        distances = np.empty(self.targets.shape)
        measure_targets(points, self.targets, 0, len(points), distances)
        return distances


@kernel
def measure_targets(points: Floats, targets: Ints, start: int, stop: int, distances: Floats) -> None:
    for i in range(start, stop):
        for slot in range(targets.shape[1]):
            j = targets[i, slot]
            distances[i, slot] = squared_distance(points, i, points, j) if j >= 0 else NO_TARGET


@kernel
def perimeters(target_distances: Floats) -> Floats:
    """Return the squared distance of each row's farthest target."""
    farthest = np.full(len(target_distances), NO_TARGET)
    for i in range(len(farthest)):
        for slot in range(target_distances.shape[1]):
            farthest[i] = max(farthest[i], target_distances[i, slot])
    return farthest
