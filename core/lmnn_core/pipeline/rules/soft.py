"""The soft vote as a rule: the class with the largest share."""

from dataclasses import dataclass
from typing import Self

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.pipeline.rules.rule import KnownRows
from lmnn_core.pipeline.soft.shares import soft_shares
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
