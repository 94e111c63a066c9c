"""From a request to a result: the one path that the window and the command line share."""

import time
from dataclasses import replace

from lmnn_core.evaluation.auto.search import Tuning, after_tuning, tune
from lmnn_core.model.learners import COLD, Start
from lmnn_core.model.loss_comparison import beside_optimum
from lmnn_core.model.pipeline import Fit, fit_pipeline
from lmnn_core.preprocessing.prepared_data import PreparedData, Training, prepare
from lmnn_core.run.result import FitRequest, FitResult
from lmnn_core.run.scores import Figures, cost_per_query, estimate_figures, measure_figures
from lmnn_core.run.verdict import evidence_of, never_found
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.notices import Notice

# Arithmetic steps of one search of all rows. Scoring takes about half a second, and ten.
QUICK_SCORING, LONG_SCORING = 2e9, 5e10
_COST_OF_SCALE = 5  # times as much: under a map's targets, most pairs are Euclidean impostors
_ROTATION = Notice(
    "rotation", "PCA that keeps every component only rotates the rows, so its error is the Euclidean one."
)


def run_fit(request: FitRequest, monitor: Monitor = SILENT, warm: FitResult | None = None) -> FitResult:
    """Reports the `PreparedData`, then `Step`s and `MetricProgress`. What still holds of `warm` is reused.

    After Stop, the result is of the best metric so far; `Cancelled` is raised if there is none yet. Where
    exact figures would keep the user waiting, they are then from a sample. Such a `FitResult` is also
    reported before a long scoring begins, for whoever wants to keep it safe.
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
    fit = fit_pipeline(training, settings, monitor.timed(), _start_from(warm, settings))
    cost, estimate = len(data.features) * cost_per_query(data, fit), None
    cost *= _COST_OF_SCALE if fit.euclidean_scale is None else 1
    if cost > LONG_SCORING and not monitor.should_stop():
        estimate = estimate_figures(data, fit, monitor.finishing())
        monitor.report(_assemble(data, fit, estimate, tuning, started))
    if fit.yardstick:
        metric = fit.pipeline.known.metric
        fit = replace(
            fit, yardstick=beside_optimum(fit.yardstick, training, metric, settings.solver, monitor)
        )
    rivals = None
    if same_k and not same_k.is_sampled:
        rivals = {name: same_k.scores[name] for name in ("euclidean", "pca")}
    try:
        figures = measure_figures(data, fit, monitor if cost > QUICK_SCORING else monitor.finishing(), rivals)
    except (Cancelled, MemoryError):
        monitor.finishing().check()
        figures = estimate or estimate_figures(data, fit, monitor.finishing())
    return _assemble(data, fit, figures, tuning, started)


def _assemble(data: PreparedData, fit: Fit, figures: Figures, tuning: Tuning, started: float) -> FitResult:
    known, settings = fit.pipeline.known, tuning.settings
    notices = (
        *data.notices,
        *fit.notices,
        *figures.notices,
        *[_ROTATION] * settings.classroom,
        *tuning.notices,
    )
    run = FitResult(
        settings,
        data,
        known.metric,
        fit.pipeline.rule,
        figures.euclidean_scale,
        figures.before,
        figures.after,
        figures.scores,
        notices,
        time.perf_counter() - started,
        tuning.trials,
        fit.yardstick,
        known.calibration,
        figures.plain_vote,
        is_sampled=figures.is_sampled,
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
