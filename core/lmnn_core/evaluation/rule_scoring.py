"""The test error of the energy rule or of per-class metrics, on top of a fitted metric."""

from dataclasses import dataclass

import numpy as np

from lmnn_core.arrays import Floats
from lmnn_core.data.prepare.prepared_data import PreparedData
from lmnn_core.evaluation.score import Score
from lmnn_core.monitor import Monitor
from lmnn_core.notices import Notice
from lmnn_core.pipeline.rules.per_class import fit_class_metrics
from lmnn_core.pipeline.rules.predicting import predict
from lmnn_core.settings import FitSettings
from lmnn_core.solvers.solution import Solution


@dataclass(frozen=True, eq=False)
class AppliedRule:
    score: Score
    class_components: Floats | None
    notices: tuple[Notice, ...]


def apply_rule(
    data: PreparedData, solution: Solution, settings: FitSettings, fitting: Monitor, scoring: Monitor
) -> AppliedRule:
    """Stop on `fitting` keeps the per-class metrics reached so far. Stop on `scoring` raises `Cancelled`."""
    dataset = data.dataset
    rows, labels = data.features[data.train], dataset.labels[data.train]
    class_components, notices = None, tuple[Notice, ...]()
    if settings.rule == "per-class":
        groups = None if dataset.groups is None else dataset.groups[data.train]
        metrics = fit_class_metrics(rows, labels, groups, solution, settings, fitting)
        class_components, notices = metrics.components, metrics.notices
    model = solution.components, solution.targets, class_components
    predictions = predict(data.features[data.test], rows, labels, *model, settings, scoring)
    error = float(np.mean(predictions != dataset.labels[data.test])) if len(data.test) else None
    return AppliedRule(
        Score(None, predictions, None, error, np.empty(0), np.empty(0)), class_components, notices
    )
