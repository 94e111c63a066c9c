"""From a request to a result: the one path that the window and the command line share."""

import time
from dataclasses import replace

from lmnn_core.arrays import Floats, Ints
from lmnn_core.data.prepare.prepared_data import PreparedData, prepare
from lmnn_core.errors import InputError
from lmnn_core.evaluation.auto.search import Tuning, after_tuning, tune
from lmnn_core.evaluation.score import Score
from lmnn_core.evaluation.scoring import (
    plain_vote,
    principal_components,
    score_vote,
    standardised,
    uncentred_components,
)
from lmnn_core.evaluation.verdict import never_found
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.impostor_counts import count_impostors
from lmnn_core.monitor import SILENT, Monitor
from lmnn_core.notices import Notice
from lmnn_core.pipeline.fitted import fit_pipeline
from lmnn_core.pipeline.learners.learner import COLD, Start
from lmnn_core.pipeline.one_map import best_multiple
from lmnn_core.pipeline.training import Training
from lmnn_core.pipeline.yardstick import beside_optimum
from lmnn_core.run.result import FitRequest, FitResult, Impostors, deciding_score
from lmnn_core.run.verdict import evidence_of
from lmnn_core.settings import FitSettings

_ROTATION = Notice(
    "rotation", "PCA that keeps every component only rotates the rows, so its error is the Euclidean one."
)


def run_fit(request: FitRequest, monitor: Monitor = SILENT, warm: FitResult | None = None) -> FitResult:
    """Reports the `PreparedData`, then `Step`s and `MetricProgress`. What still holds of `warm` is reused.

    After Stop, the result is of the best metric so far; `Cancelled` is raised if there is none yet.
    """
    started = time.perf_counter()
    tuning = Tuning(request.settings, (), ())
    if request.settings.auto_budget is not None:
        if request.settings.metric:
            raise InputError("A matrix from a file is taken as it is, so Auto has nothing to choose.")
        tuning = tune(request.dataset, request.settings, monitor)
        monitor, warm = after_tuning(monitor), None
    settings = tuning.settings

    if warm and not _has_same_rows(warm, FitRequest(request.dataset, settings)):
        warm = None
    same_k = warm if warm and _counts(warm.settings) == _counts(settings) else None
    monitor.step("Preparing the rows")
    data = same_k.data if same_k else prepare(request.dataset, settings)
    monitor.report(data)

    training = Training.of(data)
    fit = fit_pipeline(training, settings, monitor, _start_from(warm, settings))
    metric, labels = fit.pipeline.known.metric, training.labels
    yardstick = fit.yardstick and beside_optimum(fit.yardstick, training, metric, settings.solver, monitor)

    finishing = monitor.finishing()
    prefix = "Stopped. " if monitor.should_stop() else ""
    with Threads(settings.solver.n_jobs, finishing) as threads:
        finishing.step(f"{prefix}Counting impostors")
        points, scale = metric.transform(data.features), fit.euclidean_scale
        if scale is None:
            scale = best_multiple(training.rows, labels, metric.targets, settings.solver.mu, threads)
        before = _impostors(training.rows * scale**0.5, labels, metric.targets, threads)
        after = _impostors(points[data.train], labels, metric.targets, threads)
        finishing.step(f"{prefix}Measuring the errors")
        scores = {name: same_k.scores[name] for name in ("euclidean", "pca")} if same_k else {}
        scores = scores or _score_rivals(data, settings, threads)
        scores["lmnn"] = score_vote(points, data, settings.voters, threads)
        plain = _plain_vote(data, settings, scores["euclidean"], threads)
    if deciding_score(settings) not in scores:
        scores[deciding_score(settings)] = Score.of_test_rows(
            fit.pipeline.predict(data.features[data.test], finishing), data.dataset.labels[data.test]
        )

    notices = (*data.notices, *fit.notices, *[_ROTATION] * settings.classroom, *tuning.notices)
    seconds = time.perf_counter() - started
    run = FitResult(
        settings,
        data,
        metric,
        fit.pipeline.rule,
        scale,
        before,
        after,
        scores,
        notices,
        seconds,
        tuning.trials,
        yardstick,
        fit.pipeline.known.calibration,
        plain,
    )
    evidence = evidence_of(run)
    return (
        replace(run, notices=notices + never_found(evidence, data.dataset.class_names)) if evidence else run
    )


def _start_from(warm: FitResult | None, settings: FitSettings) -> Start:
    """The same rows and seed give a map the same columns again."""
    if warm is None or not warm.passes or warm.settings.feature_map != settings.feature_map:
        return COLD
    first, was = warm.passes[0], warm.settings.solver
    has_same_k = was.n_neighbors == settings.solver.n_neighbors
    return Start(first.targets if has_same_k else None, None if was.n_components else first)


def _counts(settings: FitSettings) -> tuple[int, int]:
    return settings.solver.n_neighbors, settings.voters


def _has_same_rows(result: FitResult, request: FitRequest) -> bool:
    was, now = result.settings, request.settings
    is_prepared_alike = was.split == now.split and was.preparation == now.preparation
    return result.data.dataset is request.dataset and is_prepared_alike and was.classroom == now.classroom


def _impostors(points: Floats, labels: Ints, targets: Ints, threads: Threads) -> Impostors:
    counts = count_impostors(points, labels, targets, threads)
    return Impostors(
        int(counts.inside_perimeter.sum()), int(counts.in_band.sum()), float(counts.violation.sum())
    )


def _plain_vote(data: PreparedData, settings: FitSettings, euclidean: Score, threads: Threads) -> Ints:
    is_the_same = settings.preparation.scale == "standard" and not (
        settings.preparation.pca or settings.balance
    )
    if is_the_same or not len(data.test):
        return euclidean.test_predictions
    known, asked = standardised(data.dataset, data.train, data.test)
    return plain_vote(asked, known, data.dataset.labels[data.train], settings, threads)


def _score_rivals(data: PreparedData, settings: FitSettings, threads: Threads) -> dict[str, Score]:
    components = (uncentred_components if settings.classroom else principal_components)(data)
    return {
        "euclidean": score_vote(data.features, data, settings.voters, threads),
        "pca": score_vote(components, data, settings.voters, threads),
    }
