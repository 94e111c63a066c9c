"""No map: the metric is learned on the prepared features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor

_RECIPE = """
def mapped(x, a):
    return x
"""


@dataclass(frozen=True)
class Linear:
    numpy_recipe: ClassVar[str] = _RECIPE

    @classmethod
    def fit(cls, rows: Floats, labels: Ints, seed: int, monitor: Monitor) -> Self:
        return cls()

    def transform(self, features: Floats) -> Floats:
        return features

    def column_names(self, feature_names: Sequence[str]) -> tuple[str, ...]:
        return tuple(feature_names)
