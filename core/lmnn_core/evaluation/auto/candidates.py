"""Which settings Auto tries, in what order, and which it keeps."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from lmnn_core.arrays import Floats
from lmnn_core.settings import FitSettings

SCALES = ("standard", "none", "l2")
NEIGHBOURS = (1, 3, 5, 9, 15, 25)
RIDGES = (0.0, 0.3, 3.0)
PASSES = (1, 3, 6, 10)
_NEAR_TIE = 1.0  # standard errors of the paired difference


class Candidate(NamedTuple):
    """The defaults are where the search starts: free of the features' units, and mildly regularised."""

    scale: str = "standard"
    k: int = 3
    ridge: float = 0.3
    passes: int = 1

    def applied_to(self, settings: FitSettings) -> FitSettings:
        return replace(
            settings,
            preparation=replace(settings.preparation, scale=self.scale),
            solver=replace(settings.solver, n_neighbors=self.k, ridge=self.ridge, passes=self.passes),
            auto_seconds=None,
            feature_map="linear" if settings.feature_map == "auto" else settings.feature_map,
        )

    def with_fewer_passes(self) -> list[Self]:
        """One fit passes through all of these, and ends at the last."""
        return [self._replace(passes=passes) for passes in PASSES if passes <= self.passes]

    @property
    def complexity(self) -> int:
        """Departures from the start."""
        changed = (self.scale != START.scale) + (self.k != START.k) + (self.ridge != START.ridge)
        return changed + PASSES.index(self.passes)


START = Candidate()
Mistakes = Mapping[Candidate, Floats]  # for each row, or group: its share of the cross-validated error


def rounds(mistakes: Mistakes, largest_k: int) -> Iterator[list[Candidate]]:
    """One setting at a time, around the best so far. The caller fills in `mistakes` after each round.

    What tends to matter most comes first, since time may run out. Passes, which cost most, come last.
    """
    neighbours = [k for k in NEIGHBOURS if k <= max(largest_k, START.k)]

    def leader() -> Candidate:
        return min(mistakes, key=lambda each: (_error(mistakes[each]), each.complexity), default=START)

    def nearby_k() -> list[Candidate]:
        place = neighbours.index(leader().k)
        return [leader()._replace(k=k) for k in neighbours[max(place - 1, 0) : place + 3]]

    def more_passes() -> list[Candidate]:
        return [leader()._replace(passes=PASSES[-1] if leader().passes > 1 else PASSES[1])]

    yield [START._replace(scale=scale) for scale in SCALES]
    yield nearby_k()
    yield nearby_k()
    yield [leader()._replace(ridge=ridge) for ridge in RIDGES]
    # The scaling was chosen before the rest, which may have changed what suits.
    yield [leader()._replace(scale=scale) for scale in SCALES]
    yield more_passes()
    yield more_passes()


def choose(mistakes: Mistakes) -> Candidate:
    """The simplest candidate that is nearly tied with the best, since the lowest error is partly luck."""
    if not mistakes:
        return START
    best = min(mistakes.values(), key=_error)

    def is_near(candidate: Candidate) -> bool:
        excess = mistakes[candidate] - best
        return _error(excess) <= _NEAR_TIE * float(np.std(excess)) * math.sqrt(len(excess))

    return min(filter(is_near, mistakes), key=lambda each: (each.complexity, _error(mistakes[each])))


def _error(shares: Floats) -> float:
    return round(float(shares.sum()), 12)  # or the order of a sum would break ties
