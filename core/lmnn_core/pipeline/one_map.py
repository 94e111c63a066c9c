"""A metric of one part: a feature map, and the learner on its columns."""

from dataclasses import dataclass, replace

import numpy as np

from lmnn_core.choices import LEARNERS, MAPS
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.distances import padded
from lmnn_core.geometry.neighbours import find_targets
from lmnn_core.geometry.scale import best_scale
from lmnn_core.geometry.triplets import Triplets
from lmnn_core.maps.feature_map import FeatureMap
from lmnn_core.pipeline.calibration import Calibration
from lmnn_core.pipeline.learners.learner import COLD, Learner, Start
from lmnn_core.pipeline.metric import Metric, MetricProgress, Part
from lmnn_core.pipeline.training import Training
from lmnn_core.pipeline.yardstick import Yardstick, at_best_multiple
from lmnn_core.settings import FitSettings
from lmnn_core.solvers.fitting import check_training
from lmnn_core.solvers.solution import SolverProgress, fit_notices
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.notices import Notice


@dataclass(frozen=True, eq=False)
class Learned:
    metric: Metric
    notices: tuple[Notice, ...] = ()
    euclidean_scale: float | None = None  # of the prepared features, if it was found on the way
    calibration: Calibration | None = None  # likewise
    yardstick: Yardstick | None = None  # for a metric that LMNN did not learn


def learn_on_map(
    training: Training, settings: FitSettings, monitor: Monitor = SILENT, start: Start = COLD
) -> Learned:
    """`settings.feature_map` is a key of `MAPS`. Reports `Step`s and `MetricProgress`."""
    labels, solver = training.labels, settings.solver
    check_training(training.rows, labels)
    with Threads(solver.n_jobs, monitor) as threads:
        feature_map: FeatureMap = (
            MAPS[settings.feature_map].load().fit(training.rows, labels, settings.split.seed, monitor)
        )
        rows = feature_map.transform(training.rows)
        if solver.n_components and settings.feature_map != "linear":  # nobody can know the map's width before
            solver = replace(solver, n_components=min(solver.n_components, rows.shape[1]))
        notices: list[Notice] = []
        if settings.metric is None:
            learn: Learner = LEARNERS[settings.learner].load()
            factor = learn(rows, labels, solver, _naming(feature_map, monitor), start)
        else:
            from lmnn_core.pipeline.learners.imported import import_factor  # with the readers

            factor, *notices = import_factor(training, settings, monitor)
        if factor.passes:
            solution = factor.passes[-1]
            components = factor.components
            if settings.feature_map != "linear":  # most of a map's hundreds of directions are given up
                components = components[components.any(axis=1) | (np.arange(len(components)) == 0)]
            metric = Metric((Part(feature_map, components, factor.passes),), solution.targets)
            scale = None if metric.components is None else factor.euclidean_scale
            return Learned(metric, fit_notices(solution, solver), scale)

        # Another learner's unit is arbitrary, and a margin of 1 needs one.
        targets = (
            find_targets(rows, labels, solver.n_neighbors, threads)
            if start.targets is None
            else start.targets
        )
        multiple, yardstick = at_best_multiple(rows, labels, targets, factor.components, solver, threads)
        part = Part(feature_map, factor.components * np.sqrt(multiple or 1.0))
        return Learned(Metric((part,), targets), tuple(notices), yardstick=yardstick)


def best_multiple(points: Floats, labels: Ints, targets: Ints, mu: float, threads: Threads) -> float:
    """Of the squared distances between `points`: the one with the least loss."""
    triplets = Triplets.of(labels, targets)
    points = padded(points[triplets.order])
    pull = (1 - mu) * triplets.target_distances(points).clip(min=0).sum()
    return best_scale(points, triplets, float(pull) / mu, threads).scale


def _naming(feature_map: FeatureMap, monitor: Monitor) -> Monitor:
    """The solver's progress is of mapped columns, which say nothing without their map."""
    if monitor.report is SILENT.report:
        return monitor

    def report(event: object) -> None:
        if isinstance(event, SolverProgress):
            event = MetricProgress(event.pass_number, event.history, event.components, feature_map)
        monitor.report(event)

    return replace(monitor, report=report)
