"""A learned distance. `transform` is the one way from prepared features to the learned coordinates."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from lmnn_core.choices import MAPS, name_of
from lmnn_core.model.maps.feature_map import FeatureMap, Linear
from lmnn_core.solvers.solution import Solution, SolverProgress, Status
from lmnn_core.utils.arrays import Floats, Ints

_WORST_FIRST = (
    Status.CANCELLED,
    Status.TIME_LIMIT,
    Status.STALLED,
    Status.UNCERTIFIED,
    Status.CONVERGED,
    Status.OPTIMAL,
)


@dataclass(frozen=True, eq=False)
class Part:
    """A feature map, and a linear metric on its columns."""

    feature_map: FeatureMap
    components: Floats  # L: (r, mapped columns)
    passes: tuple[Solution, ...] = ()  # none from a learner that proves nothing
    weight: float = 1.0  # of its squared distances, in a blend

    @property
    def map_name(self) -> str:
        return name_of(self.feature_map, MAPS)

    @property
    def solution(self) -> Solution | None:
        return self.passes[-1] if self.passes else None

    @property
    def status(self) -> Status:
        return self.passes[-1].status if self.passes else Status.UNCERTIFIED

    @property
    def matrix(self) -> Floats:
        """M, over the mapped columns."""
        return self.components.T @ self.components

    def transform(self, features: Floats) -> Floats:
        points: Floats = self.feature_map.transform(features) @ (self.components.T * np.sqrt(self.weight))
        return points


@dataclass(frozen=True, eq=False)
class Metric:
    """The sum of its parts' squared distances, which is their coordinates side by side."""

    parts: tuple[Part, ...]
    targets: Ints  # (n, k) indices into the training rows; -1 where a class has too few
    is_blend: bool = False  # also where one part has all the weight

    @classmethod
    def linear(cls, components: Floats, targets: Ints, passes: tuple[Solution, ...] = ()) -> Self:
        return cls((Part(Linear(), components, passes),), targets)

    def transform(self, features: Floats) -> Floats:
        """Turns (n, prepared features) into (n, dimensions), where plain distance is the learned one."""
        coordinates = [part.transform(features) for part in self.parts]
        return np.hstack(coordinates) if len(coordinates) > 1 else coordinates[0]

    def target_space(self, features: Floats) -> Floats:
        """The coordinates in which `targets` are each row's nearest of its class."""
        if (part := self.only_part) is None:
            return self.transform(features)
        if len(part.passes) < 2:
            return part.feature_map.transform(features)
        return Part(part.feature_map, part.passes[-2].components).transform(features)

    @property
    def dimensions(self) -> int:
        return sum(len(part.components) for part in self.parts)

    @property
    def widest(self) -> int:
        """The most columns that a row takes on its way."""
        return max(self.dimensions, *(part.components.shape[1] for part in self.parts))

    @property
    def only_part(self) -> Part | None:
        return None if self.is_blend else self.parts[0]

    @property
    def components(self) -> Floats | None:
        """L over the prepared features, where the metric is linear in them."""
        part = self.only_part
        return part.components if part and isinstance(part.feature_map, Linear) else None

    @property
    def solution(self) -> Solution | None:
        """The last pass, with the certificate. In a blend, each part has its own."""
        return None if self.is_blend else self.parts[0].solution

    @property
    def status(self) -> Status:
        """The worst status of any part."""
        return min((part.status for part in self.parts), key=_WORST_FIRST.index)

    @property
    def gap(self) -> float | None:
        """The widest gap of any part."""
        return max((part.solution.certificate.gap for part in self.parts if part.solution), default=None)


@dataclass(frozen=True, eq=False)
class Euclidean(Metric):
    """A multiple of plain distance, without a matrix. It is a learned metric's rival, and never stored."""

    width: int = 0
    scale: float = 1.0

    @classmethod
    def of(cls, features: Floats) -> Self:
        return cls((), np.empty((0, 0), np.int64), width=features.shape[1])

    def transform(self, features: Floats) -> Floats:
        return features if self.scale == 1 else features * math.sqrt(self.scale)

    def target_space(self, features: Floats) -> Floats:
        return features

    @property
    def dimensions(self) -> int:
        return self.width

    @property
    def widest(self) -> int:
        return self.width


@dataclass(frozen=True, eq=False)
class MetricProgress(SolverProgress):
    feature_map: FeatureMap

    @property
    def metric(self) -> Metric:
        """The best so far, to be drawn: it has no targets."""
        return Metric((Part(self.feature_map, self.components),), np.empty((0, 0), np.int64))
