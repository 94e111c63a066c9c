"""Each feature as a few ramps, so that a step may count for more in one part of its range than in another."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np

from lmnn_core.model.maps.feature_map import NO_HINTS, Hints
from lmnn_core.model.maps.tree_growing import Shape, grow
from lmnn_core.model.maps.trees import Ranks, indicators
from lmnn_core.preprocessing.summaries import block_means
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor

_RECIPE = """
def mapped(x, a):
    return np.clip((x[:, a["feature"]] - a["low"]) / (a["high"] - a["low"]), 0, 1)
"""

_COLUMNS, _MOST_RAMPS = 200, 8  # in all, where the features are few enough; for one feature
_FEWEST_ROWS = 10  # on one ramp


@dataclass(frozen=True, eq=False)
class Curves:
    """Column j rises from 0 to 1 as `feature[j]` goes from `low[j]` to `high[j]`.

    A feature's ramps are in order, from the mean of its lowest few cells to that of its highest few.
    A constant feature has none.
    """

    numpy_recipe: ClassVar[str] = _RECIPE

    feature: Ints
    low: Floats
    high: Floats

    @classmethod
    def fit(cls, rows: Floats, labels: Ints, seed: int, monitor: Monitor, hints: Hints = NO_HINTS) -> Self:
        """Ramps meet where a tree on that feature alone would cut."""
        ranks = Ranks.of(rows)
        levels = np.array([len(values) for values in ranks.values])
        spare = _COLUMNS - np.count_nonzero(levels == 2)
        ramps = int(np.clip(spare // (np.count_nonzero(levels > 2) or 1), 2, _MOST_RAMPS))
        shape, everyone, evenly = Shape(ramps, _FEWEST_ROWS), np.arange(len(rows)), np.ones(len(rows))
        truth, random, found = indicators(labels), np.random.default_rng(seed), []
        for feature, values in enumerate(ranks.values):
            monitor.step("Placing the curves' bends", feature / len(levels))
            knots = block_means(np.sort(rows[:, feature]), len(rows))[0][[0, -1]]
            if len(values) > 2:
                tree = grow(ranks.codes[[feature]], everyone, truth, evenly, shape, random, monitor)
                knots = np.append(knots, ranks.value_at(feature, tree.threshold[~tree.is_leaf]))
            knots = np.unique(knots)
            found += [(feature, low, high) for low, high in pairwise(knots)]
        features, lows, highs = zip(
            *found or [(0, rows[0, 0], rows[0, 0] + 1 + abs(rows[0, 0]))], strict=True
        )
        return cls(np.array(features), np.array(lows, np.float64), np.array(highs, np.float64))

    def transform(self, features: Floats) -> Floats:
        ramps: Floats = np.clip(
            (features.take(self.feature, axis=1) - self.low) / (self.high - self.low), 0, 1
        )
        return ramps

    def column_names(self, feature_names: Sequence[str]) -> tuple[str, ...]:
        places = np.arange(len(self.feature)) - np.searchsorted(self.feature, self.feature)
        return tuple(
            f"{feature_names[feature]}, ramp {place + 1}"
            for feature, place in zip(self.feature, places, strict=True)
        )
