"""From training rows to a metric under any choice of map, and to its calibration on folds of those rows."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from lmnn_core.choices import BLEND_PARTS
from lmnn_core.data.prepare.folds import Fold
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import find_targets, remoteness, usual_remoteness
from lmnn_core.pipeline.calibration import Calibration
from lmnn_core.pipeline.learners.learner import COLD, Start
from lmnn_core.pipeline.metric import Metric
from lmnn_core.pipeline.one_map import Learned, learn_on_map
from lmnn_core.pipeline.soft.held_out import HeldOut, plan_folds, rough
from lmnn_core.pipeline.soft.sharpness import learn_rates
from lmnn_core.pipeline.training import Training
from lmnn_core.settings import FitSettings
from lmnn_core.solvers.fitting import check_training
from lmnn_core.solvers.solution import Status
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import SILENT, Monitor

_ALL_ROWS = -1  # in place of a fold's number


def learn_metric(
    training: Training, settings: FitSettings, monitor: Monitor = SILENT, start: Start = COLD
) -> Learned:
    """After Stop this gives the best metric so far, or raises `Cancelled` if there is none yet."""
    if settings.feature_map == "blend":
        return _learn_blend(training, settings, monitor)
    return learn_on_map(training, settings, monitor, start)


def calibrate(
    training: Training, metric: Metric, settings: FitSettings, monitor: Monitor = SILENT
) -> Calibration:
    """For a metric of one map; a blend brings its own. After Stop, from the folds that were finished."""
    maps, folds = (settings.feature_map,), plan_folds(training, settings.split.seed)
    if settings.metric:  # a matrix from a file is the same in every fold
        fits = {(maps[0], number): Learned(metric) for number in range(len(folds))}
    else:
        fits = _fit_all(
            training, settings, maps, dict(enumerate(folds)), "Choosing the vote's width", monitor
        )
    with Threads(settings.solver.n_jobs, monitor.finishing()) as threads:
        return _weigh(training, maps, folds, fits, threads)[1]


def _learn_blend(training: Training, settings: FitSettings, monitor: Monitor) -> Learned:
    """Its targets, which the panels and the energy rule need, are each row's nearest under the blend."""
    check_training(training.rows, training.labels)
    folds, everything = plan_folds(training, settings.split.seed), np.arange(len(training.labels))
    plan = {_ALL_ROWS: (everything, everything[:0])} | dict(enumerate(folds))
    fits = _fit_all(training, settings, BLEND_PARTS, plan, "Fitting the blend's parts", monitor)
    maps = tuple(name for name in BLEND_PARTS if (name, _ALL_ROWS) in fits)
    if not maps:
        raise Cancelled
    learned = [fits[name, _ALL_ROWS] for name in maps]
    with Threads(settings.solver.n_jobs, monitor.finishing()) as threads:
        threads.monitor.step("Weighing the blend's parts")
        weights, calibration = _weigh(training, maps, folds, fits, threads)
        parts = tuple(
            replace(each.metric.parts[0], weight=weight)
            for each, weight in zip(learned, weights, strict=True)
        )
        metric = Metric(parts, learned[0].metric.targets, is_blend=True)
        points = metric.transform(training.rows)
        targets = find_targets(points, training.labels, settings.solver.n_neighbors, threads)
    notices = {notice.code: notice for each in learned for notice in each.notices}
    return Learned(replace(metric, targets=targets), tuple(notices.values()), calibration=calibration)


def _fit_all(
    training: Training,
    settings: FitSettings,
    maps: tuple[str, ...],
    folds: dict[int, Fold],
    text: str,
    monitor: Monitor,
) -> dict[tuple[str, int], Learned]:
    """Each map on each fold, side by side on the cores. After Stop, those that were begun."""
    jobs = [(name, number) for number in folds for name in maps]
    alone = settings if len(jobs) == 1 else settings.changed(n_jobs=1)
    fits: dict[tuple[str, int], Learned] = {}

    def fit(job: tuple[str, int]) -> None:
        name, number = job
        monitor.step(text, len(fits) / len(jobs))
        chosen = replace(alone if number == _ALL_ROWS else rough(alone), feature_map=name)
        fits[job] = learn_on_map(training.only(folds[number][0]), chosen, monitor.quiet())

    with suppress(Cancelled), Threads(settings.solver.n_jobs, monitor) as threads:
        threads.map(fit, jobs)
    return fits


def _weigh(
    training: Training,
    maps: tuple[str, ...],
    folds: list[Fold],
    fits: dict[tuple[str, int], Learned],
    threads: Threads,
) -> tuple[list[float], Calibration]:
    """The parts' weights, which sum to 1 so that a blend keeps the unit of the margin."""
    placed, held = [], []
    for number, fold in enumerate(folds):
        parts = [fits[name, number].metric.parts[0] for name in maps if (name, number) in fits]
        if len(parts) == len(maps) and all(part.status != Status.CANCELLED for part in parts):
            placed.append(HeldOut.of(parts, training, fold))
            held.append(fold[1])
    if not placed:
        return [1 / len(maps)] * len(maps), Calibration()
    rates = learn_rates(placed, threads)
    weights = rates / rates.sum()
    distances = [
        remoteness(queries, points, threads) / usual_remoteness(points, threads)
        for queries, points in (fold.weighted(weights) for fold in placed)
    ]
    return weights.tolist(), Calibration(
        float(1 / rates.sum()), np.concatenate(held), np.concatenate(distances)
    )
