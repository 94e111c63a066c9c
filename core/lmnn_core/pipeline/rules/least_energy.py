"""The paper's other rule: the class under which a new row would add the least to the loss."""

from dataclasses import dataclass
from typing import Self

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.pipeline.rules.energy import least_energy
from lmnn_core.pipeline.rules.rule import KnownRows
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.notices import Notice


@dataclass(frozen=True)
class LeastEnergy:
    @classmethod
    def fit(cls, known: KnownRows, monitor: Monitor) -> tuple[Self, tuple[Notice, ...]]:
        return cls(), ()

    def predict(self, known: KnownRows, queries: Floats, threads: Threads) -> Ints:
        metric, training, solver = known.metric, known.training, known.settings.solver
        # A query's targets are chosen as the training rows' were: after one pass, by plain distance.
        choose_by = metric.target_space if solver.passes == 1 and not metric.is_blend else None
        by_metric = metric.transform, metric.targets, solver.mu
        return least_energy(queries, training.rows, training.labels, *by_metric, threads, choose_by)[0]
