"""What every entry of `choices.MAPS` offers, and the map that changes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol, Self

from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor


@dataclass(frozen=True)
class Hints:
    """What a map may heed, besides the rows."""

    max_time: float | None = None  # seconds, after which it makes do with what it has
    are_components: bool = False  # the features are principal components, and so have one unit


NO_HINTS = Hints()


class FeatureMap(Protocol):
    """A frozen dataclass of plain arrays and numbers, stored and exported by their fields' names."""

    numpy_recipe: ClassVar[str]  # the text of `mapped(x, a)`, which transforms by a dict of the fields

    @classmethod
    def fit(cls, rows: Floats, labels: Ints, seed: int, monitor: Monitor, hints: Hints = NO_HINTS) -> Self:
        """`rows` are the prepared training rows."""

    def transform(self, features: Floats) -> Floats: ...

    def column_names(self, feature_names: Sequence[str]) -> tuple[str, ...]: ...


_RECIPE = """
def mapped(x, a):
    return x
"""


@dataclass(frozen=True)
class Linear:
    numpy_recipe: ClassVar[str] = _RECIPE

    @classmethod
    def fit(cls, rows: Floats, labels: Ints, seed: int, monitor: Monitor, hints: Hints = NO_HINTS) -> Self:
        return cls()

    def transform(self, features: Floats) -> Floats:
        return features

    def column_names(self, feature_names: Sequence[str]) -> tuple[str, ...]:
        return tuple(feature_names)
