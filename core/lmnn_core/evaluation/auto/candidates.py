"""Which settings Auto tries, in what order, and which it keeps."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from lmnn_core.choices import BLEND_PARTS
from lmnn_core.settings import FitSettings, suitable_ridge
from lmnn_core.utils.arrays import Floats

SCALES = ("standard", "none", "l2")
NEIGHBOURS = (1, 3, 5, 9, 15, 25)
RIDGES = (0.0, 0.3, 3.0)
PASSES = (1, 3, 6, 10)
_NEAR_TIE = 1.0  # standard errors of the paired difference

# When the rule is left to Auto
_MAP_SCALES, _SCALES_IN_ENSEMBLE = ("standard", "log", "rank", "none"), ("standard", "log", "none")
_WIDE = 4  # training rows for each feature, below which a table is wide
_RIDGE_STEP, _MAP_K = 3, 9


class Candidate(NamedTuple):
    """The defaults are where the plain search starts: free of the features' units, and mildly regularised."""

    scale: str = "standard"
    k: int = 3
    ridge: float = 0.3
    passes: int = 1
    feature_map: str = "linear"
    rule: str = "knn"

    def applied_to(self, settings: FitSettings) -> FitSettings:
        named = self._asdict() | {"n_neighbors": self.k, "auto_seconds": None}
        del named["k"]
        is_equal = settings.solver.equal_ridge or settings.feature_map == "auto"
        return settings.changed(**named, equal_ridge=is_equal)

    def with_fewer_passes(self) -> list[Self]:
        """One fit passes through all of these, and ends at the last."""
        return [self._replace(passes=passes) for passes in PASSES if passes <= self.passes]

    def parts(self) -> list[Self]:
        """The fits that it is made of."""
        names = BLEND_PARTS if self.feature_map == "blend" else (self.feature_map,)
        return [self._replace(feature_map=name) for name in names]

    def complexity(self, start: Self) -> int:
        """Counts its departures from the start."""
        changed = (self.scale != start.scale) + (self.k != start.k) + (self.ridge != start.ridge)
        return changed + PASSES.index(self.passes)


START = Candidate()
Losses = Mapping[Candidate, Floats]  # for each row, or group: its share of the cross-validated loss


def start_of(settings: FitSettings, rows: int, features: int, has_maps: bool) -> Candidate:
    if settings.feature_map != "auto":
        return START._replace(feature_map=settings.feature_map, rule=settings.rule)
    if rows < _WIDE * features:
        # Few rows can't tell settings apart, so the start matters: no outliers, many targets, a firm ridge.
        # Maps gain nothing there.
        return Candidate("log", NEIGHBOURS[-1], 10.0, rule="mix")
    return Candidate(
        "standard", _MAP_K, suitable_ridge(rows, features), rule="ensemble" if has_maps else "mix"
    )


def plan_for_numbers(rows: int, features: int) -> Candidate:
    return Candidate("standard", _MAP_K, suitable_ridge(rows, features), rule="ensemble")


def rounds(losses: Losses, largest_k: int, start: Candidate = START) -> Iterator[list[Candidate]]:
    """Varies one setting at a time, around the best so far. The caller fills in `losses` after each round.

    What tends to matter most comes first, since time may run out. Passes, which cost most, come last.
    """
    neighbours = [k for k in NEIGHBOURS if k <= max(largest_k, start.k)]

    def nearby_k() -> list[Candidate]:
        place = neighbours.index(leader(losses, start).k)
        return [leader(losses, start)._replace(k=k) for k in neighbours[max(place - 1, 0) : place + 3]]

    def more_passes() -> list[Candidate]:
        best = leader(losses, start)
        return [best._replace(passes=PASSES[-1] if best.passes > 1 else PASSES[1])]

    yield [start._replace(scale=scale) for scale in SCALES]
    yield nearby_k()
    yield nearby_k()
    yield [leader(losses, start)._replace(ridge=ridge) for ridge in RIDGES]
    # The scaling was chosen before the rest, which may have changed what suits.
    yield [leader(losses, start)._replace(scale=scale) for scale in SCALES]
    yield more_passes()
    yield more_passes()


def rounds_of_plan(losses: Losses, start: Candidate) -> Iterator[list[Candidate]]:
    """Settles the linear metric. In an ensemble the other parts make up for much, so few trials pay."""

    def other_ridges() -> list[Candidate]:
        best = leader(losses, start)
        return [
            best._replace(ridge=float(f"{best.ridge * step:.1g}")) for step in (_RIDGE_STEP, 1 / _RIDGE_STEP)
        ]

    if start.rule == "ensemble":
        yield [start._replace(scale=scale) for scale in _SCALES_IN_ENSEMBLE]
        return
    yield [start._replace(scale=scale) for scale in dict.fromkeys((start.scale, *_MAP_SCALES))]
    yield other_ridges()
    yield [leader(losses, start)._replace(passes=PASSES[1])]
    yield other_ridges()
    yield [choose(losses, start)._replace(k=k) for k in NEIGHBOURS[1::2]]


def leader(losses: Losses, start: Candidate) -> Candidate:
    return min(losses, key=lambda each: (_total(losses[each]), each.complexity(start)), default=start)


def choose(losses: Losses, start: Candidate = START) -> Candidate:
    """Picks the simplest candidate that nearly ties with the best, as the lowest loss is partly luck."""
    if not losses:
        return start
    best = min(losses.values(), key=_total)
    near = [each for each in losses if not _is_clearly_less(best, losses[each])]
    return min(near, key=lambda each: (each.complexity(start), _total(losses[each])))


def _is_clearly_less(losses_by_unit: Floats, others: Floats) -> bool:
    excess = others - losses_by_unit
    return _total(excess) > _NEAR_TIE * float(np.std(excess)) * math.sqrt(len(excess))


def _total(losses_by_unit: Floats) -> float:
    return round(float(losses_by_unit.sum()), 12)  # or the order of a sum would break ties


@dataclass(frozen=True)
class Trial:
    """Settings that Auto tried, and how they did in cross-validation inside the training rows."""

    settings: FitSettings
    error: float
    balanced_error: float | None = None  # the mean of the errors within the classes
    brier: float | None = None  # the mean squared error of the probabilities, where those were compared
