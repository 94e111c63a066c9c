"""How the hinge is smoothed: a triplet's slope is clip(centre + (violation + bias) / width, 0, 1).

With every centre at ½ this is Huber's smoothing, whose part of the gap closes only as the width shrinks,
while the conditioning grows ever worse. Moving each centre to the triplet's last slope (the method of
multipliers) closes it at a fixed width. That costs memory for each triplet, and pays where few triplets hold
the classes apart.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from lmnn_core.geometry.pair_set import PairSet
from lmnn_core.geometry.triplets import perimeters
from lmnn_core.solvers.native import tuning
from lmnn_core.solvers.problem import Problem
from lmnn_core.utils.arrays import Floats, Reals


@dataclass(frozen=True, eq=False)
class Smoothing:
    widths: Floats  # (n,) ε of each row's triplets
    centres: Reals = field(default_factory=lambda: np.empty((0, 2, 4)))  # (pairs, sides, slots); empty for ½
    bias: float = 0.0  # widens the margin a little, so that the slightest violations vanish
    weight: float = 1.0  # of the hinge; below 1 it is softer, and holds as long as no triplet needs more

    @classmethod
    def around(cls, slopes: Reals, widths: Floats, tol: float, objective: float) -> Self:
        """A step of the method of multipliers."""
        # Where classes can be separated, slopes on the kink are far below ½, and a softer hinge holds them.
        free = slopes[(slopes > 0) & (slopes < 1)]
        typical = min(float(free @ free / free.sum()), 0.5) if len(free) else 0.5
        bias = tuning.BIAS_SHARE * tol / np.clip(objective, *tuning.BIAS_OBJECTIVES)
        return cls(widths * (0.5 / typical), slopes, min(bias, tuning.MOST_BIAS))

    def reweighted(self, widths: Floats, excess_weight: float) -> "Smoothing":
        """Separable rows that repeat share their multipliers, each of which is then minute."""
        softening = np.clip(excess_weight, *tuning.SOFTENING_RANGE)
        return Smoothing(widths, weight=min(self.weight / softening, 1.0))

    @property
    def is_huber(self) -> bool:
        return not len(self.centres) and self.weight == 1


def outlier_widths(problem: Problem, factor: Floats) -> Floats:
    """(n,) multiplies the width. Few of an outlier's triplets are near the kink, but each bends a lot."""
    radii = perimeters(problem.triplets.target_distances(problem.embed(factor))).clip(min=0) + 1
    widths: Floats = np.sqrt(radii / np.partition(radii, len(radii) // 2)[len(radii) // 2]).clip(min=1)
    return widths


def has_room_for_centres(problem: Problem, pairs: PairSet) -> bool:
    return pairs.stored is not None and pairs.size * problem.triplets.targets.shape[1] <= tuning.MOST_CENTRES


def carried_over(slopes: Reals, old: PairSet, new: PairSet) -> Reals:
    """The slopes of the pairs that stay. A new pair starts from 0."""
    if old is new:
        return slopes
    listed = (pairs.stored.listed() for pairs in (old, new) if pairs.stored)
    old_keys, new_keys = (first << 32 | second for first, second in listed)
    _, was, now = np.intersect1d(old_keys, new_keys, assume_unique=True, return_indices=True)
    carried = np.zeros((new.size, *slopes.shape[1:]))
    carried[now] = slopes[was]
    return carried
