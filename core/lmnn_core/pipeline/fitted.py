"""A metric and a rule, fitted on training rows: what runs and estimators alike predict by."""

from dataclasses import dataclass

import numpy as np

from lmnn_core.arrays import Floats, Ints
from lmnn_core.choices import RULES
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.monitor import SILENT, Monitor
from lmnn_core.notices import Notice
from lmnn_core.pipeline.learners.learner import COLD, Start
from lmnn_core.pipeline.learning import learn_metric
from lmnn_core.pipeline.rules.rule import KnownRows, Rule
from lmnn_core.pipeline.training import Training
from lmnn_core.pipeline.yardstick import Yardstick
from lmnn_core.settings import FitSettings

_BLOCK_CELLS = 4_000_000


@dataclass(frozen=True, eq=False)
class Pipeline:
    known: KnownRows
    rule: Rule

    def predict(self, queries: Floats, monitor: Monitor = SILENT) -> Ints:
        """`queries` are prepared features. Memory does not grow with their number."""
        known, solver = self.known, self.known.settings.solver
        widest = max(known.training.rows.shape[1], known.metric.dimensions)
        size = _BLOCK_CELLS // (widest + 4 * solver.n_neighbors) + 1
        predictions = np.empty(len(queries), np.int64)
        with Threads(solver.n_jobs, monitor) as threads:
            for start in range(0, len(queries), size):
                monitor.step("Predicting classes", start / len(queries))
                block = slice(start, start + size)
                predictions[block] = self.rule.predict(known, queries[block], threads)
        return predictions


@dataclass(frozen=True, eq=False)
class Fit:
    pipeline: Pipeline
    notices: tuple[Notice, ...]
    euclidean_scale: float | None  # of the prepared features, if it was found on the way
    yardstick: Yardstick | None = None  # without the optimum, which only a run needs


def fit_pipeline(
    training: Training, settings: FitSettings, monitor: Monitor = SILENT, start: Start = COLD
) -> Fit:
    """After Stop this gives the best so far, or raises `Cancelled` if there is no metric yet."""
    learned = learn_metric(training, settings, monitor, start)
    known = KnownRows(training, learned.metric, settings)
    kind: type[Rule] = RULES[settings.rule].load()
    rule, notices = kind.fit(known, monitor)
    return Fit(
        Pipeline(known, rule), (*learned.notices, *notices), learned.euclidean_scale, learned.yardstick
    )


def rule_of_release_1(name: str, class_components: Floats | None) -> Rule:
    """From what its pickles hold."""
    rule: Rule = RULES[name].load()(*[class_components] * (name == "per-class"))
    return rule
