"""The paper's rule: the class of most of the k nearest rows."""

from dataclasses import dataclass
from typing import Self

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.pipeline.rules.rule import KnownRows
from lmnn_core.pipeline.rules.vote import vote_nearest
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.notices import Notice


@dataclass(frozen=True)
class MajorityVote:
    @classmethod
    def fit(cls, known: KnownRows, monitor: Monitor) -> tuple[Self, tuple[Notice, ...]]:
        return cls(), ()

    def predict(self, known: KnownRows, queries: Floats, threads: Threads) -> Ints:
        points = known.metric.transform(queries)
        return vote_nearest(points, known.points, known.training.labels, known.settings.voters, threads)
